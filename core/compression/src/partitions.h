// The two-subset partitions that BC6H and BC7 share.
#pragma once

#include "line_fit.h"

namespace texkiln {

struct Partition {
  int number = 0;
  std::array<Lanes, 2> masks;
  std::array<int, 2> anchors;  // For each subset, the texel whose index omits its top bit.
};

/// The single subset of an unpartitioned block.
inline constexpr Partition kWholeBlock = {0, {{{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}}}, {0, 0}};

/// Returns the one of the first `partition_count` partitions whose subsets are nearest to two lines. kChannels is 3
/// or 4.
template <int kChannels>
const Partition& choose_partition(const Lanes* channels, int partition_count);

}  // namespace texkiln
