// Maps that are an interpolated vertex attribute.
#include "material/material_maps.h"
#include "runtime/channel_math.h"

namespace texkiln {
namespace {

Channels shade_world_normal(ShadingBatch& batch, Depth /*depth*/) { return batch.interpolate_normal(); }

Channels shade_vertex_color(ShadingBatch& batch, Depth /*depth*/) { return batch.interpolate_color(); }

Channels shade_uv(ShadingBatch& batch, Depth /*depth*/) {
  const Channels uv = batch.interpolate_uv(batch.scene_cache.uv_set);
  return {uv[0], uv[1], make_constant_channel(batch, 0)};
}

Channels shade_position(ShadingBatch& batch, Depth depth) {
  if (!is_integer(depth)) return batch.compute_world_position();
  const Channels position = batch.interpolate_position();
  const auto normalize_axis = [&](int k, float low, float high) {
    return subtract_and_scale(batch, position[k], low, high > low ? 1 / (high - low) : 0);
  };
  const auto& [low, high] = batch.scene_cache.get_scene_bounds();
  return {normalize_axis(0, low.x, high.x), normalize_axis(1, low.y, high.y), normalize_axis(2, low.z, high.z)};
}

}  // namespace

Map make_world_normal_map() {
  return {.name = "world-normal",
          .description = "the interpolated vertex normal",
          .kind = MapKind::kDirection,
          .shade = shade_world_normal,
          .needed = Map::kNormals,
          .semantic = MapSemantic::kWorldNormal};
}

Map make_position_map() {
  return {.name = "position",
          .description = "world position: raw in float formats, else scaled to the scene's bounds",
          .shade = shade_position,
          .greatest = get_infinite_maximum,
          .needed = Map::kBounds,
          .semantic = MapSemantic::kPosition};
}

Map make_uv_map() {
  return {.name = "uv",
          .description = "the baked UVs, in R and G",
          .shade = shade_uv,
          .greatest = get_infinite_maximum,
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kUv,
          .stitching = Stitching::kNever};
}

Map make_vertex_color_map() {
  return {.name = "vertex-color",
          .description = "vertex colour and alpha",
          .channels = 4,
          .kind = MapKind::kColor,
          .shade = shade_vertex_color,
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kVertexColor};
}

}  // namespace texkiln
