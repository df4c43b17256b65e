#include "merge/layer_properties.h"

#include "base/text.h"
#include "gltf/specular_glossiness.h"
#include "texkiln/error.h"

namespace texkiln::exporter {
namespace {

using enum LayerProperty::Kind;

constexpr auto kLayerProperties =
    std::to_array<LayerProperty>({{"clearcoat", "clearcoat", 0, 0},
                                  {"clearcoat", "clearcoatRoughness", 1, 0, true},
                                  {"iridescence", "iridescence", 0, 0},
                                  {"iridescence", "iridescenceThickness", 1, 400, true, kRange},
                                  {"sheen", "sheenColor", -1, 0},
                                  {"sheen", "sheenRoughness", 3, 0, true},
                                  {"specular", "specular", 3, 1},
                                  {"specular", "specularColor", -1, 1, false, kReflectivity},
                                  {"transmission", "transmission", 0, 0},
                                  {"volume", "thickness", 1, 0, false, kLength}});

/// A scalar fills all components.
std::optional<Vec3> read_factor(const tinygltf::Value* extension, const std::string& key, bool is_color = false) {
  if (extension == nullptr || !extension->Has(key)) return std::nullopt;
  const tinygltf::Value& factor = extension->Get(key);
  if (is_color ? factor.ArrayLen() != 3 : !factor.IsNumber()) throw InputError("{} has an invalid type.", key);
  const auto get_component = [&](int k) { return (is_color ? factor.Get(k) : factor).GetNumberAsDouble(); };
  return to_float({get_component(0), get_component(1), get_component(2)});
}

}  // namespace

std::span<const LayerProperty> get_layer_properties() { return kLayerProperties; }

bool is_merged_extension(const std::string& name) {
  return name == "KHR_materials_unlit" || name == "KHR_materials_emissive_strength" || name == "KHR_materials_ior" ||
         name == "KHR_materials_dispersion" || name == gltf::kSpecularGlossiness ||
         std::ranges::contains(kLayerProperties, name, &LayerProperty::get_extension_name);
}

LayerValue read_layer_value(const gltf::Document& document, const tinygltf::Value* extension,
                            const LayerProperty& property, const gltf::MaterialBinding& binding, Scene& scene) {
  const std::string name = property.name, texture_key = name + "Texture";
  const float fallback = property.default_value;
  LayerValue value = {
      read_factor(extension, name + (property.kind == kRange ? "Maximum" : "Factor"), property.channel < 0)
          .value_or(Vec3{fallback, fallback, fallback})};
  if (extension == nullptr || !extension->Has(texture_key)) return value;
  if (property.kind == kRange) value.minimum = read_factor(extension, name + "Minimum").value_or(Vec3{100}).x;
  const tinygltf::Value& info = extension->Get(texture_key);
  if (!info.IsObject() ||
      static_cast<std::size_t>(gltf::get_integer(info, "index", -1)) >= document.model.textures.size())
    throw InputError("{} names no texture.", texture_key);
  Scene images = {.images = document.images};
  TextureRef& texture = value.texture.emplace(
      gltf::TextureReader(document, images)
          .read_extension_texture(info, property.channel < 0 ? ImageRole::kColor : ImageRole::kData));
  texture.transform = gltf::rebase_transform(texture.transform, binding.atlas_from_stored.at(texture.uv_set).transform);
  scene.images.push_back(images.images[std::exchange(texture.image, scene.images.size())]);
  return value;
}

double read_ior(const tinygltf::Material* material) {
  const tinygltf::Value* const extension =
      material == nullptr ? nullptr : gltf::find_extension(*material, "KHR_materials_ior");
  return read_factor(extension, "ior").value_or(Vec3{1.5F}).x;
}

Json read_constants(const tinygltf::Material& material, bool is_transmissive) {
  Json constants = Json::object();
  const auto add_constant = [&](const std::string& extension, const char* key, bool is_color = false) {
    const tinygltf::Value* const values = gltf::find_extension(material, extension);
    const std::optional<Vec3> value = read_factor(values, key, is_color);
    constants[format_text("/{}/{}", extension, key)] = !value     ? Json()
                                                       : is_color ? Json{value->x, value->y, value->z}
                                                                  : Json(value->x);
  };
  if (gltf::find_extension(material, "KHR_materials_iridescence") != nullptr)
    add_constant("KHR_materials_iridescence", "iridescenceIor");
  if (!is_transmissive) return constants;
  constants["/KHR_materials_ior/ior"] = read_ior(&material) == 1.5 ? Json() : Json(read_ior(&material));
  if (gltf::find_extension(material, "KHR_materials_volume") == nullptr) return constants;
  add_constant("KHR_materials_volume", "attenuationColor", true);
  add_constant("KHR_materials_volume", "attenuationDistance");
  add_constant("KHR_materials_dispersion", "dispersion");
  return constants;
}

}  // namespace texkiln::exporter
