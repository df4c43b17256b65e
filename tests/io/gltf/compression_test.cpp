#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>
#include <meshoptimizer.h>

#include <algorithm>

#include "base/text.h"
#include "support/gltf_file.h"

namespace texkiln::test {
namespace {

const std::string kDraco = kPrimitive + "/extensions/KHR_draco_mesh_compression";

class GltfDraco : public testing::Test {
 protected:
  GltfDraco() {
    const std::uint8_t color[] = {255, 51, 0};
    draco::TriangleSoupMeshBuilder builder;
    builder.Start(1);
    const int positions = builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
    const int colors = builder.AddAttribute(draco::GeometryAttribute::COLOR, 3, draco::DT_UINT8);
    builder.SetAttributeValuesForFace(positions, draco::FaceIndex(0), &corners[0], &corners[1], &corners[2]);
    builder.SetPerFaceAttributeValueForFace(colors, draco::FaceIndex(0), color);
    draco::EncoderBuffer encoded;
    EXPECT_TRUE(draco::Encoder().EncodeMeshToBuffer(*builder.Finalize(), &encoded).ok());

    // The count of 5 is deliberately incorrect, as some encoders write it.
    file.set_json("/accessors", R"([{"type": "VEC3", "componentType": 5126, "count": 5},
                               {"type": "VEC3", "componentType": 5121, "count": 5, "normalized": true},
                               {"type": "SCALAR", "componentType": 5123, "count": 3}])");
    file.set_json(kPrimitive, R"({"attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2})");
    file.set_json(kDraco + "/bufferView", file.add_view({encoded.data(), encoded.size()}));
    file.set_json(kDraco + "/attributes/POSITION", positions).set_json(kDraco + "/attributes/COLOR_0", colors);
    file.set_json("/extensionsRequired", R"(["KHR_draco_mesh_compression"])");
  }

  const Positions corners = {{1, 2, 3}, {4, 5, 6}, {7, 8, 0}};
  GltfFile file;
};

TEST_F(GltfDraco, TwoPrimitivesMayShareAView) {
  file.set_json("/accessors/3", R"({"type": "VEC3", "componentType": 5126, "count": 3})");
  file.set_json("/meshes/0/primitives/1", R"({"attributes": {"POSITION": 3},
      "extensions": {"KHR_draco_mesh_compression": {"bufferView": 1, "attributes": {"POSITION": 0}}}})");
  const Mesh mesh = file.load_scene().mesh;
  ASSERT_EQ(mesh.triangles.size(), 2);
  for (const Triangle& triangle : mesh.triangles) {
    Positions actual = {mesh.positions[triangle[0]], mesh.positions[triangle[1]], mesh.positions[triangle[2]]};
    std::rotate(actual.begin(), std::ranges::find(actual, corners[0]), actual.end());
    EXPECT_EQ(actual, corners);
  }
  EXPECT_EQ(mesh.colors[0], (Vec4{1, 0.2F, 0, 1}));
}

TEST_F(GltfDraco, RejectsInvalidIdsAndCorruptData) {
  EXPECT_TRUE(
      has_substring(file.set_json(kDraco + "/attributes/COLOR_0", 7).get_load_error(), "no attribute 7 for COLOR_0"));
  EXPECT_TRUE(has_substring(file.set_json(kDraco + "/attributes", "{}").get_load_error(),
                            "POSITION: /accessors/0 has no data"));
  EXPECT_TRUE(has_substring(file.set_json("/bufferViews/1/byteLength", 20).get_load_error(), "Draco data is corrupt"));
  EXPECT_TRUE(
      has_substring(file.set_json(kDraco + "/bufferView", 2).get_load_error(), "an index into \"bufferViews\""));
}

TEST_F(GltfDraco, RejectsExcessiveCountsBeforeAllocating) {
  using namespace std::string_literals;
  const std::string billion = "\x80\x94\xEB\xDC\x03", padding(40, '\0');
  const std::pair<std::string, std::string> cases[] = {
      {"\2\2\1\1\0\0\0\7"s + billion, "1000000000 triangles and 7 vertices"},
      {"\2\2\1\1\0\x80\0\0\0\0\7"s + billion, "1000000000 triangles and 7 vertices"},  // With metadata.
      {"\2\1\1\1\0\0\0\0\7"s + billion, "1000000000 triangles and 7 vertices"},
      {"\2\2\1\0\0\0\1"s + billion, "1 triangles and 1000000000 vertices"}};
  for (const auto& [header, counts] : cases) {
    const int view = file.add_view(format_text("DRACO{}{}", header, padding));
    EXPECT_TRUE(has_substring(file.set_json(kDraco + "/bufferView", view).get_load_error(), counts));
  }
}

class GltfMeshopt : public testing::Test {
 protected:
  GltfMeshopt() {
    file.set_json("/buffers/1",
                  R"({"byteLength": 1000, "extensions": {"EXT_meshopt_compression": {"fallback": true}}})");
    file.set_json("/extensionsRequired", R"(["EXT_meshopt_compression"])");
  }

  // Assigns `accessor` a compressed view in the fallback buffer. Returns the JSON pointer of the view's extension.
  std::string compress_accessor(int accessor, const std::string& mode, const std::string& filter, const void* data,
                                int count, int stride) {
    std::vector<unsigned char> encoded(1000);
    const auto* indices = static_cast<const unsigned*>(data);
    encoded.resize(mode == "ATTRIBUTES"
                       ? meshopt_encodeVertexBuffer(encoded.data(), encoded.size(), data, count, stride)
                   : mode == "INDICES" ? meshopt_encodeIndexSequence(encoded.data(), encoded.size(), indices, count)
                                       : meshopt_encodeIndexBuffer(encoded.data(), encoded.size(), indices, count));
    const std::size_t offset = file.get_buffer().size();
    const int view = file.add_view(to_bytes(encoded));
    const std::string pointer = format_text("/bufferViews/{}", view), extension = "/extensions/EXT_meshopt_compression";
    file.set_json(pointer, format_text(R"({{"buffer": 1, "byteLength": {}}})", count * stride));
    if (mode == "ATTRIBUTES") file.set_json(pointer + "/byteStride", stride);
    file.set_json(pointer + extension,
                  format_text(R"({{"buffer": 0, "byteOffset": {}, "byteLength": {}, "byteStride": {},
                                                "count": {}, "mode": "{}", "filter": "{}"}})",
                              offset, encoded.size(), stride, count, mode, filter));
    file.set_json(format_text("/accessors/{}/bufferView", accessor), view);
    return pointer + extension;
  }

  GltfFile file;
};

TEST_F(GltfMeshopt, DecodesBothIndexModes) {
  const std::vector<unsigned> indices = {0, 2, 1};
  file.set_json(kPrimitive + "/indices", file.add_accessor("SCALAR", std::vector<std::uint16_t>(3)));
  for (const char* mode : {"TRIANGLES", "INDICES"}) {
    compress_accessor(1, mode, "NONE", indices.data(), 3, 2);
    EXPECT_EQ(file.load_scene().mesh.triangles, (Triangles{{0, 2, 1}})) << mode;
  }
}

TEST_F(GltfMeshopt, DecodesEveryFilter) {
  const float positions[] = {0, 0, 0.5, 2, 0, 0, 0, 3, 0}, rotation_180[] = {0, 0, 1, 0};
  const float normals[] = {0, 0, -1, 0, 1, 0, 0, 0, 0, -1, 0, 0};
  std::array<std::uint32_t, 9> filtered{};
  meshopt_encodeFilterExp(filtered.data(), 3, 12, 16, positions);
  compress_accessor(0, "ATTRIBUTES", "EXPONENTIAL", filtered.data(), 3, 12);

  file.add_attribute("NORMAL", "VEC3", std::vector<std::int8_t>(9), true);
  meshopt_encodeFilterOct(filtered.data(), 3, 4, 8, normals);
  compress_accessor(1, "ATTRIBUTES", "OCTAHEDRAL", filtered.data(), 3, 4);

  file.set_json("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/ROTATION",
                file.add_accessor("VEC4", std::vector<std::int16_t>(4), true));
  meshopt_encodeFilterQuat(filtered.data(), 1, 8, 12, rotation_180);
  compress_accessor(2, "ATTRIBUTES", "QUATERNION", filtered.data(), 1, 8);

  const Mesh mesh = file.load_scene().mesh;
  EXPECT_EQ(mesh.positions, (Positions{{0, 0, 0.5}, {-2, 0, 0}, {0, -3, 0}}));
  EXPECT_EQ(mesh.normals, (Positions{{0, 0, -1}, {-1, 0, 0}, {0, 1, 0}}));
}

TEST_F(GltfMeshopt, RejectsLayoutsThatMeshoptimizerAssertsOn) {
  const float positions[9] = {};
  const std::tuple<const char*, const char*, const char*> changes[] = {
      {"/byteStride", "0", "cannot have"},           {"/byteStride", "6", "cannot have"},
      {"/byteStride", "260", "at most 256"},         {"/filter", R"("OCTAHEDRAL")", "cannot have"},
      {"/filter", R"("QUATERNION")", "cannot have"}, {"/mode", R"("INDICES")", "cannot have"},
      {"/count", "2000000000", "cannot encode"},     {"/byteLength", "10", "corrupt"},
      {"/byteOffset", "100000", "the data ends"}};
  for (const auto& [key, value, cause] : changes) {
    const std::string extension = compress_accessor(0, "ATTRIBUTES", "NONE", positions, 3, 12);
    EXPECT_TRUE(has_substring(file.set_json(extension + key, value).get_load_error(), cause));
    file.erase_json(extension);
  }
  const unsigned indices[] = {0, 1, 2};
  EXPECT_TRUE(has_substring(
      file.set_json(compress_accessor(0, "TRIANGLES", "NONE", indices, 3, 4) + "/count", 4).get_load_error(),
      "cannot have"));
}

}  // namespace
}  // namespace texkiln::test
