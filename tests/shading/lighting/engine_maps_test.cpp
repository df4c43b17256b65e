// Directional lightmaps, light modes and shadow masks.
#include "support/files.h"
#include "support/lighting_scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace rays;

Vec3 bake_direction(const Scene& scene, const BakeOptions& options) {
  return to_rgb(bake_map_image(scene, "light-direction", options).texel(8, 8)) * 2 - Vec3{1, 1, 1};
}

SceneLight set_name(SceneLight light, const char* name, std::optional<float> range = {}) {
  light.name = name;
  light.range = range;
  return light;
}

TEST(LightDirection, IsExactForASunAndASky) {
  const Vec3 sun = {0.48F, -0.64F, 0.6F};
  const Scene scene = make_floor_scene();
  EXPECT_LT(length(bake_direction(scene, {.size = {16, 16}, .light = {.lights = {make_sun(sun)}}}) - sun), 1e-4F);
  EXPECT_LT(length(bake_direction(scene, {.size = {16, 16}})), 0.03F);
  const Vec3 mixed =
      bake_direction(scene, {.size = {16, 16}, .light = {.sky = Sky{{0.4F, 0.4F, 0.4F}}, .lights = {make_sun(sun)}}});
  EXPECT_LT(length(mixed - sun * 0.6F), 0.01F);
}

TEST(LightDirection, GrazingSunDoesNotClaimTheLightOfTheSky) {
  const Vec3 sun = {0.9987F, 0, 0.05F};  // It gives an eighth of the light.
  const Vec3 direction = bake_direction(
      make_floor_scene(), {.size = {16, 16}, .light = {.sky = Sky{{0.35F, 0.35F, 0.35F}}, .lights = {make_sun(sun)}}});
  EXPECT_LT(length(direction), 0.4F);
  EXPECT_NEAR(length(direction) * direction.x / direction.z, 0.9987F / 0.4F, 0.05F);  // The gradient is kept.
}

TEST(LightDirection, LeavesTheLightUnchanged) {
  Scene scene = make_floor_scene();
  add_sphere(scene, {0.5F, -0.5F, 0.3F}, 0.2F, make_grey_material(0.8F));
  const BakeOptions options = {.maps = {{&find_map("light"), Depth::kFloat}, {&find_map("light-direction")}},
                               .size = {16, 16}};
  EXPECT_EQ(hash_texels(bake(scene, options)[0].maps[0].image),
            hash_texels(bake_map_image(scene, "light", {.size = {16, 16}})));
}

/// A plane whose normals tilt by up to 25 degrees in all directions, in a normal map and as its own.
class BumpyPlane : public testing::TestWithParam<int> {
 protected:
  static constexpr int kSide = 32;

  static Vec3 get_normal(float u, float v) {
    return normalize_or({0.33F * std::sin(2 * kPi * u), 0.33F * std::cos(2 * kPi * v), 1});
  }

  static Scene make_scene(bool has_true_normals) {
    Scene scene;
    Material material = make_grey_material(0.5F);
    if (!has_true_normals) material.normal_texture = TextureRef{};
    scene.images.push_back({"normal", [] {
                              Image image({kSide, kSide}, {3, Depth::kFloat});
                              for (int y = 0; y < kSide; ++y) {
                                for (int x = 0; x < kSide; ++x) {
                                  const auto [r, g, b] = get_normal((x + 0.5F) / kSide, (y + 0.5F) / kSide) * 0.5F +
                                                         Vec3{0.5F, 0.5F, 0.5F};
                                  image.row<Vec4>(y)[x] = {r, g, b, 1};
                                }
                              }
                              return image;
                            }});
    add_patch(scene, "plane", {kSide, kSide}, true, material, [&](float u, float v) {
      return PatchVertex{{u, v - 1, 0}, has_true_normals ? get_normal(u, 1 - v) : Vec3{0, 0, 1}, {u, 1 - v}};
    });
    if (GetParam() == 2) add_quad(scene, {-0.5F, -2, 0}, {0, 3, 0}, {0, 0, 2}, make_grey_material(0.6F));
    if (GetParam() == 3)
      add_quad(scene, {1, -1, 1}, {0, 1, 0}, {1, 0, 0}, {.base_color = {0, 0, 0, 1}, .emissive = {9, 9, 9}});
    return scene;
  }
};

TEST_P(BumpyPlane, IsRelitAsWithItsTrueNormals) {
  const std::array<LightOptions, 4> lights = {
      {{.sky = Sky{{0.3F, 0.3F, 0.3F}}, .lights = {make_sun({0.6F, 0.48F, 0.64F})}},
       {.lights = {make_point_light({-1, 0, 2}), make_point_light({1, 1, 1.5F})}},
       {.sky = Sky{}, .lights = {make_sun({0.6F, 0, 0.8F})}},
       {.sky = Sky{{0.2F, 0.2F, 0.2F}}}}};
  BakeOptions options = {.size = {kSide, kSide}, .light = lights[GetParam()]};
  const Scene scene = make_scene(false);
  const Image light = bake_map_image(scene, "light", options), relief = bake_map_image(scene, "light-relief", options);
  const Image directions = bake_map_image(scene, "light-direction", options, Depth::kUint8);
  options.rays.rays = 2048;
  const Image expected = bake_map_image(make_scene(true), "light", options);
  float max_error = 0, max_flat_error = 0, max_relief_error = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      // The formula of docs/extension.md.
      const Vec3 d = to_rgb(directions.texel(x, y)) * 2 - Vec3{1, 1, 1},
                 n = get_normal((x + 0.5F) / kSide, (y + 0.5F) / kSide);
      const float factor =
          1 - length(d) + length(d) * std::max(0.0F, 1 + dot(d, n - Vec3{0, 0, 1}) / std::max(d.z, 0.04F));
      const float ratio = light.texel(x, y).x / expected.texel(x, y).x;
      max_error = std::max(max_error, std::abs(ratio * factor - 1));
      max_flat_error = std::max(max_flat_error, std::abs(ratio - 1));
      max_relief_error = std::max(max_relief_error, std::abs(relief.texel(x, y).x - factor));
    }
  }
  RecordProperty("max_error", std::to_string(max_error));
  EXPECT_LT(max_error, 0.05F);
  EXPECT_GT(max_flat_error, 0.12F);
  EXPECT_LT(max_relief_error, 0.015F);
}

INSTANTIATE_TEST_SUITE_P(Lights, BumpyPlane, testing::Range(0, 4));

TEST(LightModes, SplitDirectAndBouncedLight) {
  Scene scene = make_floor_scene();
  add_room(scene, {0, -1, 0}, {1, 0, 1}, make_grey_material(0.5F));
  scene.lights = {set_name(make_point_light({0.5F, -0.5F, 0.5F}), "lamp")};
  const auto bake_center = [&](LightMode mode, LightPart part) {
    return bake_map_image(scene, "light",
                          {.size = {16, 16}, .rays = {.rays = 256}, .light = {.part = part, .modes = {{"la*", mode}}}})
        .texel(8, 8)
        .x;
  };
  const float bounced = bake_center(LightMode::kBaked, LightPart::kIndirect);
  EXPECT_GT(bounced, 1);
  EXPECT_NEAR(bake_center(LightMode::kIndirect, LightPart::kAll), bounced, 1e-4F);
  EXPECT_EQ(bake_center(LightMode::kLive, LightPart::kAll), 0);
  EXPECT_THAT(get_error_message([&] { list_lights(scene, {.light = {.modes = {{"sun"}}}}); }),
              AllOf(HasSubstr("\"sun\" matches no light"), HasSubstr("lamp")));
}

TEST(ShadowMask, HasOneLightInEachChannel) {
  Scene scene = make_floor_scene();
  add_quad(scene, {-9, -9, 1}, {9.5F, 0, 0}, {0, 18, 0});  // Covers x < 0.5.
  scene.lights = {set_name(make_sun({0, 0, 1}), "baked"), set_name(make_sun({0.25F, 0, 1}), "a"),
                  set_name(make_sun({-0.28125F, 0, 1}), "b")};
  const Image mask =
      bake_map_image(scene, "shadow-mask",
                     {.size = {16, 16}, .light = {.modes = {{"a", LightMode::kLive}, {"b", LightMode::kIndirect}}}});
  EXPECT_EQ(mask.texel(3, 8), (Vec4{0, 0, 1, 1}));
  EXPECT_EQ(mask.texel(4, 8), (Vec4{1, 0, 1, 1}));
  EXPECT_EQ(mask.texel(12, 8), (Vec4{1, 0.5F, 1, 1}));
  EXPECT_EQ(mask.texel(13, 8), (Vec4{1, 1, 1, 1}));
}

TEST(ShadowMask, SharesAChannelAmongDistantLights) {
  Scene scene = make_floor_scene();
  for (int k = 0; k < 6; ++k)
    scene.lights.push_back(set_name(make_point_light({0.125F + 0.75F * k, -0.5F, 0.2F}), "lamp", 0.35F));
  add_quad(scene, {0.6F, -1, 0.1F}, {1, 0, 0}, {0, 1, 0});
  const Image mask = bake_map_image(scene, "shadow-mask", {.size = {16, 16}});
  EXPECT_EQ(mask.texel(2, 8), (Vec4{1, 1, 1, 1}));
  EXPECT_EQ(mask.texel(14, 8), (Vec4{0, 1, 1, 1}));
  for (SceneLight& light : scene.lights) light.range.reset();
  EXPECT_THAT(get_error_message([&] { bake_map_image(scene, "shadow-mask", {}); }), HasSubstr("overlaps four others"));
}

}  // namespace
}  // namespace texkiln::test
