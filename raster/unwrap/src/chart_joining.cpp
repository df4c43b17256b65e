// Levels are built from flat pieces that meet at T-junctions. Joining them saves their gutters and their seams.
#include <map>

#include "atlas/face_area.h"
#include "geometry/edge_overlaps.h"
#include "occlusion_probe.h"

namespace texkiln::unwrapping {
namespace {

constexpr double kMinCoplanarCosine = 0.9995;
/// Bounds the quadratic overlap test.
constexpr std::size_t kMaxJoinedTriangles = 4096;
constexpr double kMinFillRatio = 0.4;

struct FlatTriangle {
  std::array<Vec2d, 3> corners;
  Aabb<Vec2d> box;
};

/// Planar charts in a common frame, in world units.
struct Cluster {
  std::vector<std::uint32_t> charts;
  Double3 origin, x_axis, normal;
  std::vector<FlatTriangle> triangles;  // Computed on first use.
  Aabb<Vec2d> box;
  double area = 0;

  /// The y axis points down, like a chart's.
  Vec2d project_point(Vec3 position) const {
    return {dot(to_double(position) - origin, x_axis), dot(to_double(position) - origin, cross(x_axis, normal))};
  }
};

/// Returns whether an edge of `a` has all of `b` outside it, within `tolerance`.
bool has_separating_edge(const FlatTriangle& a, const FlatTriangle& b, double tolerance) {
  for (int k = 0; k < 3; ++k) {
    const Vec2d edge = to_unit_vector(a.corners[(k + 1) % 3] - a.corners[k]);
    if (std::ranges::all_of(b.corners, [&](Vec2d point) { return cross(edge, point - a.corners[k]) > -tolerance; }))
      return true;
  }
  return false;
}

class ChartJoiner {
 public:
  ChartJoiner(const Mesh& mesh, std::vector<Chart>& charts, double budget)
      : mesh_(mesh),
        charts_(charts),
        max_side_(1.1 * std::sqrt(budget)),
        clusters_(charts.size()),
        cluster_indices_(charts.size()) {
    std::ranges::iota(cluster_indices_, 0U);
  }

  /// Returns the pairs of charts that may be joined, those with the longest common boundary first.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> find_neighbors(const OcclusionProbe& probe, bool across_groups,
                                                                      const Compute& compute) {
    std::vector<Segment> edges;
    std::vector<std::uint32_t> edge_charts;
    for (std::uint32_t index = 0; index < charts_.size(); ++index) {
      if (!charts_[index].is_planar || charts_[index].triangles.size() >= kMaxJoinedTriangles) continue;
      const std::vector<Vec3> positions = get_positions(charts_[index]);
      create_cluster(index, positions);
      for (const std::vector<std::uint32_t>& loop : charts_[index].boundary) {
        for (std::size_t k = 0; k < loop.size(); ++k)
          edges.push_back({positions[loop[k]], positions[loop[(k + 1) % loop.size()]]});
      }
      edge_charts.resize(edges.size(), index);
    }
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> lengths;
    for (const EdgeOverlap& overlap : find_edge_overlaps(edges, compute)) {
      const auto [a, b] = std::minmax({edge_charts[overlap.edges[0]], edge_charts[overlap.edges[1]]});
      if (a == b || charts_[a].scale != charts_[b].scale || (!across_groups && charts_[a].group != charts_[b].group) ||
          !are_coplanar(a, b))
        continue;
      const Double3 start = to_double(edges[overlap.edges[0]][0]), edge = to_double(edges[overlap.edges[0]][1]) - start;
      const auto [from, to] = overlap.intervals[0];
      const Double3 middle = start + edge * ((from + to) / 2),
                    across = cross(edge, clusters_[a].normal) * ((to - from) / 64);
      // A cut at a wall keeps light from leaking under it.
      lengths[{a, b}] += probe.has_wall_between(middle - across, middle + across, clusters_[a].normal)
                             ? -kInfinity
                             : length(edge) * (to - from);
    }
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
    for (const auto& [pair, common_length] : lengths) {
      if (common_length > 0) pairs.push_back(pair);
    }
    std::ranges::stable_sort(pairs, std::greater(), [&](const auto& pair) { return lengths[pair]; });
    return pairs;
  }

  void try_join(std::uint32_t first_chart, std::uint32_t second_chart) {
    std::uint32_t large = cluster_indices_[first_chart], small = cluster_indices_[second_chart];
    if (large == small || !are_coplanar(large, small)) return;
    if (clusters_[large].area < clusters_[small].area) std::swap(large, small);
    Cluster &target = clusters_[large], &source = clusters_[small];
    if (target.triangles.empty()) target.triangles = project_triangles(target, target);
    const std::vector<FlatTriangle> added = project_triangles(source, target);
    if (target.triangles.size() + added.size() > kMaxJoinedTriangles) return;
    Aabb<Vec2d> box = target.box;
    for (const FlatTriangle& triangle : added) box.add_box(triangle.box);
    const Vec2d size = box.get_size(), previous_size = target.box.get_size();
    const double max_side = std::max({max_side_ / charts_[first_chart].scale, previous_size.x, previous_size.y});
    const double min_fill_ratio = std::min(kMinFillRatio, target.area / (previous_size.x * previous_size.y));
    if (std::max(size.x, size.y) > max_side || target.area + source.area < min_fill_ratio * size.x * size.y) return;
    const double tolerance = 2e-5 * (length(target.origin) + size.x + size.y);
    for (const FlatTriangle& a : added) {
      if (cross(a.corners[1] - a.corners[0], a.corners[2] - a.corners[0]) >= 0) return;
      const auto overlaps = [&](const FlatTriangle& b) {
        return a.box.intersects_box(b.box) && !has_separating_edge(a, b, tolerance) &&
               !has_separating_edge(b, a, tolerance);
      };
      if (std::ranges::any_of(target.triangles, overlaps)) return;
    }
    target.triangles.append_range(added);
    target.charts.append_range(source.charts);
    target.box = box;
    target.area += source.area;
    for (const std::uint32_t chart : std::exchange(source, {}).charts) cluster_indices_[chart] = large;
  }

  void replace_charts() {
    std::vector<Chart> joined;
    for (std::uint32_t index = 0; index < charts_.size(); ++index) {
      if (cluster_indices_[index] != index) continue;
      joined.push_back(clusters_[index].charts.size() > 1 ? merge_charts(clusters_[index]) : std::move(charts_[index]));
    }
    charts_ = std::move(joined);
  }

 private:
  std::vector<Vec3> get_positions(const Chart& chart) const {
    std::vector<Vec3> positions(chart.points.size());
    for (std::size_t face = 0; face < chart.triangles.size(); ++face) {
      for (int k = 0; k < 3; ++k)
        positions[chart.corners[face][k]] = mesh_.positions[mesh_.triangles[chart.triangles[face]][k]];
    }
    return positions;
  }

  /// The frame follows the chart's own, in which its bounding rectangle is smallest.
  void create_cluster(std::uint32_t index, std::span<const Vec3> positions) {
    const Chart& chart = charts_[index];
    Cluster& cluster = clusters_[index] = {
        .charts = {index}, .origin = to_double(positions[0]), .area = chart.area / (chart.scale * chart.scale)};
    for (const auto& [a, b, c] : chart.corners) {
      const Double3 first = to_double(positions[b]) - to_double(positions[a]),
                    second = to_double(positions[c]) - to_double(positions[a]);
      cluster.normal = cluster.normal + cross(first, second);
      cluster.x_axis = cluster.x_axis + second * (chart.points[b].y - chart.points[a].y) -
                       first * (chart.points[c].y - chart.points[a].y);
    }
    cluster.normal = normalize(cluster.normal);
    cluster.x_axis = normalize(cluster.x_axis - cluster.normal * dot(cluster.x_axis, cluster.normal));
    for (const Vec3 position : positions) cluster.box.add_point(cluster.project_point(position));
  }

  bool are_coplanar(std::uint32_t a, std::uint32_t b) const {
    return dot(clusters_[a].normal, clusters_[b].normal) > kMinCoplanarCosine;
  }

  std::vector<FlatTriangle> project_triangles(const Cluster& source, const Cluster& frame) const {
    std::vector<FlatTriangle> triangles;
    for (const std::uint32_t chart : source.charts) {
      for (const std::uint32_t triangle : charts_[chart].triangles) {
        FlatTriangle& flat = triangles.emplace_back();
        for (int k = 0; k < 3; ++k) {
          flat.corners[k] = frame.project_point(mesh_.positions[mesh_.triangles[triangle][k]]);
          flat.box.add_point(flat.corners[k]);
        }
      }
    }
    return triangles;
  }

  Chart merge_charts(const Cluster& cluster) const {
    const Chart& first = charts_[cluster.charts[0]];
    Chart merged = {.is_planar = true, .group = first.group, .scale = first.scale};
    for (const std::uint32_t index : cluster.charts) {
      const Chart& chart = charts_[index];
      const auto offset = static_cast<std::uint32_t>(merged.points.size());
      for (const Vec3 position : get_positions(chart))
        merged.points.push_back(cluster.project_point(position) * chart.scale);
      merged.triangles.append_range(chart.triangles);
      for (const auto& [a, b, c] : chart.corners) merged.corners.push_back({offset + a, offset + b, offset + c});
      for (const std::vector<std::uint32_t>& loop : chart.boundary) {
        for (std::uint32_t& point : merged.boundary.emplace_back(loop)) point += offset;
      }
      merged.area += chart.area;
    }
    align_chart(merged);
    merged.insets = compute_insets(merged);
    return merged;
  }

  const Mesh& mesh_;
  std::vector<Chart>& charts_;
  const double max_side_;  // Longer charts would limit the density.
  std::vector<Cluster> clusters_;
  std::vector<std::uint32_t> cluster_indices_;  // By chart.
};

}  // namespace

void join_coplanar_charts(const Scene& scene, const OcclusionProbe& probe, bool across_groups, double budget,
                          std::vector<Chart>& charts, const Compute& compute) {
  ChartJoiner joiner(scene.mesh, charts, budget);
  for (const auto& [a, b] : joiner.find_neighbors(probe, across_groups, compute)) {
    compute.throw_if_cancelled();
    joiner.try_join(a, b);
  }
  joiner.replace_charts();
}

}  // namespace texkiln::unwrapping
