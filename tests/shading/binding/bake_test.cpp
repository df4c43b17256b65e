// Tests user shaders on the CPU against analytic values and the built-in maps.

#include "shading/binding/shaders.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/model_file.h"

namespace texkiln::test {
namespace {

std::vector<BakedMap> bake_maps(const Scene& scene, const BakeOptions& options) {
  return std::move(bake(scene, options).at(0).maps);
}

TEST(UserShader, ResolvesInputsByNameOrAlias) {
  Scene scene = make_unit_square();
  scene.objects[0].world_from_object.values = {2, 0, 0, 0, 0, 0, 4, 0, 0, -1, 0, 0, 1, 0, 0, 1};
  const ShaderMaps shader = compile_shader(R"(
    in vec3 position, normal, object_position, object_normal; in vec4 tangent, vertex_color; in vec2 vUv;
    out vec4 o[8];
    void main() {
      o = vec4[](vec4(position, 0), vec4(normal, 0), tangent, vertex_color, vec4(vUv, gl_PrimitiveID, 0),
                 vec4(object_position, 0), vec4(object_normal, 0), gl_FragCoord);
    })",
                                           {.aliases = {{"vUv", "uv"}}});
  std::vector<Vec4> values;
  for (const BakedMap& map : bake_maps(scene, make_shader_options(shader, {4, 4})))
    values.push_back(map.image.texel(1, 2));
  EXPECT_THAT(values, ElementsAre(Vec4{0.375, -0.625}, Vec4{0, 0, 1}, Vec4{1, 0, 0, 1}, Vec4{1, 1, 1, 1},
                                  Vec4{0.375, 0.625, 1}, Vec4{-0.3125, 0, 0.625}, Vec4{0, 1}, Vec4{1.5, 2.5, 0.5, 1}));
  EXPECT_EQ(shader.maps()[7].name, "o_7");
}

TEST(UserShader, DerivativesUseCoveringPrimitiveInConservativeTexels) {
  const Scene scene = make_scene({{{{0.1F, 0.2F}, {0.9F, 0.3F}, {0.4F, 0.8F}}}});
  const ShaderMaps shader =
      compile_shader("in vec2 uv; out vec4 o; void main() { o = vec4(dFdx(uv), dFdy(uv)) * 16.0; }");
  const BakedPage page = std::move(bake(scene, make_shader_options(shader))[0]);
  int correct_count = 0;
  for (int k = 0; k < 256; ++k) {
    const Vec4 v = page.maps[0].image.texel(k % 16, k / 16);
    correct_count += std::abs(v.x - 1) + std::abs(v.y) + std::abs(v.z) + std::abs(v.w - 1) < 0.002F ? 1 : 0;
  }
  EXPECT_GT(page.covered, 70);
  EXPECT_EQ(correct_count, page.covered);
}

TEST(UserShader, MaterialInputsMatchBuiltInMap) {
  Scene scene;
  Material textured = make_color_material({0.5F, 1, 0.25F, 1});
  textured.base_color_texture = add_texture(scene, {64, 64}, [](int x, int y) {
    return Rgba8{static_cast<std::uint8_t>(4 * x), static_cast<std::uint8_t>(x * y), 200, 255};
  });
  textured.base_color_texture->transform = {{1, 0.5F, 0.1F}, {0, 2, 0}};
  textured.base_color_texture->uv_set = 1;
  add_object(scene, "left", make_rectangle({0, 0}, {0.5F, 1}), textured, 0, 2);
  add_object(scene, "right", make_rectangle({0.5F, 0}, {1, 1}), make_color_material({0, 0.5F, 1, 1}), 0, 2);
  const ShaderMaps shader = compile_shader(R"(
    in vec2 base_color_uv; uniform sampler2D map; uniform vec4 base_color_factor; out vec4 o;
    void main() { o = texture(map, base_color_uv) * base_color_factor; })",
                                           {.aliases = {{"map", "base_color_texture"}}});
  BakeOptions options = make_shader_options(shader);
  options.maps.push_back({&find_map("basecolor"), Depth::kFloat});
  const std::vector<BakedMap> maps = bake_maps(scene, options);
  for (int k = 0; k < 256; ++k) {
    const Vec4 actual = maps[0].image.texel(k % 16, k / 16), expected = maps[1].image.texel(k % 16, k / 16);
    ASSERT_LT(std::abs(actual.x - expected.x) + std::abs(actual.y - expected.y) + std::abs(actual.z - expected.z), 1e-4)
        << k;
  }
}

TEST(UserShader, EncodesAllOutputsByKindFromOneInvocation) {
  const ShaderMaps shader = compile_shader(R"(
    layout(location = 0) out vec2 data; layout(location = 1) out float color; layout(location = 2) out vec4 bump;
    void main() { data = vec2(0.5, 2); color = 0.5; bump = vec4(0, 0, 3, 0); })",
                                           {.kinds = {{"color", MapKind::kColor}, {"bump", MapKind::kDirection}}});
  const std::vector<BakedMap> maps =
      bake_maps(make_unit_square(), make_shader_options(shader, {16, 16}, Depth::kUint8));
  EXPECT_EQ(get_rgba8(maps[0].image, 3, 3), (Rgba8{128, 255, 0, 255}));
  EXPECT_EQ(get_rgba8(maps[1].image, 3, 3), (Rgba8{188, 188, 188, 255}));
  EXPECT_EQ(get_rgba8(maps[2].image, 3, 3), (Rgba8{128, 128, 255, 255}));
  EXPECT_EQ(shader.take_cost().samples, 256);
}

TEST(UserShader, DilationFillsDiscardedTexels) {
  const ShaderMaps shader = compile_shader("out float o; void main() { o = gl_FragCoord.x; if (o > 3.0) discard; }");
  BakeOptions options = make_shader_options(shader, {8, 1});
  options.margin = 2, options.atlas.outside = Outside::kClip;
  const std::vector<BakedMap> maps = bake_maps(make_unit_square(), options);
  EXPECT_THAT(std::vector(maps[0].image.row<float>(0), maps[0].image.row<float>(0) + 8),
              ElementsAre(0.5, 1.5, 2.5, 2.5, 2.5, 0, 0, 0));
  EXPECT_EQ(maps[0].unfilled, 5);
}

TEST(UserShader, ShadesHighPolyModel) {
  const ShaderMaps shader =
      compile_shader("in vec3 position; out vec2 o; void main() { o = vec2(position.z, dFdx(position.x)); }");
  Scene high;
  add_object(high, "high", make_rectangle({-1, -1}, {2, 2}), {}, 0.125F);
  BakeOptions options = make_shader_options(shader);
  options.high = {.scene = std::make_shared<Scene>(high), .reach = 0.5F};
  const Vec4 value = bake_maps(make_unit_square(), options)[0].image.texel(5, 9);
  EXPECT_EQ(value.x, 0.125F);
  EXPECT_NEAR(value.y, 1.0 / 16, 1e-6);
}

TEST(UserShader, ShadertoyOriginIsBottomLeft) {
  const auto vertical_ramp = [](int, int y) { return Rgba8{static_cast<std::uint8_t>(255 * y), 0, 0, 255}; };
  const ShaderMaps shader = compile_shader(R"(void mainImage(out vec4 color, in vec2 at) {
    color = vec4(at.y / iResolution.y, texture(iChannel0, at / iResolution.xy).r, iChannelResolution[0].x, 0); })",
                                           {.textures = {make_texture_binding("iChannel0", {3, 2}, vertical_ramp)}});
  EXPECT_EQ(bake_maps(make_unit_square(), make_shader_options(shader, {4, 2}))[0].image.texel(0, 1),
            (Vec4{0.25, 1, 3, 1}));
  EXPECT_THAT(shader.warnings(), IsEmpty());
}

TEST(UserShader, ShadertoyFragCoordMatchesGlFragCoord) {
  const ShaderMaps shader = compile_shader(
      "#define F(x) x\n"
      "void mainImage(out vec4 o, vec2 at) { o = vec4(at.y, F(gl_FragCoord.y), F(dFdy(at.y)), 0); }");
  EXPECT_EQ(bake_maps(make_unit_square(), make_shader_options(shader, {8, 8}))[0].image.texel(1, 1),
            (Vec4{6.5, 6.5, 1, 1}));
}

TEST(UserShader, UniformInitializerOverridesMaterialValue) {
  const std::string source = R"(uniform float normal_scale = 3.0, roughness_factor, metallic_factor, other; out vec4 o;
    void main() { o = vec4(normal_scale, roughness_factor, metallic_factor, other); })";
  const ShaderMaps shader = compile_shader(source, {.values = {{"metallic_factor", "7"}}});
  const Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}), {.roughness = 0.25F});
  EXPECT_EQ(bake_maps(scene, make_shader_options(shader))[0].image.texel(0, 0), (Vec4{3, 0.25, 7, 0}));
  EXPECT_THAT(shader.warnings(), ElementsAre(HasSubstr("no default are 0: other.")));
}

TEST(UserShader, BindingErrorsReportCause) {
  const auto get_binding_error = [](const ShaderBindings& bindings) {
    return get_error_message([&] {
      const ShaderMaps shader = compile_shader(
          "in vec2 st; uniform sampler2D map; uniform vec3 tint; out float o; void main() { o = texture(map, st).r * "
          "tint.x; }",
          bindings);
      bake(make_unit_square(), make_shader_options(shader));
    });
  };
  const ShaderBindings::Text uv = {"st", "uv"}, map = {"map", "normal_texture"};
  EXPECT_THAT(get_binding_error({}), HasSubstr("input st is unbound. Bind it, as in --bind st=uv"));
  EXPECT_THAT(get_binding_error({.aliases = {uv}}), HasSubstr("sampler map has no texture"));
  EXPECT_THAT(get_binding_error({.aliases = {{"ts", "uv"}}}), HasSubstr("declares no ts. Inputs: st."));
  EXPECT_THAT(get_binding_error({.aliases = {{"st", "uvw"}}}), HasSubstr("no such input. It has position"));
  EXPECT_THAT(get_binding_error({.aliases = {{"st", "uv1"}, map}}), HasSubstr("input st needs UV set 1"));
  EXPECT_THAT(get_binding_error({.aliases = {uv, map, {"tint", "normal_scale"}}}), HasSubstr("which is a float"));
  EXPECT_THAT(get_binding_error({.values = {{"tnit", "1"}}}), HasSubstr("has no uniform tnit. It has tint."));
  EXPECT_THAT(get_binding_error({.textures = {{"mop"}}}), HasSubstr("has no sampler mop. It has map."));
  EXPECT_THAT(get_binding_error({.aliases = {uv, map}, .kinds = {{"p"}}}), HasSubstr("has no output p. It has o."));
  EXPECT_THAT(get_binding_error({.aliases = {uv, map}, .kinds = {{"o", MapKind::kDirection}}}),
              HasSubstr("three components"));
  EXPECT_EQ(get_binding_error({.aliases = {uv, map}}), "no error");
}

TEST(UserShader, OutputIsIndependentOfThreadCountAndSimd) {
  const Scene scene = load_model(TEXKILN_EXAMPLES "/pot/pot.gltf");
  const ShaderMaps shader = compile_shader(R"(
    in vec3 position, object_normal; in vec2 normal_uv; uniform sampler2D normal_texture; out vec4 o;
    void main() { o = texture(normal_texture, normal_uv) + fwidth(sin(9.0 * position.y)) + object_normal.x * gl_FragCoord.y;
                  if (position.x > 0.3) discard; })");
  BakeOptions options = make_shader_options(shader, {100, 70});
  options.samples = 2, options.margin = 3, options.atlas.uv_set = 1;
  const std::uint64_t expected = hash_texels(bake(scene, options, {.threads = 1})[0].maps[0].image);
  for (const Simd simd : get_supported_simd()) {
    EXPECT_EQ(hash_texels(bake(scene, options, {.threads = 3, .simd = simd})[0].maps[0].image), expected) << name(simd);
  }
}

}  // namespace
}  // namespace texkiln::test
