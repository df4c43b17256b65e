
#include <cmath>

#include "shading/bake/bake_helpers.h"
#include "support/files.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

TextureRef add_constant_texture(Scene& scene, Rgba8 texel) {
  return add_texture(scene, {1, 1}, [texel](int, int) { return texel; });
}

Vec4 bake_texel(const Scene& scene, std::string_view map, BakeOptions options = {}) {
  options.size = {2, 2};
  return bake_map(scene, map, Depth::kFloat, options).texel(1, 1);
}

MATCHER_P(IsNear, expected, testing::PrintToString(expected)) {
  return std::max({std::abs(arg.x - expected.x), std::abs(arg.y - expected.y), std::abs(arg.z - expected.z),
                   std::abs(arg.w - expected.w)}) < 5e-5;
}

TEST(Maps, RampRoundTripsExactlyAtSameResolution) {
  Scene scene = make_scene(kUnitSquare, make_color_material({1, 1, 1, 1}));
  const auto ramp = [](int x, int) {
    const auto level = static_cast<std::uint8_t>(x);
    return Rgba8{level, static_cast<std::uint8_t>(255 - x), level, level};
  };
  scene.materials[0].base_color_texture = add_texture(scene, {256, 1}, ramp);
  scene.materials[0].roughness_texture = {*scene.materials[0].base_color_texture, 1};
  const BakeOptions options = {.size = {256, 1}};
  const Image color = bake_map(scene, "basecolor", Depth::kUint8, options),
              color_16bit = bake_map(scene, "basecolor", Depth::kUint16, options);
  const Image data = bake_map(scene, "roughness", Depth::kUint8, options);
  for (int x = 0; x < 256; ++x) {
    EXPECT_EQ(get_rgba8(color, x, 0), ramp(x, 0));
    EXPECT_NEAR(color_16bit.row<std::uint16_t>(0)[4 * x], 257 * x, 1);
    EXPECT_EQ(data.row<std::uint8_t>(0)[x], 255 - x);
  }
  EXPECT_NEAR(bake_map(scene, "basecolor", Depth::kFloat, options).texel(128, 0).x, 0.2158605, 1e-5);
}

TEST(Maps, BaseColourIsFactorTimesTextureTimesVertexColour) {
  Scene scene = make_scene(kUnitSquare, make_color_material({0.5, 1, 1, 0.5}));
  scene.materials[0].base_color_texture = add_constant_texture(scene, {255, 128, 255, 51});
  scene.mesh.colors.assign(6, {1, 1, 0.25, 0.5});
  EXPECT_THAT(bake_texel(scene, "basecolor"), IsNear(Vec4{0.5, 0.21586F, 0.25, 0.05F}));
  EXPECT_EQ(bake_texel(scene, "vertex-color"), (Vec4{1, 1, 0.25, 0.5}));
  scene.materials[0].opacity_texture = add_constant_texture(scene, {0, 0, 0, 51});
  EXPECT_NEAR(bake_texel(scene, "basecolor").w, 0.01, 1e-6);
  scene.materials[0].alpha_mode = AlphaMode::kOpaque;
  EXPECT_EQ(bake_texel(scene, "basecolor").w, 1);
  EXPECT_EQ(bake_texel(make_scene(kUnitSquare), "vertex-color"), (Vec4{1, 1, 1, 1}));
}

TEST(Maps, OrmAndEmissiveTakeFactorsAndChannels) {
  Scene scene =
      make_scene(kUnitSquare, {.metallic = 0.5, .roughness = 0.25, .occlusion_strength = 0.5, .emissive = {4, 2, 0}});
  EXPECT_EQ(bake_texel(scene, "orm"), (Vec4{1, 0.25, 0.5, 1}));
  EXPECT_EQ(bake_texel(scene, "emissive"), (Vec4{4, 2, 0, 1}));
  EXPECT_EQ(get_default_depth(find_map("emissive"), scene), Depth::kFloat);
  EXPECT_EQ(get_default_depth(find_map("emissive"), make_scene(kUnitSquare)), Depth::kUint8);

  Material& material = scene.materials[0];
  const TextureRef texture = add_constant_texture(scene, {51, 102, 204, 255});
  material.occlusion_texture = {texture, 0}, material.roughness_texture = {texture, 1},
  material.metallic_texture = {texture, 2};
  material.emissive_texture = add_constant_texture(scene, {255, 128, 255, 255});
  EXPECT_THAT(bake_texel(scene, "orm"), IsNear(Vec4{0.6F, 0.1F, 0.4F, 1}));
  EXPECT_FLOAT_EQ(bake_texel(scene, "roughness").x, 0.1F);
  EXPECT_FLOAT_EQ(bake_texel(scene, "metallic").x, 0.4F);
  EXPECT_THAT(bake_texel(scene, "emissive"), IsNear(Vec4{4, 0.43172F, 0, 1}));
}

TEST(Maps, PositionIsRawInFloatAndRelativeToTheBoundsInIntegers) {
  Scene scene = make_scene(kUnitSquare);
  for (Vec3& p : scene.mesh.positions) p = {1000 + 8 * p.x, 2 * p.y, 7};
  EXPECT_EQ(bake_texel(scene, "position"), (Vec4{1006, -1.5, 7, 1}));
  EXPECT_EQ(get_rgba8(bake_map(scene, "position", Depth::kUint8, {.size = {2, 2}}), 1, 1), (Rgba8{191, 64, 0, 255}));
}

TEST(Maps, IdsAreOneBasedAndExactAtAnyDepth) {
  Scene scene;
  add_object(scene, "a", make_rectangle({0, 0}, {0.25, 1}));
  add_object(scene, "b", make_rectangle({0.5, 0}, {1, 1}));
  std::swap(scene.parts[0].material, scene.parts[1].material);
  const BakeOptions options = {.size = {4, 2}, .margin = 0, .background = {1, 1, 1, 1}};
  const auto bake_top_row = [&]<typename T>(std::string_view map, Depth depth, T) {
    const Image image = bake_map(scene, map, depth, options);
    return std::vector<int>(image.row<T>(0), image.row<T>(0) + 4);
  };
  EXPECT_EQ(bake_top_row("object-id", Depth::kFloat, float{}), (std::vector{1, 0, 2, 2}));
  EXPECT_EQ(bake_top_row("material-id", Depth::kUint8, std::uint8_t{}), (std::vector{2, 0, 1, 1}));
  EXPECT_EQ(bake_top_row("triangle-id", Depth::kUint16, std::uint16_t{}), (std::vector{1, 0, 3, 3}));

  const Scene large_scene = make_scene(std::vector<UvTriangle>(256, kUnitSquare[0]));
  EXPECT_THAT(get_error_message([&] { bake_map(large_scene, "triangle-id", Depth::kUint8, options); }),
              HasSubstr("has IDs up to 256"));
}

TEST(Maps, FlatNormalEncodingIgnoresRoundingError) {
  Scene scene = make_scene(kUnitSquare);
  EXPECT_EQ(get_rgba8(bake_map(scene, "normal", Depth::kUint8, {.size = {1, 1}}), 0, 0), (Rgba8{128, 128, 255, 255}));
  scene.mesh.normals.assign(6, {-1e-6F, 1e-6F, 1});
  EXPECT_EQ(get_rgba8(bake_map(scene, "world-normal", Depth::kUint8, {.size = {1, 1}}), 0, 0),
            (Rgba8{128, 128, 255, 255}));
}

/// Returns a quad whose normal texture, on UV set 0, is the constant (0.36, 0.48, 0.8), approximately.
Scene make_normal_mapped_quad(const std::function<Vec2(Vec2)>& uv1_from_uv0) {
  Scene scene;
  add_object(scene, "quad", kUnitSquare, {}, 0, 2);
  scene.materials[0].normal_texture = add_constant_texture(scene, {173, 189, 230, 255});
  for (Vec2& uv : scene.mesh.uvs[1]) uv = uv1_from_uv0(uv);
  return scene;
}

TEST(Maps, NormalIsTransformedToBakedTangentSpace) {
  const Vec4 n = bake_texel(make_normal_mapped_quad([](Vec2 uv) { return uv; }), "normal", {.atlas = {.uv_set = 0}});
  EXPECT_NEAR(2 * n.y - 1, 0.48, 0.005);
  const BakeOptions uv1_options = {.atlas = {.uv_set = 1}};
  EXPECT_THAT(bake_texel(make_normal_mapped_quad([](Vec2 uv) { return uv; }), "normal", uv1_options), IsNear(n));
  EXPECT_THAT(bake_texel(make_normal_mapped_quad([](Vec2 uv) { return Vec2{1 - uv.x, uv.y}; }), "normal", uv1_options),
              IsNear(Vec4{1 - n.x, n.y, n.z, 1}));
  // A 90-degree clockwise rotation maps up to right, and right to down.
  EXPECT_THAT(bake_texel(make_normal_mapped_quad([](Vec2 uv) { return Vec2{1 - uv.y, uv.x}; }), "normal", uv1_options),
              IsNear(Vec4{n.y, 1 - n.x, n.z, 1}));
}

TEST(Maps, NormalUsesTheFilesTangentsAndScale) {
  Scene scene = make_normal_mapped_quad([](Vec2 uv) { return uv; });
  const Vec4 n = bake_texel(scene, "normal");
  scene.mesh.tangents.assign(6, {-1, 0, 0, 1});
  scene.parts[0].has_tangents = true;
  EXPECT_THAT(bake_texel(scene, "normal", {.atlas = {.uv_set = 1}}), IsNear(Vec4{1 - n.x, 1 - n.y, n.z, 1}));
  EXPECT_THAT(bake_texel(scene, "normal", {.directx_normals = true}), IsNear(Vec4{n.x, 1 - n.y, n.z, 1}));
  scene.materials[0].normal_scale = 0;
  EXPECT_THAT(bake_texel(scene, "normal"), IsNear(Vec4{0.5, 0.5, 1, 1}));
}

TEST(Maps, MaterialErrorFailsOnlyDependentMaps) {
  Scene scene = make_scene(kUnitSquare, {.fault = "no such MTL"});
  EXPECT_EQ(bake_texel(scene, "mask").x, 1);
  EXPECT_EQ(get_error_message([&] { bake_texel(scene, "basecolor"); }), "no such MTL");
  scene.materials[0] = {.normal_texture = TextureRef{.uv_set = 1}};
  EXPECT_EQ(bake_texel(scene, "basecolor").x, 1);
  EXPECT_THAT(get_error_message([&] { bake_texel(scene, "normal"); }),
              HasSubstr("UV set 1, which \"first\" does not have"));
}

}  // namespace
}  // namespace texkiln::test
