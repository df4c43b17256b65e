// The tinygltf configuration: it parses JSON into structs, and loads no files, buffers or images.
#pragma once

#define TINYGLTF_NO_EXTERNAL_IMAGE
#define TINYGLTF_NO_FS
#define TINYGLTF_NO_STB_IMAGE
#define TINYGLTF_NO_STB_IMAGE_WRITE
// Renames the namespace to avoid ODR conflicts with a differently configured tinygltf in the host program.
#define tinygltf texkiln_tinygltf
#include <tiny_gltf.h>

namespace texkiln::gltf {

/// Returns the JSON object of extension `name`, or null.
template <typename Owner>
const tinygltf::Value* find_extension(const Owner& owner, const std::string& name) {
  const auto entry = owner.extensions.find(name);
  return entry == owner.extensions.end() ? nullptr : &entry->second;
}

inline int get_integer(const tinygltf::Value& object, const std::string& key, int fallback) {
  return object.Has(key) ? object.Get(key).GetNumberAsInt() : fallback;
}

inline double get_number(const tinygltf::Value& object, const std::string& key, double fallback) {
  return object.Has(key) ? object.Get(key).GetNumberAsDouble() : fallback;
}

}  // namespace texkiln::gltf
