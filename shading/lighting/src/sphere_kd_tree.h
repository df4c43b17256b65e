#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/aabb.h"
#include "base/parallel_arrays.h"
#include "bvh/ray_math.h"
#include "texkiln/compute.h"

namespace texkiln::rays {

struct SampleSphere {
  Vec3 center;
  float radius = 0;
  int level = 0;  // A-trous level: wider passes use only the sparser, higher levels.
};

/// A k-d tree that finds spheres which may contain each other's centres, in an order that depends only on the input.
class SphereKdTree {
 public:
  /// Call within run_in_task_arena().
  SphereKdTree(std::span<const SampleSphere> spheres, Simd simd);

  /// Only the last leaf has unused lanes, with radius 0 and a negative level.
  struct Leaf {
    Vec3Lanes centers;
    Lanes<float> radii{};
    Lanes<std::int32_t> levels{};
    Lanes<std::uint32_t> indices{};  // Into the constructor's `spheres`.
  };
  std::span<const Leaf> get_leaves() const { return leaves_; }

  struct Query {
    float radius_scale = 1;  // Multiplies every radius.
    int min_level = 0;
    std::function<bool(std::size_t leaf)> filter;  // Selects the leaves to search around. Null selects all.
  };
  /// Candidates beyond this count, from coincident surfaces, are ignored so that the cost stays linear.
  static constexpr std::size_t kMaxCandidates = 4096;
  /// Each is a leaf index times 16, plus a lane.
  using SampleIndices = std::span<const std::int32_t>;
  /// Calls `visit(leaf, candidates)` in parallel. `candidates` is a superset of the neighbours of the leaf's spheres.
  void for_each_leaf(const Query& query, const std::function<void(std::size_t, SampleIndices)>& visit) const;

  struct NodeBounds {
    Aabb<Vec3> centers = {{}, {}};  // Zero in a node without spheres.
    float max_radius = 0;
  };

 private:
  struct Item {
    SampleSphere sphere;
    std::uint32_t index;
  };
  /// Node k has the children 2k and 2k + 1, and the root is 1. A node of the last level has one leaf or none.
  std::pair<std::size_t, std::size_t> get_leaf_range(std::size_t node) const;
  void build_subtree(std::size_t node, std::span<Item> all_items);
  void collect_leaves(std::size_t node, const NodeBounds& query_box, float radius_scale,
                      std::vector<const Leaf*>& result) const;

  UninitializedVector<Leaf> leaves_;
  std::vector<NodeBounds> boxes_;
  Simd simd_;
};

}  // namespace texkiln::rays
