#include "gltf/uv_quantization.h"
#include "gltf/lighting_extension.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace texkiln::gltf {
namespace {

double compute_determinant(const UvTransform& t) { return double{t.u[0]} * t.v[1] - double{t.u[1]} * t.v[0]; }

/// Returns the invertible UV mappings of a material's textures, core textures first.
std::vector<UvMapping> list_mappings(const tinygltf::Material& source) {
  std::vector<UvMapping> mappings;
  const auto add_slots = [&](const auto&... info) {
    ((info.index >= 0 ? mappings.push_back(read_mapping(info)) : void()), ...);
  };
  add_slots(source.pbrMetallicRoughness.baseColorTexture, source.pbrMetallicRoughness.metallicRoughnessTexture,
            source.normalTexture, source.occlusionTexture, source.emissiveTexture);
  for (const auto& [name, extension] : source.extensions) {
    if (name == "MOZ_lightmap") mappings.push_back(read_mapping(extension));
    if (!name.starts_with("KHR_materials_") && name != kLightingExtension) continue;
    for (const std::string& key : extension.Keys()) {
      if (key.ends_with("Texture")) mappings.push_back(read_mapping(extension.Get(key)));
    }
  }
  std::erase_if(mappings,
                [](const UvMapping& mapping) { return !std::isnormal(compute_determinant(mapping.transform)); });
  return mappings;
}

}  // namespace

void UvQuantization::add_primitive(const Primitive& primitive) {
  for (int set = 0; set < kMaxUvSets; ++set) {
    if (!primitive.uvs[set] || primitive.uvs[set]->values.get_format().is_float()) continue;
    for (const std::uint32_t vertex : primitive.source_vertices) {
      const std::array<float, 2> uv = primitive.uvs[set]->values.read_floats<2>(vertex);
      max_values_[set] = std::max({max_values_[set], std::abs(uv[0]), std::abs(uv[1])});
    }
  }
}

UvMapping UvQuantization::find_dequantization(const tinygltf::Model& model, const tinygltf::Material* material,
                                              int uv_set, const ElementFormat& format) const {
  // gltfpack uses one quantization for all UV sets of a material.
  const bool is_from_gltfpack = model.asset.generator.starts_with("gltfpack");
  const double max_value = is_from_gltfpack ? std::ranges::max(max_values_) : max_values_[uv_set];
  // Other normalized UVs that use the upper bits need no dequantization; their texture transform is authored.
  if (format.is_float() || (format.normalized && !is_from_gltfpack && max_value > 0.25)) return {};

  std::vector<UvMapping> mappings = material != nullptr ? list_mappings(*material) : std::vector<UvMapping>();
  const auto reads_other_set = [uv_set](const UvMapping& mapping) { return mapping.uv_set != uv_set; };
  if (!is_from_gltfpack) std::erase_if(mappings, reads_other_set);
  if (!mappings.empty()) {
    // The texture without an authored transform is the one whose transformed UV area is closest to 1.
    return std::ranges::min(mappings, {}, [&](const UvMapping& mapping) {
      const double area = std::abs(compute_determinant(mapping.transform)) * max_value * max_value;
      return std::pair(std::max(area, 1 / area), reads_other_set(mapping));
    });
  }
  // Without a texture the scale is not stored; infer it if the values span their full bit range.
  const auto max_integer = static_cast<std::uint64_t>(format.normalized ? 0 : max_value);
  if (max_integer < 255 || !std::has_single_bit(max_integer + 1)) return {};
  const auto scale = static_cast<float>(1 / max_value);
  return {.transform = {{scale, 0, 0}, {0, scale, 0}}};
}

UvTransform rebase_transform(const UvTransform& transform, const UvTransform& atlas_from_stored) {
  if (transform == atlas_from_stored) return {};
  const auto& [u, v] = atlas_from_stored;
  const double determinant = compute_determinant(atlas_from_stored);
  const auto rebase_row = [&](const std::array<float, 3>& row) {
    const double u_factor = (double{row[0]} * v[1] - double{row[1]} * v[0]) / determinant;
    const double v_factor = (double{row[1]} * u[0] - double{row[0]} * u[1]) / determinant;
    return std::array{static_cast<float>(u_factor), static_cast<float>(v_factor),
                      static_cast<float>(row[2] - u_factor * u[2] - v_factor * v[2])};
  };
  return {rebase_row(transform.u), rebase_row(transform.v)};
}

}  // namespace texkiln::gltf
