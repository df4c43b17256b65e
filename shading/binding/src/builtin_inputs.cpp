#include "binding/builtin_inputs.h"

#include <array>
#include <cstring>
#include "base/inverse_transform.h"

namespace texkiln {
namespace {

template <float Material::* kField>
Vec4 get_scalar_field(const Material& material, Size /*image_size*/) {
  return {material.*kField};
}

/// Returns a one-hot mask of the texture channel that holds the value.
template <std::optional<ChannelRef> Material::* kField>
Vec4 get_channel_mask(const Material& material, Size /*image_size*/) {
  const std::optional<ChannelRef>& source = material.*kField;
  std::array<float, 4> mask{};
  mask.at(source ? source->channel : 0) = 1;
  return {mask[0], mask[1], mask[2], mask[3]};
}

template <std::optional<TextureRef> Material::* kField, bool kSrgb>
std::optional<TextureUse> get_texture_field(const Material& material) {
  const std::optional<TextureRef>& ref = material.*kField;
  return ref ? std::optional(TextureUse{*ref, kSrgb}) : std::nullopt;
}

template <std::optional<ChannelRef> Material::* kField>
std::optional<TextureUse> get_channel_texture(const Material& material) {
  const std::optional<ChannelRef>& source = material.*kField;
  return source ? std::optional(TextureUse{source->texture}) : std::nullopt;
}

template <typename InverseTransform>
std::vector<Vec3> to_object_space(const Scene& scene, const std::vector<Vec3>& world, Vec3 origin,
                                  const InverseTransform& inverse_transform) {
  std::vector<Vec3> local(world.size());
  for (const Submesh& submesh : scene.parts) {
    const Matrix& matrix = scene.objects[submesh.object].world_from_object;
    for (const Triangle& triangle :
         std::span(scene.mesh.triangles).subspan(submesh.first_triangle, submesh.triangle_count)) {
      for (const std::uint32_t vertex : triangle) {
        local[vertex] = matrix == Matrix() && origin == Vec3{}
                            ? world[vertex]
                            : to_float(inverse_transform(matrix, to_double(world[vertex]) + to_double(origin)));
      }
    }
  }
  return local;
}

}  // namespace

std::span<const Attribute> get_builtin_attributes() {
  static const std::vector<Attribute> attributes = [] {
    std::vector<Attribute> list = {{"position", Attribute::kPosition},
                                   {"normal", Attribute::kNormal},
                                   {"bitangent", Attribute::kBitangent},
                                   {"vertex_color", Attribute::kVertexColor, 4},
                                   {"object_position", Attribute::kObjectPosition},
                                   {"object_normal", Attribute::kObjectNormal}};
    for (int set = 0; set < kMaxUvSets; ++set) {
      const std::string suffix = set == 0 ? "" : std::to_string(set);
      list.push_back({"uv" + suffix, Attribute::kUv, 2, set});
      list.push_back({"tangent" + suffix, Attribute::kTangent, 4, set});
    }
    int index = 0;
    for (const MaterialTexture& texture : get_material_textures()) {
      list.push_back({texture.get_stem() + "_uv", Attribute::kTextureUv, 2, index++});
    }
    for (const char* map : {"ao", "curvature", "thickness"}) list.push_back({map, Attribute::kTraced, 1});
    return list;
  }();
  return attributes;
}

std::span<const BuiltinUniform> get_builtin_uniforms() {
  static constexpr auto kUniforms = std::to_array<BuiltinUniform>({
      {"base_color_factor", 4, [](const Material& material, Size) { return material.base_color; }},
      {"emissive_factor", 3,
       [](const Material& material, Size) {
         return Vec4{material.emissive.x, material.emissive.y, material.emissive.z};
       }},
      {"metallic_factor", 1, get_scalar_field<&Material::metallic>},
      {"roughness_factor", 1, get_scalar_field<&Material::roughness>},
      {"occlusion_strength", 1, get_scalar_field<&Material::occlusion_strength>},
      {"normal_scale", 1, get_scalar_field<&Material::normal_scale>},
      {"alpha_cutoff", 1, get_scalar_field<&Material::alpha_cutoff>},
      {"metallic_channel", 4, get_channel_mask<&Material::metallic_texture>},
      {"roughness_channel", 4, get_channel_mask<&Material::roughness_texture>},
      {"occlusion_channel", 4, get_channel_mask<&Material::occlusion_texture>},
      {"resolution", 3,
       [](const Material&, Size image_size) {
         return Vec4{static_cast<float>(image_size.width), static_cast<float>(image_size.height), 1};
       },
       false},
  });
  return kUniforms;
}

std::span<const MaterialTexture> get_material_textures() {
  static const std::vector<MaterialTexture> textures = {
      {"base_color_texture", get_texture_field<&Material::base_color_texture, true>},
      {"opacity_texture", get_texture_field<&Material::opacity_texture, false>},
      {"metallic_texture", get_channel_texture<&Material::metallic_texture>},
      {"roughness_texture", get_channel_texture<&Material::roughness_texture>},
      {"occlusion_texture", get_channel_texture<&Material::occlusion_texture>},
      {"emissive_texture", get_texture_field<&Material::emissive_texture, true>},
      {"normal_texture", get_texture_field<&Material::normal_texture, false>, {0.5F, 0.5F, 1, 1}},
  };
  return textures;
}

Image MaterialTexture::make_fallback_image() const {
  Image texel({1, 1}, {4, Depth::kFloat});
  std::memcpy(texel.row(0), &fallback, sizeof fallback);
  return texel;
}

std::vector<Vec3> compute_object_positions(const Scene& scene) {
  return to_object_space(scene, scene.mesh.positions, scene.origin, inverse_transform_point);
}

std::vector<Vec3> compute_object_normals(const Scene& scene) {
  return to_object_space(scene, scene.mesh.normals, {}, [](const Matrix& matrix, Double3 world) {
    return normalize({dot(matrix.axis(0), world), dot(matrix.axis(1), world), dot(matrix.axis(2), world)});
  });
}

}  // namespace texkiln
