
#include "support/files.h"
#include "support/lighting_scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace rays;

BakeOptions make_transfer_options(const Scene& high) {
  BakeOptions options = make_ray_test_options();
  options.high.scene = std::make_shared<Scene>(high);
  return options;
}

/// Adds a rectangle parallel to the floor at height `z`, from the floor's left edge to `right`.
void add_plate(Scene& scene, const std::string& name, float z, Vec4 color = {1, 1, 1, 1}, float right = 1) {
  add_object(scene, name, make_rectangle({0, 0}, {right, 1}), {.base_color = color}, z);
}

TEST(Projection, MirroredChartsFlipOnlyX) {
  Scene low, high = make_floor_scene();
  high.mesh.normals.assign(6, {0.36F, 0.48F, 0.8F});
  add_patch(low, "plain", {1, 1}, true, {},
            [](float a, float b) { return PatchVertex{{a / 2, b - 1, 0}, {}, {a / 2, 1 - b}}; });
  add_patch(low, "mirrored", {1, 1}, true, {},
            [](float a, float b) { return PatchVertex{{0.5F + a / 2, b - 1, 0}, {}, {1 - a / 2, 1 - b}}; });
  const Image image = bake_map_image(low, "normal", make_transfer_options(high), Depth::kUint8);
  EXPECT_EQ(get_rgba8(image, 4, 8), (Rgba8{173, 189, 230, 255}));
  EXPECT_EQ(get_rgba8(image, 12, 8), (Rgba8{82, 189, 230, 255}));
}

TEST(Projection, SelfProjectionIsExactlyFlat) {
  for (const float u_normal : {0.03F, 0.21F, 0.48F, 0.77F}) {
    const Vec3 normal = map_to_hemisphere({u_normal, u_normal});
    Scene quad;
    add_patch(quad, "quad", {1, 1}, true, {}, [&](float u, float v) {
      return PatchVertex{tangent_to_world(normal, {u, v}) + Vec3{3, 2, 1}, {}, {u, v}};
    });
    const BakedPage page = bake_first_page(quad, "normal", make_transfer_options(quad), Depth::kUint8);
    EXPECT_EQ(page.missed, 0);
    for (int k = 0; k < 256; ++k) ASSERT_EQ(get_rgba8(page.maps[0].image, k % 16, k / 16), (Rgba8{128, 128, 255, 255}));
    EXPECT_EQ(measure_errors(bake_map_image(quad, "height", make_transfer_options(quad), Depth::kUint8), 128 / 255.0F)
                  .maximum,
              0);
  }
}

TEST(Projection, OneDegreeRampIsStrictlyMonotonicIn16Bits) {
  Scene high;
  add_patch(high, "ramp", {1, 1}, false, {},
            [](float a, float b) { return PatchVertex{{a, b - 1, 0}, normalize_or({a * 0.01746F, 0, 1})}; });
  BakeOptions options = make_transfer_options(high);
  options.size = {256, 1};
  const Image image = bake_map_image(make_floor_scene(), "normal", options, Depth::kUint16);
  for (int x = 1; x < 256; ++x) ASSERT_GT(image.texel(x, 0).x, image.texel(x - 1, 0).x) << x;
}

TEST(Projection, HeightIsSignedAndMaxDistanceIsEstimated) {
  Scene high;
  add_patch(high, "slope", {1, 1}, false, {},
            [](float a, float b) { return PatchVertex{{a, b - 1, 0.3F * a - 0.1F}}; });
  const BakedPage page = bake_first_page(make_floor_scene(), "height", make_transfer_options(high));
  EXPECT_LT(measure_errors(page.maps[0].image, [](Vec3 p) { return 0.3F * p.x - 0.1F; }).maximum, 1e-5F);
  EXPECT_EQ(page.missed, 0);
  EXPECT_NEAR(page.choices.reach.value_or(0), 0.25F, 0.01F);
}

TEST(Projection, EstimatedDistanceSelectsNearSurfaceAndFloaters) {
  Scene high;
  add_plate(high, "deep dent", -0.2F);
  add_plate(high, "surface", 0, {1, 1, 1, 1}, 15.0F / 16);
  add_plate(high, "bolt", 0.01F, {1, 1, 1, 1}, 0.25F);
  add_plate(high, "another part", 0.1F, {1, 1, 1, 1}, 0.5F);
  const Image image = bake_map_image(make_floor_scene(), "height", make_transfer_options(high));
  EXPECT_NEAR(image.texel(2, 8).x, 0.01F, 1e-6F);
  EXPECT_EQ(image.texel(6, 8).x, 0);
}

TEST(Projection, NameMatchingSeparatesObjectsAndCountsMisses) {
  Scene low, high;
  add_plate(low, "red_low", 0), add_plate(low, "Blue_low", 0.01F);
  add_plate(high, "red_high", 0, {1, 0, 0, 1}, 0.5F), add_plate(high, "blue_HIGH.001", 0.01F, {0, 0, 1, 1});
  BakeOptions options = make_transfer_options(high);
  options.high.reach = 0.05F;
  options.maps = {{&find_map("basecolor")}, {&find_map("misses")}};
  EXPECT_EQ(get_rgba8(bake(low, options).at(0).maps[0].image, 2, 2), (Rgba8{0, 0, 255, 255}));

  options.high.match_names = true;
  const std::vector<BakedPage> pages = bake(low, options);
  for (const int x : {2, 12}) {
    EXPECT_EQ(get_rgba8(pages.at(0).maps[0].image, x, 2), (Rgba8{255, 0, 0, 255}));
    EXPECT_EQ(get_rgba8(pages.at(1).maps[0].image, x, 2), (Rgba8{0, 0, 255, 255}));
  }
  EXPECT_EQ(pages[0].missed, 128);
  EXPECT_EQ(pages[1].missed, 0);
  EXPECT_EQ(measure_errors(pages[0].maps[1].image, [](Vec3 p) { return p.x > 0.5F ? 1 : 0; }).maximum, 0);

  low.objects[0].name = "green_low";
  EXPECT_NE(get_error_message([&] { bake(low, options); }).find("no object is named \"green_high\""),
            std::string::npos);
}

TEST(Projection, CageSetsRayDirectionAndOrigin) {
  Scene high, cage = make_floor_scene();
  add_object(high, "inside", make_rectangle({-1, -1}, {2, 2}), {}, 0.1F);
  add_object(high, "beyond", make_rectangle({-1, -1}, {2, 2}), {}, 0.25F);
  for (Vec3& position : cage.mesh.positions) position += {0.1F, 0, 0.2F};
  BakeOptions options = make_transfer_options(high);
  options.high.cage = std::make_shared<Scene>(cage);
  EXPECT_LT(measure_errors(bake_map_image(make_floor_scene(), "position", options), [](Vec3 p) { return p.x + 0.05F; })
                .maximum,
            1e-4F);
  options.high.cage = options.high.scene;
  EXPECT_NE(get_error_message([&] { bake_map_image(make_floor_scene(), "position", options); }).find("has 4 triangles"),
            std::string::npos);
}

TEST(Projection, TexturesAndOcclusionComeFromTheHighModel) {
  Scene high = make_floor_scene();
  high.materials[0] = {.base_color_texture = add_texture(high, {16, 16}, [](int x, int y) {
                         return Rgba8{static_cast<std::uint8_t>(16 * x), static_cast<std::uint8_t>(16 * y), 7, 255};
                       })};
  high.materials[0].normal_texture = add_texture(high, {1, 1}, [](int, int) { return Rgba8{173, 189, 230, 255}; });
  add_quad(high, {0, -300, 0}, {0, 600, 0}, {0, 0, 300});
  BakeOptions options = make_transfer_options(high);
  options.high.min_samples = 1;  // So that each texel reads exactly one of the texture.
  EXPECT_EQ(get_rgba8(bake_map_image(make_floor_scene(), "basecolor", options, Depth::kUint8), 3, 9),
            (Rgba8{48, 144, 7, 255}));
  EXPECT_NEAR(bake_map_image(make_floor_scene(), "normal", options).texel(3, 9).y, 189 / 255.0F, 0.002F);
  for (const bool denoise : {false, true}) {
    options.rays.denoise = denoise;
    EXPECT_LT(measure_errors(bake_map_image(make_floor_scene(), "ao", options), 0.5F).maximum, 0.015F);
  }
}

}  // namespace
}  // namespace texkiln::test
