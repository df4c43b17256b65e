#include "material/material_maps.h"
#include "runtime/channel_math.h"

namespace texkiln {

std::vector<TextureUse> get_base_color_textures(const Material& material) {
  std::vector<TextureUse> uses;
  if (material.base_color_texture) uses.push_back({*material.base_color_texture, true});
  if (material.opacity_texture && material.alpha_mode != AlphaMode::kOpaque)
    uses.push_back({*material.opacity_texture});
  return uses;
}

// Alpha is 1 for an opaque material, regardless of its texture. A MASK material keeps its alpha for alpha testing.
Channels shade_base_color(ShadingBatch& batch, Depth /*depth*/) {
  const Material& material = batch.get_material();
  const bool is_opaque = material.alpha_mode == AlphaMode::kOpaque;
  const std::array factor = {material.base_color.x, material.base_color.y, material.base_color.z,
                             material.base_color.w};
  Channels color{};
  for (int k = 0; k < (is_opaque ? 3 : 4); ++k) {
    color[k] = material.base_color_texture
                   ? scale_and_offset(batch, batch.sample_texture({*material.base_color_texture, true})[k], factor[k])
                   : make_constant_channel(batch, factor[k]);
    if (!batch.scene_cache.scene.mesh.colors.empty())
      color[k] = multiply_channels(batch, color[k], batch.interpolate_color()[k]);
  }
  if (is_opaque) {
    color[3] = make_constant_channel(batch, 1);
  } else if (material.opacity_texture) {
    const TextureUse opacity = {*material.opacity_texture};
    const Channels values = batch.sample_texture(opacity);
    color[3] =
        multiply_channels(batch, color[3], values[batch.get_texture(opacity, Texture::kMaxLevels).has_alpha() ? 3 : 0]);
  }
  return color;
}

Map make_base_color_map() {
  return {.name = "basecolor",
          .description = "base colour and alpha, vertex colour included",
          .channels = 4,
          .kind = MapKind::kColor,
          .shade = shade_base_color,
          .textures = get_base_color_textures,
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kBaseColor};
}

}  // namespace texkiln
