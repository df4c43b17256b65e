// How SurfaceProjector turns the rays of a low-poly vertex towards a high-poly model that lies far below it.
#include "geometry/mesh_adjacency.h"
#include "raytrace/ray_sampler.h"
#include "transfer/surface_projector.h"

namespace texkiln::rays {

// The mean of the hit directions, weighted by a high inverse power of their distance. Unlike the direction of the
// closest point, it gives the bisector in a concave corner.
Vec3 SurfaceProjector::find_surface_direction(RayTracer& tracer, const ProjectionLine& line) const {
  constexpr int kRayCount = 8 * kPacketWidth;
  const FibonacciLattice lattice(kRayCount, 1U << 31, 0);
  const auto accept_hit = [&](int, std::uint32_t face) { return is_match(line, tracer.scene, face); };
  Double3 sum;
  for (int first = 0; first < kRayCount; first += kPacketWidth) {
    RayPacket packet = {.lanes = kAllLanes, .cull_back_faces = true};
    for (int lane = 0; lane < kPacketWidth; ++lane) {
      const Vec2 u = lattice[first + lane];
      const Vec3 uniform = map_to_hemisphere({u.x * (2 - u.x), u.y});
      packet.set_ray(lane, line.point, local_to_world(-line.direction, uniform), retry_distance_);
    }
    HitPacket hits;
    for_each_bit(tracer.find_closest_hit_if(packet, hits, accept_hit), [&](int lane) {
      const double weight = square(retry_distance_ / std::max(hits.distance[lane], retry_distance_ / 1024));
      sum = sum - to_double(packet.direction[lane]) * (weight * weight);
    });
  }
  return normalize_or(to_float(normalize(sum)), line.direction);
}

void SurfaceProjector::aim_directions() {
  const Mesh& mesh = low_.mesh;
  const auto get_position = [&](std::uint32_t corner, std::uint32_t offset = 0) {
    return mesh.positions[get_corner_vertex(mesh.triangles, corner, offset)];
  };
  // Corners that share a line must still share it afterwards, or a gap opens.
  const UninitializedVector<std::uint32_t> firsts =
      find_first_occurrences(3 * directions_.size(), [&](std::uint32_t corner) {
        const Vec3 p = get_position(corner), d = directions_[corner / 3][corner % 3];
        return to_comparable_bits(p.x, p.y, p.z, d.x, d.y, d.z);
      });
  const auto get_first_corners = [&](std::size_t t) {
    return Triangle{firsts[3 * t], firsts[3 * t + 1], firsts[3 * t + 2]};
  };
  VertexCorners shared_corners(tabulate_in_parallel(directions_.size(), get_first_corners), firsts.size());

  std::vector<Corners> aimed = directions_;
  parallel_for_ranges(firsts.size(), 512, [&](std::size_t begin, std::size_t end) {
    RayTracer tracer(RayTracingScene::get_prepared(high_));
    for (std::uint32_t first = begin; first < end; ++first) {
      if (firsts[first] != first || !is_finite(get_position(first))) continue;
      const std::span<const std::uint32_t> vertex = shared_corners.get_corners(first);
      float edge_length = 0;
      for (const std::uint32_t corner : vertex)
        edge_length += length(get_position(corner, 1) - get_position(corner)) / vertex.size();
      Lanes<ProjectionLine> lines;
      const Vec2 barycentrics = {first % 3 == 1 ? 1.0F : 0, first % 3 == 2 ? 1.0F : 0};
      ProjectionLine& line = lines[0] = make_line(first / 3, barycentrics);
      // Over a shorter distance, the rays of a face do not converge enough to pass by.
      const float min_depth = std::max(edge_length / 8, low_size_ / 256);
      HitPacket hits;
      if (cast_rays(tracer, lines, 1, hits) != 0 && -hits.distance[0] < min_depth) continue;
      // The second hemisphere is centred on the surface, so its rim cuts off no part of that.
      for (int pass = 0; pass < 2; ++pass) line.direction = find_surface_direction(tracer, line);
      for (const std::uint32_t corner : vertex) aimed[corner / 3][corner % 3] = line.direction;
    }
  });
  directions_ = std::move(aimed);
}

}  // namespace texkiln::rays
