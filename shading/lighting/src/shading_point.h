#pragma once

#include "raytrace/ray_tracing_scene.h"

namespace texkiln::rays {

/// Returns the fraction of a terminator offset that applies to a ray with this sine of its elevation: 1 - 4 *
/// elevation, clamped to [0, 1] in a form that compilers vectorize.
inline float compute_terminator_weight(float elevation) {
  return 0.5F + 2 * (std::abs(elevation - 0.25F) - std::abs(elevation));
}

/// A surface point from which rays are spawned.
struct ShadingPoint {
  Vec3 position;                  // Offset from the surface to avoid self-intersection.
  Vec3 geometric_normal, normal;  // `normal` is the interpolated shading normal.
  /// The offset from `position` to the smooth surface implied by the vertex normals; zero on a flat face. Grazing rays
  /// start there, to avoid the shadow terminator artifact.
  Vec3 terminator_offset;
  float thickness = 0;  // If positive, rays below the face's plane start this far behind `position`.

  Vec3 get_ray_origin(Vec3 direction) const {
    const float elevation = dot(direction, geometric_normal);
    if (thickness > 0 && elevation < 0) return position - geometric_normal * thickness;
    return position + terminator_offset * compute_terminator_weight(elevation);
  }
};

/// `side` is 1 for the front and -1 for the back.
inline ShadingPoint make_flat_point(const RayTracingScene& scene, std::uint32_t face, Vec2 barycentrics, float side) {
  const Facet& facet = scene.get_facet(face);
  return {facet.get_ray_origin(scene.get_corners(face), barycentrics, side), facet.normal * side, facet.normal * side};
}

/// As make_flat_point(), with the face's vertex `normals`. The face must have an area.
ShadingPoint make_smooth_point(const RayTracingScene& scene, std::uint32_t face, const Corners& normals,
                               Vec2 barycentrics, float side);

}  // namespace texkiln::rays
