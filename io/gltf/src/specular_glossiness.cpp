#include "gltf/specular_glossiness.h"

#include <algorithm>

#include "image/derived_images.h"
#include "image/linear_texels.h"
#include "texkiln/error.h"

namespace texkiln::gltf {
namespace {

/// F0 of all dielectrics in the metallic-roughness model.
constexpr double kDielectricReflectance = 0.04;

struct MetallicRoughness {
  Vec4 base_color;
  float metallic, roughness;
};

double compute_brightness(Double3 color) {
  return std::sqrt(0.299 * color.x * color.x + 0.587 * color.y * color.y + 0.114 * color.z * color.z);
}

/// Solves for the metallic value at which both models have equal diffuse and specular brightness. The alpha of
/// `specular_glossiness` is the glossiness.
MetallicRoughness convert_values(Vec4 diffuse_alpha, Vec4 specular_glossiness) {
  const Double3 diffuse = {diffuse_alpha.x, diffuse_alpha.y, diffuse_alpha.z};
  const Double3 specular = {specular_glossiness.x, specular_glossiness.y, specular_glossiness.z};
  // For a specular colour below kDielectricReflectance, the diffuse colour is unchanged.
  const double diffuse_scale =
      (1 - std::max({specular.x, specular.y, specular.z, kDielectricReflectance})) / (1 - kDielectricReflectance);
  const double excess = compute_brightness(specular) - kDielectricReflectance;
  double metallic = 0;
  if (excess > 0) {
    const double linear_term = compute_brightness(diffuse) * diffuse_scale + excess - kDielectricReflectance;
    const double discriminant_root = std::sqrt(linear_term * linear_term + 4 * kDielectricReflectance * excess);
    metallic = std::clamp((discriminant_root - linear_term) / (2 * kDielectricReflectance), 0.0, 1.0);
  }
  const Double3 dielectric_color = diffuse * (diffuse_scale / std::max(1 - metallic, 1e-6));
  const Double3 metal_color =
      (specular - Double3{1, 1, 1} * (kDielectricReflectance * (1 - metallic))) * (1 / std::max(metallic, 1e-6));
  const Vec3 color = to_float(dielectric_color + (metal_color - dielectric_color) * (metallic * metallic));
  const auto saturate = [](float value) { return std::clamp(value, 0.0F, 1.0F); };
  return {{saturate(color.x), saturate(color.y), saturate(color.z), diffuse_alpha.w},
          static_cast<float>(metallic),
          saturate(1 - specular_glossiness.w)};
}

/// A constant factor, multiplied by a texture if `decode` is set.
struct MaterialInput {
  Vec4 factor;
  std::function<Image()> decode;
};

/// Converts each texel at the resolution of the larger texture, and stores `select(converted)`.
template <typename Select>
Image convert_textures(const std::array<MaterialInput, 2>& inputs, TexelFormat format, const Select& select) {
  std::array<std::optional<LinearTexels>, 2> textures;
  Size size;
  for (std::size_t k = 0; k < 2; ++k) {
    if (!inputs[k].decode) continue;
    const Size input_size = textures[k].emplace(inputs[k].decode(), true).get_size();
    size = {std::max(size.width, input_size.width), std::max(size.height, input_size.height)};
  }
  return generate_image(size, format, [&](int x, int y) {
    const auto read_input = [&](std::size_t k) {
      const Vec4 factor = inputs[k].factor;
      const Vec4 texel = textures[k] ? textures[k]->sample_bilinear(x, y, size) : Vec4{1, 1, 1, 1};
      return Vec4{factor.x * texel.x, factor.y * texel.y, factor.z * texel.z, factor.w * texel.w};
    };
    return select(convert_values(read_input(0), read_input(1)));
  });
}

}  // namespace

bool needs_conversion(const tinygltf::Model& model, const tinygltf::Material& source) {
  const tinygltf::Value* extension = find_extension(source, kSpecularGlossiness);
  if (extension == nullptr) return false;
  const bool lacks_base_texture =
      extension->Has("diffuseTexture") && source.pbrMetallicRoughness.baseColorTexture.index < 0;
  return std::ranges::contains(model.extensionsRequired, kSpecularGlossiness) || source.values.empty() ||
         lacks_base_texture;
}

void convert_specular_glossiness(const tinygltf::Material& source, TextureReader& textures, Scene& scene,
                                 Material& material) {
  const tinygltf::Value& extension = *find_extension(source, kSpecularGlossiness);
  const auto read_factor = [&](const char* key, int component) {
    return extension.Has(key) ? static_cast<float>(extension.Get(key).Get(component).GetNumberAsDouble()) : 1.0F;
  };
  std::array<MaterialInput, 2> inputs = {
      {{{read_factor("diffuseFactor", 0), read_factor("diffuseFactor", 1), read_factor("diffuseFactor", 2),
         read_factor("diffuseFactor", 3)}},
       {{read_factor("specularFactor", 0), read_factor("specularFactor", 1), read_factor("specularFactor", 2),
         static_cast<float>(get_number(extension, "glossinessFactor", 1))}}}};
  std::vector<TextureRef> references;
  std::vector<std::uint32_t> sources;
  for (std::size_t k = 0; const char* key : {"diffuseTexture", "specularGlossinessTexture"}) {
    if (extension.Has(key)) {
      // The second texture's alpha is glossiness, so it is decoded as data, not as premultiplied colour.
      references.push_back(
          textures.read_extension_texture(extension.Get(key), k == 0 ? ImageRole::kColor : ImageRole::kData));
      sources.push_back(references.back().image);
      inputs[k].decode = scene.images[sources.back()].decode;
    }
    ++k;
  }

  const MetallicRoughness factors = convert_values(inputs[0].factor, inputs[1].factor);
  material.base_color = factors.base_color;
  material.metallic = factors.metallic;
  material.roughness = factors.roughness;
  material.base_color_texture.reset();
  material.metallic_texture.reset();
  material.roughness_texture.reset();
  if (references.empty()) return;
  TextureRef reference = references.front();
  if (!inputs[1].decode && factors.metallic == 0) {  // The conversion reduces to a scale, which the factor includes.
    material.base_color_texture = reference;
    return;
  }
  if (reference.uv_set != references.back().uv_set || reference.transform != references.back().transform) {
    throw InputError(
        "its diffuse and specular-glossiness textures have different UVs. Convert it to metallic-roughness.");
  }
  const auto add_image = [&](std::function<Image()> decode) {
    reference.image = scene.images.size();
    scene.images.push_back({scene.images[sources[0]].name, std::move(decode), nullptr, sources});
    return reference;
  };
  material.base_color = {1, 1, 1, 1};
  material.metallic = 1;
  material.roughness = 1;
  material.base_color_texture = add_image([inputs] {
    return convert_textures(inputs, {4, Depth::kFloat},
                            [](const MetallicRoughness& texel) { return texel.base_color; });
  });
  const TextureRef packed_texture = add_image([inputs] {
    return convert_textures(inputs, {3, Depth::kUint16},
                            [](const MetallicRoughness& texel) { return Vec4{1, texel.roughness, texel.metallic, 1}; });
  });
  material.roughness_texture = {packed_texture, 1};
  material.metallic_texture = {packed_texture, 2};
}

}  // namespace texkiln::gltf
