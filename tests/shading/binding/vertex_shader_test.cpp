// Vertex shaders, built-in variables and earlier GLSL versions in `bake` and `view`.

#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

class ShaderStages : public testing::TestWithParam<const char*> {
 protected:
  CommandResult run_shader(std::vector<std::string> arguments, const std::string& fragment) const {
    arguments.insert(arguments.end(), {quad_path_, "--shader", directory_.write_file("a.frag", fragment), "--size", "8",
                                       "--backend", GetParam(), "-o", directory_ / "a.exr", "--json"});
    return run_texkiln(arguments);
  }

  /// Returns channel `channel` of pixel (2, 4).
  float read_channel(int channel) const {
    const Image image = read_image(directory_ / "a.exr");
    return image.row<float>(4)[2 * image.format().channels + channel];
  }

  TempDirectory directory_;
  std::string quad_path_ = directory_.write_file("quad.obj", make_obj_quad());
};

TEST_P(ShaderStages, BakeInterpolatesVertexShaderOutputs) {
  const fs::path vertex = directory_.write_file("a.vert", R"(#version 330
    in vec2 uv; out float square; uniform float gain;
    void main() { square = gain * uv.x * uv.x; gl_Position = vec4(2.0 * uv - 1.0, 0, 1); })");
  const CommandResult result =
      run_shader({"bake", "--vertex-shader", vertex, "--set", "gain=2", "--depth", "float"},
                 "#version 330\nin float square; out vec4 color; void main() { color = vec4(square, 0, 0, 1); }");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_NEAR(read_channel(0), 2 * 2.5 / 8, 1e-5);
}

TEST_P(ShaderStages, BakesGlsl120) {
  const CommandResult result = run_shader({"bake", "--depth", "float"},
                                          "#version 120\nvarying vec2 uv; void main() { gl_FragColor = uv.xxxx; }");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(nlohmann::json::accept(result.out));
  EXPECT_NEAR(read_channel(0), 2.5 / 8, 1e-5);
}

TEST_P(ShaderStages, ViewSuppliesDepthAndFacing) {
  const CommandResult result =
      run_shader({"view", "--eye=.5,.5,-1", "--look-at=.5,.5,0", "--near", "0.1", "--far", "10"},
                 "#version 330\nout vec4 color; void main() { color = vec4(gl_FragCoord.z, gl_FrontFacing, 0, 1); }");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_NEAR(read_channel(0), 10.0 / 11, 1e-4);
  EXPECT_EQ(read_channel(1), 0);
}

TEST_P(ShaderStages, ViewUsesPositionOfVertexShader) {
  const fs::path vertex = directory_.write_file("a.vert", R"(#version 330
    in vec2 uv; noperspective out float linear;
    void main() { linear = uv.x; gl_Position = vec4(2.0 * uv - 1.0, 0, 1) * (1.0 + 3.0 * uv.x); })");
  const CommandResult result = run_shader(
      {"view", "--vertex-shader", vertex},
      "#version 330\nnoperspective in float linear; out vec4 color; void main() { color = vec4(linear, 0, 0, 1); }");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_NEAR(read_channel(0), 2.5 / 8, 1e-4);
}

TEST_P(ShaderStages, RejectsIntegerThatFloatWouldRound) {
  const CommandResult result = run_shader({"bake"}, "#version 330\nout uint id; void main() { id = 16777217u; }");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("above 2^24"));
}

TEST_P(ShaderStages, RejectsShaderWithoutOutput) {
  EXPECT_THAT(run_shader({"bake"}, "#version 330\nvoid main() {}").err, HasSubstr("has no output"));
}

INSTANTIATE_TEST_SUITE_P(Backends, ShaderStages, testing::Values("cpu", "gl"));

}  // namespace
}  // namespace texkiln::test
