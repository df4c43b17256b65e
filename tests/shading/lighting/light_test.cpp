
#include "support/lighting_scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace rays;

float compute_falloff(Vec3 light, Vec3 point) {
  return light.z / (length(light - point) * dot(light - point, light - point));
}

/// Returns the mean of `function` over the 16 points that a bake takes in a texel of a 16x16 image.
std::function<float(Vec3)> average_over_texel(const std::function<float(Vec3)>& function) {
  return [function](Vec3 center) {
    float sum = 0;
    for (int k = 0; k < 16; ++k) sum += function(center + Vec3{k - 7.5F, 7.5F - (7 * k + 3) % 16, 0} / (16 * 16));
    return sum / 16;
  };
}

BakeOptions make_light_options(const std::vector<SceneLight>& lights) {
  BakeOptions options = make_ray_test_options();
  options.light.lights = lights;
  return options;
}

TEST(PathTracer, DefaultsToWhiteEnvironment) {
  const BakedPage page = bake_first_page(make_floor_scene(), "light", make_ray_test_options());
  EXPECT_EQ(measure_errors(page.maps[0].image, 1).maximum, 0);
  EXPECT_TRUE(page.choices.white_sky);
  const BakedPage sunlit = bake_first_page(make_floor_scene(), "light", make_light_options({make_sun({0, 3, 4}, 10)}));
  EXPECT_LT(measure_errors(sunlit.maps[0].image, 10 * 0.8F / kPi).maximum, 1e-5F);
  EXPECT_FALSE(sunlit.choices.white_sky);
}

TEST(PathTracer, PointLightHasInverseSquareFalloff) {
  constexpr Vec3 kLightPosition = {0.3F, -0.4F, 0.5F};
  const Image image =
      bake_map_image(make_floor_scene(), "light", make_light_options({make_point_light(kLightPosition)}));
  EXPECT_LT(
      measure_errors(image, average_over_texel([&](Vec3 p) { return compute_falloff(kLightPosition, p); })).maximum,
      2e-4F);
}

TEST(PathTracer, SpotLightAppliesConeAndRangeAttenuation) {
  Scene scene = make_floor_scene();
  constexpr Vec3 kLightPosition = {0.5F, -0.5F, 0.5F};
  scene.lights = {{SceneLight::Kind::kSpot, {kPi, kPi, kPi}, kLightPosition, {0, 0, -1}, 1.0F, 0.3, 0.6}};
  const auto expected = [&](Vec3 p) {
    const float distance = length(kLightPosition - p);
    const float cone = std::clamp((0.5F / distance - std::cos(0.6F)) / (std::cos(0.3F) - std::cos(0.6F)), 0.0F, 1.0F);
    return compute_falloff(kLightPosition, p) * cone * cone * (1 - square(square(distance)));
  };
  EXPECT_LT(
      measure_errors(bake_map_image(scene, "light", make_ray_test_options()), average_over_texel(expected)).maximum,
      5e-4F);
}

TEST(PathTracer, FurnaceMatchesGeometricSeries) {
  const Material emissive = {.base_color = {0.5F, 0.5F, 0.5F, 1}, .emissive = {1, 1, 1}};
  Scene scene = make_floor_scene(emissive);
  add_room(scene, {0, -1, 0}, {1, 0, 1}, emissive);
  BakeOptions options = make_ray_test_options();
  for (const auto& [bounces, part, expected] : {std::tuple{0, LightPart::kAll, 1.0F},
                                                {3, LightPart::kAll, 1.875F},
                                                {3, LightPart::kDirect, 1.0F},
                                                {3, LightPart::kIndirect, 0.875F},
                                                {30, LightPart::kAll, 2.0F}}) {
    options.light = {.bounces = bounces, .part = part};
    const ErrorStatistics errors = measure_errors(bake_map_image(scene, "light", options), expected);
    EXPECT_LT(errors.bias, 0.005F) << expected;
    EXPECT_LT(errors.mean, 0.03F) << expected;
  }
}

TEST(PathTracer, WhiteFurnaceConservesEnergy) {
  Scene scene = make_floor_scene(make_grey_material(1));
  add_sphere(scene, {0.5F, -0.5F, 0.3F}, 0.25F, make_grey_material(1));
  BakeOptions options = make_ray_test_options();
  options.light.bounces = kMaxBounces;
  EXPECT_LT(measure_errors(bake_map_image(scene, "light", options), 1).maximum, 1e-6F);
}

TEST(PathTracer, EmissiveSphereMatchesPointLight) {
  Scene scene = make_floor_scene(make_grey_material(0));
  constexpr Vec3 kCenter = {0.5F, -0.5F, 1};
  add_sphere(scene, kCenter, 0.05F, {.base_color = {0, 0, 0, 1}, .emissive = {400, 400, 400}});
  const ErrorStatistics errors = measure_errors(bake_map_image(scene, "light", make_ray_test_options()),
                                                [&](Vec3 p) { return compute_falloff(kCenter, p); });
  EXPECT_LT(errors.bias, 0.005F);
  EXPECT_LT(errors.mean, 0.015F);
}

TEST(PathTracer, BouncesUseTextureAndVertexAlbedo) {
  // The sun is tangent to the floor and perpendicular to a wall that covers half its hemisphere.
  Scene scene = make_floor_scene(make_grey_material(0));
  Material wall;
  wall.base_color_texture = add_texture(scene, {2, 2}, [](int, int) { return Rgba8{255, 128, 0, 255}; });
  add_patch(scene, "wall", {1, 1}, true, wall,
            [](float a, float b) { return PatchVertex{{0, 600 * a - 300, 300 * b}}; });
  BakeOptions options = make_light_options({make_sun({1, 0, 0})});
  options.atlas.only = {"first"};
  const auto expect_light = [&](Vec3 expected) {
    const Vec4 light = bake_map_image(scene, "light", options).texel(4, 8);
    EXPECT_LT(length(Vec3{light.x, light.y, light.z} - expected), 0.012F)
        << light.x << " " << light.y << " " << light.z;
  };
  expect_light({0.5F, 0.5F * 0.2159F, 0});
  scene.mesh.colors.assign(scene.mesh.positions.size(), {0.5F, 1, 0.25F, 1});
  expect_light({0.25F, 0.5F * 0.2159F, 0});
  scene.materials[1] = make_grey_material(0.5F);
  expect_light({0.125F, 0.25F, 0.0625F});
}

TEST(PathTracer, SunAngleProducesPenumbra) {
  Scene scene = make_floor_scene();
  add_quad(scene, {0.5F, -5, 1}, {5, 0, 0}, {0, 10, 0});
  BakeOptions options = make_light_options({make_sun({0, 0, 1})});
  options.light.sun_degrees = 30;
  options.rays.rays = 1024;  // They sample the texel as well as the sun.
  const auto expected = [](Vec3 p) {
    const float x = std::clamp((p.x - 0.5F) / std::tan(kPi / 12), -1.0F, 1.0F);
    return (std::acos(x) - x * std::sqrt(1 - x * x)) / kPi;
  };
  EXPECT_LT(measure_errors(bake_map_image(scene, "shadow", options), expected).maximum, 0.025F);
}

TEST(PathTracer, EnvironmentImportanceSamplingHasLowVariance) {
  constexpr int kRowCount = 128, kSunRow = 40;
  const auto environment_map = std::make_shared<Image>(Size{2 * kRowCount, kRowCount}, TexelFormat{1, Depth::kFloat});
  for (int y = 0; y < kRowCount; ++y) std::fill_n(environment_map->row<float>(y), 2 * kRowCount, 0.25F);
  environment_map->row<float>(kSunRow)[192] += 5000;  // A quarter turn from +X towards +Z.
  const float angle = kPi * (kSunRow + 0.5F) / kRowCount, solid_angle = square(kPi / kRowCount) * std::sin(angle);
  BakeOptions options = make_ray_test_options();
  options.light.sky = {{2, 2, 2}, environment_map};
  const auto error = [&](float cosine) {
    return measure_errors(bake_map_image(make_floor_scene(), "light", options),
                          2 * (0.25F + 5000 * solid_angle * cosine / kPi));
  };
  EXPECT_LT(error(std::sin(angle)).bias, 0.003F);
  EXPECT_LT(error(std::sin(angle)).maximum, 0.03F);
  options.rays.up = UpAxis::kZ;
  EXPECT_LT(error(std::cos(angle)).bias, 0.003F);
}

TEST(LightLeaks, ClosedRoomIsBlackIncludingCorners) {
  for (const float shift : {0.5F, 0.75F}) {
    for (const int samples : {1, 4}) {
      const Vec2 low = {(1 + shift) / 16, (1 + shift) / 16}, high = {(13 + shift) / 16, (13 + shift) / 16};
      Scene scene = make_scene(make_rectangle(low, high), make_grey_material(0.9F));
      add_room(scene, {low.x, -high.y, 0}, {high.x, -low.y, 1}, make_grey_material(0.9F));
      BakeOptions options = make_light_options({make_sun({1, 2, 3})});
      options.light.sky = Sky{}, options.samples = samples, options.background = {1};
      const BakedPage page = bake_first_page(scene, "light", options);
      EXPECT_EQ(measure_errors(page.maps[0].image, 0).maximum, 0) << shift;
      EXPECT_EQ(page.maps[0].unfilled, 0);
    }
  }
}

TEST(LightLeaks, NoLeakUnderWall) {
  for (const bool denoise : {false, true}) {
    Scene scene = make_floor_scene();
    add_box(scene, {6.0F / 16, -1.1F, -0.1F}, {9.0F / 16, 0.1F, 1.1F}, make_grey_material(0.5F));
    add_room(scene, {8.0F / 16, -1, 0}, {1, 0, 1}, make_grey_material(0.5F));
    BakeOptions options = make_light_options({make_sun({-1, 0, 1})});
    options.rays.denoise = denoise;
    const Image image = bake_map_image(scene, "light", options);
    for (int y = 0; y < 16; ++y) {
      // A bilinear fetch at the base of the wall extends one texel under it, on either side.
      for (int x = 0; x <= 6; ++x) EXPECT_GT(image.texel(x, y).x, 0.707F) << x << " " << y;
      for (int x = 8; x < 16; ++x) EXPECT_EQ(image.texel(x, y).x, 0) << x << " " << y;
    }
  }
}

TEST(LightLeaks, OpenEnclosureIsNotTreatedAsSolid) {
  Scene scene = make_floor_scene();
  const Vec3 corner = {0.125F, -0.875F, 0}, x = {0.75F, 0, 0}, y = {0, 0.75F, 0}, z = {0, 0, 0.5F};
  add_quad(scene, corner + z, x, y), add_quad(scene, corner, z, y), add_quad(scene, corner + x, y, z),
      add_quad(scene, corner + y, z, x);
  const Image image =
      bake_map_image(scene, "light", make_light_options({make_point_light({8.5F / 16, -5.5F / 16, 0.25F})}));
  const auto expected = average_over_texel([](Vec3 p) { return compute_falloff({0, 0, 0.25F}, p); });
  EXPECT_NEAR(image.texel(8, 5).x, expected({}), 0.1);
  EXPECT_EQ(image.texel(2, 5).x, 0) << "a texture fetch from outside the wall must not include the light";
}

TEST(LightLeaks, SmoothCylinderHasNoTerminatorArtifact) {
  const auto make_cylinder = [](bool smooth) {
    Scene scene;
    add_patch(scene, "cylinder", {8, 1}, true, make_grey_material(0), [&](float u, float v) {
      const Vec2 azimuth = sample_unit_circle(u == 1 ? 0 : u);
      return PatchVertex{{azimuth.x, azimuth.y, v}, smooth ? Vec3{azimuth.x, azimuth.y, 0} : Vec3{}, {u, v}};
    });
    return scene;
  };
  for (const Vec3 to_light : {Vec3{1, 0, 0}, normalize_or({1, 0.2F, 0}), normalize_or({1, 0.6F, 0})}) {
    BakeOptions options = make_light_options({make_sun(to_light)});
    options.size = {256, 2}, options.light.bounces = 0;
    for (const bool smooth : {true, false}) {
      const Image normals = bake_map_image(make_cylinder(smooth), "world-normal", {.size = {16 * 256, 2}});
      const auto expected = [&](Vec3 p) {
        float sum = 0;
        for (int k = 0; k < 16; ++k) {
          const Vec4 n = normals.texel(16 * static_cast<int>(p.x * 256) + k, 0);
          sum += std::max(0.0F, dot({2 * n.x - 1, 2 * n.y - 1, 2 * n.z - 1}, to_light));
        }
        return sum / 16;
      };
      EXPECT_LT(measure_errors(bake_map_image(make_cylinder(smooth), "light", options), expected).maximum, 1e-4F)
          << smooth;
    }
  }
}

TEST(Denoising, ReducesErrorWithoutBias) {
  Scene scene = make_floor_scene();
  add_sphere(scene, {0.5F, -0.5F, 0.4F}, 0.25F);
  BakeOptions options = {.size = {64, 64}, .rays = {.rays = 16, .distance = kInfinity}};
  const auto expected = [](Vec3 p) {
    return 1 - square(0.25F) * 0.4F / std::pow(length(Vec3{0.5F, -0.5F, 0.4F} - p), 3.0F);
  };
  const ErrorStatistics noisy = measure_errors(bake_map_image(scene, "ao", options), expected);
  options.rays.denoise = true;
  const ErrorStatistics denoised = measure_errors(bake_map_image(scene, "ao", options), expected);
  EXPECT_LT(denoised.mean, noisy.mean / 4);
  EXPECT_LT(denoised.bias, 0.003F);
}

TEST(Denoising, PreservesHardShadowsAndFalloff) {
  Scene scene = make_floor_scene();
  add_sphere(scene, {0.5F, -0.5F, 0.3F}, 0.1F);
  BakeOptions options = make_light_options({make_point_light({0.4F, -0.4F, 1})});
  options.size = {64, 64}, options.light.bounces = 0;
  const Image exact = bake_map_image(scene, "light", options);
  options.rays.denoise = true;
  EXPECT_LT(measure_errors(bake_map_image(scene, "light", options), exact).maximum, 0.01F);
}

TEST(Denoising, DoesNotMixDistantCharts) {
  Scene scene = make_scene(make_rectangle({0, 0}, {7.0F / 16, 1}));
  add_object(scene, "dark", make_rectangle({9.0F / 16, 0}, {1, 1}), {}, -50);
  add_room(scene, {9.0F / 16, -1, -50}, {1, 0, -49}, make_grey_material(0));
  BakeOptions options = make_ray_test_options();
  options.light.sky = Sky{{10, 10, 10}}, options.rays.denoise = true;
  EXPECT_EQ(measure_errors(bake_map_image(scene, "light", options), [](Vec3 p) { return p.x < 0.5F ? 10 : 0; }).maximum,
            0);
}

TEST(Denoising, DoesNotFilterThroughThinWall) {
  Scene scene = make_floor_scene(make_grey_material(0));
  add_room(scene, {0.5F, -1, 0}, {1, 0, 0.2F}, make_grey_material(0));
  BakeOptions options = {.size = {32, 32}, .rays = {.rays = 8, .denoise = true}};
  const Image image = bake_map_image(scene, "light", options);
  for (int y = 0; y < 32; ++y) EXPECT_EQ(image.texel(16, y).x, 0);
  for (int y = 4; y < 28; ++y) EXPECT_GT(image.texel(15, y).x, 0.47F);
}

TEST(Denoising, FiltersAcrossSeams) {
  // Each column of the floor is a UV chart, and adjacent columns are far apart in the atlas.
  Scene scene;
  for (int k = 0; k < 32; ++k) {
    add_patch(scene, "strip", {1, 1}, true, {},
              [&](float a, float b) { return PatchVertex{{(k + a) / 32, b - 1, 0}, {}, {(k * 13 % 32 + a) / 32, b}}; });
  }
  Scene single_chart = make_floor_scene();
  const auto measure_noise = [](Scene& floor) {
    add_quad(floor, {-1, -300, 0}, {0, 600, 0}, {0, 0, 600});
    return measure_errors(
               bake_map_image(floor, "ao",
                              {.size = {32, 32}, .rays = {.rays = 8, .distance = kInfinity, .denoise = true}}),
               0.5F)
        .maximum;
  };
  EXPECT_LT(measure_noise(scene), 0.025F);
  EXPECT_LT(measure_noise(single_chart), 0.025F);
}

TEST(LightEncodings, AppliesExposureFirstAndCountsClipping) {
  Scene scene = make_floor_scene();
  BakeOptions options = make_ray_test_options();
  options.light = {.sky = Sky{{0.125F, 0.5F, 1.5F}}, .exposure = 1};
  const auto bake_encoded = [&](LightEncoding encoding) {
    options.maps = {{&get_light_map(encoding), Depth::kUint8}};
    return std::move(bake(scene, options).at(0).maps[0]);
  };
  const BakedMap linear = bake_encoded(LightEncoding::kLinear), rgbm = bake_encoded(LightEncoding::kRgbm),
                 dual = bake_encoded(LightEncoding::kDual);
  EXPECT_EQ(get_rgba8(linear.image, 5, 5), (Rgba8{137, 255, 255, 255}));
  EXPECT_EQ(get_rgba8(rgbm.image, 5, 5), (Rgba8{21, 85, 254, 96}));
  EXPECT_EQ(get_rgba8(dual.image, 5, 5), (Rgba8{68, 128, 206, 255}));
  EXPECT_EQ(linear.clipped, 256);
  EXPECT_EQ(rgbm.clipped + dual.clipped, 0);
  options.light.exposure = 2;
  EXPECT_EQ(bake_encoded(LightEncoding::kRgbm).clipped, 0);
  EXPECT_EQ(bake_encoded(LightEncoding::kDual).clipped, 256);

  add_quad(scene, {0, -300, 0}, {0, 600, 0}, {0, 0, 300});
  EXPECT_NEAR(bake_encoded(LightEncoding::kDual).image.texel(5, 5).w, 0.5F, 0.015F);
}

}  // namespace
}  // namespace texkiln::test
