// Median-split k-d tree (Bentley, "Multidimensional binary search trees used for associative searching", 1975).
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "base/aabb.h"
#include "texkiln/compute.h"

namespace texkiln {

/// Moves the `left_count` items with the lowest `get_position(item)` on the longest axis of `bounds` to the front, and
/// the next one after them. Item::index breaks ties, so every standard library builds the same tree.
template <typename Item, typename Vector, typename GetPosition>
void split_longest_axis(std::span<Item> items, std::size_t left_count, const Aabb<Vector>& bounds,
                        const GetPosition& get_position) {
  const auto axis = bounds.find_longest_axis();
  std::ranges::nth_element(items, items.begin() + left_count, [&](const Item& a, const Item& b) {
    return std::tuple(get_position(a).*axis, a.index) < std::tuple(get_position(b).*axis, b.index);
  });
}

enum class TraversalStep : std::uint8_t { kDescend, kSkipSubtree, kStop };

/// An implicit tree over points or AABBs, with one node per item: the root of each range of nodes is its middle one.
template <typename Vector>
class KdTree {
 public:
  struct Node {
    Aabb<Vector> bounds;  // Of the subtree.
    std::uint32_t index;  // Of the item.
  };

  /// `get_bounds(index)` returns an item's AABB. Subtrees of more than `grain_size` items are built in parallel, which
  /// requires run_in_task_arena().
  template <typename GetBounds>
  KdTree(std::size_t item_count, const GetBounds& get_bounds, std::size_t grain_size = SIZE_MAX) {
    nodes_.reserve(item_count);
    for (std::uint32_t index = 0; index < item_count; ++index) nodes_.push_back({get_bounds(index), index});
    build_subtree(nodes_, grain_size);
  }

  const Node& get_node(std::size_t node) const { return nodes_[node]; }

  /// Calls `visit(node)`, which returns a TraversalStep, in pre-order. Returns whether it stopped the traversal.
  template <typename Visit>
  bool traverse_nodes(const Visit& visit) const {
    return traverse_subtree(0, nodes_.size(), visit);
  }

  /// Calls `visit` on each node of the path from the root to `node`, inclusive.
  template <typename Visit>
  void traverse_path(std::size_t node, const Visit& visit) const {
    for (std::size_t begin = 0, end = nodes_.size(); begin < end;) {
      const std::size_t middle = begin + (end - begin) / 2;
      visit(middle);
      if (node <= middle) end = middle;
      if (node >= middle) begin = middle + 1;
    }
  }

 private:
  static void build_subtree(std::span<Node> nodes, std::size_t grain_size) {
    if (nodes.size() < 2) return;
    Aabb<Vector> bounds;
    for (const Node& node : nodes) bounds.add_box(node.bounds);
    const std::size_t middle = nodes.size() / 2;
    split_longest_axis(nodes, middle, bounds, [](const Node& node) -> const Vector& { return node.bounds.min; });
    nodes[middle].bounds = bounds;
    const std::array halves = {nodes.first(middle), nodes.subspan(middle + 1)};
    if (nodes.size() > grain_size) {
      return parallel_for_each(2, [&](std::size_t k) { build_subtree(halves[k], grain_size); });
    }
    for (const std::span<Node> half : halves) build_subtree(half, grain_size);
  }

  template <typename Visit>
  static bool traverse_subtree(std::size_t begin, std::size_t end, const Visit& visit) {
    if (begin == end) return false;
    const std::size_t middle = begin + (end - begin) / 2;
    const TraversalStep step = visit(middle);
    if (step != TraversalStep::kDescend) return step == TraversalStep::kStop;
    return traverse_subtree(begin, middle, visit) || traverse_subtree(middle + 1, end, visit);
  }

  std::vector<Node> nodes_;
};

}  // namespace texkiln
