// Adds vertex and index data to an asset. Each function returns the index of the new accessor.
#pragma once

#include "gltf/accessor.h"
#include "gltf_asset.h"

namespace texkiln::exporter {

template <typename T>
std::string to_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// glTF aligns vertex elements to 4 bytes.
inline std::size_t compute_stride(gltf::ElementFormat format) { return (format.get_byte_size() + 3) / 4 * 4; }

int add_attribute(GltfAsset& asset, std::string bytes, gltf::ElementFormat format, bool has_bounds = false);

template <typename Vector>
int add_float_attribute(GltfAsset& asset, const std::vector<Vector>& values, bool has_bounds = false) {
  return add_attribute(asset, to_bytes(values), {TINYGLTF_COMPONENT_TYPE_FLOAT, sizeof(Vector) / 4}, has_bounds);
}

int add_indices(GltfAsset& asset, const std::vector<std::uint32_t>& indices, std::size_t vertex_count);

}  // namespace texkiln::exporter
