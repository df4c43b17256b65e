// Intersects one ray with 16 AABBs or 16 triangles at a time, so rays need not be coherent. The triangle test is that
// of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013). Highway includes this once per target.
//
// A hit also requires that the ray intersects the triangle's own AABB and is not entirely above the triangle, and its
// distance is clamped to that AABB. The node and horizon tests are conservative, with or without FMA. Traversal
// therefore never culls a hit, whatever the BVH topology, the SIMD target and the other rays.
#if defined(TEXKILN_RAY_INTERSECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_RAY_INTERSECTOR_INL_H
#undef TEXKILN_RAY_INTERSECTOR_INL_H
#else
#define TEXKILN_RAY_INTERSECTOR_INL_H
#endif

#include <cstddef>

#include "base/simd/math-inl.h"
#include "bvh/bvh.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

using rays::kPacketWidth;
template <typename T>
using PerAxis = std::array<T, 3>;
template <typename T>
using PerRay = std::array<T, rays::kStreamRays>;

/// Scales the exit distance of a slab test to cover the rounding error of both tests.
inline constexpr float kExitScale = 1 + 0x1p-19F;
/// A node's slab distances are a product plus `t_offset`. Their errors are a few 2^-24 of that term, and of the result.
inline constexpr float kOriginEpsilon = 0x1p-21F, kNodeExitScale = 1 + 0x1p-17F;
inline constexpr int kRowBytes = sizeof(rays::Lanes<float>);
inline constexpr int kNormalRow = offsetof(rays::BvhLeaf, normals) / kRowBytes;

HWY_INLINE unsigned float_mask_to_bits(hn::Mask<FloatTag> mask) { return mask_to_bits(FloatTag(), mask); }

HWY_INLINE void store_offsets(Ints offsets, std::uint32_t* target) {
  store(offsets, reinterpret_cast<std::int32_t*>(target));
}

HWY_INLINE const float* offset_pointer(const void* base, std::size_t bytes) {
  return reinterpret_cast<const float*>(static_cast<const char*>(base) + bytes);
}

/// For one triangle or a vector of them. Each value has its exact sign or is 0, and 0 counts as inside, which makes the
/// test watertight.
template <typename T>
struct EdgeFunctions {
  T u, v, w;
};

/// The hit distance comes from the plane equation, because the edge functions of a sliver are ill-conditioned.
template <typename T>
struct PlaneTerms {
  T plane_distance, cosine;
};

/// Policies for reading a vector of triangles, or a single one.
struct VectorAccess {
  static HWY_INLINE Floats load_value(const float* source) { return load(source); }
  static HWY_INLINE Floats broadcast_value(float value) { return splat(value); }
};
struct ScalarAccess {
  static HWY_INLINE float load_value(const float* source) { return *source; }
  static HWY_INLINE float broadcast_value(float value) { return value; }
};

template <typename Access>
using ValueOf = decltype(Access::broadcast_value(0));

/// A ray's entry distances for a vector of AABBs, and the mask of those that it intersects.
struct BoxHits {
  Floats t_near;
  hn::Mask<FloatTag> is_hit;
};

/// One ray, broadcast for the slab test.
struct BoxRay {
  PerAxis<Floats> inv_dir;
  std::array<PerAxis<Floats>, 2> t_offset;
  std::array<PerAxis<std::uint32_t>, 2> plane_offset;
  Floats t_max, elevation;

  /// Tests one vector of a node's boxes.
  HWY_INLINE BoxHits intersect_boxes(const rays::BvhNode& node, int child) const {
    const auto slab_t = [&](int is_far, int axis) HWY_ATTR {
      return hn::NegMulAdd(load(offset_pointer(&node, plane_offset[is_far][axis]) + child), inv_dir[axis],
                           t_offset[is_far][axis]);
    };
    const Floats t_near = hn::Max(hn::Max(slab_t(0, 0), slab_t(0, 1)), hn::Max(slab_t(0, 2), splat(0)));
    const Floats t_far = hn::Min(hn::Min(slab_t(1, 0), slab_t(1, 1)), hn::Min(slab_t(1, 2), t_max));
    return {t_near, t_near <= t_far * splat(kNodeExitScale)};
  }

  HWY_INLINE BoxHits intersect_boxes(const rays::BvhEntryNode& entry, int child) const {
    const auto [t_near, is_hit] = intersect_boxes(entry.node, child);
    return {t_near, hn::And(is_hit, elevation < load(&entry.horizons[child]))};
  }
};

/// The rays of a stream, indexed consecutively across its packets, and their current hits.
class RayIntersector {
 public:
  HWY_INLINE RayIntersector(rays::RayStream stream, const rays::HitFilter& filter, rays::HitPacket* closest_hits)
      : stream_(stream), filter_(filter), closest_hits_(closest_hits) {
    for (std::size_t k = 0; k < stream.size(); ++k) {
      unsigned valid = 0;
      for (int lane = 0; lane < kPacketWidth; lane += kLanes)
        valid |= precompute_rays(*stream[k], lane, k * kPacketWidth + lane) << lane;
      valid_lanes[k] = stream[k]->lanes & valid;
    }
  }

  HWY_INLINE BoxRay get_box_ray(std::size_t ray) const {
    const auto broadcast = [ray](const PerAxis<PerRay<float>>& v) HWY_ATTR {
      return PerAxis<Floats>{splat(v[0][ray]), splat(v[1][ray]), splat(v[2][ray])};
    };
    const auto get_offsets = [&](int is_far) {
      return PerAxis<std::uint32_t>{plane_offset_[is_far][0][ray], plane_offset_[is_far][1][ray],
                                    plane_offset_[is_far][2][ray]};
    };
    return {broadcast(inv_dir_[0]),
            {broadcast(t_offset_[0]), broadcast(t_offset_[1])},
            {get_offsets(0), get_offsets(1)},
            splat(t_max_[ray]),
            splat(elevation_[ray])};
  }

  /// Returns whether AABBs that `rays` enter at `t_near` can still contain a closer hit.
  HWY_INLINE hn::Mask<FloatTag> is_within_t_max(Ints rays, Floats t_near) const {
    return t_near <= hn::GatherIndex(FloatTag(), t_max_.data(), rays) * splat(kNodeExitScale);
  }

  /// Returns a bit for each triangle that the ray's infinite line intersects.
  HWY_INLINE unsigned test_edges(const rays::BvhLeaf& leaf, std::size_t ray) const {
    unsigned faces = 0;
    for (int face = 0; face < kPacketWidth; face += kLanes) {
      const auto [u, v, w] = compute_edge_functions<VectorAccess>(leaf, face, ray);
      faces |= (float_mask_to_bits(hn::Min(hn::Min(u, v), w) >= splat(0)) ^
                float_mask_to_bits(hn::Max(hn::Max(u, v), w) <= splat(0)))
               << face;
    }
    return faces;
  }

  /// Returns a bit for each triangle whose plane the ray moves towards.
  HWY_INLINE unsigned test_planes(const rays::BvhLeaf& leaf, std::size_t ray) const {
    unsigned faces = 0;
    for (int face = 0; face < kPacketWidth; face += kLanes) {
      const auto [plane_distance, cosine] = compute_plane_terms<VectorAccess>(leaf, face, ray);
      faces |= float_mask_to_bits(plane_distance * cosine < splat(0)) << face;
    }
    return faces;
  }

  /// Runs the remaining tests on `faces`, which passed test_edges() and test_planes(), and records the hits.
  HWY_INLINE void commit_hits(const rays::BvhLeaf& leaf, unsigned faces, std::size_t ray) {
    for (; faces != 0 && t_max_[ray] >= 0; faces &= faces - 1) commit_hit(leaf, std::countr_zero(faces), ray);
  }

  HWY_INLINE Vec2 compute_barycentrics(const rays::BvhLeaf& leaf, int face, std::size_t ray) const {
    const auto [u, v, w] = compute_edge_functions<ScalarAccess>(leaf, face, ray);
    return {v / (u + v + w), w / (u + v + w)};
  }

  rays::PerPacket<LaneMask> valid_lanes{}, hit_lanes{};

 private:
  /// Returns a bit for each ray whose origin and direction are in range.
  HWY_INLINE unsigned precompute_rays(const rays::RayPacket& packet, int lane, std::size_t first) {
    const auto load_vector = [&](const rays::Vec3Lanes& v) HWY_ATTR {
      return PerAxis<Floats>{load(&v.x[lane]), load(&v.y[lane]), load(&v.z[lane])};
    };
    const PerAxis<Floats> o = load_vector(packet.origin), d = load_vector(packet.direction);
    const Floats x = hn::Abs(d[0]), y = hn::Abs(d[1]), z = hn::Abs(d[2]);
    const auto along_x = hn::And(x >= y, x >= z), along_y = y >= z;
    const auto permute = [&](const PerAxis<Floats>& v, int k) HWY_ATTR {
      return hn::IfThenElse(along_x, v[(k + 1) % 3], hn::IfThenElse(along_y, v[(k + 2) % 3], v[k]));
    };
    const PerAxis<Floats> rows = {splat(0), splat(kRowBytes), splat(2 * kRowBytes)};
    PerAxis<Floats> inv_dir;
    for (int k = 0; k < 3; ++k) {
      const auto is_negative = d[k] < splat(0);
      inv_dir[k] = hn::IfThenElse(is_negative, splat(-1), splat(1)) / hn::Max(hn::Abs(d[k]), splat(0x1p-60F));
      store(o[k], &origin_[k][first]);
      store(hn::Neg(inv_dir[k]), &inv_dir_[0][k][first]),
          store(inv_dir[k] * splat(-kExitScale), &inv_dir_[1][k][first]);
      const Floats t_offset = hn::Neg(o[k] * inv_dir[k]), epsilon = hn::Abs(t_offset) * splat(kOriginEpsilon);
      store(t_offset - epsilon, &t_offset_[0][k][first]), store(t_offset + epsilon, &t_offset_[1][k][first]);
      const Ints near_offset =
          to_ints(hn::IfThenElseZero(is_negative, splat(kRowBytes))) + splat_int(2 * k * kRowBytes);
      store_offsets(near_offset, &plane_offset_[0][k][first]),
          store_offsets(near_offset ^ splat_int(kRowBytes), &plane_offset_[1][k][first]);
      store(permute(o, k), &permuted_origin_[k][first]), store(permute(d, k), &permuted_direction_[k][first]);
      store_offsets(to_ints(permute(rows, k)), &permuted_row_[k][first]);
    }
    for (int k = 0; k < 2; ++k) store(permute(d, k) * permute(inv_dir, 2), &shear_[k][first]);
    store(load(&packet.t_max[lane]), &t_max_[first]);
    Floats elevation = splat(-1);
    if (packet.entry_nodes != nullptr) {
      const PerAxis<Floats> point = load_vector(packet.entry_nodes->points),
                            up = load_vector(packet.entry_nodes->geometric_normals);
      const auto is_at_point = hn::And(hn::And(o[0] == point[0], o[1] == point[1]), o[2] == point[2]);
      elevation = hn::IfThenElse(is_at_point, d[0] * up[0] + d[1] * up[1] + d[2] * up[2], elevation);
    }
    store(elevation, &elevation_[first]);
    return float_mask_to_bits(hn::And(hn::Abs(o[0]) + hn::Abs(o[1]) + hn::Abs(o[2]) < splat(3 * rays::kMaxCoordinate),
                                      hn::Abs(x + y + z - splat(1.5F)) < splat(1)));
  }

  /// Loads three rows of `leaf`, permuted so that the ray's dominant axis is last.
  template <typename Access>
  HWY_INLINE PerAxis<ValueOf<Access>> load_permuted_rows(const rays::BvhLeaf& leaf, int row, int face,
                                                         std::size_t ray) const {
    const auto load_row = [&](int k) HWY_ATTR {
      return Access::load_value(offset_pointer(&leaf, permuted_row_[k][ray]) + row * kPacketWidth + face);
    };
    return {load_row(0), load_row(1), load_row(2)};
  }

  template <typename Access>
  HWY_INLINE PerAxis<ValueOf<Access>> get_corner_to_origin(const rays::BvhLeaf& leaf, int corner, int face,
                                                           std::size_t ray) const {
    const auto [x, y, z] = load_permuted_rows<Access>(leaf, 3 * corner, face, ray);
    return {Access::broadcast_value(permuted_origin_[0][ray]) - x,
            Access::broadcast_value(permuted_origin_[1][ray]) - y,
            Access::broadcast_value(permuted_origin_[2][ray]) - z};
  }

  template <typename Access, typename T = ValueOf<Access>>
  HWY_INLINE EdgeFunctions<T> compute_edge_functions(const rays::BvhLeaf& leaf, int face, std::size_t ray) const {
    const PerAxis<T> a = get_corner_to_origin<Access>(leaf, 0, face, ray),
                     b = get_corner_to_origin<Access>(leaf, 1, face, ray),
                     c = get_corner_to_origin<Access>(leaf, 2, face, ray);
    const T shear_x = Access::broadcast_value(shear_[0][ray]), shear_y = Access::broadcast_value(shear_[1][ray]);
    const T ax = a[0] - shear_x * a[2], bx = b[0] - shear_x * b[2], cx = c[0] - shear_x * c[2];
    const T ay = a[1] - shear_y * a[2], by = b[1] - shear_y * b[2], cy = c[1] - shear_y * c[2];
    return {cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax};
  }

  template <typename Access, typename T = ValueOf<Access>>
  HWY_INLINE PlaneTerms<T> compute_plane_terms(const rays::BvhLeaf& leaf, int face, std::size_t ray) const {
    const PerAxis<T> a = get_corner_to_origin<Access>(leaf, 0, face, ray),
                     n = load_permuted_rows<Access>(leaf, kNormalRow, face, ray);
    return {n[0] * a[0] + n[1] * a[1] + n[2] * a[2], n[0] * Access::broadcast_value(permuted_direction_[0][ray]) +
                                                         n[1] * Access::broadcast_value(permuted_direction_[1][ray]) +
                                                         n[2] * Access::broadcast_value(permuted_direction_[2][ray])};
  }

  /// Returns whether the ray is above all `corners` at `distance`. Such a triangle can pass the other tests only by
  /// rounding. It is rejected here for consistency, because a horizon may cull it.
  HWY_INLINE bool is_above_triangle(const rays::Corners& corners, std::size_t ray, float distance) const {
    if (!(elevation_[ray] >= 0)) return false;
    using rays::operator-;
    const rays::BvhEntrySet& entry_nodes = *stream_[ray / kPacketWidth]->entry_nodes;
    const auto height = [&](int k) {
      return rays::dot(corners[k] - entry_nodes.points[ray % kPacketWidth],
                       entry_nodes.geometric_normals[ray % kPacketWidth]);
    };
    return distance * std::max(elevation_[ray] - rays::BvhEntryNode::kElevationEpsilon, 0.0F) >
           std::max(std::max(height(0), height(1)), height(2));
  }

  HWY_INLINE void commit_hit(const rays::BvhLeaf& leaf, int face, std::size_t ray) {
    const auto [plane_distance, cosine] = compute_plane_terms<ScalarAccess>(leaf, face, ray);
    const rays::Corners corners = leaf.get_corners(face);
    const Aabb<Vec3> box = rays::compute_padded_bounds(corners);
    float t_near = 0, t_far = rays::kInfinity;
    for (int k = 0; k < 3; ++k) {
      const float from_low = origin_[k][ray] - box.min.*kAxes<Vec3>[k];
      const float from_high = origin_[k][ray] - box.max.*kAxes<Vec3>[k];
      t_near = std::max(t_near, std::min(from_low * inv_dir_[0][k][ray], from_high * inv_dir_[0][k][ray]));
      t_far = std::min(t_far, std::max(from_low * inv_dir_[1][k][ray], from_high * inv_dir_[1][k][ray]));
    }
    const float distance = std::max(std::min(-plane_distance / cosine, t_far), t_near) + 0.0F;
    const std::size_t packet = ray / kPacketWidth, lane = ray % kPacketWidth;
    const bool is_in_range = t_near <= t_far && distance <= t_max_[ray];
    if (!is_in_range || (stream_[packet]->cull_back_faces && cosine > 0) || is_above_triangle(corners, ray, t_near))
      return;
    const std::uint32_t id = leaf.ids[face];
    const bool is_tie = closest_hits_ != nullptr && distance == t_max_[ray] && (hit_lanes[packet] >> lane & 1) != 0;
    if (is_tie && id > closest_hits_[packet].face[lane]) return;
    if (HWY_UNLIKELY((leaf.filter_mask >> face & 1) != 0 || filter_.tests_all_faces)) {
      if (!filter_.accept_hit(*stream_[packet], lane, id, compute_barycentrics(leaf, face, ray), distance)) return;
    }
    hit_lanes[packet] |= 1U << lane;
    t_max_[ray] = closest_hits_ != nullptr ? distance : -1;
    if (closest_hits_ == nullptr) return;
    rays::HitPacket& hits = closest_hits_[packet];
    hits.face[lane] = id, hits.distance[lane] = distance;
    const Vec2 barycentrics = compute_barycentrics(leaf, face, ray);
    hits.u[lane] = barycentrics.x, hits.v[lane] = barycentrics.y;
  }

  alignas(64) PerAxis<PerRay<float>> origin_, permuted_origin_, permuted_direction_;
  std::array<PerRay<float>, 2> shear_;
  // Index 0 is for the near slab planes, and 1 for the far ones.
  std::array<PerAxis<PerRay<float>>, 2> inv_dir_;               // Negated.
  std::array<PerAxis<PerRay<float>>, 2> t_offset_;              // Ray parameter at coordinate 0, padded.
  std::array<PerAxis<PerRay<std::uint32_t>>, 2> plane_offset_;  // Byte offset into a BvhNode.
  PerAxis<PerRay<std::uint32_t>> permuted_row_;                 // Byte offset into a BvhLeaf.
  PerRay<float> t_max_;
  PerRay<float> elevation_;  // Sine of the angle to the surface if the origin is the entry nodes' point, otherwise -1.
  rays::RayStream stream_;
  const rays::HitFilter& filter_;
  rays::HitPacket* closest_hits_;
};

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
