#pragma once

#include "gltf/material_table.h"
#include "gltf_asset.h"
#include "png_conversion.h"
#include "primitive_geometry.h"

namespace texkiln::exporter {

/// The indices of a submesh's baked images, by map name.
using ImagesByMap = std::map<std::string, std::size_t>;
using UvSetMask = std::bitset<kMaxUvSets>;
/// For each UV set, a KHR_texture_transform object or null.
using UvTransforms = std::array<Json, kMaxUvSets>;

/// Returns the transforms that the loader applied to `quantized_sets`.
UvTransforms get_transforms(const gltf::MaterialBinding& appearance, UvSetMask quantized_sets);

/// Returns whether only TEXKILN_lighting reads `map`.
inline bool is_lighting_map(std::string_view map) {
  return map == "light" || map == "light-direction" || map == "shadow-mask";
}

/// What a primitive's materials are bound to.
struct MaterialInputs {
  ImagesByMap images;
  UvTransforms transforms;  // They dequantize its UV sets.
  VertexLight vertex_light = VertexLight::kNone;
  bool has_atlas_rect = false, is_default = false;  // See Material::is_default.
};

/// Binds baked images to copies of materials.
class MaterialBinder {
 public:
  /// `exposure` scales unlit colours. Must be called within run_in_task_arena().
  MaterialBinder(std::span<const ExportImage> images, const ExportOptions& options, float exposure, GltfAsset& asset);

  /// Assigns new materials to `primitive` and its variants, and returns the binding of each image. Material indices are
  /// provisional until commit_materials().
  std::vector<ExportedTexture> bind_primitive(Json& primitive, const MaterialInputs& inputs);

  /// Returns the form in which `primitive` takes light that was baked to its vertices.
  VertexLight choose_vertex_light(const Json& primitive) const;

  /// Returns the UV sets whose transform bind_primitive() would lose by replacing the last texture that has it.
  UvSetMask find_lost_transforms(const Json& primitive, const MaterialInputs& inputs);

  /// Removes the `images` that would change the appearance of `primitive` under a material variant or an extension.
  /// `tangent_uv_set` is the UV set of its source tangents.
  void drop_conflicting_images(const Json& primitive, int tangent_uv_set, ImagesByMap& images);

  /// Inserts the materials into the asset. Call it after all meshes have been inserted.
  void commit_materials();

 private:
  class MaterialEditor;
  struct BoundMaterial {
    int material;
    std::vector<ExportedTexture> textures;
  };

  const BoundMaterial& bind_material(int original, const MaterialInputs& inputs, bool force_lit);

  std::span<const ExportImage> images_;
  const ExportOptions& options_;
  const float exposure_;
  GltfAsset& asset_;
  std::vector<IntensityScale> scales_;
  std::vector<ModifiedCopy> copies_;  // Copy k has the provisional index (source material count + k).
  std::map<std::tuple<int, ImagesByMap, std::string, VertexLight, bool, bool>, BoundMaterial> bound_materials_;
  std::map<std::pair<std::string, std::vector<std::size_t>>, int> generated_images_;  // By label and sources.
};

}  // namespace texkiln::exporter
