// Tests texels against the three half-spaces of triangles, in a way for each size. Highway includes this once per
// target.
#if defined(TEXKILN_HALF_SPACES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_HALF_SPACES_INL_H
#undef TEXKILN_HALF_SPACES_INL_H
#else
#define TEXKILN_HALF_SPACES_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "base/simd/math-inl.h"
#include "tile_state.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// Texel (x, y) passes where a * x + b * y + c >= 0.
template <typename T>
struct HalfSpace {
  T a, b, c;
};

/// Inclusive texel bounds, relative to the tile.
struct TexelBox {
  int left, top, right, bottom;
};

static_assert(std::endian::native == std::endian::little && sizeof(Fragment) == 8, "fragments are made as words");
constexpr std::uint64_t pack_fragment(std::uint64_t slot, std::uint64_t lanes, std::uint64_t block) {
  return slot | lanes << 8 * offsetof(Fragment, lanes) | block << 8 * offsetof(Fragment, block);
}

/// Writes the fragment, and advances `out` only if `lanes` is nonzero.
HWY_INLINE void emit_fragment(std::uint64_t base_word, std::uint32_t lanes, Fragment*& out) {
  const std::uint64_t word = base_word | pack_fragment(0, lanes, 0);
  std::memcpy(static_cast<void*>(out), &word, sizeof word);
  out += lanes != 0 ? 1 : 0;
}

alignas(64) inline constexpr auto kBlockIndices = [] {
  std::array<std::int32_t, kTileBlocks> indices{};
  for (int k = 0; k < kTileBlocks; ++k) indices[k] = k;
  return indices;
}();
alignas(64) inline constexpr auto kFullBlockFragments = [] {
  std::array<std::uint64_t, kTileBlocks + 2 * kBlocksPerRow> words{};
  for (int k = 0; k < kTileBlocks; ++k) words[k] = pack_fragment(0, kAllLanes, k);
  return words;
}();

/// One bitmask per block row, with one bit per block.
using BlockRows = std::array<std::uint32_t, kBlocksPerRow>;

template <typename T>
using EdgeTag = hn::CappedTag<T, kBlockTexels>;

/// Returns a * x + b * y for a vector of x and y.
template <typename T>
HWY_INLINE auto evaluate_linear(T a, T b, const T* x, const T* y) {
  const EdgeTag<T> tag;
  if constexpr (sizeof(T) == 4) {
    return splat_int(a) * load(x) + splat_int(b) * load(y);
  } else {
    std::array<T, hn::MaxLanes(tag)> values;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = a * x[k] + b * y[k];
    return hn::LoadU(tag, values.data());
  }
}

/// Returns a bitmask of the lanes in which an edge value is negative.
template <typename V>
HWY_INLINE std::uint32_t find_outside(V first, V second, V third) {
  const hn::DFromV<V> tag;
  return mask_to_bits(tag, (first | second | third) < hn::Zero(tag));
}

/// The values of three edges at the lanes of a block.
struct BlockEdges {
  Ints values[kBlockVectors][3];

  HWY_INLINE explicit BlockEdges(const std::array<HalfSpace<std::int32_t>, 3>& edges) {
    HWY_UNROLL(3)
    for (int k = 0; k < 3; ++k) {
      const auto& [a, b, c] = edges[k];
      values[0][k] = evaluate_linear(a, b, kLaneX<std::int32_t>.data(), kLaneY<std::int32_t>.data());
      HWY_UNROLL(4)
      for (int v = 1; v < kBlockVectors; ++v)
        values[v][k] = values[0][k] + splat_int(a * kLaneX<int>[v * kLanes] + b * kLaneY<int>[v * kLanes]);
    }
  }

  /// Returns the lanes that are inside, with an offset added to each edge.
  HWY_INLINE std::uint32_t test_lanes(Ints first, Ints second, Ints third) const {
    std::uint32_t outside = 0;
    HWY_UNROLL(4)
    for (int v = 0; v < kBlockVectors; ++v)
      outside |= find_outside(values[v][0] + first, values[v][1] + second, values[v][2] + third) << v * kLanes;
    return outside ^ kAllLanes;
  }
};

/// The coverage of one triangle per lane in 2x2 blocks: the upper block's lanes, then the lower one's.
struct BlockColumns {
  Ints left, right;
};

/// Rasterizes triangles that fit in the 4x4 texels at (x, y), one per lane. `values` are their edges' values there.
HWY_INLINE BlockColumns rasterize_tiny(const Ints* a, const Ints* b, const Ints* values, Ints x, Ints y) {
  const hn::RebindToUnsigned<IntTag> unsigned_tag;
  Ints row_values[3] = {values[0], values[1], values[2]}, outside = splat_int(0);
  for (int row = 0; row < kBlockSide; ++row) {
    Ints edges[3] = {row_values[0], row_values[1], row_values[2]};
    HWY_UNROLL(4)
    for (int column = 0; column < kBlockSide; ++column) {
      // Shifts the signs in from the top.
      outside = hn::BitCast(IntTag(), hn::ShiftRight<1>(hn::BitCast(unsigned_tag, outside))) |
                ((edges[0] | edges[1] | edges[2]) & splat_int(INT32_MIN));
      for (int k = 0; k < 3; ++k) edges[k] += a[k];
    }
    for (int k = 0; k < 3; ++k) row_values[k] += b[k];
  }
  const Ints inside = hn::AndNot(hn::ShiftRight<kBlockTexels>(outside), splat_int(kAllLanes));
  const Ints shift_x = x & splat_int(kBlockSide - 1), shift_y = hn::ShiftLeft<2>(y & splat_int(kBlockSide - 1));
  const Ints left_columns = (splat_int(15) << shift_x & splat_int(15)) * splat_int(0x1111);
  const auto is_last = [](Ints texel) HWY_ATTR { return texel > splat_int(kTileSide - kBlockSide - 1); };
  const Ints in_tile = hn::IfThenElse(is_last(y), splat_int(kAllLanes), splat_int(-1));
  const Ints right =
      hn::IfThenZeroElse(is_last(x), hn::AndNot(left_columns, inside >> (splat_int(kBlockSide) - shift_x)));
  return {(inside << shift_x & left_columns) << shift_y & in_tile, right << shift_y & in_tile};
}

/// Emits one lane of BlockColumns, whose first block is `block`.
HWY_INLINE Fragment* emit_columns(std::uint32_t left, std::uint32_t right, int block, std::uint32_t slot,
                                  Fragment* out) {
  const std::uint64_t word = pack_fragment(slot, 0, block);
  HWY_UNROLL(4)
  for (int k = 0; k < 4; ++k) {
    emit_fragment(word + pack_fragment(0, 0, k / 2 * kBlocksPerRow + k % 2),
                  (k % 2 == 0 ? left : right) >> k / 2 * kBlockTexels & kAllLanes, out);
  }
  return out;
}

/// Rasterizes a triangle that fits in 2x2 blocks, in one branch-free step. `c` of each edge is its value at `block`,
/// the first of the four.
HWY_INLINE Fragment* rasterize_small(const std::array<HalfSpace<std::int32_t>, 3>& edges, int block, std::uint32_t slot,
                                     Fragment* out) {
  const BlockEdges lanes(edges);
  const std::uint64_t word = pack_fragment(slot, 0, block);
  HWY_UNROLL(4)
  for (int k = 0; k < 4; ++k) {
    const auto get_offset = [&](const HalfSpace<std::int32_t>& edge) HWY_ATTR {
      const Ints left = k < 2 ? splat_int(edge.c) : splat_int(edge.c) + hn::ShiftLeft<2>(splat_int(edge.b));
      return k % 2 == 0 ? left : left + hn::ShiftLeft<2>(splat_int(edge.a));
    };
    emit_fragment(word + pack_fragment(0, 0, k / 2 * kBlocksPerRow + k % 2),
                  lanes.test_lanes(get_offset(edges[0]), get_offset(edges[1]), get_offset(edges[2])), out);
  }
  return out;
}

/// Rasterizes a triangle that fits in 4x4 blocks. Those are culled in one step, as if they were the lanes of a block.
/// `c` of each edge is its value at `block`, the first of them. `candidates` has a bit for each.
HWY_INLINE Fragment* rasterize_medium(const std::array<HalfSpace<std::int32_t>, 3>& edges, int block,
                                      std::uint32_t candidates, std::uint32_t slot, Fragment* out) {
  const BlockEdges lanes(edges);
  BlockEdges blocks = lanes;
  HWY_ALIGN std::int32_t origins[3][kBlockTexels];
  Ints max_offsets[3];
  HWY_UNROLL(3)
  for (int k = 0; k < 3; ++k) {
    const auto& [a, b, c] = edges[k];
    max_offsets[k] = splat_int((kBlockSide - 1) * (std::max(a, 0) + std::max(b, 0)));
    HWY_UNROLL(4)
    for (int v = 0; v < kBlockVectors; ++v) {
      blocks.values[v][k] = hn::ShiftLeft<2>(lanes.values[v][k]) + splat_int(c);
      store(blocks.values[v][k], &origins[k][v * kLanes]);
    }
  }
  const std::uint64_t word = pack_fragment(slot, 0, block);
  for (candidates &= blocks.test_lanes(max_offsets[0], max_offsets[1], max_offsets[2]); candidates != 0;
       candidates &= candidates - 1) {
    const std::size_t k = std::countr_zero(candidates);
    emit_fragment(word + pack_fragment(0, 0, k / kBlockSide * kBlocksPerRow + k % kBlockSide),
                  lanes.test_lanes(splat_int(origins[0][k]), splat_int(origins[1][k]), splat_int(origins[2][k])), out);
  }
  return out;
}

/// Classifies each row of blocks as trivially rejected, trivially accepted or partial, then tests the partial blocks.
template <typename T>
HWY_INLINE Fragment* rasterize_blocks(const std::array<HalfSpace<T>, 3>& edges, TexelBox box,
                                      const BlockRows* block_mask, std::uint32_t slot, Fragment* out) {
  const EdgeTag<T> tag;
  constexpr int kStep = hn::MaxLanes(tag), kVectors = kBlockTexels / kStep, kLast = kBlockSide - 1;
  static constexpr std::array<T, kBlocksPerRow> kBlockX = {0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60},
                                                kZeros{};
  // The maximum edge value in each block of the row, and the offsets from it to each lane and to the minimum.
  hn::Vec<EdgeTag<T>> block_max[kVectors][3], lane_offsets[kVectors][3], min_offset[3], row_step[3];
  HWY_UNROLL(3)
  for (int k = 0; k < 3; ++k) {
    const auto& [a, b, c] = edges[k];
    const T max_offset = kLast * (std::max<T>(a, 0) + std::max<T>(b, 0));
    min_offset[k] = hn::Set(tag, kLast * (std::abs(a) + std::abs(b))), row_step[k] = hn::Set(tag, b * kBlockSide);
    for (int v = 0; v < kVectors; ++v) {
      block_max[v][k] = evaluate_linear<T>(a, 0, &kBlockX[v * kStep], kZeros.data()) +
                        hn::Set(tag, c + max_offset + b * (box.top & -kBlockSide));
      lane_offsets[v][k] =
          evaluate_linear(a, b, &kLaneX<T>[v * kStep], &kLaneY<T>[v * kStep]) - hn::Set(tag, max_offset);
    }
  }

  HWY_ALIGN T block_values[3][kTileBlocks];
  std::array<std::int32_t, kTileBlocks + kBlocksPerRow> partial;
  std::int32_t* partial_end = partial.data();
  const std::uint32_t columns = (2U << (box.right >> 2)) - (1U << (box.left >> 2));
  for (int row = box.top >> 2; row <= box.bottom >> 2; ++row) {
    const int first = row * kBlocksPerRow;
    std::uint32_t intersected = ~0U, full = ~0U;
    for (int v = 0; v < kVectors; ++v) {
      auto& values = block_max[v];
      intersected ^= find_outside(values[0], values[1], values[2]) << v * kStep;
      full ^= find_outside(values[0] - min_offset[0], values[1] - min_offset[1], values[2] - min_offset[2])
              << v * kStep;
      HWY_UNROLL(3)
      for (int k = 0; k < 3; ++k)
        hn::Store(values[k], tag, &block_values[k][first + v * kStep]), values[k] += row_step[k];
    }
    intersected &= block_mask != nullptr ? columns & (*block_mask)[row] : columns;
    full &= block_mask != nullptr ? 0 : columns;  // Full blocks must be contiguous.
    for (int k = 0; k < kBlocksPerRow; k += kLanes) {
      append_lanes(load(&kBlockIndices[first + k]), bits_to_mask(FloatTag(), (intersected & ~full) >> k), partial_end);
    }
    const hn::CappedTag<std::uint64_t, kBlocksPerRow> word_tag;
    const std::uint64_t* const run = &kFullBlockFragments[first + std::countr_zero(full | 1U << kBlocksPerRow)];
    for (std::size_t k = 0; k < kBlocksPerRow; k += hn::MaxLanes(word_tag)) {
      const auto packed = hn::LoadU(word_tag, run + k) | hn::Set(word_tag, slot);
      std::memcpy(static_cast<void*>(out + k), &packed, sizeof packed);
    }
    out += std::popcount(full);
  }

  for (const std::int32_t block : std::span(partial.data(), partial_end)) {
    std::uint32_t lanes = kAllLanes;
    for (int v = 0; v < kVectors; ++v) {
      const auto evaluate_edge = [&](int k)
                                     HWY_ATTR { return lane_offsets[v][k] + hn::Set(tag, block_values[k][block]); };
      lanes ^= find_outside(evaluate_edge(0), evaluate_edge(1), evaluate_edge(2)) << v * kStep;
    }
    emit_fragment(pack_fragment(slot, 0, block), lanes, out);
  }
  return out;
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
