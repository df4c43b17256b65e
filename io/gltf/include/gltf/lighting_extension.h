// The names of TEXKILN_lighting, which docs/extension.md specifies.
#pragma once

#include "gltf/tinygltf.h"

namespace texkiln::gltf {

inline constexpr const char* kLightingExtension = "TEXKILN_lighting";
inline constexpr int kLightingVersion = 1;
inline constexpr const char* kVertexLightAttribute = "_TEXKILN_LIGHT";

inline bool get_flag(const tinygltf::Value& object, const std::string& key) {
  return object.Has(key) && object.Get(key).Get<bool>();
}

}  // namespace texkiln::gltf
