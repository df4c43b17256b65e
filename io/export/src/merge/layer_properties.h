// The properties of KHR_materials_* extensions that can be merged.
#pragma once

#include "export/merged_model.h"
#include "gltf/imported_scene.h"
#include "gltf_asset.h"

namespace texkiln::exporter {

/// NAMEFactor and NAMETexture of the extension KHR_materials_`extension`.
struct LayerProperty {
  enum class Kind : std::uint8_t {
    kFactor,
    kLength,        // In the space of the mesh.
    kReflectivity,  // Multiplies the reflectance that the index of refraction gives.
    kRange,         // Has NAMEMinimum and NAMEMaximum instead of a factor.
  };
  const char *extension, *name;
  int channel;  // See LayerMap::channel.
  float default_value;
  bool is_parameter = false;  // Of a layer, so it has no effect on a material without that.
  Kind kind = Kind::kFactor;

  std::string get_extension_name() const { return std::string("KHR_materials_") + extension; }
};

std::span<const LayerProperty> get_layer_properties();

bool is_merged_extension(const std::string& name);

/// Returns the default if `extension` is null. Appends any texture's image to `scene`.
LayerValue read_layer_value(const gltf::Document& document, const tinygltf::Value* extension,
                            const LayerProperty& property, const gltf::MaterialBinding& binding, Scene& scene);

/// Returns the value of KHR_materials_ior. `material` may be null.
double read_ior(const tinygltf::Material* material);

/// Returns the properties that affect `material` and that no texture can vary, by their JSON pointers below
/// "extensions". Null stands for a default. Materials that differ in one cannot be merged.
Json read_constants(const tinygltf::Material& material, bool is_transmissive);

}  // namespace texkiln::exporter
