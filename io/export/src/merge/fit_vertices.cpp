// Edge collapses keep a subset of the vertices, so convex parts shrink. This fits the vertices afterwards, as in Hoppe
// et al., "Mesh Optimization" (1993): it alternates closest points with least squares on their tangent planes.
#include "merge/fit_vertices.h"

#include <utility>

#include "base/inverse_transform.h"
#include "geometry/kd_tree.h"

namespace texkiln::exporter {
namespace {

using Corners = std::array<Double3, 3>;
using Barycentrics = std::array<double, 3>;

Double3 compute_area_normal(const Corners& p) { return cross(p[1] - p[0], p[2] - p[0]); }

Double3 interpolate_corners(const Corners& p, const Barycentrics& b) { return p[0] * b[0] + p[1] * b[1] + p[2] * b[2]; }

Barycentrics find_closest_point(const Corners& p, Double3 point) {
  const Double3 normal = compute_area_normal(p);
  Barycentrics closest{};
  for (int k = 0; k < 3; ++k)
    closest[k] = dot(cross(p[(k + 1) % 3] - point, p[(k + 2) % 3] - point), normal) / dot(normal, normal);
  if (std::ranges::min(closest) >= 0) return closest;
  double min_distance = std::numeric_limits<double>::infinity();
  for (int k = 0; k < 3; ++k) {
    const Double3 edge = p[(k + 1) % 3] - p[k];
    Barycentrics candidate{};
    candidate[(k + 1) % 3] = std::clamp(dot(point - p[k], edge) / dot(edge, edge), 0.0, 1.0);
    candidate[k] = 1 - candidate[(k + 1) % 3];
    const double distance = length(interpolate_corners(p, candidate) - point);
    if (distance < min_distance) closest = candidate;
    min_distance = std::min(min_distance, distance);
  }
  return closest;
}

struct SurfacePoint {
  std::size_t triangle = 0;
  Barycentrics barycentrics{};
};

struct Surface {
  const std::vector<Vec3>& positions;
  std::span<const SubmeshTriangle> triangles;

  Corners get_corners(std::size_t triangle) const {
    const auto [a, b, c] = triangles[triangle].vertices;
    return {to_double(positions[a]), to_double(positions[b]), to_double(positions[c])};
  }
  Double3 get_position(const SurfacePoint& point) const {
    return interpolate_corners(get_corners(point.triangle), point.barycentrics);
  }
  KdTree<Vec3> build_tree() const {
    const auto get_bounds = [&](std::uint32_t triangle) {
      Aabb<Vec3> box;
      for (const std::uint32_t vertex : triangles[triangle].vertices) box.add_point(positions[vertex]);
      return box;
    };
    return {triangles.size(), get_bounds, 1 << 14};
  }
};

/// Requires that `point`, on the simplified surface, lies on a plane.
struct Constraint {
  SurfacePoint point;
  Double3 normal;
  double plane_offset = 0, weight = 0;
};

/// Returns the closest point of `to` that is in the submesh of `sample`, and faces the same way.
std::optional<SurfacePoint> match_point(const Surface& from, const SurfacePoint& sample, const Surface& to,
                                        const KdTree<Vec3>& tree, double max_distance) {
  const Double3 position = from.get_position(sample), normal = compute_area_normal(from.get_corners(sample.triangle));
  std::optional<SurfacePoint> match;
  tree.traverse_nodes([&](std::size_t index) {
    const auto& [box, triangle] = tree.get_node(index);
    const Double3 nearest = {std::clamp<double>(position.x, box.min.x, box.max.x),
                             std::clamp<double>(position.y, box.min.y, box.max.y),
                             std::clamp<double>(position.z, box.min.z, box.max.z)};
    if (length(nearest - position) >= max_distance) return TraversalStep::kSkipSubtree;
    const Corners corners = to.get_corners(triangle);
    if (to.triangles[triangle].submesh != from.triangles[sample.triangle].submesh ||
        !(dot(compute_area_normal(corners), normal) > 0))
      return TraversalStep::kDescend;
    const SurfacePoint candidate = {triangle, find_closest_point(corners, position)};
    if (const double distance = length(to.get_position(candidate) - position); distance < max_distance) {
      match = candidate;
      max_distance = distance;
    }
    return TraversalStep::kDescend;
  });
  return match;
}

/// Samples every `stride`th triangle of `from`.
void add_constraints(const Surface& from, std::size_t stride, bool is_from_source, const Surface& to,
                     const KdTree<Vec3>& tree, double max_distance, std::vector<Constraint>& constraints) {
  const std::size_t first = constraints.size(), count = 3 * (from.triangles.size() / stride);
  constraints.resize(first + count);
  parallel_for_ranges(count, 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = begin; k < end; ++k) {
      SurfacePoint sample = {k / 3 * stride, {1 / 6.0, 1 / 6.0, 1 / 6.0}};
      sample.barycentrics[k % 3] = 2 / 3.0;
      const std::optional<SurfacePoint> match = match_point(from, sample, to, tree, max_distance);
      if (!match) continue;
      const Double3 offset = to.get_position(*match) - from.get_position(sample);
      const Double3 normal = normalize(
          length(offset) > 1e-3 * max_distance ? offset : compute_area_normal(to.get_corners(match->triangle)));
      constraints[first + k] = {is_from_source ? *match : sample, normal,
                                dot(normal, is_from_source ? from.get_position(sample) : to.get_position(*match)),
                                length(compute_area_normal(from.get_corners(sample.triangle))) * stride};
    }
  });
}

/// One Jacobi step. Its matrices have the barycentrics unsquared, which bounds the energy, so it converges.
void relax_vertices(std::span<const Constraint> constraints, const Surface& surface, const std::vector<Vec3>& original,
                    std::vector<Vec3>& positions) {
  constexpr double kStiffness = 0.01;  // Holds a vertex in the directions that no plane fixes.
  struct Equation {
    Corners columns;
    Double3 force;
  };
  std::vector<Equation> equations(positions.size());
  for (const auto& [point, normal, plane_offset, weight] : constraints) {
    const double residual = plane_offset - dot(normal, surface.get_position(point));
    for (int k = 0; k < 3; ++k) {
      auto& [columns, force] = equations[surface.triangles[point.triangle].vertices[k]];
      const Double3 weighted = normal * (weight * point.barycentrics[k]);
      for (int column = 0; column < 3; ++column)
        columns[column] = columns[column] + weighted * (normal.*kAxes<Double3>[column]);
      force = force + weighted * residual;
    }
  }
  for (std::size_t vertex = 0; vertex < positions.size(); ++vertex) {
    const auto& [columns, force] = equations[vertex];
    const double trace = columns[0].x + columns[1].y + columns[2].z;
    if (trace == 0) continue;
    Matrix matrix;
    for (int i = 0; i < 9; ++i)
      matrix(i % 3, i / 3) = columns[i / 3].*kAxes<Double3>[i % 3] / trace + (i % 4 == 0 ? kStiffness : 0);
    const Double3 position = to_double(positions[vertex]),
                  spring = (to_double(original[vertex]) - position) * kStiffness;
    positions[vertex] = to_float(position + inverse_transform_point(matrix, force * (1 / trace) + spring));
  }
}

void restore_flipped_triangles(const Surface& original, const Surface& fitted, std::vector<Vec3>& positions) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t triangle = 0; triangle < fitted.triangles.size(); ++triangle) {
      const Corners before = original.get_corners(triangle), after = fitted.get_corners(triangle);
      if (before == after || dot(compute_area_normal(before), compute_area_normal(after)) > 0) continue;
      for (const std::uint32_t vertex : fitted.triangles[triangle].vertices)
        positions[vertex] = original.positions[vertex];
      has_changed = true;
    }
  }
}

}  // namespace

std::vector<Vec3> fit_vertices(const std::vector<Vec3>& positions, std::span<const SubmeshTriangle> source,
                               std::span<const SubmeshTriangle> simplified, double max_distance) {
  constexpr int kMatchCount = 4, kRelaxationCount = 6;
  if (simplified.empty()) return positions;
  std::vector<Vec3> result = positions;
  const Surface target = {positions, source}, fitted = {result, simplified};
  const KdTree<Vec3> target_tree = target.build_tree();
  const std::size_t stride = std::max<std::size_t>(1, source.size() / (4 * simplified.size()));
  for (int pass = 0; pass < kMatchCount; ++pass) {
    std::vector<Constraint> constraints;
    add_constraints(fitted, 1, false, target, target_tree, max_distance, constraints);
    add_constraints(target, stride, true, fitted, fitted.build_tree(), max_distance, constraints);
    for (int step = 0; step < kRelaxationCount; ++step) relax_vertices(constraints, fitted, positions, result);
    restore_flipped_triangles({positions, simplified}, fitted, result);
  }
  return result;
}

}  // namespace texkiln::exporter
