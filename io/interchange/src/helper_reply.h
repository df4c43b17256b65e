// The binary message that the helper program writes to stdout, after a line with its version.
#pragma once

#include <ranges>
#include <tuple>
#include <type_traits>

#include "source_model.h"

namespace texkiln::interchange {

struct HelperReply {
  std::string error;  // Empty on success.
  SourceModel model;
};

inline auto tie_fields(HelperReply& v) { return std::tie(v.error, v.model); }
inline auto tie_fields(SourceModel& v) {
  return std::tie(v.meshes, v.objects, v.materials, v.embedded_images, v.warnings, v.rig);
}
inline auto tie_fields(Rig& v) { return std::tie(v.nodes, v.skins, v.animations, v.warnings); }
inline auto tie_fields(RigNode& v) { return std::tie(v.name, v.parent, v.pose); }
inline auto tie_fields(Animation& v) { return std::tie(v.name, v.channels); }
inline auto tie_fields(AnimationChannel& v) { return std::tie(v.node, v.component, v.times, v.values); }
inline auto tie_fields(SourceMesh& v) {
  return std::tie(v.positions, v.normals, v.colors, v.uvs, v.corner_counts, v.indices, v.material, v.weights);
}
inline auto tie_fields(SourceObject& v) { return std::tie(v.name, v.world_from_object, v.meshes, v.binding); }
inline auto tie_fields(SourceMaterial& v) {
  return std::tie(v.name, v.base_color, v.emissive, v.metallic, v.roughness, v.normal_scale, v.double_sided,
                  v.textures);
}
inline auto tie_fields(SourceTexture& v) {
  return std::tie(v.name, v.embedded_image, v.unsupported_feature, v.mapping);
}

/// Serializes or deserializes `value`, depending on whether `copy_bytes(data, size)` writes or reads.
template <typename Value, typename CopyBytes>
void transfer_value(Value& value, const CopyBytes& copy_bytes) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    copy_bytes(&value, sizeof value);
  } else if constexpr (std::ranges::range<Value>) {
    std::size_t size = value.size();
    transfer_value(size, copy_bytes);
    if constexpr (requires { value.resize(size); }) value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
      if (size != 0) copy_bytes(value.data(), size * sizeof value[0]);
    } else {
      for (auto& element : value) transfer_value(element, copy_bytes);
    }
  } else {
    std::apply([&](auto&... fields) { (transfer_value(fields, copy_bytes), ...); }, tie_fields(value));
  }
}

}  // namespace texkiln::interchange
