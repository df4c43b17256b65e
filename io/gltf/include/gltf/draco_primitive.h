#pragma once

#include <map>
#include <string>
#include <vector>

#include "gltf/accessor.h"

namespace texkiln::gltf {

/// A decoded Draco primitive. Its counts override the accessor counts, which some encoders write incorrectly.
struct DracoPrimitive {
  std::vector<Triangle> triangles;
  std::map<std::string, Accessor> attributes;
};

/// Decodes a primitive; `compression` is its KHR_draco_mesh_compression object. tinygltf's Draco support ignores
/// failures, does not validate attribute ids, and skips a second primitive that shares a buffer view.
DracoPrimitive decode_draco(const Document& document, const tinygltf::Primitive& primitive,
                            const tinygltf::Value& compression);

}  // namespace texkiln::gltf
