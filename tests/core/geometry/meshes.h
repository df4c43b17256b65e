#pragma once

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "texkiln/scene.h"

namespace texkiln::test {

inline constexpr double kDegree = std::numbers::pi / 180;

/// Returns a scene of one object and one submesh, with positions as the only attribute.
inline Scene make_indexed_scene(std::vector<Vec3> positions, std::vector<Triangle> triangles) {
  Scene scene{.name = "test", .objects = {{}}, .materials = {{}}, .missing_normals = MissingNormals::kSmoothed};
  scene.parts = {{.triangle_count = static_cast<std::uint32_t>(triangles.size())}};
  scene.mesh.positions = std::move(positions);
  scene.mesh.triangles = std::move(triangles);
  return scene;
}

/// Returns `scene` with a separate vertex for every corner.
inline Scene unweld_vertices(Scene scene) {
  const auto deindex = [&](auto& values) {
    if (values.empty()) return;
    const auto indexed_values = std::exchange(values, {});
    for (const Triangle& triangle : scene.mesh.triangles) {
      for (const std::uint32_t vertex : triangle) values.push_back(indexed_values[vertex]);
    }
  };
  deindex(scene.mesh.positions);
  deindex(scene.mesh.normals);
  deindex(scene.mesh.uvs[0]);
  for (std::uint32_t t = 0; t < scene.mesh.triangles.size(); ++t)
    scene.mesh.triangles[t] = {3 * t, 3 * t + 1, 3 * t + 2};
  return scene;
}

/// Moves the triangles from index `first` into a second submesh that belongs to `object`.
inline void split_submesh(Scene& scene, std::uint32_t first, std::uint32_t object) {
  Submesh second = scene.parts[0];
  second.first_triangle = first;
  second.triangle_count -= first;
  second.object = object;
  scene.parts[0].triangle_count = first;
  scene.parts.push_back(second);
  scene.objects.resize(object + 1);
}

/// Returns a cone of radius 1 about +Z, with the apex first in every triangle and UVs projected along Z.
inline Scene make_cone(std::uint32_t side_count, float height) {
  std::vector<Vec3> positions = {{0, 0, height}};
  std::vector<Triangle> triangles;
  for (std::uint32_t i = 0; i < side_count; ++i) {
    const double angle = 360 * kDegree * i / side_count;
    positions.push_back(to_float({std::cos(angle), std::sin(angle), 0}));
    triangles.push_back({0, 1 + i, 1 + (i + 1) % side_count});
  }
  Scene scene = make_indexed_scene(positions, triangles);
  for (const Vec3& p : positions) scene.mesh.uvs[0].push_back({p.x, -p.y});
  scene.parts[0].uv_sets = 1;
  return scene;
}

/// Returns 180 if either vector is zero or not finite.
inline double compute_angle_degrees(Double3 a, Double3 b) {
  if (normalize(a) == Double3{} || normalize(b) == Double3{}) return 180;
  return std::atan2(length(cross(a, b)), dot(a, b)) / kDegree;
}

}  // namespace texkiln::test
