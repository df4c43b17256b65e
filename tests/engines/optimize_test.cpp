#include <numbers>

#include "engine_fixture.h"
#include "support/obj_text.h"
#include "support/scenes.h"

namespace texkiln::test {
namespace {

class Optimize : public EngineTest {
 protected:
  Json optimize(Arguments options = {}, const std::string& model = "@model.glb") const {
    options.insert(options.begin(), {"optimize", model, "--size", "64", "-o", "@out.gltf"});
    run_command(options);
    return read_json("out.gltf");
  }

  std::string add_colored_square(const std::string& color, double x, const std::string& more = "") {
    std::string node = add_square(R"({"pbrMetallicRoughness": {"baseColorFactor": )" + color + "}" + more + "}", 0);
    model_.set_json(node + "/translation", Json{x, 0, 0}.dump());
    return node;
  }

  Vec4 view_color(double x, double z = 0) const {
    return view_point("@out.gltf", {"--map", "basecolor", "--cull"}, x, z);
  }

  /// Returns the green of the texture `info` of out.gltf at (x, 0, 0).
  float view_layer(const Json& info, double x) const {
    Json root = read_json("out.gltf");
    for (Json& material : root["materials"])
      material = {{"pbrMetallicRoughness", {{"metallicRoughnessTexture", info}}}};
    model_.directory.write_file("layer.gltf", root.dump());
    return view_point("@layer.gltf", {"--map", "roughness"}, x).x;
  }

  void add_animation(int node, const std::string& path, int values) {
    const int times = model_.add_accessor<float>("SCALAR", {0, 1});
    model_.set_json("/animations/0",
                    Json{{"samplers", {{{"input", times}, {"output", values}}}},
                         {"channels", {{{"sampler", 0}, {"target", {{"node", node}, {"path", path}}}}}}}
                        .dump());
  }
};

TEST_F(Optimize, LeavesOnePrimitivePerAlphaMode) {
  add_colored_square("[1, 0, 0, 1]", 3);
  model_.set_json(add_colored_square("[0, 1, 0, 1]", 6) + "/scale", "[-1, 1, 1]");
  add_colored_square("[0, 0, 1, 0.3]", 9, R"(, "alphaMode": "MASK", "alphaCutoff": 0.2)");
  const Json root = optimize();
  ASSERT_EQ(root["meshes"].size(), 1U);
  EXPECT_EQ(root["meshes"][0]["primitives"].size(), 2U);
  EXPECT_EQ(root["images"].size(), 1U);
  EXPECT_FALSE(root["meshes"][0]["primitives"][0]["attributes"].contains("TEXCOORD_1"));
  EXPECT_EQ(view_color(3), (Vec4{1, 0, 0, 1}));
  EXPECT_EQ(view_color(6), (Vec4{0, 1, 0, 1}));
  EXPECT_EQ(view_color(9).z, 1);
}

TEST_F(Optimize, BakesLayersOnlyWhereMaterialsDiffer) {
  set_material(
      R"({"extensions": {"KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.5}, "KHR_materials_anisotropy": {}}})");
  add_colored_square("[1, 1, 1, 1]", 3);
  const Json coat = optimize()["materials"][0]["extensions"]["KHR_materials_clearcoat"];
  EXPECT_TRUE(coat.contains("clearcoatTexture"));
  EXPECT_FALSE(coat.contains("clearcoatRoughnessTexture"));
  EXPECT_TRUE(try_command({"optimize", "@model.glb", "--strict", "-o", "@strict.glb"})
                  .err.contains("KHR_materials_anisotropy"));
  EXPECT_FALSE(std::filesystem::exists(get_path("strict.glb")));
}

TEST_F(Optimize, KeepsIridescenceOfSeveralThicknesses) {
  const auto make_film = [](const std::string& thickness) {
    return R"(, "extensions": {"KHR_materials_iridescence": {"iridescenceFactor": 1, "iridescenceIor": 1.75, )" +
           thickness + "}}";
  };
  model_.directory.write_file("film.png",
                              encode_image(make_image({1, 1}, [](int, int) { return Rgba8{0, 51, 0, 255}; }), {}));
  model_.set_json("/images/0/uri", R"("film.png")").set_json("/textures/0/source", 0);
  add_colored_square("[1, 1, 1, 1]", 3, make_film(R"("iridescenceThicknessMaximum": 700)"));
  add_colored_square("[1, 1, 1, 1]", 6,
                     make_film(R"("iridescenceThicknessMinimum": 200, "iridescenceThicknessTexture": {"index": 0})"));
  const Json materials = optimize({"--strict", "--lossless"})["materials"];
  ASSERT_EQ(materials.size(), 1U);
  const Json& film = materials[0]["extensions"]["KHR_materials_iridescence"];
  EXPECT_EQ(film["iridescenceIor"], 1.75);
  EXPECT_EQ(view_layer(film["iridescenceTexture"], 0), 0);
  EXPECT_EQ(view_layer(film["iridescenceTexture"], 3), 1);
  for (const auto& [x, nanometres] : {std::pair(3, 700), std::pair(6, 240)}) {
    EXPECT_NEAR(
        std::lerp(film["iridescenceThicknessMinimum"].get<float>(), film["iridescenceThicknessMaximum"].get<float>(),
                  view_layer(film["iridescenceThicknessTexture"], x)),
        nanometres, 1);
  }
}

TEST_F(Optimize, KeepsVolumesAndScalesTheirThickness) {
  const auto make_glass = [](double ior) {
    return std::format(R"(, "extensions": {{"KHR_materials_transmission": {{"transmissionFactor": 1}},
        "KHR_materials_ior": {{"ior": {}}},
        "KHR_materials_volume": {{"thicknessFactor": 3, "attenuationColor": [1, 0.5, 0], "attenuationDistance": 2}}}})",
                       ior);
  };
  model_.set_json(add_colored_square("[1, 1, 1, 1]", 4, make_glass(1.25)) + "/scale", "[2, 2, 2]");
  add_colored_square("[1, 1, 1, 1]", 8, make_glass(2));
  const Json materials = optimize({"--strict"})["materials"];
  ASSERT_EQ(materials.size(), 3U);
  EXPECT_EQ(materials[1]["extensions"]["KHR_materials_volume"],
            Json::parse(R"({"thicknessFactor": 6, "attenuationColor": [1, 0.5, 0], "attenuationDistance": 2})"));
  EXPECT_EQ(materials[1]["extensions"]["KHR_materials_ior"]["ior"], 1.25);
  EXPECT_EQ(materials[2]["extensions"]["KHR_materials_ior"]["ior"], 2);
}

TEST_F(Optimize, OpaqueMaterialsKeepTheirReflectanceInOneDrawCall) {
  add_colored_square("[1, 1, 1, 1]", 3, R"(, "extensions": {"KHR_materials_ior": {"ior": 2}})");
  const Json materials = optimize({"--strict", "--lossless"})["materials"];
  ASSERT_EQ(materials.size(), 1U);
  EXPECT_EQ(materials[0]["extensions"]["KHR_materials_ior"]["ior"], 2);
  const Json& texture = materials[0]["extensions"]["KHR_materials_specular"]["specularColorTexture"];
  EXPECT_NEAR(view_layer(texture, 0), 0.634, 0.003);  // 0.04 / (1 / 9), in sRGB.
  EXPECT_EQ(view_layer(texture, 3), 1);
}

TEST_F(Optimize, SimplifiedTubeKeepsItsVolume) {
  constexpr int kSides = 64;
  std::string text;
  for (int k = 0; k < kSides; ++k) {
    const double angle = 2 * std::numbers::pi * k / kSides;
    text += std::format("v {0} {1} 0\nv {0} {1} 1\n", std::cos(angle), std::sin(angle));
  }
  for (int k = 0; k < kSides; ++k)
    text += std::format("f {} {} {} {}\n", 2 * k + 1, (2 * k + 2) % (2 * kSides) + 1, (2 * k + 2) % (2 * kSides) + 2,
                        2 * k + 2);
  model_.directory.write_file("tube.obj", text);
  optimize({"--triangles", "25%"}, "@tube.obj");
  const Mesh mesh = load_gltf_scene(get_path("out.gltf")).mesh;
  double volume = 0;  // By the divergence theorem, with the field (x, y, 0) / 2.
  for (const auto [a, b, c] : mesh.triangles) {
    const Double3 p = to_double(mesh.positions[a]), q = to_double(mesh.positions[b]), r = to_double(mesh.positions[c]);
    const Double3 sum = p + q + r;
    volume += dot(cross(q - p, r - p), {sum.x, sum.y, 0}) / 12;
  }
  // The best 16-gon on the source's vertices loses 2.5%.
  EXPECT_NEAR(volume / std::numbers::pi, 1, 0.008);
}

TEST_F(Optimize, CutoutsOfOtherFormatsBecomeDoubleSidedMasks) {
  model_.directory.write_file("leaf.mtl", "newmtl leaf\nmap_d leaf.png\n");
  model_.directory.write_file("leaf.obj", "mtllib leaf.mtl\nusemtl leaf\n" + make_obj_quad());
  for (const int ramp_width : {2, 24}) {
    const auto get_texel = [&](int x, int) {
      return Rgba8{0, 0, 0, static_cast<std::uint8_t>(std::clamp(255 * (x - 4) / ramp_width, 0, 255))};
    };
    model_.directory.write_file("leaf.png", encode_image(make_image({32, 32}, get_texel), {}));
    run_command({"bake", "@leaf.obj", "--size", "8", "--export", "@baked.gltf"});
    for (const Json& root : {optimize({}, "@leaf.obj"), read_json("baked.gltf")}) {
      EXPECT_EQ(root["materials"][0]["alphaMode"], ramp_width == 2 ? "MASK" : "BLEND");
      EXPECT_EQ(root["materials"][0].value("doubleSided", false), ramp_width == 2);
    }
  }
}

TEST_F(Optimize, SimplifiedScanKeepsItsVertexColors) {
  constexpr int kSide = 41;
  std::string text;
  for (int k = 0; k < kSide * kSide; ++k)
    text += std::format("v {} 0 {} {} 0 0\n", k % kSide, k / kSide, k % kSide / 10 % 2);
  for (int k = 1; k < kSide * (kSide - 1); ++k) {
    if (k % kSide != 0) text += std::format("f {} {} {} {}\n", k, k + kSide, k + kSide + 1, k + 1);
  }
  model_.directory.write_file("scan.obj", text);
  const Json root = optimize({"--triangles", "1%"}, "@scan.obj");
  EXPECT_LE(root["accessors"][root["meshes"][0]["primitives"][0]["indices"].get<int>()]["count"], 3 * 32);
  for (const int stripe : {0, 1, 2, 3}) EXPECT_EQ(view_color(10 * stripe + 5, 20).x, stripe % 2) << stripe;
}

TEST_F(Optimize, PartsUnderAnAnimatedNodeMoveWithIt) {
  model_.set_json(add_colored_square("[1, 0, 0, 1]", 3) + "/scale", "[-2, 1, 1]");
  add_colored_square("[0, 1, 0, 1]", 7);
  add_node({{"children", {1, 2}}, {"translation", {1, 0, 0}}});
  add_animation(3, "translation", model_.add_accessor<float>("VEC3", {1, 0, 0, 1, 0, 5}));
  Json root = optimize();
  EXPECT_EQ(root["meshes"].size(), 2U);
  root["nodes"][root["animations"][0]["channels"][0]["target"]["node"].get<int>()]["translation"] = {1, 0, 5};
  model_.directory.write_file("out.gltf", root.dump());
  EXPECT_EQ(view_color(0).w, 1);
  EXPECT_EQ(view_color(5.5, 5), (Vec4{1, 0, 0, 1}));
  EXPECT_EQ(view_color(8, 5), (Vec4{0, 1, 0, 1}));
}

TEST_F(Optimize, SkinAndMorphTargetsStillDeform) {
  model_.add_attribute<std::uint8_t>("JOINTS_0", "VEC4", std::vector<std::uint8_t>(16))
      .add_attribute<float>("WEIGHTS_0", "VEC4", {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0})
      .set_json(kPrimitive + "/targets/0/POSITION",
                model_.add_accessor<float>("VEC3", {0, 0, 0, 4, 0, 0, 4, 0, 0, 0, 0, 0}))
      .set_json("/skins/0/joints", "[1]")
      .set_json("/nodes/0/skin", 0);
  add_node({{"translation", {0, 0, 3}}});
  add_animation(0, "weights", model_.add_accessor<float>("SCALAR", {0, 1}));
  Json root = optimize();
  EXPECT_EQ(root["animations"].size(), 1U);
  EXPECT_EQ(view_color(0, 3).w, 1);
  EXPECT_EQ(view_color(4, 3).w, 0);
  root["nodes"][0]["weights"] = {1};
  root["nodes"][1]["translation"] = {0, 0, 9};
  model_.directory.write_file("out.gltf", root.dump());
  EXPECT_EQ(view_color(4, 9).w, 1);
}

TEST_F(Optimize, TakesADirectoryAndNeverReplacesAModel) {
  model_.directory.write_file("broken.glb", "glTF");
  for (int run = 0; run < 2; ++run) {
    const Json models = Json::parse(try_command({"optimize", "@", "-o", "@game"}).out)["models"];
    ASSERT_EQ(models.size(), 2U);
    EXPECT_TRUE(models[0].contains("error"));
    EXPECT_EQ(models[1]["output"], get_path("game/model.glb"));
  }
  EXPECT_EQ(try_command({"optimize", "@model.glb", "-o", "@"}).status, 2);
  EXPECT_EQ(read_bytes(get_path("model.glb")), model_.to_glb());
}

TEST_F(Optimize, OrmHoldsTheBakedOcclusion) {
  model_.set_json(add_square("{}", 0.1) + "/translation", "[1, 0.1, 0]");
  run_command({"bake", "@model.glb", "--only", "floor", "--map", "ao,orm", "--uv", "0", "--size", "16", "-o", "@out"});
  const Image orm = read_image(get_path("out/model_orm.png")), ao = read_image(get_path("out/model_ao.png"));
  EXPECT_LT(ao.texel(12, 8).x, 0.5);
  for (int x = 0; x < 16; ++x) EXPECT_EQ(orm.texel(x, 8), (Vec4{ao.texel(x, 8).x, 1, 1, 1}));
}

TEST_F(Optimize, BakeExportsManyModelsToADirectory) {
  model_.directory.write_file("other.glb", model_.to_glb());
  run_command({"bake", "@model.glb", "@other.glb", "--size", "8", "--export", "@game"});
  for (const char* name : {"@game/model.glb", "@game/other.glb"})
    EXPECT_EQ(view_point(name, {"--map", "basecolor"}).w, 1);
}

}  // namespace
}  // namespace texkiln::test
