#pragma once

#include "gltf/texture_info.h"

namespace texkiln::gltf {

inline constexpr const char* kSpecularGlossiness = "KHR_materials_pbrSpecularGlossiness";

/// Returns whether `source` has the specular-glossiness extension and no usable metallic-roughness fallback.
bool needs_conversion(const tinygltf::Model& model, const tinygltf::Material& source);

/// Sets the base colour, metallic and roughness of `material` from the extension, and appends the converted images to
/// `scene`. Throws InputError.
void convert_specular_glossiness(const tinygltf::Material& source, TextureReader& textures, Scene& scene,
                                 Material& material);

}  // namespace texkiln::gltf
