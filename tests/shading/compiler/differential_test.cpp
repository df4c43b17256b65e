// Differential tests: shaders match llvmpipe, and are bit-identical on every SIMD target.

#include <cmath>
#include <cstring>
#include <set>
#include <spirv-tools/optimizer.hpp>

#include "base/text.h"
#include "compiler/frontend/front_end.h"
#include "shading/compiler/random_program.h"
#include "shading/compiler/shader_runner.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

constexpr int kImageSize = 32;

class ShaderDifferential : public testing::Test {
 protected:
  Pixels render_on_cpu(const Shader& shader, Simd simd = Simd::kAuto) {
    cpu_.run_shader(shader, ShaderKernel(shader, simd), bind_all_samplers(shader, texture_));
    return cpu_.get_pixels();
  }

  Pixels render_on_gl(const Shader& shader) {
    gl_.draw_program(gl_.link_program(shader));
    return gl_.get_pixels();
  }

  Image image_ = make_sine_image(64, Depth::kFloat);
  Texture texture_{image_, false};
  CpuShaderRunner cpu_{kImageSize};
  GlShaderRunner gl_{kImageSize, Depth::kFloat, image_};
};

/// Returns an empty string if the pixels match.
std::string find_first_difference(const Pixels& actual, const Pixels& reference, float tolerance = 0,
                                  bool quad_origins_only = false) {
  for (int k = 0; k < kImageSize * kImageSize; ++k) {
    const int x = k % kImageSize, y = k / kImageSize;
    for (int c = 0; c < 4 && (!quad_origins_only || (x | y) % 2 == 0); ++c) {
      const float a = actual[k][c], b = reference[k][c];
      // Integers are counts and bit patterns, which must be exact.
      const bool are_integers = a == std::floor(a) && b == std::floor(b);
      if (std::abs(a - b) <= (are_integers ? 0 : tolerance * std::max(1.0F, std::abs(b)))) continue;
      return format_text("at {}, {}: ({}) against ({})", x, y, join_text(actual[k], ", "),
                         join_text(reference[k], ", "));
    }
  }
  return "";
}

/// Compiles through spirv-opt, as other tools do: with phis, loop live-outs and no variables.
Shader compile_optimized(const std::string& text) {
  glsl::Spirv spirv = glsl::compile_glsl({"a.frag"}, text).spirv;
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_0);
  EXPECT_TRUE(optimizer.RegisterPerformancePasses().Run(spirv.data(), spirv.size(), &spirv));
  return compile_test_shader({reinterpret_cast<const char*>(spirv.data()), spirv.size() * 4});
}

TEST_F(ShaderDifferential, TestShadersMatchLlvmpipe) {
  const std::vector<TestShader> shaders = load_test_shaders();
  ASSERT_GE(shaders.size(), 60);
  for (const TestShader& test_shader : shaders) {
    SCOPED_TRACE(test_shader.name);
    const Shader shader = compile_test_shader(test_shader.text);
    const Pixels actual = render_on_cpu(shader);
    EXPECT_EQ(find_first_difference(actual, render_on_gl(shader), test_shader.tolerance, test_shader.quad_origins_only),
              "")
        << test_shader.name;
    EXPECT_NE(actual, Pixels(actual.size()));
  }
}

TEST_F(ShaderDifferential, TestShadersMatchGoldenHashOnEveryTarget) {
  const std::vector<TestShader> shaders = load_test_shaders();
  constexpr std::size_t kBytes = sizeof(Pixels::value_type) * kImageSize * kImageSize;
  std::vector<Image> rows;
  for (const Simd simd : get_supported_simd()) {
    Image& image = rows.emplace_back(Size{kImageSize * kImageSize, static_cast<int>(shaders.size())},
                                     TexelFormat{4, Depth::kFloat});
    for (int k = 0; k < image.height(); ++k) {
      std::memcpy(image.row(k), render_on_cpu(compile_test_shader(shaders[k].text), simd).data(), kBytes);
      EXPECT_EQ(std::memcmp(image.row(k), rows[0].row(k), kBytes), 0) << shaders[k].name << " on " << name(simd);
    }
  }
  EXPECT_EQ(format_text("{:016x}", hash_texels(rows[0])), "54a078b232b10ae1");
}

TEST_F(ShaderDifferential, RandomProgramsMatchLlvmpipe) {
  const std::vector<Simd> targets = get_supported_simd();
  const char* const env_value = std::getenv("TEXKILN_RANDOM_SHADERS");
  const int count = env_value == nullptr ? 12 : std::stoi(env_value);
  int varied_count = 0;
  for (int seed = 0; seed < count; ++seed) {
    const std::string text = prepend_prelude(generate_random_program(seed));
    const Shader shader = compile_test_shader(text);
    const Pixels reference = render_on_gl(shader);
    ASSERT_EQ(find_first_difference(render_on_cpu(shader), reference), "") << "seed " << seed << '\n' << text;
    ASSERT_EQ(find_first_difference(render_on_cpu(compile_optimized(text), targets[seed % targets.size()]), reference),
              "")
        << "seed " << seed;
    varied_count += std::set(reference.begin(), reference.end()).size() > 100 ? 1 : 0;
  }
  EXPECT_GT(varied_count, count * 3 / 4);
}

TEST_F(ShaderDifferential, RandomProgramDerivativesMatchFiniteDifferences) {
  for (int seed = 100; seed < 108; ++seed) {
    std::string body = generate_random_program(seed);
    for (std::size_t at = 0; (at = body.find("discard")) != body.npos;) body.replace(at, 7, "++g");
    const Pixels values = render_on_cpu(compile_test_shader(prepend_prelude(body)));
    const Pixels derivatives = render_on_cpu(compile_test_shader(
        prepend_prelude("#define main inner\n" + body +
                        "#undef main\nvoid main() { inner(); color = vec4(dFdx(color.xw), dFdy(color.yw)); }")));
    Pixels expected = derivatives;
    for (int k = 0; k < kImageSize * (kImageSize - 1); ++k) {
      if (k % kImageSize == kImageSize - 1) continue;
      const auto &centre = values[k], &right = values[k + 1], &below = values[k + kImageSize];
      expected[k] = {right[0] - centre[0], right[3] - centre[3], below[1] - centre[1], below[3] - centre[3]};
    }
    ASSERT_EQ(find_first_difference(derivatives, expected), "") << "seed " << seed;
  }
}

TEST_F(ShaderDifferential, ShadertoyOriginIsBottomLeftOnBothBackends) {
  const Shader shader = compile_test_shader(
      "uniform float iTime;  // As some viewers want it.\n"
      "void mainImage(out vec4 c, in vec2 p) { c = vec4(p / iResolution.xy, dFdy(p.y) + iTime + iMouse.x, 0); }");
  EXPECT_TRUE(shader.get_interface().is_shadertoy);
  ShaderValues values(shader);
  values.set_uniform("iResolution", "32,32,1");
  cpu_.run_shader(shader, ShaderKernel(shader, Simd::kAuto), values);
  EXPECT_EQ(cpu_.get_pixels()[0], (std::array{0.5F / 32, 31.5F / 32, 1.0F, 1.0F}));
  const gl::Program program = gl_.link_program(shader);
  program.use_program().set_uniform("iResolution", Vec3{32, 32, 1});
  gl_.draw_program(program);
  EXPECT_EQ(find_first_difference(cpu_.get_pixels(), gl_.get_pixels()), "");
}

TEST_F(ShaderDifferential, IncludesAndDefinesReachTheDriverInEveryVersion) {
  for (const char* version : {"", "#version 330 core\n", "#version 400\n", "// First.\n#version 450 core\n"}) {
    const Shader shader = compile_test_shader(
        std::string(version) +
            "#extension GL_ARB_gpu_shader5 : enable\n#include \"lib/one.glsl\"\n#include <lib/two.glsl>\n"
            "in vec2 uv; out vec4 color;\nvoid main() { color = vec4(one(), two(), SCALE * uv.x, ON); }",
        {{"lib/one.glsl", "#include \"two.glsl\"\nfloat one() { return two() / 2.0; }"},
         {"lib/two.glsl", "\xEF\xBB\xBF#pragma once\r\nfloat two() { return 2.0; }  // No end of line."}},
        {"SCALE=(60 + 4)", "ON"});
    EXPECT_EQ(render_on_cpu(shader)[0], (std::array{1.0F, 2.0F, 1.0F, 1.0F}));
    EXPECT_EQ(render_on_gl(shader), render_on_cpu(shader));
  }
}

}  // namespace
}  // namespace texkiln::test
