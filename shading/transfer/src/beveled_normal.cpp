// Rounds hard edges by bending normals towards those of the adjacent faces. It casts no rays, so it has no noise.
#include "beveled_normal.h"

#include "bvh/facet.h"
#include "geometry/mesh_adjacency.h"
#include "material/material_maps.h"
#include "texkiln/bake_options.h"
#include "transfer/nearby_edges.h"

namespace texkiln::rays {
namespace {

Vec3 get_corner_normal(const Mesh& mesh, std::uint32_t corner, std::uint32_t offset) {
  return mesh.normals[get_corner_vertex(mesh.triangles, corner, offset)];
}

void prepare_detail_normal(const PrepareContext& context) {
  prepare_normal_texture_tangents(context);
  std::shared_ptr<NearbyEdges>& edges = context.scene_cache.shared.hard_edges;
  if (edges || !context.options.rays.bevel_radius) return;
  const Mesh& mesh = context.scene_cache.scene.mesh;
  const auto is_hard = [&](std::uint32_t edge, std::uint32_t twin) {
    constexpr float kMaxCosine = 0.996F;  // 5 degrees.
    return std::min(dot(get_corner_normal(mesh, edge, 0), get_corner_normal(mesh, twin, 1)),
                    dot(get_corner_normal(mesh, edge, 1), get_corner_normal(mesh, twin, 0))) < kMaxCosine;
  };
  edges = std::make_shared<NearbyEdges>(context.scene_cache.scene, *context.options.rays.bevel_radius, is_hard);
}

/// Returns the sum of the adjacent faces' normals, weighted by proximity. On an edge, both sides get the bisector.
Vec3 sum_adjacent_normals(const Mesh& mesh, std::span<const NearbyEdges::Match> matches) {
  std::array<Vec3, NearbyEdges::kMaxEdgeCount> normals;
  for (std::size_t k = 0; const auto& [twin, fraction, proximity] : matches)
    normals[k++] =
        normalize_or(get_corner_normal(mesh, twin, 0) * (1 - fraction) + get_corner_normal(mesh, twin, 1) * fraction);
  const auto get_priority = [&](std::size_t k) {
    return square(square(square(square(matches[k].proximity)))) + 1e-30F;
  };
  Vec3 sum;
  for (std::size_t k = 0; k < matches.size(); ++k) {
    // The segments of one crease share a single weight, most of which goes to the nearest.
    float crease_priority = 1e-30F;
    for (std::size_t other = 0; other < matches.size(); ++other)
      crease_priority += get_priority(other) * std::clamp(4 * dot(normals[k], normals[other]) - 2, 0.0F, 1.0F);
    sum += normals[k] * (matches[k].proximity * get_priority(k) / crease_priority);
  }
  return sum;
}

Channels shade_detail_normal(ShadingBatch& batch, Depth depth) {
  const Channels mapped = shade_mapped_normal(batch, depth);
  const NearbyEdges* const edges = batch.scene_cache.shared.hard_edges.get();
  if (edges == nullptr) return mapped;
  static constexpr ThreadSlot<ShadingBatch::SurfacePoints> kSlot;
  ShadingBatch::SurfacePoints& points = batch.get_thread_state(kSlot);
  batch.compute_surface_points(points);
  const Mesh& mesh = batch.scene_cache.scene.mesh;
  const std::array out = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel()};
  std::array<NearbyEdges::Match, NearbyEdges::kMaxEdgeCount> matches{};
  for (int entry = 0; entry < batch.get_blocks().count; ++entry) {
    for_each_bit(batch.get_blocks().lanes[entry], [&](int lane) {
      const int i = entry * kPacketWidth + lane;
      const Corners corners = gather_corners(mesh.positions, mesh.triangles[points.triangles[i]]);
      const int count =
          edges->find_edges(points.triangles[i], interpolate_corners(corners, points.barycentrics[i]), matches);
      Vec3 normal = {mapped[0][i], mapped[1][i], mapped[2][i]};
      if (count > 0)
        normal =
            normalize_or(normalize_or(normal) + sum_adjacent_normals(mesh, std::span(matches).first(count)), normal);
      out[0][i] = normal.x, out[1][i] = normal.y, out[2][i] = normal.z;
    });
  }
  return {out[0], out[1], out[2]};
}

}  // namespace

const Map& get_detail_normal_map() {
  static const Map map = {.name = "normal",
                          .shade = shade_detail_normal,
                          .textures = get_normal_textures,
                          .prepare = prepare_detail_normal};
  return map;
}

}  // namespace texkiln::rays

const texkiln::Map& texkiln::get_beveled_normal_map() {
  static const Map map = [] {
    Map result = make_normal_map();
    result.shade = [](ShadingBatch& batch, Depth depth) {
      return world_to_tangent_space(batch, rays::shade_detail_normal(batch, depth));
    };
    result.prepare = [](const PrepareContext& context) {
      rays::prepare_detail_normal(context);
      context.scene_cache.prepare_tangents(context.uv_set);
    };
    result.needed = Map::kNormals | Map::kTangents | Map::kRays;  // Only the CPU has it.
    return result;
  }();
  return map;
}
