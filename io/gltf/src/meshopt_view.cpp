#include "gltf/meshopt_view.h"

#include <meshoptimizer.h>

#include "gltf/format_errors.h"
#include "gltf/meshopt_attributes.h"

namespace texkiln::gltf {
namespace {

// The codec uses at least 2 bits per 256 bytes.
constexpr std::size_t kMaxCompressionRatio = 1024;

// meshoptimizer asserts these conditions, which would abort the process.
bool is_valid_layout(std::string_view mode, std::string_view filter, std::size_t count, std::size_t stride) {
  if (mode != "ATTRIBUTES")
    return filter == "NONE" && (stride == 2 || stride == 4) && (mode == "INDICES" || count % 3 == 0);
  if (filter == "OCTAHEDRAL" || filter == "COLOR") return stride == 4 || stride == 8;
  if (filter == "QUATERNION") return stride == 8;
  return stride > 0 && stride % 4 == 0;
}

}  // namespace

SharedBytes decode_meshopt_view(const tinygltf::Value& meshopt, const SharedBytes& buffer) {
  const std::size_t count = get_integer(meshopt, "count", 0), stride = get_integer(meshopt, "byteStride", 0);
  const std::string mode = meshopt.Get("mode").Get<std::string>();
  const std::string filter = meshopt.Has("filter") ? meshopt.Get("filter").Get<std::string>() : "NONE";
  if (!is_valid_layout(mode, filter, count, stride)) {
    throw_malformed("meshopt mode {} with filter {} cannot have {} elements of {} bytes", mode, filter, count, stride);
  }
  const std::string_view encoded =
      buffer.get_slice(get_integer(meshopt, "byteOffset", 0), get_integer(meshopt, "byteLength", 0)).get_view();
  if (count * stride > encoded.size() * kMaxCompressionRatio) {
    throw_malformed("{} bytes of meshopt data cannot encode {} elements", encoded.size(), count);
  }

  std::string decoded(count * stride, '\0');
  const auto* source = reinterpret_cast<const unsigned char*>(encoded.data());
  void* target = decoded.data();
  bool is_valid = false;
  if (mode == "ATTRIBUTES" && is_attribute_stream_v1(encoded)) {
    is_valid = decode_attribute_stream_v1(encoded, stride, decoded);
  } else {
    is_valid = (mode == "ATTRIBUTES" ? meshopt_decodeVertexBuffer(target, count, stride, source, encoded.size())
                : mode == "INDICES"  ? meshopt_decodeIndexSequence(target, count, stride, source, encoded.size())
                                     : meshopt_decodeIndexBuffer(target, count, stride, source, encoded.size())) == 0;
  }
  if (!is_valid) throw_malformed("the meshopt data is corrupt");
  if (filter == "COLOR") decode_color_filter(stride, decoded);
  if (filter == "OCTAHEDRAL") meshopt_decodeFilterOct(target, count, stride);
  if (filter == "QUATERNION") meshopt_decodeFilterQuat(target, count, stride);
  if (filter == "EXPONENTIAL") meshopt_decodeFilterExp(target, count, stride);
  return SharedBytes(std::move(decoded));
}

}  // namespace texkiln::gltf
