#include "support/gltf_file.h"

#include "base/text.h"

namespace texkiln::test {
namespace {

TEST(GltfFiles, AcceptsCommonEncodingVariants) {
  GltfFile file;
  const Positions expected = file.load_scene().mesh.positions;
  const auto load_positions = [&](const std::string& bytes) {
    return file.load_scene("model.gltf", bytes).mesh.positions;
  };
  EXPECT_EQ(load_positions(file.to_glb() + "trailing bytes"), expected);

  std::string uri = make_data_uri(file.get_buffer());
  EXPECT_EQ(load_positions("\xEF\xBB\xBF" + file.set_json("/buffers/0/uri", uri).to_json() + "\r\n"), expected);
  EXPECT_EQ(load_positions(file.set_json("/buffers/0/uri", uri.insert(50, "\\r\\n")).to_json()), expected);

  file.directory.write_file("sub/a+b c.bin", file.get_buffer() + "longer than byteLength");
  EXPECT_EQ(load_positions(file.set_json("/buffers/0/uri", R"("sub/a+b%20c.bin")").to_json()), expected);
  EXPECT_EQ(
      load_positions(file.set_json("/nodes/0/mesh", "0.0").set_json("/accessors/0/componentType", "5126.0").to_json()),
      expected);
  // Data that only animations reference may be missing or invalid.
  file.set_json("/buffers/1", R"({"uri": "absent.bin", "byteLength": 4})")
      .set_json("/animations", R"([{"samplers": [{}]}])");
  EXPECT_EQ(load_positions(file.set_json("/extensionsRequired", R"(["KHR_materials_sheen"])").to_json()), expected);
}

TEST(GltfFiles, RejectsBuffersOutsideModelDirectory) {
  GltfFile file;
  const fs::path outside_path = file.directory.write_file("private.bin", file.get_buffer());
  const auto get_uri_error = [&](const std::string& uri) {
    return get_error_message(
        [&] { file.load_scene("model/a.gltf", file.set_json("/buffers/0/uri", '"' + uri + '"').to_json()); });
  };
  EXPECT_TRUE(has_substring(get_uri_error("../private.bin"), "outside the model's directory"));
  fs::create_symlink(outside_path, file.directory / "model/link.bin");
  for (const std::string& uri : {outside_path.string(), {"%2E%2E%2Fprivate.bin"}, {"link.bin"}, {"./../private.bin"}}) {
    EXPECT_TRUE(has_substring(get_uri_error(uri), "outside the model's directory")) << uri;
  }
  EXPECT_TRUE(has_substring(get_uri_error("file://" + outside_path.string()), "is not fetched"));
  EXPECT_TRUE(has_substring(get_uri_error("a%00.bin"), "not a file name"));

  const fs::path old_directory = fs::current_path();
  fs::current_path(file.directory.get_path());
  EXPECT_TRUE(has_substring(get_uri_error("private.bin"), "was not found")) << "the working directory is not searched";
  file.directory.write_file("a.gltf", file.to_json());
  EXPECT_EQ(get_error_message([] { load_gltf_scene("a.gltf"); }), "no error");
  fs::current_path(old_directory);
}

TEST(GltfFiles, RejectsEveryTruncation) {
  GltfFile file;
  const std::string glb = file.to_glb();
  for (const std::string& contents :
       {glb, file.set_json("/buffers/0/uri", make_data_uri(file.get_buffer())).to_json()}) {
    for (std::size_t size = 0; size < contents.size(); ++size) {
      ASSERT_TRUE(
          has_substring(get_error_message([&] { file.load_scene("cut.glb", contents.substr(0, size)); }), "cut.glb: "))
          << size;
    }
  }
}

TEST(GltfFiles, CorruptByteThrowsOnlyInputError) {
  GltfFile file;
  const std::string glb =
      file.set_json(kPrimitive + "/indices", file.add_accessor<std::uint8_t>("SCALAR", {0, 1, 2})).to_glb();
  for (std::size_t i = 0; i < glb.size(); ++i) {
    for (const char byte : {'\0', '9', '\xFF'}) {
      std::string corrupted = glb;
      corrupted[i] = byte;
      EXPECT_NO_THROW(get_error_message([&] { file.load_scene("model.glb", corrupted); })) << i;
    }
  }
}

TEST(GltfFiles, ReportsCauseForNonGltfInput) {
  const std::pair<std::string, std::string> cases[] = {
      {"\xFF\xFE{", "UTF-16"},
      {"{\n  \"asset\": ,}", "neither GLB nor JSON: parse error at line 2"},
      {"", "the file is empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"[]", "not an object"},
      {"{}", "/asset is missing"},
      {"glTF" + to_bytes<std::uint32_t>({1, 12}), "version 1"},
      {"glTF" + to_bytes<std::uint32_t>({2, 12}), "no JSON chunk"},
      {R"({"extras":)" + std::string(200'000, '[') + std::string(200'000, ']') + "}", "nesting depth exceeds 256"}};
  for (const auto& entry : cases) {
    EXPECT_TRUE(
        has_substring(get_error_message([&] { GltfFile().load_scene("model.gltf", entry.first); }), entry.second));
  }
}

TEST(GltfFiles, ReportsJsonPointerOfEachError) {
  const std::array<std::string, 3> cases[] = {
      {"/asset/version", R"("1.0")", "/asset/version is \"1.0\""},
      {"/extensionsRequired", R"(["EXT_unknown"])", "requires EXT_unknown"},
      {"/scene", "1", "/scene is 1, but must be an index into \"scenes\", which has 1"},
      {"/nodes", "{}", "/scenes/0/nodes/0 is 0"},
      {"/nodes/0/mesh", "4294967296", "/nodes/0/mesh is 4294967296"},
      {"/nodes/0/mesh", "-1", "/nodes/0/mesh is -1"},
      {"/nodes/0/mesh", "0.5", "/nodes/0/mesh is 0.5"},
      {"/nodes/0/matrix", "[1,0,0]", "/nodes/0/matrix is [1,0,0], but must be an array of 16"},
      {"/nodes/0/scale", R"([1,"2",1])", "/nodes/0/scale"},
      {"/nodes/0/scale", "[1,1e39,1]", "/nodes/0/scale"},
      {"/nodes/0/children", "[0]", "/nodes/0 is in a cycle"},
      {"/nodes", R"([{"children": [2]}, {"children": [2]}, {}])", "child of both node 0 and node 1"},
      {"/materials", R"([{"pbrMetallicRoughness": {"metallicFactor": "0,5"}}])", "metallicFactor is \"0,5\""},
      {"/materials", R"([{"normalTexture": {"index": 0}}])", "/materials/0/normalTexture/index is 0"},
      {"/images", R"([{"bufferView": 7}])", "/images/0/bufferView is 7"},
      {"/samplers", R"([{"wrapS": 1}])", "/samplers/0/wrapS is 1"},
      {"/cameras", R"([{"type": "perspective"}])", "camera description not found"},
      {kPrimitive, "{}", "/meshes/0/primitives/0/attributes is missing"},
      {kPrimitive + "/indices", "0", "indices: has 3 components, expected 1"},
      {kPrimitive + "/attributes/TEXCOORD_0", "0", "TEXCOORD_0: has 3 components, expected 2"},
      {"/accessors/0/count", "6", "POSITION: /accessors/0: needs 72 bytes"},
      {"/accessors/0/count", "2", "index count 2 is not a multiple of 3"},
      {"/accessors/0/byteOffset", "4", "/accessors/0: needs 36 bytes from offset 4"},
      {"/accessors/0/byteOffset", "18446744073709551615", "/accessors/0/byteOffset"},
      {"/bufferViews/0/byteStride", "8", "exceeds byteStride 8"},
      {"/bufferViews/0/byteLength", "40", "/bufferViews/0: needs 40 bytes"},
      {"/buffers/0/byteLength", "40", "/buffers/0: needs 40 bytes"},
      {"/buffers/0/uri", R"("data:;base64,AA?A")", "character 3 of the data is not base64"}};
  for (const auto& [pointer, value, message] : cases) {
    const std::string error = GltfFile().set_json(pointer, value).get_load_error();
    EXPECT_TRUE(has_substring(error, message));
    EXPECT_TRUE(has_substring(error, "model.glb: "));
  }
}

TEST(GltfFiles, IndicesAndAttributesMustMatchTheVertices) {
  GltfFile file;
  const std::string indices = kPrimitive + "/indices";
  EXPECT_TRUE(
      has_substring(file.set_json(indices, file.add_accessor<std::uint32_t>("SCALAR", {0, 1, ~0U})).get_load_error(),
                    "out of range for 3 vertices"));
  EXPECT_TRUE(has_substring(file.set_json(indices, file.add_accessor<float>("SCALAR", {0, 1, 2})).get_load_error(),
                            "expected unsigned integers"));
  EXPECT_TRUE(has_substring(file.add_attribute<float>("NORMAL", "VEC3", {0, 0, 1}).get_load_error(),
                            "NORMAL: has 1 elements, but POSITION has 3"));
}

TEST(GltfFiles, ChecksLimitsBeforeAllocating) {
  GltfFile file;
  const auto set_instance_count = [&](std::uint64_t count) -> GltfFile& {
    file.set_json("/accessors/1", format_text(R"({{"type": "VEC3", "componentType": 5126, "count": {}}})", count));
    return file.set_json("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", 1);
  };
  EXPECT_TRUE(has_substring(file.set_json("/accessors/0/count", 3 * (kMaxTriangles + 1)).get_load_error(),
                            "more than 134217728 triangles"));
  EXPECT_TRUE(has_substring(set_instance_count(kMaxObjects).set_json("/accessors/0/count", 99).get_load_error(),
                            "more than 134217728 triangles"));
  EXPECT_TRUE(has_substring(set_instance_count(kMaxObjects + 1).get_load_error(), "more than 4194304 objects"));
}

TEST(GltfFiles, DeepHierarchyDoesNotOverflowStack) {
  constexpr int kDepth = 50'000;
  std::string nodes = "[";
  for (int i = 1; i <= kDepth; ++i) nodes += format_text(R"({{"translation": [1,0,0], "children": [{}]}},)", i);
  const Scene scene = GltfFile().set_json("/nodes", nodes + R"({"mesh": 0}])").load_scene();
  EXPECT_EQ(scene.origin.x + scene.mesh.positions[0].x, kDepth);
}

}  // namespace
}  // namespace texkiln::test
