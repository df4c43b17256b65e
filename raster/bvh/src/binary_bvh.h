#pragma once

#include <deque>
#include <forward_list>
#include <memory>

#include "bvh/bvh.h"

namespace texkiln::rays {

/// A node of the binary tree that is collapsed into a Bvh.
struct BinaryNode {
  Aabb<Vec3> box;
  std::array<const BinaryNode*, 2> children{};  // Null for a leaf.
  std::span<const std::uint32_t> faces;         // Of a leaf; at most kPacketWidth.
  /// Indexed by the number of wide-node slots available, minus one: how many of them go to the left child at the
  /// minimum SAH cost. 0 means that this node is not split.
  Lanes<std::uint8_t> left_slots{};
  std::uint8_t root_left_slots = 0;  // The same, when this node becomes a wide node.

  bool is_leaf() const { return children[0] == nullptr; }
};

struct BinaryBvh {
  const BinaryNode* root = nullptr;  // Under Bvh::kMaxDepth levels deep.
  std::forward_list<std::deque<BinaryNode>> node_pools;
  std::unique_ptr<std::uint32_t[]> face_indices;
};

/// Takes the arguments of build_bvh(). The tree does not depend on the thread count.
BinaryBvh build_binary_bvh(std::size_t face_count, const GetTriangle& get_triangle);

}  // namespace texkiln::rays
