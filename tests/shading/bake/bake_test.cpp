// Tests the pipeline around the kernels: dilation, supersampling, overlap and encoding.

#include <cfloat>
#include <cmath>

#include "shading/bake/bake_helpers.h"
#include "support/files.h"
#include "support/random.h"
#include "support/testing.h"
#include "texkiln/exact_math.h"

namespace texkiln::test {
namespace {

constexpr Vec4 kRed = {1, 0, 0, 1}, kBlue = {0, 0, 1, 1}, kWhite = {1, 1, 1, 1};

std::vector<UvTriangle> make_texel_rectangle(Size size, Vec2 min, Vec2 max) {
  return texels_to_uv(size, make_rectangle(min, max));
}

/// Returns one character per texel: R for red, B for blue, W for white, a dot for empty, and ? otherwise.
std::string to_ascii_art(const Image& image) {
  std::string text;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const Vec4 v = image.texel(x, y);
      text += v == kRed ? 'R' : v == kBlue ? 'B' : v == kWhite ? 'W' : v == Vec4{} ? '.' : '?';
    }
    text += '\n';
  }
  return text;
}

TEST(Bake, DilatesSquareByOneTexel) {
  const std::vector<UvTriangle> square = make_texel_rectangle({8, 8}, {0.5, 0.5}, {5.5, 5.5});
  Scene scene;
  add_object(scene, "a", {square[0]}, make_color_material(kRed));
  add_object(scene, "b", {square[1]}, make_color_material(kBlue));
  EXPECT_EQ(to_ascii_art(bake_map(scene, "basecolor", Depth::kUint8,
                                  {.size = {8, 8}, .atlas = {.outside = Outside::kClip}, .margin = 1})),
            "RRRRRRR.\n"
            "BRRRRRR.\n"
            "BBRRRRR.\n"
            "BBBRRRR.\n"
            "BBBBRRR.\n"
            "BBBBBBB.\n"
            "BBBBBBB.\n"
            "........\n");
}

TEST(Bake, TexelCentersAreAtHalfIntegers) {
  const Image uv = bake_map(make_scene(kUnitSquare), "uv", Depth::kFloat, {.size = {4, 4}});
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) EXPECT_EQ(uv.texel(x, y), (Vec4{0.125F + 0.25F * x, 0.125F + 0.25F * y, 0, 1}));
  }
}

TEST(Bake, ThinTriangleIsShadedWithoutExtrapolation) {
  const Scene scene = make_scene(texels_to_uv({8, 8}, {{Vec2{1.1F, 2.1F}, {6.9F, 2.1F}, {6.9F, 2.3F}}}));
  const BakedPage page = bake_page(scene, "uv", Depth::kFloat, {.size = {8, 8}, .margin = 0});
  EXPECT_EQ(page.covered, 6);
  for (int x = 1; x <= 6; ++x) {
    const Vec4 uv = page.maps[0].image.texel(x, 2);
    EXPECT_NEAR(uv.x * 8, x + 0.5, 0.02);
    EXPECT_NEAR(uv.y * 8, 2.1 + 0.2 * (uv.x * 8 - 1.1) / 5.8, 1e-5) << "on the edge that faces the centre";
  }
}

TEST(Bake, DegenerateTrianglesAreSkippedAndCounted) {
  Scene scene = make_scene({{Vec2{0, 0}, {1, 0}, {0, 1}},
                            {Vec2{0, 0}, {0.5, 0.5}, {1, 1}},
                            {Vec2{1, 1}, {1, 1}, {0, 1}},
                            {Vec2{1, 1}, {1, 0}, {0, 1}}});
  scene.mesh.positions[9].z = NAN;
  const BakedPage page = bake_page(scene, "position", Depth::kFloat, {.size = {8, 8}});
  EXPECT_EQ(page.skipped, 3U);
  EXPECT_EQ(page.covered, 36);
  EXPECT_FALSE(page.maps[0].non_finite.first);
}

/// Samples the red channel with repeat wrapping at (x, y), in texels.
float sample_bilinear(const Image& image, float x, float y) {
  const float left = std::floor(x - 0.5F), top = std::floor(y - 0.5F), weight_x = x - 0.5F - left,
              weight_y = y - 0.5F - top;
  const auto get_texel = [&](int dx, int dy) {
    return image
        .texel((static_cast<int>(left) + dx + image.width()) % image.width(),
               (static_cast<int>(top) + dy + image.height()) % image.height())
        .x;
  };
  return std::lerp(std::lerp(get_texel(0, 0), get_texel(1, 0), weight_x),
                   std::lerp(get_texel(0, 1), get_texel(1, 1), weight_x), weight_y);
}

TEST(Bake, DilationPreventsBackgroundBleeding) {
  for (const auto& [size, left] : {std::pair{Size{8, 8}, 2}, {{8, 8}, 0}, {{200, 100}, 0}}) {
    const Scene scene = make_scene(make_texel_rectangle(size, {left + 0.0F, 2}, {left + 4.0F, 6}));
    const Image seamless = bake_map(scene, "basecolor", Depth::kUint8, {.size = size});
    for (int y = 8; y <= 24; ++y) {
      for (int x = 0; x <= 16; ++x) ASSERT_EQ(sample_bilinear(seamless, left + x / 4.0F, y / 4.0F), 1);
    }
    EXPECT_EQ(sample_bilinear(bake_map(scene, "basecolor", Depth::kUint8, {.size = size, .margin = 0}), left, 4), 0.5);
  }
}

TEST(Bake, BlackAndTransparentChartsAreDilatedAndPreserved) {
  constexpr Size kSize = {12, 1};
  Scene scene;
  add_object(scene, "clear", make_texel_rectangle(kSize, {1, 0}, {2, 1}), make_color_material({0, 0, 0, 0}));
  add_object(scene, "white", make_texel_rectangle(kSize, {4, 0}, {5, 1}), make_color_material(kWhite));
  add_object(scene, "black", make_texel_rectangle(kSize, {7, 0}, {8, 1}), make_color_material({0, 0, 0, 1}));
  const BakeOptions options = {.size = kSize, .atlas = {.outside = Outside::kClip}, .margin = 3, .background = kRed};
  EXPECT_EQ(to_ascii_art(bake_map(scene, "basecolor", Depth::kUint8, options)), "...WWW?????R\n");
}

TEST(Bake, DilationUsesNearestChart) {
  for (const bool red_first : {true, false}) {
    Scene scene;
    for (const bool red : {red_first, !red_first}) {
      add_object(scene, "",
                 red ? make_texel_rectangle({10, 1}, {0, 0}, {3, 1}) : make_texel_rectangle({10, 1}, {7, 0}, {10, 1}),
                 make_color_material(red ? kRed : kBlue));
    }
    EXPECT_EQ(to_ascii_art(bake_map(scene, "basecolor", Depth::kUint8, {.size = {10, 1}, .margin = 8})),
              "RRRRRBBBBB\n");
  }
}

TEST(Bake, FullMarginFillsAllMapsExceptMask) {
  const std::vector<BakedPage> pages = bake(make_scene(make_texel_rectangle({300, 200}, {10, 10}, {12, 12})),
                                            {.maps = {{&find_map("basecolor")}, {&find_map("mask")}},
                                             .size = {300, 200},
                                             .margin = kFullMargin,
                                             .background = kRed});
  EXPECT_EQ(std::ranges::count(to_ascii_art(pages[0].maps[0].image), 'W'), 300 * 200);
  EXPECT_EQ(std::ranges::count(to_ascii_art(pages[0].maps[1].image), 'W'), 4);
  EXPECT_EQ(pages[0].maps[1].image.texel(0, 0).x, 0);
}

/// Returns two quads with the same UVs, in one texture set.
Scene make_overlapping_quads(Vec4 lower, Vec4 upper) {
  Scene scene = {.name = "stack.obj"};
  add_object(scene, "lit", kUnitSquare, make_color_material(lower), 1);
  add_object(scene, "shadowed", kUnitSquare, make_color_material(upper), 0);
  return scene;
}

TEST(Overlap, RejectsAndNamesConflictingSurfaces) {
  const BakeOptions options = {.size = {4, 4}, .atlas = {.split = Split::kNone}};
  EXPECT_THAT(
      get_error_message([&] { bake_page(make_overlapping_quads(kRed, kBlue), "basecolor", Depth::kUint8, options); }),
      AllOf(HasSubstr("stack.obj"), HasSubstr("100%"), HasSubstr("of \"shadowed\" lies on face"),
            HasSubstr("of \"lit\""), HasSubstr("--unwrap"), HasSubstr("--split"), HasSubstr("--overlap"),
            Not(HasSubstr("--uv")), Not(HasSubstr("udim"))));
  EXPECT_EQ(bake_page(make_overlapping_quads(kRed, kRed), "basecolor", Depth::kUint8, options).overlapped, 16);
  EXPECT_THAT(
      get_error_message([&] { bake_page(make_overlapping_quads(kRed, kRed), "position", Depth::kFloat, options); }),
      HasSubstr("differ in position"));
}

TEST(Overlap, DetectsConflictInMiddleLayer) {
  Scene scene = make_overlapping_quads(kRed, kBlue);
  add_object(scene, "top", kUnitSquare, make_color_material(kRed));
  EXPECT_THAT(
      get_error_message([&] { bake_page(scene, "basecolor", Depth::kUint8, {.atlas = {.split = Split::kNone}}); }),
      HasSubstr("of \"shadowed\""));
}

TEST(Overlap, TilingConflictsInPositionButNotInColor) {
  Scene scene = make_scene(make_rectangle({-20, -20}, {20, 20}));
  scene.materials[0].base_color_texture = add_texture(
      scene, {16, 16}, [](int x, int y) { return Rgba8{static_cast<std::uint8_t>((x + y) % 2 * 255), 0, 0, 255}; });
  EXPECT_EQ(bake_page(scene, "basecolor", Depth::kUint8, {.size = {16, 16}}).maps[0].image.texel(1, 0), kRed);
  EXPECT_THAT(get_error_message([&] { bake_page(scene, "position", Depth::kFloat, {}); }),
              HasSubstr("differ in position"));
}

TEST(Overlap, TilingDoesNotConflictWithNearestFilter) {
  Scene scene = make_scene(make_rectangle({-1.3F, -0.7F}, {3.1F, 2.9F}));
  TextureRef checkerboard = add_texture(
      scene, {2, 2}, [](int x, int y) { return Rgba8{static_cast<std::uint8_t>((x + y) % 2 * 255), 0, 0, 255}; });
  checkerboard.sampler.magnify = checkerboard.sampler.minify = Filter::kNearest;
  scene.materials[0].base_color_texture = checkerboard;
  EXPECT_EQ(bake_page(scene, "basecolor", Depth::kUint8, {.size = {2, 2}}).maps[0].image.texel(1, 0), kRed);
}

TEST(Overlap, HeavyTilingBakesAtASmallSize) {
  EXPECT_EQ(bake_page(make_scene(make_rectangle({0, 0}, {400, 400})), "basecolor", Depth::kUint8, {.size = {8, 8}})
                .overlapped,
            64);
}

TEST(Overlap, DistantObjectDoesNotMaskPositionConflict) {
  Scene scene = make_overlapping_quads(kRed, kRed);
  add_object(scene, "moon", kUnitSquare, {}, 1e5);
  const BakeOptions options = {.atlas = {.split = Split::kNone, .exclude = {"moon"}}};
  EXPECT_THAT(get_error_message([&] { bake_page(scene, "position", Depth::kFloat, options); }),
              HasSubstr("differ in position"));
}

TEST(Overlap, LastAndMeanPoliciesResolveLayers) {
  BakeOptions options = {.size = {4, 4}, .atlas = {.split = Split::kNone}, .overlap = Overlap::kLast};
  EXPECT_EQ(bake_map(make_overlapping_quads(kRed, kBlue), "basecolor", Depth::kFloat, options).texel(2, 1), kBlue);
  options.overlap = Overlap::kMean;
  for (const int samples : {1, 4}) {
    options.samples = samples;
    EXPECT_EQ(bake_map(make_overlapping_quads(kRed, kBlue), "basecolor", Depth::kFloat, options).texel(2, 1),
              (Vec4{0.5, 0, 0.5, 1}));
  }
  EXPECT_EQ(bake_map(make_overlapping_quads(kRed, kBlue), "object-id", Depth::kFloat, options).texel(2, 1).x, 2);
}

/// Returns one texel split at x = 0.75, so that three of four samples are on the left.
Scene make_split_texel(Vec4 left, Vec4 right) {
  Scene scene;
  add_object(scene, "left", make_rectangle({0, 0}, {0.75, 1}), make_color_material(left));
  add_object(scene, "right", make_rectangle({0.75, 0}, {1, 1}), make_color_material(right));
  return scene;
}

TEST(Supersampling, AveragesInLinearSpaceWeightedByAlpha) {
  const BakeOptions options = {.size = {1, 1}, .samples = 4};
  EXPECT_EQ(get_rgba8(bake_map(make_split_texel({0, 0, 0, 1}, kWhite), "basecolor", Depth::kUint8, options), 0, 0),
            (Rgba8{137, 137, 137, 255}));
  EXPECT_EQ(bake_map(make_split_texel({1, 0, 0, 0}, kBlue), "basecolor", Depth::kFloat, options).texel(0, 0),
            (Vec4{0, 0, 1, 0.25}));
  EXPECT_EQ(bake_map(make_split_texel({1, 0, 0, 0}, {0, 0, 1, 0}), "basecolor", Depth::kFloat, options).texel(0, 0),
            (Vec4{0.75, 0, 0.25, 0}));
  EXPECT_EQ(bake_map(make_split_texel(kRed, kBlue), "object-id", Depth::kFloat, options).texel(0, 0).x, 1);
}

TEST(Supersampling, DirectionsAreRenormalized) {
  Scene scene = make_split_texel(kRed, kBlue);
  for (std::size_t k = 6; k < 12; ++k) scene.mesh.normals[k] = {1, 0, 0};
  const Vec4 stored = bake_map(scene, "world-normal", Depth::kFloat, {.size = {1, 1}, .samples = 4}).texel(0, 0);
  EXPECT_NEAR(2 * stored.x - 1, 1 / std::sqrt(10), 1e-6);
  EXPECT_NEAR(2 * stored.z - 1, 3 / std::sqrt(10), 1e-6);
}

TEST(Supersampling, PreservesCoverageAndIgnoresUncoveredSamples) {
  // In texel 1 the quad covers one sample of four, at (0.125, 0.625); in texel 3 the small quad covers none.
  Scene scene = make_scene(make_texel_rectangle({4, 1}, {0, 0}, {1.25, 1}));
  add_object(scene, "speck", make_texel_rectangle({4, 1}, {3, 0}, {3.0625, 0.0625}));
  BakeOptions options = {.size = {4, 1}, .margin = 0, .samples = 4};
  const Image uv = bake_map(scene, "uv", Depth::kFloat, options);
  EXPECT_FLOAT_EQ(uv.texel(1, 0).x, 1.125 / 4);
  EXPECT_FLOAT_EQ(uv.texel(1, 0).y, 0.625);
  EXPECT_EQ(uv.texel(3, 0), (Vec4{3.0625 / 4, 0.0625, 0, 1}));
  options.coverage = Coverage::kCenter;
  EXPECT_EQ(to_ascii_art(bake_map(scene, "basecolor", Depth::kUint8, options)), "W...\n");
}

/// Bakes a row with one texel per element of `values`.
BakedMap bake_values(const std::vector<float>& values, std::string_view map, Depth depth) {
  const Size size = {static_cast<int>(values.size()), 1};
  Scene scene;
  for (std::size_t k = 0; k < values.size(); ++k) {
    add_object(scene, "", make_texel_rectangle(size, {k + 0.0F, 0}, {k + 1.0F, 1}),
               {.metallic = values[k], .emissive = {values[k], 0, 0}});
  }
  const BakeOptions options = {.size = size, .atlas = {.split = Split::kNone}, .overlap = Overlap::kLast};
  return std::move(bake_page(scene, map, depth, options).maps[0]);
}

TEST(Encoding, NonFiniteValuesAreReplacedCountedAndLocated) {
  for (const auto& [depth, max_value] :
       {std::pair{Depth::kUint8, 1.0F}, {Depth::kUint16, 1}, {Depth::kHalf, 65504}, {Depth::kFloat, FLT_MAX}}) {
    for (const char* map : {"metallic", "emissive"}) {
      const BakedMap stored = bake_values({1, NAN, INFINITY, -INFINITY, NAN}, map, depth);
      EXPECT_EQ(stored.image.texel(1, 0).x, 0);
      EXPECT_EQ(stored.image.texel(2, 0).x, max_value);
      EXPECT_EQ(stored.image.texel(3, 0).x, is_integer(depth) ? 0 : -max_value);
      EXPECT_EQ(stored.non_finite.nan, 2);
      EXPECT_EQ(stored.non_finite.infinite, 2);
      EXPECT_EQ(stored.non_finite.first, (Texel{1, 0}));
    }
  }
}

TEST(Encoding, BackgroundMustFitTheFormat) {
  const auto bake_at_depth = [](Depth depth) {
    return bake_map(make_scene(make_rectangle({0, 0}, {0.5, 1})), "basecolor", depth,
                    {.size = {4, 4}, .margin = 0, .background = {255, 0, 0, 1}});
  };
  EXPECT_THAT(get_error_message([&] { bake_at_depth(Depth::kUint8); }), HasSubstr("from 0 to 1"));
  EXPECT_EQ(bake_at_depth(Depth::kFloat).texel(3, 0).x, 255);
}

TEST(Encoding, HalfFloatsRoundToNearestEven) {
  std::vector<float> values;
  std::vector<std::uint16_t> expected;
  for (std::uint16_t bits = 0; bits < 0x7BFF; bits += bits < 1100 ? 1 : 37) {
    const float tie = (exact::half_to_float(bits) + exact::half_to_float(bits + 1)) / 2;
    values.insert(values.end(), {std::nextafter(tie, 0.0F), tie, -std::nextafter(tie, 1e9F)});
    expected.push_back(bits), expected.push_back(bits + bits % 2), expected.push_back((bits + 1) | 0x8000);
  }
  const Image image = bake_values(values, "metallic", Depth::kHalf).image;
  EXPECT_EQ(std::vector(image.row<std::uint16_t>(0), image.row<std::uint16_t>(0) + image.width()), expected);
}

TEST(Encoding, ColourFollowsTheSrgbCurveAndDataDoesNot) {
  Random random(1);
  std::vector<float> values = {0, 1, 0.0031308F};
  while (values.size() < 4000) values.push_back(std::pow(random.next_float(0, 1), 3.0F));
  const Image color = bake_values(values, "emissive", Depth::kUint16).image,
              data = bake_values(values, "metallic", Depth::kUint16).image;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double x = values[k], expected = x <= 0.0031308 ? 12.92 * x : 1.055 * std::pow(x, 1 / 2.4) - 0.055;
    // The tolerance is half a quantization step, plus 3e-7 for the polynomial approximation.
    ASSERT_NEAR(color.row<std::uint16_t>(0)[4 * k], expected * 65535, 0.52);
    ASSERT_NEAR(data.row<std::uint16_t>(0)[k], x * 65535, 0.505);
  }
}

TEST(Bake, UdimPagesContainOnlyTheirUvTile) {
  const Scene scene = make_scene(make_rectangle({0.5, 0}, {1.5, 1}));
  const std::vector<BakedPage> pages = bake(
      scene, {.maps = {{&find_map("basecolor")}}, .size = {8, 1}, .atlas = {.outside = Outside::kUdim}, .margin = 1});
  ASSERT_EQ(pages.size(), 2U);
  EXPECT_EQ(to_ascii_art(pages[0].maps[0].image), "...WWWWW\n");
  EXPECT_EQ(to_ascii_art(pages[1].maps[0].image), "WWWWW...\n");
}

TEST(Bake, MaximumWidthImageIsAccurateAtLastColumn) {
  const Image uv = bake_map(make_scene(kUnitSquare), "uv", Depth::kFloat, {.size = {kMaxSize, 3}});
  EXPECT_NEAR(uv.texel(kMaxSize - 1, 2).x, 1 - 0.5 / kMaxSize, 2e-7);
  EXPECT_THAT(
      get_error_message([] { bake_map(make_scene(kUnitSquare), "uv", Depth::kFloat, {.size = {kMaxSize + 1, 1}}); }),
      HasSubstr("from 1 to 32768"));
}

TEST(Bake, StopsWhenCancelled) {
  std::atomic<bool> cancel = false;
  const Compute compute = {.cancel = &cancel, .progress = [&](std::string_view, double) { cancel = true; }};
  EXPECT_THROW(bake(make_scene(kUnitSquare), {.maps = {{&find_map("mask")}}}, compute), Cancelled);
}

}  // namespace
}  // namespace texkiln::test
