#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "texkiln/image.h"
#include "texkiln/tile.h"

namespace TEXKILN_API texkiln {

/// Counts of the texels whose shaded value is NaN or infinite.
struct NonFinite {
  std::int64_t nan = 0, infinite = 0;
  std::optional<Texel> first;  // In row-major order.

  void add(const NonFinite& other);
};

struct BakedMap {
  Image image;
  std::vector<Image> mips;  // Mip levels 1 and up.
  NonFinite non_finite;
  std::int64_t unfilled = 0;  // Covered texels for which the kernel produced no value; dilation fills them.
  std::int64_t clipped = 0;   // Filled texels with a value outside the range of the depth or encoding.
};

}  // namespace TEXKILN_API texkiln
