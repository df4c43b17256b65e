#include "transfer/nearby_edges.h"

#include <queue>

#include "geometry/mesh_adjacency.h"

namespace texkiln::rays {
namespace {

constexpr std::uint32_t kNoTwin = UINT32_MAX;

using Segment = std::array<Vec3, 2>;

/// Returns the fraction along `segment` that is nearest to `point`, and the squared distance.
std::pair<float, float> project_onto_segment(Vec3 point, const Segment& segment) {
  const Vec3 along = segment[1] - segment[0], offset = point - segment[0];
  const float length_sq = dot(along, along);
  const float fraction = length_sq > 0 ? std::min(std::max(dot(offset, along) / length_sq, 0.0F), 1.0F) : 0;
  const Vec3 normal_offset = offset - along * fraction;
  return {fraction, dot(normal_offset, normal_offset)};
}

/// The edges of a surface do not cross, so an endpoint is nearest.
float compute_edge_distance(const Segment& a, const Segment& b) {
  return std::sqrt(std::min({project_onto_segment(a[0], b).second, project_onto_segment(a[1], b).second,
                             project_onto_segment(b[0], a).second, project_onto_segment(b[1], a).second}));
}

}  // namespace

NearbyEdges::NearbyEdges(const Scene& scene, float radius, const IsFeature& is_feature)
    : mesh_(scene.mesh), radius_(radius), twins_(3 * mesh_.triangles.size(), kNoTwin), lists_(mesh_.triangles.size()) {
  link_twins(scene);
  std::vector<std::uint8_t> is_crossable(twins_.size());
  parallel_for_ranges(lists_.size(), kMeshGrainSize, [&](std::size_t begin, std::size_t end) {
    for (std::uint32_t edge = 3 * begin; edge < 3 * end; ++edge) {
      if (twins_[edge] == kNoTwin) continue;
      EdgeList& list = lists_[edge / 3];
      is_feature(edge, twins_[edge]) ? void(list.edges[list.count++] = edge) : void(is_crossable[edge] = 1);
    }
  });

  // Dijkstra's algorithm from all feature edges. A triangle passes on only those that it keeps, so the cost is linear.
  using Candidate = std::tuple<float, std::uint32_t, std::uint32_t>;  // Distance, triangle and edge.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  const auto can_accept = [&](std::uint32_t triangle, std::uint32_t edge) {
    const EdgeList& list = lists_[triangle];
    return list.count < kMaxEdgeCount && !std::ranges::contains(std::span(list.edges).first(list.count), edge);
  };
  const auto visit_neighbors = [&](std::uint32_t triangle, std::uint32_t edge) {
    for (std::uint32_t crossed = 3 * triangle; crossed < 3 * triangle + 3; ++crossed) {
      if (is_crossable[crossed] == 0 || !can_accept(twins_[crossed] / 3, edge)) continue;
      const float distance = compute_edge_distance(get_endpoints(crossed), get_endpoints(edge));
      if (distance < radius) queue.emplace(distance, twins_[crossed] / 3, edge);
    }
  };
  for (std::uint32_t triangle = 0; triangle < lists_.size(); ++triangle) {
    for (std::uint32_t k = 0; k < lists_[triangle].count; ++k) visit_neighbors(triangle, lists_[triangle].edges[k]);
  }
  while (!queue.empty()) {
    const auto [distance, triangle, edge] = queue.top();
    queue.pop();
    if (!can_accept(triangle, edge)) continue;
    lists_[triangle].edges[lists_[triangle].count++] = edge;
    visit_neighbors(triangle, edge);
  }
}

void NearbyEdges::link_twins(const Scene& scene) {
  const std::vector<Triangle> welded = weld_vertices(mesh_, [&](std::uint32_t vertex) {
    const auto [x, y, z] = mesh_.positions[vertex];
    return to_comparable_bits(x, y, z);
  });
  const TriangleSubmeshes submeshes = map_triangles_to_submeshes(scene);
  for_each_one_ring(welded, mesh_.positions.size(), submeshes, [&](VertexOneRing& ring) {
    for (auto [first, second] : ring.get_adjacent_pairs()) {
      first = ring.get_corner(first), second = ring.get_corner(second);
      if (get_corner_vertex(welded, first, 1) != get_corner_vertex(welded, second, 2)) std::swap(first, second);
      twins_[first] = second / 3 * 3 + (second + 2) % 3;
    }
  });
}

std::array<Vec3, 2> NearbyEdges::get_endpoints(std::uint32_t edge) const {
  return {mesh_.positions[get_corner_vertex(mesh_.triangles, edge)],
          mesh_.positions[get_corner_vertex(mesh_.triangles, edge, 1)]};
}

int NearbyEdges::find_edges(std::uint32_t triangle, Vec3 point, std::array<Match, kMaxEdgeCount>& matches) const {
  int count = 0;
  for (const std::uint32_t edge : std::span(lists_[triangle].edges).first(lists_[triangle].count)) {
    const auto [fraction, distance_sq] = project_onto_segment(point, get_endpoints(edge));
    const float distance = std::sqrt(distance_sq);
    if (distance < radius_) matches[count++] = {twins_[edge], 1 - fraction, 1 - distance / radius_};
  }
  return count;
}

float NearbyEdges::compute_max_proximity(std::uint32_t triangle, Vec3 point) const {
  float distance_sq = kInfinity;
  for (const std::uint32_t edge : std::span(lists_[triangle].edges).first(lists_[triangle].count))
    distance_sq = std::min(distance_sq, project_onto_segment(point, get_endpoints(edge)).second);
  return std::max(0.0F, 1 - std::sqrt(distance_sq) / radius_);
}

}  // namespace texkiln::rays
