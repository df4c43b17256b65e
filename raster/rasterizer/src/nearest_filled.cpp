// Computes the result of iterated dilation in closed form.
//
// A texel at Chebyshev distance d from the filled set is filled in pass d, from a texel on the square ring of radius d.
// Traced backwards, the copy chain steps left while that approaches a filled texel on the ring's left side, then
// diagonally; likewise for the other neighbours, in priority order. So the source is in the first of these that has a
// filled texel: the left, right, top and bottom sides excluding corners, then the top corners, then the bottom corners.
// Within a side it is the texel nearest the midpoint; ties go to the upper or left one.
#include "nearest_filled.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nearest_filled.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

// The offset to a texel in the same row or column is encoded as a rank: twice the distance, plus 1 if the offset is
// positive. Bytes are signed, since only AVX-512 has unsigned comparisons.
using ByteTag = hn::CappedTag<std::int8_t, 64>;
using Bytes = hn::Vec<ByteTag>;
inline constexpr int kByteLanes = hn::MaxLanes(ByteTag());
inline constexpr int kNoRank = 127;

HWY_INLINE Bytes splat_byte(int value) { return hn::Set(ByteTag(), static_cast<std::int8_t>(value)); }

HWY_INLINE Bytes rank_to_offset(Bytes rank) {
  const Bytes distance = hn::ShiftRight<1>(rank);
  return hn::IfThenElse((rank & splat_byte(1)) == splat_byte(0), splat_byte(0) - distance, distance);
}

/// Vertical ranks, indexed by tile row and window column.
using ColumnRanks = std::int8_t[kTileSide][2 * kTileSide];

HWY_INLINE void rank_columns(const WindowMask& window, ColumnRanks& ranks) {
  const ByteTag tag;
  for (int x = 0; x < kWindowSide; x += kByteLanes) {
    auto above = splat_byte(kNoRank), below = above;
    for (int y = 0; y < kWindowRadius + kTileSide; ++y) {
      const auto filled = bits_to_mask(tag, window[y][x / 64] >> (x % 64));
      above = hn::IfThenZeroElse(filled, hn::SaturatedAdd(above, hn::Set(tag, 2)));
      if (y >= kWindowRadius) hn::Store(above, tag, &ranks[y - kWindowRadius][x]);
    }
    for (int y = kWindowSide - 1; y >= kWindowRadius; --y) {
      const auto filled = bits_to_mask(tag, window[y][x / 64] >> (x % 64));
      below = hn::IfThenElse(filled, hn::Set(tag, 1), hn::SaturatedAdd(below, hn::Set(tag, 2)));
      if (y >= kWindowRadius + kTileSide) continue;
      hn::Store(hn::Min(below, hn::Load(tag, &ranks[y - kWindowRadius][x])), tag, &ranks[y - kWindowRadius][x]);
    }
  }
}

using WindowRow = unsigned __int128;

HWY_INLINE WindowRow get_row(const WindowMask& window, int y) { return WindowRow{window[y][1]} << 64 | window[y][0]; }

/// Element kWindowSide + d has the rank of a texel that is d to the left.
inline constexpr auto kOffsetRanks = [] {
  std::array<std::int8_t, 2 * kWindowSide> ranks{};
  for (int k = 0; k < 2 * kWindowSide; ++k)
    ranks[k] = std::min(k < kWindowSide ? 2 * (kWindowSide - k) + 1 : 2 * (k - kWindowSide), kNoRank);
  return ranks;
}();

/// Computes the horizontal ranks of one window row at the tile's columns. The nearest filled texel ends a run.
HWY_INLINE void rank_row(WindowRow row, std::int8_t* ranks) {
  const ByteTag tag;
  constexpr int kVectors = kTileSide / kByteLanes;
  Bytes nearest[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    const auto is_filled = bits_to_mask(tag, static_cast<std::uint64_t>(row >> (kWindowRadius + v * kByteLanes)));
    nearest[v] = hn::IfThenZeroElse(is_filled, splat_byte(kNoRank));
  }
  const WindowRow run_ends = row & ~((row << 1 | 1) & (row >> 1 | WindowRow{1} << (kWindowSide - 1)));
  for (const int first : {0, 64}) {
    for (auto bits = static_cast<std::uint64_t>(run_ends >> first); bits != 0; bits &= bits - 1) {
      const std::int8_t* const offsets = &kOffsetRanks[kWindowSide + kWindowRadius - first - std::countr_zero(bits)];
      for (int v = 0; v < kVectors; ++v) nearest[v] = hn::Min(nearest[v], hn::LoadU(tag, offsets + v * kByteLanes));
    }
  }
  for (int v = 0; v < kVectors; ++v) hn::Store(nearest[v], tag, ranks + v * kByteLanes);
}

/// Clears the texels that are further than `pass_count` from every filled one. Each step doubles the size of a box
/// whose upper left corner is the texel.
HWY_INLINE void clear_unreachable(const WindowMask& window, int pass_count, TexelMask::TileRows& empty_mask) {
  const int side = 2 * pass_count + 1, first = kWindowRadius - pass_count;
  alignas(64) std::uint64_t rows[kWindowSide];
  for (int y = 0; y < kWindowSide; ++y) {
    WindowRow row = get_row(window, y);
    for (int size = 1; size < side; size *= 2) row |= row >> (std::min(size, side - size) & 63);
    rows[y] = static_cast<std::uint64_t>(row >> (first & 63));
  }
  for (int size = 1; size < side; size *= 2) {
    const int step = std::min(size, side - size);
    for (int y = 0; y + step < kWindowSide; ++y) rows[y] |= rows[y + step];
  }
  for (int y = 0; y < kTileSide; ++y) empty_mask[y] &= rows[first + y];
}

void find_sources(const WindowMask& window, int pass_count, TexelMask::TileRows& empty_mask,
                  SourceCoordinates& sources) {
  const ByteTag tag;
  clear_unreachable(window, pass_count, empty_mask);
  alignas(64) ColumnRanks column_ranks;
  rank_columns(window, column_ranks);
  alignas(64) std::int8_t row_ranks[kWindowSide][kTileSide];
  for (int y = 0, next_row = 0; y < kTileSide; ++y) {
    if (empty_mask[y] == 0) continue;
    for (next_row = std::max(next_row, kWindowRadius + y - pass_count); next_row <= kWindowRadius + y + pass_count;
         ++next_row) {
      rank_row(get_row(window, next_row), row_ranks[next_row]);
    }
    for (int x = 0; x < kTileSide; x += kByteLanes) {
      if ((empty_mask[y] >> x & ~0ULL >> (64 - kByteLanes)) == 0) continue;
      // `side` is the rank of the ring's side, minus 128 for the top or bottom; `along` is the rank along that side.
      // Rings are visited from the largest inwards, so that the nearest is written last.
      Bytes side = splat_byte(kNoRank), along = side, corner = splat_byte(2 * pass_count);
      for (int k = pass_count; k > 0; --k, corner -= splat_byte(2)) {
        const Bytes left = hn::LoadU(tag, &column_ranks[y][kWindowRadius + x - k]),
                    right = hn::LoadU(tag, &column_ranks[y][kWindowRadius + x + k]);
        const Bytes top = hn::Load(tag, &row_ranks[kWindowRadius + y - k][x]),
                    bottom = hn::Load(tag, &row_ranks[kWindowRadius + y + k][x]);
        const auto select_if_less = [&](Bytes rank, Bytes limit, Bytes new_side) HWY_ATTR {
          const auto mask = rank < limit;
          side = hn::IfThenElse(mask, new_side, side), along = hn::IfThenElse(mask, rank, along);
        };
        const Bytes far_side = corner + splat_byte(1), corner_limit = corner + splat_byte(2);
        select_if_less(bottom, corner_limit, far_side | splat_byte(-128));
        select_if_less(top, hn::IfThenElse(bottom < corner, corner, corner_limit), corner | splat_byte(-128));
        select_if_less(right, corner, far_side);
        select_if_less(left, corner, corner);
      }
      const auto is_horizontal = side < splat_byte(0);
      side &= splat_byte(127);
      hn::Store(
          rank_to_offset(hn::IfThenElse(is_horizontal, along, side)) + hn::Iota(tag, 0) + splat_byte(kWindowRadius + x),
          tag, reinterpret_cast<std::int8_t*>(&sources.x[y][x]));
      hn::Store(rank_to_offset(hn::IfThenElse(is_horizontal, side, along)) + splat_byte(kWindowRadius + y), tag,
                reinterpret_cast<std::int8_t*>(&sources.y[y][x]));
    }
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(find_sources);

void find_nearest_filled(const WindowMask& window, int pass_count, TexelMask::TileRows& empty_mask,
                         SourceCoordinates& sources, Simd simd) {
  TEXKILN_KERNEL(find_sources, simd)(window, pass_count, empty_mask, sources);
}

}  // namespace texkiln
#endif
