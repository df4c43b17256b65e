// A colour for each material or object, from which a paint program selects masks.
#include "material/material_maps.h"

namespace texkiln {
namespace {

/// Hues advance by the golden ratio, and every three a dimmer or paler set follows, so that any few differ clearly.
float compute_palette_component(std::uint32_t index, int channel) {
  const float hue = static_cast<float>((index * 0x9E3779B9U + (3 - channel) * 0x55555555U) >> 8) * 0x1p-24F;
  const float saturated = std::clamp(std::abs(6 * hue - 3) - 1, 0.0F, 1.0F);
  const float encoded = std::array{saturated, 0.6F * saturated, 0.5F + 0.5F * saturated}[index / 3 % 3];
  return encoded * encoded;
}

Channels shade_color_id(ShadingBatch& batch, Depth /*depth*/) {
  const Scene& scene = batch.scene_cache.scene;
  const bool has_one_material =
      std::ranges::adjacent_find(scene.parts, std::not_equal_to(), &Submesh::material) == scene.parts.end();
  Channels channels{};
  for (int k = 0; k < 3; ++k) {
    channels[k] = batch.compute_flat_attribute([&](std::uint32_t triangle) {
      const Submesh& part = scene.parts[find_submesh_index(scene, triangle)];
      return compute_palette_component(has_one_material ? part.object : part.material, k);
    });
  }
  return channels;
}

}  // namespace

Map make_color_id_map() {
  return {.name = "color-id",
          .description = "a distinct colour for each material; for each object if there is only one",
          .kind = MapKind::kColor,
          .shade = shade_color_id};
}

}  // namespace texkiln
