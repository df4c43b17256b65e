// Approximates Laplace's equation on the graph of unseen texels, by cascadic multigrid with aggregation. Every value is
// a convex combination of seen colours.
#include "surface_fill.h"

#include "geometry/disjoint_sets.h"
#include "geometry/kd_tree.h"
#include "surface_links.h"

namespace texkiln::multiview {
namespace {

constexpr int kFinestSweepCount = 12, kMaxSweepCount = 200;

struct Graph {
  struct Node {
    std::uint32_t point = 0;  // One of those that the node stands for.
    Vec3 boundary_sum;        // Of the seen colours that link to it.
    float boundary_weight = 0;
  };
  struct Edge {
    std::uint32_t neighbor;
    float weight;
  };

  std::span<const Edge> get_edges(std::size_t node) const {
    return std::span(edges).subspan(offsets[node], offsets[node + 1] - offsets[node]);
  }

  std::vector<Node> nodes;
  std::vector<std::size_t> offsets = {0};
  std::vector<Edge> edges;
};

Graph build_graph(const TexturedSurface& surface, std::span<const std::uint8_t> is_seen, std::span<const Vec3> colors) {
  Graph graph;
  std::vector<std::uint32_t> node_by_point(is_seen.size());
  for (std::uint32_t point = 0; point < is_seen.size(); ++point) {
    node_by_point[point] = graph.nodes.size();
    if (is_seen[point] == 0) graph.nodes.push_back({point});
  }
  graph.offsets.resize(graph.nodes.size() + 1);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> links;
  const auto add_link = [&](std::uint32_t from, std::uint32_t to) {
    if (is_seen[from] != 0) return;
    const std::uint32_t node = node_by_point[from];
    if (is_seen[to] != 0) {
      graph.nodes[node].boundary_sum += colors[to];
      graph.nodes[node].boundary_weight += 1;
    } else {
      links.emplace_back(node, node_by_point[to]);
      ++graph.offsets[node];
    }
  };
  for_each_surface_link(surface, [&](std::uint32_t a, std::uint32_t b) {
    add_link(a, b);
    add_link(b, a);
  });
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  graph.edges.resize(links.size());
  for (const auto& [node, neighbor] : links) graph.edges[--graph.offsets[node]] = {neighbor, 1};
  return graph;
}

/// Groups each node with its neighbours, so that only a node without edges stays alone.
DisjointSets::Labeling aggregate_nodes(const Graph& graph) {
  DisjointSets aggregates(graph.nodes.size());
  std::vector<bool> is_assigned(graph.nodes.size());
  for (std::uint32_t node = 0; node < graph.nodes.size(); ++node) {
    if (is_assigned[node]) continue;
    const std::span<const Graph::Edge> edges = graph.get_edges(node);
    for (const Graph::Edge& edge : edges) {
      if (is_assigned[edge.neighbor]) continue;
      is_assigned[node] = is_assigned[edge.neighbor] = true;
      aggregates.merge_sets(node, edge.neighbor);
    }
    if (!is_assigned[node] && !edges.empty()) aggregates.merge_sets(node, edges[0].neighbor);
    is_assigned[node] = true;
  }
  return std::move(aggregates).label_sets();
}

Graph coarsen_graph(const Graph& fine, const DisjointSets::Labeling& aggregates) {
  const std::vector<std::uint32_t>& labels = aggregates.labels;
  std::vector<std::uint32_t> first_members(aggregates.count, kNoPoint), next_members(labels.size());
  for (std::uint32_t node = 0; node < labels.size(); ++node)
    next_members[node] = std::exchange(first_members[labels[node]], node);
  Graph coarse;
  std::vector<std::size_t> edge_ends(aggregates.count);  // 1 + the index of the last edge to each aggregate.
  for (std::uint32_t label = 0; label < aggregates.count; ++label) {
    Graph::Node merged = {fine.nodes[first_members[label]].point};
    for (std::uint32_t node = first_members[label]; node != kNoPoint; node = next_members[node]) {
      merged.boundary_sum += fine.nodes[node].boundary_sum;
      merged.boundary_weight += fine.nodes[node].boundary_weight;
      for (const Graph::Edge& edge : fine.get_edges(node)) {
        const std::uint32_t neighbor = labels[edge.neighbor];
        if (neighbor == label) continue;
        if (edge_ends[neighbor] <= coarse.offsets.back()) {
          coarse.edges.push_back({neighbor, 0});
          edge_ends[neighbor] = coarse.edges.size();
        }
        coarse.edges[edge_ends[neighbor] - 1].weight += edge.weight;
      }
    }
    coarse.nodes.push_back(merged);
    coarse.offsets.push_back(coarse.edges.size());
  }
  return coarse;
}

/// One Gauss-Seidel sweep.
void smooth_values(const Graph& graph, bool is_reversed, std::vector<Vec3>& values) {
  for (std::size_t k = 0; k < values.size(); ++k) {
    const std::size_t node = is_reversed ? values.size() - 1 - k : k;
    Vec3 sum = graph.nodes[node].boundary_sum;
    float weight = graph.nodes[node].boundary_weight;
    for (const Graph::Edge& edge : graph.get_edges(node)) {
      sum += values[edge.neighbor] * edge.weight;
      weight += edge.weight;
    }
    if (weight > 0) values[node] = sum / weight;
  }
}

/// `get_fallback(point)` gives the value of a component that has no boundary.
std::vector<Vec3> solve_graph(const Graph& graph, int sweep_count,
                              const std::function<Vec3(std::uint32_t)>& get_fallback, const Compute& compute) {
  std::vector<Vec3> values;
  values.reserve(graph.nodes.size());
  if (graph.edges.empty()) {
    for (const auto& [point, sum, weight] : graph.nodes)
      values.push_back(weight > 0 ? sum / weight : get_fallback(point));
    return values;
  }
  const DisjointSets::Labeling aggregates = aggregate_nodes(graph);
  const std::vector<Vec3> coarse_values =
      solve_graph(coarsen_graph(graph, aggregates), std::min(2 * sweep_count, kMaxSweepCount), get_fallback, compute);
  for (const std::uint32_t label : aggregates.labels) values.push_back(coarse_values[label]);
  for (int sweep = 0; sweep < sweep_count; ++sweep) {
    compute.throw_if_cancelled();
    smooth_values(graph, sweep % 2 == 1, values);
  }
  return values;
}

/// Finds the nearest of an even subset of the seen points.
class NearestSeenFinder {
 public:
  NearestSeenFinder(std::span<const Vec3> positions, std::span<const std::uint8_t> is_seen)
      : positions_(positions), points_(select_points(is_seen)), tree_(points_.size(), [&](std::uint32_t k) {
          return Aabb<Vec3>{positions[points_[k]], positions[points_[k]]};
        }) {}

  std::uint32_t find_nearest(std::uint32_t point) const {
    const Vec3 position = positions_[point];
    std::uint32_t nearest = points_[0];
    float min_distance = rays::kInfinity;
    tree_.traverse_nodes([&](std::size_t index) {
      const auto& [bounds, item] = tree_.get_node(index);
      Vec3 closest;
      for (const auto axis : kAxes<Vec3>)
        closest.*axis = std::clamp(position.*axis, bounds.min.*axis, bounds.max.*axis);
      if (rays::length(closest - position) >= min_distance) return TraversalStep::kSkipSubtree;
      if (const float distance = rays::length(positions_[points_[item]] - position); distance < min_distance) {
        min_distance = distance;
        nearest = points_[item];
      }
      return TraversalStep::kDescend;
    });
    return nearest;
  }

 private:
  static std::vector<std::uint32_t> select_points(std::span<const std::uint8_t> is_seen) {
    constexpr std::size_t kMaxPointCount = 1 << 15;
    const std::size_t stride = (std::ranges::count(is_seen, 1) / kMaxPointCount + 1) | 1;
    std::vector<std::uint32_t> points;
    for (std::uint32_t point = 0, seen_count = 0; point < is_seen.size(); ++point) {
      if (is_seen[point] != 0 && seen_count++ % stride == 0) points.push_back(point);
    }
    return points;
  }

  std::span<const Vec3> positions_;
  std::vector<std::uint32_t> points_;
  KdTree<Vec3> tree_;
};

}  // namespace

void fill_unseen_points(const TexturedSurface& surface, std::span<const std::uint8_t> is_seen, std::span<Vec3> colors,
                        const Compute& compute) {
  const Graph graph = build_graph(surface, is_seen, colors);
  const NearestSeenFinder finder(surface.positions, is_seen);
  const std::vector<Vec3> values = solve_graph(
      graph, kFinestSweepCount, [&](std::uint32_t point) { return colors[finder.find_nearest(point)]; }, compute);
  for (const auto& [node, value] : std::views::zip(graph.nodes, values)) colors[node.point] = value;
}

}  // namespace texkiln::multiview
