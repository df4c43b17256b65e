#include "gltf/material_table.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "gltf/format_errors.h"
#include "gltf/lighting_extension.h"
#include "gltf/specular_glossiness.h"
#include "image/derived_images.h"
#include "image/linear_texels.h"
#include "scene/scene_editing.h"
#include "texkiln/light_encoding.h"

namespace texkiln::gltf {
namespace {

/// Scene image indices of decoded lightmaps, keyed by source image and intensity. RGBE has no intensity.
using LightmapCache = std::map<std::pair<std::uint32_t, std::optional<float>>, std::uint32_t>;

BakedTexture add_decoded_lightmap(TextureRef ref, std::optional<float> intensity, LightmapCache& cache, Scene& scene) {
  const auto [entry, is_new] = cache.try_emplace({ref.image, intensity}, scene.images.size());
  if (is_new) {
    const SceneImage source = scene.images[ref.image];
    const auto decode = [source, intensity] {
      return intensity ? LinearTexels(source.decode(), true).to_linear_image(*intensity)
                       : decode_light(source.decode(), LightEncoding::kRgbe);
    };
    scene.images.push_back({source.name, decode, nullptr, {ref.image}});
  }
  ref.image = entry->second;
  return {{ref}};
}

void read_baked_light(TextureReader& textures, const tinygltf::Material& source, LightmapCache& cache, Scene& scene,
                      Material& material) {
  const tinygltf::Value* lighting = find_extension(source, kLightingExtension);
  const auto read_slot = [&](const char* slot) {
    if (lighting == nullptr || !lighting->Has(slot)) return BakedTexture{};
    return BakedTexture{{textures.read_extension_texture(lighting->Get(slot), ImageRole::kData)}};
  };
  if (const BakedTexture light = read_slot("lightTexture")) {
    material.lightmap = add_decoded_lightmap(light.tiles[0], std::nullopt, cache, scene);
  } else if (const tinygltf::Value* info = find_extension(source, "MOZ_lightmap")) {
    material.lightmap = add_decoded_lightmap(textures.read_extension_texture(*info, ImageRole::kColor),
                                             static_cast<float>(get_number(*info, "intensity", 1)), cache, scene);
  }
  if (lighting == nullptr) return;
  scene.has_baked_light = true;
  material.light_direction = read_slot("directionTexture");
  material.shadow_mask = read_slot("shadowMaskTexture");
  material.has_vertex_light = get_flag(*lighting, "vertexLight");
  material.is_default = get_flag(*lighting, "defaultMaterial");
}

AlphaMode read_alpha_mode(const tinygltf::Material& source) {
  return source.alphaMode == "MASK"    ? AlphaMode::kMask
         : source.alphaMode == "BLEND" ? AlphaMode::kBlend
                                       : AlphaMode::kOpaque;
}

// Throws InputError if the maps baked from the material would be incorrect.
Material read_material(TextureReader& textures, const tinygltf::Material& source) {
  const tinygltf::PbrMetallicRoughness& pbr = source.pbrMetallicRoughness;
  Material material = {.name = source.name, .alpha_mode = read_alpha_mode(source)};
  const std::vector<double>& color = pbr.baseColorFactor;
  const Vec3 rgb = to_float({color[0], color[1], color[2]});
  material.base_color = {rgb.x, rgb.y, rgb.z, static_cast<float>(color[3])};
  material.base_color_texture = textures.read_texture(pbr.baseColorTexture, ImageRole::kColor);
  material.alpha_cutoff = static_cast<float>(source.alphaCutoff);

  material.metallic = static_cast<float>(pbr.metallicFactor);
  material.roughness = static_cast<float>(pbr.roughnessFactor);
  if (const auto texture = textures.read_texture(pbr.metallicRoughnessTexture, ImageRole::kData)) {
    material.roughness_texture = {*texture, 1};
    material.metallic_texture = {*texture, 2};
  }
  if (const auto texture = textures.read_texture(source.occlusionTexture, ImageRole::kData))
    material.occlusion_texture = {*texture, 0};
  material.occlusion_strength = static_cast<float>(source.occlusionTexture.strength);

  const tinygltf::Value* strength = find_extension(source, "KHR_materials_emissive_strength");
  const std::vector<double>& emissive = source.emissiveFactor;
  material.emissive = to_float(Double3{emissive[0], emissive[1], emissive[2]} *
                               (strength != nullptr ? get_number(*strength, "emissiveStrength", 1) : 1));
  material.emissive_texture = textures.read_texture(source.emissiveTexture, ImageRole::kColor);

  material.normal_texture = textures.read_texture(source.normalTexture, ImageRole::kNormal);
  material.normal_scale = static_cast<float>(source.normalTexture.scale);
  if (const tinygltf::Value* transmission = find_extension(source, "KHR_materials_transmission")) {
    material.transmission = static_cast<float>(get_number(*transmission, "transmissionFactor", 0));
    if (transmission->Has("transmissionTexture")) {
      material.transmission_texture = {
          textures.read_extension_texture(transmission->Get("transmissionTexture"), ImageRole::kData), 0};
    }
  }
  material.double_sided = source.doubleSided;
  material.unlit = find_extension(source, "KHR_materials_unlit") != nullptr;
  return material;
}

bool has_rotation_or_reflection(const UvTransform& transform) {
  return transform.u[1] != 0 || transform.v[0] != 0 || transform.u[0] < 0 || transform.v[1] < 0;
}

}  // namespace

MaterialTable::MaterialTable(const Document& document, Scene& scene) : model_(document.model), scene_(scene) {
  TextureReader textures(document, scene);
  LightmapCache lightmaps;
  for (const tinygltf::Material& source : model_.materials) {
    const auto index = static_cast<int>(scene.materials.size());
    // Ray tracing needs the alpha mode even of an invalid material, to decide whether to evaluate it.
    Material& material =
        scene.materials.emplace_back(Material{.name = source.name, .alpha_mode = read_alpha_mode(source)});
    try {
      material = read_material(textures, source);
      if (needs_conversion(model_, source)) convert_specular_glossiness(source, textures, scene, material);
      read_baked_light(textures, source, lightmaps, scene, material);
    } catch (const InputError& error) {
      material.fault =
          format_text("{}: material \"{}\": {}", scene.name, get_material_name(scene, index), error.what());
    }
    entries_[index].base_material = material;
  }
}

void MaterialTable::add_primitive(int material, const Primitive& primitive) {
  entries_[material].quantization.add_primitive(primitive);
}

MaterialBinding MaterialTable::bind_material(int material, const Primitive& primitive) {
  Entry& entry = entries_.at(material);
  MaterialBinding binding;
  std::array<UvTransform, kMaxUvSets> transforms;
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (!primitive.uvs[set]) continue;
    binding.atlas_from_stored[set] = entry.quantization.find_dequantization(
        model_, material < 0 ? nullptr : &model_.materials[material], set, primitive.uvs[set]->values.get_format());
    transforms[set] = binding.atlas_from_stored[set].transform;
  }
  if (material < 0) return binding;

  // A UV set that this primitive lacks matches any variant.
  auto variant = std::ranges::find_if(entry.variants, [&](const Variant& candidate) {
    return std::ranges::all_of(std::views::iota(0, kMaxUvSets), [&](int set) {
      return !primitive.uvs[set] || candidate.atlas_from_stored[set] == transforms[set];
    });
  });
  if (variant == entry.variants.end()) {
    const auto index = static_cast<std::uint32_t>(entry.variants.empty() ? material : scene_.materials.size());
    if (!entry.variants.empty()) scene_.materials.push_back(entry.base_material);
    for_each_texture(scene_.materials[index], [&](TextureRef& texture) {
      const UvTransform& dequantization = transforms[texture.uv_set];
      if (dequantization != UvTransform{}) texture.transform = rebase_transform(texture.transform, dequantization);
    });
    variant = entry.variants.insert(variant, {index, transforms});
  }
  variant->has_tangents |= primitive.tangents.has_value();
  binding.material = variant->index;
  return binding;
}

void MaterialTable::align_normal_textures() {
  for (const auto& [material, entry] : entries_) {
    for (const Variant& variant : entry.variants) {
      std::optional<TextureRef>& texture = scene_.materials[variant.index].normal_texture;
      if (variant.has_tangents || !texture || !has_rotation_or_reflection(texture->transform)) continue;
      // The bitangent points to decreasing v.
      const auto& [u, v] = texture->transform;
      const Vec3 x_axis = to_float(normalize({u[0], -u[1]}));
      const Vec3 y_axis = to_float(normalize({-v[0], v[1]}));
      const SceneImage source = scene_.images[texture->image];
      const auto decode = [=] {
        return transform_normals(source.decode(), {x_axis.x, x_axis.y}, {y_axis.x, y_axis.y});
      };
      scene_.images.push_back({source.name, decode, nullptr, {texture->image}});
      texture->image = scene_.images.size() - 1;
    }
  }
}

}  // namespace texkiln::gltf
