#include "geometry/edge_overlaps.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "geometry/kd_tree.h"

namespace texkiln {
namespace {

/// Relative to the largest coordinate: allows for a few float transforms, or six significant digits in a text file.
constexpr float kRelativeTolerance = 1e-5F;
/// Per-edge limits. Without them, many coincident edges would take quadratic time and memory.
constexpr int kMaxVisits = 2048, kMaxOverlaps = 16;
constexpr std::size_t kEdgesPerTask = 2048;

float compute_tolerance(const Segment& edge) {
  const auto& [a, b] = edge;
  return kRelativeTolerance *
         std::max({std::abs(a.x), std::abs(a.y), std::abs(a.z), std::abs(b.x), std::abs(b.y), std::abs(b.z)});
}

Aabb<Vec3> compute_padded_bounds(const Segment& edge) {
  const auto& [a, b] = edge;
  const float tolerance = compute_tolerance(edge);
  return {{std::min(a.x, b.x) - tolerance, std::min(a.y, b.y) - tolerance, std::min(a.z, b.z) - tolerance},
          {std::max(a.x, b.x) + tolerance, std::max(a.y, b.y) + tolerance, std::max(a.z, b.z) + tolerance}};
}

std::optional<EdgeOverlap> compute_edge_overlap(std::span<const Segment> edges, std::uint32_t first,
                                                std::uint32_t second) {
  const Double3 a = to_double(edges[first][0]), direction_a = to_double(edges[first][1]) - a;
  const Double3 b = to_double(edges[second][0]), direction_b = to_double(edges[second][1]) - b;
  if (dot(direction_a, direction_b) >= 0) return std::nullopt;
  const auto project = [](Double3 offset, Double3 direction) {
    return std::clamp(dot(offset, direction) / dot(direction, direction), 0.0, 1.0);
  };
  EdgeOverlap overlap = {{first, second}, {{{project(b + direction_b - a, direction_a), project(b - a, direction_a)}}}};
  const double tolerance = std::max(compute_tolerance(edges[first]), compute_tolerance(edges[second]));
  // Rejects edges that only touch at a point, whose overlap is within the tolerance.
  if ((overlap.intervals[0][1] - overlap.intervals[0][0]) * length(direction_a) <= 4 * tolerance) return std::nullopt;
  for (int end = 0; end < 2; ++end) {
    const Double3 point = a + direction_a * overlap.intervals[0][end];
    overlap.intervals[1][end] = project(point - b, direction_b);
    if (length(b + direction_b * overlap.intervals[1][end] - point) > tolerance) return std::nullopt;
  }
  return overlap;
}

}  // namespace

std::vector<EdgeOverlap> find_edge_overlaps(std::span<const Segment> edges, const Compute& compute) {
  const auto get_bounds = [&](std::uint32_t edge) { return compute_padded_bounds(edges[edge]); };
  const auto get_sort_key = [&](std::uint32_t edge) {
    const Double3 direction = to_double(edges[edge][1]) - to_double(edges[edge][0]);
    return std::pair(dot(direction, direction), edge);
  };
  const KdTree<Vec3> tree(edges.size(), get_bounds, kEdgesPerTask);
  std::vector<std::vector<EdgeOverlap>> task_overlaps((edges.size() + kEdgesPerTask - 1) / kEdgesPerTask);
  parallel_for_each(task_overlaps.size(), [&](std::size_t task) {
    compute.throw_if_cancelled();
    for (std::uint32_t i = task * kEdgesPerTask; i < std::min(edges.size(), (task + 1) * kEdgesPerTask); ++i) {
      const Aabb<Vec3> edge_bounds = get_bounds(i);
      int visit_count = 0, overlap_count = 0;
      tree.traverse_nodes([&](std::size_t node) {
        const auto& [bounds, other] = tree.get_node(node);
        if (!bounds.intersects_box(edge_bounds)) return TraversalStep::kSkipSubtree;
        if (++visit_count > kMaxVisits || overlap_count == kMaxOverlaps) return TraversalStep::kStop;
        // The shorter edge reports a pair, since a long edge may have more overlaps than the search limits allow.
        if (get_sort_key(other) <= get_sort_key(i)) return TraversalStep::kDescend;
        if (const std::optional<EdgeOverlap> overlap = compute_edge_overlap(edges, i, other)) {
          task_overlaps[task].push_back(*overlap);
          ++overlap_count;
        }
        return TraversalStep::kDescend;
      });
    }
  });
  return task_overlaps | std::views::join | std::ranges::to<std::vector>();
}

}  // namespace texkiln
