#include "rasterizer/snap.h"

#include <algorithm>
#include <cmath>

namespace texkiln {

SubpixelPoint snap_uv(Vec2 uv, Size size) {
  return {std::llrint(static_cast<double>(uv.x) * (size.width * kSubpixels)),
          std::llrint(static_cast<double>(uv.y) * (size.height * kSubpixels))};
}

Int128 SnappedTriangle::compute_twice_area() const {
  const auto& [p, q, r] = vertices;
  return Int128{q.x - p.x} * (r.y - p.y) - Int128{q.y - p.y} * (r.x - p.x);
}

EdgeFunction SnappedTriangle::get_edge_function(int corner) const {
  const SubpixelPoint from = vertices[(corner + 1) % 3], to = vertices[(corner + 2) % 3];
  const std::int64_t sign = compute_twice_area() < 0 ? -1 : 1;
  const std::int64_t a = sign * (from.y - to.y), b = sign * (to.x - from.x);
  return {a, b, -(Int128{a} * from.x + Int128{b} * from.y)};
}

SubpixelPoint SnappedTriangle::get_min() const {
  const auto& [p, q, r] = vertices;
  return {std::min({p.x, q.x, r.x}), std::min({p.y, q.y, r.y})};
}

SubpixelPoint SnappedTriangle::get_max() const {
  const auto& [p, q, r] = vertices;
  return {std::max({p.x, q.x, r.x}), std::max({p.y, q.y, r.y})};
}

// Separating axis test on the rectangle's axes and the triangle's edges.
bool SnappedTriangle::overlaps_rectangle(SubpixelPoint low, SubpixelPoint high) const {
  if (get_min().x >= high.x || get_min().y >= high.y || get_max().x <= low.x || get_max().y <= low.y) return false;
  for (int corner = 0; corner < 3; ++corner) {
    const EdgeFunction edge = get_edge_function(corner);
    if (edge.evaluate_at({edge.a > 0 ? high.x : low.x, edge.b > 0 ? high.y : low.y}) <= 0) return false;
  }
  return true;
}

}  // namespace texkiln
