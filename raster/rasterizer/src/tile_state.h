#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rasterizer/snap.h"
#include "rasterizer/tile_rasterizer.h"
#include "triangle_uv_batch.h"

namespace texkiln {

/// Edge values of this magnitude keep their sign over an entire tile, so larger ones are clamped to it.
inline constexpr std::int32_t kMaxEdgeValue = 1 << 30;

/// Triangle setup data for one group of slots, in structure-of-arrays layout.
///
/// At the centre of the tile's texel (x, y), the edge opposite corner k has the value
/// 256 * (a * x + b * y + quotient) + remainder, with 0 <= remainder < 256. So a * x + b * y + quotient has the same
/// sign and needs 8 fewer bits. The value divided by twice the area is the corner's barycentric weight.
struct alignas(64) TriangleGroup {
  template <typename T>
  using Column = std::array<T, TileRasterizer::kGroupSize>;

  std::array<Column<std::int32_t>, 3> a, b, quotient, remainder;
  /// Weight = (a * x + b * y + quotient + residual) * scale; residual is remainder / 256 plus the clamping error.
  std::array<Column<float>, 3> residual, scale;
  /// The bounding box in subpixels from the centre of the tile's first texel, clamped to two tile sides.
  Column<std::int32_t> left, top, right, bottom;
  /// Nonzero for a wide triangle, whose edge coefficients above are scaled down. They are too imprecise for coverage,
  /// and for kWideSliver also for barycentrics.
  Column<std::int32_t> wide;
  static constexpr std::int32_t kWideSliver = 2;
};
static_assert(TriangleUvBatch::kSize == TileRasterizer::kGroupSize);

/// The coordinates of each lane's texel within its block.
template <typename T>
inline constexpr std::array<T, kBlockTexels> kLaneX = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
template <typename T>
inline constexpr std::array<T, kBlockTexels> kLaneY = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};

struct TileRasterizer::State {
  Simd simd = Simd::kAuto;
  const TileBinner* binner = nullptr;
  Tile tile;
  std::vector<BinEntry> entries;
  std::vector<TriangleGroup> groups;
  bool has_wide = false;
  AlignedBuffer fragment_buffer;

  /// Returns the triangle of `slot` in subpixels, relative to the centre of the tile's first texel.
  SnappedTriangle get_snapped_triangle(std::uint32_t slot) const;
};

}  // namespace texkiln
