// Greedy top-left chart packing on rasterized footprints, in order of decreasing size.
#include "pack.h"
#include "texkiln/tile.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace texkiln::unwrapping {
namespace {

/// The free runs of each row of a page.
class FreeSpace {
 public:
  explicit FreeSpace(const PackingGrid& grid) : grid_(grid), rows_(grid.size.height, {{0, grid.size.width}}) {}

  /// Returns the topmost, then leftmost, free position in the rows from `first` to `last`.
  std::optional<Texel> find_position(const Footprint& footprint, int first, int last) const {
    // Large charts test every `step` rows; after a success, the skipped rows are searched.
    const int step = 1 + std::min(footprint.size.width, footprint.size.height) / 24;
    std::size_t probe = 0;
    for (int y = first, failed_row = first - 1; failed_row < last; failed_row = y, y = std::min(y + step, last)) {
      std::optional<int> x = find_leftmost_x(footprint, y, probe);
      if (!x) continue;
      for (int row = failed_row + 1; row < y; ++row) {
        if (const std::optional<int> row_x = find_leftmost_x(footprint, row, probe)) return Texel{*row_x, row};
      }
      return Texel{*x, y};
    }
    return std::nullopt;
  }

  void mark_occupied(const Footprint& footprint, Texel position) {
    for (const Span& span : footprint.spans) {
      std::vector<Run>& row = rows_[position.y + span.y];
      auto run = row.begin() + (find_first_run(row, position.x + span.end) - row.data());
      const Run left = {run->first, position.x + span.first}, right = {position.x + span.end, run->end};
      run = row.erase(run);
      if (right.end - right.first > grid_.gutter) run = row.insert(run, right);
      if (left.end - left.first > grid_.gutter) row.insert(run, left);
    }
  }

 private:
  struct Run {
    int first, end;
  };

  static const Run* find_first_run(const std::vector<Run>& row, int x) {
    return std::partition_point(row.data(), row.data() + row.size(), [x](Run run) { return run.end < x; });
  }

  /// Advances x until all spans of `footprint` are free. `probe` caches the span that failed, which is tested first.
  std::optional<int> find_leftmost_x(const Footprint& footprint, int y, std::size_t& probe) const {
    int x = 0;
    for (std::size_t pass_count = 0; pass_count < footprint.spans.size(); ++pass_count) {
      const Span& span = footprint.spans[probe];
      const std::vector<Run>& row = rows_[y + span.y];
      const Run *run = find_first_run(row, x + span.end), *const end = row.data() + row.size();
      while (run != end && run->end - run->first < span.end - span.first) ++run;
      if (run == end) return std::nullopt;
      if (run->first > x + span.first) x = run->first - span.first, pass_count = 0;
      if (x + footprint.size.width > grid_.size.width) return std::nullopt;
      if (++probe == footprint.spans.size()) probe = 0;
    }
    return x;
  }

  const PackingGrid& grid_;
  std::vector<std::vector<Run>> rows_;
};

/// Quarter turns keep straight chart edges texel-aligned. Oblique rotations are for large charts without such edges.
constexpr std::array<Vec2d, 4> kObliqueRotations = {{{1, 0},
                                                     {0.7071067811865476, 0.7071067811865476},
                                                     {0.9238795325112867, 0.3826834323650898},
                                                     {0.3826834323650898, 0.9238795325112867}}};
constexpr std::array<Vec2d, 4> kQuarterTurns = {{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};

/// Returns a key shared by footprints of similar size and the same `rotation_index`.
std::uint64_t compute_size_key(const Footprint& footprint, int rotation_index) {
  const auto quantize = [](std::uint64_t side) {
    const int shift = std::max(0, static_cast<int>(std::bit_width(side)) - 3);
    return side >> shift << shift;
  };
  return quantize(footprint.size.width) << 32 | quantize(footprint.size.height) << 8 | rotation_index;
}

/// By rotation. A footprint that exceeds the page is nullopt.
using Footprints = std::vector<std::optional<Footprint>>;

class Packer {
 public:
  Packer(const PackingGrid& grid, double density) : grid_(grid), density_(density), free_space_(grid) {}

  /// If `resume_search` is set, starts at the row where the search for a similar footprint ended.
  std::optional<ChartTransform> place_chart(Footprints footprints, bool resume_search) {
    std::optional<Footprint> best;
    Texel best_position;
    for (int k = 0; k < std::ssize(footprints); ++k) {
      std::optional<Footprint>& footprint = footprints[k];
      if (!footprint) continue;
      int last = grid_.size.height - footprint->size.height;
      if (best)
        last =
            std::min(last, static_cast<int>(std::ceil(best_position.y + best->centroid_y - footprint->centroid_y)) - 1);
      int& resume_row = resume_rows_[compute_size_key(*footprint, k)];
      const std::optional<Texel> position = free_space_.find_position(*footprint, resume_search ? resume_row : 0, last);
      resume_row = position ? position->y : std::max(resume_row, last + 1);
      if (position) best = std::move(footprint), best_position = *position;
    }
    if (!best) return std::nullopt;
    free_space_.mark_occupied(*best, best_position);
    // Shifts by half the gutter, so that it is split evenly across the page border.
    const int half_gutter = grid_.gutter * grid_.cell_size / 2;
    best->transform.offset.x += best_position.x * grid_.cell_size + half_gutter;
    best->transform.offset.y += best_position.y * grid_.cell_size + half_gutter;
    return best->transform;
  }

  Footprints rasterize_rotations(const Chart& chart, bool allows_oblique) const {
    constexpr std::size_t kMinParallelPointCount = 1024;
    const double area_fraction =
        chart.area * density_ * density_ / grid_.cell_size / grid_.cell_size / grid_.size.width / grid_.size.height;
    const bool is_irregular = !chart.is_planar && chart.get_fill_ratio() < 0.85 && area_fraction > 0.002;
    const std::size_t count = allows_oblique && is_irregular ? 16 : 4;
    Footprints footprints(count);
    const auto rasterize_block = [&](ArrayBlock block) {
      for (std::size_t k = block.begin; k < block.end; ++k)
        footprints[k] =
            rasterize_footprint(chart, density_, rotate_point(kQuarterTurns[k % 4], kObliqueRotations[k / 4]), grid_);
    };
    parallel_for_blocks(count, rasterize_block, chart.points.size() < kMinParallelPointCount ? count : 1);
    return footprints;
  }

 private:
  const PackingGrid& grid_;
  double density_;
  FreeSpace free_space_;
  std::unordered_map<std::uint64_t, int> resume_rows_;
};

}  // namespace

std::optional<Packing> pack_charts(ChartList charts, double density, const PackingGrid& grid, int variant,
                                   const Compute& compute) {
  constexpr std::size_t kFullSearchCount = 200, kBatchSize = 40;
  std::vector<std::pair<double, std::size_t>> order(charts.size());
  for (std::size_t k = 0; k < charts.size(); ++k) {
    // Elongated charts are harder to place than their area suggests. `variant` selects the length weight.
    const Vec2d size = charts[k]->extent * density + Vec2d{1, 1} * ((grid.gutter + 1) * grid.cell_size);
    constexpr std::array kLengthWeights = {0.05, 0.5, 0.0, 0.15};
    order[k] = {-size.x * (size.y + kLengthWeights[variant % kLengthWeights.size()] * size.x), k};
  }
  std::ranges::sort(order);

  Packer packer(grid, density);
  Packing packing = {density, std::vector<ChartTransform>(charts.size())};
  const auto get_chart = [&](std::size_t rank) -> const Chart& { return *charts[order[rank].second]; };
  // Placement is serial, but footprints do not depend on it.
  for (std::size_t first = 0; first < order.size(); first += kBatchSize) {
    compute.throw_if_cancelled();
    std::vector<Footprints> batch(std::min(kBatchSize, order.size() - first));
    const auto rasterize_chart = [&](std::size_t k) {
      batch[k] = packer.rasterize_rotations(get_chart(first + k), first + k < kFullSearchCount);
    };
    parallel_for_indices(batch.size(), rasterize_chart, first < kFullSearchCount ? 1 : 8);
    for (std::size_t rank = first; rank < first + batch.size(); ++rank) {
      const bool resumes_search = rank >= kFullSearchCount;
      std::optional<ChartTransform> transform = packer.place_chart(std::move(batch[rank - first]), resumes_search);
      if (!transform && resumes_search)
        transform = packer.place_chart(packer.rasterize_rotations(get_chart(rank), true), false);
      if (!transform) return std::nullopt;
      packing.transforms[order[rank].second] = *transform;
    }
  }
  return packing;
}

std::optional<Packing> pack_at_max_density(ChartList charts, double max_density, const PackingGrid& grid,
                                           const Compute& compute) {
  const Vec2d page = Vec2d{1.0 * grid.size.width - grid.gutter, 1.0 * grid.size.height - grid.gutter} * grid.cell_size -
                     Vec2d{3 * kChartPadding, 3 * kChartPadding};
  double area = 0, high = max_density;
  for (const Chart* chart : charts) {
    area += chart->area;
    high = std::min({high, std::max(page.x, page.y) / chart->extent.x, std::min(page.x, page.y) / chart->extent.y});
  }
  high = std::min(high, std::sqrt(page.x * page.y / area));

  // Each round tests a fixed list of densities, so the result is independent of the thread count.
  std::optional<Packing> best;
  int variant = 0;
  const auto try_all = [&](const std::vector<double>& densities, bool vary_order) {
    std::vector<std::optional<Packing>> results(densities.size());
    parallel_for_each(results.size(), [&](std::size_t k) {
      results[k] = pack_charts(charts, densities[k], grid, vary_order ? variant + static_cast<int>(k) : 0, compute);
    });
    variant += vary_order ? static_cast<int>(results.size()) : 0;
    for (std::size_t k = 0; k < results.size(); ++k) {  // By descending density.
      if (!results[k] && !vary_order) high = densities[k];
      if (!results[k]) continue;
      best = std::move(results[k]);
      break;
    }
  };
  const double upper_bound = high;
  try_all({high, 0.84 * high}, false);
  if (!best) try_all({0.9 * high, 0.7 * high}, false);
  if (!best) try_all({0.5 * high, 1e-3 * high}, false);
  if (!best) return std::nullopt;
  while (high > 1.006 * best->density) {
    if (compute.progress) compute.progress("packing", best->density / high);
    const double third = (high - best->density) / 3;
    try_all({high - third, high - 2 * third}, false);
  }
  // Success is not monotonic in density, especially with few charts, for which retries are cheap.
  const std::size_t retry_count = std::min<std::size_t>(4, 600 / charts.size());
  for (std::size_t retry = 0; retry < retry_count && best->density < upper_bound; ++retry) {
    const double step = 0.003 * static_cast<double>(1 + retry % 3);
    try_all({std::min(upper_bound, best->density * (1 + 3 * step)), std::min(upper_bound, best->density * (1 + step))},
            true);
  }
  return best;
}

}  // namespace texkiln::unwrapping
