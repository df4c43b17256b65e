#include <algorithm>
#include <limits>

#include "base/text.h"
#include "support/gltf_file.h"
#include "texkiln/read_file.h"

namespace texkiln::test {
namespace {

const Positions kTriangle = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};

void add_tangent_frames(GltfFile& file) {
  file.add_attribute<float>("NORMAL", "VEC3", {0, 0, 2, 0, 0, 2, 1, 1, 0});
  file.add_attribute<float>("TANGENT", "VEC4", {1, 0, 0, 1, 1, 0, 0, -1, 0, 0, 1, 1});
}

TEST(GltfGeometry, PositionOnlyTriangleGetsDefaultMaterial) {
  const Scene scene = GltfFile().load_scene();
  EXPECT_EQ(scene.mesh.positions, kTriangle);
  EXPECT_EQ(scene.mesh.triangles, (Triangles{{0, 1, 2}}));
  EXPECT_TRUE(scene.mesh.normals.empty() && scene.mesh.colors.empty() && scene.mesh.uvs[0].empty());
  ASSERT_EQ(scene.parts.size(), 1);
  EXPECT_FALSE(scene.parts[0].has_normals || scene.parts[0].uv_sets.any());
  EXPECT_EQ(scene.materials.size(), 1);
  EXPECT_TRUE(scene.warnings.empty());
}

TEST(GltfGeometry, IdentityTransformIsBitExact) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity(), kNan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> values = {-0.0F, 0.1F, 1e-42F, kInfinity, 1, 2, 3, kNan, 4};
  const std::vector<float> uvs(values.begin(), values.begin() + 6);
  GltfFile file;
  file.add_attribute("POSITION", "VEC3", values)
      .add_attribute("TEXCOORD_0", "VEC2", uvs)
      .set_json("/nodes/0/rotation", "[0,0,0,1]");
  const Scene scene = file.load_scene();
  EXPECT_EQ(to_bytes(scene.mesh.positions), to_bytes(values));
  EXPECT_EQ(to_bytes(scene.mesh.uvs[0]), to_bytes(uvs));
}

TEST(GltfGeometry, TransformsComposeFromChildToParent) {
  GltfFile file;
  file.set_json("/nodes", R"([{"matrix": [1,0,0,0, 0,1,0,0, 0,0,2,0, 10,0,0,1], "children": [1]},
                         {"mesh": 0, "translation": [0,0,1], "rotation": [0,0,0.7,0.7], "scale": [3,4,1]}])");
  add_tangent_frames(file);
  const Scene scene = file.load_scene();
  const Positions expected = {{10, 0, 2}, {10, 3, 2}, {6, 0, 2}};
  for (int i = 0; i < 3; ++i) EXPECT_LT(length(to_double(scene.mesh.positions[i]) - to_double(expected[i])), 1e-12);
  // (1/3, 1/4, 0), normalized and rotated by 90 degrees.
  EXPECT_LT(length(to_double(scene.mesh.normals[2]) - Double3{-0.6, 0.8, 0}), 1e-7);
  EXPECT_EQ(scene.mesh.tangents[0].y, 1);
  EXPECT_EQ(scene.objects[0].world_from_object.axis(3), (Double3{10, 0, 2}));
}

TEST(GltfGeometry, MirroringSwapsWindingAndHandedness) {
  GltfFile file;
  add_tangent_frames(file);
  const Mesh mesh = file.set_json("/nodes/0/scale", "[-1,1,1]").load_scene().mesh;
  EXPECT_EQ(mesh.triangles, (Triangles{{0, 2, 1}}));
  EXPECT_EQ(mesh.normals[0], (Vec3{0, 0, 1}));
  EXPECT_EQ(mesh.tangents[0], (Vec4{-1, 0, 0, -1}));
  EXPECT_EQ(mesh.tangents[1].w, 1);
}

std::string join_object_names(const Scene& scene) {
  std::string names;
  for (const Object& object : scene.objects) names += object.name + " ";
  return names;
}

TEST(GltfGeometry, ChoosesASceneAndOrdersObjectsByNode) {
  GltfFile file;
  file.set_json("/meshes/0/name", R"("mesh")")
      .set_json("/scenes", R"([{"nodes": [3]}, {"nodes": [2, 1]}])")
      .set_json("/scene", 1);
  file.set_json("/nodes", R"([{"mesh": 0, "name": "a"}, {"mesh": 0}, {"mesh": 0, "name": "c", "children": [0]},
                         {"mesh": 0, "name": "d"}])");
  EXPECT_EQ(join_object_names(file.load_scene()), "a mesh c ");
  EXPECT_EQ(file.load_scene().mesh.triangles, (Triangles{{0, 1, 2}, {3, 4, 5}, {6, 7, 8}}));
  EXPECT_EQ(join_object_names(file.erase_json("/scene").load_scene()), "d ");
  EXPECT_TRUE(has_substring(file.load_scene().warnings.at(0), "model.glb: none of the 2 scenes"));
  EXPECT_EQ(join_object_names(file.erase_json("/scenes").load_scene()), "a mesh c d ");
  EXPECT_EQ(join_object_names(file.set_json("/nodes/2/extensions/KHR_node_visibility/visible", "false").load_scene()),
            "mesh d ");
  EXPECT_EQ(join_object_names(file.erase_json("/nodes").load_scene()), "mesh ");
}

TEST(GltfGeometry, EachGpuInstanceIsAnObjectWithinItsNode) {
  GltfFile file;
  const std::string attributes = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/";
  file.set_json("/nodes/0/scale", "[2,2,2]");
  file.set_json(attributes + "TRANSLATION", file.add_accessor<float>("VEC3", {0, 0, 1, 0, 0, 5}));
  file.set_json(attributes + "ROTATION",
                file.add_accessor<std::int16_t>("VEC4", {0, 0, 0, 32767, 0, 0, 32767, 0}, true));
  file.set_json(attributes + "SCALE", file.add_accessor<float>("VEC3", {1, 1, 1, -3, 1, 1}));
  const Scene scene = file.load_scene();
  EXPECT_EQ(scene.mesh.positions, (Positions{{0, 0, 2}, {2, 0, 2}, {0, 2, 2}, {0, 0, 10}, {6, 0, 10}, {0, -2, 10}}));
  EXPECT_EQ(scene.mesh.triangles, (Triangles{{0, 1, 2}, {3, 5, 4}}));
  EXPECT_EQ(scene.parts.at(1).object, 1);
  EXPECT_TRUE(
      has_substring(file.set_json("/accessors/3/count", 1).get_load_error(), "SCALE: has 1 elements for 2 instances"));
}

TEST(GltfGeometry, StripsAndFansHaveConsistentWinding) {
  GltfFile file;
  file.add_attribute("POSITION", "VEC3", std::vector<float>(15));
  EXPECT_EQ(file.set_json(kPrimitive + "/mode", 5).load_scene().mesh.triangles,
            (Triangles{{0, 1, 2}, {1, 3, 2}, {2, 3, 4}}));
  EXPECT_EQ(file.set_json(kPrimitive + "/mode", 6).load_scene().mesh.triangles,
            (Triangles{{1, 2, 0}, {2, 3, 0}, {3, 4, 0}}));
  file.set_json(kPrimitive + "/indices", file.add_accessor<std::uint8_t>("SCALAR", {3, 2, 1, 0}));
  EXPECT_EQ(file.load_scene().mesh.triangles, (Triangles{{2, 1, 3}, {1, 0, 3}}));
}

TEST(GltfGeometry, SkipsPointsAndLinesWithWarning) {
  GltfFile file;
  for (int mode = 0; mode < 4; ++mode) {
    file.set_json("/meshes/0/primitives/-", format_text(R"({{"attributes": {{"POSITION": 0}}, "mode": {}}})", mode));
  }
  const Scene scene = file.load_scene();
  EXPECT_EQ(scene.mesh.triangles.size(), 1);
  EXPECT_TRUE(has_substring(scene.warnings.at(0), "lines or empty geometry: /meshes/0/primitives/1 and 3 more"));
  EXPECT_TRUE(has_substring(file.set_json(kPrimitive + "/mode", 1).get_load_error(), "no triangles"));
}

TEST(GltfGeometry, RemovesUnreferencedVertices) {
  for (const std::uint32_t last : {5, 499}) {
    std::vector<float> positions(1500);
    for (int i = 0; i < 500; ++i) positions[3 * i] = i;
    GltfFile file;
    file.add_attribute("POSITION", "VEC3", positions);
    const Mesh mesh = file.set_json(kPrimitive + "/indices", file.add_accessor<std::uint32_t>("SCALAR", {last, 1, 3}))
                          .load_scene()
                          .mesh;
    EXPECT_EQ(mesh.positions, (Positions{{1, 0, 0}, {3, 0, 0}, {static_cast<float>(last), 0, 0}}));
    EXPECT_EQ(mesh.triangles, (Triangles{{2, 0, 1}}));
  }
}

TEST(GltfGeometry, LargeSubmeshesLoadCorrectlyInParallel) {
  constexpr std::uint32_t kVertices = 60'003;
  std::vector<float> positions(3 * kVertices);
  for (std::uint32_t i = 0; i < kVertices; ++i) positions[3 * i] = i;
  GltfFile file;
  file.add_attribute("POSITION", "VEC3", positions).erase_json("/scenes").erase_json("/scene");
  for (int copy = 1; copy < 3; ++copy) {
    file.set_json("/nodes/-", format_text(R"({{"mesh": 0, "translation": [{},0,0]}})", copy * kVertices));
  }
  const Mesh mesh = file.load_scene().mesh;
  ASSERT_EQ(mesh.triangles.size(), kVertices);
  for (std::uint32_t i = 0; i < 3 * kVertices; ++i) ASSERT_EQ(mesh.positions[mesh.triangles[i / 3][i % 3]].x, i);
}

TEST(GltfGeometry, MissingAttributesAreZeroOrWhite) {
  GltfFile file;
  file.add_attribute<std::uint8_t>("COLOR_0", "VEC3", {255, 0, 51, 0, 0, 0, 0, 0, 0}, true);
  file.add_attribute<std::uint16_t>("TEXCOORD_3", "VEC2", {65535, 13107, 0, 0, 0, 0}, true);
  file.add_attribute("TANGENT", "VEC4", std::vector<float>(12, 1));
  file.set_json(kPrimitive + "/attributes/TEXCOORD_4", 2)
      .set_json("/meshes/0/primitives/1", R"({"attributes": {"POSITION": 0}})");
  const Scene scene = file.load_scene();
  EXPECT_EQ(scene.mesh.colors[0], (Vec4{1, 0, 0.2F, 1}));
  EXPECT_EQ(scene.mesh.colors[3], (Vec4{1, 1, 1, 1}));
  EXPECT_EQ(scene.mesh.uvs[3], (Uvs{{1, 0.2F}, {}, {}, {}, {}, {}}));
  EXPECT_EQ(scene.parts[0].uv_sets, 0b1000);
  EXPECT_EQ(scene.parts[1].uv_sets, 0);
  EXPECT_FALSE(scene.parts[0].has_tangents) << "tangents need normals";
  EXPECT_TRUE(has_substring(scene.warnings.at(0), "UV sets after the first 4"));
  EXPECT_EQ(file.set_json("/accessors/1/normalized", "false").load_scene().mesh.colors, scene.mesh.colors);
}

TEST(GltfGeometry, ReadsInterleavedQuantizedData) {
  GltfFile file;
  file.add_attribute<std::int8_t>("POSITION", "VEC3",
                                  {-128, 127, 0, 9, 1, 2, 3, 9, -127, 0, 0, 9, 4, 5, 6, 9, 0, 0, 0, 9, 7, 8, -9});
  file.set_json("/bufferViews/1/byteStride", 8)
      .set_json("/accessors/1/count", 3)
      .set_json("/accessors/1/normalized", "true");
  EXPECT_EQ(file.load_scene().mesh.positions, (Positions{{-1, 1, 0}, {-1, 0, 0}, {0, 0, 0}}));
  file.set_json("/accessors/1/byteOffset", 4).set_json("/accessors/1/normalized", "false");
  EXPECT_EQ(file.load_scene().mesh.positions, (Positions{{1, 2, 3}, {4, 5, 6}, {7, 8, -9}}));
}

std::string make_sparse_json(GltfFile& file, const std::vector<std::uint8_t>& indices, const std::string& values) {
  return format_text(R"({{"count": {}, "indices": {{"bufferView": {}, "componentType": 5121}},
                         "values": {{"bufferView": {}}}}})",
                     indices.size(), file.add_view(to_bytes(indices)), file.add_view(values));
}

TEST(GltfGeometry, SparseValuesOverrideBaseValues) {
  GltfFile file;
  const std::string values = to_bytes<float>({1, 2, 3, 4, 5, 6});
  file.set_json("/accessors/0/sparse", make_sparse_json(file, {0, 2}, values));
  EXPECT_EQ(file.load_scene().mesh.positions, (Positions{{1, 2, 3}, {1, 0, 0}, {4, 5, 6}}));
  EXPECT_EQ(file.erase_json("/accessors/0/bufferView").load_scene().mesh.positions,
            (Positions{{1, 2, 3}, {}, {4, 5, 6}}));

  file.set_json("/accessors/1", R"({"type": "SCALAR", "componentType": 5121, "count": 3})")
      .set_json(kPrimitive + "/indices", 1);
  EXPECT_EQ(file.set_json("/accessors/1/sparse", make_sparse_json(file, {0, 1}, "\2\1")).load_scene().mesh.triangles,
            (Triangles{{2, 1, 0}}));

  EXPECT_TRUE(
      has_substring(file.set_json("/accessors/0/sparse", make_sparse_json(file, {0, 3}, values)).get_load_error(),
                    "sparse index 3 is out of range"));
  EXPECT_TRUE(has_substring(
      file.set_json("/accessors/0/sparse", make_sparse_json(file, {1, 1}, values)).get_load_error(), "occurs twice"));
  EXPECT_TRUE(
      has_substring(file.set_json("/accessors/0/sparse", make_sparse_json(file, {0, 1, 2}, values)).get_load_error(),
                    "needs 36 bytes"));
}

TEST(GltfGeometry, NodeMorphWeightsOverrideMeshWeights) {
  GltfFile file;
  add_tangent_frames(file);
  const int target_a = file.add_accessor<float>("VEC3", {0, 0, 4, 0, 0, 0, 0, 0, 0});
  const int target_b = file.add_accessor<float>("VEC3", {0, 2, -2, 0, 0, 0, 0, 0, 0});
  file.set_json(
      kPrimitive + "/targets",
      format_text(R"([{{"POSITION": {0}}}, {{"POSITION": {1}, "NORMAL": {1}, "TANGENT": {1}}}])", target_a, target_b));
  EXPECT_EQ(file.load_scene().mesh.positions, kTriangle);
  EXPECT_EQ(file.set_json("/meshes/0/weights", "[0.25, 0]").load_scene().mesh.positions[0], (Vec3{0, 0, 1}));
  const Mesh mesh = file.set_json("/nodes/0/weights", "[1, 1]").load_scene().mesh;
  EXPECT_EQ(mesh.positions[0], (Vec3{0, 2, 2}));
  EXPECT_EQ(mesh.normals[0], (Vec3{0, 1, 0}));
  EXPECT_EQ(mesh.tangents[0], (Vec4{1 / 3.0F, 2 / 3.0F, -2 / 3.0F, 1}));
}

TEST(GltfGeometry, SkinReplacesTheNodeTransform) {
  GltfFile file;
  file.set_json("/nodes", R"([{"mesh": 0, "skin": 0, "scale": [-9,9,9]}, {"translation": [0,0,2], "children": [2]},
                         {"translation": [0,0,4]}])");
  file.set_json("/skins", R"([{"joints": [1, 2]}])");
  // Joint 99 has zero weight. The last vertex has half its weight in a second set, and its weights sum to 254.
  file.add_attribute<std::uint8_t>("JOINTS_0", "VEC4", {0, 99, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0});
  file.add_attribute<std::uint8_t>("WEIGHTS_0", "VEC4", {255, 0, 0, 0, 0, 255, 0, 0, 127, 0, 0, 0}, true);
  file.add_attribute<std::uint8_t>("JOINTS_1", "VEC4", {0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0});
  file.add_attribute<std::uint8_t>("WEIGHTS_1", "VEC4", {0, 0, 0, 0, 0, 0, 0, 0, 127, 0, 0, 0}, true);
  EXPECT_EQ(file.load_scene().mesh.positions, (Positions{{0, 0, 2}, {1, 0, 6}, {0, 1, 4}}));
  EXPECT_EQ(file.load_scene().mesh.triangles, (Triangles{{0, 1, 2}}));

  const int inverse_binds = file.add_accessor<float>("MAT4", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -2, 1,  //
                                                              1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -6, 1});
  EXPECT_EQ(file.set_json("/skins/0/inverseBindMatrices", inverse_binds).load_scene().mesh.positions, kTriangle);
  EXPECT_EQ(file.set_json("/nodes/1/scale", "[-1,1,1]").load_scene().mesh.triangles, (Triangles{{0, 2, 1}}));

  EXPECT_TRUE(
      has_substring(file.set_json("/skins/0/joints", "[1]").get_load_error(), "uses joint 1, but the skin has 1"));
  EXPECT_TRUE(
      has_substring(file.set_json("/skins/0/joints", "[0,1,2]").get_load_error(), "has 2 elements for 3 joints"));
}

TEST(GltfGeometry, ReadsCameras) {
  GltfFile file;
  file.set_json("/cameras", R"([{"type": "perspective", "name": "lens", "perspective": {"yfov": 0.5, "znear": 0.25}},
      {"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 2, "znear": 0, "zfar": 9}}])");
  file.set_json("/nodes/0", R"({"mesh": 0, "camera": 0, "children": [1], "translation": [1,2,3]})");
  const Scene scene = file.set_json("/nodes/1", R"({"camera": 1, "name": "top"})").load_scene();
  ASSERT_EQ(scene.cameras.size(), 2);
  const SceneCamera &perspective = scene.cameras[0], &ortho = scene.cameras[1];
  EXPECT_EQ(std::tie(perspective.name, perspective.orthographic, perspective.vertical_fov, perspective.near),
            std::tuple("lens", false, 0.5, 0.25));
  EXPECT_FALSE(perspective.far);
  EXPECT_EQ(std::tie(ortho.name, ortho.orthographic, ortho.half_height, ortho.far), std::tuple("top", true, 2.0, 9.0));
  EXPECT_EQ(ortho.world_from_camera.axis(3), (Double3{1, 2, 3}));
}

TEST(GltfExternalModels, LoadsAllModels) {
  if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  int loaded_count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(*get_external_models_directory())) {
    if (!get_lower_case_extension(entry.path()).starts_with(".gl")) continue;
    const Scene scene = load_gltf_scene(entry.path());
    EXPECT_EQ(scene.parts.back().end_triangle(), scene.mesh.triangles.size()) << entry;
    for (const Material& material : scene.materials) EXPECT_EQ(material.fault, "");
    ++loaded_count;
  }
  EXPECT_GT(loaded_count, 0);
}

TEST(GltfExternalModels, AvocadoVariantsMatchWithinQuantizationError) {
  if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  const Mesh reference = load_gltf_scene(*get_external_models_directory() / "Avocado/Avocado.gltf").mesh;
  const double extent = compute_bounds(reference).max.y - compute_bounds(reference).min.y;
  // Each coordinate is within half a quantization step, so the distance is within one step.
  const auto expect_matches_reference = [&](const char* name, int position_bits, int uv_bits) {
    const Scene other = load_gltf_scene(*get_external_models_directory() / "Avocado" / name);
    EXPECT_EQ(other.materials[0].base_color_texture->transform, UvTransform{});
    ASSERT_EQ(other.mesh.triangles.size(), reference.triangles.size());
    const auto is_same_vertex = [&](std::uint32_t a, std::uint32_t b) {
      const Vec2 uv = reference.uvs[0][a], other_uv = other.mesh.uvs[0][b];
      return length(to_double(reference.positions[a]) - to_double(other.mesh.positions[b])) <
                 extent / (1 << position_bits) &&
             length({uv.x - other_uv.x, uv.y - other_uv.y, 0}) < 1.0 / (1 << uv_bits);
    };
    for (const Triangle& a : reference.triangles) {
      ASSERT_TRUE(std::ranges::any_of(other.mesh.triangles, [&](const Triangle& b) {
        return std::ranges::any_of(std::array{0, 1, 2}, [&](int k) {
          return is_same_vertex(a[0], b[k]) && is_same_vertex(a[1], b[(k + 1) % 3]) &&
                 is_same_vertex(a[2], b[(k + 2) % 3]);
        });
      })) << name;
    }
  };
  expect_matches_reference("Avocado_Quantized.gltf", 14, 12);
  expect_matches_reference("Avocado_Draco.gltf", 11, 10);
}

}  // namespace
}  // namespace texkiln::test
