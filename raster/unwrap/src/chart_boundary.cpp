#include <algorithm>

#include "chart.h"

namespace texkiln::unwrapping {
namespace {

/// Returns the hull by Andrew's monotone chain algorithm. The first point is repeated at the end.
std::vector<Vec2d> compute_convex_hull(const Chart& chart) {
  std::vector<Vec2d> points, hull;
  for (const auto& loop : chart.boundary) {
    for (const std::uint32_t point : loop) points.push_back(chart.points[point]);
  }
  std::ranges::sort(points);
  for (int half = 0; half < 2; ++half) {
    const std::size_t start = hull.size();
    for (const Vec2d& p : points) {
      while (hull.size() >= start + 2 && cross(hull.back() - hull.end()[-2], p - hull.back()) <= 0) hull.pop_back();
      hull.push_back(p);
    }
    if (half == 0) hull.pop_back();
    std::ranges::reverse(points);
  }
  return hull;
}

Aabb<Vec2d> compute_oriented_box(const std::vector<Vec2d>& points, Vec2d axis) {
  Aabb<Vec2d> box;
  for (const Vec2d& p : points) box.add_point(unrotate_point(p, axis));
  return box;
}

struct Segment {
  std::uint32_t from, to;
  double start, end;  // Projections onto the sweep direction.
};

bool segments_intersect(Vec2d a, Vec2d b, Vec2d c, Vec2d d) {
  if (std::max(a.x, b.x) < std::min(c.x, d.x) || std::max(c.x, d.x) < std::min(a.x, b.x)) return false;
  if (std::max(a.y, b.y) < std::min(c.y, d.y) || std::max(c.y, d.y) < std::min(a.y, b.y)) return false;
  const auto straddle = [](double p, double q) { return std::min(p, q) <= 0 && std::max(p, q) >= 0; };
  return straddle(cross(b - a, c - a), cross(b - a, d - a)) && straddle(cross(d - c, a - c), cross(d - c, b - c));
}

}  // namespace

void align_chart(Chart& chart) {
  // The minimum-area rectangle has a side on a hull edge. Testing the longest edges is sufficient.
  constexpr std::size_t kMaxHullEdges = 64;
  const std::vector<Vec2d> hull = compute_convex_hull(chart);
  std::vector<Vec2d> edges;
  for (std::size_t k = 1; k < hull.size(); ++k) edges.push_back(hull[k] - hull[k - 1]);
  std::ranges::stable_sort(edges, {}, [](Vec2d edge) { return -dot(edge, edge); });
  edges.resize(std::min(edges.size(), kMaxHullEdges));

  Vec2d axis = {1, 0};
  double min_cost = kInfinity;
  for (const Vec2d& edge : edges) {
    const Vec2d edge_axis = to_unit_vector(edge), size = compute_oriented_box(hull, edge_axis).get_size();
    const double cost = size.x * size.y + 0.01 * dot(size, size);  // The diagonal breaks ties for right triangles.
    if (cost < min_cost) min_cost = cost, axis = size.x >= size.y ? edge_axis : Vec2d{-edge_axis.y, edge_axis.x};
  }
  const Aabb<Vec2d> box = compute_oriented_box(chart.points, axis);
  for (Vec2d& p : chart.points) p = unrotate_point(p, axis) - box.min;
  chart.extent = box.get_size();
}

std::vector<Vec2d> compute_insets(const Chart& chart) {
  std::vector<double> heights(chart.points.size(), kInfinity);
  for (const Triangle& corners : chart.corners) {
    const Vec2d a = chart.points[corners[1]] - chart.points[corners[0]],
                b = chart.points[corners[2]] - chart.points[corners[0]];
    const double height = std::abs(cross(a, b)) / std::sqrt(std::max({dot(a, a), dot(b, b), dot(a - b, a - b)}));
    for (const std::uint32_t point : corners) heights[point] = std::min(heights[point], height);
  }
  std::vector<Vec2d> insets(chart.points.size());
  for (const std::vector<std::uint32_t>& loop : chart.boundary) {
    for (std::size_t k = 0; k < loop.size(); ++k) {
      const std::uint32_t point = loop[(k + 1) % loop.size()];
      const Vec2d incoming = to_unit_vector(chart.points[point] - chart.points[loop[k]]);
      const Vec2d sum = incoming + to_unit_vector(chart.points[loop[(k + 2) % loop.size()]] - chart.points[point]);
      const bool is_crack_tip = dot(sum, sum) < 1e-18;
      const Vec2d tangent = is_crack_tip ? Vec2d{} : to_unit_vector(sum);
      insets[point] = Vec2d{tangent.y, -tangent.x} * (heights[point] / 4);
    }
  }
  return insets;
}

// With consistent face winding, a point's coverage count equals the boundary's winding number. That is at most 1 if no
// loops intersect and exactly one loop has the orientation of the faces.
bool has_simple_boundary(const Chart& chart, std::span<const Vec2d> points) {
  // Oblique, so that axis-aligned segments do not share a sweep position.
  constexpr Vec2d kSweepDirection = {1, 0.382};
  std::vector<Segment> segments;
  int outer_loop_count = 0;
  for (const auto& loop : chart.boundary) {
    double signed_area = 0;
    for (std::size_t k = 0; k < loop.size(); ++k) {
      const std::uint32_t from = loop[k], to = loop[(k + 1) % loop.size()];
      signed_area += cross(points[from] - points[loop[0]], points[to] - points[loop[0]]);
      const double a = dot(points[from], kSweepDirection), b = dot(points[to], kSweepDirection);
      segments.push_back({from, to, std::min(a, b), std::max(a, b)});
    }
    outer_loop_count += signed_area < 0 ? 1 : 0;
  }
  if (outer_loop_count != 1) return false;

  std::ranges::sort(segments, {}, [](const Segment& segment) { return std::pair(segment.start, segment.from); });
  for (auto a = segments.begin(); a != segments.end(); ++a) {
    for (auto b = a + 1; b != segments.end() && b->start <= a->end; ++b) {
      if (a->to == b->from || b->to == a->from) continue;
      if (segments_intersect(points[a->from], points[a->to], points[b->from], points[b->to])) return false;
    }
  }
  return true;
}

bool try_opening_cracks(Chart& chart) {
  constexpr double kInsetFraction = 1e-6;  // Well above the rounding error of the solver, and far below a subpixel.
  std::vector<Vec2d> insets = compute_insets(chart), points = chart.points;
  for (std::size_t k = 0; k < points.size(); ++k) points[k] = points[k] + insets[k] * kInsetFraction;
  if (!has_simple_boundary(chart, points)) return false;
  chart.insets = std::move(insets);
  return true;
}

}  // namespace texkiln::unwrapping
