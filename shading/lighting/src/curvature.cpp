// Estimates curvature from the change of the normal around a point. Probe rays find the nearby surface, so hard edges
// count like smooth bends, and neither UV seams nor the facets of a smooth-shaded mesh are visible.
#include "kernels.h"
#include "surface_points.h"

namespace texkiln::rays {
namespace {

/// A probe's polyline in (radial, normal) steps: up and out, down through the tangent plane, and back underneath.
constexpr std::array<Vec2, 4> kProbePath = {{{0, 0}, {1, 1}, {1, -1}, {0, -1}}};

/// Adds to `normal_change` the radial component of the change in normal at each probe's first front-face hit.
void accumulate_normal_change(RayTracer& tracer, const SampleGroup& group, const Lanes<Vec2>& rotations, Vec2 azimuth,
                              float step, Lanes<float>& normal_change) {
  Lanes<Vec3> radial;
  for_each_bit(group.lanes, [&](int lane) {
    radial[lane] = tangent_to_world(group.normal[lane], rotate_vector(azimuth, rotations[lane]));
  });
  RayPacket packet = {.lanes = group.lanes, .cull_back_faces = true};
  HitPacket hits;
  for (std::size_t segment = 1; segment < kProbePath.size() && packet.lanes != 0; ++segment) {
    for_each_bit(packet.lanes, [&](int lane) {
      const auto get_offset = [&](Vec2 waypoint) {
        return (radial[lane] * waypoint.x + group.normal[lane] * waypoint.y) * step;
      };
      const Vec3 delta = get_offset(kProbePath[segment]) - get_offset(kProbePath[segment - 1]);
      packet.set_ray(lane, group.position[lane] + get_offset(kProbePath[segment - 1]), normalize_or(delta),
                     length(delta));
    });
    // Only triangles of the same object contribute, not adjacent objects.
    const LaneMask hit_lanes = tracer.find_closest_hit_if(packet, hits, [&](int lane, std::uint32_t face) {
      const RayTracingScene::Geometry& geometry = tracer.scene.get_geometry(face);
      return geometry.model == 0 && geometry.submesh->object == group.object[lane];
    });
    for_each_bit(hit_lanes, [&](int lane) {
      const Vec3 normal =
          normalize_or(interpolate_corners(tracer.scene.get_normals(hits.face[lane]), hits.get_barycentrics(lane)));
      normal_change[lane] += dot(normal - group.normal[lane], radial[lane]);
    });
    packet.lanes &= ~hit_lanes;
  }
}

// On a sphere of radius R, the normal at distance d has rotated by d / R. Steps are uniform from 0 to the radius r, so
// the value is 0.5 + 0.5 * r / R.
Channels shade_curvature(ShadingBatch& batch, Depth /*depth*/) {
  return shade_groups(batch, Side::kFront, false, [](RayTracer& tracer, const SampleGroup& group, Lanes<Vec4>& values) {
    const float radius = tracer.scene.options.curvature_radius.value_or(tracer.scene.get_diagonal() / 50);
    const int probe_count = group.ray_count / 2;  // Each probe takes about two rays.
    const FibonacciLattice lattice = group.sampler.make_lattice(probe_count, kDirectionDim);
    Lanes<Vec2> rotations;
    for (int lane = 0; lane < kPacketWidth; ++lane) rotations[lane] = sample_unit_circle(group.rotations[lane]);
    Lanes<float> normal_change{};
    for (int k = 0; k < probe_count; ++k)
      accumulate_normal_change(tracer, group, rotations, sample_unit_circle(lattice[k].y), radius * lattice[k].x,
                               normal_change);
    for (int lane = 0; lane < kPacketWidth; ++lane) {
      // Rounding error must not quantize a flat face to 127 instead of 128.
      const float mean = normal_change[lane] / probe_count;
      values[lane].x = 0.5F + (std::abs(mean) < 0x1p-16F ? 0 : std::clamp(mean, -0.5F, 0.5F));
    }
  });
}

}  // namespace

Map make_curvature_map() {
  return make_monte_carlo_map("curvature", "0.5 where flat, more where convex, less where concave", shade_curvature,
                              RayTracingScene::get_or_create);
}

}  // namespace texkiln::rays
