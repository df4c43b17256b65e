
#include "shading/conformance/simulated_gpu.h"
#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/gl_device.h"
#include "texkiln/rasterizer_cases.h"

namespace texkiln::test {
namespace {

const Rgba8 kWhite = {255, 255, 255, 255};

ViewOptions make_options(Double3 eye, Double3 look_at = {0.5, -0.5, 0}) {
  return {.size = {48, 40},
          .camera = {.eye = eye, .look_at = look_at, .near = 0.1, .far = 10},
          .depth_output = DepthOutput::kWindow,
          .triangle_ids = true};
}

Ruling verify_view(const Scene& scene, const ViewOptions& options, const Exhibit& input,
                   const DriverModel& driver = {}) {
  return Judge(scene, driver).judge(options, plan_view(scene, options), input);
}

/// Returns the diagnoses of the colour, the triangle IDs and the depth.
std::string diagnose_view(const Scene& scene, const ViewOptions& options, const View& rendered,
                          const DriverModel& driver = {}) {
  return test::format_faults(verify_view(scene, options, {&rendered.color}, driver)) + ", " +
         test::format_faults(
             verify_view(scene, options, {&rendered.triangle_ids, Holds::kValues, &find_map("triangle-id")}, driver)) +
         ", " + test::format_faults(verify_view(scene, options, {&rendered.depth, Holds::kDepth}, driver));
}

Scene make_checkered_square() {
  Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}));
  scene.materials[0].base_color_texture = add_texture(
      scene, {64, 64}, [](int x, int y) { return (x / 16 + y / 16) % 2 == 0 ? kWhite : Rgba8{200, 30, 0, 0}; });
  return scene;
}

TEST(ViewVerification, AcceptsCpuViewWithRandomCameras) {
  Random random(4);
  for (int trial = 0; trial < 60; ++trial) {
    Scene scene = make_checkered_square();
    Material alpha_tested = scene.materials[0];
    alpha_tested.alpha_mode = AlphaMode::kMask;
    add_object(scene, "cut-out", make_rectangle({0.2F, 0.1F}, {1.3F, 0.8F}), alpha_tested, 0.2F);
    add_object(scene, "coplanar", make_rectangle({0.5F, 0.5F}, {9, 9}), make_color_material({0, 0, 1, 1}));
    add_object(scene, "loose", std::vector(6, make_rectangle({0, 0}, {1, 1})[0]), scene.materials[0]);
    for (Vec3& p : std::span(scene.mesh.positions).last(18))
      p = {random.next_float(-2, 2), random.next_float(-2, 2), random.next_float(-2, 1)};
    ViewOptions options =
        make_options({random.next_float(-1, 2), random.next_float(-2, 1), random.next_float(0.05F, 2)});
    options.camera.orthographic = random.is_one_in(5);
    options.camera.far = random.is_one_in(3) ? 1.5 : 100;
    options.cull = random.is_one_in(2), options.look.headlight = random.is_one_in(2);
    options.samples = random.is_one_in(3) ? 4 : 1;
    options.depth = static_cast<Depth>(trial % 4);
    options.background = {0.5F, 0.25F, 0, random.is_one_in(2) ? 1.0F : 0.0F};
    if (random.is_one_in(3)) options.map = &find_map("position"), options.look = {};
    EXPECT_EQ(diagnose_view(scene, options, view(scene, options)), "pass, pass, pass") << trial;
  }
}

TEST(ViewVerification, AcceptsBothBackEndsOnEdgeCases) {
  GlProbe probe("llvmpipe");
  const DriverModel probed = probe_driver([&](auto corners, Size size) { return probe.draw(corners, size); });
  for (const Size size : {Size{64, 64}, {100, 75}}) {
    for (const RasterizerCase& edge_case : make_rasterizer_cases(size.width, size)) {
      ViewOptions options = edge_case.make_view_options(size);
      options.map = &find_map("vertex-color"), options.depth = Depth::kFloat;
      options.depth_output = DepthOutput::kWindow, options.triangle_ids = true;
      View gl_view;
      make_gl_viewer(edge_case.scene, options, "llvmpipe")->draw(plan_view(edge_case.scene, options), gl_view);
      EXPECT_EQ(diagnose_view(edge_case.scene, options, view(edge_case.scene, options)), "pass, pass, pass")
          << edge_case.name;
      EXPECT_EQ(diagnose_view(edge_case.scene, options, gl_view, probed), "pass, pass, pass") << edge_case.name;
    }
  }
}

TEST(InjectedFault, AffineInterpolation) {
  const Scene scene = make_checkered_square();
  const ViewOptions options = make_options({0.5, -1.9, 0.9});
  // Dividing by w before rasterization disables perspective correction.
  Scene projected = make_checkered_square();
  const Matrix matrix = plan_view(scene, options).camera.clip_from_world;
  for (Vec3& p : projected.mesh.positions) {
    const double w = matrix(3, 0) * p.x + matrix(3, 1) * p.y + matrix(3, 2) * p.z + matrix(3, 3);
    p = to_float(transform_point(matrix, to_double(p)) * (1 / w));
  }
  ViewOptions identity_camera = options;
  identity_camera.camera = {.clip_from_world = Matrix()};
  const View rendered = view(projected, identity_camera);
  EXPECT_EQ(diagnose_view(scene, options, rendered), "affine-interpolation, pass, pass");
  const Finding worst = verify_view(scene, options, {&rendered.color}).verdicts[0].worst.value();
  EXPECT_EQ(worst.triangle.value() + 1, rendered.triangle_ids.texel(worst.texel.x, worst.texel.y).x);
}

TEST(ViewVerification, OnlyEqualDepthAllowsEitherTriangle) {
  const ViewOptions options = make_options({0.7, -0.2, 2});
  const auto make_stacked_scene = [](float z) {
    Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}), make_color_material({1, 0, 0, 1}));
    add_object(scene, "second", make_rectangle({0, 0}, {1, 1}), make_color_material({0, 1, 0, 1}), z);
    return scene;
  };
  const View first_wins = view(make_stacked_scene(-1e-4F), options),
             second_wins = view(make_stacked_scene(1e-4F), options);
  const auto count_failures = [&](float z, const View& rendered) {
    return verify_view(make_stacked_scene(z), options, {&rendered.color}).verdicts[0].faults();
  };
  EXPECT_EQ(count_failures(0, first_wins), 0);
  EXPECT_EQ(count_failures(0, second_wins), 0);
  EXPECT_GT(count_failures(-1e-3F, second_wins), second_wins.covered * 9 / 10);
  EXPECT_GT(verify_view(make_stacked_scene(1e-3F), options, {&first_wins.depth, Holds::kDepth}).verdicts[0].faults(),
            first_wins.covered * 9 / 10);
}

TEST(ViewVerification, DetectsMissingAlphaTestCullingOrNearPlane) {
  Scene scene = make_checkered_square();
  scene.materials[0].alpha_mode = AlphaMode::kMask;
  const auto count_extra = [&](const ViewOptions& options, const std::function<void(ViewOptions&)>& inject_fault) {
    ViewOptions faulty = options;
    inject_fault(faulty);
    const View rendered = view(scene, faulty);
    return verify_view(scene, options, {&rendered.color}).verdicts[0].count(Mark::kExtra);
  };
  ViewOptions behind = make_options({0.5, -0.5, -2}), close = make_options({0.5, -1.2, 0.3});
  behind.cull = true, close.camera.near = 0.7;
  EXPECT_GT(count_extra(make_options({0.5, -0.5, 2}), [](ViewOptions& options) { options.alpha_test = false; }), 100);
  EXPECT_GT(count_extra(behind, [](ViewOptions& options) { options.cull = false; }), 100);
  EXPECT_GT(count_extra(close, [](ViewOptions& options) { options.camera.near = 0.1; }), 100);
}

}  // namespace
}  // namespace texkiln::test
