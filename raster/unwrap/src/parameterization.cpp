// As-rigid-as-possible (ARAP) parameterization: Liu, Zhang, Xu, Gotsman and Gortler, "A Local/Global Approach to Mesh
// Parameterization" (2008). The y axis points up until finalize_chart().
#include <algorithm>

#include <ranges>
#include "chart.h"
#include "sparse_solver.h"

namespace texkiln::unwrapping {
namespace {

constexpr double kMaxStretch = 1.2;           // Bounds the singular values and their reciprocals.
constexpr double kMaxOutlierFraction = 0.03;  // Fraction of the area that may exceed the stretch limit.
constexpr double kSevereStretch = 2, kMaxSevereFraction = 0.001;
constexpr double kMaxPlanarStretch = 1.01;
constexpr double kMinFlatness = 0.4;  // Length of the mean normal; 0.5 for a hemisphere.
constexpr std::size_t kMaxArapFaces = 100'000;
constexpr int kMaxIterations = 12;

/// A face in its local 2D frame, with the corners (0, 0), (base, 0) and `apex`.
struct LocalTriangle {
  double base = 1;
  Vec2d apex = {0, 1};
  double inverse_base = 1 / base, inverse_height = 1 / apex.y;

  double get_area() const { return base * apex.y / 2; }
  Vec2d get_edge(std::uint32_t k) const { return k == 0 ? Vec2d{base, 0} : k == 1 ? apex - Vec2d{base, 0} : apex * -1; }
  /// Returns the cotangent of the angle opposite edge `k`.
  double get_cotangent(std::uint32_t k) const {
    return -dot(get_edge((k + 1) % 3), get_edge((k + 2) % 3)) * inverse_base * inverse_height;
  }
};

LocalTriangle to_local_triangle(const Face& face) {
  const double base = length(face.get_edge(0));
  return {base, {-dot(face.get_edge(0), face.get_edge(2)) / base, 2 * face.area / base}};
}

/// A face's Jacobian, as the sum of a scaled rotation and a scaled reflection. The sum and the difference of the two
/// scales are its singular values.
struct Jacobian {
  Vec2d rotation, reflection;
};

inline Jacobian compute_jacobian(const LocalTriangle& triangle, const Triangle& corners,
                                 const std::vector<Vec2d>& points) {
  const Vec2d x = (points[corners[1]] - points[corners[0]]) * triangle.inverse_base;
  const Vec2d y = (points[corners[2]] - points[corners[0]] - x * triangle.apex.x) * triangle.inverse_height;
  return {{(x.x + y.y) / 2, (x.y - y.x) / 2}, {(x.x - y.y) / 2, (x.y + y.x) / 2}};
}

/// Returns a chart with its triangles, corners and boundary set, and its points allocated.
Chart build_chart_topology(const Patch& patch) {
  const auto corner_count = static_cast<std::uint32_t>(3 * patch.size());
  const auto get_twin = [&](std::uint32_t edge) { return patch[edge / 3].twins[edge % 3]; };
  DisjointSets fans(corner_count);
  for (std::uint32_t edge = 0; edge < corner_count; ++edge) {
    if (get_twin(edge) != kNoTwin) fans.merge_sets(edge, get_next_corner(get_twin(edge)));
  }
  const DisjointSets::Labeling welded = std::move(fans).label_sets();

  Chart chart;
  chart.points.resize(welded.count);
  chart.triangles.reserve(patch.size());
  chart.corners.reserve(patch.size());
  for (std::size_t face = 0; face < patch.size(); ++face) {
    chart.triangles.push_back(patch[face].triangle);
    chart.corners.push_back({welded.labels[3 * face], welded.labels[3 * face + 1], welded.labels[3 * face + 2]});
    chart.area += patch[face].area;
  }
  std::vector<std::uint32_t> next(welded.count, kNoTwin);
  for (std::uint32_t edge = 0; edge < corner_count; ++edge) {
    if (get_twin(edge) == kNoTwin) next[welded.labels[edge]] = welded.labels[get_next_corner(edge)];
  }
  for (std::uint32_t start = 0; start < welded.count; ++start) {
    if (next[start] == kNoTwin) continue;
    std::vector<std::uint32_t>& loop = chart.boundary.emplace_back();
    for (std::uint32_t current = start; next[current] != kNoTwin; current = std::exchange(next[current], kNoTwin))
      loop.push_back(current);
  }
  return chart;
}

void project_planar(const Patch& patch, Double3 normal, Chart& chart) {
  const Double3 x = normalize(cross(std::abs(normal.y) < 0.8 ? Double3{0, 1, 0} : Double3{1, 0, 0}, normal));
  const Double3 y = cross(normal, x), origin = to_double(patch[0].corners[0]);
  for (std::size_t face = 0; face < patch.size(); ++face) {
    for (int k = 0; k < 3; ++k) {
      const Double3 p = to_double(patch[face].corners[k]) - origin;
      chart.points[chart.corners[face][k]] = {dot(p, x), dot(p, y)};
    }
  }
}

/// Returns initial face rotations by breadth-first unfolding from the centroid. Exact for a developable patch.
std::vector<Vec2d> unfold_rotations(const Patch& patch, const std::vector<LocalTriangle>& triangles, double area) {
  Double3 centroid;
  for (const Face& face : patch) centroid = centroid + face.get_centroid() * (face.area / area);
  const auto seed = std::ranges::min_element(
      patch, {}, [&](const Face& face) { return dot(face.get_centroid() - centroid, face.get_centroid() - centroid); });
  std::vector<Vec2d> rotations(patch.size());
  std::vector<std::uint32_t> queue = {static_cast<std::uint32_t>(seed - patch.begin())};
  rotations[queue[0]] = {1, 0};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t face = queue[next];
    for (std::uint32_t k = 0; k < 3; ++k) {
      const std::uint32_t twin = patch[face].twins[k];
      if (twin == kNoTwin || dot(rotations[twin / 3], rotations[twin / 3]) > 0) continue;
      const Vec2d reversed = rotate_point(triangles[face].get_edge(k), rotations[face]) * -1;
      rotations[twin / 3] = to_unit_vector(unrotate_point(reversed, triangles[twin / 3].get_edge(twin % 3)));
      queue.push_back(twin / 3);
    }
  }
  return rotations;
}

std::vector<SparseSolver::Entry> build_cotangent_laplacian(const std::vector<LocalTriangle>& triangles,
                                                           const Chart& chart) {
  std::vector<SparseSolver::Entry> entries;
  entries.reserve(chart.points.size() + 3 * triangles.size());
  for (std::uint32_t point = 0; point < chart.points.size(); ++point) entries.push_back({point, point, 0});
  entries[0].value = 1;  // Pins point 0, removing the translation null space.
  for (std::size_t face = 0; face < triangles.size(); ++face) {
    for (std::uint32_t k = 0; k < 3; ++k) {
      const std::uint32_t from = chart.corners[face][k], to = chart.corners[face][(k + 1) % 3];
      const double weight = triangles[face].get_cotangent(k);
      entries[from].value += weight, entries[to].value += weight;
      entries.push_back({std::max(from, to), std::min(from, to), -weight});
    }
  }
  return entries;
}

/// Adds the terms of one face. At each corner, the cotangent-weighted edges sum to the opposite edge, turned by 90
/// degrees.
inline void add_to_right_hand_side(const LocalTriangle& triangle, Vec2d rotation, const Triangle& corners,
                                   std::vector<Vec2d>& right_hand_side) {
  const Vec2d turned = {-rotation.y, rotation.x};
  const Vec2d second = rotate_point(triangle.get_edge(2), turned), third = turned * triangle.base;
  right_hand_side[corners[0]] = right_hand_side[corners[0]] - (second + third);
  right_hand_side[corners[1]] = right_hand_side[corners[1]] + second;
  right_hand_side[corners[2]] = right_hand_side[corners[2]] + third;
}

/// Alternates the global step (points) and the local step (rotations). Returns false if the linear solve fails.
bool solve_arap(const Patch& patch, const std::vector<LocalTriangle>& triangles, Chart& chart) {
  SparseSolver solver(chart.points.size(), build_cotangent_laplacian(triangles, chart));
  std::vector<Vec2d> rotations = unfold_rotations(patch, triangles, chart.area), right_hand_side(chart.points.size());
  double previous_energy = kInfinity;
  for (int iteration = 1;; ++iteration) {
    std::ranges::fill(right_hand_side, Vec2d{});
    for (std::size_t face = 0; face < triangles.size(); ++face)
      add_to_right_hand_side(triangles[face], rotations[face], chart.corners[face], right_hand_side);
    if (!solver.solve_system(right_hand_side, chart.points)) return false;
    if (iteration == kMaxIterations) break;
    double energy = 1e-6 * chart.area;
    for (std::size_t face = 0; face < triangles.size(); ++face) {
      const Jacobian jacobian = compute_jacobian(triangles[face], chart.corners[face], chart.points);
      rotations[face] = to_unit_vector(jacobian.rotation);
      const Vec2d scaling = jacobian.rotation - rotations[face];
      energy += triangles[face].get_area() * (dot(scaling, scaling) + dot(jacobian.reflection, jacobian.reflection));
    }
    if (energy > 0.97 * previous_energy) break;
    previous_energy = energy;
  }
  return true;
}

/// Scales the chart to its surface area. Returns whether no face is flipped and few exceed `max_stretch`.
bool rescale_and_validate(const std::vector<LocalTriangle>& triangles, double max_stretch, Chart& chart) {
  double uv_area = 0;
  for (const auto& [a, b, c] : chart.corners) {
    const double twice_area = cross(chart.points[b] - chart.points[a], chart.points[c] - chart.points[a]);
    if (twice_area <= 0) return false;
    uv_area += twice_area / 2;
  }
  const double scale = std::sqrt(chart.area / uv_area);
  for (Vec2d& p : chart.points) p = p * scale;
  double outlier_area = 0, severe_area = 0;
  for (std::size_t face = 0; face < triangles.size(); ++face) {
    const Jacobian jacobian = compute_jacobian(triangles[face], chart.corners[face], chart.points);
    const double mean = std::sqrt(dot(jacobian.rotation, jacobian.rotation)),
                 skew = std::sqrt(dot(jacobian.reflection, jacobian.reflection));
    const auto exceeds = [&](double limit) { return mean + skew > limit || (mean - skew) * limit < 1; };
    outlier_area += exceeds(max_stretch) ? triangles[face].get_area() : 0;
    severe_area += exceeds(kSevereStretch) ? triangles[face].get_area() : 0;
  }
  return outlier_area <= kMaxOutlierFraction * chart.area && severe_area <= kMaxSevereFraction * chart.area;
}

void finalize_chart(Chart& chart) {
  for (Vec2d& p : chart.points) p.y = -p.y;
  align_chart(chart);
}

}  // namespace

std::optional<Chart> make_chart_from_uvs(const Patch& patch, const Mesh& mesh) {
  Chart chart = build_chart_topology(patch);
  if (chart.boundary.empty()) return std::nullopt;
  for (std::size_t corner = 0; corner < 3 * patch.size(); ++corner) {
    const Vec2 uv = mesh.uvs[0][mesh.triangles[patch[corner / 3].triangle][corner % 3]];
    if (!is_finite(uv)) return std::nullopt;
    chart.points[chart.corners[corner / 3][corner % 3]] = {uv.x, uv.y};
  }
  const auto [a, b, c] = chart.corners[0];
  if (cross(chart.points[b] - chart.points[a], chart.points[c] - chart.points[a]) < 0) {
    for (Vec2d& point : chart.points) point.y = -point.y;
  }
  if (!rescale_and_validate(patch | std::views::transform(to_local_triangle) | std::ranges::to<std::vector>(),
                            kMaxStretch, chart))
    return std::nullopt;
  finalize_chart(chart);
  return has_simple_boundary(chart, chart.points) ? std::optional(std::move(chart)) : std::nullopt;
}

std::optional<Chart> parameterize_chart(const Patch& patch) {
  const Double3 normal =
      sum_in_parallel(patch.size(), [&](std::size_t face) { return to_double(patch[face].normal) * patch[face].area; });
  const double area = sum_in_parallel(patch.size(), [&](std::size_t face) { return patch[face].area; });
  if (length(normal) < kMinFlatness * area) return std::nullopt;

  Chart chart = build_chart_topology(patch);
  if (chart.boundary.empty()) return std::nullopt;
  std::vector<LocalTriangle> triangles(patch.size());
  std::ranges::transform(patch, triangles.begin(), to_local_triangle);
  chart.is_planar = true;
  if (patch.size() == 1) {
    chart.points = {{0, 0}, {triangles[0].base, 0}, triangles[0].apex};
    finalize_chart(chart);
    return chart;
  }
  const auto try_finalize = [&](double max_stretch) {
    if (!rescale_and_validate(triangles, max_stretch, chart)) return false;
    finalize_chart(chart);
    return has_simple_boundary(chart, chart.points) || try_opening_cracks(chart);
  };
  project_planar(patch, normalize(normal), chart);
  if (try_finalize(kMaxPlanarStretch)) return chart;
  chart.is_planar = false;
  if (patch.size() <= kMaxArapFaces && solve_arap(patch, triangles, chart) && try_finalize(kMaxStretch)) return chart;
  project_planar(patch, normalize(normal), chart);
  if (try_finalize(kMaxStretch)) return chart;
  return std::nullopt;
}

}  // namespace texkiln::unwrapping
