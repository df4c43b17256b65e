#include <numeric>

#include "support/files.h"
#include "support/lighting_scenes.h"
#include "support/testing.h"
#include "texkiln/bake_probes.h"

namespace texkiln::test {
namespace {

using namespace rays;

ProbeSet bake_all_probes(const Scene& scene, const ProbeOptions& probes, const BakeOptions& options = {},
                         const Compute& compute = {}) {
  ProbeSet set = plan_probes(scene, probes);
  std::vector<int> indices(set.probes.size());
  std::ranges::iota(indices, 0);
  ProbeBaker(scene, options, compute).bake_probes(set, indices);
  return set;
}

SphericalHarmonics bake_probe(const Scene& scene, Double3 point, const BakeOptions& options = {}) {
  return bake_all_probes(scene, {{point}}, options).probes[0].sh;
}

void expect_coefficients(const SphericalHarmonics& sh, const std::array<float, 9>& expected, float tolerance) {
  for (int k = 0; k < 9; ++k) EXPECT_NEAR(sh[k].x, expected[k], tolerance) << "coefficient " << k;
}

/// Returns irradiance / pi.
Vec3 evaluate_light(const SphericalHarmonics& sh, Vec3 normal) {
  const std::array<float, 9> basis = evaluate_sh_basis(normal);
  Vec3 sum;
  for (int k = 0; k < 9; ++k) sum += sh[k] * (basis[k] * (k == 0 ? 1 : k < 4 ? 2.0F / 3 : 0.25F));
  return sum;
}

Scene make_black_ground() {
  Scene scene = make_floor_scene(make_grey_material(0));
  add_quad(scene, {-3000, -3000, 0}, {6000, 0, 0}, {0, 6000, 0});
  return scene;
}

TEST(Probes, WhiteSky) {
  expect_coefficients(bake_probe(make_floor_scene(), {0, 0, 1000}), {std::sqrt(4 * kPi)}, 0.015F);
}

TEST(Probes, HalfSky) {
  expect_coefficients(bake_probe(make_black_ground(), {0, 0, 1}), {std::sqrt(kPi), 0, std::sqrt(3 * kPi) / 2}, 0.015F);
}

TEST(Probes, PointLightHasTheOrderAndSignsOfThreeJs) {
  // The direction is (2, 3, 6) / 7, and the irradiance 1.
  const SphericalHarmonics sh =
      bake_probe(make_black_ground(), {0, 0, 1}, {.light = {.lights = {make_point_light({2, 3, 7}, 49)}}});
  const float x = 2.0F / 7, y = 3.0F / 7, z = 6.0F / 7;
  expect_coefficients(sh,
                      {0.282095F, 0.488603F * y, 0.488603F * z, 0.488603F * x, 1.092548F * x * y, 1.092548F * y * z,
                       0.315392F * (3 * z * z - 1), 1.092548F * x * z, 0.546274F * (x * x - y * y)},
                      1e-4F);
}

TEST(Probes, FurnaceSumsAllBounces) {
  const Material material = {.base_color = {0.5F, 0.5F, 0.5F, 1}, .metallic = 0, .emissive = {1, 1, 1}};
  Scene scene = make_floor_scene(material);
  add_room(scene, {0, -1, 0}, {1, 0, 1}, material);
  expect_coefficients(bake_probe(scene, {0.3, -0.6, 0.5}), {2 * std::sqrt(4 * kPi)}, 0.08F);
  const Image cube = ProbeBaker(scene, {}).bake_cube_map({0.3, -0.6, 0.5}, 4);
  EXPECT_LT(std::abs(measure_errors(cube, 2).bias), 0.03F);
  for (const Image& level : prefilter_cube_map(cube)) EXPECT_LT(measure_errors(level, 2).maximum, 0.08F);
}

TEST(Probes, LightASphereAsItsLightmapDoes) {
  constexpr float kRadius = 0.05F;
  const Vec3 center = {0.5F, -0.5F, 0.5F};
  const auto get_normal = [](float u, float v) {
    return Vec3{std::sin(kPi * v) * std::cos(2 * kPi * u), -std::sin(kPi * v) * std::sin(2 * kPi * u),
                std::cos(kPi * v)};
  };
  Scene scene;
  add_quad(scene, {-2, -3, 0}, {5, 0, 0}, {0, 5, 0}, make_grey_material(0.7F));
  add_quad(scene, {-0.5F, -3, 0}, {0, 5, 0}, {0, 0, 2}, {.base_color = {0.8F, 0.2F, 0.1F, 1}, .metallic = 0});
  const BakeOptions options = {.size = {32, 16}, .light = {.sky = Sky{}, .lights = {make_sun({0.6F, 0, 0.8F}, 1)}}};
  const SphericalHarmonics sh = bake_probe(scene, to_double(center), options);
  add_patch(scene, "sphere", {32, 16}, true, make_grey_material(0.5F), [&](float u, float v) {
    return PatchVertex{center + get_normal(u, v) * kRadius, get_normal(u, v), {u, v}};
  });
  const Image lightmap = bake_map_image(scene, "light", options);
  float max_error = 0;
  for (int k = 0; k < 32 * 16; ++k) {
    const int x = k % 32, y = k / 32;
    const Vec3 expected = to_rgb(lightmap.texel(x, y));
    const Vec3 actual = evaluate_light(sh, get_normal((x + 0.5F) / 32, (y + 0.5F) / 16));
    max_error = std::max(max_error, std::abs(compute_luminance(actual) / compute_luminance(expected) - 1));
  }
  EXPECT_LT(max_error, 0.05F);
}

TEST(Probes, MoveOutOfGeometryOrAreMarked) {
  Scene scene;
  add_quad(scene, {0, 0, 0}, {6, 0, 0}, {0, 2, 0});
  add_box(scene, {0.7F, 0, 0}, {1.1F, 2, 2});  // Around the first probe.
  add_box(scene, {3.5F, 0, 0}, {6, 2, 2});     // Fills the cell of the third.
  const ProbeSet set = bake_all_probes(scene, {.points = {{1, 1, 1}}, .grid_counts = {{3, 1, 1}}});
  EXPECT_TRUE(set.probes[0].is_valid);
  EXPECT_NEAR(set.probes[0].position.x, 1.25, 0.1);
  EXPECT_EQ(set.probes[1].position, (Double3{3, 1, 1}));
  EXPECT_FALSE(set.probes[2].is_valid);
  EXPECT_FALSE(set.probes[3].is_valid);
  EXPECT_EQ(set.probes[3].position, (Double3{1, 1, 1}));
  EXPECT_EQ(interpolate_probes(set, {4.5, 1, 1}), set.probes[1].sh);
  EXPECT_FLOAT_EQ(interpolate_probes(set, {1.5, 7, -1})[0].x,
                  0.75F * set.probes[0].sh[0].x + 0.25F * set.probes[1].sh[0].x);
}

TEST(Probes, AutomaticGridIsAboveAFlatScene) {
  const ProbeSet set = bake_all_probes(make_floor_scene(), {}, {.rays = {.rays = 16}});
  EXPECT_THAT(set.probes.size(), AllOf(testing::Ge(512U), testing::Le(600U)));
  EXPECT_TRUE(
      std::ranges::all_of(set.probes, [](const LightProbe& probe) { return probe.is_valid && probe.position.z > 0; }));
}

TEST(Probes, HaveTheSameBytesWithAnyThreadsAndSimd) {
  Scene scene = make_floor_scene();
  add_sphere(scene, {0.5F, -0.5F, 0.3F}, 0.2F, make_grey_material(0.8F));
  const ProbeOptions probes = {.grid_counts = {{3, 3, 2}}};
  const ProbeSet expected = bake_all_probes(scene, probes),
                 actual = bake_all_probes(scene, probes, {}, {.threads = 1, .simd = Simd::kPortable});
  for (std::size_t k = 0; k < expected.probes.size(); ++k) EXPECT_EQ(actual.probes[k].sh, expected.probes[k].sh);
}

TEST(Probes, RejectInvalidOptions) {
  const auto get_error = [](const ProbeOptions& options) {
    return get_error_message([&] { plan_probes(make_floor_scene(), options); });
  };
  EXPECT_THAT(get_error({.grid_counts = {{2000, 2000, 2000}}}), HasSubstr("at most 1048576"));
  EXPECT_THAT(get_error({.grid_counts = {{1, 0, 1}}}), HasSubstr("at least 1"));
  EXPECT_THAT(get_error({.points = {{}}, .cube_size = 48}), HasSubstr("power of 2"));
  EXPECT_THAT(get_error({.cube_size = 4}), HasSubstr("needs --at"));
  EXPECT_THAT(get_error({.points = {{1e300, 0, 0}}}), HasSubstr("too far"));
}

TEST(CubeMaps, RoughestLevelIsTheCosineLobe) {
  // Under half a sky, the light on a surface is (1 + z) / 2.
  const Scene scene = make_black_ground();
  const Image cube = ProbeBaker(scene, {}).bake_cube_map({0, 0, 1}, 16);
  EXPECT_EQ(cube.texel(8, 4 * 16 + 8).x, 1);
  EXPECT_EQ(cube.texel(8, 5 * 16 + 8).x, 0);
  EXPECT_EQ(cube.texel(2, 8).x, 1);  // On the face +X, columns run towards -Z.
  const std::vector<Image> levels = prefilter_cube_map(cube);
  ASSERT_EQ(levels.size(), 4U);
  for (int face = 0; face < 6; ++face) EXPECT_NEAR(levels.back().texel(0, face).x, face < 4 ? 0.5F : 5 - face, 0.03F);
}

TEST(VertexLight, IsTheLightAroundEachVertex) {
  Scene scene;
  add_patch(scene, "floor", {16, 16}, true, make_grey_material(0),
            [](float u, float v) { return PatchVertex{{u, v, 0}, {0, 0, 1}, {u, v}}; });
  add_box(scene, {0.46F, 0.46F, -0.01F}, {0.54F, 0.54F, 0.001F});  // Buries the middle vertex.
  bake_vertex_light(scene, std::array{0U}, {.light = {.lights = {make_point_light({0.5F, 0.5F, 1})}}});
  EXPECT_TRUE(scene.parts[0].has_vertex_light);
  EXPECT_FALSE(scene.parts[1].has_vertex_light);
  for (std::uint32_t face = 0; face < scene.parts[0].triangle_count; ++face) {
    const std::uint32_t vertex = scene.mesh.triangles[face][0];
    EXPECT_NEAR(scene.mesh.vertex_light[vertex].x,
                std::pow(length(scene.mesh.positions[vertex] - Vec3{0.5F, 0.5F, 1}), -3), 0.015);
  }
}

}  // namespace
}  // namespace texkiln::test
