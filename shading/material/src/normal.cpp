// The material's normal map, in the tangent space of the baked UV set.
#include "material/material_maps.h"
#include "runtime/channel_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "normal.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

// MikkTSpace decodes a normal as x * T + y * B + z * N, with interpolated T and N and B = sign * cross(N, T). That
// frame is not orthonormal, so encoding needs its inverse, not its transpose; the adjugate suffices, as length is
// irrelevant.
Channels apply_tangent_frame(ShadingBatch& batch, const Channels& values, int uv_set, bool to_world) {
  const Channels normals = batch.interpolate_normal(), tangents = batch.interpolate_tangent(uv_set);
  const std::array<float*, 3> out = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel()};
  for (int i = 0; i < batch.get_blocks().get_value_count(); i += kLanes) {
    const Floats3 v = load3(values, i), n = load3(normals, i), t = load3(tangents, i);
    // Also the sign of the determinant.
    const Floats sign = hn::IfThenElse(load(tangents[3] + i) < splat(0), splat(-1), splat(1));
    const Floats3 b = cross(n, t) * sign;
    const Floats3 result = to_world ? t * v.x + b * v.y + n * v.z
                                    : Floats3{dot(v, cross(b, n)), dot(v, cross(n, t)), dot(v, cross(t, b))} * sign;
    store(result.x, out[0] + i), store(result.y, out[1] + i), store(result.z, out[2] + i);
  }
  return {out[0], out[1], out[2]};
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {
namespace {

HWY_EXPORT(apply_tangent_frame);

/// Returns the normals in the tangent space of the texture's UV set.
Channels sample_normal_texture(ShadingBatch& batch) {
  const Material& material = batch.get_material();
  const Channels encoded = batch.sample_texture({*material.normal_texture});
  const float scale = material.normal_scale;
  return {scale_and_offset(batch, encoded[0], 2 * scale, -scale),
          scale_and_offset(batch, encoded[1], 2 * scale, -scale), scale_and_offset(batch, encoded[2], 2, -1)};
}

}  // namespace

Channels apply_green_convention(ShadingBatch& batch, Channels normal) {
  if (batch.scene_cache.directx_normals) normal[1] = scale_and_offset(batch, normal[1], -1);
  return normal;
}

std::vector<TextureUse> get_normal_textures(const Material& material) {
  if (!material.normal_texture) return {};
  return {{*material.normal_texture}};
}

void prepare_normal_texture_tangents(const PrepareContext& context) {
  const Scene& scene = context.scene_cache.scene;
  for (const std::uint32_t submesh : context.submeshes) {
    if (const std::optional<TextureRef>& texture = scene.materials[scene.parts[submesh].material].normal_texture)
      context.scene_cache.prepare_tangents(texture->uv_set);
  }
}

Channels shade_mapped_normal(ShadingBatch& batch, Depth /*depth*/) {
  const std::optional<TextureRef>& texture = batch.get_material().normal_texture;
  if (!texture) return batch.interpolate_normal();
  return TEXKILN_KERNEL(apply_tangent_frame, batch.scene_cache.simd)(batch, sample_normal_texture(batch),
                                                                     texture->uv_set, true);
}

Channels world_to_tangent_space(ShadingBatch& batch, const Channels& world) {
  const SceneCache& scene_cache = batch.scene_cache;
  return apply_green_convention(
      batch, TEXKILN_KERNEL(apply_tangent_frame, scene_cache.simd)(batch, world, scene_cache.uv_set, false));
}

static Channels shade_normal(ShadingBatch& batch, Depth depth) {
  const std::optional<TextureRef>& texture = batch.get_material().normal_texture;
  if (!texture)
    return {make_constant_channel(batch, 0), make_constant_channel(batch, 0), make_constant_channel(batch, 1)};
  if (texture->uv_set != batch.scene_cache.uv_set)
    return world_to_tangent_space(batch, shade_mapped_normal(batch, depth));
  return apply_green_convention(batch, sample_normal_texture(batch));
}

Map make_normal_map() {
  return {.name = "normal",
          .description = "the material's normal map, in the tangent space of the baked UVs",
          .kind = MapKind::kDirection,
          .shade = shade_normal,
          .textures = get_normal_textures,
          .needed = Map::kNormals | Map::kTangents | Map::kSameForInstances,
          .semantic = MapSemantic::kNormal};
}

}  // namespace texkiln
#endif
