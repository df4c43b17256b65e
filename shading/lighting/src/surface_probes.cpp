#include "surface_probes.h"

namespace texkiln::rays {
namespace {

constexpr int kTangentProbeCount = 8;

/// Probe 0 follows the geometric normal, and the others are tangential.
void set_probe_rays(const SurfacePointPacket& points, int probe, RayPacket& packet) {
  packet.origin = points.position, packet.direction = points.geometric_normal;
  packet.t_max.fill(kInfinity);
  if (probe == 0) return;
  const Vec2 azimuth = sample_unit_circle((probe * 3 % kTangentProbeCount + 0.37F) / kTangentProbeCount);
  for (int lane = 0; lane < kPacketWidth; ++lane) {
    packet.direction.set_lane(
        lane, tangent_to_world(points.geometric_normal[lane], azimuth) + points.geometric_normal[lane] * 0x1p-12F);
  }
}

}  // namespace

void ProbeRays::trace_probes(RayTracer& tracer, const SurfacePointPacket& points, bool with_probes) {
  RayPacket& offset_rays = packets_[0];
  offset_rays.lanes = filter_lanes(points.lanes, [&](int lane) {
    offset_rays.set_ray(lane, points.position[lane], normalize_or(points.terminator_offset[lane]),
                        2 * length(points.terminator_offset[lane]));
    return offset_rays.t_max[lane] > 0;
  });
  std::array<const RayPacket*, 1 + kInitialProbeCount> stream = {&offset_rays};
  for (int probe = 0; probe < kInitialProbeCount && with_probes; ++probe) {
    set_probe_rays(points, probe, packets_[1 + probe]);
    packets_[1 + probe].lanes = points.lanes, stream[1 + probe] = &packets_[1 + probe];
  }
  hit_lanes_ = tracer.find_closest_hit(RayStream(stream).first(with_probes ? stream.size() : 1), hits_);
}

void ProbeRays::clamp_terminator_offsets(SurfacePointPacket& points) const {
  for_each_bit(hit_lanes_[0], [&](int lane) {
    points.terminator_offset.set_lane(lane, packets_[0].direction[lane] * (hits_[0].distance[lane] / 2));
  });
}

LaneMask ProbeRays::find_interior_points(RayTracer& tracer, const SurfacePointPacket& points,
                                         const Lanes<float>& border_width, const VisibleSides& sides) {
  constexpr int kMaxEscapes = 2;
  const RayTracingScene& world = tracer.scene;
  Lanes<int> escapes{};
  LaneMask candidates = points.lanes, enclosed = points.lanes, near_border = 0;
  for (int probe = 0; probe <= kTangentProbeCount && candidates != 0; ++probe) {
    const int slot = std::min(1 + probe, kInitialProbeCount);
    RayPacket& packet = packets_[slot];
    HitPacket& hits = hits_[slot];
    if (probe >= kInitialProbeCount) {
      set_probe_rays(points, probe, packet);
      packet.lanes = candidates, hit_lanes_[slot] = tracer.find_closest_hit(packet, hits);
    }
    const LaneMask back_hits = filter_lanes(hit_lanes_[slot] & candidates, [&](int lane) {
      return world.get_geometry(hits.face[lane]).is_opaque() &&
             sides.get_side(hits.face[lane]) == VisibleSide::kFront &&
             dot(world.get_facet(hits.face[lane]).normal, packet.direction[lane]) > 0;
    });
    const auto find_walls_within = [&](float distance) {
      return filter_lanes(back_hits, [&](int lane) {
        return probe == 0 || hits.distance[lane] < distance ||
               !world.get_geometry(hits.face[lane]).material->double_sided;
      });
    };
    if (probe > 0)
      near_border |= filter_lanes(back_hits, [&](int lane) { return hits.distance[lane] < border_width[lane]; });
    enclosed &= find_walls_within(world.get_diagonal() / 4);
    for_each_bit(candidates & ~find_walls_within(world.get_diagonal() / 10),
                 [&](int lane) { escapes[lane] += probe == 0 ? kMaxEscapes : 1; });
    candidates = enclosed | filter_lanes(candidates, [&](int lane) { return escapes[lane] <= kMaxEscapes; });
  }
  return enclosed | (candidates & near_border);
}

}  // namespace texkiln::rays
