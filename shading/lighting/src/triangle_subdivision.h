// Adaptive subdivision of triangles by longest-edge bisection, which turns slivers into compact pieces.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "raytrace/ray_tracing_scene.h"

namespace texkiln::rays {

/// A triangle within a face.
struct Subtriangle {
  std::uint32_t face = 0;
  std::array<Vec2, 3> corners = {{{0, 0}, {1, 0}, {0, 1}}};  // Barycentrics of the face.

  /// Converts barycentrics of this triangle to those of the face.
  Vec2 to_face(Vec2 b) const {
    const auto& [p, q, r] = corners;
    return {p.x + (q.x - p.x) * b.x + (r.x - p.x) * b.y, p.y + (q.y - p.y) * b.x + (r.y - p.y) * b.y};
  }
  Corners get_positions(const RayTracingScene& scene) const;
  float get_area(const RayTracingScene& scene) const;
  /// Returns the length of the edge opposite each corner.
  std::array<float, 3> get_edge_lengths(const RayTracingScene& scene) const;
  /// Returns the corner opposite the longest edge.
  int find_apex(const RayTracingScene& scene) const;
  /// Splits the edge opposite `apex`. Both halves have that corner first, and the edge's midpoint second.
  std::array<Subtriangle, 2> bisect_edge(int apex) const;
};

/// Maps points to the leaves of one binary tree per key.
class SubdivisionForest {
 public:
  using Node = std::uint32_t;

  explicit SubdivisionForest(std::size_t key_count = 0) : roots_(key_count) {}

  /// A new node is a leaf without a value.
  Node add_root(std::size_t key);
  /// Makes `node` the parent of `halves`, from Subtriangle::bisect_edge(). Returns the first child; the second follows.
  Node split_node(Node node, const std::array<Subtriangle, 2>& halves);
  void set_value(Node node, std::uint32_t value) { nodes_[node].link = kLeafBit | value; }

  bool is_in_second_child(Node node, Vec2 barycentrics) const {
    const Vec3& line = nodes_[node].line;
    return line.x * barycentrics.x + line.y * barycentrics.y > line.z;
  }
  std::optional<std::uint32_t> find_value(std::size_t key, Vec2 barycentrics) const {
    Query query = begin_query(key, barycentrics);
    finish_queries({&query, 1});
    return get_value(query);
  }

  struct Query {
    Node node = 0;
    Vec2 barycentrics;
  };
  Query begin_query(std::size_t key, Vec2 barycentrics) const { return {roots_[key], barycentrics}; }
  /// Moves each query to its leaf. Many at once are several times as fast, since their loads overlap.
  void finish_queries(std::span<Query> queries) const;
  std::optional<std::uint32_t> get_value(const Query& query) const {
    const std::uint32_t link = nodes_[query.node].link;
    return link == kEmptyLeaf ? std::nullopt : std::optional(link - kLeafBit);
  }

 private:
  static constexpr std::uint32_t kLeafBit = 1U << 31, kEmptyLeaf = UINT32_MAX;
  struct NodeData {
    Vec3 line;
    std::uint32_t link = kEmptyLeaf;  // The first child, or kLeafBit and a value.
  };

  std::vector<Node> roots_;
  std::vector<NodeData> nodes_ = {{}};  // Node 0 is the root of every key without a tree.
};

}  // namespace texkiln::rays
