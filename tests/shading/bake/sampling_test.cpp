// Tests the texture sampler through the maps.

#include <cmath>

#include "shading/bake/bake_helpers.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

/// Bakes a row of `width` texels from a one-row data texture, and returns the values in [0, 255].
std::vector<int> resample_row(const std::vector<int>& texels, int width, Sampler sampler = {},
                              UvTransform transform = {}) {
  Scene scene = make_scene(kUnitSquare);
  TextureRef ref = add_texture(scene, {static_cast<int>(texels.size()), 1},
                               [&](int x, int) { return Rgba8{static_cast<std::uint8_t>(texels[x])}; });
  ref.sampler = sampler, ref.transform = transform;
  scene.materials[0].metallic_texture = {ref, 0};
  const Image image = bake_map(scene, "metallic", Depth::kUint8, {.size = {width, 1}});
  return {image.row<std::uint8_t>(0), image.row<std::uint8_t>(0) + width};
}

constexpr Sampler kNearest = {.magnify = Filter::kNearest, .minify = Filter::kNearest, .mip = MipFilter::kNone};

TEST(Sampling, BilinearWrapsOrClampsAtTheBorder) {
  EXPECT_THAT(resample_row({0, 200}, 4), ElementsAre(50, 50, 150, 150));
  EXPECT_THAT(resample_row({0, 200}, 4, {.wrap_u = Wrap::kClamp}), ElementsAre(0, 50, 150, 200));
  EXPECT_THAT(resample_row({0, 200}, 4, {.wrap_u = Wrap::kMirror}), ElementsAre(0, 50, 150, 200));
  EXPECT_THAT(resample_row({0, 200}, 4, kNearest), ElementsAre(0, 0, 200, 200));
}

TEST(Sampling, WrapModesApplyOutsideUnitSquare) {
  const auto sample_three_periods = [](Wrap wrap) {
    Sampler sampler = kNearest;
    sampler.wrap_u = wrap;
    return resample_row({1, 2, 3}, 9, sampler, {.u = {3, 0, -1}});
  };
  EXPECT_THAT(sample_three_periods(Wrap::kRepeat), ElementsAre(1, 2, 3, 1, 2, 3, 1, 2, 3));
  EXPECT_THAT(sample_three_periods(Wrap::kClamp), ElementsAre(1, 1, 1, 1, 2, 3, 3, 3, 3));
  EXPECT_THAT(sample_three_periods(Wrap::kMirror), ElementsAre(3, 2, 1, 1, 2, 3, 3, 2, 1));
}

TEST(Sampling, AnyCoordinateIsSafe) {
  for (const float offset : {NAN, INFINITY, -3e38F}) {
    for (const Wrap wrap : {Wrap::kRepeat, Wrap::kClamp, Wrap::kMirror}) {
      EXPECT_THAT(resample_row({7, 7, 7}, 2, {wrap, wrap}, {.u = {offset, 0, offset}, .v = {0, offset, 0}}),
                  ElementsAre(7, 7));
    }
  }
}

TEST(Sampling, FootprintSelectsMipLevel) {
  // At the sample position, level 0 is 240, level 1 is 120, and level 2 is 60.
  const auto sample_at_footprint = [](float texels, MipFilter mip) {
    const Sampler sampler = {.magnify = Filter::kNearest, .minify = Filter::kNearest, .mip = mip};
    return resample_row({240, 0, 0, 0}, 1, sampler, {.u = {texels / 4, 0, 0.125F - texels / 8}, .v = {0, 0, 0}})[0];
  };
  EXPECT_EQ(sample_at_footprint(0.5, MipFilter::kLinear), 240);
  EXPECT_EQ(sample_at_footprint(std::exp2(0.25F), MipFilter::kLinear), 210);
  EXPECT_EQ(sample_at_footprint(2, MipFilter::kLinear), 120);
  EXPECT_EQ(sample_at_footprint(std::exp2(1.5F), MipFilter::kLinear), 90);
  EXPECT_EQ(sample_at_footprint(64, MipFilter::kLinear), 60);
  EXPECT_EQ(sample_at_footprint(1.4F, MipFilter::kNearest), 240);
  EXPECT_EQ(sample_at_footprint(1.42F, MipFilter::kNearest), 120);
  EXPECT_EQ(sample_at_footprint(64, MipFilter::kNone), 240);
}

TEST(Sampling, OddSizedMipLevelsPreserveMean) {
  EXPECT_THAT(resample_row({255, 0, 0, 0, 0}, 1), ElementsAre(51));
  EXPECT_THAT(resample_row({0, 0, 250, 0, 0}, 2, {.mip = MipFilter::kNearest}), ElementsAre(50, 50));
}

TEST(Sampling, SrgbIsDecodedBeforeFiltering) {
  Scene scene = make_scene(kUnitSquare);
  TextureRef checker =
      add_texture(scene, {2, 2}, [](int x, int y) { return Rgba8{static_cast<std::uint8_t>(x == y ? 255 : 0)}; });
  for (const MipFilter mip : {MipFilter::kNone, MipFilter::kLinear}) {
    checker.sampler.mip = mip;
    scene.materials[0].base_color_texture = checker;
    EXPECT_EQ(get_rgba8(bake_map(scene, "basecolor", Depth::kUint8, {.size = {1, 1}}), 0, 0)[0], 188);
  }
}

TEST(Sampling, Uint16AndFloatTexturesPreservePrecision) {
  Scene scene = make_scene(kUnitSquare, {.emissive = {1, 1, 1}, .emissive_texture = TextureRef{1}});
  scene.materials[0].metallic_texture = {TextureRef{0}, 0};
  const auto make_decoder = []<typename T>(Depth depth, T value) {
    return [depth, value] {
      Image image({1, 1}, {1, depth});
      image.row<T>(0)[0] = value;
      return image;
    };
  };
  scene.images = {{"deep", make_decoder(Depth::kUint16, std::uint16_t{12345})},
                  {"float", make_decoder(Depth::kFloat, 17.25F)}};
  EXPECT_EQ(bake_map(scene, "metallic", Depth::kUint16, {.size = {1, 1}}).row<std::uint16_t>(0)[0], 12345);
  EXPECT_EQ(bake_map(scene, "emissive", Depth::kFloat, {.size = {1, 1}}).texel(0, 0).z, 17.25F);
}

TEST(Sampling, UvTransformAffectsSamplingButNotCoverage) {
  Scene scene = make_scene(make_rectangle({0, 0}, {1, 0.5}));
  TextureRef rows = add_texture(scene, {1, 2}, [](int, int y) { return Rgba8{static_cast<std::uint8_t>(10 + y)}; });
  rows.sampler = kNearest, rows.transform = {.u = {0, 1, 0}, .v = {1, 0, 0}};
  scene.materials[0].metallic_texture = {rows, 0};
  const Image image = bake_map(scene, "metallic", Depth::kUint8, {.size = {2, 2}, .margin = 0});
  EXPECT_THAT(std::span(image.row<std::uint8_t>(0), 2), ElementsAre(10, 11));
  EXPECT_THAT(std::span(image.row<std::uint8_t>(1), 2), ElementsAre(0, 0));
}

}  // namespace
}  // namespace texkiln::test
