#pragma once

#include <cstdint>
#include <limits>

#include "base/assertion.h"
#include "partitions.h"

namespace texkiln {

/// A BC6H or BC7 block, written from its least significant bit.
class BlockBits {
 public:
  /// Appends the low `bit_count` bits of `value`.
  void append_bits(int value, int bit_count) {
    const std::uint64_t field = value & ((1 << bit_count) - 1);
    words_[position_ / 64] |= field << position_ % 64;
    if (position_ < 64 && position_ + bit_count > 64) words_[1] |= field >> (64 - position_);
    position_ += bit_count;
  }

  /// `fits` has one element for each subset of `partition`, oriented to its anchor.
  template <typename Fits>
  void append_indices(const Fits& fits, const Partition& partition, int index_bits) {
    for (int i = 0; i < 16; ++i) {
      const auto subset = static_cast<int>(partition.masks[1][i]);
      append_bits(static_cast<int>(fits[subset].assignment.indices[i]),
                  index_bits - (i == partition.anchors[subset] ? 1 : 0));
    }
  }

  void store_bytes(std::uint8_t* block) const {
    TEXKILN_ASSERT(position_ == 128);
    for (int i = 0; i < 16; ++i) block[i] = static_cast<std::uint8_t>(words_[i / 8] >> i % 8 * 8);
  }

 private:
  std::array<std::uint64_t, 2> words_ = {};
  int position_ = 0;
};

/// The best encoding of a block so far.
struct BlockCandidate {
  BlockBits bits;
  float error = std::numeric_limits<float>::infinity();
};

}  // namespace texkiln
