// The built-in maps of materials and geometry, and those of their kernels that other targets reuse.
#pragma once

#include <limits>
#include <vector>

#include "runtime/shading_batch.h"

namespace texkiln {

/// Each entry NAME stands for a function `Map make_NAME_map()`. The help lists the maps in this order.
// clang-format off
#define TEXKILN_MATERIAL_MAPS(MAP) \
  MAP(base_color) \
  MAP(metallic) \
  MAP(roughness) \
  MAP(emissive) \
  MAP(orm) \
  MAP(normal) \
  MAP(world_normal) \
  MAP(position) \
  MAP(uv) \
  MAP(vertex_color) \
  MAP(mask) \
  MAP(color_id) \
  MAP(material_id) \
  MAP(object_id) \
  MAP(triangle_id)
// clang-format on
#define TEXKILN_DECLARE_MAP(name) Map make_##name##_map();
TEXKILN_MATERIAL_MAPS(TEXKILN_DECLARE_MAP)

/// Returns the internal map of transmission, roughness and metalness.
Map make_scattering_map();

/// A value for Map::greatest.
inline double get_infinite_maximum(const Scene& /*scene*/) { return std::numeric_limits<double>::infinity(); }

Channels shade_base_color(ShadingBatch& batch, Depth depth);
Channels shade_emissive(ShadingBatch& batch, Depth depth);
Channels shade_triangle_id(ShadingBatch& batch, Depth depth);
/// Returns the world-space normal after normal mapping.
Channels shade_mapped_normal(ShadingBatch& batch, Depth depth);
/// Transforms the directions `world` to the tangent space of the baked UV set, as the normal map stores them.
Channels world_to_tangent_space(ShadingBatch& batch, const Channels& world);
/// Inverts the y of a tangent-space `normal` under BakeOptions::directx_normals.
Channels apply_green_convention(ShadingBatch& batch, Channels normal);

/// Builds the tangents that shade_mapped_normal() reads.
void prepare_normal_texture_tangents(const PrepareContext& context);

std::vector<TextureUse> get_base_color_textures(const Material& material);
std::vector<TextureUse> get_emissive_textures(const Material& material);
std::vector<TextureUse> get_normal_textures(const Material& material);

}  // namespace texkiln
