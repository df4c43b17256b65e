#pragma once

#include <cmath>
#include <limits>

#include "base/aabb.h"

namespace texkiln::unwrapping {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Normalizes `p`. A unit vector also represents a rotation, as (cos, sin); the zero vector gives the identity.
inline Vec2d to_unit_vector(Vec2d p) {
  const double magnitude = std::sqrt(dot(p, p));
  return magnitude > 0 ? Vec2d{p.x / magnitude, p.y / magnitude} : Vec2d{1, 0};
}
inline Vec2d rotate_point(Vec2d p, Vec2d rotation) {
  return {p.x * rotation.x - p.y * rotation.y, p.x * rotation.y + p.y * rotation.x};
}
inline Vec2d unrotate_point(Vec2d p, Vec2d rotation) { return {dot(rotation, p), cross(rotation, p)}; }

}  // namespace texkiln::unwrapping
