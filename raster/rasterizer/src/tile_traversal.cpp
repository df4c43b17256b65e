// Applies a coverage test to each triangle of a tile. The overlap and containment tests offset each edge to
// the texel's extreme corner: Akenine-Möller and Aila, "Conservative and Tiled Rasterization Using a Modified Triangle
// Setup" (2005).
#include <algorithm>
#include <cstdlib>

#include "tile_state.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tile_traversal.cpp"
#include <hwy/foreach_target.h>

#include "half_spaces-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// The bias that a coverage test adds to an edge value: a * x + b * y + (|a| + |b|) * extent - strict, minus `tie`
/// unless the edge is top-left.
struct EdgeBias {
  int x, y, extent, strict, tie;
};

HWY_INLINE EdgeBias get_edge_bias(const CoverageTest& test) {
  switch (test.kind) {
    case CoverageTest::Kind::kContainsSample: return {test.sample.x, test.sample.y, 0, 0, 1};
    case CoverageTest::Kind::kOverlapsTexel: return {0, 0, kSubpixels / 2, 1, 0};
    default: return {0, 0, -kSubpixels / 2, 0, 0};
  }
}

Fragment* rasterize_wide(const SnappedTriangle& triangle, EdgeBias bias, TexelBox box, std::uint32_t slot,
                         Fragment* out) {
  constexpr std::int64_t kMaxWideValue = std::int64_t{1} << 61;
  static_assert(kUvBits + kSizeBits + kSubpixelBits + 1 + kTileBits + 2 <= 61, "wide edge values must fit int64");
  std::array<HalfSpace<std::int64_t>, 3> edges{};
  for (int k = 0; k < 3; ++k) {
    const EdgeFunction edge = triangle.get_edge_function(k);
    const Int128 value = edge.evaluate_at({bias.x, bias.y}) +
                         Int128{std::abs(edge.a) + std::abs(edge.b)} * bias.extent - bias.strict -
                         (edge.is_top_left() ? 0 : bias.tie);
    edges[k] = {edge.a, edge.b,
                static_cast<std::int64_t>(std::clamp<Int128>(value >> kSubpixelBits, -kMaxWideValue, kMaxWideValue))};
  }
  return rasterize_blocks(edges, box, nullptr, slot, out);
}

/// Clips fragments to `box`, since offset edges alone overestimate coverage at acute corners.
HWY_INLINE void clip_to_box(Fragment* first, Fragment* end, TexelBox box) {
  const std::uint64_t columns = (~0ULL << box.left) & (~0ULL >> (63 - box.right));
  const std::uint64_t rows = (~0ULL << box.top) & (~0ULL >> (63 - box.bottom));
  for (Fragment* fragment = first; fragment != end; ++fragment) {
    const std::uint32_t column_bits = columns >> (fragment->block % kBlocksPerRow * kBlockSide) & 15;
    const std::uint32_t row_bits = rows >> (fragment->block / kBlocksPerRow * kBlockSide) & 15;
    fragment->lanes &= column_bits * ((row_bits & 1) | (row_bits & 2) << 3 | (row_bits & 4) << 6 | (row_bits & 8) << 9);
  }
}

/// Returns the blocks that have at least one bit set in `texels`.
BlockRows get_occupied_blocks(const BlockMasks& texels) {
  const hn::CappedTag<LaneMask, kBlocksPerRow> tag;
  BlockRows rows{};
  for (int block = 0; block < kTileBlocks; block += hn::MaxLanes(tag)) {
    rows[block / kBlocksPerRow] |= mask_to_bits(tag, hn::LoadU(tag, &texels[block]) != hn::Zero(tag))
                                   << (block % kBlocksPerRow);
  }
  return rows;
}

HWY_INLINE bool has_block_in_box(const BlockRows& blocks, TexelBox box) {
  std::uint32_t columns = 0;
  for (int row = box.top >> 2; row <= box.bottom >> 2; ++row) columns |= blocks[row];
  return (columns & ((2U << (box.right >> 2)) - 1)) >> (box.left >> 2) != 0;
}

/// Returns `side` rows and columns of `blocks` from `first_block` on, as the lanes of a block.
HWY_INLINE std::uint32_t extract_square(const BlockRows& blocks, unsigned first_block, int side) {
  const auto extract_row = [&](int row) {
    return (blocks[first_block / kBlocksPerRow + row] >> first_block % kBlocksPerRow & ((1U << side) - 1))
           << row * kBlockSide;
  };
  return extract_row(0) | extract_row(1) | (side > 2 ? extract_row(2) | extract_row(3) : 0);
}

Fragment* rasterize_group(const TileRasterizer::State& state, std::uint32_t first_slot, const CoverageTest& test,
                          const BlockMasks* texel_mask, Fragment* out) {
  const TriangleGroup& group = state.groups[first_slot / TileRasterizer::kGroupSize];
  const std::uint32_t count = std::min<std::uint32_t>(TileRasterizer::kGroupSize, state.entries.size() - first_slot);
  const EdgeBias bias = get_edge_bias(test);

  HWY_ALIGN TriangleGroup::Column<std::int32_t> c[3], left, top, right, bottom;
  // For a triangle that fits in a square of 2x2 or 4x4 blocks, its side and its first block, at which `c` is evaluated.
  // Otherwise both are 0.
  HWY_ALIGN TriangleGroup::Column<std::int32_t> square_side, first_block;
  // For a triangle that fits in 4x4 texels, its BlockColumns and their first block. Otherwise that is -1.
  HWY_ALIGN TriangleGroup::Column<std::int32_t> tiny_left, tiny_right, tiny_block;
  std::array<std::uint64_t, TileRasterizer::kGroupSize / 64> has_texels{};
  // Top-left rule: a sample may lie on the box's left or top side, but not on its right or bottom side.
  const int min_bias = kSubpixels - 1 - bias.extent + bias.strict, max_bias = bias.extent - bias.strict - bias.tie;
  for (std::uint32_t i = 0; i < count; i += kLanes) {
    const Ints x0 =
        hn::Max(hn::ShiftRight<kSubpixelBits>(load(&group.left[i]) + splat_int(min_bias - bias.x)), splat_int(0));
    const Ints y0 =
        hn::Max(hn::ShiftRight<kSubpixelBits>(load(&group.top[i]) + splat_int(min_bias - bias.y)), splat_int(0));
    const Ints x1 = hn::Min(hn::ShiftRight<kSubpixelBits>(load(&group.right[i]) + splat_int(max_bias - bias.x)),
                            splat_int(state.tile.size.width - 1));
    const Ints y1 = hn::Min(hn::ShiftRight<kSubpixelBits>(load(&group.bottom[i]) + splat_int(max_bias - bias.y)),
                            splat_int(state.tile.size.height - 1));
    store(x0, &left[i]), store(y0, &top[i]), store(x1, &right[i]), store(y1, &bottom[i]);
    const Ints extent =
        hn::Max(hn::ShiftRight<2>(x1) - hn::ShiftRight<2>(x0), hn::ShiftRight<2>(y1) - hn::ShiftRight<2>(y0));
    const auto is_large = hn::Or(extent > splat_int(3), load(&group.wide[i]) != splat_int(0));
    const Ints side = hn::IfThenZeroElse(is_large, hn::IfThenElse(extent > splat_int(1), splat_int(4), splat_int(2)));
    const auto get_first_block = [&](Ints texel) HWY_ATTR {
      return hn::IfThenZeroElse(is_large, hn::Min(hn::ShiftRight<2>(texel), splat_int(kBlocksPerRow) - side));
    };
    const Ints column = get_first_block(x0), row = get_first_block(y0);
    store(side, &square_side[i]);
    store(row * splat_int(kBlocksPerRow) + column, &first_block[i]);
    const auto is_tiny = hn::AndNot(is_large, hn::Max(x1 - x0, y1 - y0) < splat_int(kBlockSide));
    // The edges are evaluated at this texel.
    const Ints x = hn::IfThenElse(is_tiny, x0, hn::ShiftLeft<2>(column)),
               y = hn::IfThenElse(is_tiny, y0, hn::ShiftLeft<2>(row));
    Ints steps_x[3], steps_y[3], values[3];
    HWY_UNROLL(3)
    for (int k = 0; k < 3; ++k) {
      const Ints a = load(&group.a[k][i]), b = load(&group.b[k][i]);
      const auto top_left = hn::IfThenElse(a == splat_int(0), b, a) > splat_int(0);
      const Ints offset = a * splat_int(bias.x) + b * splat_int(bias.y) +
                          (hn::Abs(a) + hn::Abs(b)) * splat_int(bias.extent) - splat_int(bias.strict) -
                          hn::IfThenZeroElse(top_left, splat_int(bias.tie));
      const Ints origin_value =
          load(&group.quotient[k][i]) + hn::ShiftRight<kSubpixelBits>(load(&group.remainder[k][i]) + offset);
      steps_x[k] = a;
      steps_y[k] = b;
      values[k] = origin_value + a * x + b * y;
      store(values[k], &c[k][i]);
    }
    store(hn::IfThenElse(is_tiny, hn::ShiftRight<2>(y0) * splat_int(kBlocksPerRow) + hn::ShiftRight<2>(x0),
                         splat_int(-1)),
          &tiny_block[i]);
    if (!hn::AllFalse(IntTag(), is_tiny)) {
      const BlockColumns columns = rasterize_tiny(steps_x, steps_y, values, x0, y0);
      store(columns.left, &tiny_left[i]);
      store(columns.right, &tiny_right[i]);
    }
    const auto nonempty = hn::AndNot(hn::Or(x0 > x1, y0 > y1), hn::FirstN(IntTag(), count - i));
    has_texels[i / 64] |= mask_to_bits(IntTag(), nonempty) << (i % 64);
  }

  BlockRows block_mask{};
  if (texel_mask != nullptr) block_mask = get_occupied_blocks(*texel_mask);
  const bool needs_clip = test.kind == CoverageTest::Kind::kOverlapsTexel;
  for (std::uint32_t word = 0; word < has_texels.size(); ++word) {
    for (std::uint64_t bits = has_texels[word]; bits != 0; bits &= bits - 1) {
      const std::size_t i = word * 64 + std::countr_zero(bits);
      const std::uint32_t slot = first_slot + i;
      const auto get_box = [&] { return TexelBox{left[i], top[i], right[i], bottom[i]}; };
      const auto get_edges = [&] {
        return std::array<HalfSpace<std::int32_t>, 3>{{{group.a[0][i], group.b[0][i], c[0][i]},
                                                       {group.a[1][i], group.b[1][i], c[1][i]},
                                                       {group.a[2][i], group.b[2][i], c[2][i]}}};
      };
      Fragment* const first = out;
      if (square_side[i] != 0) {
        const int block = first_block[i];
        const std::uint32_t candidates =
            texel_mask != nullptr ? extract_square(block_mask, block, square_side[i]) : kAllLanes;
        if (candidates == 0) continue;
        out = tiny_block[i] >= 0    ? emit_columns(tiny_left[i], tiny_right[i], tiny_block[i], slot, out)
              : square_side[i] == 2 ? rasterize_small(get_edges(), block, slot, out)
                                    : rasterize_medium(get_edges(), block, candidates, slot, out);
      } else if (texel_mask != nullptr && !has_block_in_box(block_mask, get_box())) {
        continue;
      } else if (HWY_UNLIKELY(group.wide[i] != 0)) {
        out = rasterize_wide(state.get_snapped_triangle(slot), bias, get_box(), slot, out);
      } else {
        out = rasterize_blocks(get_edges(), get_box(), texel_mask != nullptr ? &block_mask : nullptr, slot, out);
      }
      if (needs_clip) clip_to_box(first, out, get_box());
    }
  }
  return out;
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(rasterize_group);

std::span<const Fragment> TileRasterizer::generate_fragments(std::uint32_t first_slot, const CoverageTest& test,
                                                             const BlockMasks* texel_mask) {
  // The kernel writes up to one block row past the last fragment.
  state_->fragment_buffer.reserve_bytes((kGroupSize * kTileBlocks + kBlocksPerRow) * sizeof(Fragment));
  auto* const fragments = reinterpret_cast<Fragment*>(state_->fragment_buffer.data());
  return {fragments, TEXKILN_KERNEL(rasterize_group, state_->simd)(*state_, first_slot, test, texel_mask, fragments)};
}

}  // namespace texkiln
#endif
