#include "accessor_writer.h"

#include "base/text.h"

namespace texkiln::exporter {
namespace {

Json make_accessor_json(gltf::ElementFormat format, std::size_t count) {
  const std::string type = format.component_count == 1 ? "SCALAR" : format_text("VEC{}", format.component_count);
  Json json = {{"componentType", format.component_type}, {"type", type}, {"count", count}};
  if (format.normalized && !format.is_float()) json["normalized"] = true;
  return json;
}

}  // namespace

int add_attribute(GltfAsset& asset, std::string bytes, gltf::ElementFormat format, bool has_bounds) {
  const std::size_t stride = compute_stride(format), count = bytes.size() / stride;
  Json json = make_accessor_json(format, count);
  if (has_bounds) {
    format.normalized = false;  // min and max refer to the stored values.
    const gltf::Accessor accessor(gltf::SharedBytes(bytes), 0, stride, count, format);
    std::array<float, 3> low = accessor.read_floats<3>(0), high = low;
    for (std::size_t element = 1; element < count; ++element) {
      const std::array<float, 3> value = accessor.read_floats<3>(element);
      for (int k = 0; k < 3; ++k) low[k] = std::min(low[k], value[k]), high[k] = std::max(high[k], value[k]);
    }
    for (int k = 0; k < 3; ++k) {
      json["min"].push_back(format.is_float() ? Json(low[k]) : Json(static_cast<std::int64_t>(low[k])));
      json["max"].push_back(format.is_float() ? Json(high[k]) : Json(static_cast<std::int64_t>(high[k])));
    }
  }
  return asset.add_accessor(std::move(json), std::move(bytes),
                            {{"target", TINYGLTF_TARGET_ARRAY_BUFFER}, {"byteStride", stride}});
}

int add_indices(GltfAsset& asset, const std::vector<std::uint32_t>& indices, std::size_t vertex_count) {
  const bool is_short = vertex_count <= UINT16_MAX;  // The maximum is the primitive restart value.
  const int type = is_short ? TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT : TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT;
  return asset.add_accessor(
      make_accessor_json({type}, indices.size()),
      is_short ? to_bytes(std::vector<std::uint16_t>(indices.begin(), indices.end())) : to_bytes(indices),
      {{"target", TINYGLTF_TARGET_ELEMENT_ARRAY_BUFFER}});
}

}  // namespace texkiln::exporter
