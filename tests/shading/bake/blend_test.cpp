
#include "shading/bake/bake_helpers.h"
#include "support/files.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

constexpr Size kSize = {16, 16};

BakeOptions make_blend_options(const std::function<Rgba8(int, int)>& get_texel, Blend blend = Blend::kAlpha) {
  return {.size = kSize, .over = {[=](const Page&, const Map&) { return make_image(kSize, get_texel); }, blend}};
}

Rgba8 get_ramp_texel(int x, int y) {
  const auto level = static_cast<std::uint8_t>(y * 16 + x);
  return {level, static_cast<std::uint8_t>(255 - level), 7, level};
}

Material make_translucent_material(Vec4 color) {
  Material material = make_color_material(color);
  material.alpha_mode = AlphaMode::kBlend;
  return material;
}

TEST(Blending, BlendsInLinearLightWithStraightAlpha) {
  const Scene scene = make_scene(kUnitSquare, make_translucent_material({0.5, 0.25, 0, 0.5}));
  const auto bake_blended = [&](Blend blend, Rgba8 destination) {
    return bake_map(scene, "basecolor", Depth::kFloat, make_blend_options([=](int, int) { return destination; }, blend))
        .texel(3, 3);
  };
  EXPECT_EQ(bake_blended(Blend::kAlpha, {255, 0, 255, 255}), (Vec4{0.75, 0.125, 0.5, 1}));
  EXPECT_EQ(bake_blended(Blend::kAlpha, {255, 0, 255, 0}), (Vec4{0.5, 0.25, 0, 0.5}));
  EXPECT_EQ(bake_blended(Blend::kAdd, {255, 0, 255, 255}), (Vec4{1.25, 0.125, 1, 1}));
  EXPECT_EQ(bake_blended(Blend::kMultiply, {255, 0, 255, 255}), (Vec4{0.75, 0, 0.5, 1}));
  EXPECT_NEAR(bake_blended(Blend::kMultiply, {128, 0, 0, 255}).x, 0.75 * 0.2159, 1e-4);
}

TEST(Blending, TransparentSourcePreservesDestination) {
  const std::uint64_t expected_hash = hash_texels(make_image(kSize, get_ramp_texel));
  for (const Blend blend : {Blend::kAlpha, Blend::kAdd, Blend::kMultiply}) {
    const Scene scene = make_scene(kUnitSquare, make_translucent_material({1, 1, 1, 0}));
    EXPECT_EQ(hash_texels(bake_map(scene, "basecolor", Depth::kUint8, make_blend_options(get_ramp_texel, blend))),
              expected_hash);
  }
}

TEST(Blending, DilatesBlendedTexelsAndPreservesOthers) {
  BakeOptions options = make_blend_options(get_ramp_texel);
  options.margin = 1;
  const Scene scene =
      make_scene(texels_to_uv(kSize, make_rectangle({4, 4}, {8, 8})), make_color_material({1, 0, 0, 1}));
  const Image image = bake_map(scene, "basecolor", Depth::kUint8, options);
  EXPECT_EQ(get_rgba8(image, 8, 5), (Rgba8{255, 0, 0, 255}));
  EXPECT_EQ(get_rgba8(image, 9, 5), get_ramp_texel(9, 5));
}

TEST(Blending, PreservesChartsAndMarginsOfExcludedObjects) {
  Scene scene;
  add_object(scene, "decal", texels_to_uv(kSize, make_rectangle({0, 0}, {6, 16})), make_color_material({1, 0, 0, 1}));
  add_object(scene, "other", texels_to_uv(kSize, make_rectangle({8, 0}, {14, 16})));
  BakeOptions options = make_blend_options(get_ramp_texel);
  options.atlas.only = {"decal"};
  const Image image = bake_map(scene, "basecolor", Depth::kUint8, options);
  EXPECT_EQ(get_rgba8(image, 6, 5), (Rgba8{255, 0, 0, 255}));
  for (int x = 7; x < 15; ++x) EXPECT_EQ(get_rgba8(image, x, 5), get_ramp_texel(x, 5));
}

TEST(Blending, RejectsLossyBlends) {
  const Scene scene = make_scene(kUnitSquare);
  const auto get_error = [&](const char* map, const BakeOptions& options) {
    return get_error_message([&] { bake_map(scene, map, Depth::kUint8, options); });
  };
  EXPECT_THAT(get_error("emissive", make_blend_options(get_ramp_texel)), HasSubstr("has alpha"));
  EXPECT_THAT(get_error("metallic", make_blend_options([](int, int) { return Rgba8{1, 2, 3, 255}; })),
              HasSubstr("has colour"));
  EXPECT_EQ(get_error("metallic", make_blend_options([](int, int) { return Rgba8{2, 2, 2, 255}; })), "no error");
  EXPECT_THAT(get_error("mask", make_blend_options(get_ramp_texel)), HasSubstr("cannot blend mask"));
  BakeOptions larger = make_blend_options(get_ramp_texel);
  larger.size = {32, 16};
  EXPECT_THAT(get_error("basecolor", larger), HasSubstr("--size 16x16"));
}

}  // namespace
}  // namespace texkiln::test
