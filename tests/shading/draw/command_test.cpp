#include <map>

#include "draw_helpers.h"
#include "support/subprocess.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

/// The stage cases, which are written once for all tests.
const std::map<std::string, fs::path>& get_stages() {
  static const TempDirectory directory;
  static const std::map<std::string, fs::path> stages = [] {
    EXPECT_EQ(run_texkiln({"cases", "-o", directory.get_path(), "--size", "80x72"}).status, 0);
    std::map<std::string, fs::path> paths;
    for (const fs::path& path : fs::directory_iterator(directory / "stages")) {
      if (path.extension() == ".json") paths[path.stem()] = path;
    }
    return paths;
  }();
  return stages;
}

nlohmann::json read_stage(const std::string& name) { return nlohmann::json::parse(read_bytes(get_stages().at(name))); }

const std::string kScript = R"([require]
GLSL >= 1.20
[vertex shader]
void main() { gl_Position = ftransform(); gl_FrontColor = vec4(0.5); }
[fragment shader]
uniform vec4 tint;
void main() { gl_FragColor = tint * gl_Color; }
[test]
uniform vec4 tint 0 2 1 2
draw rect -1 -1 1 2
)";

TEST(DrawCommand, ExitStatusReportsProbes) {
  const TempDirectory directory;
  const auto draw_script = [&](const std::string& lines) {
    return run_texkiln({"draw", directory.write_file("a.shader_test", kScript + lines), "--json"});
  };
  const CommandResult passed = draw_script("relative probe rgba (0.25, 0.5) (0, 1, 0.5, 1)\n");
  EXPECT_EQ(passed.status, 0) << passed.err;
  EXPECT_EQ(nlohmann::json::parse(passed.out)["files"][0]["probes"], 1);
  const CommandResult failed = draw_script("probe all rgba 0 1 0.5 1\n");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, HasSubstr("a.shader_test:11: pixel (125, 0)"));
  const CommandResult refused = draw_script("compute 1 1 1\n");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("a.shader_test:11"), HasSubstr("compute"), HasSubstr("not supported")));
}

TEST(DrawCommand, StagesAreBitIdenticalOnEveryTarget) {
  ASSERT_EQ(get_stages().size(), 13);
  for (const auto& [name, path] : get_stages()) {
    const nlohmann::json draw = read_stage(name);
    const std::uint64_t expected = hash_texels(render_draw(draw, {}, {.threads = 1}).image);
    for (const Simd simd : get_supported_simd())
      EXPECT_EQ(hash_texels(render_draw(draw, {}, {.threads = 3, .simd = simd}).image), expected) << name;
  }
}

TEST(DrawCommand, ReproducesReferencesOfRasterizerCases) {
  const fs::path directory = get_stages().begin()->second.parent_path().parent_path();
  for (const std::string name : {"ties", "culling", "depth-ties", "near-plane"}) {
    const CommandResult result = run_texkiln({"verify", directory / (name + ".json"), directory / (name + ".png")});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  }
}

TEST(DrawCommand, OpenGlPassesEveryStage) {
  for (const auto& [name, path] : get_stages()) {
    const CommandResult result = run_texkiln({"check", path});
    EXPECT_EQ(result.status, 0) << name << result.out << result.err;
  }
}

TEST(DrawCommand, VulkanExamplePassesEveryStage) {
  const TempDirectory directory;
  for (const auto& [name, path] : get_stages()) {
    const CommandResult drawn = run_program({TEXKILN_VULKAN_DRAW, path, directory / "frame.bin"});
    ASSERT_EQ(drawn.status, 0) << name << drawn.err;
    const CommandResult result = run_texkiln({"verify", path, directory / "frame.bin", "--raw", "rgba8"});
    EXPECT_EQ(result.status, 0) << name << result.out << result.err;
  }
}

TEST(DrawCommand, VerifyDetectsPlantedFaults) {
  const TempDirectory directory;
  for (const auto& [stage, pointer, value] : std::vector<std::tuple<const char*, const char*, nlohmann::json>>{
           {"blending", "/draws/0/state/blend/destination", "one-minus-dst-alpha"},
           {"blending", "/draws/1/state/blend/constant/0", 0.47},
           {"instancing", "/fragment_shader/3", "void main() { result = shade * vec4(vec3(0.98), 1); }"},
           {"mip-levels", "/textures/chain/lod_bias", 0.5},
           {"multisampling", "/draws/1/state/sample_mask", 15},
           {"stencil", "/draws/1/state/cull", "front"},
           {"clip-distances", "/state/scissor/1", 10},
           {"varyings", "/state/provoking_vertex", "last"}}) {
    nlohmann::json draw = read_stage(stage);
    draw[nlohmann::json::json_pointer(pointer)] = value;
    ASSERT_EQ(run_texkiln({"draw", directory.write_file("a.json", draw.dump()), "-o", directory / "a.png"}).status, 0);
    EXPECT_EQ(run_texkiln({"verify", directory / "a.json", directory / "a.png"}).status, 0) << pointer;
    EXPECT_EQ(run_texkiln({"verify", get_stages().at(stage), directory / "a.png"}).status, 1) << pointer;
  }
}

/// Returns the exit status of `verify` for the CPU's image of `actual`, as a frame of `expected`.
int verify_draw(const nlohmann::json& actual, const nlohmann::json& expected) {
  const TempDirectory directory;
  EXPECT_EQ(run_texkiln({"draw", directory.write_file("a.json", actual.dump()), "-o", directory / "a.png"}).status, 0);
  return run_texkiln({"verify", directory.write_file("b.json", expected.dump()), directory / "a.png"}).status;
}

TEST(DrawCommand, VerifyDetectsGainWithinOneStep) {
  const auto make_ramp = [](const std::string& gain) {
    return make_quad_draw("void main() { color = vec4(" + gain + " * (35.0 + gl_FragCoord.xxx / 4.0) / 255.0, 1); }",
                          R"({"width": 56, "targets": ["rgba8"]})");
  };
  EXPECT_EQ(verify_draw(make_ramp("0.98"), make_ramp("1.0")), 1);
}

TEST(DrawCommand, VerifyAcceptsFlushedAndPreservedDenormals) {
  const auto make_draw = [](const std::string& threshold) {
    return make_quad_draw("uniform float x = 1e-20; void main() { color = vec4(x * x > " + threshold + "); }",
                          R"({"targets": ["rgba8"]})");
  };
  EXPECT_EQ(verify_draw(make_draw("0.0"), make_draw("0.0")), 0);
  EXPECT_EQ(verify_draw(make_draw("1.0"), make_draw("0.0")), 0);
  EXPECT_EQ(verify_draw(make_draw("1.0"), make_draw("-1.0")), 1);
}

TEST(DrawCommand, OpenGlPassesDependentReads) {
  nlohmann::json draw = make_quad_draw(R"(uniform sampler2D image;
    void main() { vec2 uv = gl_FragCoord.xy / 64.0; color = texture(image, floor(9.0 * uv + 5.0 * uv.yx) / 3.3 + uv); })",
                                       R"({"width": 32, "height": 32, "targets": ["rgba8"]})");
  std::vector<int> texels(4UZ * 32 * 32);
  for (std::size_t k = 0; k < texels.size(); ++k) texels[k] = static_cast<int>(k * k / 7 % 256);
  draw["textures"]["image"]["image"] = {{"width", 32}, {"height", 32}, {"format", "rgba8"}, {"data", texels}};
  const TempDirectory directory;
  const CommandResult result = run_texkiln({"check", directory.write_file("a.json", draw.dump())});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(DrawCommand, OpenGlPassesLinesThatLeaveViewport) {
  const TempDirectory directory;
  for (const int samples : {1, 4}) {
    nlohmann::json draw = make_quad_draw("void main() { color = vec4(1); }", R"({"width": 128, "height": 128,
      "attributes": {"position": [0.268,-0.477,0,1, 0.571,-1.116,0,1, -0.9,0.9,0,1, 1.5,1.02,0,1]},
      "state": {"topology": "line-list", "depth_test": "less"}, "targets": ["rgba8"]})");
    draw["state"]["samples"] = samples;
    draw["state"]["line_width"] = samples == 1 ? 3 : 1;
    const CommandResult result = run_texkiln({"check", directory.write_file("a.json", draw.dump())});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.err.contains("depth is not checked"), samples > 1) << result.err;
  }
}

TEST(DrawCommand, VerifyAllowsOtherAnisotropicFiltersOfLayeredTextures) {
  std::vector<int> texels(4UZ * 16 * 96);
  for (std::size_t k = 0; k < texels.size(); ++k) texels[k] = static_cast<int>(k * k / 7 % 256);
  for (const std::string sampler : {"sampler2DArray", "samplerCube"}) {
    const auto make_draw = [&](int max_anisotropy, double third_coordinate) {
      nlohmann::json draw = make_quad_draw(
          "uniform " + sampler +
              " image; uniform float z;\n"
              "void main() { color = texture(image, vec3(gl_FragCoord.xy * vec2(0.03, 0.3) - vec2(0.1, 1.2), z)); }",
          R"({"targets": ["rgba8"]})");
      draw["uniforms"]["z"] = third_coordinate;
      draw["textures"]["image"] = {{"image", {{"width", 16}, {"height", 96}, {"format", "rgba8"}, {"data", texels}}},
                                   {"max_anisotropy", max_anisotropy}};
      return draw;
    };
    EXPECT_EQ(verify_draw(make_draw(8, 1.2), make_draw(16, 1.2)), 0) << sampler;
    EXPECT_EQ(verify_draw(make_draw(16, -1.2), make_draw(16, 1.2)), 1) << sampler;
  }
}

TEST(DrawCommand, VerifyNamesFlippedImageOfSignedIntegers) {
  const TempDirectory directory;
  nlohmann::json draw = make_quad_draw("", R"({"targets": ["r32i"]})");
  draw["fragment_shader"] = {"#version 330", "out int row; void main() { row = -int(gl_FragCoord.y); }"};
  const fs::path path = directory.write_file("a.json", draw.dump()), image = directory / "a.bin";
  ASSERT_EQ(run_texkiln({"draw", path, "-o", image}).status, 0);
  EXPECT_EQ(run_texkiln({"verify", path, image, "--raw", "r32i"}).status, 0);
  EXPECT_TRUE(run_texkiln({"verify", path, image, "--raw", "r32i", "--flip-y"}).err.contains("flipped-y"));
}

TEST(DrawCommand, VerifyDetectsWrongFillRule) {
  // The right and bottom edges of this rectangle pass through pixel centres, and the fault includes those pixels.
  const TempDirectory directory;
  const auto write_draw = [&](const char* name, double limit) {
    nlohmann::json draw = make_quad_draw("void main() { color = vec4(1); }", R"({"conventions": {"api": "vulkan"}})");
    draw["attributes"]["position"] = {-1, -1, 0, 1, limit, -1, 0, 1, -1, limit, 0, 1, limit, limit, 0, 1};
    const fs::path path = directory.write_file(name, draw.dump());
    EXPECT_EQ(run_texkiln({"draw", path, "-o", directory / "a.exr"}).status, 0);
    return path;
  };
  const fs::path path = write_draw("right.json", 0.125);
  EXPECT_EQ(run_texkiln({"verify", path, directory / "a.exr"}).status, 0);
  write_draw("wrong.json", 0.25);
  EXPECT_EQ(run_texkiln({"verify", path, directory / "a.exr"}).status, 1);
}

}  // namespace
}  // namespace texkiln::test
