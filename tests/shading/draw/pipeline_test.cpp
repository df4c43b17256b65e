// Each expected value is derived by hand from the OpenGL specification.
#include "draw_helpers.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using testing::DoubleNear, testing::Pointwise;

auto is_near(const Color& expected) { return Pointwise(DoubleNear(1e-5), expected); }

const std::string kWhite = "void main() { color = vec4(1); }";

int count_covered_pixels(const RenderedDraw& result) {
  int count = 0;
  for (int k = 0; k < 64; ++k) count += result.get_pixel(k % 8, k / 8)[3] != 0 ? 1 : 0;
  return count;
}

TEST(Pipeline, InterpolatesEachQualifier) {
  const RenderedDraw result = render_draw(make_quad_draw(
      "in float a; noperspective in float b; flat in int c; void main() { color = vec4(a, b, c, gl_FragCoord.w); }",
      R"({
    "vertex_shader": ["#version 450", "in vec4 position; out float a; noperspective out float b; flat out int c;",
                      "void main() { gl_Position = position; a = b = gl_VertexID & 1; c = gl_VertexID; }"],
    "attributes": {"position": [-1,-1,0,1, 3,-3,0,3, -1,1,0,1, 3,3,0,3]}})"));
  const double s = 2.5 / 8, inverse_w = 1 - s + s / 3;
  EXPECT_THAT(result.get_pixel(2, 0), is_near({s / 3 / inverse_w, s, 2, inverse_w}));
  EXPECT_EQ(result.get_pixel(7, 7)[2], 3);
}

TEST(Pipeline, BuiltInsFollowConventions) {
  const std::string shader = "void main() { color = vec4(gl_FragCoord.yz, gl_FrontFacing, dFdy(gl_FragCoord.y)); }";
  EXPECT_THAT(render_draw(make_quad_draw(shader)).get_pixel(0, 1), is_near({1.5, 0.5, 1, 1}));
  EXPECT_THAT(render_draw(make_quad_draw(shader, R"({"conventions": {"api": "vulkan"}})")).get_pixel(0, 1),
              is_near({1.5, 0, 0, 1}));
  const std::string layout = "layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord;\n";
  EXPECT_THAT(render_draw(make_quad_draw(layout + shader)).get_pixel(0, 1), is_near({6, 0.5, 1, -1}));
}

TEST(Pipeline, RestrictsCoverage) {
  for (const auto& [members, expected] : std::vector<std::pair<const char*, int>>{
           {"{}", 64},
           {R"({"state": {"cull": "back"}})", 64},
           {R"({"state": {"cull": "front"}})", 0},
           {R"({"state": {"cull": "back", "front_face": "clockwise"}})", 0},
           {R"({"state": {"scissor": [1, 2, 3, 4]}})", 12},
           {R"({"state": {"viewport": [6, -1, 4, 4]}})", 6},
           {R"({"state": {"depth_test": "less", "clear_depth": 0.5}})", 0},
           {R"({"state": {"depth_test": "less-or-equal", "clear_depth": 0.5}})", 64},
           {R"({"state": {"stencil": {"compare": "equal", "reference": 3}, "clear_stencil": 7}})", 0},
           {R"({"state": {"stencil": {"compare": "equal", "reference": 3, "compare_mask": 3}, "clear_stencil": 7}})",
            64},
           {R"({"attributes": {"position": [-1,-1,-3,1, 1,-1,1,1, -1,1,-3,1, 1,1,1,1]}})", 32},
           {R"({"state": {"topology": "line-list"}, "attributes": {"position": [-0.875,0.125,0,1, 0.375,0.125,0,1]}})",
            5},
           {R"({"vertex_shader": ["#version 450", "in vec4 position;",
                "void main() { gl_Position = position; gl_ClipDistance[0] = position.x - 0.5; }"]})",
            16},
           {R"({"state": {"topology": "point-list"}, "count": 1, "instances": 2, "vertex_shader": ["#version 450",
                "void main() { gl_Position = vec4(gl_InstanceID - 0.375, 0.125, 0, 1); gl_PointSize = 3; }"]})",
            18}}) {
    EXPECT_EQ(count_covered_pixels(render_draw(make_quad_draw(kWhite, members))), expected) << members;
  }
}

TEST(Pipeline, BlendsWithEachOperation) {
  for (const auto& [blend, expected] : std::vector<std::pair<const char*, Color>>{
           {R"({"source": "src-alpha", "destination": "one-minus-src-alpha"})", {0.25, 0.5, 0.75, 0.8125}},
           {R"({"source": "dst-color", "alpha": {"source": "zero", "destination": "one"}})", {0, 0.25, 0, 1}},
           {R"({"destination": "constant-alpha", "op": "reverse-subtract", "constant": [0, 0, 0, 0.5]})",
            {-1, -0.25, 0.5, 0.25}},
           {R"({"op": "min"})", {0, 0.5, 0, 0.25}}}) {
    nlohmann::json draw = make_quad_draw("void main() { color = vec4(1, 0.5, 0, 0.25); }");
    draw["state"].update({{"clear_color", {0, 0.5, 1, 1}}, {"blend", nlohmann::json::parse(blend)}});
    EXPECT_THAT(render_draw(draw).get_pixel(3, 3), is_near(expected)) << blend;
  }
}

TEST(Pipeline, WritesDepthStencilAndIntegerTargets) {
  const nlohmann::json draw = make_quad_draw(
      "layout(location = 1) out uint id;\n"
      "void main() { if (gl_FragCoord.x < 1) discard; color = vec4(1); id = 0xFFFFFFF1u; gl_FragDepth = 0.25; }",
      R"({"targets": ["rgba8", "r32ui"], "instances": 3,
          "state": {"depth_test": "always", "stencil": {"pass": "decrement-wrap"}}})");
  EXPECT_EQ(render_draw(draw, {.target = 1}).get_pixel(1, 0)[0], 0xFFFFFFF1U);
  const RenderedDraw depth = render_draw(draw, {ReadCommand::Attachment::kDepth});
  EXPECT_EQ((std::array{depth.get_pixel(0, 0)[0], depth.get_pixel(1, 0)[0]}), (std::array{1.0, 0.25}));
  EXPECT_EQ(render_draw(draw, {ReadCommand::Attachment::kStencil}).image.row<std::uint8_t>(0)[1], 253);
}

TEST(Pipeline, ResolvesStandardSampleLocations) {
  // The right edge is at x = 4.25, and one of the four samples has an x below 0.25.
  const RenderedDraw result = render_draw(make_quad_draw(
      "in float x; centroid in float y; void main() { color = vec4(x, y, 0, 1); }", R"({"state": {"samples": 4},
    "vertex_shader": ["#version 450", "in vec4 position; out float x; centroid out float y;",
                      "void main() { gl_Position = position; x = y = 4 * position.x; }"],
    "attributes": {"position": [-1,-1,0,1, 0.0625,-1,0,1, -1,1,0,1, 0.0625,1,0,1]}})"));
  EXPECT_THAT(result.get_pixel(4, 4), is_near({0.5 / 4, 0.125 / 4, 0, 0.25}));
}

TEST(Pipeline, ReadsOwnMipLevelsAndCubeFaces) {
  const nlohmann::json draw = make_quad_draw(
      "uniform sampler2D chain; uniform samplerCube cube;\n"
      "void main() { color = vec4(textureLod(chain, vec2(0.5), 0.25).r, texture(chain, gl_FragCoord.xy).r,\n"
      "                           texture(cube, vec3(0, -1, 0)).r, texture(cube, vec3(1, 0, 1)).r); }",
      R"({"textures": {
    "chain": {"levels": [{"width": 2, "height": 2, "format": "r32f", "data": [1, 1, 1, 1]},
                         {"width": 1, "height": 1, "format": "r32f", "data": [5]}]},
    "cube": {"image": {"width": 1, "height": 6, "format": "r32f", "data": [0, 1, 2, 3, 4, 5]}}}})");
  EXPECT_THAT(render_draw(draw).get_pixel(3, 3), is_near({2, 5, 3, 2}));
}

TEST(Pipeline, OneChannelTextureIsRed) {
  constexpr std::string_view kTextures = R"({"textures": {
    "image": {"image": {"width": 1, "height": 1, "format": "r8", "data": [51]}}}})";
  const auto read_texel = [&](const std::string& sampler) {
    const std::string shader = "uniform " + sampler + " image; void main() { color = texture(image, vec2(0)); }";
    return render_draw(make_quad_draw(shader, kTextures)).get_pixel(0, 0);
  };
  EXPECT_THAT(read_texel("sampler2D"), is_near({0.2, 0, 0, 1}));
  EXPECT_THAT(read_texel("usampler2D"), is_near({51, 0, 0, 1}));
}

TEST(Pipeline, ShaderMayBeOneString) {
  nlohmann::json draw = make_quad_draw("");
  draw["fragment_shader"] = "#version 330\nout vec4 color; void main() { color = vec4(2); }";
  EXPECT_EQ(render_draw(draw).get_pixel(0, 0)[0], 2);
}

TEST(Pipeline, DerivativesAreDifferencesWithinQuads) {
  const RenderedDraw result = render_draw(make_quad_draw(
      "void main() { vec2 square = gl_FragCoord.xy * gl_FragCoord.xy; color = vec4(dFdx(square), dFdy(square)); }"));
  for (const int k : {0, 1}) EXPECT_THAT(result.get_pixel(2 + k, 5 - k), is_near({6, 0, 0, 10}));
}

TEST(Pipeline, UniformInitializerAppliesToBothStages) {
  const RenderedDraw result = render_draw(make_quad_draw("uniform float gain; void main() { color = vec4(gain); }", R"({
    "vertex_shader": ["#version 450", "in vec4 position; uniform float gain = 3;",
                      "void main() { gl_Position = gain * position; }"]})"));
  EXPECT_EQ(result.get_pixel(0, 0)[0], 3);
}

TEST(Pipeline, DoWhileBodyHasItsOwnScope) {
  const RenderedDraw result = render_draw(make_quad_draw(
      "void main() { int i = 17, j = -2; do int i = (j++, 0); while (i <= 0 && j < 3); color = vec4(j); }"));
  EXPECT_EQ(result.get_pixel(0, 0)[0], -1);
}

TEST(DrawFile, ErrorsNameMemberAndCause) {
  for (const auto& [members, expected] : std::vector<std::array<const char*, 2>>{
           {R"({"state": {"alpha_to_coverage": true}})", "#/state: the member \"alpha_to_coverage\" is not supported"},
           {R"({"state": {"samples": 3}})", "samples"},
           {R"({"width": 16385})", "#/width: expected an integer from 1 to 16384"},
           {R"({"indices": [0, 1, 4]})", "position"},
           {R"({"instances": 67108864})", "vertices"},
           {R"({"uniforms": {"tint": 1}})", "#/uniforms/tint: neither shader declares"},
           {R"({"attributes": {"position": null}})", "reads position"},
           {R"({"attributes": {"position": [1, 2, 3, 4, 5]}})", "not a multiple of its 4 components"},
           {R"({"probes": [{"rectangle": [7, 7, 2, 1], "value": [0]}]})", "outside the 8x8 framebuffer"},
           {R"({"fragment_shader": ["#version 450", "in vec4 v; out vec4 c;", "void main() { c = v; }"]})", " v"}}) {
    EXPECT_THAT(get_error_message([&] { render_draw(make_quad_draw(kWhite, members)); }),
                AllOf(HasSubstr("draw.json"), HasSubstr(expected)));
  }
}

}  // namespace
}  // namespace texkiln::test
