// Exact fixed-point geometry on the subpixel grid, valid for all sizes and UVs within limits.h.
#pragma once

#include <array>
#include <cstdint>

#include "texkiln/image.h"
#include "texkiln/limits.h"
#include "texkiln/linear.h"

namespace texkiln {

__extension__ using Int128 = __int128;

/// Fixed-point position in 1/256 texels, relative to the image's top left corner.
struct SubpixelPoint {
  std::int64_t x = 0, y = 0;
  bool operator==(const SubpixelPoint&) const = default;
};

/// Snaps `uv` to the subpixel grid, rounding half to even. The magnitude of `uv` must not exceed kMaxUv.
SubpixelPoint snap_uv(Vec2 uv, Size size);

/// a * x + b * y + c: zero on the edge's line, and positive on the triangle's side.
struct EdgeFunction {
  std::int64_t a = 0, b = 0;
  Int128 c = 0;

  Int128 evaluate_at(SubpixelPoint p) const { return Int128{a} * p.x + Int128{b} * p.y + c; }
  /// Top-left fill rule: a point exactly on a top or left edge is inside.
  bool is_top_left() const { return a > 0 || (a == 0 && b > 0); }
};

struct SnappedTriangle {
  std::array<SubpixelPoint, 3> vertices;

  /// Returns twice the signed area; the sign gives the winding.
  Int128 compute_twice_area() const;
  /// Returns the function of the edge opposite `corner`. Its value at that corner is abs(compute_twice_area()).
  EdgeFunction get_edge_function(int corner) const;
  SubpixelPoint get_min() const;
  SubpixelPoint get_max() const;
  /// Returns whether the intersection with the rectangle from `low` to `high` has positive area.
  bool overlaps_rectangle(SubpixelPoint low, SubpixelPoint high) const;
};

/// Divides, rounding towards negative infinity. `divisor` must be positive.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace texkiln
