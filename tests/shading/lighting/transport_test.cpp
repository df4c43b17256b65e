// Each test has an analytic answer, and uses the default ray counts and denoising unless it says otherwise.
#include "support/files.h"
#include "support/lighting_scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using namespace rays;

BakeOptions make_options(const std::vector<SceneLight>& lights = {}, int size = 16) {
  return {.size = {size, size}, .light = {.lights = lights}};
}

Vec3 bake_center_light(const Scene& scene, const BakeOptions& options) {
  return to_rgb(bake_map_image(scene, "light", options).texel(options.size.width / 2, options.size.height / 2));
}

/// Adds a sheet at `height` that covers practically all of the floor's hemisphere, and faces it.
void add_ceiling(Scene& scene, float height, const Material& material) {
  add_quad(scene, {-300, -300, height}, {0, 600, 0}, {600, 0, 0}, material);
}

/// Returns the form factor from `point` on the floor to a small horizontal patch.
float compute_form_factor(Vec3 point, Vec3 patch_center, float area) {
  return area * square(patch_center.z / dot(patch_center - point, patch_center - point)) / kPi;
}

/// Returns the largest and the mean relative error.
ErrorStatistics measure_relative_errors(Image image, const std::function<float(Vec3)>& expected) {
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x)
      image.row<Vec4>(y)[x].x /= expected({(x + 0.5F) / image.width(), -(y + 0.5F) / image.height(), 0});
  }
  return measure_errors(image, 1);
}

TEST(Transmission, TintsSunAndSky) {
  Scene scene = make_floor_scene(make_grey_material(0));
  add_ceiling(scene, 1, {.base_color = {1, 0.5F, 0.25F, 1}, .metallic = 0, .transmission = 1});
  for (const BakeOptions& options : {make_options({make_sun({0, 0, 1})}), make_options()})
    EXPECT_LT(length(bake_center_light(scene, options) - Vec3{1, 0.5F, 0.25F}), 1e-3F);
}

TEST(Transmission, FollowsFactorTextureAndMetalness) {
  Scene scene = make_floor_scene(make_grey_material(0));
  Material glass = {.metallic = 0.5F, .transmission = 0.5F};
  glass.transmission_texture = {add_texture(scene, {1, 1}, [](int, int) { return Rgba8{51, 0, 0, 255}; })};
  add_patch(scene, "glass", {1, 1}, true, glass,
            [](float a, float b) { return PatchVertex{{8 * a - 4, 8 * b - 4, 1}}; });
  BakeOptions options = make_options({make_sun({0, 0, 1})});
  options.atlas.only = {"first"};
  EXPECT_NEAR(bake_center_light(scene, options).x, 0.5F * 0.5F * 0.2F, 1e-5F);
}

TEST(ShadowCasters, BackdropCastsNoShadowAndEmitsNothing) {
  Scene scene = make_floor_scene();
  const Material unlit = {.emissive = {5, 5, 5}, .unlit = true};
  add_room(scene, {-50, -50, -50}, {50, 50, 50}, unlit);
  EXPECT_EQ(measure_errors(bake_map_image(scene, "light", make_options()), 1).maximum, 0);
  add_quad(scene, {0.25F, -0.75F, 0.25F}, {0.5F, 0, 0}, {0, 0.5F, 0}, {.base_color = {0, 0, 0, 1}, .unlit = true});
  EXPECT_EQ(bake_center_light(scene, make_options({make_sun({0, 0, 1})})).x, 0) << "an unlit prop casts a shadow";
}

TEST(ShadowCasters, NoShadowMatchesObjectNames) {
  Scene scene = make_floor_scene();
  add_ceiling(scene, 0.5F, make_grey_material(0));
  BakeOptions options = make_options();
  options.rays = {.distance = kInfinity, .no_shadow = {"qu*"}};
  for (const char* map : {"light", "ao", "shadow"})
    EXPECT_EQ(measure_errors(bake_map_image(scene, map, options), 1).maximum, 0) << map;
  options.rays.no_shadow = {"absent"};
  EXPECT_THAT(get_error_message([&] { bake_map_image(scene, "light", options); }), HasSubstr("matches no object"));
}

TEST(ShadowCasters, FixturePassesItsLightButRoomDoesNot) {
  constexpr Vec3 kLamp = {8.5F / 16, -8.5F / 16, 1};
  Scene scene = make_floor_scene(make_grey_material(0));
  add_sphere(scene, kLamp, 0.03F);
  add_sphere(scene, kLamp, 0.1F);
  EXPECT_NEAR(bake_center_light(scene, make_options({make_point_light(kLamp)})).x, 1, 0.002F);
  add_sphere(scene, kLamp, 0.7F);
  EXPECT_EQ(bake_center_light(scene, make_options({make_point_light(kLamp)})).x, 0);
}

TEST(DoubleSided, SheetGetsTheSideThatItsLampLights) {
  const Material material = {.base_color = {0, 0, 0, 1}, .double_sided = true};
  Scene scene = make_floor_scene(material);
  const BakeOptions below = make_options({make_point_light({8.5F / 16, -8.5F / 16, -1})});
  EXPECT_NEAR(bake_center_light(scene, below).x, 1, 0.002F);
  scene.materials[0].double_sided = false;
  EXPECT_EQ(bake_center_light(scene, below).x, 0);
}

TEST(DoubleSided, SkyNeverFlipsADarkRoom) {
  const Material material = {.base_color = {0.5F, 0.5F, 0.5F, 1}, .double_sided = true};
  Scene scene = make_floor_scene(material);
  add_room(scene, {0, -1, 0}, {1, 0, 1}, material);
  BakeOptions options = make_options({make_sun({0, 1, -1})});
  options.light.sky = Sky{};
  EXPECT_EQ(measure_errors(bake_map_image(scene, "light", options), 0).maximum, 0);
}

TEST(DoubleSided, BacklitCardAveragesBothSides) {
  EXPECT_NEAR(bake_center_light(make_floor_scene({.double_sided = true}), make_options({make_sun({0, 0, -1})})).x, 0.5F,
              1e-5F);
}

TEST(DoubleSided, BentNormalsSeeBehindTheFace) {
  for (const bool double_sided : {false, true}) {
    Scene scene = make_floor_scene({.base_color = {0, 0, 0, 1}, .double_sided = double_sided});
    std::ranges::fill(scene.mesh.normals, Vec3{0, 0.96F, 0.28F});
    EXPECT_NEAR(bake_center_light(scene, make_options()).x, 1, 1e-5F);
    EXPECT_NEAR(bake_center_light(scene, make_options({make_sun({0, 0.8F, -0.6F})})).x, double_sided ? 0.6F : 0, 1e-5F);
  }
}

TEST(SmallSources, BrightSpotInEmissiveTexture) {
  Scene scene = make_floor_scene(make_grey_material(0));
  Material material = {.base_color = {0, 0, 0, 1}, .emissive = {1000, 1000, 1000}};
  material.emissive_texture = add_texture(
      scene, {128, 128}, [](int x, int y) { return x == 32 && y == 64 ? Rgba8{255, 255, 255, 255} : Rgba8{}; });
  add_patch(scene, "screen", {1, 1}, true, material,
            [](float a, float b) { return PatchVertex{{a, -b, 1}, {}, {a, b}}; });
  BakeOptions options = make_options({}, 64);
  options.atlas.only = {"first"};
  const auto expected = [](Vec3 p) {
    return 1000 * compute_form_factor(p, {32.5F / 128, -64.5F / 128, 1}, 1.0F / 128 / 128);
  };
  EXPECT_LT(measure_relative_errors(bake_map_image(scene, "light", options), expected).mean, 0.01F);
}

TEST(SmallSources, LampNearCeiling) {
  // The ceiling reflects 0.8 of half the flux, from nearly one point.
  constexpr Vec3 kLamp = {0.5F, -0.5F, 2};
  Scene scene = make_floor_scene(make_grey_material(0));
  add_quad(scene, {-5, -5, 2.002F}, {0, 10, 0}, {10, 0, 0}, make_grey_material(0.8F));
  BakeOptions options = make_options({make_point_light(kLamp)});
  options.light.part = LightPart::kIndirect;
  const ErrorStatistics errors = measure_relative_errors(
      bake_map_image(scene, "light", options), [&](Vec3 p) { return compute_form_factor(p, kLamp, 0.8F * 2 * kPi); });
  EXPECT_LT(errors.maximum, 0.06F);
  EXPECT_LT(errors.bias, 0.02F);
}

TEST(SmallSources, SmallOpeningToTheSky) {
  constexpr float kSide = 0.08F;
  Scene scene = make_floor_scene(make_grey_material(0));
  for (const Vec2 axis : {Vec2{1, 0}, {0, 1}, {-1, 0}, {0, -1}}) {
    const Vec3 along = {axis.x, axis.y, 0}, across = {-axis.y, axis.x, 0};
    add_quad(scene, Vec3{0.5F, -0.5F, 1} + (along - across) * (kSide / 2), across * 3000, along * 3000);
  }
  const ErrorStatistics errors =
      measure_relative_errors(bake_map_image(scene, "light", make_options({}, 32)),
                              [](Vec3 p) { return compute_form_factor(p, {0.5F, -0.5F, 1}, kSide * kSide); });
  EXPECT_LT(errors.mean, 0.03F);
  EXPECT_LT(errors.maximum, 0.15F);
}

TEST(SmallSources, ManyLampsSumToTheirFalloffs) {
  std::vector<SceneLight> lamps;
  for (int y = 0; y < 10; ++y) {
    for (int x = 0; x < 20; ++x)
      lamps.push_back(make_point_light({0.5F * x - 5, 0.5F * y - 3, 0.5F}, 1 + (x + 20 * y) % 3));
  }
  const auto expected = [&](Vec3 p) {
    float sum = 0;
    for (const SceneLight& lamp : lamps)
      sum += lamp.intensity.x / kPi * 0.5F / std::pow(length(lamp.position - p), 3.0F);
    return sum;
  };
  const ErrorStatistics errors =
      measure_relative_errors(bake_map_image(make_floor_scene(), "light", make_options(lamps, 32)), expected);
  EXPECT_LT(errors.mean, 0.01F);
  EXPECT_LT(errors.bias, 0.003F);
}

TEST(Energy, BouncesConvergeInABrightRoom) {
  const Material material = {.base_color = {0.9F, 0.9F, 0.9F, 1}, .emissive = {1, 1, 1}};
  Scene scene = make_floor_scene(material);
  add_room(scene, {0, -1, 0}, {1, 0, 1}, material);
  EXPECT_LT(measure_errors(bake_map_image(scene, "light", make_options()), 10).bias, 0.1F);
}

TEST(Energy, MissingMaterialBouncesAsGrey) {
  Scene scene = make_floor_scene(make_grey_material(0));
  add_quad(scene, {-1, -300, 0}, {0, 600, 0}, {0, 0, 600}, {.is_default = true});
  EXPECT_LT(measure_errors(bake_map_image(scene, "light", make_options({make_sun({1, 0, 0})})), 0.25F).bias, 0.003F);
}

TEST(Energy, IndicatorLampKeepsTheDefaultSky) {
  Scene scene = make_floor_scene();
  add_quad(scene, {0.5F, -0.5F, 0.5F}, {0, 0.01F, 0}, {0.01F, 0, 0}, {.emissive = {1, 0, 0}});
  EXPECT_TRUE(bake_first_page(scene, "light", make_options()).choices.white_sky);
  scene.materials.back().emissive = {5000, 0, 0};
  EXPECT_FALSE(bake_first_page(scene, "light", make_options()).choices.white_sky);
}

TEST(Energy, SmoothMetalIsAMirror) {
  // A wall fills half the hemisphere. A mirror shows the sky there; a Lambertian wall sees half sky, half black ground.
  for (const auto& [metallic, expected] : {std::pair{1.0F, 1.0F}, {0.0F, 0.75F}}) {
    Scene scene = make_floor_scene(make_grey_material(0));
    add_ceiling(scene, -0.001F, make_grey_material(0));
    add_quad(scene, {-0.1F, -100, 0}, {0, 200, 0}, {0, 0, 100}, {.metallic = metallic, .roughness = 0});
    EXPECT_LT(measure_errors(bake_map_image(scene, "light", make_options()), expected).bias, 0.01F) << metallic;
  }
}

TEST(Edges, ShadowEdgeHoldsTheLitFraction) {
  Scene scene = make_floor_scene();
  add_quad(scene, {8.25F / 16, -5, 1}, {5, 0, 0}, {0, 10, 0});
  for (const char* map : {"light", "shadow"}) {
    const auto expected = [](Vec3 p) { return std::clamp(8.75F - p.x * 16, 0.0F, 1.0F); };
    EXPECT_LT(measure_errors(bake_map_image(scene, map, make_options({make_sun({0, 0, 1})})), expected).maximum, 1e-5F)
        << map;
  }
}

TEST(Edges, TexelOnAFoldAveragesBothFaces) {
  // A roof whose ridge, x = 0.5, runs through the texels at a slant.
  const auto get_uv = [](float x, float y) { return Vec2{0.25F + 0.5F * x + 0.125F * y - 0.05F, y}; };
  Scene scene;
  add_patch(scene, "roof", {2, 1}, true, make_grey_material(0),
            [&](float x, float y) { return PatchVertex{{x, y, -0.75F * std::abs(x - 0.5F)}, {}, get_uv(x, y)}; });
  const Image light = bake_map_image(scene, "light", make_options({make_sun({0.6F, 0, 0.8F})}));
  float error_sum = 0;
  for (int row = 0; row < 16; ++row) {
    const float ridge = 16 * get_uv(0.5F, (row + 0.5F) / 16).x;
    for (int column = 6; column < 11; ++column) {
      const float right_fraction = (light.texel(column, row).x - 0.28F) / (1 - 0.28F);
      const float error = right_fraction - std::clamp(column + 1 - ridge, 0.0F, 1.0F);
      // A texel has 16 sample points. Rounding costs half of one, and the slant can move another across the ridge.
      EXPECT_LE(std::abs(error), 1.5F / 16);
      error_sum += error;
    }
  }
  EXPECT_LT(std::abs(error_sum) / 16, 0.02F);
}

TEST(Edges, RugLeavesNoDarkOutline) {
  Scene scene = make_floor_scene();
  add_quad(scene, {4.3F / 16, -2, 0.002F}, {2, 0, 0}, {0, 3, 0});
  const Image image = bake_map_image(scene, "light", make_options());
  for (int x = 0; x <= 5; ++x) EXPECT_GT(image.texel(x, 8).x, 0.85F) << x;
  EXPECT_LT(image.texel(10, 8).x, 0.01F);
}

TEST(Edges, TexelUnderAThinWallTakesOneSide) {
  for (const float wall : {8.25F, 8.75F}) {
    Scene scene = make_floor_scene(make_grey_material(0));
    add_room(scene, {wall / 16, -1.5F, -0.1F}, {1.5F, 0.5F, 1}, make_grey_material(0));
    add_ceiling(scene, -0.05F, make_grey_material(0));
    const Image image = bake_map_image(scene, "light", make_options({make_sun({-3, 0, 4})}));
    EXPECT_NEAR(image.texel(8, 8).x, wall > 8.5F ? 0.8F : 0, 1e-5F) << wall;
  }
}

TEST(Edges, SeamIsStitchedAcrossMaterials) {
  Scene scene;
  for (const float left : {0.0F, 0.5F}) {
    add_patch(scene, "half", {1, 1}, true, make_grey_material(left), [&](float a, float b) {
      return PatchVertex{
          {left + a / 2, b - 1, 0}, {}, {0.05F + left + 0.4F * a, 0.1F + left / 9 + (0.8F - left / 2) * b}};
    });
  }
  BakeOptions options = make_options({make_point_light({0.4F, -0.5F, 0.2F})}, 32);
  options.maps = {{&find_map("light"), Depth::kFloat}};
  const auto measure_step = [&](bool stitch) {
    options.stitch = stitch;
    const BakePlan plan = plan_bake(scene, options);
    Image image = bake_map_image(scene, "light", options);
    const StitchPage page = {0, plan.pages.at(0).canvas, &image};
    return seam_step(find_seams(scene, plan.atlas, {}, true), {&page, 1});
  };
  EXPECT_LT(measure_step(true), measure_step(false) / 4);
}

Scene make_furnished_room() {
  Scene scene = make_floor_scene(make_grey_material(0.7F));
  add_room(scene, {0, -1, 0}, {1, 0, 0.6F}, make_grey_material(0.7F));
  add_box(scene, {0.5F, -0.7F, 0.1F}, {0.7F, -0.4F, 0.3F}, make_grey_material(0.7F));
  return scene;
}

TEST(RadianceCache, AgreesWithBruteForce) {
  BakeOptions options = make_options({make_point_light({0.3F, -0.3F, 0.45F}, 0.3F)});
  options.rays.rays = 1024;
  const Image cached = bake_map_image(make_furnished_room(), "light", options);
  options.light.bounces = kMaxBounces;
  const Image reference = bake_map_image(make_furnished_room(), "light", options);
  const float mean = measure_errors(reference, 0.0F).mean;
  EXPECT_LT(measure_errors(cached, reference).bias, 0.005F * mean);
  EXPECT_LT(measure_errors(cached, reference).mean, 0.025F * mean);
}

TEST(RadianceCache, DoesNotLeakUnderWalls) {
  // The ground passes under the walls of a closed room, and is in bright sunlight outside it.
  Scene scene = make_floor_scene();
  add_room(scene, {0.26F, -0.74F, -0.1F}, {0.74F, -0.26F, 0.5F}, make_grey_material(0.8F));
  const Image image = bake_map_image(scene, "light", make_options({make_sun({1, 1, 2}, 1000)}, 32));
  for (int y = 9; y < 23; ++y) {
    for (int x = 9; x < 23; ++x) EXPECT_EQ(image.texel(x, y).x, 0) << x << " " << y;
  }
}

TEST(Denoising, ErrorKeepsFallingWithRays) {
  Scene scene = make_floor_scene(make_grey_material(0));
  add_sphere(scene, {0.5F, -0.5F, 0.12F}, 0.1F);
  // The tessellated sphere is slightly smaller.
  const auto expected = [](Vec3 p) {
    return 1 - square(0.0998F) * 0.12F / std::pow(length(Vec3{0.5F, -0.5F, 0.12F} - p), 3.0F);
  };
  float previous_error = kInfinity;
  for (const int ray_count : {16, 64, 256}) {
    BakeOptions options = make_options({}, 64);
    options.rays = {.rays = ray_count, .denoise = true};
    const float error = measure_errors(bake_map_image(scene, "light", options), expected).mean;
    EXPECT_LT(error, 0.7F * previous_error) << ray_count;
    previous_error = error;
  }
  EXPECT_LT(previous_error, 0.001F);
}

TEST(Denoising, LeavesSunShadowsAloneUnderASky) {
  Scene scene = make_floor_scene(make_grey_material(0));
  add_sphere(scene, {0.5F, -0.5F, 0.3F}, 0.1F);
  BakeOptions options = make_options({make_sun({1, 1, 2}, 0.05F)}, 32);
  options.rays = {.rays = 8, .denoise = true};
  const Image sun = bake_map_image(scene, "light", options);
  options.light.sky = Sky{};
  const Image both = bake_map_image(scene, "light", options);
  options.light.lights.clear();
  const Image sky = bake_map_image(scene, "light", options);
  const auto expected = [&](Vec3 p) { return sun.texel(p.x * 32, -p.y * 32).x + sky.texel(p.x * 32, -p.y * 32).x; };
  EXPECT_LT(measure_errors(both, expected).maximum, 1e-5F);
}

}  // namespace
}  // namespace texkiln::test
