#include <numbers>

#include "engine_fixture.h"
#include "view/pbr_model.h"

namespace texkiln::test {
namespace {

using EngineView = EngineTest;

std::string make_blended(const std::string& color) {
  return R"({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [)" + color + "]}}";
}

void expect_color(Vec4 actual, Vec4 expected, float tolerance = 1e-5F) {
  for (const auto channel : {&Vec4::x, &Vec4::y, &Vec4::z, &Vec4::w})
    EXPECT_NEAR(actual.*channel, expected.*channel, tolerance);
}

TEST_F(EngineView, BlendsInDepthOrder) {
  add_square(make_blended("1, 0, 0, 0.25"), 2);
  add_square(make_blended("0, 1, 0, 0.5"), 0);  // A decal, in the floor's plane.
  add_square(make_blended("0, 0, 1, 0.5"), -1);
  for (const char* samples : {"1", "4"})
    expect_color(view_point("@model.glb", {"--aa", samples}), {0.625F, 0.75F, 0.375F, 1});
  expect_color(view_point("@model.glb", {"--exclude", "floor", "--background", "0,0,0"}), {0.25F, 0.375F, 0.1875F, 1});
  EXPECT_FLOAT_EQ(view_point("@model.glb", {"--exclude", "floor"}).w, 0.8125F);
}

TEST_F(EngineView, GlassTintsWhatIsBehindIt) {
  set_material(R"({"extensions": {"KHR_materials_unlit": {}}})");
  add_square(R"({"pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 1], "metallicFactor": 0, "roughnessFactor": 0},
                 "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}})",
             1);
  expect_color(view_point("@model.glb", {"--shading", "pbr"}), {1, 0.52F, 0.04F, 1}, 0.003F);
}

TEST_F(EngineView, ShowsEmissionWithoutALightmap) {
  set_material(R"({"pbrMetallicRoughness": {"baseColorFactor": [0.25, 0, 0, 1]}, "emissiveFactor": [0.5, 1, 0]})");
  expect_color(view_point("@model.glb"), {0.75F, 1, 0, 1});
}

TEST_F(EngineView, HighlightOfAMetalIsGgx) {
  set_material(R"({"pbrMetallicRoughness": {"roughnessFactor": 0.2}})");
  add_lamp(1);
  // D = 1 / (pi alpha^2), and the visibility term is 1/4.
  EXPECT_NEAR(view_point("@model.glb", {"--shading", "pbr"}).x * 4 * std::numbers::pi * 0.0016, 1, 0.01);
}

TEST_F(EngineView, NarrowImageKeepsTheCamerasFrame) {
  model_.set_json("/cameras/0",
                  R"({"type": "perspective", "perspective": {"yfov": 1.5707963, "aspectRatio": 2, "znear": 0.1}})");
  add_node({{"camera", 0}});
  for (const auto& [size, scale] : {std::pair{"32x32", 0.5}, {"64x32", 0.5}, {"128x32", 0.25}}) {
    const Json report = run_command({"view", "@model.glb", "--camera", "0", "--size", size, "-o", "@view.png"});
    EXPECT_NEAR(report["camera"]["clip_from_camera"][0], scale, 1e-6) << size;
  }
}

TEST_F(EngineView, PageHoldsNoImageFromOutsideTheModelsDirectory) {
  const TempDirectory other;
  other.write_file("secret.png", read_bytes(TEXKILN_EXAMPLES "/pot/tile_color.png"));
  model_.set_json("/images", Json{{{"uri", "../" + other.get_path().filename().string() + "/secret.png"}}}.dump());
  model_.set_json("/textures", R"([{"source": 0}])");
  for (const char* material : {R"({"occlusionTexture": {"index": 0}})", R"({"normalTexture": {"index": 0}})"}) {
    set_material(material);
    EXPECT_THAT(try_command({"view", "@model.glb", "-o", "@page.html"}).err, HasSubstr("secret.png is outside"));
    EXPECT_FALSE(fs::exists(get_path("page.html")));
  }
}

TEST_F(EngineView, OpenGlShadesAsTheCpuDoes) {
  if (try_command({"view", "@model.glb", "--backend", "gl", "-o", "@view.png"}).status != 0)
    GTEST_SKIP() << "no OpenGL";
  const std::string hall = TEXKILN_EXAMPLES "/hall/hall.obj";
  run_command({"bake",
               hall,
               "--map",
               "light,shadow-mask",
               "--directional",
               "--size",
               "96",
               "--rays",
               "16",
               "--sun=-2,1,1",
               "--point",
               "0,2,2",
               "--light-mode",
               "point1=live",
               "--vertex-light",
               "bench",
               "--exclude",
               "ball*",
               "--export",
               "@hall.glb"});
  run_command({"probes", "@hall.glb", "--at", "0,1,0", "-o", "@probes.json"});
  for (const std::string backend : {"cpu", "gl"}) {
    run_command({"view", "@hall.glb", "--probes", "@probes.json", "--eye", "1,1.5,4", "--size", "400", "--backend",
                 backend, "-o", "@" + backend + ".exr"});
  }
  const Image cpu = read_image(get_path("cpu.exr")), gl = read_image(get_path("gl.exr"));
  int different_count = 0;
  for (int k = 0; k < 400 * 400; ++k)
    different_count += std::abs(gl.texel(k % 400, k / 400).x - cpu.texel(k % 400, k / 400).x) > 0.002 ? 1 : 0;
  EXPECT_LT(different_count, 400 * 400 / 1000);  // A pixel on an edge may have another triangle.
}

TEST(PbrModel, FitsMatchTheIntegralOfGgx) {
  constexpr int kCount = 20000;
  for (const double roughness : {0.1, 0.4, 0.7, 1.0}) {
    for (const double nv : {0.3, 0.6, 1.0}) {
      const double alpha_sq = std::pow(roughness, 4);
      double albedo = 0, bias = 0;
      for (int k = 0; k < kCount; ++k) {
        const double u = (k + 0.5) / kCount, nh = std::sqrt((1 - u) / (1 + (alpha_sq - 1) * u));
        const double vh = nv * nh + std::sqrt((1 - nv * nv) * (1 - nh * nh)) * std::cos(k * 2.39996323),
                     nl = 2 * vh * nh - nv;
        if (nl <= 0) continue;
        const double masking =
            nl * std::sqrt(std::lerp(nv * nv, 1, alpha_sq)) + nv * std::sqrt(std::lerp(nl * nl, 1, alpha_sq));
        albedo += 2 * vh * nl / (nh * masking * kCount);
        bias += 2 * vh * nl / (nh * masking * kCount) * std::pow(1 - vh, 5);
      }
      for (int k = 0; k < 16; ++k) {
        const double term = std::pow(roughness, k >> 2) * std::pow(1 - nv, 2 * (k % 4));
        albedo -= kAlbedoFit[k] * term;
        bias -= kBiasFit[k] * term;
      }
      EXPECT_NEAR(albedo, 0, 0.03) << roughness << " " << nv;
      EXPECT_NEAR(bias, 0, 0.03) << roughness << " " << nv;
    }
  }
}

}  // namespace
}  // namespace texkiln::test
