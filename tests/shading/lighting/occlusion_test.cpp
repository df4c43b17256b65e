#include <pthread.h>

#include "support/lighting_scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace rays;

/// Returns the floor with a long wall along its left edge.
Scene make_wall_scene(float height) {
  Scene scene = make_floor_scene();
  add_quad(scene, {0, -100, 0}, {0, 200, 0}, {0, 0, height});
  return scene;
}

float compute_wall_occlusion(float distance, float height) {
  return 0.5F + 0.5F * distance / std::hypot(distance, height);
}

TEST(Occlusion, DefaultIsDenoisedUnlessRayCountIsGiven) {
  Scene scene = make_floor_scene();
  add_box(scene, {0.4F, -0.6F, 0.05F}, {0.6F, -0.4F, 0.3F});
  const auto hash_ao = [&](const RayOptions& rays) {
    return hash_texels(bake_map_image(scene, "ao", {.size = {32, 32}, .rays = rays}));
  };
  EXPECT_EQ(hash_ao({}), hash_ao({.rays = 64, .denoise = true}));
  EXPECT_EQ(hash_ao({.rays = 64}), hash_ao({.denoise = false}));
  EXPECT_NE(hash_ao({}), hash_ao({.rays = 64}));
}

TEST(Occlusion, UnoccludedPlaneIsOneUnderAnyTransform) {
  for (const float scale : {1e-4F, 1.0F, 1e5F}) {
    for (const float offset : {0.0F, 1000.0F}) {
      Scene scene;
      add_patch(scene, "plane", {1, 1}, true, {}, [&](float u, float v) {
        return PatchVertex{
            (Vec3{0.6F, 0.3F, 0.7F} * u + Vec3{-0.2F, 0.9F, 0.1F} * v + Vec3{offset, offset, 0}) * scale, {}, {u, v}};
      });
      EXPECT_EQ(measure_errors(bake_map_image(scene, "ao", make_ray_test_options()), 1).maximum, 0)
          << scale << " " << offset;
    }
  }
}

TEST(Occlusion, WallMatchesAnalyticSolution) {
  const ErrorStatistics errors = measure_errors(bake_map_image(make_wall_scene(0.5F), "ao", make_ray_test_options()),
                                                [](Vec3 p) { return compute_wall_occlusion(p.x, 0.5F); });
  EXPECT_LT(errors.maximum, 0.025F);
  EXPECT_LT(errors.bias, 0.001F);
}

TEST(Occlusion, DistanceLimitsRayLength) {
  BakeOptions options = make_ray_test_options();
  options.rays.distance = 0.5F;
  // The rays that hit the wall project to a circular segment of the unit disk.
  const ErrorStatistics errors = measure_errors(bake_map_image(make_wall_scene(9), "ao", options), [](Vec3 p) {
    const float x = std::min(1.0F, p.x / 0.5F);
    return 1 - (std::acos(x) - x * std::sqrt(1 - x * x)) / kPi;
  });
  EXPECT_LT(errors.maximum, 0.025F);
  EXPECT_LT(errors.bias, 0.001F);
  options.rays.distance.reset();
  EXPECT_FLOAT_EQ(bake_first_page(make_floor_scene(), "ao", options).choices.distance.value_or(0),
                  std::sqrt(2.0F) / 10);
}

TEST(Occlusion, SphereMatchesAnalyticSolution) {
  Scene scene = make_floor_scene();
  constexpr Vec3 kCenter = {0.5F, -0.5F, 0.4F};
  add_sphere(scene, kCenter, 0.25F);
  const ErrorStatistics errors = measure_errors(bake_map_image(scene, "ao", make_ray_test_options()), [&](Vec3 p) {
    const float distance = length(kCenter - p);
    return 1 - square(0.25F / distance) * kCenter.z / distance;
  });
  EXPECT_LT(errors.maximum, 0.025F);
  EXPECT_LT(errors.bias, 0.002F);
}

TEST(Occlusion, ConvergesFasterThanIndependentSampling) {
  BakeOptions options = make_ray_test_options();
  const auto error_with = [&](int count) {
    options.rays.rays = count;
    return measure_errors(bake_map_image(make_wall_scene(0.5F), "ao", options),
                          [](Vec3 p) { return compute_wall_occlusion(p.x, 0.5F); })
        .mean;
  };
  EXPECT_GT(error_with(16) / error_with(1024), 14);  // Independent sampling gives 8.
}

TEST(Occlusion, BentNormalPointsAwayFromWall) {
  Scene scene = make_floor_scene();
  EXPECT_EQ(get_rgba8(bake_map_image(scene, "bent-normal", make_ray_test_options(), Depth::kUint8), 3, 3),
            (Rgba8{128, 128, 255, 255}));
  add_quad(scene, {0, -300, 0}, {0, 600, 0}, {0, 0, 300});
  // The half hemisphere's mean direction is (2 / (3 pi), 0, 1 / 3).
  EXPECT_LT(
      measure_errors(bake_map_image(scene, "bent-normal", make_ray_test_options()), 0.5F + 1 / std::hypot(2.0F, kPi))
          .mean,
      0.005F);
}

TEST(Occlusion, ThicknessOfASlab) {
  Scene scene = make_floor_scene();
  BakeOptions options = make_ray_test_options();
  options.rays.distance = 1;
  EXPECT_EQ(measure_errors(bake_map_image(scene, "thickness", options), 1).maximum, 0);
  add_quad(scene, {-5, -5, -0.25F}, {0, 10, 0}, {10, 0, 0});
  // The mean of min(1, t / cos) is 2t - t * t.
  EXPECT_LT(measure_errors(bake_map_image(scene, "thickness", options), 0.4375F).maximum, 0.003F);
}

TEST(Occlusion, CurvatureOfFlatConvexAndConcave) {
  BakeOptions options = make_ray_test_options();
  options.rays.curvature_radius = 0.05F;
  EXPECT_EQ(measure_errors(bake_map_image(make_wall_scene(1), "curvature", options), 0.5F).maximum, 0);
  for (const float side : {1.0F, -1.0F}) {
    Scene cap;
    add_patch(cap, "cap", {24, 24}, true, {}, [&](float u, float v) {
      const Vec3 normal = normalize_or({u - 0.5F, v - 0.5F, 1});
      return PatchVertex{
          Vec3{normal.x, normal.y, normal.z * side} * 0.5F, {normal.x * side, normal.y * side, normal.z}, {u, v}};
    });
    EXPECT_NEAR(bake_map_image(cap, "curvature", options).texel(8, 8).x, 0.5F + side * 0.5F * 0.05F / 0.5F, 0.003F);
  }
}

TEST(Occlusion, OccludersAndGroundPlaneOcclude) {
  Scene wall = make_wall_scene(0.5F);
  const std::uint64_t expected_hash = hash_texels(bake_map_image(wall, "ao", make_ray_test_options()));
  BakeOptions options = make_ray_test_options();
  Scene occluder;
  add_quad(occluder, {0, -100, 0}, {0, 200, 0}, {0, 0, 0.5F});
  options.rays.occluders = {std::make_shared<Scene>(occluder)};
  EXPECT_EQ(hash_texels(bake_map_image(make_floor_scene(), "ao", options)), expected_hash);

  options = make_ray_test_options();
  options.rays.ground = true;  // With Y up, the quad is perpendicular to the ground.
  const ErrorStatistics errors = measure_errors(bake_map_image(make_floor_scene(), "ao", options), 0.5F);
  EXPECT_LT(errors.maximum, 0.02F);
  options.rays.up = UpAxis::kZ;
  EXPECT_EQ(measure_errors(bake_map_image(make_floor_scene(), "ao", options), 1).maximum, 0);
}

TEST(Occlusion, UnbakedObjectsOcclude) {
  Scene scene = make_floor_scene();
  add_object(scene, "roof", make_rectangle({-50, -50}, {50, 50}), {}, 0.1F);
  BakeOptions options = make_ray_test_options();
  options.atlas.only = {"first"};
  const BakedPage page = bake_first_page(scene, "ao", options);
  EXPECT_LT(measure_errors(page.maps[0].image, 0).maximum, 0.005F);
  EXPECT_EQ(page.maps[0].unfilled, 0);
}

TEST(Occlusion, AlphaMaskOccludesOnlyWhereOpaque) {
  Scene scene = make_floor_scene();
  Material material = {.alpha_mode = AlphaMode::kMask};
  material.base_color_texture =
      add_texture(scene, {64, 1}, [](int x, int /*y*/) { return x < 32 ? Rgba8{} : Rgba8{9, 9, 9, 255}; });
  add_object(scene, "leaf", make_rectangle({0, 0}, {1, 1}), material, 0.5F);
  BakeOptions options = make_ray_test_options();
  options.atlas.only = {"first"};
  options.light.lights = {make_sun({0, 0, 1})};
  for (const char* map : {"shadow", "light"}) {
    options.light.bounces = 0;
    EXPECT_LT(measure_errors(bake_map_image(scene, map, options), [](Vec3 p) { return p.x < 0.5F ? 1 : 0; }).maximum,
              1e-6F)
        << map;
  }
}

TEST(Occlusion, OpacityMapsMatchTheAlphaTest) {
  for (int variant = 0; variant < 12; ++variant) {
    Scene scene = make_floor_scene();
    Material material = {.alpha_mode = variant % 2 == 0 ? AlphaMode::kMask : AlphaMode::kBlend};
    material.base_color_texture = add_texture(scene, {11, 9}, [](int x, int y) {
      return Rgba8{9, 9, 9, static_cast<std::uint8_t>(std::clamp(600 - 60 * x - 9 * y * y, 0, 255))};
    });
    Sampler& sampler = material.base_color_texture->sampler;
    sampler.wrap_u = static_cast<Wrap>(variant % 3);
    sampler.wrap_v = static_cast<Wrap>((variant + 1) % 3);
    sampler.magnify = variant / 6 == 0 ? Filter::kLinear : Filter::kNearest;
    material.base_color_texture->transform = {{3, 0.5F, -1.3F}, {-0.25F, 3.5F, -1}};
    if (variant % 4 >= 2) material.opacity_texture = material.base_color_texture;
    add_object(scene, "leaf", make_rectangle({0, 0}, {1, 1}), material, 0.2F);
    BakeOptions options = {.size = {16, 16}, .rays = {.rays = 16, .distance = kInfinity}};
    options.atlas.only = {"first"};
    options.light.lights = {make_sun({0, 0, 1})};
    const auto hash_maps = [&] {
      return std::pair(hash_texels(bake_map_image(scene, "ao", options)),
                       hash_texels(bake_map_image(scene, "shadow", options)));
    };
    const auto with_opacity_map = hash_maps();
    // The same alpha from vertex colours has no opacity map.
    scene.mesh.colors.assign(scene.mesh.positions.size(), {1, 1, 1, 2});
    scene.materials.back().base_color.w = 0.5F;
    EXPECT_EQ(hash_maps(), with_opacity_map) << variant;
    scene.materials.back().base_color.w = 0.25F;
    EXPECT_NE(hash_maps(), with_opacity_map) << variant;
  }
}

TEST(Occlusion, BlendedLayersMultiplyTransmittance) {
  Scene scene = make_floor_scene();
  add_quad(scene, {-50, -50, 0.1F}, {100, 0, 0}, {0, 100, 0}, make_color_material({0, 0, 0, 0.25F}));
  EXPECT_LT(measure_errors(bake_map_image(scene, "ao", make_ray_test_options()), 0.75F).mean, 0.02F);
  add_quad(scene, {-50, -50, 0.2F}, {100, 0, 0}, {0, 100, 0}, make_color_material({0, 0, 0, 0.5F}));
  BakeOptions options = make_ray_test_options();
  options.light.lights = {make_sun({0, 0, 1})};
  for (const char* map : {"ao", "shadow"}) {
    const ErrorStatistics errors = measure_errors(bake_map_image(scene, map, options), 0.75F * 0.5F);
    EXPECT_LT(errors.bias, 0.01F) << map;
    EXPECT_LT(errors.maximum, 0.12F) << map;
  }
}

TEST(Occlusion, DegenerateFacesDoNotOcclude) {
  Scene scene = make_floor_scene();
  add_quad(scene, {0, 0, 1}, {1, 0, 0}, {2, 0, 0});
  add_quad(scene, {0, 0, 1}, {kInfinity, 0, 0}, {0, -1, 0});
  EXPECT_EQ(measure_errors(bake_map_image(scene, "ao", make_ray_test_options()), 1).maximum, 0);
}

TEST(Occlusion, BakesOnAThreadWithASmallStack) {
  const auto thread_main = [](void* max_error) -> void* {
    BakeOptions options = make_ray_test_options();
    options.rays.denoise = true;
    run_in_task_arena({.threads = 1}, [&] {
      *static_cast<double*>(max_error) = measure_errors(bake_map_image(make_floor_scene(), "ao", options), 1).maximum;
    });
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  pthread_t thread{};
  double max_error = 1;
  ASSERT_EQ(pthread_create(&thread, &attributes, thread_main, &max_error), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_EQ(max_error, 0);
}

TEST(RayDeterminism, HashIsIndependentOfThreadsSimdAndOtherMaps) {
  Scene scene = make_scene(make_rectangle({0, 0}, {0.4F, 1}), make_grey_material(0.7F));
  add_object(scene, "second", make_rectangle({0.4F, 0}, {1, 1}), {.base_color = {0.9F, 0.2F, 0.1F, 1}});
  add_box(scene, {0.2F, -0.5F, -0.1F}, {0.5F, -0.2F, 0.3F}, {.emissive = {1, 2, 3}});
  add_sphere(scene, {0.7F, -0.7F, 0.2F}, 0.2F, make_grey_material(0.8F));
  add_quad(scene, {0, -1, 0.5F}, {1, 0, 0}, {0, 0.5F, 0}, make_color_material({1, 1, 0, 0.5F}));
  BakeOptions options = {.size = {70, 9}, .rays = {.rays = 12, .denoise = true}};
  options.light = {
      .sky = Sky{}, .lights = {make_sun({1, 1, 2}), make_point_light({0.8F, -0.2F, 0.3F}, 0.1F)}, .sun_degrees = 5};
  for (const char* map : {"light", "ao", "bent-normal", "thickness", "curvature", "shadow"}) {
    options.maps.push_back({&find_map(map), Depth::kFloat});
  }
  const auto hash_with = [&](const Compute& compute) {
    std::uint64_t hash = 0;
    const std::vector<BakedPage> pages = bake(scene, options, compute);
    for (int k = 0; k < 6; ++k) hash = hash * 31 + hash_texels(pages.at(0).maps[k].image);
    return hash;
  };
  constexpr std::uint64_t kGolden = 4158441069645349372U;
  for (const Simd simd : get_supported_simd()) {
    for (const int threads : {1, 2, 7}) EXPECT_EQ(hash_with({threads, simd}), kGolden) << name(simd) << " " << threads;
  }
  options.maps.push_back({&find_map("basecolor")});  // This one splits the batches by material.
  EXPECT_EQ(hash_with({}), kGolden);
  options.rays.seed = 1;
  EXPECT_NE(hash_with({}), kGolden);
}

}  // namespace
}  // namespace texkiln::test
