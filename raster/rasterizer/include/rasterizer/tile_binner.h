#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rasterizer/snap.h"
#include "texkiln/compute.h"
#include "texkiln/raster_types.h"
#include "texkiln/tile.h"

namespace texkiln {

/// A triangle clipped to one UV tile.
struct BinEntry {
  std::uint32_t triangle = 0;
  UvTile square;
};

/// Snaps to the subpixel grid. Returns nullopt for non-finite UVs or zero area. Throws LayoutError above kMaxUv.
std::optional<SnappedTriangle> snap_triangle(const Layout& layout, std::uint32_t triangle, Size size);

/// Returns the first and last UV tile that the bounding box of `triangle` intersects.
std::pair<UvTile, UvTile> get_uv_tile_range(const SnappedTriangle& triangle, Size size);

/// Bins triangles into the image tiles that they may intersect.
class TileBinner {
 public:
  TileBinner();
  ~TileBinner();

  /// Replaces the contents, reusing the memory. Call within run_in_task_arena(). Throws LayoutError.
  void bin_triangles(const Layout& layout, const UvViewport& viewport, Simd simd);

  const Layout& get_layout() const { return layout_; }
  const UvViewport& get_viewport() const { return viewport_; }
  TileGrid get_grid() const { return {viewport_.size}; }
  /// Returns the number of triangles with zero snapped area or a non-finite UV.
  std::uint32_t count_skipped() const;
  /// Returns the number of (triangle, tile) pairs.
  std::size_t count_entries() const;

  /// Writes the bin of `tile` to `entries` in descending priority: unwrapped before wrapped entries, then in reverse
  /// file order. The wrapped entries of one triangle are ordered by descending v, then descending u.
  void collect_entries(int tile, std::vector<BinEntry>& entries) const;

 private:
  struct Chunk;
  Layout layout_;
  UvViewport viewport_;
  std::vector<Chunk> chunks_;
};

}  // namespace texkiln
