// The maps of scalar material inputs, separate and packed.
#include "material/material_maps.h"
#include "runtime/channel_math.h"

namespace texkiln {
namespace {

std::vector<TextureUse> collect_textures(std::initializer_list<std::optional<ChannelRef>> sources) {
  std::vector<TextureUse> uses;
  for (const std::optional<ChannelRef>& source : sources) {
    if (source) uses.push_back({source->texture});
  }
  return uses;
}

/// Returns sample * scale + offset. A missing texture samples as 1.
const float* sample_channel(ShadingBatch& batch, const std::optional<ChannelRef>& source, float scale,
                            float offset = 0) {
  if (!source) return make_constant_channel(batch, scale + offset);
  return scale_and_offset(batch, batch.sample_texture({source->texture})[source->channel], scale, offset);
}

std::vector<TextureUse> get_orm_textures(const Material& material) {
  return collect_textures({material.occlusion_texture, material.roughness_texture, material.metallic_texture});
}

Channels shade_metallic(ShadingBatch& batch, Depth /*depth*/) {
  return {sample_channel(batch, batch.get_material().metallic_texture, batch.get_material().metallic)};
}

Channels shade_roughness(ShadingBatch& batch, Depth /*depth*/) {
  return {sample_channel(batch, batch.get_material().roughness_texture, batch.get_material().roughness)};
}

Channels shade_orm(ShadingBatch& batch, Depth depth) {
  const Material& material = batch.get_material();
  const float strength = material.occlusion_texture ? material.occlusion_strength : 0;
  return {sample_channel(batch, material.occlusion_texture, strength, 1 - strength), shade_roughness(batch, depth)[0],
          shade_metallic(batch, depth)[0]};
}

std::vector<TextureUse> get_scattering_textures(const Material& material) {
  return collect_textures({material.transmission_texture, material.roughness_texture, material.metallic_texture});
}

Channels shade_scattering(ShadingBatch& batch, Depth depth) {
  const Material& material = batch.get_material();
  return {sample_channel(batch, material.transmission_texture, material.transmission), shade_roughness(batch, depth)[0],
          shade_metallic(batch, depth)[0]};
}

}  // namespace

Map make_scattering_map() { return {.name = "light", .shade = shade_scattering, .textures = get_scattering_textures}; }

Map make_metallic_map() {
  return {.name = "metallic",
          .description = "the material's metalness",
          .channels = 1,
          .shade = shade_metallic,
          .textures = [](const Material& material) { return collect_textures({material.metallic_texture}); },
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kMetallic};
}

Map make_roughness_map() {
  return {.name = "roughness",
          .description = "the material's roughness",
          .channels = 1,
          .shade = shade_roughness,
          .textures = [](const Material& material) { return collect_textures({material.roughness_texture}); },
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kRoughness};
}

Map make_orm_map() {
  return {.name = "orm",
          .description = "occlusion, roughness and metallic, in R, G and B",
          .shade = shade_orm,
          .textures = get_orm_textures,
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kOrm};
}

}  // namespace texkiln
