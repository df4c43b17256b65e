// A balanced k-d tree. Ties are broken by index and leaves are sorted, so every standard library builds the same one.
#include "sphere_kd_tree.h"

#include <bit>

#include "geometry/kd_tree.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sphere_kd_tree.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

/// Appends the spheres of `leaves` that are near `box` at `end`, and returns the new end. May write 16 entries past it.
std::int32_t* append_candidates(const rays::SphereKdTree::Leaf* first_leaf,
                                std::span<const rays::SphereKdTree::Leaf* const> leaves,
                                const rays::SphereKdTree::NodeBounds& box, const rays::SphereKdTree::Query& query,
                                std::int32_t* end) {
  const Floats3 low = splat(box.centers.min), high = splat(box.centers.max);
  const Floats radius = splat(box.max_radius), radius_scale = splat(query.radius_scale);
  const Ints min_level = splat_int(query.min_level);
  for (const rays::SphereKdTree::Leaf* leaf : leaves) {
    for (int lane = 0; lane < rays::kPacketWidth; lane += kLanes) {
      const auto axis_distance = [lane](const rays::Lanes<float>& value, Floats from, Floats to) HWY_ATTR {
        return hn::Max(hn::Max(from - load(&value[lane]), load(&value[lane]) - to), splat(0));
      };
      const Floats3 offset = {axis_distance(leaf->centers.x, low.x, high.x),
                              axis_distance(leaf->centers.y, low.y, high.y),
                              axis_distance(leaf->centers.z, low.z, high.z)};
      const Floats max_distance = hn::Min(load(&leaf->radii[lane]), radius) * radius_scale;
      const auto is_below_level = hn::RebindMask(FloatTag(), load(&leaf->levels[lane]) < min_level);
      const auto first = static_cast<std::int32_t>((leaf - first_leaf) * rays::kPacketWidth + lane);
      append_lanes(hn::Iota(IntTag(), 0) + splat_int(first),
                   hn::AndNot(is_below_level, dot(offset, offset) < max_distance * max_distance), end);
    }
  }
  return end;
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(append_candidates);

namespace rays {
namespace {

/// The number of last-level nodes that share one tree traversal.
constexpr std::size_t kLeavesPerCluster = 8;
constexpr std::size_t kMinParallelCount = 2048;
constexpr std::size_t kMaxLeaves = SphereKdTree::kMaxCandidates / 2;

Vec3 component_max(Vec3 a, Vec3 b) { return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)}; }

}  // namespace

SphereKdTree::SphereKdTree(std::span<const SampleSphere> spheres, Simd simd)
    : leaves_((spheres.size() + kPacketWidth - 1) / kPacketWidth),
      boxes_(2 * std::bit_ceil(std::max(leaves_.size(), kLeavesPerCluster))),
      simd_(simd) {
  UninitializedVector<Item> items =
      tabulate_in_parallel(spheres.size(), [&](std::uint32_t index) { return Item{spheres[index], index}; });
  build_subtree(1, items);
}

std::pair<std::size_t, std::size_t> SphereKdTree::get_leaf_range(std::size_t node) const {
  const int depth = std::bit_width(node) - 1;
  const std::size_t index_in_level = node - (std::size_t{1} << depth);
  return {index_in_level * leaves_.size() >> depth, (index_in_level + 1) * leaves_.size() >> depth};
}

void SphereKdTree::build_subtree(std::size_t node, std::span<Item> all_items) {
  const auto [first, end] = get_leaf_range(node);
  if (first == end) return;
  const std::span<Item> items =
      all_items.first(std::min(end * kPacketWidth, all_items.size())).subspan(first * kPacketWidth);
  NodeBounds box = {{items[0].sphere.center, items[0].sphere.center}};
  for (const Item& item : items) {
    box.centers.add_point(item.sphere.center);
    box.max_radius = std::max(box.max_radius, item.sphere.radius);
  }
  boxes_[node] = box;
  if (2 * node >= boxes_.size()) {
    std::ranges::sort(items, {}, &Item::index);
    Leaf& leaf = leaves_[first] = {};
    leaf.levels.fill(-1);
    for (std::size_t lane = 0; lane < items.size(); ++lane) {
      const auto& [sphere, index] = items[lane];
      leaf.centers.set_lane(lane, sphere.center);
      leaf.radii[lane] = sphere.radius;
      leaf.levels[lane] = sphere.level;
      leaf.indices[lane] = index;
    }
    return;
  }
  const std::size_t left_count = (get_leaf_range(2 * node).second - first) * kPacketWidth;
  if (left_count > 0)
    split_longest_axis(items, left_count, box.centers,
                       [](const Item& item) -> const Vec3& { return item.sphere.center; });
  if (items.size() > kMinParallelCount)
    return parallel_for_each(2, [&](std::size_t k) { build_subtree(2 * node + k, all_items); });
  build_subtree(2 * node, all_items);
  build_subtree(2 * node + 1, all_items);
}

void SphereKdTree::collect_leaves(std::size_t node, const NodeBounds& query_box, float radius_scale,
                                  std::vector<const Leaf*>& result) const {
  const NodeBounds& box = boxes_[node];
  const Vec3 gap = component_max(
      component_max(box.centers.min - query_box.centers.max, query_box.centers.min - box.centers.max), {});
  if (result.size() == kMaxLeaves ||
      !(dot(gap, gap) < square(radius_scale * std::min(box.max_radius, query_box.max_radius))))
    return;
  if (2 * node >= boxes_.size()) return result.push_back(&leaves_[get_leaf_range(node).first]);
  collect_leaves(2 * node, query_box, radius_scale, result);
  collect_leaves(2 * node + 1, query_box, radius_scale, result);
}

void SphereKdTree::for_each_leaf(const Query& query,
                                 const std::function<void(std::size_t, SampleIndices)>& visit) const {
  const std::size_t cluster_count = boxes_.size() / 2 / kLeavesPerCluster;
  const auto find_candidates = TEXKILN_KERNEL(append_candidates, simd_);
  parallel_for_ranges(cluster_count, 4, [&](std::size_t begin, std::size_t end) {
    std::vector<const Leaf*> near_leaves;
    std::vector<std::int32_t> candidates;
    for (std::size_t cluster = cluster_count + begin; cluster < cluster_count + end; ++cluster) {
      near_leaves.clear();
      for (std::size_t node = cluster * kLeavesPerCluster; node < (cluster + 1) * kLeavesPerCluster; ++node) {
        const auto [leaf, next] = get_leaf_range(node);
        if (leaf == next || (query.filter && !query.filter(leaf))) continue;
        if (near_leaves.empty()) collect_leaves(1, boxes_[cluster], query.radius_scale, near_leaves);
        candidates.resize(std::max(candidates.size(), (near_leaves.size() + 1) * kPacketWidth));
        const std::size_t count =
            find_candidates(leaves_.data(), near_leaves, boxes_[node], query, candidates.data()) - candidates.data();
        visit(leaf, {candidates.data(), std::min(count, kMaxCandidates)});
      }
    }
  });
}

}  // namespace rays
}  // namespace texkiln
#endif
