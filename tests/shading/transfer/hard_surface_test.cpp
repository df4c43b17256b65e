#include "support/lighting_scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace rays;

constexpr Vec3 kCrateMin = {0, -1, -1}, kCrateMax = {1, 0, 0};

/// Returns a cube whose top is the floor. Only that has texels.
Scene make_crate() {
  Scene scene = make_floor_scene();
  add_quad(scene, {1, -1, -1}, {0, 1, 0}, {0, 0, 1});
  add_quad(scene, {0, -1, -1}, {0, 0, 1}, {0, 1, 0});
  add_quad(scene, {0, 0, -1}, {0, 0, 1}, {1, 0, 0});
  add_quad(scene, {0, -1, -1}, {1, 0, 0}, {0, 0, 1});
  for (Submesh& part : scene.parts) part.object = 0;
  return scene;
}

BakeOptions make_options(const Scene& high) {
  BakeOptions options = make_ray_test_options();
  options.size = {64, 64};
  options.high.scene = std::make_shared<Scene>(high);
  return options;
}

/// The bolt covers the columns 48 to 55 and half of 56, and the rows 48 to 55.
Scene make_bolted_crate(float height) {
  Scene high;
  add_box(high, kCrateMin, kCrateMax);
  add_box(high, {0.75F, -0.875F, -0.01F}, {56.5F / 64, -0.75F, height}, make_grey_material(1));
  return high;
}

float get_bolt_coverage(Vec3 p) {
  return p.x > 0.75F && p.y > -0.875F && p.y < -0.75F ? std::clamp(57 - 64 * p.x, 0.0F, 1.0F) : 0;
}

TEST(HardSurface, TallBoltIsWholeUnskewedAndAntialiased) {
  for (const float height : {0.02F, 0.1F}) {
    const BakeOptions options = make_options(make_bolted_crate(height));
    EXPECT_LT(measure_errors(bake_map_image(make_crate(), "basecolor", options), get_bolt_coverage).maximum, 1e-5F);
    EXPECT_GE(bake_first_page(make_crate(), "height", options).choices.reach, height);
  }
}

TEST(HardSurface, LongReachDoesNotSkew) {
  BakeOptions options = make_options(make_bolted_crate(0.1F));
  options.high.reach = 0.5F;
  EXPECT_LT(measure_errors(bake_map_image(make_crate(), "basecolor", options), get_bolt_coverage).maximum, 1e-5F);
}

TEST(HardSurface, RaysTurnAtAnEdgeAndLeaveNoGap) {
  Scene high;
  add_box(high, kCrateMin - Vec3{0.05F, 0.05F, 0.05F}, kCrateMax + Vec3{0.05F, 0.05F, 0.05F});
  BakeOptions options = make_options(high);
  options.size = {1024, 1};
  const Image positions = bake_map_image(make_crate(), "position", options);
  EXPECT_NEAR(positions.texel(1023, 0).x, 1.05F, 0.005F);
  EXPECT_NEAR(positions.texel(767, 0).x, 0.75F, 0.001F);
}

TEST(HardSurface, EachLayerKeepsItsOwnSurface) {
  Scene low = make_floor_scene(), high = make_floor_scene(make_grey_material(1));
  for (Scene* scene : {&low, &high}) add_quad(*scene, {0, -1, 0.02F}, {1, 0, 0}, {0, 1, 0});
  EXPECT_EQ(measure_errors(bake_map_image(low, "basecolor", make_options(high)), 1).maximum, 0);
}

TEST(HardSurface, MirroredHalfInTheNextTileIsLeftOut) {
  Scene low, high;
  for (const float side : {-1.0F, 1.0F}) {
    const auto get_vertex = [side](float a, float b) {
      return PatchVertex{{side > 0 ? a : a - 1, b - 1, 0}, {}, {side > 0 ? a : 2 - a, 1 - b}};
    };
    add_patch(low, "half", {1, 1}, true, {}, get_vertex);
    add_patch(high, "half", {1, 1}, false, make_grey_material(side > 0 ? 1 : 0), get_vertex);
  }
  for (Submesh& part : low.parts) part.object = part.material = 0;
  EXPECT_EQ(measure_errors(bake_map_image(low, "basecolor", make_options(high)), 1).maximum, 0);
  low.mesh.uvs[0].back().x -= 0.25F;  // No longer a copy, so it may be a UDIM tile.
  EXPECT_THROW(bake_map_image(low, "basecolor", make_options(high)), InputError);
}

TEST(HardSurface, ReversedHighModelIsNamed) {
  Scene high;
  add_room(high, kCrateMin, kCrateMax, {});
  EXPECT_THAT([&] { bake_map_image(make_crate(), "basecolor", make_options(high)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("opposite way")));
}

TEST(HardSurface, MatchedOcclusionIgnoresFloatersAndOtherNames) {
  Scene low = make_floor_scene(), high = make_floor_scene();
  add_quad(high, {0.25F, -0.75F, 0.01F}, {0.5F, 0, 0}, {0, 0.5F, 0});
  add_box(high, {1, -1, 0}, {2, 0, 1});
  low.objects[0].name = "lid_low";
  for (std::size_t k = 0; k < high.objects.size(); ++k) high.objects[k].name = k < 2 ? "lid_high" : "wall_high";
  BakeOptions options = make_options(high);
  options.size = {16, 16};
  options.high.match_names = true;
  EXPECT_GT(measure_errors(bake_map_image(low, "ao", options), 1).maximum, 0.3F);
  options.high.matches_occlusion = true;
  EXPECT_EQ(measure_errors(bake_map_image(low, "ao", options), 1).maximum, 0);
}

TEST(HardSurface, BevelReachesTheBisectorAtTheEdge) {
  Scene crate = make_crate();
  BakeOptions options = {.maps = {{&get_beveled_normal_map(), Depth::kFloat}}, .size = {1000, 1}};
  options.rays.bevel_radius = 0.1F;
  for (const bool has_high : {false, true}) {
    if (has_high) options.high = {.scene = std::make_shared<Scene>(crate), .min_samples = 1};
    const Image image = std::move(bake(crate, options)[0].maps[0].image);
    const auto get_slope = [&](int x) { return (image.texel(x, 0).x - 0.5F) / (image.texel(x, 0).z - 0.5F); };
    EXPECT_NEAR(get_slope(0), -0.995F, 0.001F);
    EXPECT_NEAR(get_slope(949), 0.495F, 0.001F);
    EXPECT_NEAR(get_slope(890), 0, 1e-5F);
  }
}

TEST(HardSurface, ColorIdsAreBrightAndDistinct) {
  Scene scene;
  for (int k = 0; k < 9; ++k) add_object(scene, "part", make_rectangle({k / 9.0F, 0}, {(k + 1) / 9.0F, 1}));
  const Image image = bake_map_image(scene, "color-id", {.size = {9, 1}}, Depth::kUint8);
  for (int a = 0; a < 9; ++a) {
    EXPECT_GT(max_abs_component(to_rgb(image.texel(a, 0))), 0.5F);
    for (int b = 0; b < a; ++b)
      EXPECT_GT(max_abs_component(to_rgb(image.texel(a, 0)) - to_rgb(image.texel(b, 0))), 0.25F) << a << b;
  }
}

}  // namespace
}  // namespace texkiln::test
