#include "triangle_subdivision.h"

namespace texkiln::rays {

Corners Subtriangle::get_positions(const RayTracingScene& scene) const {
  const auto get_position = [&](int k) { return interpolate_corners(scene.get_corners(face), corners[k]); };
  return {get_position(0), get_position(1), get_position(2)};
}

float Subtriangle::get_area(const RayTracingScene& scene) const {
  const auto get_edge = [&](int k) { return Vec2d{corners[k].x - corners[0].x, corners[k].y - corners[0].y}; };
  return static_cast<float>(std::abs(cross(get_edge(1), get_edge(2))) *
                            length(compute_area_normal(scene.get_corners(face))) / 2);
}

std::array<float, 3> Subtriangle::get_edge_lengths(const RayTracingScene& scene) const {
  const auto get_length = [&](int from, int to) {
    return length(interpolate_offset(scene.get_corners(face),
                                     {corners[to].x - corners[from].x, corners[to].y - corners[from].y}));
  };
  return {get_length(1, 2), get_length(2, 0), get_length(0, 1)};
}

int Subtriangle::find_apex(const RayTracingScene& scene) const {
  const std::array<float, 3> lengths = get_edge_lengths(scene);
  return static_cast<int>(std::ranges::max_element(lengths) - lengths.begin());
}

std::array<Subtriangle, 2> Subtriangle::bisect_edge(int apex) const {
  const Vec2 a = corners[(apex + 1) % 3], b = corners[(apex + 2) % 3], middle = {(a.x + b.x) / 2, (a.y + b.y) / 2};
  return {{{face, {corners[apex], middle, a}}, {face, {corners[apex], middle, b}}}};
}

SubdivisionForest::Node SubdivisionForest::add_root(std::size_t key) {
  nodes_.emplace_back();
  return roots_[key] = nodes_.size() - 1;
}

SubdivisionForest::Node SubdivisionForest::split_node(Node node, const std::array<Subtriangle, 2>& halves) {
  const auto& [apex, middle, last] = halves[1].corners;
  const Vec2 normal = {apex.y - middle.y, middle.x - apex.x};
  const float sign = normal.x * (last.x - apex.x) + normal.y * (last.y - apex.y) > 0 ? 1 : -1;
  nodes_[node] = {Vec3{normal.x, normal.y, normal.x * apex.x + normal.y * apex.y} * sign,
                  static_cast<std::uint32_t>(nodes_.size())};
  nodes_.resize(nodes_.size() + 2);
  return nodes_[node].link;
}

void SubdivisionForest::finish_queries(std::span<Query> queries) const {
  constexpr std::size_t kBatchSize = 256;
  std::array<Query*, kBatchSize> active;
  for (std::size_t first = 0; first < queries.size(); first += kBatchSize) {
    std::size_t count = 0;
    for (Query& query : queries.subspan(first, std::min(kBatchSize, queries.size() - first))) active[count++] = &query;
    // A pass descends one level without branches, and prefetches the next.
    while (count > 0) {
      for (Query* const query : std::span(active).first(std::exchange(count, 0))) {
        const Node node = query->node, link = nodes_[node].link, is_inner = link < kLeafBit ? 1 : 0;
        query->node = node + is_inner * (link + (is_in_second_child(node, query->barycentrics) ? 1 : 0) - node);
        __builtin_prefetch(&nodes_[query->node]);
        active[count] = query;
        count += is_inner;
      }
    }
  }
}

}  // namespace texkiln::rays
