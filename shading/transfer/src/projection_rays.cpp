// How SurfaceProjector searches along a line.
#include "atlas/select_submeshes.h"
#include "transfer/surface_projector.h"

namespace texkiln::rays {

void SurfaceProjector::build_low_bvh(const AtlasOptions& atlas) {
  std::vector<std::uint32_t> faces;
  for (const std::uint32_t index : select_submeshes(low_, atlas))
    faces.append_range(std::views::iota(low_.parts[index].first_triangle, low_.parts[index].end_triangle()));
  low_bvh_ = build_bvh(faces.size(), [&](std::uint32_t index) {
    const std::uint32_t face = faces[index];
    return BvhTriangle{gather_corners(low_.mesh.positions, low_.mesh.triangles[face]), facets_[face].normal, face, 0};
  });
}

bool SurfaceProjector::is_match(const ProjectionLine& line, const RayTracingScene& scene, std::uint32_t face) const {
  const RayTracingScene::Geometry& geometry = scene.get_geometry(face);
  return geometry.model == 0 && (high_match_ids_.empty() || line.match_id == high_match_ids_[geometry.submesh->object]);
}

Lanes<float> SurfaceProjector::find_height_limits(const Lanes<ProjectionLine>& lines, LaneMask lanes) const {
  Lanes<float> limits;
  limits.fill(kInfinity);
  if (!low_bvh_) return limits;
  RayPacket packet = {.lanes = lanes};
  for_each_bit(lanes, [&](int lane) {
    const ProjectionLine& line = lines[lane];
    packet.set_ray(lane, line.point + line.direction * line.clearance, line.direction,
                   2 * std::max(retry_distance_, exit_distance_));
  });
  const auto has_same_name = [&](const RayPacket&, int lane, std::uint32_t face, Vec2, float) {
    return low_match_ids_[low_.parts[find_submesh_index(low_, face)].object] == lines[lane].match_id;
  };
  HitPacket hits;
  const HitFilter filter = {std::cref(has_same_name), !low_match_ids_.empty()};
  for_each_bit(trace_stream(*low_bvh_, std::array{&std::as_const(packet)}, filter, &hits, high_.simd)[0],
               [&](int lane) { limits[lane] = lines[lane].clearance + hits.distance[lane] / 2; });
  return limits;
}

LaneMask SurfaceProjector::search_inwards(RayTracer& tracer, const Lanes<ProjectionLine>& lines, LaneMask lanes,
                                          const Lanes<float>& limits, Lanes<float>& start_heights,
                                          HitPacket& hits) const {
  RayPacket packet = {.lanes = lanes, .cull_back_faces = true};
  const auto accept_hit = [&](int lane, std::uint32_t face) { return is_match(lines[lane], tracer.scene, face); };
  const float growth = is_source_ ? 2.5F : 1.3F;
  for (float distance = initial_distance_; packet.lanes != 0; distance = std::min(distance * growth, retry_distance_)) {
    for_each_bit(packet.lanes, [&](int lane) {
      const ProjectionLine& line = lines[lane];
      start_heights[lane] = line.cage_distance.value_or(std::min(distance, limits[lane]));
      packet.set_ray(lane, line.point + line.direction * start_heights[lane], -line.direction,
                     start_heights[lane] + distance);
    });
    packet.lanes &= ~tracer.find_closest_hit_if(packet, hits, accept_hit, !is_source_);
    if (!(distance < retry_distance_)) break;
  }
  for_each_bit(lanes & ~packet.lanes,
               [&](int lane) { hits.distance[lane] = start_heights[lane] - hits.distance[lane]; });
  return lanes & ~packet.lanes;
}

LaneMask SurfaceProjector::search_outwards(RayTracer& tracer, const Lanes<ProjectionLine>& lines, LaneMask lanes,
                                           const Lanes<float>& limits, Lanes<float> start_heights,
                                           HitPacket& hits) const {
  constexpr int kMaxNestedSolids = 4;
  LaneMask moved = 0;
  for (int depth = 0; depth < kMaxNestedSolids && lanes != 0; ++depth) {
    RayPacket packet;
    packet.lanes = filter_lanes(lanes, [&](int lane) {
      const ProjectionLine& line = lines[lane];
      packet.set_ray(lane, line.point + line.direction * start_heights[lane], line.direction,
                     std::min(exit_distance_, limits[lane]) - start_heights[lane]);
      return packet.t_max[lane] > 0;
    });
    HitPacket exits, walls;
    const auto find_back_faces = [&](HitPacket& found) {
      const auto accept_hit = [&](int lane, std::uint32_t face) { return is_match(lines[lane], tracer.scene, face); };
      return filter_lanes(tracer.find_closest_hit_if(packet, found, accept_hit), [&](int lane) {
        return dot(tracer.scene.get_facet(found.face[lane]).normal, packet.direction[lane]) > 0;
      });
    };
    packet.lanes = find_back_faces(exits);
    // Unlike an open sheet of another part, a solid has walls too.
    for_each_bit(packet.lanes, [&](int lane) {
      packet.set_ray(lane, packet.origin[lane], tangent_to_world(lines[lane].direction, {0.8F, 0.6F}), kInfinity);
    });
    lanes = find_back_faces(walls);
    for_each_bit(lanes, [&](int lane) {
      hits.face[lane] = exits.face[lane], hits.u[lane] = exits.u[lane], hits.v[lane] = exits.v[lane];
      hits.distance[lane] = start_heights[lane] + exits.distance[lane];
      start_heights[lane] = hits.distance[lane] + lines[lane].clearance;
    });
    moved |= lanes;
  }
  return moved;
}

LaneMask SurfaceProjector::cast_rays(RayTracer& tracer, const Lanes<ProjectionLine>& lines, LaneMask lanes,
                                     HitPacket& hits) const {
  Lanes<float> limits = find_height_limits(lines, lanes), start_heights{};
  LaneMask found = search_inwards(tracer, lines, lanes, limits, start_heights, hits);
  if (!low_bvh_) return found;
  found |= search_outwards(tracer, lines, lanes, limits, start_heights, hits);
  // The high-poly model may fill a groove of the low-poly one.
  const LaneMask limited = filter_lanes(lanes & ~found, [&](int lane) { return limits[lane] < retry_distance_; });
  limits.fill(kInfinity);
  return found | search_inwards(tracer, lines, limited, limits, start_heights, hits);
}

}  // namespace texkiln::rays
