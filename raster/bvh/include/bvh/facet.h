// Ray origin offsets that avoid self-intersection. They derive from float error bounds, so there is no bias to tune.
#pragma once

#include <cstdint>

#include "bvh/ray_math.h"
#include "texkiln/scene.h"

namespace texkiln::rays {

inline Corners gather_corners(const std::vector<Vec3>& values, const Triangle& triangle) {
  return {values[triangle[0]], values[triangle[1]], values[triangle[2]]};
}

/// Returns the geometric normal for counter-clockwise winding, with a length of twice the triangle's area.
inline Double3 compute_area_normal(const Corners& corners) {
  return cross(to_double(corners[1]) - to_double(corners[0]), to_double(corners[2]) - to_double(corners[0]));
}

struct Facet {
  Vec3 normal;              // Geometric, oriented like the vertex normals. Zero if degenerate or out of range.
  float normal_offset = 0;  // Exceeds the rounding error of a point on the plane.
  /// The minimum barycentric per corner that keeps an offset origin clear of a wall on the opposite edge.
  std::array<float, 3> min_barycentrics{};

  Facet() = default;
  /// `scene_size` is the length of the scene's diagonal.
  Facet(const Mesh& mesh, std::uint32_t triangle, float scene_size);

  /// Moves `barycentrics` on or near an edge into the triangle's interior.
  Vec2 clamp_to_interior(Vec2 barycentrics) const {
    const float b0 = std::max(min_barycentrics[0], 1 - barycentrics.x - barycentrics.y);
    const float b1 = std::max(min_barycentrics[1], barycentrics.x), b2 = std::max(min_barycentrics[2], barycentrics.y);
    const float scale = 1 / (b0 + b1 + b2);
    return {b1 * scale, b2 * scale};
  }

  /// Returns the offset ray origin at `barycentrics`. `side` is 1 for the front and -1 for the back.
  Vec3 get_ray_origin(const Corners& corners, Vec2 barycentrics, float side) const {
    return corners[0] +
           (interpolate_offset(corners, clamp_to_interior(barycentrics)) + normal * (side * normal_offset));
  }
};

float compute_diagonal(const Bounds& box);

}  // namespace texkiln::rays
