#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "texkiln/scene.h"

namespace texkiln {

inline std::array<Vec3, 3> get_triangle_positions(const Mesh& mesh, std::uint32_t triangle) {
  const Triangle& vertices = mesh.triangles[triangle];
  return {mesh.positions[vertices[0]], mesh.positions[vertices[1]], mesh.positions[vertices[2]]};
}

/// Returns the world-space area, or 0 if a corner is not finite or the corners are collinear within rounding error.
inline double compute_face_area(const std::array<Vec3, 3>& corners) {
  const Double3 a = to_double(corners[0]), b = to_double(corners[1]), c = to_double(corners[2]);
  const double twice_area = length(cross(b - a, c - a));
  if (!std::isfinite(twice_area)) return 0;
  const double longest_edge = std::sqrt(std::max({dot(b - a, b - a), dot(c - b, c - b), dot(a - c, a - c)}));
  const double tolerance = std::min(0x1p-22 * (length(a) + longest_edge), 0x1p-12 * longest_edge);
  return twice_area > longest_edge * tolerance ? twice_area / 2 : 0;
}

}  // namespace texkiln
