#include <cstring>

#include "bvh/bvh.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bvh_entry_nodes.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

using rays::kPacketWidth;

/// Leaves farther than this get too few rays to amortize a horizon. Squared distance over squared sum of box extents.
constexpr float kNearLeafRatio = 1.0F / 16;

/// Returns the elevation sine above which a ray from `query.point` misses every triangle of `leaf`. A ray misses a
/// triangle if it is above it on arrival, or moves away from its plane.
HWY_INLINE float compute_horizon(const rays::BvhLeaf& leaf, const rays::HemisphereQuery& query) {
  const Floats3 point = splat(query.point), up = splat(query.geometric_normal);
  const Floats unbounded = splat(rays::kInfinity), epsilon = splat(16 * rays::BvhEntryNode::kElevationEpsilon);
  Floats horizon = splat(0);
  for (int face = 0; face < kPacketWidth; face += kLanes) {
    const auto load_vector = [&](const auto& v)
                                 HWY_ATTR { return Floats3{load(&v[0][face]), load(&v[1][face]), load(&v[2][face])}; };
    const Floats3 a = load_vector(leaf.corners[0]) - point, b = load_vector(leaf.corners[1]) - point,
                  c = load_vector(leaf.corners[2]) - point;
    Floats size = splat(0);
    const auto axis_distance = [&](Floats va, Floats vb, Floats vc) HWY_ATTR {
      const Floats low = hn::Min(hn::Min(va, vb), vc), minus_high = hn::Neg(hn::Max(hn::Max(va, vb), vc));
      size -= hn::Min(low, minus_high);
      return hn::Max(hn::Max(low, minus_high), splat(0));
    };
    const Floats3 to_box = {axis_distance(a.x, b.x, c.x), axis_distance(a.y, b.y, c.y), axis_distance(a.z, b.z, c.z)};
    const Floats padding = size * splat(0x1p-17F) + splat(0x1p-21F * rays::max_abs_component(query.point));
    const Floats distance = hn::Sqrt(dot(to_box, to_box)) - padding;
    const Floats height = hn::Max(hn::Max(dot(a, up), dot(b, up)), dot(c, up));
    const Floats height_bound = hn::IfThenElse(distance > splat(0), height / distance, unbounded);

    const Floats3 normal = load_vector(leaf.normals);
    const Floats depth = dot(normal, a), cosine = dot(normal, up);
    const auto is_receding = hn::And(hn::Abs(depth) > size * splat(0x1p-21F), depth * cosine < splat(0));
    const Floats sine = hn::Sqrt(hn::Max(splat(1) - cosine * cosine, splat(0)));
    const Floats bound = hn::Min(height_bound, hn::IfThenElse(is_receding, sine, unbounded)) + epsilon;
    const auto is_visible = hn::And(height >= splat(0), dot(normal, normal) > splat(0));
    horizon = hn::Max(horizon, hn::IfThenElseZero(is_visible, bound));
  }
  return hn::GetLane(hn::MaxOfLanes(FloatTag(), horizon));
}

/// Writes the entry nodes for `query` to `output`. Returns their count, or -1 if it would exceed kMaxPerLane.
int collect_entry_nodes(const rays::Bvh& bvh, const rays::HemisphereQuery& query, rays::BvhEntryNode* output) {
  constexpr int kMaxChildren = rays::BvhEntrySet::kMaxPerLane * kPacketWidth,
                kCapacity = kMaxChildren + 2 * kPacketWidth;
  const auto& [point, radius, up, normal, t_max] = query;
  const std::array<float, 3> origin = {point.x, point.y, point.z}, up_axis = {up.x, up.y, up.z};
  const float margin = radius + 0x1p-20F * rays::max_abs_component(point);
  const float max_distance_sq = rays::square((t_max + margin) * (1 + 0x1p-10F));
  std::array<std::array<float, kCapacity>, 6> bounds;
  std::array<float, kCapacity> horizons;  // 0 marks a near leaf, whose horizon is computed below.
  std::array<std::int32_t, kCapacity> children, stack;
  int child_count = 0, stack_size = 1;
  stack[0] = 0;
  while (stack_size > 0) {
    const rays::BvhNode& node = bvh.nodes[stack[--stack_size] / rays::kStreamRays];
    for (int first = 0; first < kPacketWidth; first += kLanes) {
      Floats height = splat(margin), distance_sq = splat(0), extent = splat(0), size = splat(0);
      for (int k = 0; k < 3; ++k) {
        const Floats low = load(&node.bounds[k][0][first]) - splat(origin[k]),
                     high = load(&node.bounds[k][1][first]) - splat(origin[k]);
        height += (up_axis[k] > 0 ? high : low) * splat(up_axis[k]);
        const Floats gap = hn::Max(hn::Max(low, hn::Neg(high)), splat(0));
        distance_sq += gap * gap, size += high - low;
        extent += hn::Max(hn::Abs(low), hn::Abs(high));
      }
      // The margin far exceeds the rounding error of a direction and of the ray-AABB test.
      const auto is_used = load(&node.bounds[0][0][first]) <= load(&node.bounds[0][1][first]);
      const auto is_visible = hn::AndNot(
          hn::Or(height + extent * splat(0x1p-14F) < splat(0), distance_sq > splat(max_distance_sq)), is_used);
      const Ints child = load(&node.children[first]);
      const auto descend =
          hn::And(hn::And(is_visible, distance_sq == splat(0)), hn::RebindMask(FloatTag(), child > splat_int(0)));
      const auto retain = hn::AndNot(descend, is_visible);
      for (int i = 0; i < 6; ++i)
        store(compress(load(&node.bounds[i / 2][i % 2][first]), retain), &bounds[i][child_count]);
      const auto is_near =
          hn::And(distance_sq < size * size * splat(kNearLeafRatio), hn::RebindMask(FloatTag(), child < splat_int(0)));
      store(compress(hn::IfThenZeroElse(is_near, splat(rays::kInfinity)), retain), &horizons[child_count]);
      store(compress(child, retain), &children[child_count]);
      store(compress(child, descend), &stack[stack_size]);
      child_count += hn::CountTrue(FloatTag(), retain), stack_size += hn::CountTrue(FloatTag(), descend);
    }
    if (std::max(child_count, stack_size) > kMaxChildren) return -1;
  }
  const int node_count = (child_count + kPacketWidth - 1) / kPacketWidth;
  for (int i = 0; i < 6; ++i)
    std::fill_n(&bounds[i][child_count], kPacketWidth, i % 2 == 0 ? rays::kInfinity : -rays::kInfinity);
  std::fill_n(&children[child_count], kPacketWidth, 0);
  std::fill_n(&horizons[child_count], kPacketWidth, 1);
  const auto* const leaves = reinterpret_cast<const rays::BvhLeaf*>(bvh.leaves.data());
  std::uint64_t near_mask = 0;
  for (int k = 0; k < child_count; k += kLanes)
    near_mask |= mask_to_bits(FloatTag(), load(&horizons[k]) == splat(0)) << k;
  for (; near_mask != 0; near_mask &= near_mask - 1) {
    const int k = std::countr_zero(near_mask);
    horizons[k] = compute_horizon(leaves[(children[k] & ~rays::BvhNode::kLeafBit) / rays::kStreamRays], query);
  }
  for (int k = 0; k < node_count; ++k) {
    const auto copy_row = [k](const auto& source, auto& target) {
      std::memcpy(&target, &source[k * kPacketWidth], sizeof target);
    };
    for (int i = 0; i < 6; ++i) copy_row(bounds[i], output[k].node.bounds[i / 2][i % 2]);
    copy_row(children, output[k].node.children), copy_row(horizons, output[k].horizons);
  }
  return node_count;
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(collect_entry_nodes);

void rays::BvhEntrySet::add_lane(const Bvh& bvh, int lane, const HemisphereQuery& query, Simd simd) {
  points.set_lane(lane, query.point), geometric_normals.set_lane(lane, query.geometric_normal);
  int added = TEXKILN_KERNEL(collect_entry_nodes, simd)(bvh, query, &nodes[node_count]);
  if (added < 0) nodes[node_count].node = bvh.nodes[0], nodes[node_count].horizons.fill(kInfinity), added = 1;
  offsets[lane] = node_count, counts[lane] = added;
  node_count += added;
}

}  // namespace texkiln
#endif
