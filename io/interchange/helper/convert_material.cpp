#include "convert_material.h"

#include <assimp/commonMetaData.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "obj/conventions.h"

namespace texkiln::interchange {
namespace {

template <typename Value>
Value get_property(const aiMaterial& material, const char* key, unsigned type, unsigned index, const Value& fallback) {
  Value value = fallback;
  return material.Get(key, type, index, value) == AI_SUCCESS ? value : fallback;
}

Wrap convert_wrap(int mode) {
  return mode == aiTextureMapMode_Clamp    ? Wrap::kClamp
         : mode == aiTextureMapMode_Mirror ? Wrap::kMirror
                                           : Wrap::kRepeat;
}

/// `name` is "*INDEX", or the file name of an image that another texture embeds.
std::optional<std::uint32_t> find_embedded_image(const aiScene& scene, const aiString& name) {
  for (std::uint32_t index = 0; index < scene.mNumTextures; ++index) {
    if (scene.mTextures[index]->mFilename == name) return index;
  }
  if (std::uint32_t index = 0;
      name.data[0] == '*' && std::from_chars(name.data + 1, name.data + name.length, index).ec == std::errc{})
    return index;
  return std::nullopt;
}

/// Converts the texture of the first of `types` that has one.
SourceTexture convert_texture(const aiScene& scene, const aiMaterial& material,
                              std::initializer_list<aiTextureType> types) {
  const auto* const match = std::ranges::find_if(types, [&](auto type) { return material.GetTextureCount(type) != 0; });
  if (match == types.end()) return {};
  const aiTextureType type = *match;
  const aiString name = get_property(material, AI_MATKEY_TEXTURE(type, 0), aiString());
  SourceTexture texture = {name.C_Str(), find_embedded_image(scene, name)};
  if (texture.embedded_image && *texture.embedded_image < scene.mNumTextures)
    texture.name = scene.mTextures[*texture.embedded_image]->mFilename.C_Str();
  if (texture.embedded_image && texture.name.empty()) texture.name = "embedded";

  TextureRef& mapping = texture.mapping;
  mapping.uv_set = get_property(material, AI_MATKEY_UVWSRC(type, 0), 0);
  mapping.sampler.wrap_u = convert_wrap(get_property(material, AI_MATKEY_MAPPINGMODE_U(type, 0), 0));
  mapping.sampler.wrap_v = convert_wrap(get_property(material, AI_MATKEY_MAPPINGMODE_V(type, 0), 0));
  const aiUVTransform transform = get_property(material, AI_MATKEY_UVTRANSFORM(type, 0), aiUVTransform());
  mapping.transform = obj::convert_uv_transform({transform.mScaling.x, transform.mScaling.y},
                                                {transform.mTranslation.x, transform.mTranslation.y});
  if (transform.mRotation != 0) texture.unsupported_feature = "a rotation";
  if (material.GetTextureCount(type) > 1) texture.unsupported_feature = "more than one layer";
  if (mapping.uv_set < 0 || mapping.uv_set >= kMaxUvSets) {
    texture.unsupported_feature = "UV set " + std::to_string(mapping.uv_set);
    mapping.uv_set = 0;
  }
  return texture;
}

float convert_roughness(const aiMaterial& source, Format format) {
  // For FBX, assimp inverts Blender's exponent = 100 (1 - roughness)^2 unless the material has a roughness.
  if (format == Format::kFbx) return get_property(source, AI_MATKEY_ROUGHNESS_FACTOR, 1.0F);
  const int model = get_property(source, AI_MATKEY_SHADING_MODEL, 0);
  if (model != aiShadingMode_Phong && model != aiShadingMode_Blinn) return 1;
  return obj::convert_exponent_to_roughness(get_property(source, AI_MATKEY_SHININESS, 0.0F));
}

}  // namespace

bool is_from_blender(const aiScene& scene) {
  aiString generator;
  return scene.mMetaData != nullptr && scene.mMetaData->Get(AI_METADATA_SOURCE_GENERATOR, generator) &&
         std::string_view(generator.C_Str()).starts_with("Blender");
}

SourceMaterial convert_material(const aiScene& scene, const aiMaterial& source, Format format) {
  const bool uses_blender_convention = is_from_blender(scene);
  const aiColor3D diffuse = get_property(source, AI_MATKEY_COLOR_DIFFUSE, aiColor3D(1));
  const aiColor3D color = get_property(source, AI_MATKEY_BASE_COLOR, diffuse);
  const aiColor3D emissive = get_property(source, AI_MATKEY_COLOR_EMISSIVE, aiColor3D(0));
  float alpha = std::clamp(get_property(source, AI_MATKEY_OPACITY, 1.0F), 0.0F, 1.0F);
  // Several exporters invert transparency, and write 0 for an opaque material.
  if (alpha == 0 && !uses_blender_convention) alpha = 1;
  const float roughness = convert_roughness(source, format);
  SourceMaterial material = {
      .name = source.GetName().C_Str(),
      .base_color = {color.r, color.g, color.b, alpha},
      .emissive = {emissive.r, emissive.g, emissive.b},
      .metallic = uses_blender_convention ? get_property(source, AI_MATKEY_REFLECTIVITY, 0.0F)
                                          : get_property(source, AI_MATKEY_METALLIC_FACTOR, 0.0F),
      .roughness = std::isnan(roughness) ? 1 : roughness,
      .normal_scale = uses_blender_convention ? get_property(source, AI_MATKEY_BUMPSCALING, 1.0F) : 1,
      .double_sided = get_property(source, AI_MATKEY_TWOSIDED, 0) != 0};

  auto& textures = material.textures;
  textures[kBaseColor] = convert_texture(scene, source, {aiTextureType_BASE_COLOR, aiTextureType_DIFFUSE});
  textures[kOpacity] = convert_texture(scene, source, {aiTextureType_OPACITY});
  textures[kEmissive] = convert_texture(scene, source, {aiTextureType_EMISSION_COLOR, aiTextureType_EMISSIVE});
  textures[kMetallic] = convert_texture(scene, source, {aiTextureType_METALNESS});
  textures[kRoughness] = convert_texture(
      scene, source, {uses_blender_convention ? aiTextureType_SHININESS : aiTextureType_DIFFUSE_ROUGHNESS});
  // assimp reports Collada's <bump>, which may be a height map, as a normal map.
  textures[format == Format::kFbx ? kNormal : kBump] = convert_texture(scene, source, {aiTextureType_NORMALS});
  if (format == Format::kFbx)
    textures[kBump] = convert_texture(scene, source, {aiTextureType_NORMAL_CAMERA, aiTextureType_HEIGHT});
  return material;
}

}  // namespace texkiln::interchange
