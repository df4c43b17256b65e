// Tests user shaders on the OpenGL back end and in conformance verification.

#include <map>

#include "shading/binding/shaders.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/diff.h"
#include "texkiln/gl_baker.h"
#include "texkiln/judge.h"

namespace texkiln::test {
namespace {

constexpr Size kSize = {32, 32};

/// Returns a scene whose vertices lie on the subpixel grid, so that llvmpipe's vertex snapping is exact.
Scene make_two_object_scene() {
  Scene scene;
  Material textured = make_color_material({0.5F, 1, 0.25F, 1});
  textured.base_color_texture = add_texture(scene, {8, 8}, [](int x, int y) {
    return Rgba8{static_cast<std::uint8_t>(30 * x), static_cast<std::uint8_t>(4 * x * y), 200, 255};
  });
  textured.base_color_texture->transform = {{1, 0.5F, 0.1F}, {0, 2, 0}};
  add_object(scene, "slanted", texels_to_uv(kSize, {{{{2.25F, 3.125F}, {27.75F, 6.25F}, {9.125F, 17.75F}}}}), textured);
  add_object(scene, "upright", texels_to_uv(kSize, make_rectangle({6.75F, 12.25F}, {28.25F, 29.75F})), {}, 0.5F);
  scene.objects[1].world_from_object.values = {2, 0, 0, 0, 0, 0, 4, 0, 0, -1, 0, 0, 1, 0, 0, 1};
  return scene;
}

BakedPage bake_gl(const Scene& scene, const BakeOptions& options) {
  const BakePlan plan = plan_bake(scene, options);
  BakedPage page;
  GlBaker(scene, options, {.device = "llvmpipe", .snap = true}).bake(plan, plan.pages[0], page);
  return page;
}

void expect_gl_matches_cpu(const BakeOptions& options, double tolerance = 1e-4) {
  const Scene scene = make_two_object_scene();
  const BakedPage gl = bake_gl(scene, options), cpu = std::move(bake(scene, options)[0]);
  EXPECT_EQ(gl.covered, cpu.covered);
  for (std::size_t k = 0; k < options.maps.size(); ++k) {
    EXPECT_LE(compare_images(gl.maps[k].image, cpu.maps[k].image).max_error, tolerance) << options.maps[k].map->name;
    EXPECT_EQ(gl.maps[k].unfilled, cpu.maps[k].unfilled);
  }
}

TEST(UserShaderOnGl, SupportsAllDeclarationKindsAndInternalNameCollisions) {
  const ShaderMaps shader = compile_shader(R"(
    layout(origin_upper_left) in vec4 gl_FragCoord;
    layout(std140) uniform;
    layout(location = 3) smooth in vec4 position;
    layout(location = 5) in Surface { vec3 object_position; centroid vec4 tangent; } surface;
    layout(location = 8) in Loose { vec3 object_normal; vec2 at_position; };
    struct Light { vec2 eye; int columns; };
    uniform Light lights[2];
    layout(binding = 1) uniform Block { layout(row_major) mat2x3 turn; bool opaque; } place;
    layout(binding = 2) uniform Bare { float gain[2]; uvec2 COUNT; };
    uniform float step = 2.F, eye = 1.0;
    layout(location = 0) out vec4 stored; layout(location = 1) out ivec2 status; layout(location = 2) out float sum[2];
    vec2 early = at_position * 2.0;
    float unit(in float shade, out float encode) { encode = shade; return shade + eye; }
    void main() {
      stored = position + vec4(place.turn * early, lights[1].eye.y) + surface.tangent + gl_FragCoord * 0.01;
      status = ivec2(gl_PrimitiveID + lights[1].columns, place.opaque && gl_FrontFacing ? COUNT.y : 0u);
      sum[0] = unit(surface.object_position.y + object_normal.y, sum[1]) * gain[1] * step;
    })",
                                           {.values = {{"place.turn", "1,2,3,4,5,6"},
                                                       {"lights[1].eye", "1,3"},
                                                       {"lights[1].columns", "-4"},
                                                       {"place.opaque", "true"},
                                                       {"COUNT", "5,6"},
                                                       {"gain[1]", "0.5"}},
                                            .aliases = {{"at_position", "uv"}}});
  expect_gl_matches_cpu(make_shader_options(shader, kSize));
}

TEST(UserShaderOnGl, DerivativesAreCorrectInConservativeTexels) {
  const ShaderMaps shader =
      compile_shader("#version 330\nin vec2 uv; out vec4 o; void main() { o = vec4(dFdx(uv), dFdy(uv)) * 32.0; }");
  for (const Coverage coverage : {Coverage::kConservative, Coverage::kInner}) {
    BakeOptions options = make_shader_options(shader, kSize);
    options.coverage = coverage;
    expect_gl_matches_cpu(options);
  }
}

TEST(UserShaderOnGl, SamplesMaterialAndUserTextures) {
  const auto ramp = [](int x, int y) {
    return Rgba8{static_cast<std::uint8_t>(x), static_cast<std::uint8_t>(y), 9, 99};
  };
  const ShaderMaps shader = compile_shader(R"(#version 310 es
    precision highp float;
    in vec2 uv, base_color_uv; uniform sampler2D base_color_texture, normal_texture, own; uniform vec4 base_color_factor;
    out vec4 o;
    void main() { o = texture(base_color_texture, base_color_uv) * base_color_factor + texture(normal_texture, uv) +
                      texture(own, uv); })",
                                           {.textures = {make_texture_binding("own", {128, 128}, ramp)}});
  expect_gl_matches_cpu(make_shader_options(shader, kSize), 2.0 / 255);
}

TEST(UserShaderOnGl, DiscardAffectsOnlyShaderOutputs) {
  const ShaderMaps shader =
      compile_shader("out vec2 o; void main() { o = gl_FragCoord.xy; if (o.x > 20.7 && gl_PrimitiveID > 0) discard; }");
  for (const int samples : {1, 4}) {
    BakeOptions options = make_shader_options(shader, kSize);
    options.maps.insert(options.maps.begin(), {&find_map("uv"), Depth::kFloat});
    options.maps.push_back({&find_map("position"), Depth::kFloat});
    options.margin = 3, options.samples = samples;
    expect_gl_matches_cpu(options);
  }
}

TEST(UserShaderOnGl, RejectsCpuOnlyOptions) {
  const ShaderMaps shader = compile_shader("out float o; void main() { o = 1.0; }");
  std::map<std::string, BakeOptions> cases;
  for (const char* option : {"--over", "--mips", "--stitch"}) cases[option] = make_shader_options(shader);
  cases["--over"].over.earlier = [](auto&&...) { return Image(); };
  cases["--mips"].mips = true, cases["--stitch"].stitch = true;
  for (const auto& entry : cases) {
    EXPECT_THAT(get_error_message([&] { bake_gl(make_two_object_scene(), entry.second); }),
                StartsWith(entry.first + " runs on"));
  }
}

/// Verifies llvmpipe's output for a shader with an injected fault against the fault-free shader.
class InjectedFault : public testing::Test {
 protected:
  static std::int64_t count_faulty_texels(const std::string& statements, int fault) {
    const std::string source =
        "in vec2 uv; uniform sampler2D image; uniform float fault; out vec4 o;\nvoid main() {" + statements + "}";
    const auto waves = [](int x, int y) {
      return Rgba8{static_cast<std::uint8_t>(x % 16 * 16), static_cast<std::uint8_t>(y * 37), 128, 255};
    };
    const ShaderBindings::Texture image = make_texture_binding("image", {64, 64}, waves);
    const ShaderMaps reference = compile_shader(source, {.textures = {image}});
    const ShaderMaps rendered =
        compile_shader(source, {.values = {{"fault", std::to_string(fault)}}, .textures = {image}});
    const Scene scene = make_two_object_scene();
    const BakedPage page = bake_gl(scene, make_shader_options(rendered, kSize, Depth::kUint8));
    const BakeOptions options = make_shader_options(reference, kSize, Depth::kUint8);
    const BakePlan plan = plan_bake(scene, options);
    const Exhibit test_image = {&page.maps[0].image, Holds::kValues, options.maps[0].map};
    Judge judge(scene, {kSubpixelBits, SnapRule::kNearest, TieRule::kTopLeft});
    return judge.judge(options, plan, plan.pages[0], {&test_image, 1}).verdicts[0].faults();
  }

  static void expect_detected(const std::string& statements, int min_texel_count = 100) {
    EXPECT_EQ(count_faulty_texels(statements, 0), 0) << statements;
    EXPECT_GE(count_faulty_texels(statements, 1), min_texel_count) << statements;
  }
};

TEST_F(InjectedFault, InArithmetic) {
  expect_detected("o = vec4(0.5 + 0.4 * sin(20.0 * uv.x) + fault / 255.0);");
  expect_detected("o = vec4(fract(6.3 * (uv + fault * 0.05 / 32.0)), 0, 1);");
  expect_detected("o = vec4(0.3 + (ivec2(gl_FragCoord) == ivec2(20) ? 2.0 * fault / 255.0 : 0.0));", 1);
}

TEST_F(InjectedFault, InTextureSampling) {
  expect_detected("o = textureLod(image, uv + fault * 0.25 / 64.0, 0.0);");
  expect_detected("o = texelFetch(image, ivec2(gl_FragCoord.xy) / 2 + int(fault), 2);");
  expect_detected("o = texture(image, 1.3 * uv, 2.0 * fault);");
  expect_detected("o = texture(image, uv) - textureLod(image, uv.yx, 0.0) * (1.0 - 0.1 * fault) + 0.5;");
}

TEST_F(InjectedFault, NoneInDependentRead) {
  // The coordinates jump between texels, so the LOD depends on which of a quad's differences the driver takes.
  EXPECT_EQ(count_faulty_texels("o = texture(image, floor(7.0 * texture(image, 0.4 * uv).gr) / 7.3 + uv) + fault;", 0),
            0);
}

TEST_F(InjectedFault, InDerivatives) {
  expect_detected("o = vec4(0.5 + (1.0 + 0.2 * fault) * 4.0 * dFdx(uv.x * uv.x + uv.x * uv.y));");
  expect_detected("o = vec4(0.5 + (1.0 - 2.0 * fault) * dFdy(sin(9.0 * uv.y)));");
}

TEST_F(InjectedFault, InDiscard) { expect_detected("o = vec4(1); if (uv.x > 0.51 + fault / 32.0) discard;", 15); }

}  // namespace
}  // namespace texkiln::test
