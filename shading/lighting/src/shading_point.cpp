#include "shading_point.h"

namespace texkiln::rays {
namespace {

/// Returns the offset of Hanika, "Hacking the Shadow Terminator" (2021): the barycentric mean of the point's
/// projections up to each corner's tangent plane.
Vec3 compute_terminator_offset(const Corners& corners, const Corners& normals, Vec2 barycentrics, float side) {
  const std::array<float, 3> weights = {1 - barycentrics.x - barycentrics.y, barycentrics.x, barycentrics.y};
  const Vec3 point = interpolate_offset(corners, barycentrics);
  Vec3 offset;
  for (int k = 0; k < 3; ++k) {
    const Vec3 normal = normals[k] * side;
    offset += normal * (weights[k] * std::max(0.0F, dot(corners[k] - corners[0] - point, normal)));
  }
  return offset;
}

}  // namespace

ShadingPoint make_smooth_point(const RayTracingScene& scene, std::uint32_t face, const Corners& normals,
                               Vec2 barycentrics, float side) {
  ShadingPoint point = make_flat_point(scene, face, barycentrics, side);
  point.normal = normalize_or(interpolate_corners(normals, barycentrics), scene.get_facet(face).normal) * side;
  if (normals[0] != normals[1] || normals[0] != normals[2])
    point.terminator_offset = compute_terminator_offset(scene.get_corners(face), normals, barycentrics, side);
  return point;
}

}  // namespace texkiln::rays
