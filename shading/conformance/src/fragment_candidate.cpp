// The coverage of a sample changes only when an edge crosses it. A shared edge moves for both of its primitives, since
// equal vertices snap identically, so a surface with no boundary edge near the sample always covers it.
#include "fragment_candidate.h"

#include <limits>
#include <numbers>
#include <tuple>

namespace texkiln::conformance {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Applies the fill rule. `edge` is oriented with the primitive on its positive side.
bool wins_tie(Vec2d edge, TieRule rule) {
  const bool left = rule != TieRule::kTopRight && rule != TieRule::kBottomRight;
  const bool top = rule != TieRule::kBottomLeft && rule != TieRule::kBottomRight;
  return edge.y != 0 ? (edge.y < 0) == left : (edge.x > 0) == top;
}

bool is_in_box(Vec2d point, Vec2d low, Vec2d high) {
  return point.x >= low.x && point.x <= high.x && point.y >= low.y && point.y <= high.y;
}

/// Returns whether the segment intersects the AABB centered on `point`.
bool segment_intersects_box(Vec2d from, Vec2d to, Vec2d point, Vec2d half_size) {
  return std::abs(cross(from - point, to - point)) <= bound_edge_change(to - from, half_size) &&
         is_in_box(point, component_min(from, to) - half_size, component_max(from, to) + half_size);
}

/// Returns a positive value if `primitive` overlaps the AABB centered on `center`, and 0 if they only touch.
double compute_overlap(const Primitive& primitive, Vec2d center, Vec2d half_size) {
  const auto& [p, q, r] = primitive.vertices;
  const Vec2d low_overlap = center + half_size - component_min(p.snapped, component_min(q.snapped, r.snapped));
  const Vec2d high_overlap = component_max(p.snapped, component_max(q.snapped, r.snapped)) - center + half_size;
  double min_overlap = std::min({low_overlap.x, low_overlap.y, high_overlap.x, high_overlap.y});
  for (int k = 0; k < 3 && min_overlap >= 0; ++k) {
    const auto [from, to] = primitive.get_edge(k, primitive.get_snapped_area());
    min_overlap = std::min(min_overlap, cross(from.snapped - center, to.snapped - center) +
                                            bound_edge_change(to.snapped - from.snapped, half_size));
  }
  return min_overlap;
}

bool contains_box(const Primitive& primitive, Vec2d center, Vec2d half_size) {
  for (int k = 0; k < 3; ++k) {
    const auto [from, to] = primitive.get_edge(k, primitive.get_snapped_area());
    if (cross(from.snapped - center, to.snapped - center) < bound_edge_change(to.snapped - from.snapped, half_size))
      return false;
  }
  return true;
}

void set_depth_bounds(const Primitive& primitive, FragmentCandidate& candidate) {
  const auto& [p, q, r] = primitive.vertices;
  const double area = primitive.compute_area(&ScreenVertex::exact),
               error = std::max({p.depth_error, q.depth_error, r.depth_error});
  std::tie(candidate.min_depth, candidate.max_depth) = std::minmax({p.depth, q.depth, r.depth});
  if (area != 0) {
    const Vec2d gradient_perp = ((q.exact - p.exact) * (r.depth - p.depth) - (r.exact - p.exact) * (q.depth - p.depth));
    const double depth = p.depth + cross(gradient_perp, candidate.position - p.exact) / area;
    const double depth_bound = bound_edge_change(gradient_perp, {candidate.radius, candidate.radius}) / std::abs(area) +
                               primitive.get_barycentric_error() * (candidate.max_depth - candidate.min_depth);
    candidate.min_depth = depth - depth_bound, candidate.max_depth = depth + depth_bound;
  }
  candidate.min_depth -= error, candidate.max_depth += error;
  candidate.may_be_rejected |= candidate.min_depth < 0 || candidate.max_depth > 1;
  candidate.rejected = candidate.max_depth < 0 || candidate.min_depth > 1;
}

/// Moves the shading position to the closest point of `primitive`. Its error includes vertex shift and edge rotation.
void clamp_to_primitive(const Primitive& primitive, FragmentCandidate& candidate) {
  const Vec2d center = candidate.position;
  const double area = primitive.compute_area(&ScreenVertex::exact);
  double min_distance2 = kInfinity, min_length2 = kInfinity;
  bool inside = area != 0;
  for (int k = 0; k < 3; ++k) {
    const auto [from, to] = primitive.get_edge(k, area);
    const Vec2d edge = to.exact - from.exact;
    const double length2 = dot(edge, edge);
    const double t = length2 > 0 ? std::clamp(dot(center - from.exact, edge) / length2, 0.0, 1.0) : 0;
    const Vec2d closest = from.exact + edge * t, offset = closest - center;
    inside &= cross(from.exact - center, to.exact - center) >= 0;
    min_length2 = std::min(min_length2, length2);
    if (dot(offset, offset) < min_distance2) min_distance2 = dot(offset, offset), candidate.position = closest;
  }
  if (inside) min_distance2 = 0, candidate.position = center;
  const double max_shift = std::numbers::sqrt2 * candidate.radius, distance = std::sqrt(min_distance2) + max_shift;
  // The second bound holds for any two convex sets that are `max_shift` apart, whatever their edge lengths.
  candidate.radius =
      std::min(max_shift + 2 * max_shift * distance / std::sqrt(min_length2), 2 * std::sqrt(max_shift * distance));
}

/// Identifies an edge by the unsnapped position and depth of its endpoints.
using EdgeKey = std::tuple<Vec2d, double, Vec2d, double>;

EdgeKey make_edge_key(const ScreenVertex& from, const ScreenVertex& to) {
  return {from.exact, from.depth, to.exact, to.depth};
}

template <typename Visit>
void for_each_uncertain_edge(const DrawList& draw_list, const FragmentCandidate& candidate, const Visit& visit) {
  const Primitive& primitive = draw_list[candidate.primitive];
  for_each_bit(candidate.uncertain_edges, [&](int k) {
    const auto [from, to] = primitive.get_edge(k, primitive.get_snapped_area());
    visit(make_edge_key(from, to), make_edge_key(to, from));
  });
}

std::vector<EdgeKey> collect_uncertain_edges(const DrawList& draw_list, std::span<const FragmentCandidate> candidates) {
  std::vector<EdgeKey> edges;
  for (const FragmentCandidate& candidate : candidates) {
    for_each_uncertain_edge(draw_list, candidate, [&](const EdgeKey& edge, const EdgeKey&) { edges.push_back(edge); });
  }
  std::sort(edges.begin(), edges.end());
  return edges;
}

/// Repeatedly removes the candidates that have a boundary edge, and returns whether the rest cover the sample.
bool is_watertight(const DrawList& draw_list, std::span<const FragmentCandidate> candidates) {
  std::vector<FragmentCandidate> remaining(candidates.begin(), candidates.end());
  std::erase_if(remaining,
                [](const FragmentCandidate& candidate) { return candidate.may_be_rejected || candidate.rejected; });
  while (std::ranges::any_of(remaining, &FragmentCandidate::inside)) {
    const std::vector<EdgeKey> edges = collect_uncertain_edges(draw_list, remaining);
    const auto is_open = [&](const FragmentCandidate& candidate) {
      bool open = false;
      for_each_uncertain_edge(draw_list, candidate, [&](const EdgeKey&, const EdgeKey& opposite) {
        open |= !std::binary_search(edges.begin(), edges.end(), opposite);
      });
      return open;
    };
    if (std::erase_if(remaining, is_open) == 0) return true;
  }
  return false;
}

}  // namespace

FragmentCandidate make_candidate(const DrawList& draw_list, std::uint32_t index, Vec2d position) {
  const Primitive& primitive = draw_list[index];
  const double order = -static_cast<double>(index);
  FragmentCandidate candidate = {.primitive = index,
                                 .may_be_rejected = primitive.may_be_culled,
                                 .min_depth = order,
                                 .max_depth = order,
                                 .position = position,
                                 .radius = primitive.get_interpolation_error()};
  if (draw_list.depth_test) set_depth_bounds(primitive, candidate);
  return candidate;
}

// A vertex's error is weighted by its barycentric coordinate, whose magnitude exceeds 1 outside the primitive.
void extrapolate_candidate(const Primitive& primitive, Vec2d offset, FragmentCandidate& candidate) {
  candidate.position = candidate.position + offset;
  double weight_sum = 0, area_error = 0;
  for (int k = 0; k < 3; ++k) {
    const auto [from, to] = primitive.get_edge(k, 1);
    weight_sum += std::abs(cross(from.exact - candidate.position, to.exact - candidate.position));
    area_error += bound_edge_change(to.exact - from.exact, {candidate.radius, candidate.radius});
  }
  const double area = std::abs(primitive.compute_area(&ScreenVertex::exact));
  if (weight_sum <= area * (1 + 0x1p-20)) return;
  candidate.radius = area > area_error ? candidate.radius * weight_sum / (area - area_error) : kInfinity;
}

void find_point_candidates(const DrawList& draw_list, Texel texel, Vec2d point, bool keep_hidden,
                           std::vector<FragmentCandidate>& candidates) {
  const TieRule ties = draw_list.driver.ties;
  double occluder_depth = kInfinity;
  for (const std::uint32_t index : draw_list.get_nearby_primitives(texel)) {
    const Primitive& primitive = draw_list[index];
    if (compute_overlap(primitive, point, primitive.get_snap_error()) < 0) continue;
    const double area = primitive.get_snapped_area();
    bool inside = area != 0;
    std::uint8_t uncertain_edges = 0;
    for (int k = 0; k < 3; ++k) {
      const auto [from, to] = primitive.get_edge(k, area);
      const Vec2d slack = component_max(from.snap_error, to.snap_error);
      // Exact on the subpixel grid, and exactly the negative of the adjacent primitive's edge function.
      const double side = cross(from.snapped - point, to.snapped - point);
      inside &= side > 0 || (side == 0 && wins_tie(to.snapped - from.snapped, ties));
      const bool is_uncertain = ties == TieRule::kAny || slack != Vec2d{};
      if (is_uncertain && segment_intersects_box(from.snapped, to.snapped, point, slack)) uncertain_edges |= 1 << k;
    }
    if (!inside && uncertain_edges == 0) continue;
    FragmentCandidate candidate = make_candidate(draw_list, index, point);
    if (candidate.min_depth > occluder_depth) continue;
    candidate.inside = inside, candidate.uncertain_edges = uncertain_edges;
    candidates.push_back(candidate);
    if (keep_hidden || !candidate.is_certain() || primitive.may_discard) continue;
    if (!draw_list.depth_test) return;
    occluder_depth = std::min(occluder_depth, candidate.max_depth);
  }
}

void find_area_candidates(const DrawList& draw_list, Texel texel, Vec2d center, Coverage mode,
                          std::vector<FragmentCandidate>& candidates) {
  const DriverModel& driver = draw_list.driver;
  const Vec2d half_size = {0.5, 0.5};
  const auto covers = [&](double overlap) { return overlap > 0 || (overlap == 0 && driver.touch_covers); };
  for (const std::uint32_t index : draw_list.get_nearby_primitives(texel)) {
    const Primitive& primitive = draw_list[index];
    const Vec2d slack = primitive.get_snap_error(), excess = slack + Vec2d{driver.overestimate, driver.overestimate};
    const bool inner = mode == Coverage::kInner;
    if (!(inner ? contains_box(primitive, center, component_max(half_size - excess, {}))
                : covers(compute_overlap(primitive, center, half_size + excess)))) {
      continue;
    }
    FragmentCandidate& candidate = candidates.emplace_back(make_candidate(draw_list, index, center));
    candidate.inside =
        !primitive.may_degenerate() && (inner ? contains_box(primitive, center, half_size + excess)
                                              : slack.x < half_size.x && slack.y < half_size.y &&
                                                    covers(compute_overlap(primitive, center, half_size - slack)));
    if (!inner && !driver.extrapolates) clamp_to_primitive(primitive, candidate);
    if (candidate.is_certain() && !primitive.may_discard) return;
  }
}

bool resolve_visibility(const DrawList& draw_list, std::span<FragmentCandidate> candidates, bool reject_hidden) {
  if (candidates.size() == 1) return candidates[0].is_certain() && !candidates[0].rejected;
  std::ranges::sort(candidates, {}, [](const FragmentCandidate& candidate) {
    return std::pair(candidate.max_depth, candidate.primitive);
  });
  // The shortest prefix of the nearest candidates that must cover the sample occludes everything entirely behind it.
  const auto first_certain = std::ranges::find_if(
      candidates, [](const FragmentCandidate& candidate) { return candidate.is_certain() && !candidate.rejected; });
  const auto last = std::partition_point(candidates.begin(), first_certain, [&](const FragmentCandidate& candidate) {
    return !is_watertight(draw_list, {candidates.data(), &candidate + 1});
  });
  if (last == candidates.end()) return false;
  for (FragmentCandidate& candidate : candidates)
    candidate.rejected |= reject_hidden && candidate.min_depth > last->max_depth;
  return true;
}

// The signed hit count changes only when a boundary edge crosses the sample, and then by 1. A primitive whose winding
// flips counts as -1, so it allows 2 more hits.
HitRange count_hits(const DrawList& draw_list, std::span<const FragmentCandidate> candidates) {
  const std::vector<EdgeKey> edges = collect_uncertain_edges(draw_list, candidates);
  int inside_count = 0, certain_count = 0, flip_count = 0, open_count = 0;
  for (const FragmentCandidate& candidate : candidates) {
    inside_count += candidate.inside ? 1 : 0;
    certain_count += candidate.is_certain() ? 1 : 0;
    flip_count += candidate.uncertain_edges != 0 && draw_list[candidate.primitive].may_degenerate() ? 1 : 0;
  }
  for (auto edge = edges.begin(); edge != edges.end();) {
    const auto& [from, from_depth, to, to_depth] = *edge;
    const auto opposites = std::equal_range(edges.begin(), edges.end(), EdgeKey{to, to_depth, from, from_depth});
    const auto end = std::upper_bound(edge, edges.end(), *edge);
    open_count += std::max<int>((end - edge) - (opposites.second - opposites.first), 0);
    edge = end;
  }
  return {std::max({certain_count, inside_count - open_count, is_watertight(draw_list, candidates) ? 1 : 0}),
          std::min(static_cast<int>(candidates.size()), inside_count + open_count + 2 * flip_count)};
}

bool has_shared_edge(const DrawList& draw_list, Texel texel) {
  std::vector<FragmentCandidate> crossing;
  for (const std::uint32_t index : draw_list.get_nearby_primitives(texel)) {
    FragmentCandidate& candidate = crossing.emplace_back(FragmentCandidate{.primitive = index});
    for (int k = 0; k < 3; ++k) {
      const auto [from, to] = draw_list[index].get_edge(k, 1);
      if (segment_intersects_box(from.snapped, to.snapped, get_texel_center(texel), {0.5, 0.5}))
        candidate.uncertain_edges |= 1 << k;
    }
  }
  const std::vector<EdgeKey> edges = collect_uncertain_edges(draw_list, crossing);
  return std::ranges::any_of(edges, [&](const EdgeKey& edge) {
    const auto& [from, from_depth, to, to_depth] = edge;
    return std::binary_search(edges.begin(), edges.end(), EdgeKey{to, to_depth, from, from_depth});
  });
}

}  // namespace texkiln::conformance
