#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "support/files.h"
#include "support/testing.h"
#include "texkiln/scene.h"

namespace texkiln::test {

template <typename T>
std::string to_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline const std::string kPrimitive = "/meshes/0/primitives/0";

/// Builds a glTF model. Initially one node with the triangle (0,0,0) (1,0,0) (0,1,0), in accessor 0 and bufferView 0.
class GltfFile {
 public:
  GltfFile();
  ~GltfFile();

  /// Sets the value at the JSON `pointer` to the parsed text `json`.
  GltfFile& set_json(const std::string& pointer, const std::string& json);
  GltfFile& set_json(const std::string& pointer, int number) { return set_json(pointer, std::to_string(number)); }
  GltfFile& erase_json(const std::string& pointer);

  /// add_view() and add_accessor() return the index of the new entry.
  int add_view(const std::string& bytes);
  template <typename T>
  int add_accessor(const std::string& type, const std::vector<T>& values, bool normalized = false) {
    constexpr int kIntegerType = sizeof(T) == 4 ? 5125 : 5118 + 2 * sizeof(T) + std::is_unsigned_v<T>;
    return add_accessor(type, std::is_integral_v<T> ? kIntegerType : 5126, to_bytes(values), values.size(), normalized);
  }

  template <typename T>
  GltfFile& add_attribute(const std::string& name, const std::string& type, const std::vector<T>& values,
                          bool normalized = false) {
    return set_json(kPrimitive + "/attributes/" + name, add_accessor(type, values, normalized));
  }

  const std::string& get_buffer() const { return buffer_; }
  std::string to_json() const;
  std::string to_glb() const;

  /// Writes to_glb() to model.glb in `directory`, and loads it.
  Scene load_scene() const { return load_scene("model.glb", to_glb()); }
  Scene load_scene(const std::string& name, const std::string& bytes) const;
  std::string get_load_error() const;

  TempDirectory directory;

 private:
  int add_accessor(const std::string& type, int component_type, const std::string& bytes, std::size_t value_count,
                   bool normalized);

  std::unique_ptr<nlohmann::json> root_;
  std::string buffer_;
};

Scene load_gltf_scene(const std::filesystem::path& path);

std::string make_data_uri(const std::string& bytes);

testing::AssertionResult has_substring(const std::string& text, const std::string& substring);

using Positions = std::vector<Vec3>;
using Triangles = std::vector<Triangle>;
using Uvs = std::vector<Vec2>;

}  // namespace texkiln::test
