#pragma once

#include <array>
#include <cmath>

#include "texkiln/scene.h"

namespace texkiln {

/// The distance by which exporters' rounding may put UVs outside a UV tile.
inline constexpr double kUvTolerance = 1e-4;

/// Returns the UV area, which is negative for a mirrored face and 0 if a corner is not finite.
inline double compute_signed_uv_area(const std::array<Vec2, 3>& corners) {
  const auto& [a, b, c] = corners;
  const double twice_area = (double{c.x} - a.x) * (double{b.y} - a.y) - (double{b.x} - a.x) * (double{c.y} - a.y);
  return std::isfinite(twice_area) ? twice_area / 2 : 0;
}

/// Returns whether most faces with `uv_set`, by count and by area, have negligible UV area, as with palette UVs or a
/// set that stores other data. Such a set can pass the overlap test and still be unusable.
bool has_degenerate_uv_area(const Scene& scene, int uv_set);

}  // namespace texkiln
