// Generates cosine-weighted hemisphere rays. The scalar lane loops are auto-vectorized for each SIMD target.
#include "surface_points.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hemisphere_sampling.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

void accumulate_hit_counts(const rays::PerPacket<LaneMask>& masks, rays::Lanes<float>& counts) {
  for (int lane = 0; lane < rays::kPacketWidth; lane += kLanes) {
    Floats sum = load(&counts[lane]);
    for (const LaneMask mask : masks) sum += hn::IfThenElseZero(bits_to_mask(FloatTag(), mask >> lane), splat(1));
    store(sum, &counts[lane]);
  }
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE

namespace texkiln::rays::HWY_NAMESPACE {
namespace {

void map_lattice_lanes(const FibonacciLattice& lattice, int first, Vec3Lanes& directions) {
  const FibonacciLattice points = lattice;  // A copy cannot alias `directions`.
#pragma GCC unroll 1
  for (int lane = 0; lane < kPacketWidth; ++lane) directions.set_lane(lane, map_to_hemisphere(points[first + lane]));
}

void generate_group_rays(const RayTracer& tracer, const SampleGroup& group, float t_max,
                         const std::function<void(RayStream, int)>& visit) {
  const FibonacciLattice lattice = group.sampler.make_lattice(group.ray_count, kDirectionDim);
  const SurfacePointPacket points = group;  // A copy cannot alias the packets, so the loops below are vectorized.
  BvhEntrySet entry_nodes;
  for_each_bit(group.lanes, [&](int lane) {
    const HemisphereQuery query = {points.position[lane], length(points.terminator_offset[lane]), points.normal[lane],
                                   points.geometric_normal[lane], t_max};
    entry_nodes.add_lane(tracer.scene.get_bvh(), lane, query, tracer.scene.compute.simd);
  });
  PerPacket<Lanes<float>> alpha_samples;
  PerPacket<RayPacket> packets;
  PerPacket<const RayPacket*> stream;
  for (int k = 0; k < kStreamPackets; ++k) {
    packets[k].t_max.fill(t_max), packets[k].lanes = group.lanes, packets[k].entry_nodes = &entry_nodes;
    if (tracer.scene.has_stochastic_alpha()) packets[k].alpha_samples = &alpha_samples[k];
    stream[k] = &packets[k];
  }
  Vec3Lanes tangent, bitangent, local_directions;
#pragma GCC unroll 1
  for (int lane = 0; lane < kPacketWidth; ++lane) {
    // A small rotation decorrelates the lanes, but keeps their rays coherent enough to hit the same cached triangles.
    const Vec2 rotation = sample_unit_circle(group.rotations[lane] / 32);
    tangent.set_lane(lane, tangent_to_world(points.normal[lane], rotation)),
        bitangent.set_lane(lane, tangent_to_world(points.normal[lane], rotate_vector({0, 1}, rotation)));
  }
  for (int index = 0; index < group.ray_count; ++index) {
    if (index % kPacketWidth == 0) map_lattice_lanes(lattice, index, local_directions);
    const Vec3 local = local_directions[index % kPacketWidth];
    const int k = index % kStreamPackets;
#pragma GCC unroll 1
    for (int lane = 0; lane < kPacketWidth; ++lane) {
      const Vec3 direction = tangent[lane] * local.x + bitangent[lane] * local.y + points.normal[lane] * local.z;
      packets[k].origin.set_lane(lane, points.get_ray_origin(lane, direction));
      packets[k].direction.set_lane(lane, direction);
    }
    if (tracer.scene.has_stochastic_alpha())
      alpha_samples[k].fill(group.sampler.make_sequence(group.ray_count, kAlphaDim)[index]);
    if (k + 1 == kStreamPackets || index + 1 == group.ray_count) visit(RayStream(stream).first(k + 1), index - k);
  }
}

}  // namespace
}  // namespace texkiln::rays::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(accumulate_hit_counts);

namespace rays {

HWY_EXPORT(generate_group_rays);
HWY_EXPORT(map_lattice_lanes);

void generate_hemisphere_rays(const RayTracer& tracer, const SampleGroup& group, float t_max,
                              const std::function<void(RayStream, int)>& visit) {
  TEXKILN_KERNEL(generate_group_rays, tracer.scene.compute.simd)(tracer, group, t_max, visit);
}

Lanes<float> compute_ambient_occlusion(RayTracer& tracer, const SampleGroup& group, float t_max) {
  const auto count_hits = TEXKILN_KERNEL(accumulate_hit_counts, tracer.scene.compute.simd);
  Lanes<float> visibility{};
  generate_hemisphere_rays(tracer, group, t_max, [&](RayStream packets, int /*first*/) {
    count_hits(tracer.test_occlusion(packets), visibility);
  });
  for (float& value : visibility) value = (group.ray_count - value) / group.ray_count;
  return visibility;
}

void map_lattice_to_hemisphere(const FibonacciLattice& lattice, int first, Vec3Lanes& directions, Simd simd) {
  TEXKILN_KERNEL(map_lattice_lanes, simd)(lattice, first, directions);
}

}  // namespace rays
}  // namespace texkiln
#endif
