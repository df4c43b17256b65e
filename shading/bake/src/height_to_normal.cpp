// The differences come from the shader, on the plane of each texel's own triangle, so UV seams do not show.
#include "height_to_normal.h"

#include "material/material_maps.h"

namespace texkiln {
namespace {

Channels shade_bump(ShadingBatch& batch, BoundShader& shader, std::size_t output) {
  const auto shade_height = [&](Vec2 shift) { return shader.shade_shifted(batch, shift)[output][0]; };
  const float *const left = shade_height({-0.5F, 0}), *const right = shade_height({0.5F, 0});
  const float *const top = shade_height({0, -0.5F}), *const bottom = shade_height({0, 0.5F});
  const Channels normals = batch.interpolate_normal(), steps_x = batch.interpolate_position(Derivative::kX),
                 steps_y = batch.interpolate_position(Derivative::kY);
  const std::array out = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel()};
  for (int i = 0; i < batch.get_blocks().get_value_count(); ++i) {
    const auto load = [i](const Channels& values) { return Double3{values[0][i], values[1][i], values[2][i]}; };
    const Double3 normal = normalize(load(normals));
    // The dual basis of the two steps turns the differences into the surface gradient.
    const Double3 dual_x = cross(load(steps_y), normal), dual_y = cross(normal, load(steps_x));
    const double area = dot(load(steps_x), dual_x);
    const Double3 gradient =
        (dual_x * (right[i] - left[i]) + dual_y * (bottom[i] - top[i])) * (area != 0 ? 1 / area : 0);
    const Vec3 bumped = to_float(normalize(normal - gradient));
    out[0][i] = bumped.x, out[1][i] = bumped.y, out[2][i] = bumped.z;
  }
  return world_to_tangent_space(batch, {out[0], out[1], out[2]});
}

}  // namespace

Map make_normal_map_from_height(BoundShader& shader, const Map& height) {
  return {.name = "normal",
          .description = "the slope of " + height.name,
          .kind = MapKind::kDirection,
          .shade =
              [&shader, shade_center = height.shade, output = height.shader_output->index](ShadingBatch& batch,
                                                                                           Depth depth) {
                shade_center(batch, depth);  // It marks the discarded texels.
                return shade_bump(batch, shader, output);
              },
          .textures = height.textures,
          .needed = static_cast<std::uint16_t>(height.needed | Map::kNormals | Map::kTangents),
          .prepare =
              [prepare_height = height.prepare](const PrepareContext& context) {
                prepare_height(context);
                context.scene_cache.prepare_tangents(context.uv_set);
              }};
}

}  // namespace texkiln
