#include "merge/merged_materials.h"

#include <ranges>

#include "asset_builder.h"
#include "base/text.h"
#include "png_conversion.h"
#include "texkiln/error.h"

namespace texkiln::exporter {
namespace {

double compute_reflectance(double ior) { return (ior - 1) * (ior - 1) / ((ior + 1) * (ior + 1)); }

}  // namespace

MergedMaterials::MergedMaterials(const gltf::ImportedScene* trace, bool may_simplify,
                                 std::span<const float> part_scales, MergeSource& source, GltfAsset& asset)
    : asset_(asset), originals_(source.scene.materials.size()), merged_indices_(originals_.size(), -1) {
  if (trace != nullptr) find_originals(*trace, part_scales, source.scene);
  for (const Submesh& part : source.scene.parts) {
    if (merged_indices_[part.material] >= 0) continue;
    Material& material = source.scene.materials[part.material];
    if (!material.fault.empty()) throw InputError(material.fault);
    if (material.alpha_mode == AlphaMode::kMask) {
      material.base_color.w *= 0.5F / std::max(material.alpha_cutoff, 0x1p-10F);
      if (material.alpha_cutoff <= 0) material.alpha_mode = AlphaMode::kOpaque;
      material.alpha_cutoff = 0.5F;
    }
    add_to_group(part.material, material);
  }
  materials_.resize(groups_.size());
  for (std::size_t index = 0; index < groups_.size(); ++index) merge_core_properties(index, may_simplify, source.scene);
  for (const TextureSlot& slot : slots_) {
    if (!std::ranges::contains(source.maps, slot.map)) source.maps.push_back(slot.map);
  }
  for (const LayerProperty& property : get_layer_properties()) {
    if (trace != nullptr) merge_layer(trace->document, property, source);
  }
  // A coat has its own normals, which must stand for the lost geometry too.
  for (std::size_t index = 0; index < groups_.size() && may_simplify; ++index) {
    if (has_json_path(materials_[index], "/extensions/KHR_materials_clearcoat"))
      slots_.push_back({index, "normal", "/extensions/KHR_materials_clearcoat/clearcoatNormalTexture"});
  }
}

void MergedMaterials::find_originals(const gltf::ImportedScene& trace, std::span<const float> part_scales,
                                     const Scene& scene) {
  const tinygltf::Model& model = trace.document.model;
  for (const auto& [part, instance, scale] : std::views::zip(scene.parts, trace.instances, part_scales)) {
    const int material = model.meshes[instance.mesh].primitives[instance.primitive_index].material;
    if (material < 0 || originals_[part.material].material != nullptr || scene.materials[part.material].unlit) continue;
    originals_[part.material] = {&model.materials[material], instance.binding, scale};
    for (const auto& [name, value] : model.materials[material].extensions) {
      if (!is_merged_extension(name)) asset_.add_warning(format_text("{} cannot be merged, and is omitted", name));
      if (value.Has("clearcoatNormalTexture"))
        asset_.add_warning("clearcoatNormalTexture cannot be merged, and is omitted");
    }
  }
}

void MergedMaterials::add_to_group(std::uint32_t index, const Material& material) {
  const tinygltf::Material* const original = originals_[index].material;
  // An engine draws glass after all else, so that what is behind it shows.
  const std::tuple key = {material.alpha_mode, material.unlit, material.transmission > 0};
  const Json constants = original == nullptr ? Json::object() : read_constants(*original, material.transmission > 0);
  auto group = std::ranges::find_if(groups_, [&](const Group& candidate) {
    for (const auto& [pointer, value] : constants.items()) {
      if (candidate.constants.value(pointer, value) != value) return false;
    }
    return candidate.key == key;
  });
  const double ior = read_ior(original);
  if (group == groups_.end()) group = groups_.insert(group, {.key = key, .ior = ior});
  group->constants.update(constants);
  group->members.push_back(index);
  if (compute_reflectance(ior) > compute_reflectance(group->ior)) group->ior = ior;
  merged_indices_[index] = static_cast<int>(group - groups_.begin());
}

void MergedMaterials::merge_core_properties(std::size_t index, bool may_simplify, const Scene& scene) {
  const std::vector<std::uint32_t>& members = groups_[index].members;
  const Material& first = scene.materials[members[0]];
  const auto has_any = [&](const auto& predicate) {
    return std::ranges::any_of(members, [&](std::uint32_t member) {
      return static_cast<bool>(std::invoke(predicate, scene.materials[member]));
    });
  };
  const auto add_slot = [&](const char* map, const char* pointer) { slots_.push_back({index, map, pointer}); };
  const char* const alpha_mode = get_alpha_mode_name(first.alpha_mode);
  Json& json = materials_[index] = {{"name", to_lower_case(alpha_mode) + (first.unlit              ? "-unlit"
                                                                          : first.transmission > 0 ? "-transmissive"
                                                                                                   : "")},
                                    {"alphaMode", alpha_mode},
                                    {"doubleSided", has_any(&Material::double_sided)},
                                    {"pbrMetallicRoughness", Json::object()}};
  if (!scene.mesh.colors.empty() || has_any([&](const Material& material) {
        return material.base_color_texture || material.opacity_texture || material.base_color != first.base_color;
      })) {
    add_slot("basecolor", "/pbrMetallicRoughness/baseColorTexture");
  } else {
    const auto [r, g, b, a] = first.base_color;
    json["pbrMetallicRoughness"]["baseColorFactor"] = {saturate_value(r), saturate_value(g), saturate_value(b),
                                                       saturate_value(a)};
  }
  if (first.unlit) {
    json["extensions"]["KHR_materials_unlit"] = Json::object();
    return;
  }
  for (const auto& [pointer, value] : groups_[index].constants.items()) {
    if (!value.is_null()) json["extensions"][Json::json_pointer(pointer)] = value;
  }
  if (groups_[index].ior != read_ior(nullptr)) json["extensions"]["KHR_materials_ior"]["ior"] = groups_[index].ior;
  if (has_any([&](const Material& material) {
        return material.metallic_texture || material.roughness_texture || material.metallic != first.metallic ||
               material.roughness != first.roughness;
      })) {
    add_slot("orm", "/pbrMetallicRoughness/metallicRoughnessTexture");
  } else {
    json["pbrMetallicRoughness"].update(
        {{"metallicFactor", saturate_value(first.metallic)}, {"roughnessFactor", saturate_value(first.roughness)}});
  }
  if (has_any(&Material::occlusion_texture)) add_slot("orm", "/occlusionTexture");
  if (may_simplify || has_any(&Material::normal_texture)) add_slot("normal", "/normalTexture");
  if (has_any([&](const Material& material) {
        return material.emissive != first.emissive || (material.emissive_texture && material.emissive != Vec3{});
      })) {
    add_slot("emissive", "/emissiveTexture");
  } else if (first.emissive != Vec3{}) {
    set_emissive_factor(json, first.emissive);
  }
}

void MergedMaterials::merge_layer(const gltf::Document& document, const LayerProperty& property, MergeSource& source) {
  const auto find_extension = [&](std::uint32_t member) {
    const tinygltf::Material* const material = originals_[member].material;
    return material == nullptr ? nullptr : gltf::find_extension(*material, property.get_extension_name());
  };
  const LayerValue default_value = read_layer_value(document, nullptr, property, {}, source.scene);
  LayerMap layer = {property.name, property.channel, std::vector(originals_.size(), LayerValue())};
  const std::size_t slot_count = slots_.size();
  for (const auto& [index, group] : std::views::enumerate(groups_)) {
    std::optional<Vec3> owner_factor;  // Of a member that has the extension.
    bool is_needed = false;
    for (const std::uint32_t member : group.members) {
      const auto& [material, binding, scale] = originals_[member];
      LayerValue& value = layer.values[member] = default_value;
      if (const tinygltf::Value* const extension = find_extension(member)) {
        value = read_layer_value(document, extension, property, *binding, source.scene);
        owner_factor = value.factor;
        is_needed = true;
      }
      if (property.kind == LayerProperty::Kind::kLength) value.factor = to_float(to_double(value.factor) * scale);
      if (property.kind == LayerProperty::Kind::kReflectivity && read_ior(material) != group.ior) {
        const double ratio = compute_reflectance(read_ior(material)) / compute_reflectance(group.ior);
        value.factor = to_float(to_double(value.factor) * ratio);
        is_needed = true;
      }
    }
    // A volume has no effect without transmission.
    if (!is_needed || (property.kind == LayerProperty::Kind::kLength && !std::get<2>(group.key))) continue;
    // A roughness of 0 beside a layer would bleed into it, and three.js turns it into NaN.
    for (const std::uint32_t member : group.members) {
      if (property.is_parameter && find_extension(member) == nullptr) layer.values[member].factor = *owner_factor;
    }
    write_layer(index, property, layer);
  }
  if (slots_.size() > slot_count) source.layers.push_back(std::move(layer));
}

void MergedMaterials::write_layer(std::size_t index, const LayerProperty& property, LayerMap& layer) {
  const auto values = groups_[index].members |
                      std::views::transform([&](std::uint32_t member) -> LayerValue& { return layer.values[member]; });
  const bool is_range = property.kind == LayerProperty::Kind::kRange;
  Json& json = materials_[index]["extensions"][property.get_extension_name()];
  const auto set_factor = [&](Vec3 factor) {
    json[layer.name + (is_range ? "Maximum" : "Factor")] =
        property.channel < 0 ? Json{factor.x, factor.y, factor.z} : Json(factor.x);
  };
  if (!values[0].texture && std::ranges::all_of(values, [&](const LayerValue& value) { return value == values[0]; }))
    return set_factor(values[0].factor);

  // An image holds 0 to 1, which a thickness or a colour may exceed, or fill only in part.
  float low = is_range ? values[0].factor.x : 0, high = 0;
  for (const LayerValue& value : values) {
    high = std::max({high, value.minimum, value.factor.x, value.factor.y, value.factor.z});
    if (is_range) low = std::min({low, value.factor.x, value.texture ? value.minimum : low});
  }
  const auto rescale = [&](float value) { return high > low ? (value - low) / (high - low) : 0; };
  for (LayerValue& value : values) {
    value.factor = {rescale(value.factor.x), rescale(value.factor.y), rescale(value.factor.z)};
    if (value.texture) value.minimum = rescale(value.minimum);
  }
  set_factor({high, high, high});
  if (is_range) json[layer.name + "Minimum"] = low;
  slots_.push_back(
      {index, layer.name, format_text("/extensions/{}/{}Texture", property.get_extension_name(), layer.name)});
}

void MergedMaterials::write_materials(const MergeBake& bake) {
  std::map<std::string, std::pair<int, float>> textures;  // With their intensity.
  for (const auto& [material, map, pointer] : slots_) {
    if (!bake.images.contains(map)) continue;
    const auto [entry, is_new] = textures.try_emplace(map);
    auto& [texture, intensity] = entry->second;
    if (is_new) {
      const ExportImage image = {map, bake.images.at(map)};
      if (image.map == "emissive") intensity = compute_intensity_scale(image).intensity;
      const auto encode = [image, intensity] {
        return image.map == "emissive" ? encode_baked_png(image, intensity) : std::string(image.bytes);
      };
      texture = asset_.add_texture(asset_.add_image({map, nullptr, encode}, map), make_sampler_json(false));
    }
    materials_[material][Json::json_pointer(pointer)] = {{"index", texture}};
    if (map == "emissive") set_emissive_factor(materials_[material], {intensity, intensity, intensity});
  }
  asset_.root["materials"] = materials_;
}

}  // namespace texkiln::exporter
