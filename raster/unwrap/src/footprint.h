#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "chart.h"
#include "texkiln/unwrap.h"

namespace texkiln::unwrapping {

/// Padding in texels between a chart and its cell edges, so that rounding and jitter do not reduce the gutter.
inline constexpr double kChartPadding = 1.0 / 16;

/// The square cells in which a page is packed. A cell is one texel, or several on large pages, for speed.
struct PackingGrid {
  explicit PackingGrid(const UnwrapOptions& options);

  int cell_size;  // In texels.
  Size size;      // In cells.
  int gutter;     // In cells; added to the right of and below each chart.
  int min_width;
};

/// Maps chart points to texel coordinates.
struct ChartTransform {
  Vec2d scale, rotation, offset;

  Vec2d operator()(Vec2d p) const { return rotate_point({p.x * scale.x, p.y * scale.y}, rotation) + offset; }
};

struct Span {
  int y = 0, first = 0, end = 0;
};

/// The cells that a chart and its gutter occupy.
struct Footprint {
  ChartTransform transform;  // For the footprint placed at the page origin.
  Size size;
  std::vector<Span> spans;  // Permuted, so that a few consecutive spans sample the entire shape.
  std::int64_t cell_count = 0;
  double centroid_y = 0;
};

/// Rasterizes `chart` conservatively, with its gutter. Returns nullopt if it is larger than a page.
std::optional<Footprint> rasterize_footprint(const Chart& chart, double density, Vec2d rotation,
                                             const PackingGrid& grid);

}  // namespace texkiln::unwrapping
