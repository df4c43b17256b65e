#pragma once

#include <array>

#include "gltf/shared_bytes.h"
#include "gltf/tinygltf.h"

namespace texkiln::gltf {

/// The KHR extension adds version 1 of the attribute codec, and the COLOR filter.
inline constexpr std::array kMeshoptExtensions = {"EXT_meshopt_compression", "KHR_meshopt_compression"};

/// Decompresses a buffer view, given its EXT_meshopt_compression object and the `buffer` that it references.
SharedBytes decode_meshopt_view(const tinygltf::Value& meshopt, const SharedBytes& buffer);

}  // namespace texkiln::gltf
