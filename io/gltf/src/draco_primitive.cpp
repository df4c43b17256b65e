#include "gltf/draco_primitive.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include "gltf/format_errors.h"
#include "gltf/primitive.h"

namespace texkiln::gltf {
namespace {

int to_component_type(draco::DataType type) {
  switch (type) {
    case draco::DT_INT8: return TINYGLTF_COMPONENT_TYPE_BYTE;
    case draco::DT_UINT8: return TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE;
    case draco::DT_INT16: return TINYGLTF_COMPONENT_TYPE_SHORT;
    case draco::DT_UINT16: return TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT;
    case draco::DT_UINT32: return TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT;
    case draco::DT_FLOAT32: return TINYGLTF_COMPONENT_TYPE_FLOAT;
    default: throw_malformed("a Draco attribute has a data type that glTF does not support");
  }
}

Accessor unpack_attribute(const draco::PointAttribute& attribute, std::uint32_t point_count,
                          const tinygltf::Accessor& accessor) {
  const bool is_float = accessor.componentType == TINYGLTF_COMPONENT_TYPE_FLOAT;
  const ElementFormat format = {to_component_type(attribute.data_type()), attribute.num_components(),
                                is_float ? attribute.normalized() : accessor.normalized};
  const std::size_t element_size = format.get_byte_size();
  const std::size_t data_size = attribute.buffer() == nullptr ? 0 : attribute.buffer()->data_size();
  if (!attribute.is_mapping_identity() && attribute.indices_map_size() < point_count)
    throw_malformed("the Draco data is corrupt");
  std::string bytes(point_count * element_size, '\0');
  for (std::uint32_t point = 0; point < point_count; ++point) {
    const draco::AttributeValueIndex value = attribute.mapped_index(draco::PointIndex(point));
    if (attribute.GetBytePos(value) + element_size > data_size) throw_malformed("the Draco data is corrupt");
    std::memcpy(bytes.data() + point * element_size, attribute.GetAddress(value), element_size);
  }
  return {SharedBytes(std::move(bytes)), 0, element_size, point_count, format};
}

/// Returns the triangle and vertex counts in the Draco header. Unreadable counts are 0; the decoder rejects those.
std::pair<std::uint32_t, std::uint32_t> read_header_counts(draco::DecoderBuffer buffer) {
  draco::DracoHeader header;
  if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok()) return {};
  const int version = header.version_major * 10 + header.version_minor;
  if (version >= 13 && (header.flags & METADATA_FLAG_MASK) != 0) {
    draco::GeometryMetadata metadata;
    if (!draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata)) return {};
  }
  const bool is_sequential = header.encoder_method == draco::MESH_SEQUENTIAL_ENCODING;
  const auto read_count = [&] {
    std::uint32_t count = 0;
    return (version < (is_sequential ? 22 : 20) ? buffer.Decode(&count) : draco::DecodeVarint(&count, &buffer)) ? count
                                                                                                                : 0;
  };
  if (is_sequential) return {read_count(), read_count()};
  buffer.Advance(1);  // Skip the traversal type.
  if (version < 22) read_count();
  const std::uint32_t vertex_count = read_count();
  return {read_count(), vertex_count};
}

/// Bounds the header counts, which Draco allocates for before reading any data. Accessor counts are already within the
/// scene limits, but some encoders write them incorrectly, so 64 triangles per encoded byte are also allowed.
void check_counts(const draco::DecoderBuffer& buffer, std::uint64_t declared_count) {
  const auto [triangle_count, vertex_count] = read_header_counts(buffer);
  const std::uint64_t max_triangles = std::max<std::uint64_t>(declared_count, 64 * buffer.remaining_size());
  if (triangle_count > std::min<std::uint64_t>(max_triangles, kMaxTriangles) ||
      vertex_count > std::min<std::uint64_t>(3 * max_triangles, kMaxVertices)) {
    throw_malformed("the Draco header's {} triangles and {} vertices far exceed the accessor counts", triangle_count,
                    vertex_count);
  }
}

}  // namespace

DracoPrimitive decode_draco(const Document& document, const tinygltf::Primitive& primitive,
                            const tinygltf::Value& compression) {
  const SharedBytes encoded = document.views[get_integer(compression, "bufferView", 0)]();
  draco::DecoderBuffer buffer;
  buffer.Init(encoded.get_view().data(), encoded.get_view().size());
  check_counts(buffer, count_declared_triangles(document.model, primitive));
  const auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  if (!decoded.ok()) throw_malformed("the Draco data is corrupt ({})", decoded.status().error_msg_string());
  const draco::Mesh& mesh = *decoded.value();

  DracoPrimitive result;
  result.triangles.reserve(mesh.num_faces());
  for (std::uint32_t i = 0; i < mesh.num_faces(); ++i) {
    const draco::Mesh::Face& face = mesh.face(draco::FaceIndex(i));
    result.triangles.push_back({face[0].value(), face[1].value(), face[2].value()});
  }
  const tinygltf::Value& ids = compression.Get("attributes");
  for (const auto& [name, accessor] : primitive.attributes) {
    if (!ids.Has(name)) continue;
    const int id = get_integer(ids, name, 0);
    const draco::PointAttribute* attribute = mesh.GetAttributeByUniqueId(id);
    if (attribute == nullptr) throw_malformed("the Draco data has no attribute {} for {}", id, name);
    result.attributes.emplace(name,
                              unpack_attribute(*attribute, mesh.num_points(), document.model.accessors[accessor]));
  }
  return result;
}

}  // namespace texkiln::gltf
