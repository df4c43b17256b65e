// The attributes, uniforms and textures that a model provides to a user shader, by name.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/maps.h"
#include "texkiln/shader.h"

namespace texkiln {

/// A source for an `in` variable.
struct Attribute {
  enum Kind : std::uint8_t {
    kPosition,
    kNormal,
    kTangent,
    kUv,
    kVertexColor,
    kObjectPosition,
    kObjectNormal,
    kTextureUv,  // The UVs with which a material samples one of its textures, after the UV transform.
    kTraced,     // The built-in map of that name.
    kBitangent,
    kVarying,  // The vertex shader's output `index`.
  };
  std::string name;
  Kind kind = kPosition;
  int component_count = 3;
  int index = 0;  // The UV set, or the index in get_material_textures().
};
std::span<const Attribute> get_builtin_attributes();

/// A source for a uniform.
struct BuiltinUniform {
  std::string_view name;
  int component_count = 1;
  Vec4 (*get_value)(const Material& material, Size image_size) = nullptr;
  bool is_per_material = true;
};
std::span<const BuiltinUniform> get_builtin_uniforms();

/// The coordinate systems of one object in one view. In a bake, the camera's matrices are the identity.
struct Transforms {
  Matrix world_from_object, camera_from_world, clip_from_camera;
  Double3 eye;
};

/// A source for a uniform of a program that has a vertex shader.
struct TransformUniform {
  std::string_view name;
  std::string_view other_names;  // Separated by spaces.
  ShaderType type;
  Matrix (*get_value)(const Transforms& transforms) = nullptr;  // The uniform is its upper left part.
  bool reads_object = false, is_projection = false;
};
std::span<const TransformUniform> get_transform_uniforms();
/// Ignores case, underscores and a gl_ prefix, so that modelViewMatrix is model_view_matrix. Returns null if none
/// matches.
const TransformUniform* find_transform_uniform(std::string_view name);

/// A source for a sampler; its name is STEM_texture.
struct MaterialTexture {
  std::string name;
  std::optional<TextureUse> (*get_texture)(const Material& material) = nullptr;
  Vec4 fallback = {1, 1, 1, 1};  // The sampled value if the material lacks the texture.

  std::string get_stem() const { return name.substr(0, name.rfind('_')); }
  /// Returns a 1x1 image of `fallback`.
  Image make_fallback_image() const;
};
std::span<const MaterialTexture> get_material_textures();

/// Returns each vertex's value in object space; zero if the object's transform is singular.
std::vector<Vec3> compute_object_positions(const Scene& scene);
std::vector<Vec3> compute_object_normals(const Scene& scene);

}  // namespace texkiln
