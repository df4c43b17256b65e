// Ear clipping (Meisters, "Polygons have ears", 1975), with a k-d tree to find the corners that block an ear.
#include "obj/polygon_triangulator.h"

#include <cmath>
#include <deque>
#include <utility>

#include "geometry/kd_tree.h"
#include "obj/limits.h"
#include "obj/tokenizer.h"

namespace texkiln::obj {
namespace {

/// Returns twice the signed area of (a, b, c): positive if c is left of the line from a to b.
double compute_orientation(Vec2d a, Vec2d b, Vec2d c) { return cross(b - a, c - a); }

/// Returns whether b is a duplicate corner or the tip of a zero-area spike.
bool is_degenerate_corner(Vec2d a, Vec2d b, Vec2d c) {
  return compute_orientation(a, b, c) == 0 && dot(b - a, c - b) <= 0;
}

/// Projects `corners` to counter-clockwise 2D `points`. Returns false if the area is zero or not finite.
bool project_to_plane(std::span<const Vec3> corners, std::vector<Vec2d>& points) {
  const auto get_offset = [&](std::size_t i) { return to_double(corners[i]) - to_double(corners[0]); };
  Double3 area;
  for (std::size_t i = 2; i < corners.size(); ++i) area = area + cross(get_offset(i - 1), get_offset(i));
  if (normalize(area) == Double3{}) return false;
  const double x = std::abs(area.x), y = std::abs(area.y), z = std::abs(area.z);
  const auto permute_axes = [&](Double3 v) {
    return z >= x && z >= y ? v : y >= x ? Double3{v.z, v.x, v.y} : Double3{v.y, v.z, v.x};
  };
  const Double3 normal = permute_axes(area);
  // Quantizing the slopes to 1/256 keeps the projection exact, so that collinear corners stay collinear.
  const Vec2d slope = {std::round(256 * normal.x / normal.z) / 256, std::round(256 * normal.y / normal.z) / 256};
  points.resize(corners.size());
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Double3 p = permute_axes(get_offset(i));
    points[i] = {p.x - slope.x * p.z, (p.y - slope.y * p.z) * (normal.z > 0 ? 1 : -1)};
  }
  return true;
}

bool is_convex(std::span<const Vec2d> points) {
  Vec2d a = points[points.size() - 2], b = points.back();
  for (const Vec2d& c : points) {
    if (compute_orientation(a, b, c) <= 0) return false;
    a = std::exchange(b, c);
  }
  return true;
}

/// Returns whether all of `box` is right of the line from a to b.
bool is_right_of_line(const Aabb<Vec2d>& box, Vec2d a, Vec2d b) {
  return compute_orientation(a, b, {b.y > a.y ? box.min.x : box.max.x, b.x > a.x ? box.max.y : box.min.y}) < 0;
}

struct Ear {
  Vec2d a, b, c;
  Aabb<Vec2d> bounds;

  bool is_disjoint_from(const Aabb<Vec2d>& box) const {
    return !box.intersects_box(bounds) || is_right_of_line(box, a, b) || is_right_of_line(box, b, c) ||
           is_right_of_line(box, c, a);
  }
  /// Excludes points equal to a, b or c: a bridge edge to a hole duplicates its endpoints, outside the ear's angles.
  bool contains_point(Vec2d p) const { return p != a && p != b && p != c && !is_disjoint_from({p, p}); }
};

class EarClipper {
 public:
  EarClipper(std::span<const Vec2d> points, std::vector<Triangle>& triangles)
      : points_(points),
        triangles_(triangles),
        ring_(points.size()),
        kd_tree_(points.size(), [&](std::uint32_t i) { return Aabb<Vec2d>{points[i], points[i]}; }),
        subtree_reflex_counts_(points.size()),
        remaining_steps_(kMaxStepsPerCorner * std::ssize(points)) {
    const auto corner_count = static_cast<std::uint32_t>(points.size());
    for (std::uint32_t i = 0; i < corner_count; ++i)
      ring_[i] = {(i + corner_count - 1) % corner_count, (i + 1) % corner_count};
    for (std::uint32_t node = 0; node < corner_count; ++node) ring_[kd_tree_.get_node(node).index].tree_node = node;
    for (std::uint32_t corner = 0; corner < corner_count; ++corner) update_reflex_state(corner);
  }

  void clip_all_ears() {
    while (count_remaining_corners() > 3 && clip_ears()) {
    }
    // More than 3 corners remain only if the rest is self-intersecting or has zero area; emit a fan.
    for (std::uint32_t i = ring_[first_corner_].next; ring_[i].next != first_corner_; i = ring_[i].next) {
      triangles_.push_back({first_corner_, i, ring_[i].next});
    }
  }

 private:
  struct RingNode {
    std::uint32_t previous = 0, next = 0;
    std::uint32_t tree_node = 0, queue_count = 0;
    bool is_clipped = false, is_reflex = false;
  };

  std::size_t count_remaining_corners() const { return points_.size() - triangles_.size(); }

  /// A boundary that enters an ear has a reflex corner inside it, so queries test only reflex corners. A duplicate
  /// corner counts as reflex until its neighbour is clipped, since it may conceal one.
  void update_reflex_state(std::uint32_t corner) {
    RingNode& entry = ring_[corner];
    const Vec2d a = points_[entry.previous], b = points_[corner], c = points_[entry.next];
    const bool is_reflex = !entry.is_clipped && (compute_orientation(a, b, c) < 0 || is_degenerate_corner(a, b, c));
    if (std::exchange(entry.is_reflex, is_reflex) == is_reflex) return;
    kd_tree_.traverse_path(entry.tree_node,
                           [&](std::size_t node) { subtree_reflex_counts_[node] += is_reflex ? 1 : -1; });
  }

  bool is_blocked(const Ear& ear) {
    return kd_tree_.traverse_nodes([&](std::size_t node) {
      if (subtree_reflex_counts_[node] == 0) return TraversalStep::kSkipSubtree;
      --remaining_steps_;
      const auto& [bounds, corner] = kd_tree_.get_node(node);
      if (ear.is_disjoint_from(bounds)) return TraversalStep::kSkipSubtree;
      const bool is_blocking = ring_[corner].is_reflex && ear.contains_point(points_[corner]);
      return is_blocking ? TraversalStep::kStop : TraversalStep::kDescend;
    });
  }

  bool can_clip(std::uint32_t corner) {
    if (--remaining_steps_ < 0)
      throw ParseError("ear clipping exceeds its step limit on this polygon. Triangulate it when exporting.");
    const RingNode& entry = ring_[corner];
    const Vec2d a = points_[entry.previous], b = points_[corner], c = points_[entry.next];
    // Defer a collinear corner, so that it becomes part of a non-degenerate triangle.
    if (compute_orientation(a, b, c) <= 0) return is_degenerate_corner(a, b, c);
    Ear ear = {a, b, c, {a, a}};
    ear.bounds.add_point(b);
    ear.bounds.add_point(c);
    // The first test detects a boundary edge that is collinear with the new diagonal.
    return !ear.contains_point(points_[ring_[entry.next].next]) && !is_blocked(ear);
  }

  /// Tests every corner, and retests it when a neighbour is clipped. Returns whether any ear was clipped.
  bool clip_ears() {
    const std::size_t initial_count = count_remaining_corners();
    std::deque<std::uint32_t> queue;
    const auto enqueue = [&](std::uint32_t corner) {
      queue.push_back(corner);
      ++ring_[corner].queue_count;
    };
    for (std::uint32_t corner = first_corner_; queue.size() < initial_count;) enqueue(corner = ring_[corner].next);

    for (; !queue.empty() && count_remaining_corners() > 3; queue.pop_front()) {
      const std::uint32_t corner = queue.front();
      RingNode& entry = ring_[corner];
      // Processing only a corner's last queue entry clips small ears around the polygon before large ones.
      if (--entry.queue_count > 0 || !can_clip(corner)) continue;
      triangles_.push_back({entry.previous, corner, entry.next});
      entry.is_clipped = true;
      ring_[entry.previous].next = entry.next;
      ring_[entry.next].previous = entry.previous;
      if (corner == first_corner_) first_corner_ = entry.next;
      for (const std::uint32_t changed : {entry.previous, corner, entry.next}) update_reflex_state(changed);
      enqueue(entry.previous);
      enqueue(entry.next);
    }
    return count_remaining_corners() < initial_count;
  }

  std::span<const Vec2d> points_;
  std::vector<Triangle>& triangles_;
  std::vector<RingNode> ring_;
  KdTree<Vec2d> kd_tree_;
  std::vector<int> subtree_reflex_counts_;  // Per k-d tree node, including the node itself.
  std::int64_t remaining_steps_;
  std::uint32_t first_corner_ = 0;
};

}  // namespace

const std::vector<Triangle>& PolygonTriangulator::triangulate_polygon(std::span<const Vec3> corners) {
  triangles_.clear();
  if (project_to_plane(corners, points_) && !is_convex(points_)) {
    EarClipper(points_, triangles_).clip_all_ears();
  } else {
    for (std::uint32_t i = 2; i < corners.size(); ++i) triangles_.push_back({0, i - 1, i});
  }
  return triangles_;
}

}  // namespace texkiln::obj
