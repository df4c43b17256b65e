#include "engine_fixture.h"
#include "support/scenes.h"

namespace texkiln::test {
namespace {

class LightExport : public EngineTest {
 protected:
  static const Json& get_lighting(const Json& owner) { return owner.at("extensions").at("TEXKILN_lighting"); }
  static int count_live_lights(const Json& root) {
    return std::ranges::count_if(
        root["nodes"], [](const Json& node) { return node.contains("/extensions/KHR_lights_punctual"_json_pointer); });
  }
  Image read_texture(const Json& root, const Json& info) const {
    return read_image(get_path(root["images"][root["textures"][info["index"].get<int>()]["source"].get<int>()]["uri"]));
  }
};

TEST_F(LightExport, KeepsADimTexelBesideABrightOne) {
  export_light({"--point", "-0.9,0.01,0.9,31.4159", "--sky", "0.01", "--bounces", "0", "-o", "@light.exr"});
  for (const double x : {-0.89, 0.0, 0.9}) {
    const float expected = view_point("@model.glb", {"--lightmap", "@light.exr"}, x, -x).x;
    EXPECT_NEAR(view_point("@lit.gltf", {}, x, -x).x / expected, 1, 0.005) << expected;
  }
}

TEST_F(LightExport, LightDoesNotWrapToTheOppositeEdge) {
  export_light({"--point", "-0.95,0.1,0,10", "--bounces", "0", "-o", "@light.exr"});
  const float interior = view_point("@lit.gltf", {}, 0.97).x;
  EXPECT_LE(view_point("@lit.gltf", {}, 0.999).x, interior);
  EXPECT_LE(view_point("@model.glb", {"--lightmap", "@light.exr"}, 0.999).x, interior);
}

TEST_F(LightExport, RebakeKeepsDirectionsMasksAndModes) {
  export_light({"--directional", "--map", "shadow-mask", "--sun", "1,2,1", "--light-mode", "sun1=indirect"});
  const Json root = export_light({"--sun", "1,3,1"}, "@lit.gltf"), lighting = get_lighting(root["materials"][0]);
  EXPECT_TRUE(lighting.contains("directionTexture"));
  EXPECT_TRUE(lighting.contains("shadowMaskTexture"));
  EXPECT_EQ(count_live_lights(root), 1);
}

TEST_F(LightExport, RejectsInconsistentLights) {
  add_lamp(3);
  export_light({});
  const auto get_error = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"bake", "@lit.gltf", "--size", "16", "--export", "@again.glb"});
    const CommandResult result = try_command(arguments);
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  EXPECT_TRUE(get_error({"--map", "shadow-mask", "--light-mode", "lamp=live"}).contains("for all objects"));
  EXPECT_TRUE(get_error({"--map", "shadow-mask", "--uv", "0"}).contains("--uv 1"));
  EXPECT_TRUE(get_error({"--map", "light", "--light-mode", "lamp=live", "--unlit"}).contains("Omit --unlit"));
  EXPECT_TRUE(get_error({"--map", "light", "--light-mode", "lamp=live", "--exposure", "1"}).contains("--exposure"));
}

TEST_F(LightExport, WritesLinearIrradianceForHubs) {
  const Json root = export_light({"--sky", "2,1,0.5"}), &info = root["materials"][0]["extensions"]["MOZ_lightmap"];
  EXPECT_EQ(info["texCoord"], 1);
  const Vec4 texel = read_texture(root, info).texel(5, 5);
  EXPECT_NEAR(texel.y * info["intensity"].get<float>(), 3.1416F, 0.02F);
  EXPECT_NEAR(texel.z * info["intensity"].get<float>(), 1.5708F, 0.02F);
  EXPECT_FALSE(export_light({"--uv", "0"}, "@lit.gltf")["materials"][0]["extensions"].contains("MOZ_lightmap"));
}

// As version 0.1 wrote it: sRGB, without a factor of pi, on a metal, and beside its light.
TEST_F(LightExport, ReleasedExportKeepsItsLook) {
  model_.directory.write_file("light.png",
                              encode_image(make_image({2, 2}, [](int, int) { return Rgba8{128, 128, 128, 255}; }), {}));
  model_.set_json("/images", R"([{"uri": "light.png"}])").set_json("/textures", R"([{"source": 0}])");
  set_material(R"({"extensions": {"MOZ_lightmap": {"index": 0, "texCoord": 1, "intensity": 2}}})");
  add_lamp(10);
  EXPECT_NEAR(view_point("@model.glb").x, 2 * 0.21586, 1e-4);
}

TEST_F(LightExport, BakedLightsAreNotLiveAndARebakeFindsThem) {
  add_lamp(3.14159);
  add_node({{"mesh", 0}, {"translation", {0, 2, 0}}});  // A ceiling, for the bounce of the default material.
  const Json root = export_light({"-o", "@first"});
  EXPECT_EQ(count_live_lights(root), 0);
  EXPECT_EQ(root["materials"][0]["pbrMetallicRoughness"]["metallicFactor"], 0);
  EXPECT_EQ(root["extensions"]["TEXKILN_lighting"]["version"], 1);
  const auto get_hash = [&](const char* model) {
    return run_command(
        {"bake", model, "--map", "light", "--size", "16", "--only", "floor", "-o", "@again.exr"})["outputs"][0]["hash"];
  };
  EXPECT_EQ(get_hash("@lit.gltf"), get_hash("@model.glb"));
  EXPECT_EQ(count_live_lights(export_light({"--light-mode", "lamp=live"}, "@lit.gltf")), 1);
  EXPECT_EQ(count_live_lights(export_light({}, "@lit.gltf")), 1);
  EXPECT_EQ(count_live_lights(export_light({"--light", "indirect"})), 1);
}

TEST_F(LightExport, EveryModeShowsTheLightOnce) {
  add_lamp(3.14159);
  for (const std::string mode : {"baked", "indirect", "live"}) {
    export_light({"--light-mode", "lamp=" + mode});
    EXPECT_NEAR(view_point("@lit.gltf").x, 1, 0.035) << mode;
  }
}

TEST_F(LightExport, ShadowMaskShadesAnAddedLight) {
  model_.set_json(add_square("{}", 1) + "/translation", "[1, 1, 0]");
  const Arguments options = {"--map", "shadow-mask", "--sun", "0.5,1,0", "--light-mode", "sun1=live"};
  export_light(options);
  EXPECT_EQ(count_live_lights(export_light(options, "@lit.gltf")), 1);
  EXPECT_NEAR(view_point("@lit.gltf", {}, -0.7).x, 0.894, 0.035);
  EXPECT_EQ(view_point("@lit.gltf", {}, -0.3).x, 0);
}

TEST_F(LightExport, NormalMapsKeepTheirRelief) {
  // Tilted by 30 degrees, towards +X and then -X.
  model_.directory.write_file(
      "normal.png",
      encode_image(
          make_image({32, 1}, [](int x, int) { return x < 16 ? Rgba8{191, 128, 238, 255} : Rgba8{64, 128, 238, 255}; }),
          {}));
  model_.set_json("/images", R"([{"uri": "normal.png"}])").set_json("/textures", R"([{"source": 0}])");
  set_material(R"({"pbrMetallicRoughness": {"metallicFactor": 0}, "normalTexture": {"index": 0}})");
  for (const char* option : {"--unlit", "--directional"}) {
    export_light({option, "--sun", "1,1,0"});
    EXPECT_NEAR(view_point("@lit.gltf", {}, -0.5).x, 0.966, 0.03) << option;
    EXPECT_NEAR(view_point("@lit.gltf", {}, 0.5).x, 0.259, 0.03) << option;
  }
}

TEST_F(LightExport, UnlitChoosesAnExposureUnlessOneIsGiven) {
  for (const char* sun : {"0,1,0,100000", "0,1,0,0.01"}) {
    export_light({"--unlit", "--sun", sun});
    EXPECT_NEAR(view_point("@lit.gltf").x, 1, 0.01) << sun;
  }
  export_light({"--unlit", "--sky", "0.01", "--exposure", "0"});
  EXPECT_NEAR(view_point("@lit.gltf").x, 0.01, 0.001);
}

TEST_F(LightExport, VertexLightNeedsNoTexels) {
  const Json root = export_light({"--vertex-light", "floor", "--sky", "3"});
  EXPECT_FALSE(root.contains("images"));
  EXPECT_NEAR(view_point("@lit.gltf").x, 3, 0.01);
  EXPECT_NEAR(view_point("@lit.gltf", {"--shading", "diffuse"}).x, 3, 0.01);
  EXPECT_FALSE(get_lighting(export_light({"--sky", "2"}, "@lit.gltf")["materials"][0]).contains("vertexLight"));
  EXPECT_TRUE(
      export_light({"--vertex-light", "*", "--sky", "0.5", "--unlit"})["meshes"][0]["primitives"][0]["attributes"]
          .contains("COLOR_0"));
  EXPECT_NEAR(view_point("@lit.gltf").x, 0.5, 0.01);
}

TEST_F(LightExport, InstancesShareTheirMesh) {
  add_node({{"mesh", 0}, {"translation", {3, 0, 0}}, {"scale", {0.5, 0.5, 0.5}}});
  add_node({{"mesh", 0}, {"translation", {-3, 0, 0}}, {"rotation", {0, 0.6, 0, 0.8}}});
  add_square("{}", -1);
  const Arguments light = {"--point", "1,2,0,12.566", "--bounces", "0"};
  const auto expect_light = [&] {
    for (const double x : {-3.3, 0.4, 2.8})
      EXPECT_NEAR(view_point("@lit.gltf", {}, x).x, 8 * std::pow(4 + (x - 1) * (x - 1), -1.5), 0.01) << x;
  };
  Arguments options = light;
  options.insert(options.end(), {"--share-instances", "--manifest", "@manifest.json", "-o", "@out"});
  const Json root = export_light(options), rect = get_lighting(root["nodes"][1])["atlasRect"];
  EXPECT_EQ(root["meshes"].size(), 2U);
  EXPECT_LT(rect["scale"][0], get_lighting(root["nodes"][0])["atlasRect"]["scale"][0]);
  expect_light();
  const Json manifest = read_json("manifest.json");
  EXPECT_EQ(manifest["primitives"][1]["offset"], rect["offset"]);
  EXPECT_EQ(manifest["images"][0]["path"], "out/model_light.exr");
  EXPECT_EQ(manifest["lights"][0], (Json{{"name", "point1"}, {"mode", "baked"}, {"mask_channel", nullptr}}));

  options = light;
  options.insert(options.end(), {"--uv", rect["texCoord"].dump()});
  EXPECT_EQ(export_light(options, "@lit.gltf")["meshes"].size(), 2U);
  expect_light();
  options.insert(options.end(), {"--map", "ao"});  // A core texture has no scale and offset by node.
  EXPECT_EQ(export_light(options, "@lit.gltf")["meshes"].size(), 4U);
  expect_light();
}

TEST_F(LightExport, RejectsALaterVersionOfTheExtension) {
  model_.set_json("/extensions/TEXKILN_lighting/version", 2);
  EXPECT_THAT(model_.get_load_error(), HasSubstr("needs a later texkiln"));
}

}  // namespace
}  // namespace texkiln::test
