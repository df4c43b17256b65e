// Conversion of glTF textureInfo objects to TextureRef.
#pragma once

#include <map>
#include <optional>

#include "gltf/document.h"

namespace texkiln::gltf {

/// The UV set of a texture, and its KHR_texture_transform.
struct UvMapping {
  int uv_set = 0;
  UvTransform transform;
  double rotation = 0;  // Radians. Already included in `transform`.
};

/// `transform` is a KHR_texture_transform object, or null.
UvMapping read_mapping(int tex_coord, const tinygltf::Value* transform);
/// Reads a textureInfo within an extension, which tinygltf leaves as JSON.
UvMapping read_mapping(const tinygltf::Value& info);
/// Reads one of tinygltf's textureInfo structs.
template <typename Info>
UvMapping read_mapping(const Info& info) {
  return read_mapping(info.texCoord, find_extension(info, "KHR_texture_transform"));
}

/// Creates texture references, and sets the ImageRole that each scene image decodes with. An image with several roles
/// gets one scene image per role. Its methods throw InputError.
class TextureReader {
 public:
  /// `scene` must already contain the document's images.
  TextureReader(const Document& document, Scene& scene) : document_(document), scene_(scene) {}

  template <typename Info>
  std::optional<TextureRef> read_texture(const Info& info, ImageRole role) {
    if (info.index < 0) return std::nullopt;
    return make_reference(info.index, read_mapping(info), role);
  }
  TextureRef read_extension_texture(const tinygltf::Value& info, ImageRole role) {
    return make_reference(get_integer(info, "index", 0), read_mapping(info), role);
  }

 private:
  TextureRef make_reference(int texture_index, const UvMapping& mapping, ImageRole role);

  const Document& document_;
  Scene& scene_;
  std::map<int, std::map<ImageRole, std::uint32_t>> scene_images_;  // Keyed by glTF image index.
};

}  // namespace texkiln::gltf
