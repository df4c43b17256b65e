#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "gltf/shared_bytes.h"
#include "image_source.h"

namespace texkiln::exporter {

using Json = nlohmann::json;

/// Calls `visit` on each value that matches `path`. The segment "*" matches every element or member, and "*SUFFIX"
/// every member whose key ends in SUFFIX.
void for_each_json_match(Json& value, std::string_view path, const std::function<void(Json&)>& visit);

/// Returns whether the JSON pointer `path` (no wildcards) resolves in `value`.
bool has_json_path(const Json& value, const std::string& path);

/// A modified copy of a mesh or material.
struct ModifiedCopy {
  int original = -1;  // -1 for glTF's default material.
  Json value;
};

/// A mutable glTF document. Its buffers are assembled only when it is written.
class GltfAsset {
 public:
  Json root;
  std::vector<gltf::LazyBytes> views;  // Parallel to root["bufferViews"].
  std::vector<ImageSource> images;     // Parallel to root["images"].
  std::vector<std::string> warnings;

  std::size_t get_count(const std::string& array) const { return root.contains(array) ? root[array].size() : 0; }

  /// Returns `value` as an index into `array`. Throws InputError if it is not a valid one.
  int parse_index(const std::string& array, const Json& value) const;

  /// These return the element's index. Views, accessors and textures are deduplicated.
  int add_element(const std::string& array, Json value);
  int add_view(std::string bytes, const Json& view = Json::object());
  int add_accessor(Json accessor, std::string bytes, const Json& view);
  int add_image(ImageSource source, const std::string& name);
  int add_texture(int image, const Json& sampler);

  /// Must be called before elements are removed, which invalidates the cached indices.
  void clear_dedup_caches() { views_by_bytes_.clear(), indices_by_json_.clear(); }

  /// Records a warning, ignoring duplicates.
  void add_warning(const std::string& text);

  /// Inserts `copies` into "meshes" or "materials" and returns their indices. The first copy replaces its original,
  /// unless that is `in_use` or animated. Animation channels are duplicated for the copies.
  std::vector<int> insert_copies(const std::string& array, std::vector<ModifiedCopy> copies, std::vector<bool> in_use);

 private:
  int add_unique_element(const std::string& array, const Json& value);

  std::unordered_map<std::string_view, std::vector<int>> views_by_bytes_;
  std::map<std::pair<std::string, std::string>, int> indices_by_json_;  // Key: array name and serialized JSON.
};

inline const std::string kPrimitivesPath = "meshes/*/primitives/*/";
/// Where KHR_animation_pointer keeps its target in a channel.
inline const std::string kAnimationPointerPath = "/target/extensions/KHR_animation_pointer/pointer";

}  // namespace texkiln::exporter
