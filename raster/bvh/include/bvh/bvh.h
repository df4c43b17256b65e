// A 16-wide bounding volume hierarchy (BVH) and its ray types. No query result depends on the topology; see
// ray_intersector-inl.h.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/aabb.h"
#include "bvh/ray_math.h"
#include "texkiln/compute.h"
#include "texkiln/image.h"

namespace texkiln::rays {

/// Beyond this, products of coordinates could overflow. Triangles and rays outside this range produce no hits.
inline constexpr float kMaxCoordinate = 1e17F;

/// The maximum number of packets, and of rays, in a stream. Tracing a stream is faster than tracing single packets.
inline constexpr int kStreamPackets = 8, kStreamRays = kStreamPackets * kPacketWidth;
template <typename T>
using PerPacket = std::array<T, kStreamPackets>;

struct BvhTriangle {
  Corners corners;
  Vec3 normal;  // Unit length, towards the front.
  std::uint32_t id : 31;
  std::uint32_t needs_filter : 1;  // See HitFilter.
};

inline Aabb<Vec3> compute_triangle_bounds(const Corners& corners) {
  Aabb<Vec3> box = {corners[0], corners[0]};
  box.add_point(corners[1]);
  box.add_point(corners[2]);
  return box;
}

/// Returns the triangle's AABB, padded so that rounding cannot reject a ray along an edge.
inline Aabb<Vec3> compute_padded_bounds(const Corners& corners) {
  Aabb<Vec3> box = compute_triangle_bounds(corners);
  const Vec3 size = box.get_size();
  const float extent = std::max(std::max(size.x, size.y), size.z);
  for (const auto axis : kAxes<Vec3>) {
    box.min.*axis -= 0x1p-20F * extent + 0x1p-23F * std::abs(box.min.*axis);
    box.max.*axis += 0x1p-20F * extent + 0x1p-23F * std::abs(box.max.*axis);
  }
  return box;
}

struct alignas(64) BvhNode {
  static constexpr std::uint32_t kLeafBit = 1U << 31;
  std::array<std::array<Lanes<float>, 2>, 3> bounds;  // Child AABBs. Unused slots have min > max.
  Lanes<std::int32_t> children;                       // Index * kStreamRays, with kLeafBit set for a leaf.
};

/// Unused slots have a zero normal, so no ray hits them.
struct alignas(64) BvhLeaf {
  std::array<std::array<Lanes<float>, 3>, 3> corners;  // By corner and axis.
  std::array<Lanes<float>, 3> normals;
  Lanes<std::uint32_t> ids;
  LaneMask filter_mask;

  Corners get_corners(int face) const {
    const auto get_corner = [&](int k) { return Vec3{corners[k][0][face], corners[k][1][face], corners[k][2][face]}; };
    return {get_corner(0), get_corner(1), get_corner(2)};
  }
};

struct Bvh {
  static constexpr int kMaxDepth = 64;
  std::vector<BvhNode> nodes;  // The root is first.
  AlignedBuffer leaves;        // BvhLeaf array. Access is random, so huge pages reduce TLB misses.
  std::size_t leaf_count = 0;

  /// Sets BvhTriangle::needs_filter for the triangles whose ID satisfies `predicate`.
  void enable_filter(const std::function<bool(std::uint32_t id)>& predicate);
};

/// Returns the triangle at an index. Called concurrently, several times for each.
using GetTriangle = std::function<BvhTriangle(std::uint32_t index)>;

/// Builds a BVH over the triangles whose normal is not zero. Call within run_in_task_arena(). Throws InputError.
Bvh build_bvh(std::size_t face_count, const GetTriangle& get_triangle);
Bvh build_bvh(const std::vector<BvhTriangle>& faces);

/// A traversal entry point, specialized for the rays from one origin.
struct BvhEntryNode {
  /// Exceeds the rounding error of a ray's elevation: the sine of its angle to the triangle that it leaves.
  static constexpr float kElevationEpsilon = 0x1p-12F;
  BvhNode node;
  Lanes<float> horizons;  // A ray from the exact query point with at least this elevation misses the child.
};

/// Bounds the origins and directions of one lane's rays. Directions have unit length.
struct HemisphereQuery {
  Vec3 point;
  float origin_radius = 0;  // Maximum distance of an origin from `point`.
  Vec3 up;                  // dot(direction, up) >= 0 for every ray.
  Vec3 geometric_normal;    // Of the triangle that `point` lies on.
  float t_max = kInfinity;
};

/// Entry points for hemisphere rays from 16 origins. Every ray from an origin would enter the nodes that contain it,
/// and none the nodes below it. The former are expanded once, and the remaining children are packed into new nodes.
struct BvhEntrySet {
  static constexpr int kMaxPerLane = 4;
  Vec3Lanes points, geometric_normals;
  std::array<BvhEntryNode, kMaxPerLane * kPacketWidth> nodes;
  Lanes<std::uint8_t> offsets{}, counts{};
  int node_count = 0;

  std::span<const BvhEntryNode> get_lane_nodes(std::size_t lane) const { return {&nodes[offsets[lane]], counts[lane]}; }
  void add_lane(const Bvh& bvh, int lane, const HemisphereQuery& query, Simd simd);
};

struct RayPacket {
  Vec3Lanes origin, direction;  // Directions have unit length.
  Lanes<float> t_max{};
  /// Uniform samples in [0, 1) for stochastic alpha: a blended material blocks a ray with probability alpha. If null,
  /// it is opaque wherever alpha > 0.
  const Lanes<float>* alpha_samples = nullptr;
  LaneMask lanes = 0;
  bool cull_back_faces = false;
  const BvhEntrySet* entry_nodes = nullptr;  // Optional; must cover all lanes. Never changes a result.

  void set_ray(int lane, Vec3 ray_origin, Vec3 ray_direction, float ray_t_max) {
    origin.set_lane(lane, ray_origin);
    direction.set_lane(lane, ray_direction);
    t_max[lane] = ray_t_max;
  }
};

/// Each lane's intersection. `u` and `v` are the barycentrics of corners 1 and 2.
struct alignas(64) HitPacket {
  Lanes<std::uint32_t> face{};
  Lanes<float> distance{}, u{}, v{};

  Vec2 get_barycentrics(int lane) const { return {u[lane], v[lane]}; }
};

struct FaceOpacity;

/// An any-hit callback. Candidates arrive in any order, so the result must depend only on the arguments.
struct HitFilter {
  std::function<bool(const RayPacket& packet, int lane, std::uint32_t face, Vec2 barycentrics, float distance)>
      accept_hit;
  bool tests_all_faces = false;  // Otherwise only those with BvhTriangle::needs_filter.
  /// Optional, by triangle ID. Hits at transparent points are rejected without a call of `accept_hit`.
  const FaceOpacity* opacities = nullptr;
};

/// At most kStreamPackets packets, all with the same `entry_nodes` or none.
using RayStream = std::span<const RayPacket* const>;

/// Returns each packet's lanes that have a hit within `t_max`. If `closest_hits` is not null, it has one entry per
/// packet and receives each lane's closest hit; ties go to the lower triangle ID.
PerPacket<LaneMask> trace_stream(const Bvh& bvh, RayStream stream, const HitFilter& filter, HitPacket* closest_hits,
                                 Simd simd);

}  // namespace texkiln::rays
