// Shaders as the source of a material.
#include "engine_fixture.h"

namespace texkiln::test {
namespace {

class ShaderMaterial : public EngineTest {
 protected:
  void bake_shader(const std::string& code, Arguments options) const {
    model_.directory.write_file("tile.frag", "#version 330\n" + code);
    options.insert(options.begin(), {"bake", "--shader", "@tile.frag", "--size", "16"});
    run_command(options);
  }
  Vec4 read_texel(const std::string& name, int x = 8, int y = 8) const {
    return read_image(get_path(name)).texel(x, y);
  }
};

TEST_F(ShaderMaterial, OutputNamedAsAMapGetsItsEncoding) {
  const std::string code = "out vec3 basecolor; void main() { basecolor = vec3(0.5); }";
  bake_shader(code, {"@model.glb", "--export", "@out.glb"});
  EXPECT_NEAR(view_point("@out.glb", {"--map", "basecolor"}).x, 0.5, 0.004);
  EXPECT_EQ(view_point("@out.glb", {"--map", "metallic"}).x, 0);
  bake_shader(code, {"--store", "basecolor=data", "-o", "@data.png"});
  EXPECT_NEAR(read_texel("data.png").x, 0.5, 0.004);
}

TEST_F(ShaderMaterial, RenamedNormalFollowsTheGreenConvention) {
  for (const std::string backend : {"cpu", "gl"}) {
    bake_shader("in vec3 normal; out vec3 bump; void main() { bump = normal * 4 + vec3(0, 3, 0); }",
                {"--rename", "bump=normal", "--directx", "--backend", backend, "-o", "@out"});
    EXPECT_NEAR(read_texel("out/tile_normal.png").y, 0.2, 0.004) << backend;
  }
}

TEST_F(ShaderMaterial, HeightBecomesANormalMap) {
  bake_shader("in vec2 uv; out float height; void main() { height = 0.5 * uv.x * uv.x + gl_FragCoord.y / 32; }",
              {"--normal-from", "height", "--depth", "float", "-o", "@out"});
  for (const int x : {0, 15}) {
    const Vec4 texel = read_texel("out/tile_normal.exr", x, 3);
    EXPECT_NEAR((texel.x - 0.5) / (texel.z - 0.5), -(x + 0.5) / 16, 1e-4);
    EXPECT_NEAR((texel.y - 0.5) / (texel.z - 0.5), 0.5, 1e-4);
  }
}

TEST_F(ShaderMaterial, PresetPacksTheOutputs) {
  const std::string code =
      "out float roughness; out vec3 basecolor; void main() { roughness = 0.2; basecolor = vec3(1); }";
  bake_shader(code, {"--preset", "unreal", "--map", "basecolor,orm", "-o", "@out"});
  EXPECT_NEAR(read_texel("out/T_tile_ORM.png").y, 0.2, 0.002);
  bake_shader(code, {"--preset", "unity", "-o", "@out"});
  EXPECT_NEAR(read_texel("out/tile_MaskMap.png").w, 0.8, 0.002);
}

TEST_F(ShaderMaterial, TracedMapsAreInputs) {
  model_.set_json(add_square("{}", 0.1) + "/translation", "[1, 0.1, 0]");
  bake_shader("in float ao; in float curvature; out vec2 wear; void main() { wear = vec2(1 - ao, curvature); }",
              {"@model.glb", "--only", "floor", "--map", "wear,ao", "--no-denoise", "--no-stitch", "--depth", "float",
               "-o", "@out"});
  EXPECT_GT(read_texel("out/model_wear.exr").x, 0.3);
  for (int x = 0; x < 16; ++x) {
    EXPECT_NEAR(read_texel("out/model_wear.exr", x).x, 1 - read_texel("out/model_ao.exr", x).x, 1e-6);
    EXPECT_EQ(read_texel("out/model_wear.exr", x).y, 0.5);
  }
}

TEST_F(ShaderMaterial, TracedInputsAreDenoisedBeforeTheShaderRuns) {
  model_.set_json(add_square("{}", 0.1) + "/translation", "[1, 0.1, 0]");
  const auto bake_square = [&](const std::string& directory, Arguments options) {
    options.insert(options.end(), {"@model.glb", "--only", "floor", "--map", "wear,ao", "--no-stitch", "--depth",
                                   "float", "-o", "@" + directory});
    bake_shader("in float ao; out float wear; void main() { wear = ao * ao; }", options);
    return read_image(get_path(directory + "/model_wear.exr"));
  };
  const Image noisy = bake_square("noisy", {"--no-denoise"});
  for (const Arguments& options : {Arguments(), Arguments{"--high", "@model.glb", "--reach", "0.01"}}) {
    const Image wear = bake_square("out", options), ao = read_image(get_path("out/model_ao.exr"));
    int changed_count = 0;
    for (int k = 0; k < 256; ++k) {
      const int x = k % 16, y = k / 16;
      ASSERT_NEAR(wear.texel(x, y).x, ao.texel(x, y).x * ao.texel(x, y).x, 1e-6) << k << " " << options.size();
      changed_count += wear.texel(x, y) != noisy.texel(x, y) ? 1 : 0;
    }
    EXPECT_GT(changed_count, 16);
  }
}

}  // namespace
}  // namespace texkiln::test
