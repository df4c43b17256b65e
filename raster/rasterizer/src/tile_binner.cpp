// Chunks of triangles are binned in parallel into per-chunk lists, which preserves file order without locks.
#include "rasterizer/tile_binner.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/text.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tile_binner.cpp"
#include <hwy/foreach_target.h>

#include "snap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// Writes one code per triangle: 4 * the first tile of its bounding box, + 1 if it extends into the next column, + 2 if
/// into the next row. Writes -1 if it is degenerate, not inside `viewport`, or larger than 2x2 tiles.
void find_tiles(const TriangleUvBatch& batch, std::uint32_t count, const UvViewport& viewport, std::int32_t* codes) {
  const DoubleTag tag;
  const double width = viewport.size.width * kSubpixels, height = viewport.size.height * kSubpixels;
  const Doubles columns = splat_double(TileGrid{viewport.size}.across()), zero = splat_double(0), one = splat_double(1);
  const Doubles tiles_per_subpixel = splat_double(1.0 / (kTileSide * kSubpixels));
  for (std::uint32_t first = 0; first < count; first += kDoubleLanes) {
    const SnappedAxis x = snap_axis(batch.u, first, viewport.size.width, splat_double(viewport.square.u * width));
    const SnappedAxis y = snap_axis(batch.v, first, viewport.size.height, splat_double(viewport.square.v * height));
    const Doubles left = hn::Floor(x.get_min() * tiles_per_subpixel), top = hn::Floor(y.get_min() * tiles_per_subpixel);
    const Doubles extra_columns = hn::Floor((x.get_max() - one) * tiles_per_subpixel) - left;
    const Doubles extra_rows = hn::Floor((y.get_max() - one) * tiles_per_subpixel) - top;
    const auto inside = hn::And(hn::And(left >= zero, top >= zero),
                                hn::And(x.get_max() <= splat_double(width), y.get_max() <= splat_double(height)));
    const auto is_simple = hn::And(hn::And(inside, hn::Abs(compute_twice_area(x, y)) > zero),
                                   hn::And(extra_columns <= one, extra_rows <= one));
    const Doubles code = (top * columns + left) * splat_double(4) + extra_rows * splat_double(2) + extra_columns;
    store_narrowed(hn::IfThenElse(is_simple, code, hn::Set(tag, -1)), codes + first);
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {
namespace {

HWY_EXPORT(find_tiles);

constexpr std::int64_t kTileSubpixels = kTileSide * kSubpixels;

/// Ascending indices grouped by tile. Run-length encoded, since consecutive triangles usually share a tile.
class TileRunLists {
 public:
  void clear_runs() { runs_.clear(); }
  std::size_t size() const {
    std::size_t count = 0;
    for (const Run& run : runs_) count += run.values.end - run.values.first;
    return count;
  }

  void add_run(std::uint32_t tile, std::uint32_t first, std::uint32_t count = 1) {
    runs_.push_back({tile, {first, first + count}});
  }

  /// Counting sort, restricted to the range of tiles in use.
  void sort_by_tile() {
    offsets_.clear();
    if (runs_.empty()) return;
    std::uint32_t min_tile = runs_.front().tile, max_tile = min_tile;
    for (const Run& run : runs_) min_tile = std::min(min_tile, run.tile), max_tile = std::max(max_tile, run.tile);
    first_tile_ = min_tile;
    offsets_.assign(max_tile - min_tile + 2, 0);
    for (const Run& run : runs_) ++offsets_[run.tile - min_tile];
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    sorted_runs_.resize(runs_.size());
    for (const Run& run : runs_) sorted_runs_[--offsets_[run.tile - min_tile]] = run.values;
  }

  /// Returns the runs of `tile` in reverse insertion order.
  std::span<const TriangleRange> get_runs(std::uint32_t tile) const {
    if (tile < first_tile_ || tile - first_tile_ + 1 >= offsets_.size()) return {};
    return {sorted_runs_.data() + offsets_[tile - first_tile_], sorted_runs_.data() + offsets_[tile - first_tile_ + 1]};
  }

 private:
  struct Run {
    std::uint32_t tile;
    TriangleRange values;
  };
  std::vector<Run> runs_;
  std::vector<std::uint32_t> offsets_;
  std::vector<TriangleRange> sorted_runs_;
  std::uint32_t first_tile_ = 0;
};

/// Returns the minimum and maximum x of `triangle` between `top` and `bottom`, to within a few subpixels.
std::pair<double, double> compute_x_span(const SnappedTriangle& triangle, std::int64_t top, std::int64_t bottom) {
  double low = std::numeric_limits<double>::max(), high = -low;
  for (int k = 0; k < 3; ++k) {
    SubpixelPoint from = triangle.vertices[k], to = triangle.vertices[(k + 1) % 3];
    if (from.y > to.y) std::swap(from, to);
    if (from.y == to.y || to.y < top || from.y > bottom) continue;
    const double slope = static_cast<double>(to.x - from.x) / static_cast<double>(to.y - from.y);
    for (const std::int64_t y : {std::max(top, from.y), std::min(bottom, to.y)}) {
      const double x = static_cast<double>(from.x) + slope * static_cast<double>(y - from.y);
      low = std::min(low, x), high = std::max(high, x);
    }
  }
  return {low, high};
}

/// Calls `visit(tile)` for each image tile that `triangle`, clipped to `uv_tile`, may intersect.
template <typename Visit>
void for_each_tile(SnappedTriangle triangle, UvTile uv_tile, TileGrid grid, const Visit& visit) {
  const std::int64_t width = grid.image.width * kSubpixels, height = grid.image.height * kSubpixels;
  for (SubpixelPoint& p : triangle.vertices) p = {p.x - uv_tile.u * width, p.y - uv_tile.v * height};
  const SubpixelPoint low = {std::max<std::int64_t>(triangle.get_min().x, 0),
                             std::max<std::int64_t>(triangle.get_min().y, 0)};
  const SubpixelPoint high = {std::min(triangle.get_max().x, width) - 1, std::min(triangle.get_max().y, height) - 1};
  if (low.x > high.x || low.y > high.y) return;
  for (std::int64_t row = low.y / kTileSubpixels; row <= high.y / kTileSubpixels; ++row) {
    const auto [left, right] = compute_x_span(triangle, row * kTileSubpixels, (row + 1) * kTileSubpixels);
    const std::int64_t first = std::max(static_cast<std::int64_t>(left) - kSubpixels, low.x);
    const std::int64_t last = std::min(static_cast<std::int64_t>(right) + kSubpixels, high.x);
    if (first > last) continue;
    for (auto column = first / kTileSubpixels; column <= last / kTileSubpixels; ++column) {
      visit(row * grid.across() + column);
    }
  }
}

std::pair<UvTile, UvTile> get_visible_uv_tiles(const SnappedTriangle& triangle, const UvViewport& viewport) {
  return viewport.repeat ? get_uv_tile_range(triangle, viewport.size) : std::pair(viewport.square, viewport.square);
}

}  // namespace

struct TileBinner::Chunk {
  std::vector<TriangleRange> ranges;
  TileRunLists unwrapped;  // Triangle indices.
  TileRunLists wrapped;    // Indices into `wrapped_copies`, one per run.
  std::vector<BinEntry> wrapped_copies;
  std::vector<std::int32_t> codes;  // From find_tiles, for each triangle of `ranges`.
  std::uint32_t skipped_count = 0;

  // Estimates, used to reject a layout that exceeds the limits before allocating its bins.
  double unwrapped_entries = 0, wrapped_entries = 0, max_entries = 0;
  std::uint32_t largest_triangle = 0;

  void classify_triangles(const Layout& layout, const UvViewport& viewport, Simd simd);
  void classify_general(const Layout& layout, const UvViewport& viewport, std::uint32_t triangle, std::int32_t& code);
  void insert_triangles(const Layout& layout, const UvViewport& viewport);
  void insert_general(const Layout& layout, const UvViewport& viewport, std::uint32_t triangle);

  // Codes for triangles that are large or not entirely inside the viewport, and for skipped triangles.
  static constexpr std::int32_t kGeneral = -1, kSkipped = -2;
};

void TileBinner::Chunk::classify_triangles(const Layout& layout, const UvViewport& viewport, Simd simd) {
  const auto kernel = TEXKILN_KERNEL(find_tiles, simd);
  skipped_count = 0;
  unwrapped_entries = wrapped_entries = max_entries = 0;
  std::size_t triangle_count = 0;
  for (const TriangleRange& range : ranges) triangle_count += range.end - range.first;
  codes.resize(triangle_count + TriangleUvBatch::kSize);
  TriangleUvBatch batch{};
  std::int32_t* next = codes.data();
  for (const TriangleRange& range : ranges) {
    for (std::uint32_t first = range.first; first < range.end; first += TriangleUvBatch::kSize) {
      const std::uint32_t count = std::min(TriangleUvBatch::kSize, range.end - first);
      for (std::uint32_t k = 0; k < count; ++k) batch.set_triangle(k, layout.corners(first + k));
      kernel(batch, count, viewport, next);
      for (std::uint32_t k = 0; k < count; ++k, ++next) {
        if (*next == kGeneral) classify_general(layout, viewport, first + k, *next);
      }
    }
  }
}

void TileBinner::Chunk::classify_general(const Layout& layout, const UvViewport& viewport, std::uint32_t triangle,
                                         std::int32_t& code) {
  const std::optional<SnappedTriangle> snapped = snap_triangle(layout, triangle, viewport.size);
  if (!snapped) {
    ++skipped_count;
    code = kSkipped;
    return;
  }
  const auto [first, last] = get_visible_uv_tiles(*snapped, viewport);
  const double uv_tile_count = (last.u - first.u + 1.0) * (last.v - first.v + 1.0);
  const SubpixelPoint low = snapped->get_min(), high = snapped->get_max();
  const double area =
      std::abs(static_cast<double>(snapped->compute_twice_area())) / (2.0 * kTileSubpixels * kTileSubpixels);
  const double half_perimeter = static_cast<double>(high.x - low.x + high.y - low.y) / kTileSubpixels;
  const double tile_count = TileGrid{viewport.size}.count(),
               entries = std::min(area + half_perimeter, uv_tile_count * tile_count) + uv_tile_count;
  unwrapped_entries += std::min(entries, tile_count);
  if (uv_tile_count > 1) wrapped_entries += entries;
  if (entries > max_entries) max_entries = entries, largest_triangle = triangle;
}

void TileBinner::Chunk::insert_triangles(const Layout& layout, const UvViewport& viewport) {
  unwrapped.clear_runs();
  wrapped.clear_runs();
  wrapped_copies.clear();
  const std::uint32_t columns = TileGrid{viewport.size}.across();
  const std::int32_t* next = codes.data();
  for (const TriangleRange& range : ranges) {
    for (std::uint32_t first = range.first, count = 0; first < range.end; first += count, next += count) {
      const std::int32_t code = *next;
      count = 1;
      if (code == kGeneral) insert_general(layout, viewport, first);
      if (code < 0) continue;
      while (first + count < range.end && next[count] == code) ++count;
      const std::uint32_t tile = code >> 2;
      unwrapped.add_run(tile, first, count);
      if ((code & 1) != 0) unwrapped.add_run(tile + 1, first, count);
      if ((code & 2) != 0) unwrapped.add_run(tile + columns, first, count);
      if ((code & 3) == 3) unwrapped.add_run(tile + columns + 1, first, count);
    }
  }
  unwrapped.sort_by_tile();
  wrapped.sort_by_tile();
}

void TileBinner::Chunk::insert_general(const Layout& layout, const UvViewport& viewport, std::uint32_t triangle) {
  const SnappedTriangle snapped = snap_triangle(layout, triangle, viewport.size).value();
  const auto [first, last] = get_visible_uv_tiles(snapped, viewport);
  for (int v = first.v; v <= last.v; ++v) {
    for (int u = first.u; u <= last.u; ++u) {
      const UvTile uv_tile = {u, v};
      if (uv_tile == viewport.square) {
        for_each_tile(snapped, uv_tile, {viewport.size},
                      [&](std::uint32_t tile) { unwrapped.add_run(tile, triangle); });
      } else {
        for_each_tile(snapped, uv_tile, {viewport.size},
                      [&](std::uint32_t tile) { wrapped.add_run(tile, wrapped_copies.size()); });
        wrapped_copies.push_back({triangle, uv_tile});
      }
    }
  }
}

std::optional<SnappedTriangle> snap_triangle(const Layout& layout, std::uint32_t triangle, Size size) {
  const std::array<Vec2, 3> uvs = layout.corners(triangle);
  for (const Vec2& uv : uvs) {
    if (!is_finite(uv)) return std::nullopt;
  }
  for (const Vec2& uv : uvs) {
    if (std::max(std::abs(uv.x), std::abs(uv.y)) <= kMaxUv) continue;
    throw LayoutError(triangle,
                      format_text("has the UV ({}, {}), exceeding the maximum of {:.0f}. Fix its UVs, or omit "
                                  "the object with --exclude.",
                                  uv.x, uv.y, kMaxUv));
  }
  const SnappedTriangle snapped = {{snap_uv(uvs[0], size), snap_uv(uvs[1], size), snap_uv(uvs[2], size)}};
  if (snapped.compute_twice_area() == 0) return std::nullopt;
  return snapped;
}

std::pair<UvTile, UvTile> get_uv_tile_range(const SnappedTriangle& triangle, Size size) {
  const auto get_uv_tile = [&](std::int64_t x, std::int64_t y) {
    return UvTile{static_cast<int>(floor_div(x, size.width * kSubpixels)),
                  static_cast<int>(floor_div(y, size.height * kSubpixels))};
  };
  return {get_uv_tile(triangle.get_min().x, triangle.get_min().y),
          get_uv_tile(triangle.get_max().x - 1, triangle.get_max().y - 1)};
}

TileBinner::TileBinner() = default;
TileBinner::~TileBinner() = default;

void TileBinner::bin_triangles(const Layout& layout, const UvViewport& viewport, Simd simd) {
  layout_ = layout;
  viewport_ = viewport;

  constexpr std::uint32_t kMinChunkSize = 2048;
  std::uint32_t triangle_count = 0;
  for (const TriangleRange& range : layout.ranges) triangle_count += range.end - range.first;
  chunks_.resize(std::clamp<std::uint32_t>(triangle_count / kMinChunkSize, 1, 8 * get_thread_count()));
  for (Chunk& chunk : chunks_) chunk.ranges.clear();
  const std::uint32_t chunk_size = triangle_count / chunks_.size() + 1;
  std::uint32_t assigned_count = 0;
  for (TriangleRange range : layout.ranges) {
    while (range.first < range.end) {
      const std::uint32_t count = std::min(range.end - range.first, chunk_size - assigned_count % chunk_size);
      chunks_[assigned_count / chunk_size].ranges.push_back({range.first, range.first + count});
      range.first += count;
      assigned_count += count;
    }
  }

  parallel_for_each(chunks_.size(), [&](std::size_t k) { chunks_[k].classify_triangles(layout, viewport, simd); });
  double unwrapped = 0, wrapped = 0;
  for (const Chunk& chunk : chunks_) unwrapped += chunk.unwrapped_entries, wrapped += chunk.wrapped_entries;
  if (unwrapped > kMaxBinEntries || wrapped > kMaxWrappedEntries) {
    throw LayoutError(std::ranges::max_element(chunks_, {}, &Chunk::max_entries)->largest_triangle,
                      "is the largest face of a layout that exceeds the overdraw limit. Use another --uv, a smaller "
                      "--size, or --outside clip if the UVs repeat.");
  }
  parallel_for_each(chunks_.size(), [&](std::size_t k) { chunks_[k].insert_triangles(layout, viewport); });
}

std::uint32_t TileBinner::count_skipped() const {
  std::uint32_t count = 0;
  for (const Chunk& chunk : chunks_) count += chunk.skipped_count;
  return count;
}

std::size_t TileBinner::count_entries() const {
  std::size_t count = 0;
  for (const Chunk& chunk : chunks_) count += chunk.unwrapped.size() + chunk.wrapped.size();
  return count;
}

void TileBinner::collect_entries(int tile, std::vector<BinEntry>& entries) const {
  std::size_t count = 0;
  for (const Chunk& chunk : chunks_) {
    for (const TriangleRange run : chunk.unwrapped.get_runs(tile)) count += run.end - run.first;
    count += chunk.wrapped.get_runs(tile).size();
  }
  entries.resize(count);
  BinEntry* next = entries.data();
  const UvTile uv_tile = viewport_.square;
  for (std::size_t k = chunks_.size(); k-- > 0;) {
    for (const TriangleRange run : chunks_[k].unwrapped.get_runs(tile)) {
      for (std::uint32_t triangle = run.end; triangle-- > run.first;) *next++ = {triangle, uv_tile};
    }
  }
  for (std::size_t k = chunks_.size(); k-- > 0;) {
    for (const TriangleRange copy : chunks_[k].wrapped.get_runs(tile)) *next++ = chunks_[k].wrapped_copies[copy.first];
  }
}

}  // namespace texkiln
#endif
