#include "bvh/facet.h"

#include "bvh/bvh.h"

namespace texkiln::rays {

Facet::Facet(const Mesh& mesh, std::uint32_t triangle, float scene_size) {
  const Corners corners = gather_corners(mesh.positions, mesh.triangles[triangle]);
  float magnitude = 0;
  std::array<double, 3> edge_lengths{};
  for (int k = 0; k < 3; ++k) {
    if (!is_finite(corners[k])) return;
    magnitude = std::max(magnitude, max_abs_component(corners[k]));
    edge_lengths[k] = length(to_double(corners[(k + 1) % 3]) - to_double(corners[(k + 2) % 3]));
  }
  const Double3 area_normal = compute_area_normal(corners);
  const double twice_area = length(area_normal);
  if (twice_area == 0 || magnitude > kMaxCoordinate) return;
  normal = to_float(normalize(area_normal));
  if (!mesh.normals.empty()) {
    const Corners normals = gather_corners(mesh.normals, mesh.triangles[triangle]);
    if (dot(normal, normals[0] + normals[1] + normals[2]) < 0) normal = -normal;
  }

  // An origin is rounded once at the magnitude of its coordinates, and about ten times at that of the triangle.
  normal_offset = 0x1p-22F * magnitude + 0x1p-19F * static_cast<float>(std::ranges::max(edge_lengths));
  // Eight offsets clear a wall at a dihedral angle of 7 degrees. The wall's error may scale with the whole scene.
  const double clearance = std::max(8 * normal_offset, 0x1p-21F * scene_size);
  for (int k = 0; k < 3; ++k)
    min_barycentrics[k] = static_cast<float>(std::min(clearance * edge_lengths[k] / twice_area, 0.25));
}

float compute_diagonal(const Bounds& box) {
  return static_cast<float>(std::min<double>(length(to_double(box.max) - to_double(box.min)), kMaxCoordinate));
}

}  // namespace texkiln::rays
