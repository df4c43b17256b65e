#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "gltf/primitive.h"
#include "gltf/uv_quantization.h"
#include "texkiln/scene.h"

namespace texkiln::gltf {

/// The material and the UV dequantization transforms of a primitive.
struct MaterialBinding {
  std::optional<std::uint32_t> material;  // Index into Scene::materials; unset for the default material.
  std::array<UvMapping, kMaxUvSets> atlas_from_stored;
};

/// Fills Scene::materials. Moves the UV dequantization transform from the textures to the UVs, and duplicates a
/// material for each distinct transform. The `material` parameters are glTF material indices, or -1.
class MaterialTable {
 public:
  /// `scene` must already contain the document's images. Derived images are appended.
  MaterialTable(const Document& document, Scene& scene);

  /// Must be called for all primitives before bind_material().
  void add_primitive(int material, const Primitive& primitive);
  MaterialBinding bind_material(int material, const Primitive& primitive);
  /// Must be called last. Without mesh tangents, engines derive them from the normal texture's transformed UVs, so this
  /// converts the normals of a rotated or mirrored texture to the tangent space of the untransformed UVs.
  void align_normal_textures();

 private:
  struct Variant {
    std::uint32_t index;
    std::array<UvTransform, kMaxUvSets> atlas_from_stored;
    bool has_tangents = false;
  };
  struct Entry {
    Material base_material;
    UvQuantization quantization;
    std::vector<Variant> variants;
  };

  const tinygltf::Model& model_;
  Scene& scene_;
  std::map<int, Entry> entries_;
};

}  // namespace texkiln::gltf
