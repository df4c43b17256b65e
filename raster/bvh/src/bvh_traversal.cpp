// Ray stream traversal of a 16-wide BVH. Single-ray traversal is latency-bound and mispredicts most branches, so the
// (node, ray) pairs of many rays are queued and processed in branch-free batches.
//
// Items beyond a frontier distance are deferred until nearer ones are done, so few rays traverse past their hit.
#include <memory>
#include <utility>

#include "bvh/bvh.h"
#include "bvh/opacity_map.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bvh_traversal.cpp"
#include <hwy/foreach_target.h>

#include "ray_intersector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

using rays::kStreamRays;

/// A child reference from BvhNode::children, plus a ray index in the low bits.
using WorkItem = std::int32_t;

/// Node items per batch. Fewer would mispredict more; more would keep traversing rays that have already hit.
constexpr int kNodeBatchSize = 128;
/// In items. One is too long for the CPU to reach the loads of the next by itself.
constexpr std::size_t kPrefetchDistance = 3;
/// Leaf items whose opacity is tested together.
constexpr std::size_t kOpacityBatchSize = 256;
/// The frontier advances at this many pending items or fewer, and is disabled at that many deferred items or fewer.
constexpr int kMinPendingCount = 16, kMinDeferredCount = 64;
/// The frontier's position between the minimum and the mean entry distance.
constexpr float kFrontierStep = 0.6F;
/// The maximum number of items that the entry nodes of all rays can produce.
constexpr int kMaxItemCount = kStreamRays * rays::BvhEntrySet::kMaxPerLane * kPacketWidth;
static_assert(kNodeBatchSize * kPacketWidth <= kMaxItemCount);

alignas(64) constexpr auto kRayIndices = [] {
  PerRay<std::int32_t> indices{};
  for (int k = 0; k < kStreamRays; ++k) indices[k] = k;
  return indices;
}();

HWY_INLINE std::size_t get_ray_index(WorkItem item) { return item & (kStreamRays - 1); }
HWY_INLINE std::size_t get_node_index(WorkItem item) { return (item & ~rays::BvhNode::kLeafBit) / kStreamRays; }

template <typename T>
HWY_INLINE void prefetch_lines(const T& object) {
  for (std::size_t offset = 0; offset < sizeof(T); offset += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset);
}

HWY_INLINE const auto& get_children(const rays::BvhNode& node) { return node.children; }
HWY_INLINE const auto& get_children(const rays::BvhEntryNode& entry) { return entry.node.children; }

/// Work items with their AABB entry distances. The caller holds the count, so that it stays in a register.
struct alignas(64) WorkQueue {
  // Not a multiple of a page, so that the two arrays fall into different cache sets.
  std::array<WorkItem, kMaxItemCount + 33 * kPacketWidth> items;
  std::array<float, kMaxItemCount + 33 * kPacketWidth> t_nears;

  HWY_INLINE void push_items(Ints new_items, Floats t_near, hn::Mask<FloatTag> mask, std::size_t& count) {
    store(compress(new_items, mask), &items[count]);
    store(compress(t_near, mask), &t_nears[count]);
    count += hn::CountTrue(FloatTag(), mask);
  }

  /// Calls `function(items, t_near, active)` for each vector.
  template <typename Function>
  HWY_INLINE void for_each_vector(std::size_t count, const Function& function) const {
    for (std::size_t k = 0; k < count; k += kLanes) {
      function(load(&items[k]), load(&t_nears[k]), hn::FirstN(FloatTag(), std::min<std::size_t>(count - k, kLanes)));
    }
  }
};

/// A candidate hit, which is the lowest triangle in `faces`.
struct OpacityQuery {
  std::uint16_t index;  // Of its leaf item.
  LaneMask faces;
  std::uint32_t id;
  Vec2 barycentrics;
};

/// Heap-allocated per thread, because the caller's stack may be too small.
struct TraversalQueues {
  WorkQueue ready, deferred;
  std::array<WorkItem, kMaxItemCount + kPacketWidth> leaf_items;
  std::array<LaneMask, kMaxItemCount> faces;
  std::array<OpacityQuery, kOpacityBatchSize * kPacketWidth + 1> opacity_queries;
  /// A stack of node items. In LIFO order, it grows by at most one batch's output for each level of the BVH.
  std::array<WorkItem, 2 * kMaxItemCount + rays::Bvh::kMaxDepth * kNodeBatchSize * kPacketWidth> pending;
};

class StreamTraversal {
 public:
  HWY_INLINE StreamTraversal(const rays::Bvh& bvh, rays::RayStream stream, const rays::HitFilter& filter,
                             rays::HitPacket* closest_hits, TraversalQueues& queues)
      : intersector_(stream, filter, closest_hits),
        queues_(queues),
        stream_(stream),
        nodes_(bvh.nodes.data()),
        leaves_(reinterpret_cast<const rays::BvhLeaf*>(bvh.leaves.data())),
        opacities_(filter.opacities) {}

  HWY_INLINE rays::PerPacket<LaneMask> traverse_bvh() {
    std::size_t ready_count = intersect_roots(), deferred_count = 0;
    float frontier = choose_frontier(queues_.ready, ready_count);
    for (WorkItem* pending_end = queues_.pending.data();;) {
      if (deferred_count + ready_count > kMaxItemCount) frontier = rays::kInfinity;
      WorkItem* leaf_end = queues_.leaf_items.data();
      queues_.ready.for_each_vector(ready_count, [&](Ints items, Floats t_near, hn::Mask<FloatTag> active) HWY_ATTR {
        const auto is_far = hn::And(t_near > splat(frontier), active), is_near = hn::AndNot(is_far, active);
        const auto to_leaf = hn::RebindMask(FloatTag(), items < splat_int(0));
        append_lanes(items, hn::AndNot(to_leaf, is_near), pending_end);
        append_lanes(items, hn::And(to_leaf, is_near), leaf_end);
        queues_.deferred.push_items(items, t_near, is_far, deferred_count);
      });
      intersect_leaves(leaf_end);

      const std::size_t pending_count = pending_end - queues_.pending.data(),
                        count = std::min<std::size_t>(pending_count, kNodeBatchSize);
      if (pending_count + deferred_count == 0) return intersector_.hit_lanes;
      ready_count = 0;
      if (pending_count <= kMinPendingCount && deferred_count > 0) {
        frontier = choose_frontier(queues_.deferred, deferred_count);
        ready_count = resume_deferred(frontier, deferred_count);
        if (ready_count + count * kPacketWidth > kMaxItemCount) continue;
      }
      pending_end -= count;
      for (std::size_t k = 0; k < count; ++k) {
        const WorkItem item = pending_end[k];
        prefetch_lines(nodes_[get_node_index(pending_end[std::min(k + kPrefetchDistance, count - 1)])]);
        intersect_node(intersector_.get_box_ray(get_ray_index(item)), nodes_[get_node_index(item)], get_ray_index(item),
                       ready_count);
      }
    }
  }

 private:
  template <typename Boxes>
  HWY_INLINE void intersect_node(const BoxRay& box_ray, const Boxes& boxes, std::size_t ray, std::size_t& ready_count) {
    for (int child = 0; child < kPacketWidth; child += kLanes) {
      const auto [t_near, is_hit] = box_ray.intersect_boxes(boxes, child);
      queues_.ready.push_items(load(&get_children(boxes)[child]) | splat_int(kRayIndices[ray]), t_near, is_hit,
                               ready_count);
    }
  }

  /// Returns the number of AABBs intersected.
  HWY_INLINE std::size_t intersect_roots() {
    const rays::BvhEntrySet* const entry_nodes = stream_[0]->entry_nodes;
    std::size_t ready_count = 0;
    for (std::size_t packet = 0; packet < stream_.size() && entry_nodes == nullptr; ++packet) {
      for (unsigned remaining = intersector_.valid_lanes[packet]; remaining != 0; remaining &= remaining - 1) {
        const std::size_t ray = packet * kPacketWidth + std::countr_zero(remaining);
        intersect_node(intersector_.get_box_ray(ray), nodes_[0], ray, ready_count);
      }
    }
    for (std::size_t lane = 0; lane < kPacketWidth && entry_nodes != nullptr; ++lane) {
      const std::span<const rays::BvhEntryNode> lane_nodes = entry_nodes->get_lane_nodes(lane);
      for (std::size_t packet = 0; packet < stream_.size(); ++packet) {
        if ((intersector_.valid_lanes[packet] >> lane & 1) == 0) continue;
        const BoxRay box_ray = intersector_.get_box_ray(packet * kPacketWidth + lane);
        for (const rays::BvhEntryNode& entry : lane_nodes)
          intersect_node(box_ray, entry, packet * kPacketWidth + lane, ready_count);
      }
    }
    return ready_count;
  }

  /// Returns a distance that includes at least one item. Its rounding depends on the SIMD target, but affects no
  /// result.
  static HWY_INLINE float choose_frontier(const WorkQueue& queue, std::size_t count) {
    if (count <= kMinDeferredCount) return rays::kInfinity;
    Floats sum = splat(0), minimum = splat(rays::kInfinity);
    queue.for_each_vector(count, [&](Ints /*items*/, Floats t_near, hn::Mask<FloatTag> active) HWY_ATTR {
      sum += hn::IfThenElseZero(active, t_near), minimum = hn::IfThenElse(active, hn::Min(minimum, t_near), minimum);
    });
    const float low = hn::GetLane(hn::MinOfLanes(FloatTag(), minimum));
    const float mean = hn::GetLane(hn::SumOfLanes(FloatTag(), sum)) / count;
    return low + std::max(mean - low, 0.0F) * kFrontierStep;
  }

  /// Moves the deferred items within `frontier` to `ready`, discarding those beyond their ray's current `t_max`.
  HWY_INLINE std::size_t resume_deferred(float frontier, std::size_t& deferred_count) {
    std::size_t near_count = 0, ready_count = 0;
    queues_.deferred.for_each_vector(std::exchange(deferred_count, 0),
                                     [&](Ints items, Floats t_near, hn::Mask<FloatTag> active) HWY_ATTR {
                                       const auto is_far = hn::And(t_near > splat(frontier), active);
                                       queues_.ready.push_items(items, t_near, hn::AndNot(is_far, active), near_count);
                                       queues_.deferred.push_items(items, t_near, is_far, deferred_count);
                                     });
    queues_.ready.for_each_vector(near_count, [&](Ints items, Floats t_near, hn::Mask<FloatTag> active) HWY_ATTR {
      queues_.ready.push_items(
          items, t_near, hn::And(active, intersector_.is_within_t_max(items & splat_int(kStreamRays - 1), t_near)),
          ready_count);
    });
    return ready_count;
  }

  /// Compacts the first `count` leaf items to those for which `test(leaf, ray, k)` returns a nonzero triangle mask.
  template <typename Test>
  HWY_INLINE std::size_t filter_leaf_items(std::size_t count, const Test& test) {
    std::size_t kept_count = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const WorkItem item = queues_.leaf_items[k];
      const unsigned faces = test(leaves_[get_node_index(item)], get_ray_index(item), k);
      queues_.leaf_items[kept_count] = item, queues_.faces[kept_count] = faces;
      kept_count += faces != 0 ? 1 : 0;
    }
    return kept_count;
  }

  /// Clears the transparent triangles from the masks of the leaf items from `begin` to `end`. The stages are separate
  /// loops, so that the long dependency chains of many hits overlap.
  HWY_INLINE void remove_transparent_hits(std::size_t begin, std::size_t end) {
    auto& queries = queues_.opacity_queries;
    std::size_t count = 0;
    const auto add_query = [&](std::size_t index, unsigned faces) {
      queries[count].index = index;
      queries[count].faces = faces;
      count += faces != 0 ? 1 : 0;
    };
    for (std::size_t k = begin; k < end; ++k)
      add_query(k, queues_.faces[k] & leaves_[get_node_index(queues_.leaf_items[k])].filter_mask);
    // An item's other triangles are appended, since a loop over them would mispredict.
    for (std::size_t k = 0; k < count; ++k) add_query(queries[k].index, queries[k].faces & (queries[k].faces - 1));
    for (OpacityQuery& query : std::span(queries).first(count)) {
      const WorkItem item = queues_.leaf_items[query.index];
      const rays::BvhLeaf& leaf = leaves_[get_node_index(item)];
      const int face = std::countr_zero(query.faces);
      query.id = leaf.ids[face];
      __builtin_prefetch(&opacities_[query.id]);
      query.barycentrics = intersector_.compute_barycentrics(leaf, face, get_ray_index(item));
    }
    for (const OpacityQuery& query : std::span(queries).first(count)) {
      const bool is_transparent =
          opacities_[query.id].classify_point(query.barycentrics) == rays::Opacity::kTransparent;
      queues_.faces[query.index] ^= (is_transparent ? 1 : 0) << std::countr_zero(query.faces);
    }
  }

  HWY_INLINE void intersect_leaves(const WorkItem* end) {
    const std::size_t item_count = end - queues_.leaf_items.data();
    std::size_t count =
        filter_leaf_items(item_count, [&](const rays::BvhLeaf& leaf, std::size_t ray, std::size_t k) HWY_ATTR {
          prefetch_lines(
              leaves_[get_node_index(queues_.leaf_items[std::min(k + kPrefetchDistance, item_count - 1)])].corners);
          prefetch_lines(leaf.normals);
          prefetch_lines(leaf.ids);
          return intersector_.test_edges(leaf, ray);
        });
    count = filter_leaf_items(count, [&](const rays::BvhLeaf& leaf, std::size_t ray, std::size_t k)
                                         HWY_ATTR { return queues_.faces[k] & intersector_.test_planes(leaf, ray); });
    if (opacities_ != nullptr) {
      for (std::size_t k = 0; k < count; k += kOpacityBatchSize)
        remove_transparent_hits(k, std::min(k + kOpacityBatchSize, count));
      count = filter_leaf_items(
          count, [&](const rays::BvhLeaf& /*leaf*/, std::size_t /*ray*/, std::size_t k) { return queues_.faces[k]; });
    }
    for (std::size_t k = 0; k < count; ++k)
      intersector_.commit_hits(leaves_[get_node_index(queues_.leaf_items[k])], queues_.faces[k],
                               get_ray_index(queues_.leaf_items[k]));
  }

  RayIntersector intersector_;
  TraversalQueues& queues_;
  rays::RayStream stream_;
  const rays::BvhNode* const nodes_;
  const rays::BvhLeaf* const leaves_;
  const rays::FaceOpacity* const opacities_;
};

rays::PerPacket<LaneMask> trace_stream_kernel(const rays::Bvh& bvh, rays::RayStream stream,
                                              const rays::HitFilter& filter, rays::HitPacket* closest_hits) {
  thread_local const auto queues = std::make_unique_for_overwrite<TraversalQueues>();
  return StreamTraversal(bvh, stream, filter, closest_hits, *queues).traverse_bvh();
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(trace_stream_kernel);

rays::PerPacket<LaneMask> rays::trace_stream(const Bvh& bvh, RayStream stream, const HitFilter& filter,
                                             HitPacket* closest_hits, Simd simd) {
  if (std::ranges::all_of(stream, [](const RayPacket* packet) { return packet->lanes == 0; })) return {};
  return TEXKILN_KERNEL(trace_stream_kernel, simd)(bvh, stream, filter, closest_hits);
}

}  // namespace texkiln
#endif
