// Maps transferred from the high-poly model to the low-poly one.
#include "transfer/projected_maps.h"

#include "beveled_normal.h"
#include "material/material_maps.h"
#include "runtime/channel_math.h"
#include "transfer/surface_projector.h"

namespace texkiln::rays {
namespace {

/// Caches the projection hits of one batch for all its maps. One instance per thread.
class ProjectionHitCache {
 public:
  static ProjectionHitCache& get_for_batch(ShadingBatch& batch) {
    static constexpr ThreadSlot<ProjectionHitCache> kSlot;
    ProjectionHitCache& cache = batch.get_thread_state(kSlot, batch);
    if (std::exchange(cache.serial_, batch.get_serial_number()) != batch.get_serial_number()) cache.cast_rays();
    return cache;
  }

  explicit ProjectionHitCache(ShadingBatch& batch)
      : batch_(batch),
        projection_(SurfaceProjector::get_prepared(batch.scene_cache)),
        tracer_(RayTracingScene::get_prepared(projection_.get_high_cache())),
        shader_(projection_.get_high_cache()) {}

  bool has_hit(int index) const { return (hit_lanes_[index / kPacketWidth] >> index % kPacketWidth & 1) != 0; }
  float get_height(int index) const { return heights_[index]; }

  /// Evaluates `map` at the hits. `filled` receives the lanes that have a value, indexed by entry.
  std::array<float*, 4> shade_hits(const Map& map, Depth depth, BlockMasks& filled) {
    const BlockList& list = batch_.get_blocks();
    std::array<float*, 4> out{};
    for (int k = 0; k < map.channels; ++k) out[k] = batch_.allocate_channel();
    filled = hit_lanes_;
    const auto count = static_cast<std::size_t>(list.count);
    shader_.shade_points(map, depth,
                         {{list.blocks.data(), count},
                          {filled.data(), count},
                          faces_.data(),
                          [this](Derivative derivative) { return get_barycentrics(derivative); },
                          batch_.get_location()},
                         out);
    return out;
  }

 private:
  void cast_rays() {
    const BlockList& list = batch_.get_blocks();
    batch_.compute_surface_points(points_);
    has_derivative_ = {};
    for (int entry = 0; entry < list.count; ++entry) {
      Lanes<SurfaceProjector::ProjectionLine> lines;
      for_each_bit(list.lanes[entry], [&](int lane) {
        const std::uint32_t triangle = points_.triangles[entry * kPacketWidth + lane];
        lines[lane] = projection_.make_line(triangle, points_.barycentrics[entry * kPacketWidth + lane]);
      });
      HitPacket hits;
      hit_lanes_[entry] = projection_.cast_rays(tracer_, lines, list.lanes[entry], hits);
      for (int lane = 0, i = entry * kPacketWidth; lane < kPacketWidth; ++lane, ++i) {
        faces_[i] = hits.face[lane], barycentrics_[0][i] = hits.get_barycentrics(lane),
        directions_[i] = lines[lane].direction;
        heights_[i] = hits.distance[lane];
      }
    }
  }

  const Vec2* get_barycentrics(Derivative derivative) {
    const auto slot = static_cast<std::size_t>(derivative);
    if (derivative == Derivative::kNone || std::exchange(has_derivative_[slot], true))
      return barycentrics_[slot].data();
    // Ray differential: the step to the next texel, projected along the ray onto the plane of the hit triangle.
    const Channels steps = batch_.interpolate_position(derivative);
    for (int i = 0; i < batch_.get_blocks().get_value_count(); ++i) {
      barycentrics_[slot][i] = {};
      if (!has_hit(i)) continue;
      const Corners corners = tracer_.scene.get_corners(faces_[i]);
      const Double3 edge1 = to_double(corners[1] - corners[0]), edge2 = to_double(corners[2] - corners[0]);
      const Double3 step_cross = cross(to_double(directions_[i]), {steps[0][i], steps[1][i], steps[2][i]});
      const double determinant = dot(cross(edge1, edge2), to_double(directions_[i]));
      if (determinant == 0) continue;
      const Vec3 delta = to_float(Double3{dot(step_cross, edge2), -dot(step_cross, edge1)} * (1 / determinant));
      barycentrics_[slot][i] = {delta.x, delta.y};
    }
    return barycentrics_[slot].data();
  }

  ShadingBatch& batch_;
  const SurfaceProjector& projection_;
  RayTracer tracer_;
  PointShader shader_;
  std::uint64_t serial_ = 0;
  ShadingBatch::SurfacePoints points_;
  BlockMasks hit_lanes_{};  // By entry.
  std::array<std::uint32_t, kTileTexels> faces_{};
  std::array<std::array<Vec2, kTileTexels>, 3> barycentrics_;  // By Derivative.
  std::array<bool, 3> has_derivative_{};
  std::array<Vec3, kTileTexels> directions_;
  std::array<float, kTileTexels> heights_{};
};

/// Returns the high-poly normal in the low-poly tangent space, or a flat normal where the ray misses.
Channels shade_high_normal(ShadingBatch& batch, Depth depth) {
  BlockMasks filled;
  ProjectionHitCache& cache = ProjectionHitCache::get_for_batch(batch);
  const std::array<float*, 4> world = cache.shade_hits(get_detail_normal_map(), depth, filled);
  const Channels low_normal = batch.interpolate_normal();
  for (int i = 0; i < batch.get_blocks().get_value_count(); ++i) {
    for (int k = 0; k < 3 && !cache.has_hit(i); ++k) world[k][i] = low_normal[k][i];
  }
  return world_to_tangent_space(batch, {world[0], world[1], world[2]});
}

Channels shade_height(ShadingBatch& batch, Depth depth) {
  const ProjectionHitCache& cache = ProjectionHitCache::get_for_batch(batch);
  const float max_distance = SurfaceProjector::get_prepared(batch.scene_cache).get_max_distance();
  float* const heights = batch.allocate_channel();
  for (int i = 0; i < batch.get_blocks().get_value_count(); ++i) {
    // Rounding error must not quantize a coincident surface to 127 instead of 128.
    heights[i] = cache.has_hit(i) && std::abs(cache.get_height(i)) > 0x1p-16F * max_distance ? cache.get_height(i) : 0;
  }
  return {is_integer(depth) ? scale_and_offset(batch, heights, 0.5F / max_distance, 0.5F) : heights};
}

Channels shade_misses(ShadingBatch& batch, Depth /*depth*/) {
  const ProjectionHitCache& cache = ProjectionHitCache::get_for_batch(batch);
  float* const misses = batch.allocate_channel();
  for (int i = 0; i < batch.get_blocks().get_value_count(); ++i) misses[i] = cache.has_hit(i) ? 0 : 1;
  return {misses};
}

constexpr std::uint16_t kTransferFlags = Map::kNormals | Map::kRays | Map::kLowMesh | Map::kHighMesh;

}  // namespace

Map make_projected_map(const Map& map) {
  if (map.needs(Map::kLowMesh)) return map;
  Map result = map;
  result.textures = nullptr;
  result.shader_output.reset();
  result.needed = (map.needed & (Map::kTrials | Map::kLightmapUvs | Map::kClamped)) | Map::kRays | Map::kOwnMask;
  if (map.semantic == MapSemantic::kNormal) {
    result.shade = shade_high_normal;
    result.prepare = [](const PrepareContext& context) {
      SurfaceProjector::get_or_create(context).prepare_map(get_detail_normal_map(), context);
      context.scene_cache.prepare_tangents(context.uv_set);
    };
    return result;
  }
  result.prepare = [&map](const PrepareContext& context) {
    SurfaceProjector::get_or_create(context).prepare_map(map, context);
  };
  result.shade = [&map](ShadingBatch& batch, Depth depth) {
    BlockMasks filled;
    const std::array<float*, 4> out = ProjectionHitCache::get_for_batch(batch).shade_hits(map, depth, filled);
    for (int entry = 0; entry < batch.get_blocks().count; ++entry) batch.mark_unfilled(entry, ~filled[entry]);
    return Channels{out[0], out[1], out[2], out[3]};
  };
  return result;
}

void project_maps(const Scene& low, BakeOptions& options, std::deque<Map>& storage) {
  if (!options.high.scene) return;
  static const Map hit_mask = {.name = "misses", .channels = 1, .kind = MapKind::kMask, .shade = make_mask_map().shade};
  options.maps.push_back({&hit_mask});
  for (MapRequest& request : options.maps) request.map = &storage.emplace_back(make_projected_map(*request.map));
  std::vector<SceneLight>& lights = options.light.lights;
  if (options.high.scene->lights.empty()) lights.insert(lights.end(), low.lights.begin(), low.lights.end());
}

Map make_height_map() {
  return {.name = "height",
          .description = "how far the --high model is above the surface: raw in float formats, else scaled to --reach",
          .channels = 1,
          .shade = shade_height,
          .greatest = get_infinite_maximum,
          .needed = kTransferFlags,
          .prepare = SurfaceProjector::get_or_create};
}

Map make_misses_map() {
  return {.name = "misses",
          .description = "1 where the --high model was not found; never dilated",
          .channels = 1,
          .kind = MapKind::kMask,
          .shade = shade_misses,
          .needed = kTransferFlags,
          .prepare = SurfaceProjector::get_or_create};
}

}  // namespace texkiln::rays
