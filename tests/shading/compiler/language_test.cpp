// The guarantees of docs/shader-language.md beyond matching a driver: defined results, errors and limits.

#include <cmath>

#include "base/text.h"
#include "shading/compiler/shader_runner.h"
#include "support/files.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using Pixel = std::array<float, 4>;

CpuShaderRunner render_shader(const Shader& shader, const ShaderValues& values, Simd simd = Simd::kAuto, int size = 4) {
  CpuShaderRunner runner(size);
  runner.run_shader(shader, ShaderKernel(shader, simd), values);
  return runner;
}

Pixel render_first_pixel(const Shader& shader) {
  const Texture texture(make_sine_image(8, Depth::kUint8), false);
  return render_shader(shader, bind_all_samplers(shader, texture)).get_pixels()[0];
}

std::string get_shader_error(const std::string& body, const std::map<std::string, std::string>& files = {}) {
  return get_error_message([&] { render_first_pixel(compile_test_shader(prepend_prelude(body), files)); });
}

std::string repeat_text(std::string_view text, int count) {
  std::string result;
  for (int k = 0; k < count; ++k) result += text;
  return result;
}

TEST(Language, UndefinedGlslBehaviorHasDefinedResults) {
  const std::vector<std::pair<const char*, Pixel>> cases = {
      {"color = vec4(7 / none, 7 % none, 7u / uint(none), 7u % uint(none));", {0, 7, 0, 7}},
      {"int least = none + (1 << 31); color = vec4(least / (none - 1), least % (none - 1), (none - 7) % 3, (none - 7) "
       "/ 2);",
       {-0x1p31, 0, 2, -3}},
      {"color = vec4(1.0 / zero, isnan(zero / zero), 1 << none + 33, 64 >> none - 31);", {INFINITY, 1, 2, 32}},
      {"color = vec4(int(zero + 1e20), int(zero - 1e20), int(zero / zero), uint(zero / zero));",
       {0x1p31, -0x1p31, -0x1p31, 0}},
      {"color = vec4(uint(zero - 5.0), uint(zero + 1e20), min(zero / zero, 3.0), max(zero + 3.0, zero / zero));",
       {0, 0x1p32, 3, 3}},
      {"color = vec4(clamp(zero / zero, 2.0, 3.0), normalize(vec2(zero)).x, atan(zero, zero), asin(zero + 2.0) > "
       "1.57);",
       {2, 0, 0, 1}},
      {"color = vec4(pow(zero, zero), pow(zero - 3.0, 2.0), isnan(pow(zero - 3.0, 0.5)), log(zero));",
       {1, 9, 1, -INFINITY}},
      {"float f; ivec2 v; bool b; float a[50]; color = vec4(f, v.y, b, a[none + 20]) + 1.0;", {1, 1, 1, 1}},
      {"vec3 v = vec3(1, 2, 3); mat2 m = mat2(4, 5, 6, 7); color = vec4(v[none - 1], v[none + 9], m[none + 2]);",
       {1, 3, 6, 7}},
      {"float a[20], b[99]; a[none + 500] = 1.0; a[none - 500] = 2.0; b[none + 500] = 3.0; b[none - 1] = 4.0;"
       "color = vec4(a[19], a[none - 7], b[none + 99], b[0]);",
       {1, 2, 3, 4}},
      {"color = vec4(weights[none - 1], weights[none + 3], no_return(zero), 0);", {5, 7, 0, 0}},
      {"color = texelFetch(image, ivec2(none + 8, 0), 0) + texelFetch(image, ivec2(0), none + 9) + texelFetch(image, "
       "ivec2(none - 1), 0);",
       {0, 0, 0, 0}},
      {"color = texture(image, vec2(zero / zero, 1.0 / zero)) - textureLod(image, vec2(0), 0.0);", {0, 0, 0, 0}},
  };
  // Constants are folded, uniforms are computed as scalars, and the rest as vectors.
  for (const char* zero : {"0.0", "unset", "floor(uv.x)"}) {
    for (const auto& [code, expected] : cases) {
      const Shader shader = compile_test_shader(
          prepend_prelude(format_text("uniform float unset, weights[3] = float[](5.0, 6.0, 7.0);\nfloat "
                                      "no_return(float x) {{ if (x > 1.0) return x; }}\n"
                                      "void main() {{ float zero = {}; int none = int(zero); {} }}",
                                      zero, code)));
      EXPECT_EQ(render_first_pixel(shader), expected) << code << " with " << zero;
    }
  }
}

TEST(Language, InfiniteLoopErrorReportsLine) {
  for (const char* loop : {"while (true) {}", "for (float x = uv.x; x != 7.0; x *= 0.5) color.x += x;",
                           "do color += texture(image, uv); while (cell.x == 2);"}) {
    EXPECT_THAT(get_shader_error(format_text("void main() {{\n\n{}\n}}", loop)),
                AllOf(StartsWith("a.frag:3: this loop"), HasSubstr("4194304 iterations")));
  }
  EXPECT_THAT(get_shader_error("void main() {\nwhile (uv.x < 2.0)\nfor (int k = 0; k < 999; ++k) color += uv.x;\n}"),
              HasSubstr("a.frag:2"));
  EXPECT_EQ(render_first_pixel(compile_test_shader(
                prepend_prelude("void main() { for (int k = 0; k < 4000000; ++k) color.x += 1.0; }")))[0],
            4e6);
  EXPECT_EQ(get_shader_error("void main() { if (uv.x > 2.0) while (true) {} }"), "no error");
}

TEST(Language, InactiveLanesAndBlocksAreIgnored) {
  // The first may interleave two blocks, and the second would never terminate in the inactive lanes.
  for (const char* code :
       {"if (x == 2.0) discard; y = x + 1.0;", "for (y = 0.0; y != x + 1.0; ++y) if (x == 2.0) discard;"}) {
    const Shader shader = compile_test_shader(format_text("in float x; out float y; void main() {{ {} }}", code));
    std::vector<float> x(48, -9), y(64, -1);
    x[0] = 2, x[1] = 3, x[47] = 4;
    const std::array<LaneMask, 3> lanes = {3, 0, 0x8000};
    const std::array<ShaderLanes::Input, 1> inputs = {{{{x.data()}}}};
    const std::array<std::array<float*, 4>, 1> outputs = {{{y.data()}}};
    std::array<LaneMask, 3> surviving_lanes{};
    ShaderKernel(shader, Simd::kAuto)
        .shade_lanes(ShaderValues(shader), {lanes, inputs, {}, nullptr, outputs, surviving_lanes});
    EXPECT_THAT(surviving_lanes, ElementsAre(2, 0, 0x8000));
    EXPECT_THAT((std::array{y[1], y[47], y[48], y[63]}), ElementsAre(4, 5, -1, -1));
  }
}

TEST(Language, ErrorsReportFileAndLine) {
  EXPECT_THAT(get_shader_error("void main() {\n  color = missing;\n}"),
              StartsWith("a.frag:2: 'missing' : undeclared identifier"));
  EXPECT_THAT(get_shader_error("#include \"lib/b.glsl\"\nvoid main() {}",
                               {{"lib/b.glsl", "\n\nfloat f() { return vec2(1); }"}}),
              StartsWith("lib/b.glsl:3: "));
  EXPECT_THAT(get_shader_error("#include \"b.glsl\"\nvoid main() { color = missing; }", {{"b.glsl", "\n\n\n\n"}}),
              StartsWith("a.frag:2: "));
  EXPECT_THAT(get_shader_error("#include \"b.glsl\"\nvoid main() { color = f(); }",
                               {{"b.glsl", "vec4 f() {\nreturn interpolateAtCentroid(uv).xyxy; }"}}),
              StartsWith("b.glsl:2: interpolateAtCentroid"));
  EXPECT_THAT(get_shader_error("\n#include \"gone.glsl\"\nvoid main() {}"),
              AllOf(StartsWith("a.frag:2: "), HasSubstr("gone.glsl: cannot be read")));
  EXPECT_THAT(get_shader_error("#include \"b.glsl\"", {{"b.glsl", "#include \"b.glsl\""}}),
              HasSubstr("b.glsl includes itself"));
  EXPECT_THAT(get_shader_error("void other() {}"), AllOf(StartsWith("a.frag: "), HasSubstr("entry point")));
  EXPECT_THAT(get_shader_error("uniform sampler2D a; void main() { color = texture(a, uv) + ; }"),
              HasSubstr("syntax error"));
  EXPECT_THAT(get_error_message([] { compile_test_shader(""); }), StartsWith("a.frag: "));
  EXPECT_THAT(get_error_message([] { compile_test_shader("", {}, {"2X=1"}); }), StartsWith("-D 2X=1: "));
  const Shader sampling_shader = compile_test_shader(prepend_prelude("void main() { color = texture(image, uv); }"));
  EXPECT_THAT(get_error_message([&] { render_shader(sampling_shader, ShaderValues(sampling_shader)); }),
              HasSubstr("--texture image=FILE"));
}

TEST(Language, ErrorsNameUnsupportedFeature) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"", "color = vec4(double(uv.x) * 3.0lf);", "double"},
      {"writeonly uniform image2D target;", "imageStore(target, cell, vec4(1));", "an image variable"},
      {"buffer Data { float values[]; };", "color.x = values[3];", "buffer block"},
      {"layout(binding = 0) uniform atomic_uint count;", "color.x = atomicCounterIncrement(count);", "atomic_uint"},
      {"uniform sampler2D two[2];", "color = texture(two[cell.x], uv);", "sampler index"},
      {"float f(float x) { return x > 0.0 ? f(x - 1.0) : x; }", "color.x = f(uv.x);", "ecursion"},
      {"", "color.xy = interpolateAtOffset(uv, vec2(0.1));", "interpolateAtOffset"},
  };
  for (const auto& [declarations, code, name] : cases) {
    EXPECT_THAT(get_shader_error(format_text("{}\nvoid main() {{ {} }}", declarations, code)),
                AllOf(StartsWith("a.frag"), HasSubstr(name)));
  }
  EXPECT_EQ(get_shader_error("uniform samplerCube unused; flat in int id; void main() { color = vec4(1); }"),
            "no error");
}

TEST(Language, RejectsShadersThatExceedLimits) {
  std::string calls = "float f0(float x) { return sin(x); }\n";
  for (int k = 1; k <= 30; ++k) calls += format_text("float f{0}(float x) {{ return f{1}(f{1}(x)); }}\n", k, k - 1);
  EXPECT_THAT(get_shader_error(calls + "void main() { color.x = f30(uv.x); }"), HasSubstr("too large"));
  EXPECT_THAT(get_shader_error(calls + "void main() { color.x = f13(uv.x); }"), HasSubstr("over 100000 operations"));
  EXPECT_THAT(get_shader_error("void main() { float a[100000000]; a[cell.x] = 1.0; color.x = a[cell.y]; }"),
              HasSubstr("over 16384 scalars"));
  EXPECT_THAT(get_shader_error("void main() { color.x = 0.0" + repeat_text(" + uv.x", 100000) + "; }"),
              HasSubstr("over 2000 operators"));
  EXPECT_THAT(get_shader_error("void main() { " + repeat_text("if (uv.x > color.x) { color.x += 0.1; ", 300) +
                               repeat_text("}", 301)),
              HasSubstr("over 256 deep"));
  EXPECT_THAT(
      get_shader_error("void main() { color.x = " + repeat_text("(", 50000) + "1" + repeat_text(")", 50000) + "; }"),
      StartsWith("a.frag"));
  EXPECT_THAT(get_shader_error(repeat_text(" ", 5 << 20)), HasSubstr("exceeds the maximum shader size"));
  EXPECT_EQ(get_shader_error("const float kTable[] = float[](" + repeat_text("-1.5, ", 4000) +
                             "2.0);\nvoid main() { color.x = kTable[cell.x]" + repeat_text(" + uv.x", 900) + "; }"),
            "no error");
}

TEST(Language, AcceptsBomAndAllLineEndings) {
  const std::string text =
      "#version 330\n// Caf\xC3\xA9, or in Latin-1: caf\xE9.\n#define SUM(a, b) \\\n  (a + \\\n   b)\nout vec4 color;\n"
      "void main() { color = vec4(SUM(1, 2), __LINE__, 0, 1); }";
  for (const char* prefix : {"", "\xEF\xBB\xBF", "\xEF\xBB\xBF\t\xC2\xA0"}) {
    for (const char* end_of_line : {"\n", "\r\n", "\r"}) {
      std::string file_content = prefix;
      for (const char character : text) file_content += character == '\n' ? end_of_line : std::string(1, character);
      EXPECT_EQ(render_first_pixel(compile_test_shader(file_content)), (Pixel{3, 7, 0, 1}));
    }
  }
  std::string utf16 = "\xFF\xFE";
  for (const char character : text) utf16.append({character, '\0'});
  EXPECT_EQ(render_first_pixel(compile_test_shader(utf16)), (Pixel{3, 7, 0, 1}));
  EXPECT_THAT(get_error_message([&] { compile_test_shader(utf16.substr(2)); }), HasSubstr("without a byte order mark"));
  EXPECT_THAT(get_shader_error("float \xCF\x80 = 3.14;"), AllOf(StartsWith("a.frag:1: "), HasSubstr("outside ASCII")));
}

TEST(Language, RequestsOnlyLiveDerivatives) {
  const auto get_usage = [](const char* code) {
    const Shader shader = compile_test_shader(prepend_prelude(format_text("void main() {{ {} }}", code)));
    std::map<std::string, char> usage;
    for (const auto& input : shader.get_interface().inputs)
      usage[input.name] = input.needs_derivatives ? 'd' : input.is_used ? 'v' : '-';
    return std::string{usage["uv"], usage["position"], usage["normal"]};
  };
  EXPECT_EQ(get_usage("color = textureLod(image, uv, position.x);"), "vv-");
  EXPECT_EQ(get_usage("color = texture(image, uv * 2.0) * position.x;"), "dv-");
  EXPECT_EQ(get_usage("float unread = fwidth(uv.x); color.x = dFdx(length(position)) + normal.x;"), "-dv");
}

TEST(Language, UniformsAreSetByName) {
  const Shader shader = compile_test_shader(
      "struct Light { vec3 color; bool on; };\nuniform Light lights[2]; uniform float weights[3]; uniform mat2 turn;\n"
      "uniform Look { int steps; uint seed; } look; uniform Loose { vec2 shift; };\n"
      "layout(location = 1) out ivec2 second; layout(location = 0) out vec4 first;\n"
      "void main() { first = vec4(lights[1].on ? lights[1].color.z : 0.0, weights[2], turn[1][0], shift.y);\n"
      "second = ivec2(look.steps, look.seed >> 24); }");
  ShaderValues values(shader);
  for (const auto& [name, text] : std::vector<std::array<const char*, 2>>{{"lights[1].color", "vec3(1, 2, 3)"},
                                                                          {"lights[1].on", "true"},
                                                                          {"weights", "1 2 3"},
                                                                          {"weights[2]", "-4.5"},
                                                                          {"turn", "5,6,7,8"},
                                                                          {"look.steps", "-9"},
                                                                          {"Look.seed", "0xFF000000"},
                                                                          {"shift", "0.25"}}) {
    values.set_uniform(name, text);
  }
  const CpuShaderRunner runner = render_shader(shader, values);
  EXPECT_EQ(shader.get_interface().outputs[1].name, "second");
  EXPECT_EQ(runner.get_pixels(0)[0], (Pixel{3, -4.5, 7, 0.25}));
  EXPECT_EQ((std::bit_cast<std::array<int, 4>>(runner.get_pixels(1)[0])), (std::array{-9, 255, 0, 0}));
  EXPECT_THAT(get_error_message([&] { values.set_uniform("weight", "1"); }),
              AllOf(HasSubstr("no uniform weight"), HasSubstr("weights[0..2]")));
  EXPECT_THAT(get_error_message([&] { values.set_uniform("weights[3]", "1"); }), HasSubstr("no uniform"));
  EXPECT_THAT(get_error_message([&] { values.set_uniform("turn", "1,2"); }), HasSubstr("takes 4 values, not 2"));
  EXPECT_THAT(get_error_message([&] { values.set_uniform("look.steps", "1.5"); }),
              HasSubstr("cannot represent \"1.5\""));
}

// The SIMD targets have different texel fetch fast paths, and the portable target has none.
TEST(Language, TextureReadsAreBitIdenticalOnEveryTarget) {
  const Shader shader = compile_test_shader(prepend_prelude(
      "uniform float scale;\nvoid main() { vec2 at = mat2(0.8, 0.6, -0.6, 0.8) * uv * scale; color = texture(image, "
      "at);\n"
      "if ((cell.x ^ cell.y) % 5 != 1) color += textureLodOffset(image, uv.yx * scale - 0.3, 0.0, ivec2(1, -2)); }"));
  std::vector<ShaderKernel> kernels;
  for (const Simd simd : get_supported_simd()) kernels.emplace_back(shader, simd);
  CpuShaderRunner runner(64);
  for (const auto& [depth, srgb] : {std::pair{Depth::kUint8, false}, {Depth::kUint8, true}, {Depth::kFloat, false}}) {
    const Texture texture(make_sine_image(45, depth), srgb);
    for (const Wrap wrap : {Wrap::kRepeat, Wrap::kClamp, Wrap::kMirror}) {
      for (const char* scale : {"0.3", "-1.4", "2.2", "7", "40"}) {
        ShaderValues values(shader);
        values.set_uniform("scale", scale);
        values.set_texture(0, texture, {wrap, wrap});
        std::vector<Pixels> results;
        for (const ShaderKernel& kernel : kernels)
          runner.run_shader(shader, kernel, values), results.push_back(runner.get_pixels());
        EXPECT_EQ(std::ranges::count(results, results[0]), std::ssize(kernels)) << scale;
      }
    }
  }
}

TEST(ShaderInterfaceFlags, DerivativeFunctionsAreDetectedInCodeAndNotInNames) {
  const auto uses_derivatives = [](const std::string& body) {
    return compile_test_shader("#version 330\nin vec2 uv;\nout vec2 color;\nvoid main() { " + body + " }")
        .get_interface()
        .uses_derivative_functions;
  };
  EXPECT_TRUE(uses_derivatives("color = dFdx(uv);"));
  EXPECT_TRUE(uses_derivatives("color = fwidth(uv);"));
  EXPECT_FALSE(uses_derivatives("vec2 half_fwidth = uv; color = half_fwidth;"));
}

}  // namespace
}  // namespace texkiln::test
