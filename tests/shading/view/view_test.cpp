#include "texkiln/view.h"

#include <numbers>

#include "runtime/shading_batch.h"
#include "shading/view/pixels.h"
#include "support/files.h"
#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/view_settings.h"

namespace texkiln::test {
namespace {

/// Projects the unit square of add_object() so that pixels coincide with texels. A greater z is nearer.
constexpr Matrix kUnitSquareProjection = {{2, 0, 0, 0, 0, 2, 0, 0, 0, 0, -0.25, 0, -1, 1, 0, 1}};

ViewOptions make_ortho_options(int side = 4) {
  return {.size = {side, side},
          .camera = {.clip_from_world = kUnitSquareProjection},
          .depth = Depth::kFloat,
          .triangle_ids = true};
}

/// Returns a camera at the origin, looking down -Z, with a 90 degree field of view.
ViewOptions make_perspective_options(int side, double near = 0.1, double far = 1000) {
  ViewOptions options = make_ortho_options(side);
  options.camera = {.eye = Double3{}, .look_at = Double3{0, 0, -1}, .fov = 90, .near = near, .far = far};
  return options;
}

Scene make_unit_square(const Material& material = {}) { return make_scene(make_rectangle({0, 0}, {1, 1}), material); }

/// A floor at y = -1 whose UVs are its x and z.
Scene make_horizontal_floor(Vec2 min, Vec2 max) {
  Scene scene = make_scene(make_rectangle(min, max));
  for (Vec3& p : scene.mesh.positions) p = {p.x, -1, -p.y};
  return scene;
}

TextureRef add_solid_texture(Scene& scene, Rgba8 color) {
  return add_texture(scene, {2, 2}, [=](int, int) { return color; });
}

/// Formats triangle k as the k-th letter, and an uncovered pixel as a dot.
std::string format_triangle_ids(const View& view) {
  std::string text;
  for (int y = 0; y < view.triangle_ids.height(); ++y) {
    for (int x = 0; x < view.triangle_ids.width(); ++x)
      text += ".ABCDEFGH"[static_cast<int>(view.triangle_ids.texel(x, y).x)];
    text += '\n';
  }
  return text;
}

void expect_color(const View& view, Vec4 expected, int x = 1, int y = 1) {
  const Vec4 actual = view.color.texel(x, y);
  EXPECT_LE(compute_max_difference(actual, expected), 1e-4)
      << actual.x << ' ' << actual.y << ' ' << actual.z << ' ' << actual.w;
}

/// Checks analytic results on both back ends.
class ViewBackend : public testing::TestWithParam<Backend> {
 protected:
  static View render_view(const Scene& scene, const ViewOptions& options) {
    View result;
    start_viewer(scene, options, {GetParam()}, {})->draw(plan_view(scene, options), result);
    return result;
  }
};
INSTANTIATE_TEST_SUITE_P(On, ViewBackend, testing::Values(Backend::kCpu, Backend::kGl),
                         [](const auto& case_info) { return case_info.param == Backend::kCpu ? "cpu" : "gl"; });

TEST_P(ViewBackend, CoverageMatchesBake) {
  const View view =
      render_view(make_scene(texels_to_uv({8, 8}, make_rectangle({0.5, 0.5}, {5.5, 5.5}))), make_ortho_options(8));
  EXPECT_EQ(format_triangle_ids(view),
            "AAAAA...\nBAAAA...\nBBAAA...\nBBBAA...\nBBBBA...\n........\n........\n........\n");
  EXPECT_EQ(view.covered, 25);
}

// The floor extends behind the eye, so it is clipped by the near plane and the guard band.
TEST_P(ViewBackend, InterpolationIsPerspectiveCorrect) {
  ViewOptions options = make_perspective_options(64, 0.001);
  options.map = &find_map("uv");
  options.depth_output = DepthOutput::kDistance;
  const View view = render_view(make_horizontal_floor({-30, -16}, {30, 5}), options);
  EXPECT_EQ(view.covered, 30 * 64);
  for (int y = 34; y < 64; ++y) {
    for (int x = 0; x < 64; ++x) {
      const double distance = 32 / (y - 31.5), lateral = (x - 31.5) / 32 * distance;
      // The error of the hit point for a screen-space shift of one subpixel, 1/256 of a pixel, in x and y.
      const double bound = (distance * distance + distance) / 32 / 256;
      ASSERT_NEAR(view.color.texel(x, y).x, lateral, bound) << x << ' ' << y;
      ASSERT_NEAR(view.color.texel(x, y).y, -distance, bound) << x << ' ' << y;
      ASSERT_NEAR(view.depth.texel(x, y).x, distance, bound) << x << ' ' << y;
    }
  }
  EXPECT_EQ(view.depth.texel(0, 0).x, 0);
}

TEST_P(ViewBackend, WritesWindowDepth) {
  Scene scene = make_scene(make_rectangle({-4, 0}, {4, 4}));
  for (Vec3& p : scene.mesh.positions) p.z = -4;
  ViewOptions options = make_perspective_options(4, 1, 9);
  options.depth_output = DepthOutput::kWindow;
  const View view = render_view(scene, options);
  EXPECT_NEAR(view.depth.texel(1, 3).x, (1 - 1 / 4.0) / (1 - 1 / 9.0), 1e-6);
  EXPECT_EQ(view.depth.texel(1, 0).x, 1);
}

TEST_P(ViewBackend, DepthTestIsLessOrEqual) {
  Scene scene = make_scene(make_rectangle({0, 0}, {0.5, 1}));
  add_object(scene, "level", make_rectangle({0.25, 0}, {0.75, 1}));
  add_object(scene, "behind", make_rectangle({0, 0}, {1, 1}), {}, -1);
  EXPECT_EQ(format_triangle_ids(render_view(scene, make_ortho_options())), "ACCE\nBDCE\nBDCE\nBDDE\n");
}

TEST_P(ViewBackend, CullsBackFacesOnlyWhenEnabled) {
  Scene scene = make_unit_square();
  std::swap(scene.mesh.triangles[0][0], scene.mesh.triangles[0][1]);
  ViewOptions options = make_ortho_options();
  EXPECT_EQ(render_view(scene, options).covered, 16);
  options.cull = true;
  EXPECT_EQ(format_triangle_ids(render_view(scene, options)), "....\nB...\nBB..\nBBB.\n");
  scene.materials[0].double_sided = true;
  EXPECT_EQ(render_view(scene, options).covered, 16);
}

TEST_P(ViewBackend, AlphaTestExposesOccludedSurfaces) {
  Scene scene = make_unit_square();
  const TextureRef ramp =
      add_texture(scene, {4, 4}, [](int x, int) { return Rgba8{0, 0, 0, static_cast<std::uint8_t>(80 * x)}; });
  add_object(scene, "leaf", make_rectangle({0, 0}, {1, 1}),
             {.base_color_texture = ramp, .alpha_mode = AlphaMode::kMask, .alpha_cutoff = 0.8F}, 1);
  ViewOptions options = make_ortho_options();
  const View masked = render_view(scene, options);
  EXPECT_EQ(format_triangle_ids(masked), "AAAC\nBAAC\nBBAC\nBBBC\n");
  expect_color(masked, {0, 0, 0, 1}, 3, 0);
  scene.materials[1].alpha_mode = AlphaMode::kBlend;
  EXPECT_EQ(format_triangle_ids(render_view(scene, options)), "AACC\nBACC\nBBCC\nBBDC\n");
  options.alpha_test = false;
  EXPECT_EQ(format_triangle_ids(render_view(scene, options)), "CCCC\nDCCC\nDDCC\nDDDC\n");
}

TEST_P(ViewBackend, SamplesBlendWithBackgroundInLinearSpace) {
  const Scene scene = make_scene(texels_to_uv({4, 4}, make_rectangle({0, 0}, {1.5, 4})), {.base_color = {1, 0, 0, 1}});
  ViewOptions options = make_ortho_options();
  options.samples = 4;
  expect_color(render_view(scene, options), {1, 0, 0, 0.5});
  options.depth = Depth::kUint8;
  options.background = {0, 0.5, 1, 1};
  const View view = render_view(scene, options);
  EXPECT_EQ(get_rgba8(view.color, 1, 1), (Rgba8{188, 92, 188, 255}));
  EXPECT_EQ(get_rgba8(view.color, 2, 1), (Rgba8{0, 128, 255, 255}));
  EXPECT_EQ(view.covered, 8);
  options.map = &find_map("world-normal");
  EXPECT_EQ(get_rgba8(render_view(scene, options).color, 1, 1), (Rgba8{128, 128, 255, 255}));
}

TEST_P(ViewBackend, LightmapMultipliesInLinearLight) {
  Scene scene = make_unit_square({.base_color = {0.5, 1, 1, 1}, .emissive = {0, 0, 0.25}});
  scene.materials[0].lightmap = {{add_solid_texture(scene, {255, 128, 0, 255})}, true};
  ViewOptions options = make_ortho_options();
  expect_color(render_view(scene, options), {0.5, 0.21586F, 0.25, 1});
  options.look.exposure = 1.5;
  const float gain = 2 * std::numbers::sqrt2_v<float>;
  expect_color(render_view(scene, options), {0.5F * gain, 0.21586F * gain, 0.25F * gain, 1});
  options.look = {.exposure = 1, .tone_map = ToneMap::kReinhard};
  expect_color(render_view(scene, options), {0.5, 0.43172F / 1.43172F, 1 / 3.0F, 1});
  options.look.tone_map = ToneMap::kAces;
  EXPECT_NEAR(render_view(scene, options).color.texel(1, 1).x, 2.54 / 3.16, 1e-5);
}

TEST_P(ViewBackend, DualTextureEffect) {
  Scene scene = make_unit_square({.base_color = {1, 0.5, 1, 1}});
  scene.mesh.colors.assign(6, {0.5, 1, 0.25, 0.5});
  Material& material = scene.materials[0];
  ViewOptions options = make_ortho_options();
  options.look.combine = Combine::kDual;
  material.base_color_texture = add_solid_texture(scene, {204, 102, 255, 255});
  expect_color(render_view(scene, options), {0, 0, 0, 1});
  material.lightmap = {{add_solid_texture(scene, {51, 153, 255, 204})}, true};
  expect_color(render_view(scene, options), {0.32F, 0.24F, 2, 0.8F});
  options.look.vertex_color = true;
  expect_color(render_view(scene, options), {0.16F, 0.24F, 0.5, 0.4F});
  options.look = {.combine = Combine::kDual, .diffuse = Vec4{1, 1, 0.5, 0.5}};
  expect_color(render_view(scene, options), {0.16F, 0.24F, 0.5, 0.4F});
  options.look.fog = {3, 7, {1, 0, 0}};  // The square is 4 from the near plane.
  expect_color(render_view(scene, options), {0.22F, 0.18F, 0.375F, 0.4F});
  options.look.fog = {9, 9, {1, 0, 0}};
  expect_color(render_view(scene, options), {0.4F, 0, 0, 0.4F});
  options.look.fog.reset();
  material.base_color_texture.reset();
  expect_color(render_view(scene, options), {0, 0, 0, 0.4F});
}

TEST_P(ViewBackend, FogIsClampedAtTheVertices) {
  Scene scene = make_unit_square();
  for (Vec3& p : scene.mesh.positions) p.z = -2 * p.x;
  ViewOptions options = make_ortho_options();
  options.look = {.combine = Combine::kDual, .fog = Fog{4, 5, {1, 1, 1}}};
  expect_color(render_view(scene, options), {0.375, 0.375, 0.375, 1});
}

TEST_P(ViewBackend, HeadlightShowsNormalMaps) {
  Scene scene = make_unit_square();
  ViewOptions options = make_ortho_options(8);
  options.look.headlight = true;
  options.camera = {.orbit = Orbit{0, 30}, .orthographic = true};
  const auto expect_cosine = [&](float cosine) {
    const float shade = 0.1F + 0.9F * cosine * cosine;
    expect_color(render_view(scene, options), {shade, shade, shade, 1}, 4, 4);
  };
  const float cosine_30 = std::sqrt(0.75F);
  expect_cosine(cosine_30);
  // This is (0.2, 0.6, 1), and the square's tangent space is the world's.
  const TextureRef tilted = add_solid_texture(scene, {153, 204, 255, 255});
  scene.materials[0].normal_texture = tilted;
  expect_cosine((0.3F + cosine_30) / std::sqrt(1.4F));
  scene.materials[0] = {.baked_normal = {{tilted}}};
  expect_cosine((0.3F + cosine_30) / std::sqrt(1.4F));
  options.look.directx_normals = true;
  expect_cosine((cosine_30 - 0.3F) / std::sqrt(1.4F));
}

TEST_P(ViewBackend, SamplesNearestUdimTile) {
  Scene scene = make_unit_square();
  for (Vec2& uv : scene.mesh.uvs[0]) uv.x = 0.5F + uv.x;
  TextureRef left = add_solid_texture(scene, {255, 0, 0, 255}), right = add_solid_texture(scene, {0, 0, 255, 255});
  right.transform.u[2] = -1;
  scene.materials[0].baked_color = {{left, right}};
  const View view = render_view(scene, make_ortho_options());
  expect_color(view, {1, 0, 0, 1}, 1, 2);
  expect_color(view, {0, 0, 1, 1}, 2, 2);
}

// A pixel spans 32 texels, and the stripes are 8 wide: level 3 still has them, and level 4 is grey.
TEST_P(ViewBackend, BakedImagesStopAtMipLevelThree) {
  Scene scene = make_unit_square();
  TextureRef stripes = add_texture(
      scene, {128, 128}, [](int x, int) { return x / 8 % 2 == 0 ? Rgba8{255, 255, 255, 255} : Rgba8{0, 0, 0, 255}; });
  stripes.transform.u[2] = 4.0F / 128;
  scene.materials[0].base_color_texture = stripes;
  expect_color(render_view(scene, make_ortho_options()), {0.5, 0.5, 0.5, 1});
  scene.materials[0].baked_color = {{stripes}};
  expect_color(render_view(scene, make_ortho_options()), {1, 1, 1, 1});
}

TEST(View, DerivativesArePerspectiveCorrect) {
  Scene scene = make_horizontal_floor({-30, -16}, {30, 5});
  Map derivatives = {.name = "steps", .channels = 3};
  derivatives.shade = [](ShadingBatch& batch, Depth) {
    return Channels{batch.interpolate_uv(0, Derivative::kX)[0], batch.interpolate_uv(0, Derivative::kY)[0],
                    batch.interpolate_uv(0, Derivative::kY)[1]};
  };
  ViewOptions options = make_perspective_options(64);
  options.map = &derivatives;
  const View rendered = view(scene, options);
  for (const Texel texel : {Texel{3, 36}, Texel{40, 45}, Texel{60, 63}}) {
    // u = (x - 31.5) / dy and v = -32 / dy.
    const double dy = texel.y - 31.5;
    const Vec4 actual = rendered.color.texel(texel.x, texel.y);
    EXPECT_NEAR(actual.x * dy, 1, 0.002);
    EXPECT_NEAR(actual.y * dy * dy / (31.5 - texel.x), 1, 0.002);
    EXPECT_NEAR(actual.z * dy * dy / 32, 1, 0.002);
  }
}

/// Returns a closed sphere around the origin, with random radii and consistent winding.
Scene make_random_sphere(Random& random) {
  constexpr int kRings = 7, kSides = 9;
  Scene scene = make_unit_square();
  Mesh& mesh = scene.mesh = {};
  for (int ring = 0; ring <= kRings; ++ring) {
    for (int side = 0; side < kSides; ++side) {
      const bool pole = ring % kRings == 0;
      const double polar = std::numbers::pi * ring / kRings, azimuth = 2 * std::numbers::pi * side / kSides;
      const double radius = pole                  ? 1
                            : random.is_one_in(4) ? 300
                                                  : random.next_float(0.5, 2),
                   sine = pole ? 0 : std::sin(polar);
      mesh.positions.push_back(
          to_float(Double3{sine * std::cos(azimuth), std::cos(polar), sine * std::sin(azimuth)} * radius));
      const std::uint32_t current = ring * kSides + side, next = ring * kSides + (side + 1) % kSides;
      if (ring == kRings) continue;
      mesh.triangles.push_back({current, current + kSides, next});
      mesh.triangles.push_back({next, current + kSides, next + kSides});
    }
  }
  scene.parts = {{.triangle_count = static_cast<std::uint32_t>(mesh.triangles.size())}};
  return scene;
}

TEST(View, ClippingIsWatertight) {
  Random random(1);
  for (int iteration = 0; iteration < 60; ++iteration) {
    ViewOptions options = make_perspective_options(1, 1e-4, 1e4);
    options.size = {random.next_int(30, 130), random.next_int(30, 130)};
    options.camera.look_at = {random.next_float(-1, 1), random.next_float(-1, 1), random.next_float(-1, 1)};
    options.camera.fov = iteration % 2 == 0 ? random.next_float(0.01F, 1) : random.next_float(30, 170);
    options.samples = 16;
    options.cull = iteration % 3 == 0;
    const View rendered = view(make_random_sphere(random), options);
    ASSERT_EQ(count_pixels(rendered.color, [&](int x, int y) { return rendered.color.texel(x, y).w != 1; }), 0)
        << iteration;
  }
}

TEST(View, DepthIsPreciseAtLargeDistances) {
  Scene scene = {};
  add_object(scene, "near", make_rectangle({-2e4, -2e4}, {2e4, 2e4}), {}, -10000);
  add_object(scene, "far", make_rectangle({-2e4, -2e4}, {2e4, 2e4}), {}, -10000.01F);
  EXPECT_EQ(format_triangle_ids(view(scene, make_perspective_options(2, 1e-3, 1e6))), "AA\nBA\n");
}

TEST(View, ManyLayersResolveToTheNearest) {
  Scene scene = {};
  for (int k = 0; k < 200; ++k)
    add_object(scene, "", make_rectangle({0, 0}, {1, 1}), {}, static_cast<float>(k == 150 ? 300 : -k) / 100);
  EXPECT_EQ(view(scene, make_ortho_options(64)).triangle_ids.texel(60, 3).x, 301);
}

TEST(View, SkipsNonFiniteVertices) {
  Scene scene = make_unit_square();
  for (const float non_finite : {NAN, INFINITY}) {
    scene.mesh.positions[0].x = non_finite;
    EXPECT_EQ(format_triangle_ids(view(scene, make_ortho_options())), "....\nB...\nBB..\nBBB.\n");
    EXPECT_GT(view(scene, {.size = {16, 16}}).covered, 0);
  }
}

TEST(View, HashIsIndependentOfThreadsAndSimd) {
  const OpenView pot = open_view(TEXKILN_EXAMPLES "/pot/pot.gltf", {});
  const ViewOptions options = {.size = {150, 101},
                               .camera = {.orbit = Orbit{50, 35, 0.6}, .fov = 100, .near = 0.3},
                               .look = {.headlight = true, .exposure = 0.3, .tone_map = ToneMap::kAces},
                               .depth = Depth::kFloat,
                               .samples = 2,
                               .depth_output = DepthOutput::kWindow};
  const View first = view(pot.scene, options, {.threads = 1});
  EXPECT_GT(first.covered, 5000);
  for (const Simd simd : get_supported_simd()) {
    const View other = view(pot.scene, options, {.threads = simd == Simd::kPortable ? 7 : 2, .simd = simd});
    EXPECT_EQ(hash_texels(other.color), hash_texels(first.color)) << name(simd);
    EXPECT_EQ(hash_texels(other.depth), hash_texels(first.depth)) << name(simd);
  }
}

TEST(Camera, FramesTheWholeModelFromAnySide) {
  Random random(2);
  const Scene scene = make_random_sphere(random);
  for (int iteration = 0; iteration < 40; ++iteration) {
    const CameraOptions options = {
        .orbit = Orbit{random.next_float(-400, 400), iteration < 4 ? 90.0 * iteration : random.next_float(-90, 90)},
        .fov = random.next_float(5, 120),
        .orthographic = iteration % 2 == 0};
    const Matrix m =
        plan_view(scene, {.size = {random.next_int(50, 200), 100}, .camera = options}).camera.clip_from_world;
    double max_extent = 0;
    for (const Vec3 p : scene.mesh.positions) {
      const Double3 clip = transform_point(m, to_double(p));
      const double w = m(3, 0) * p.x + m(3, 1) * p.y + m(3, 2) * p.z + m(3, 3);
      ASSERT_LT(std::max({std::abs(clip.x), std::abs(clip.y), std::abs(clip.z)}), w) << iteration;
      max_extent = std::max({max_extent, std::abs(clip.x) / w, std::abs(clip.y) / w});
    }
    EXPECT_GT(max_extent, 0.4) << iteration;
  }
}

TEST(Camera, SelectsSceneCameraByNameOrIndex) {
  Scene scene = make_unit_square();
  const Matrix scaled_at_z5 = {{2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 4, 0, 0, 0, 5, 1}};
  scene.cameras = {{.name = "wide", .world_from_camera = scaled_at_z5, .vertical_fov = std::numbers::pi / 2, .near = 1},
                   {.name = "plan", .orthographic = true, .half_height = 4, .near = 0, .far = 8}};
  const auto expect_matrix = [&](const char* selector, const Matrix& expected) {
    const Camera camera = plan_view(scene, {.size = {200, 100}, .camera = {.scene_camera = selector}}).camera;
    for (int k = 0; k < 16; ++k)
      EXPECT_NEAR(camera.clip_from_world.values[k], expected.values[k], 1e-12) << selector << k;
  };
  expect_matrix("wide", {{0.5, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, -1, 0, 0, 3, 5}});
  expect_matrix("1", {{0.125, 0, 0, 0, 0, 0.25, 0, 0, 0, 0, -0.25, 0, 0, 0, -1, 1}});
  EXPECT_EQ(get_error_message([&] { plan_view(scene, {.camera = {.scene_camera = "2"}}); }),
            "test: has no camera \"2\". Its cameras are 0 (\"wide\"), 1 (\"plan\").");
}

TEST(Camera, RecoversEyeFromMatrixInEitherDepthRange) {
  const Scene scene = make_unit_square();
  const Camera original = plan_view(scene, {.camera = {.eye = Double3{3, -2, 7}}}).camera;
  Matrix halved = original.clip_from_world;
  for (int k = 0; k < 4; ++k) halved(2, k) = (halved(2, k) + halved(3, k)) / 2;
  const Camera recovered = plan_view(scene, {.camera = {.clip_from_world = halved, .zero_to_one = true}}).camera;
  EXPECT_LT(length(recovered.eye - original.eye) + length(recovered.forward - original.forward), 1e-12);
  for (int k = 0; k < 16; ++k)
    EXPECT_NEAR(recovered.clip_from_world.values[k], original.clip_from_world.values[k], 1e-12);
}

}  // namespace
}  // namespace texkiln::test
