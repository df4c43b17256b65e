#include "material_binder.h"

#include "asset_builder.h"
#include "base/text.h"
#include "gltf/lighting_extension.h"
#include "texkiln/error.h"
#include "texkiln/exact_math.h"
#include "texkiln/light_encoding.h"

namespace texkiln::exporter {
namespace {

constexpr const char* kPbr = "pbrMetallicRoughness";
using gltf::kLightingExtension;
constexpr const char* kUnlit = "/extensions/KHR_materials_unlit";
constexpr const char* kTransform = "/extensions/KHR_texture_transform";
constexpr const char* kVariantMaterials = "extensions/KHR_materials_variants/mappings/*/material";

/// Returns whether any texture of `material` has a KHR_texture_transform on `uv_set`.
bool has_transform_on(Json material, int uv_set) {
  bool is_found = false;
  for (const char* path :
       {"pbrMetallicRoughness/*Texture", "*Texture", "extensions/*/*Texture", "extensions/MOZ_lightmap"}) {
    for_each_json_match(material, path, [&](Json& info) {
      is_found |= has_json_path(info, kTransform) &&
                  info[Json::json_pointer(kTransform)].value("texCoord", info.value("texCoord", 0)) == uv_set;
    });
  }
  return is_found;
}

/// Returns the variant materials of `primitive`, excluding its default material.
std::vector<int> list_variant_materials(Json primitive) {
  std::vector<int> materials;
  for_each_json_match(primitive, kVariantMaterials, [&](Json& material) { materials.push_back(material); });
  std::erase(materials, primitive.value("material", -1));
  return materials;
}

/// A baked base colour includes the vertex colours, which must then be hidden from all materials.
bool variants_need_vertex_colors(const Json& primitive) {
  return has_json_path(primitive, "/attributes/COLOR_0") && !list_variant_materials(primitive).empty();
}

bool has_layer_with_tangents(const Json& material) {
  return has_json_path(material, "/extensions/KHR_materials_anisotropy") ||
         has_json_path(material, "/extensions/KHR_materials_clearcoat/clearcoatNormalTexture");
}

bool has_emission(const Json& material) {
  return material.contains("emissiveFactor") && material["emissiveFactor"] != Json{0, 0, 0};
}

/// A transmissive material would become opaque.
bool can_be_unlit(const Json& material) { return !has_json_path(material, "/extensions/KHR_materials_transmission"); }

}  // namespace

/// Fills the texture slots of one material copy.
class MaterialBinder::MaterialEditor {
 public:
  MaterialEditor(MaterialBinder& binder, Json original, const MaterialInputs& inputs, bool unlit)
      : material(std::move(original)), binder_(binder), inputs_(inputs) {
    if (has_json_path(material, kUnlit)) {
      bind_color_maps();
    } else if (inputs.vertex_light == VertexLight::kInColors) {
      make_unlit();
      material[kPbr]["metallicFactor"] = 0;
    } else if (unlit && find_image("light") != nullptr && can_be_unlit(material)) {
      bind_unlit_color();
    } else {
      bind_color_maps();
      // glTF's default material is a metal, but a baked colour or relief is not meant for one.
      const auto has_image = [&](const char* map) { return find_image(map) != nullptr; };
      if (inputs.is_default && (has_image("basecolor") || has_image("normal"))) material[kPbr]["metallicFactor"] = 0;
      bind_surface_maps();
      bind_lighting_maps();
    }
    if (material.contains("extensions") && material["extensions"].empty()) material.erase("extensions");
  }

  Json material;
  std::vector<ExportedTexture> textures;

 private:
  const ExportImage* find_image(const std::string& map) const {
    const auto entry = inputs_.images.find(map);
    return entry == inputs_.images.end() ? nullptr : &binder_.images_[entry->second];
  }

  std::size_t get_image_index(const ExportImage* image) const { return image - binder_.images_.data(); }
  float get_intensity(const ExportImage* image) const { return binder_.scales_[get_image_index(image)].intensity; }

  std::string get_material_name() const {
    return material.contains("name") && material["name"].is_string() ? material["name"].get<std::string>() : "";
  }

  /// Binds `slot` to the image that `generate` makes from `sources`. Null sources are ignored.
  Json& bind_slot(Json& parent, const std::string& slot, const std::string& label,
                  std::vector<const ExportImage*> sources, std::function<std::string()> generate, float scale = 1) {
    std::pair<std::string, std::vector<std::size_t>> key = {label, {}};
    std::erase(sources, nullptr);
    for (const ExportImage* source : sources) key.second.push_back(get_image_index(source));
    GltfAsset& asset = binder_.asset_;
    const auto [entry, is_new] = binder_.generated_images_.try_emplace(key);
    if (is_new)
      entry->second =
          asset.add_image({label, nullptr, std::move(generate)}, format_text("{}_{}", label, asset.images.size()));

    const int uv_set = sources[0]->uv_set;
    for (const std::size_t source : key.second) textures.push_back({source, slot, entry->second, "", uv_set, scale});
    // Runtime mipmaps would bleed a bright chart into an adjacent dark one, causing bright lines along the seams.
    const bool is_lighting = std::ranges::any_of(
        sources, [](const ExportImage* image) { return is_lighting_map(image->map) || image->map == "ao"; });
    Json& info = parent[slot];
    info = {{"index", asset.add_texture(entry->second, make_sampler_json(sources[0]->repeat, !is_lighting))},
            {"texCoord", uv_set}};
    if (!inputs_.transforms[uv_set].is_null()) info[Json::json_pointer(kTransform)] = inputs_.transforms[uv_set];
    return info;
  }

  Json& bind_slot(Json& parent, const std::string& slot, const ExportImage* image) {
    const float scale = get_intensity(image);
    return bind_slot(
        parent, slot, image->map, {image}, [image, scale] { return encode_baked_png(*image, scale); }, scale);
  }

  void bind_color_maps() {
    if (const ExportImage* color = find_image("basecolor")) {
      bind_slot(material[kPbr], "baseColorTexture", color);
      material[kPbr].erase("baseColorFactor");
    }
    if (const ExportImage* emissive = find_image("emissive")) {
      bind_slot(material, "emissiveTexture", emissive);
      const float strength = get_intensity(emissive);
      set_emissive_factor(material, {strength, strength, strength});
    }
  }

  void bind_surface_maps() {
    const ExportImage *orm = find_image("orm"), *roughness = find_image("roughness"),
                      *metallic = find_image("metallic");
    const bool has_both = roughness != nullptr && metallic != nullptr;
    if (orm != nullptr) {
      bind_slot(material[kPbr], "metallicRoughnessTexture", orm);
      for (const char* factor : {"roughnessFactor", "metallicFactor"}) material[kPbr].erase(factor);
    } else if (has_both ? roughness->uv_set != metallic->uv_set
                        : has_json_path(material, "/pbrMetallicRoughness/metallicRoughnessTexture")) {
      if (roughness != nullptr || metallic != nullptr) {
        binder_.asset_.add_warning(format_text(
            "material \"{}\" keeps its original metallic and roughness, which share a texture; bake both, or orm",
            get_material_name()));
      }
    } else if (roughness != nullptr || metallic != nullptr) {
      bind_slot(material[kPbr], "metallicRoughnessTexture", "roughness-metallic", {roughness, metallic},
                [roughness, metallic] {
                  const auto decode_channel = [](const ExportImage* image) {
                    return image != nullptr ? std::optional(TexelChannel{decode_texels(*image)}) : std::nullopt;
                  };
                  return encode_roughness_metallic_png(decode_channel(roughness), decode_channel(metallic));
                });
      if (roughness != nullptr) material[kPbr].erase("roughnessFactor");
      if (metallic != nullptr) material[kPbr].erase("metallicFactor");
    }
    if (const ExportImage* normal = find_image("normal")) bind_slot(material, "normalTexture", normal);
  }

  void bind_lighting_maps() {
    if (const ExportImage* occlusion = find_image(find_image("ao") != nullptr ? "ao" : "orm"))
      bind_slot(material, "occlusionTexture", occlusion);
    const ExportImage *light = find_image("light"), *direction = find_image("light-direction"),
                      *mask = find_image("shadow-mask");
    const bool has_light = light != nullptr || inputs_.vertex_light != VertexLight::kNone;
    if (!has_light && mask == nullptr) return;
    Json& extensions = material["extensions"];
    Json& lighting = extensions[kLightingExtension];
    if (has_light) {
      // glTF's default material is a rough white metal, which reflects no diffuse light.
      if (inputs_.is_default) material[kPbr]["metallicFactor"] = 0;
      lighting = Json::object();
      if (inputs_.is_default) lighting["defaultMaterial"] = true;
      extensions.erase("MOZ_lightmap");
    }
    if (mask != nullptr) bind_slot(lighting, "shadowMaskTexture", mask);
    if (inputs_.vertex_light != VertexLight::kNone) lighting["vertexLight"] = true;
    if (light == nullptr) return;
    lighting["encoding"] = name(LightEncoding::kRgbe);
    bind_slot(lighting, "lightTexture", "light", {light}, [light] { return encode_rgbe_png(*light); });
    if (direction != nullptr) bind_slot(lighting, "directionTexture", direction);
    // Hubs reads linear irradiance, always with TEXCOORD_1 and without a transform.
    if (light->uv_set != 1 || inputs_.has_atlas_rect || !inputs_.transforms[1].is_null()) return;
    const float scale = get_intensity(light), intensity = scale * std::numbers::pi_v<float>;
    bind_slot(
        extensions, "MOZ_lightmap", "hubs-light", {light}, [light, scale] { return encode_linear_png(*light, scale); },
        intensity)["intensity"] = intensity;
  }

  void make_unlit() {
    for (const char* key : {"normalTexture", "occlusionTexture", "emissiveTexture", "emissiveFactor"})
      material.erase(key);
    Json& extensions = material["extensions"];
    for (auto entry = extensions.begin(); entry != extensions.end();) {
      const bool affects_shading = entry.key().starts_with("KHR_materials_") || entry.key() == "MOZ_lightmap" ||
                                   entry.key() == kLightingExtension;
      entry = affects_shading ? extensions.erase(entry) : std::next(entry);
    }
    extensions["KHR_materials_unlit"] = Json::object();
  }

  void bind_unlit_color() {
    const ExportImage *light = find_image("light"), *color = find_image("basecolor"),
                      *emissive = find_image("emissive");
    const auto is_in_light_uv_set = [&](const ExportImage* image) {
      return image != nullptr && image->uv_set == light->uv_set;
    };
    if (!is_in_light_uv_set(color) || (has_emission(material) && !is_in_light_uv_set(emissive))) {
      throw InputError(
          "material \"{}\" cannot be made unlit without its {} in the UV set of its light. Add that to "
          "--map, with --uv {}.",
          get_material_name(), is_in_light_uv_set(color) ? "emissive" : "basecolor", light->uv_set);
    }
    if (!is_in_light_uv_set(emissive)) emissive = nullptr;
    const ExportImage* const relief = find_image("light-relief");
    const float exposure = binder_.exposure_;
    make_unlit();
    material[kPbr] = {{"metallicFactor", 0}};  // Fallback for engines without KHR_materials_unlit.
    bind_slot(
        material[kPbr], "baseColorTexture", "lit", {color, light, relief, emissive},
        [=] { return encode_unlit_png(*color, *light, relief, emissive, exposure); }, 1 / exposure);
  }

  MaterialBinder& binder_;
  const MaterialInputs& inputs_;
};

MaterialBinder::MaterialBinder(std::span<const ExportImage> images, const ExportOptions& options, float exposure,
                               GltfAsset& asset)
    : images_(images), options_(options), exposure_(exposure), asset_(asset), scales_(images.size()) {
  for_each_json_match(asset.root, kPrimitivesPath + kVariantMaterials,
                      [&](Json& material) { material = asset.parse_index("materials", material); });
  parallel_for_each(images.size(), [&](std::size_t i) { scales_[i] = compute_intensity_scale(images[i]); });
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (scales_[i].clipped_count == 0 || images[i].map == "light") continue;
    asset.add_warning(
        format_text("{} texels of {} exceed 1, where glTF clips them", scales_[i].clipped_count, images[i].map));
  }
}

const MaterialBinder::BoundMaterial& MaterialBinder::bind_material(int original, const MaterialInputs& inputs,
                                                                   bool force_lit) {
  const auto [entry, is_new] = bound_materials_.try_emplace(
      {original, inputs.images, Json(inputs.transforms).dump(), inputs.vertex_light, inputs.has_atlas_rect, force_lit});
  if (!is_new) return entry->second;
  const Json source = original < 0 ? Json{{"name", "default"}} : asset_.root["materials"][original];
  MaterialEditor editor(*this, source, inputs, options_.unlit && !force_lit);
  if (editor.textures.empty() && editor.material == source) return entry->second = {original};
  copies_.push_back({original, std::move(editor.material)});
  return entry->second = {static_cast<int>(asset_.get_count("materials") + copies_.size()) - 1,
                          std::move(editor.textures)};
}

UvTransforms get_transforms(const gltf::MaterialBinding& appearance, UvSetMask quantized_sets) {
  UvTransforms transforms;
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (!quantized_sets[set]) continue;
    const auto& [u, v] = appearance.atlas_from_stored[set].transform;
    const double rotation = appearance.atlas_from_stored[set].rotation;
    const double sin = exact::sin(rotation);
    const double cos = exact::cos(rotation);
    transforms[set] = {{"offset", {u[2], v[2]}}, {"scale", {u[0] * cos - v[0] * sin, u[1] * sin + v[1] * cos}}};
    if (rotation != 0) transforms[set]["rotation"] = rotation;
  }
  return transforms;
}

VertexLight MaterialBinder::choose_vertex_light(const Json& primitive) const {
  const int index = primitive.value("material", -1);
  const Json material = index < 0 ? Json::object() : asset_.root["materials"][index];
  if (has_json_path(material, kUnlit)) return VertexLight::kNone;
  const bool is_unlit =
      options_.unlit && can_be_unlit(material) && !has_emission(material) && list_variant_materials(primitive).empty();
  return is_unlit ? VertexLight::kInColors : VertexLight::kAttribute;
}

void MaterialBinder::drop_conflicting_images(const Json& primitive, int tangent_uv_set, ImagesByMap& images) {
  const int original = primitive.value("material", -1);
  if (original < 0) return;
  const Json& materials = asset_.root["materials"];
  const auto drop_image = [&](const char* map, const char* cause) {
    asset_.add_warning(format_text("material {} keeps its original {}, because {}",
                                   materials[original].value("name", Json(original)).dump(), map, cause));
    images.erase(map);
  };
  if (images.contains("basecolor") && variants_need_vertex_colors(primitive)) {
    drop_image("basecolor", "its variants need the vertex colours that the baked one includes");
  }
  if (!images.contains("normal") || images_[images.at("normal")].uv_set == tangent_uv_set) return;
  const bool needs_tangents =
      has_layer_with_tangents(materials[original]) ||
      std::ranges::any_of(list_variant_materials(primitive), [&](int variant) {
        return materials[variant].contains("normalTexture") || has_layer_with_tangents(materials[variant]);
      });
  if (needs_tangents) drop_image("normal", "its anisotropy, clearcoat or variants need the tangents of another UV set");
}

UvSetMask MaterialBinder::find_lost_transforms(const Json& primitive, const MaterialInputs& inputs) {
  if (has_json_path(primitive, "/extensions/KHR_materials_variants")) return {};  // Variant textures may need them.
  const int original = primitive.value("material", -1);
  const BoundMaterial& binding = bind_material(original, inputs, false);
  if (binding.material == original) return {};
  const Json& material = copies_[binding.material - asset_.get_count("materials")].value;
  UvSetMask sets;
  for (int set = 0; set < kMaxUvSets; ++set)
    sets[set] = !inputs.transforms[set].is_null() && !has_transform_on(material, set);
  return sets;
}

std::vector<ExportedTexture> MaterialBinder::bind_primitive(Json& primitive, const MaterialInputs& inputs) {
  const int original = primitive.value("material", -1);
  const BoundMaterial& binding = bind_material(original, inputs, variants_need_vertex_colors(primitive));
  if (binding.material >= 0) primitive["material"] = binding.material;

  // Only the default material was baked, but light and occlusion apply to the variants too.
  MaterialInputs lighting = inputs;
  std::erase_if(lighting.images,
                [](const auto& entry) { return entry.first != "ao" && !is_lighting_map(entry.first); });
  for_each_json_match(primitive, kVariantMaterials, [&](Json& material) {
    const int variant = material;
    material = variant == original ? binding.material : bind_material(variant, lighting, true).material;
  });

  std::vector<ExportedTexture> textures = binding.textures;
  for (const auto& [map, image] : inputs.images) {
    if (std::ranges::count(textures, image, &ExportedTexture::source) == 0) {
      textures.push_back({.source = image, .uv_set = images_[image].uv_set});
    }
  }
  return textures;
}

void MaterialBinder::commit_materials() {
  const std::size_t original_count = asset_.get_count("materials");
  std::vector<Json*> references;
  for (const std::string path : {"material", kVariantMaterials}) {
    for_each_json_match(asset_.root, kPrimitivesPath + path, [&](Json& material) { references.push_back(&material); });
  }
  std::vector<bool> in_use(original_count);
  for (const Json* reference : references) {
    if (reference->get<std::size_t>() < original_count) in_use[reference->get<std::size_t>()] = true;
  }
  const std::vector<int> indices = asset_.insert_copies("materials", std::move(copies_), std::move(in_use));
  for (Json* reference : references) {
    if (reference->get<std::size_t>() >= original_count)
      *reference = indices[reference->get<std::size_t>() - original_count];
  }
}

}  // namespace texkiln::exporter
