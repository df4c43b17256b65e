#pragma once

#include <algorithm>
#include <compare>

namespace texkiln {

/// A 2D point or vector in double precision. Ordered by x, then y.
struct Vec2d {
  double x = 0, y = 0;
  auto operator<=>(const Vec2d&) const = default;
};

inline Vec2d operator+(Vec2d a, Vec2d b) { return {a.x + b.x, a.y + b.y}; }
inline Vec2d operator-(Vec2d a, Vec2d b) { return {a.x - b.x, a.y - b.y}; }
inline Vec2d operator*(Vec2d v, double scale) { return {v.x * scale, v.y * scale}; }
inline double dot(Vec2d a, Vec2d b) { return a.x * b.x + a.y * b.y; }
inline double cross(Vec2d a, Vec2d b) { return a.x * b.y - a.y * b.x; }
inline Vec2d component_min(Vec2d a, Vec2d b) { return {std::min(a.x, b.x), std::min(a.y, b.y)}; }
inline Vec2d component_max(Vec2d a, Vec2d b) { return {std::max(a.x, b.x), std::max(a.y, b.y)}; }

}  // namespace texkiln
