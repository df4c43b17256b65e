#include <algorithm>

#include "material/material_maps.h"
#include "runtime/channel_math.h"

namespace texkiln {

std::vector<TextureUse> get_emissive_textures(const Material& material) {
  if (!material.emissive_texture) return {};
  return {{*material.emissive_texture, true}};
}

static double compute_max_emissive(const Scene& scene) {
  float max_factor = 0;
  for (const Submesh& part : scene.parts) {
    const Vec3 factor = scene.materials[part.material].emissive;
    max_factor = std::max({max_factor, factor.x, factor.y, factor.z});
  }
  return max_factor;
}

Channels shade_emissive(ShadingBatch& batch, Depth /*depth*/) {
  const Material& material = batch.get_material();
  const auto shade_channel = [&](int k, float factor) {
    if (!material.emissive_texture) return make_constant_channel(batch, factor);
    return scale_and_offset(batch, batch.sample_texture({*material.emissive_texture, true})[k], factor);
  };
  return {shade_channel(0, material.emissive.x), shade_channel(1, material.emissive.y),
          shade_channel(2, material.emissive.z)};
}

Map make_emissive_map() {
  return {.name = "emissive",
          .description = "emitted light, strength included",
          .kind = MapKind::kColor,
          .shade = shade_emissive,
          .textures = get_emissive_textures,
          .greatest = compute_max_emissive,
          .needed = Map::kSameForInstances,
          .semantic = MapSemantic::kEmissive};
}

}  // namespace texkiln
