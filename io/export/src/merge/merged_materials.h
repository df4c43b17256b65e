#pragma once

#include "merge/layer_properties.h"

namespace texkiln::exporter {

/// Merges the materials that an engine can draw together. A property stays a factor where they agree on it.
class MergedMaterials {
 public:
  /// Sets the maps and layers of `source`, and adds the layers' images to its scene. `trace` is null unless it is glTF.
  /// For `part_scales`, see MergedMeshes::compute_part_scales().
  MergedMaterials(const gltf::ImportedScene* trace, bool may_simplify, std::span<const float> part_scales,
                  MergeSource& source, GltfAsset& asset);

  /// Returns the index in the asset of the material that replaces Scene::materials[`material`].
  int get_merged_index(std::uint32_t material) const { return merged_indices_[material]; }

  /// Replaces the asset's materials. `bake` must outlive its serialization.
  void write_materials(const MergeBake& bake);

 private:
  struct TextureSlot {
    std::size_t material;
    std::string map, pointer;  // `pointer` is relative to the material.
  };

  /// The definition of a Scene::materials entry, and the scale of its first submesh. Null for a default material.
  struct Original {
    const tinygltf::Material* material = nullptr;
    const gltf::MaterialBinding* binding = nullptr;
    float scale = 1;
  };
  struct Group {
    std::tuple<AlphaMode, bool, bool> key;  // With whether it is unlit, and whether it is transmissive.
    Json constants = Json::object();        // See read_constants().
    std::vector<std::uint32_t> members;
    double ior = 0;  // That of the member with the highest reflectance.
  };

  void find_originals(const gltf::ImportedScene& trace, std::span<const float> part_scales, const Scene& scene);
  void add_to_group(std::uint32_t index, const Material& material);
  void merge_core_properties(std::size_t index, bool may_simplify, const Scene& scene);
  void merge_layer(const gltf::Document& document, const LayerProperty& property, MergeSource& source);
  /// Writes the factor of group `index`. If that needs a texture too, makes its values in `layer` relative to that.
  void write_layer(std::size_t index, const LayerProperty& property, LayerMap& layer);

  GltfAsset& asset_;
  std::vector<Original> originals_;
  std::vector<Group> groups_;  // Parallel to `materials_`.
  std::vector<int> merged_indices_;
  std::vector<Json> materials_;
  std::vector<TextureSlot> slots_;
};

}  // namespace texkiln::exporter
