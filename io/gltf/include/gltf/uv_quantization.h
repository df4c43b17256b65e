// Quantizers such as gltfpack store UVs as integers, and fold the dequantization scale into the KHR_texture_transform
// of the material's textures, multiplied with any existing transform.
#pragma once

#include <array>

#include "gltf/primitive.h"
#include "gltf/texture_info.h"

namespace texkiln::gltf {

/// The range of the integer UVs over all primitives of one material.
class UvQuantization {
 public:
  void add_primitive(const Primitive& primitive);

  /// Returns the dequantization transform, or the identity if the stored UVs need none. `material` may be null.
  UvMapping find_dequantization(const tinygltf::Model& model, const tinygltf::Material* material, int uv_set,
                                const ElementFormat& format) const;

 private:
  std::array<float, kMaxUvSets> max_values_{};  // As returned by Accessor::read_floats().
};

/// Returns the transform T such that T(atlas_from_stored(uv)) equals transform(uv).
UvTransform rebase_transform(const UvTransform& transform, const UvTransform& atlas_from_stored);

}  // namespace texkiln::gltf
