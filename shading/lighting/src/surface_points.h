#pragma once

#include <functional>

#include "kernels.h"
#include "raytrace/ray_sampler.h"
#include "raytrace/ray_tracer.h"
#include "shading_point.h"

namespace texkiln::rays {

/// Up to 16 ShadingPoints, from which a packet of rays is spawned.
struct SurfacePointPacket {
  Vec3Lanes position, geometric_normal, normal, terminator_offset;
  LaneMask lanes = 0;

  void set_point(int lane, const ShadingPoint& point) {
    lanes |= 1U << lane;
    position.set_lane(lane, point.position);
    geometric_normal.set_lane(lane, point.geometric_normal);
    normal.set_lane(lane, point.normal);
    terminator_offset.set_lane(lane, point.terminator_offset);
  }
  Vec3 get_ray_origin(int lane, Vec3 direction) const {
    return position[lane] + terminator_offset[lane] * compute_terminator_weight(dot(direction, geometric_normal[lane]));
  }
};

/// Texel samples that share one RaySampler.
struct SampleGroup : SurfacePointPacket {
  RaySampler sampler;
  Lanes<std::uint32_t> object{};
  Lanes<float> rotations{};  // From RaySampler::get_rotation().
  int ray_count = 0;         // Per lane.
};

enum SampleDimension : int { kDirectionDim = 0, kAlphaDim = 48 };

enum class Side : std::uint8_t { kFront, kBack };

/// Shades `batch` one SampleGroup at a time; `shade`, which runs concurrently, writes a value for each active lane.
/// With `skip_interior`, samples inside a solid are left unfilled.
Channels shade_groups(ShadingBatch& batch, Side side, bool skip_interior,
                      const std::function<void(RayTracer&, const SampleGroup&, Lanes<Vec4>&)>& shade);

/// Generates rays over each lane's hemisphere with the pdf cos(theta) / pi, which cancels the cosine term. Each packet
/// has one ray per lane. `visit` receives the packets in order, as streams, with the index of the first.
void generate_hemisphere_rays(const RayTracer& tracer, const SampleGroup& group, float t_max,
                              const std::function<void(RayStream, int first)>& visit);

/// Returns the cosine-weighted fraction of each lane's hemisphere that is unoccluded within `t_max`.
Lanes<float> compute_ambient_occlusion(RayTracer& tracer, const SampleGroup& group, float t_max);

/// Maps the points of `lattice` from `first` on with map_to_hemisphere().
void map_lattice_to_hemisphere(const FibonacciLattice& lattice, int first, Vec3Lanes& directions, Simd simd);

}  // namespace texkiln::rays
