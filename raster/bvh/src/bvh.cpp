// Collapses a binary BVH into a 16-wide one, level by level.
#include "bvh/bvh.h"

#include <new>

#include "binary_bvh.h"
#include "texkiln/error.h"

namespace texkiln::rays {
namespace {

/// The binary nodes that fill the slots of one wide node.
struct WideChildren {
  Lanes<const BinaryNode*> nodes{};
  int count = 0, leaf_count = 0;
  std::size_t first_node = 0, first_leaf = 0;  // The indices of the first child of each kind.

  /// Appends at most `slot_count` nodes, `left_count` of them from the left subtree.
  void collect_nodes(const BinaryNode& binary, int left_count, int slot_count) {
    if (left_count == 0) {
      nodes[count++] = &binary;
      leaf_count += binary.is_leaf() ? 1 : 0;
      return;
    }
    const auto& [left, right] = binary.children;
    collect_nodes(*left, left->left_slots[left_count - 1], left_count);
    collect_nodes(*right, right->left_slots[slot_count - left_count - 1], slot_count - left_count);
  }
};

/// The binary node of each wide node and of each leaf.
struct BinarySources {
  std::vector<const BinaryNode*> nodes, leaves;
};

void fill_node(WideChildren children, BvhNode& node, BinarySources& sources) {
  for (int slot = 0; slot < kPacketWidth; ++slot) {
    const BinaryNode* const child = children.nodes[slot];
    const Aabb<Vec3> box = child != nullptr ? child->box : Aabb<Vec3>();
    for (int axis = 0; axis < 3; ++axis) {
      node.bounds[axis][0][slot] = box.min.*kAxes<Vec3>[axis];
      node.bounds[axis][1][slot] = box.max.*kAxes<Vec3>[axis];
    }
    if (child == nullptr) continue;
    const std::size_t index = child->is_leaf() ? children.first_leaf++ : children.first_node++;
    (child->is_leaf() ? sources.leaves : sources.nodes)[index] = child;
    node.children[slot] = static_cast<std::int32_t>(index * kStreamRays | (child->is_leaf() ? BvhNode::kLeafBit : 0));
  }
}

void fill_leaf(const BinaryNode& binary, const GetTriangle& get_triangle, BvhLeaf& leaf) {
  for (std::size_t k = 0; k < binary.faces.size(); ++k) {
    const BvhTriangle face = get_triangle(binary.faces[k]);
    const auto store_vector = [k](Vec3 v, auto& rows) { rows[0][k] = v.x, rows[1][k] = v.y, rows[2][k] = v.z; };
    for (int corner = 0; corner < 3; ++corner) store_vector(face.corners[corner], leaf.corners[corner]);
    store_vector(face.normal, leaf.normals);
    leaf.ids[k] = face.id;
    leaf.filter_mask |= face.needs_filter << k;
  }
}

}  // namespace

void Bvh::enable_filter(const std::function<bool(std::uint32_t)>& predicate) {
  for (BvhLeaf& leaf : std::span(reinterpret_cast<BvhLeaf*>(leaves.data()), leaf_count))
    leaf.filter_mask |= filter_lanes(kAllLanes, [&](int lane) { return predicate(leaf.ids[lane]); });
}

Bvh build_bvh(std::size_t face_count, const GetTriangle& get_triangle) {
  const BinaryBvh binary = build_binary_bvh(face_count, get_triangle);
  Bvh bvh;
  BinarySources sources = {{binary.root}, {}};
  while (bvh.nodes.size() < sources.nodes.size()) {
    const std::size_t first = bvh.nodes.size();
    std::vector<WideChildren> level(sources.nodes.size() - first);
    parallel_for_ranges(level.size(), 256, [&](std::size_t begin, std::size_t end) {
      for (std::size_t k = begin; k < end; ++k)
        level[k].collect_nodes(*sources.nodes[first + k], sources.nodes[first + k]->root_left_slots, kPacketWidth);
    });
    std::size_t node_count = sources.nodes.size();
    for (WideChildren& children : level) {
      children.first_node = std::exchange(node_count, node_count + children.count - children.leaf_count);
      children.first_leaf = std::exchange(bvh.leaf_count, bvh.leaf_count + children.leaf_count);
    }
    if (std::max(node_count, bvh.leaf_count) > BvhNode::kLeafBit / kStreamRays)
      throw InputError("the BVH for {} triangles exceeds the node limit. Use fewer triangles.", face_count);
    bvh.nodes.resize(sources.nodes.size());
    sources.nodes.resize(node_count);
    sources.leaves.resize(bvh.leaf_count);
    parallel_for_ranges(level.size(), 256, [&](std::size_t begin, std::size_t end) {
      for (std::size_t k = begin; k < end; ++k) fill_node(level[k], bvh.nodes[first + k], sources);
    });
  }
  bvh.leaves.reserve_bytes(bvh.leaf_count * sizeof(BvhLeaf));
  parallel_for_ranges(bvh.leaf_count, 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = begin; k < end; ++k)
      fill_leaf(*sources.leaves[k], get_triangle, *new (bvh.leaves.data() + k * sizeof(BvhLeaf)) BvhLeaf());
  });
  return bvh;
}

Bvh build_bvh(const std::vector<BvhTriangle>& faces) {
  return build_bvh(faces.size(), [&](std::uint32_t index) { return faces[index]; });
}

}  // namespace texkiln::rays
