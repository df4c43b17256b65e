// Precompiled SPIR-V: from HLSL, from Vulkan GLSL, and corrupted.
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>

#include "shading/compiler/shader_runner.h"
#include "support/files.h"
#include "support/random.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

/// Returns the bytes that glslangValidator -V writes.
std::string compile_to_spirv(glslang::EShSource language, const char* code, EShLanguage stage = EShLangFragment) {
  [[maybe_unused]] static const bool is_initialized = glslang::InitializeProcess();
  const auto messages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules |
                                                 (language == glslang::EShSourceHlsl ? EShMsgReadHlsl : EShMsgDefault));
  glslang::TShader shader(stage);
  shader.setStrings(&code, 1);
  shader.setEntryPoint("main");
  shader.setEnvInput(language, stage, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_0);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_0);
  glslang::TProgram program;
  program.addShader(&shader);
  if (!shader.parse(GetDefaultResources(), 450, false, messages) || !program.link(messages))
    throw std::logic_error(shader.getInfoLog());
  std::vector<std::uint32_t> words;
  glslang::GlslangToSpv(*program.getIntermediate(stage), words);
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

constexpr const char* kHlsl = R"(
Texture2D image; SamplerState smooth;
cbuffer Look { float3 tint; int rings; };
struct Point { float2 uv : TEXCOORD0; float3 position : TEXCOORD1; };
float4 main(Point at) : SV_Target {
  clip(at.uv.x - 0.1);
  float sum = 0, kept[40];
  for (int k = 0; k < rings; ++k) sum += kept[k] = frac(length(at.position) * k);
  float2 turned = mul(float2x2(1, 2, 3, 4), at.uv);
  return float4(lerp(image.Sample(smooth, at.uv).rgb, tint, saturate(sum)), turned.y + ddx(kept[at.uv.y > 0.5 ? 1 : 2]));
})";

constexpr const char* kVulkan = R"(#version 450
layout(location = 0) in vec2 uv; layout(location = 1) in vec3 position; layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;
layout(push_constant) uniform Look { vec3 tint; int rings; };
layout(constant_id = 0) const int kHalf = 20;
void add(int k, inout float sum, out float part) { sum += part = fract(length(position) * k); }
void main() {
  if (uv.x - 0.1 < 0.0) discard;
  float sum = 0.0, kept[2 * kHalf];
  for (int k = 0; k < rings; ++k) add(k, sum, kept[k]);
  vec2 turned = mat2(1, 3, 2, 4) * uv;
  color = vec4(mix(texture(image, uv).rgb, tint, clamp(sum, 0.0, 1.0)), turned.y + dFdx(kept[uv.y > 0.5 ? 1 : 2]));
})";

Pixels render_pixels(const std::string& bytes) {
  const Shader shader = compile_test_shader(bytes);
  const Texture texture(make_sine_image(8, Depth::kUint8), false);
  ShaderValues values = bind_all_samplers(shader, texture);
  values.set_uniform("tint", "1,0.5,0");
  values.set_uniform("rings", "3");
  CpuShaderRunner runner(16);
  runner.run_shader(shader, ShaderKernel(shader, Simd::kAuto), values);
  return runner.get_pixels();
}

TEST(Spirv, HlslAndVulkanMatchEquivalentGlsl) {
  const Pixels expected = render_pixels(prepend_prelude(R"(uniform vec3 tint; uniform int rings;
    float ring(int k) { return fract(length(position) * k); }
    void main() {
      if (uv.x < 0.1) discard;
      vec3 mixed = mix(texture(image, uv).rgb, tint, min(ring(1) + ring(2), 1.0));
      color = vec4(mixed, 3.0 * uv.x + 4.0 * uv.y + dFdx(ring(uv.y > 0.5 ? 1 : rings - 1)));
    })"));
  EXPECT_EQ(render_pixels(compile_to_spirv(glslang::EShSourceHlsl, kHlsl)), expected);
  std::string bytes = compile_to_spirv(glslang::EShSourceGlsl, kVulkan);
  EXPECT_EQ(render_pixels(bytes), expected);
  for (auto word = bytes.begin(); word != bytes.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(render_pixels(bytes), expected);
}

TEST(Spirv, ReportsInapplicableOptionsAndStages) {
  const std::string bytes = compile_to_spirv(glslang::EShSourceGlsl, kVulkan);
  EXPECT_THAT(get_error_message([&] { compile_test_shader(bytes, {}, {"A"}); }), HasSubstr("-D has no effect"));
  EXPECT_THAT(get_error_message([&] { compile_test_shader(bytes).get_opengl_source(); }), HasSubstr("CPU only"));
  const std::string vertex = compile_to_spirv(glslang::EShSourceGlsl, "#version 450\nvoid main() {}", EShLangVertex);
  EXPECT_THAT(get_error_message([&] { compile_test_shader(vertex); }), HasSubstr("no fragment shader"));
}

TEST(Spirv, RejectsEveryTruncation) {
  const std::string bytes = compile_to_spirv(glslang::EShSourceGlsl, kVulkan);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    ASSERT_THAT(get_error_message([&] { compile_test_shader(bytes.substr(0, size)); }), HasSubstr("a.frag")) << size;
}

TEST(Spirv, CorruptedFilesAreRejectedOrRun) {
  const char* const env_value = std::getenv("TEXKILN_DAMAGED_SHADERS");
  const int count = env_value == nullptr ? 400 : std::stoi(env_value);
  const std::array files = {compile_to_spirv(glslang::EShSourceHlsl, kHlsl),
                            compile_to_spirv(glslang::EShSourceGlsl, kVulkan)};
  int rejected_count = 0;
  for (int seed = 0; seed < count; ++seed) {
    Random random(seed);
    std::string bytes = files[seed % 2];
    const int offset = random.next_int(4, std::ssize(bytes) - 1);
    if (random.is_one_in(16)) {
      bytes.resize(offset);
    } else if (random.is_one_in(4)) {
      bytes[offset] ^= 1 << random.next_int(0, 7);
    } else {
      bytes[offset / 4 * 4] += random.next_int(-6, 6);  // Mostly another id or opcode, which may well be valid.
    }
    try {
      const Shader shader = compile_test_shader(bytes);
      // The runner identifies inputs by name.
      if (!std::ranges::all_of(shader.get_interface().inputs, CpuShaderRunner::has_input,
                               &ShaderInterface::Input::name))
        continue;
      render_pixels(bytes);
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), HasSubstr("a.frag")) << "seed " << seed;
      ++rejected_count;
    } catch (const std::exception& error) {
      ADD_FAILURE() << "seed " << seed << ": " << error.what();
    }
  }
  EXPECT_GT(rejected_count, count / 2);
  EXPECT_LT(rejected_count, count * 9 / 10);
}

}  // namespace
}  // namespace texkiln::test
