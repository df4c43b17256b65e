#include "footprint.h"

#include <algorithm>
#include <numeric>

namespace texkiln::unwrapping {
namespace {

int compute_cell_size(Size size) {
  constexpr double kMaxCellsPerSide = 2048;
  return static_cast<int>(std::ceil(std::sqrt(static_cast<double>(size.width) * size.height) / kMaxCellsPerSide));
}

/// Collects the cells near or inside a boundary (even-odd rule). Coordinates are in cells and nonnegative.
class ScanlineRasterizer {
 public:
  void begin_polygon(Size size, int gutter, double padding) {
    size_ = size, gutter_ = gutter, padding_ = padding;
    if (std::ssize(rows_) < size.height) rows_.resize(size.height);
    for (int y = 0; y < size.height; ++y) rows_[y].runs.clear(), rows_[y].crossings.clear();
  }

  void add_edge(Vec2d a, Vec2d b) {
    if (a.y > b.y) std::swap(a, b);
    const bool is_horizontal = b.y - a.y < 1e-9;
    const double slope = is_horizontal ? 0 : (b.x - a.x) / (b.y - a.y);
    const auto get_x = [&](double y) { return y <= a.y ? a.x : y >= b.y ? b.x : a.x + (y - a.y) * slope; };
    const int last = std::min(static_cast<int>(b.y + padding_), size_.height - 1);
    for (int y = static_cast<int>(a.y - padding_); y <= last; ++y) {
      const double from = is_horizontal ? a.x : get_x(y - padding_), to = is_horizontal ? b.x : get_x(y + 1 + padding_);
      add_run(y, static_cast<int>(std::min(from, to) - padding_),
              static_cast<int>(std::max(from, to) + padding_) + 1 + gutter_);
      if (a.y <= y + 0.5 && y + 0.5 < b.y) rows_[y].crossings.push_back(static_cast<int>(get_x(y + 0.5)));
    }
  }

  /// Adds the vertical gutter last, to filled rows, which have far fewer runs than the boundary has edges.
  std::vector<Span> build_spans() {
    std::vector<Span> spans;
    spans.reserve(size_.height);
    filled_spans_.clear();
    std::size_t window_start = 0;
    for (int y = 0; y < size_.height; ++y) {
      Row& row = rows_[y];
      std::ranges::sort(row.crossings);
      for (std::size_t k = 1; k < row.crossings.size(); k += 2) add_run(y, row.crossings[k - 1], row.crossings[k] + 1);
      flush_runs(y, filled_spans_);
      while (window_start < filled_spans_.size() && filled_spans_[window_start].y < y - gutter_) ++window_start;
      for (const Span& span : std::span(filled_spans_).subspan(window_start)) add_run(y, span.first, span.end);
      flush_runs(y, spans);
    }
    return spans;
  }

 private:
  struct Row {
    std::vector<std::pair<int, int>> runs;
    std::vector<int> crossings;
  };

  void add_run(int y, int first, int end) {
    auto& runs = rows_[y].runs;
    if (runs.empty() || first > runs.back().second || end < runs.back().first) {
      runs.emplace_back(first, end);
    } else {
      runs.back() = {std::min(first, runs.back().first), std::max(end, runs.back().second)};
    }
  }

  /// Moves the union of the runs of row `y` to `spans`.
  void flush_runs(int y, std::vector<Span>& spans) {
    auto& runs = rows_[y].runs;
    if (runs.size() > 1) std::ranges::sort(runs);
    for (const auto& [first, end] : runs) {
      // Merges across gaps no wider than the gutter, since no chart fits there.
      if (spans.empty() || spans.back().y != y || first > spans.back().end + gutter_) spans.push_back({y, first, 0});
      spans.back().end = std::clamp(end, spans.back().end, size_.width);
    }
    runs.clear();
  }

  Size size_;
  int gutter_ = 0;
  double padding_ = 0;
  std::vector<Row> rows_;
  std::vector<Span> filled_spans_;  // Without the vertical gutter.
};

}  // namespace

PackingGrid::PackingGrid(const UnwrapOptions& options)
    : cell_size(compute_cell_size(options.size)),
      size{options.size.width / cell_size, options.size.height / cell_size},
      gutter((options.gutter + cell_size - 1) / cell_size),
      min_width(options.least_width) {}

std::optional<Footprint> rasterize_footprint(const Chart& chart, double density, Vec2d rotation,
                                             const PackingGrid& grid) {
  const auto get_scale = [&](double side) {
    constexpr double kPadding = 2.01 * kChartPadding, kMaxFittedSide = 16;
    // A side of about one texel is fitted, with its padding, into one.
    if (grid.min_width == 1 && side * density < 1.25) return (1 - kPadding) / side;
    // A short side of an undistorted chart shrinks a little if that saves a texel.
    const double fitted = std::floor(side * density + kPadding) - kPadding;
    if (chart.is_planar && fitted >= grid.min_width && fitted < kMaxFittedSide && side * density < 1.18 * fitted)
      return fitted / side;
    return std::max(density, grid.min_width / side);
  };
  Footprint footprint = {{{get_scale(chart.extent.x), get_scale(chart.extent.y)}, rotation}};
  Aabb<Vec2d> box;
  for (const auto& loop : chart.boundary) {
    for (const std::uint32_t point : loop) box.add_point(footprint.transform(chart.points[point]));
  }
  const double cells_per_texel = 1.0 / grid.cell_size;
  const Vec2d cells = (box.get_size() + Vec2d{2 * kChartPadding, 2 * kChartPadding}) * cells_per_texel;
  const bool fits = cells.x < grid.size.width - grid.gutter && cells.y < grid.size.height - grid.gutter;
  if (!fits) return std::nullopt;
  footprint.size = {static_cast<int>(cells.x) + 1 + grid.gutter, static_cast<int>(cells.y) + 1 + grid.gutter};
  footprint.transform.offset = Vec2d{kChartPadding, kChartPadding} - box.min;

  thread_local ScanlineRasterizer rasterizer;
  rasterizer.begin_polygon(footprint.size, grid.gutter, kChartPadding * cells_per_texel);
  for (const auto& loop : chart.boundary) {
    Vec2d from = footprint.transform(chart.points[loop.back()]) * cells_per_texel;
    for (const std::uint32_t point : loop) {
      const Vec2d to = footprint.transform(chart.points[point]) * cells_per_texel;
      rasterizer.add_edge(std::exchange(from, to), to);
    }
  }
  const std::vector<Span> spans = rasterizer.build_spans();
  std::size_t stride = spans.size() * 382 / 1000 + 1;
  while (std::gcd(stride, spans.size()) != 1) ++stride;
  footprint.spans.reserve(spans.size());
  for (std::size_t k = 0; footprint.spans.size() < spans.size(); k += stride) {
    if (k >= spans.size()) k -= spans.size();
    const Span& span = footprint.spans.emplace_back(spans[k]);
    footprint.cell_count += span.end - span.first;
    footprint.centroid_y += (span.end - span.first) * (span.y + 0.5);
  }
  footprint.centroid_y /= static_cast<double>(footprint.cell_count);
  return footprint;
}

}  // namespace texkiln::unwrapping
