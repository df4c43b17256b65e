#include "texkiln/unwrap.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/geometry/meshes.h"
#include "raster/unwrap/shapes.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/inspect.h"
#include "texkiln/normals.h"

namespace texkiln::test {
namespace {

constexpr Size kSize = {256, 256};

Inspection inspect_unwrapped(const Scene& scene, const Unwrapped& result, const UnwrapOptions& options) {
  AtlasOptions atlas = {.only = options.only, .exclude = options.exclude};
  result.select(atlas);
  return inspect(scene, plan_atlas(scene, atlas), options.size);
}

std::vector<Vec2> get_corner_uvs(const Scene& scene, int uv_set = 0) {
  std::vector<Vec2> uvs;
  for (const Triangle& triangle : scene.mesh.triangles) {
    for (const std::uint32_t vertex : triangle) uvs.push_back(scene.mesh.uvs[uv_set].at(vertex));
  }
  return uvs;
}

/// Unwraps `scene` and checks the postconditions of unwrap().
Unwrapped unwrap_and_validate(Scene& scene, const UnwrapOptions& options = {.size = kSize}) {
  Unwrapped result = unwrap(scene, options);
  const Inspection inspection = inspect_unwrapped(scene, result, options);
  if (!options.density) {  // A low density gives small shapes negligible UV area.
    EXPECT_THAT(inspection.faults, IsEmpty()) << result.charts << " charts at a density of " << result.density;
  }
  EXPECT_EQ(std::ssize(inspection.sets), result.page_count);
  std::uint32_t degenerate_count = 0;
  for (const SetInspection& page : inspection.sets) {
    EXPECT_EQ(page.texels.overlapped, 0);
    EXPECT_THAT(page.flipped, IsEmpty());
    EXPECT_THAT(page.collapsed, IsEmpty());
    EXPECT_GE(page.gutter.value_or(Gutter{kWidestGutter}).texels, options.gutter == kAutoGutter ? 2 : options.gutter);
    degenerate_count += page.without_area;
  }
  EXPECT_EQ(degenerate_count, result.triangles_without_area);
  const auto is_inside = [](Vec2 uv) { return uv.x >= 0 && uv.x <= 1 && uv.y >= 0 && uv.y <= 1; };
  EXPECT_TRUE(std::ranges::all_of(get_corner_uvs(scene, result.uv_set), is_inside));
  return result;
}

/// Returns the UV of `vertex` in texels.
Double3 get_texel_position(const Scene& scene, std::uint32_t vertex, Size size = kSize) {
  const Vec2 uv = scene.mesh.uvs[0][vertex];
  return {double{uv.x} * size.width, double{uv.y} * size.height, 0};
}

/// Returns the texels per world unit along `edge` of `triangle`.
double get_edge_density(const Scene& scene, std::uint32_t triangle, int edge = 0, Size size = kSize) {
  const std::uint32_t from = scene.mesh.triangles[triangle][edge], to = scene.mesh.triangles[triangle][(edge + 1) % 3];
  return length(get_texel_position(scene, to, size) - get_texel_position(scene, from, size)) /
         length(to_double(scene.mesh.positions[to]) - to_double(scene.mesh.positions[from]));
}

double get_submesh_density(const Scene& scene, int submesh) {
  return get_edge_density(scene, scene.parts[submesh].first_triangle);
}

TEST(Unwrap, SquareFillsPageExceptGutter) {
  Scene scene = shape_to_scene(make_plate(2, 2));
  const Unwrapped result = unwrap_and_validate(scene);
  EXPECT_EQ(result.charts, 1U);
  EXPECT_NEAR(result.density, (256 - 4) / 2.0, 0.2);
  for (const Vec2& uv : get_corner_uvs(scene)) EXPECT_NEAR(std::abs(uv.x - 0.5) * 256, 126, 0.2);
}

TEST(Unwrap, BoxIsCutAtCreasesAndIsometricOnAnyPage) {
  for (const Size size : {kSize, Size{400, 100}}) {
    Scene scene = shape_to_scene(make_box({1, 2, 3}));
    const Unwrapped result = unwrap_and_validate(scene, {.size = size});
    EXPECT_EQ(result.charts, 6U);
    for (int edge = 0; edge < 36; ++edge)
      EXPECT_NEAR(get_edge_density(scene, edge / 3, edge % 3, size), result.density, 1e-3);
  }
}

TEST(Unwrap, CurvedShapesHaveFewChartsOfUniformDensity) {
  for (const Shape& shape : {make_sphere(24), make_torus(24, 0.4)}) {
    Scene scene = shape_to_scene(shape);
    const Unwrapped result = unwrap_and_validate(scene);
    const SetInspection page = inspect_unwrapped(scene, result, {.size = kSize}).sets.at(0);
    EXPECT_LE(result.charts, 30U);
    EXPECT_EQ(page.islands, result.charts);
    EXPECT_GE(page.density.even_share, 0.95);
    EXPECT_GE(page.uv_area, 0.55);
  }
}

/// Returns a plate of 1x2, and two of 1x1 that meet its right edge in a T.
Scene make_t_junction() {
  Scene scene;
  add_shape(scene, "large", make_plate(1, 2));
  add_shape(scene, "lower", make_plate(1, 1), {1, 0, 0});
  add_shape(scene, "upper", make_plate(1, 1), {1, 1, 0});
  return scene;
}

TEST(Unwrap, CoplanarChartsJoinAcrossTJunctions) {
  Scene scene = make_t_junction();
  const Unwrapped result = unwrap_and_validate(scene);
  EXPECT_EQ(result.charts, 1U);
  EXPECT_NEAR(result.density, (256 - 4) / 2.0, 0.2);
  EXPECT_EQ(inspect_unwrapped(scene, result, {.size = kSize}).sets.at(0).islands, 1U);
}

TEST(Unwrap, ChartsDoNotJoinUnderWallsOrOverEachOther) {
  Scene walled = make_t_junction();
  add_shape(walled, "wall", make_box({0.001, 2, 1}), {0.9995, 0, 0});
  EXPECT_EQ(unwrap_and_validate(walled).charts, 2U + 6U);
  Scene stacked = make_t_junction();
  add_shape(stacked, "copy", make_plate(1, 1), {1, 0.5, 0});
  EXPECT_EQ(unwrap_and_validate(stacked).charts, 2U);
}

TEST(Unwrap, HiddenChartsGetLittleRoom) {
  for (const double hidden_scale : {0.25, 1.0}) {
    Scene scene = shape_to_scene(make_box({4, 4, 4}));
    add_shape(scene, "inside", make_plate(3.8, 3.8), {0.1, 0.1, 1});
    const Unwrapped result = unwrap_and_validate(scene, {.size = kSize, .hidden_scale = hidden_scale});
    EXPECT_NEAR(get_submesh_density(scene, 0), result.density, 1e-3);
    EXPECT_NEAR(get_submesh_density(scene, 1), result.density * hidden_scale, 1e-3);
  }
}

TEST(Unwrap, SmallObjectBesideHugeOneKeepsUsefulDensity) {
  Scene scene = shape_to_scene(make_plate(500, 500));
  add_shape(scene, "crate", make_box({1, 1, 1}), {250, 250, 1});
  unwrap_and_validate(scene, {});
  EXPECT_GT(get_edge_density(scene, scene.parts[1].first_triangle, 0, {1024, 1024}), 20);
  EXPECT_GT(get_edge_density(scene, 0, 0, {1024, 1024}), 1.9);
}

TEST(Unwrap, TinyChartsTakeThreeTexelsEachWay) {
  Scene scene;
  for (int k = 0; k < 400; ++k) add_shape(scene, "plate", make_plate(1, 1), {0, 0, 1.0 * k});
  EXPECT_EQ(unwrap_and_validate(scene, {.size = {60, 60}}).charts, 400U);
}

TEST(Unwrap, SelfOverlappingChartIsSplit) {
  Scene scene = shape_to_scene(make_spiral_ramp());
  EXPECT_THAT(unwrap_and_validate(scene).charts, AllOf(testing::Ge(2U), testing::Le(6U)));
}

TEST(Unwrap, OverlappingStripIsCutWithoutSplittingQuad) {
  // A thin coplanar strip starts at the plate's right edge and overlaps the plate.
  Shape shape = make_plate(8, 4);
  shape.positions.insert(shape.positions.end(), {{8.1F, 4.1F, 0}, {7, 4.1F, 0}, {7, 3.9F, 0}});
  shape.triangles.insert(shape.triangles.end(), {{3, 1, 4}, {3, 4, 5}, {3, 5, 6}});
  Scene scene = shape_to_scene(shape);
  EXPECT_GT(unwrap_and_validate(scene).charts, 1U);
  EXPECT_EQ(scene.mesh.triangles[0][0], scene.mesh.triangles[1][0]);
  EXPECT_EQ(scene.mesh.triangles[0][2], scene.mesh.triangles[1][1]);
}

TEST(Unwrap, RandomScenesSatisfyInvariants) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Scene scene = make_random_scene(random);
    UnwrapOptions options = {
        {random.next_int(230, 400), random.next_int(230, 400)}, random.next_int(0, 6), random.next_int(1, 3)};
    if (random.is_one_in(3)) options.density = random.next_float(20, 90);
    unwrap_and_validate(scene, options);
  }
}

TEST(Unwrap, GutterIsPreservedWithMultiTexelCells) {
  Scene scene = shape_to_scene(make_torus(8, 0.4));
  unwrap_and_validate(scene, {.size = {4100, 4099}, .gutter = 7});
}

TEST(Unwrap, ThinChartsAreStretchedToMinimumWidth) {
  Scene scene = shape_to_scene(make_plate(1, 1));
  add_shape(scene, "wire", make_plate(0.5, 1e-4));
  add_shape(scene, "speck", make_plate(1e-4, 1e-4));
  const Unwrapped result = unwrap_and_validate(scene, {.size = kSize, .least_width = 3, .density = 100});
  EXPECT_NEAR(get_edge_density(scene, 2, 0), result.density, 1e-2);
  for (const auto& [triangle, edge] : {std::pair{2, 1}, {4, 0}, {4, 1}}) {
    EXPECT_NEAR(get_edge_density(scene, triangle, edge) * 1e-4, 3, 1e-3);
  }
}

TEST(Unwrap, IsIndependentOfThreadCountAndSimdTarget) {
  for (const std::optional<double> density : {std::optional<double>(), std::optional(50.0)}) {
    Random random(7);
    Scene original = make_random_scene(random);
    add_shape(original, "torus", make_torus(40, 0.4));
    const auto compute_layout = [&](const Compute& compute) {
      Scene scene = original;
      const Unwrapped result = unwrap(scene, {.size = kSize, .density = density}, compute);
      return std::tuple(scene.mesh.uvs[0], scene.mesh.triangles, result.part_pages);
    };
    const auto expected = compute_layout({.threads = 1});
    for (const int threads : {2, 7}) EXPECT_TRUE(compute_layout({.threads = threads}) == expected) << threads;
    for (const Simd simd : get_supported_simd()) EXPECT_TRUE(compute_layout({.simd = simd}) == expected) << name(simd);
  }
}

// The golden hash only checks determinism across compilers and machines. Record any change in CHANGELOG.md.
TEST(Unwrap, LayoutMatchesGoldenHash) {
  Scene scene = shape_to_scene(make_torus(20, 0.4));
  add_shape(scene, "", make_sphere(9));
  add_shape(scene, "", make_box({1, 0.3, 0.01}));
  unwrap(scene, {.size = kSize});
  std::uint64_t hash = 0;
  for (const Vec2& uv : get_corner_uvs(scene)) hash = Random(hash ^ std::bit_cast<std::uint64_t>(uv)).next_bits();
  EXPECT_EQ(hash, 16714658575934065987U);
}

TEST(Unwrap, DoesNotDependOnWeldingOrNormals) {
  Scene welded = shape_to_scene(make_torus(12, 0.4)), soup = unweld_vertices(welded), creased = welded;
  set_normals(creased, {.mode = NormalOptions::Mode::kFlat});
  for (Scene* scene : {&welded, &soup, &creased}) unwrap_and_validate(*scene);
  EXPECT_TRUE(get_corner_uvs(soup) == get_corner_uvs(welded));
  EXPECT_TRUE(get_corner_uvs(creased) == get_corner_uvs(welded));
}

TEST(Unwrap, WeldsCornersWithinRoundingError) {
  Scene scene = unweld_vertices(
      shape_to_scene(make_parametric_surface(6, 6, [](double s, double t) { return Double3{1 + s, 1 + t, 1}; })));
  Random random(1);
  for (Vec3& p : scene.mesh.positions) p.x += 0x1p-22F * static_cast<float>(random.next_int(-1, 1));
  EXPECT_EQ(unwrap_and_validate(scene).charts, 1U);
}

TEST(Unwrap, PreservesOtherCornerAttributes) {
  Scene before = shape_to_scene(make_sphere(6));
  set_normals(before);
  for (const Vec3& p : before.mesh.positions) {
    before.mesh.uvs[0].push_back({p.x, p.y});
    before.mesh.colors.push_back({p.z, p.y, p.x, 1});
    before.mesh.tangents.push_back({p.y, p.z, p.x, -1});
  }
  before.parts[0].uv_sets = 1;
  Scene after = before;
  const Unwrapped result = unwrap_and_validate(after);
  EXPECT_EQ(result.uv_set, 1);
  EXPECT_GT(after.mesh.positions.size(), before.mesh.positions.size());
  for (std::size_t corner = 0; corner < 3 * before.mesh.triangles.size(); ++corner) {
    const std::uint32_t old_vertex = before.mesh.triangles[corner / 3][corner % 3],
                        new_vertex = after.mesh.triangles[corner / 3][corner % 3];
    const auto get_attributes = [](const Mesh& mesh, std::uint32_t vertex) {
      return std::tuple(mesh.positions.at(vertex), mesh.normals.at(vertex), mesh.uvs[0].at(vertex),
                        mesh.colors.at(vertex), mesh.tangents.at(vertex));
    };
    ASSERT_EQ(result.source_vertices.at(new_vertex), old_vertex);
    ASSERT_TRUE(get_attributes(after.mesh, new_vertex) == get_attributes(before.mesh, old_vertex));
  }
}

TEST(Unwrap, NeverReplacesAUvSetThatAMaterialReads) {
  Scene scene = shape_to_scene(make_plate(1, 1));
  for (std::vector<Vec2>& uvs : scene.mesh.uvs) uvs.resize(4);
  scene.parts[0].uv_sets.set();
  scene.materials[0].emissive_texture = {.uv_set = 3};
  EXPECT_THAT(get_error_message([&] { unwrap(scene, {.uv_set = 3}); }),
              HasSubstr("material \"shape\" reads textures with UV set 3"));
  EXPECT_EQ(unwrap_and_validate(scene).uv_set, 2);
}

TEST(Unwrap, CoincidentInstancesGetSeparateCharts) {
  Scene scene = {.name = "test"};
  for (const double scale : {1.0, 1.0, 2.0}) add_shape(scene, "crate", make_box({1, 1, 1}), {}, scale);
  const Unwrapped result = unwrap_and_validate(scene, {.size = kSize, .hidden_scale = 1});
  EXPECT_EQ(result.charts, 18U);
  for (int submesh = 0; submesh < 3; ++submesh) EXPECT_NEAR(get_submesh_density(scene, submesh), result.density, 1e-3);
}

TEST(Unwrap, ScalesOfObjectAndMaterialMultiply) {
  Scene scene = {.name = "test"};
  for (const char* name : {"wall", "floor", "floor tile"}) add_shape(scene, name, make_plate(1, 1));
  const Unwrapped result = unwrap_and_validate(
      scene, {.size = kSize, .object_scales = {{"floor*", 3}, {"floor", 2}}, .material_scales = {{"* tile", 0.25}}});
  EXPECT_NEAR(get_submesh_density(scene, 0), result.density, 1e-3);
  EXPECT_NEAR(get_submesh_density(scene, 1), result.density * 2, 1e-3);
  EXPECT_NEAR(get_submesh_density(scene, 2), result.density * 0.75, 1e-3);
}

TEST(Unwrap, FixedDensityAllocatesRequiredPages) {
  Scene scene = {.name = "test"};
  for (int k = 0; k < 9; ++k) add_shape(scene, "", make_plate(1, 1));
  const Unwrapped result = unwrap_and_validate(scene, {.size = kSize, .density = 120});
  EXPECT_THAT(result.part_pages, ElementsAre(0, 0, 0, 0, 1, 1, 1, 1, 2));
  EXPECT_THAT(result.warnings, IsEmpty());
  for (int submesh = 0; submesh < 9; ++submesh) EXPECT_NEAR(get_submesh_density(scene, submesh), 120, 1e-3);
}

TEST(Unwrap, OversizedObjectIsSplitByMaterialThenDownscaled) {
  Scene scene = shape_to_scene(make_plate(1, 1));
  add_shape(scene, "second", make_plate(1, 1));
  add_shape(scene, "third", make_plate(2, 2));
  for (Submesh& submesh : scene.parts) submesh.object = 0;
  const Unwrapped result = unwrap_and_validate(scene, {.size = kSize, .density = 200});
  EXPECT_EQ(result.page_count, 3);
  EXPECT_NEAR(get_submesh_density(scene, 1), 200, 1e-3);
  EXPECT_THAT(result.warnings,
              ElementsAre(HasSubstr("\"shape\" is too large for one page at 200 texels per unit, and has 125.9")));
}

TEST(Unwrap, SkipsUnselectedObjects) {
  Scene scene = shape_to_scene(make_plate(1, 1));
  add_shape(scene, "ground", make_plate(99, 99));
  const Unwrapped result = unwrap_and_validate(scene, {.size = kSize, .exclude = {"ground"}});
  EXPECT_THAT(result.part_pages, ElementsAre(0, Unwrapped::kNoPage));
  EXPECT_TRUE(scene.parts[1].uv_sets.none());
  EXPECT_GT(result.density, 250);
}

TEST(Unwrap, DegenerateFacesOccupyNoTexels) {
  Shape shape = make_plate(1, 1);
  shape.positions.insert(shape.positions.end(), {{500, 0, 0}, {NAN, 0, 0}, {0, INFINITY, 0}});
  shape.triangles.insert(shape.triangles.end(), {{0, 1, 4}, {0, 0, 3}, {2, 2, 2}, {0, 1, 5}, {0, 1, 6}});
  Scene scene = shape_to_scene(shape);
  const Unwrapped result = unwrap_and_validate(scene);
  EXPECT_EQ(result.triangles_without_area, 5U);
  EXPECT_GT(result.density, 250);
  const std::vector<Vec2> uvs = get_corner_uvs(scene);
  EXPECT_THAT(std::vector(uvs.begin() + 6, uvs.end()), testing::Each(uvs.back()));
}

TEST(Unwrap, HandlesNonManifoldEdgesAndTwoSidedSurfaces) {
  Shape shape = make_plate(1, 1);
  shape.triangles.insert(shape.triangles.end(), {{0, 3, 1}, {0, 2, 3}, {0, 1, 3}});
  for (std::uint32_t k = 0; k < 40; ++k) {
    shape.positions.push_back({0.5F, k % 2 == 0 ? 0.3F : -0.3F, 0.01F * static_cast<float>(k)});
    shape.triangles.push_back(k % 3 == 0 ? Triangle{0, 1, 4 + k} : Triangle{1, 0, 4 + k});
  }
  Scene scene = shape_to_scene(shape);
  EXPECT_EQ(unwrap_and_validate(scene).triangles_without_area, 0U);
}

TEST(Unwrap, HandlesExtremeScales) {
  for (const double scale : {1e-30, 1e-6, 1e6, 1e30}) {
    Scene scene = {.name = "test"};
    add_shape(scene, "", make_torus(10, 0.4), {}, scale);
    const Unwrapped result = unwrap_and_validate(scene);
    EXPECT_GE(inspect_unwrapped(scene, result, {.size = kSize}).sets.at(0).uv_area, 0.5) << scale;
  }
}

TEST(Unwrap, ErrorsGiveRemedyAndLeaveSceneUnchanged) {
  Scene scene = shape_to_scene(make_box({1, 1, 1}));
  const auto get_error = [&](const UnwrapOptions& options) {
    return get_error_message([&] { unwrap(scene, options); });
  };
  EXPECT_THAT(get_error({.size = {8, 8}}), AllOf(HasSubstr("test: 6 charts"), HasSubstr("Use a larger --size")));
  EXPECT_THAT(get_error({.gutter = 2000}), HasSubstr("smaller --gutter"));
  EXPECT_THAT(get_error({.gutter = -2}), HasSubstr("--gutter must be"));
  EXPECT_THAT(get_error({.least_width = 0}), HasSubstr("--least-width must be"));
  EXPECT_THAT(get_error({.density = NAN}), HasSubstr("--density must be"));
  EXPECT_THAT(get_error({.object_scales = {{"shape", 0}}}), HasSubstr("must be from 0.001"));
  EXPECT_THAT(get_error({.material_scales = {{"oak", 2}}}),
              HasSubstr("matches no material. The materials are \"shape\""));
  EXPECT_THAT(scene.mesh.uvs[0], IsEmpty());
  EXPECT_EQ(scene.mesh.positions.size(), 24U);

  scene = shape_to_scene(make_plate(1, 0));
  EXPECT_THAT(get_error({}), HasSubstr("no face has any area"));
  scene = {.name = "test"};
  for (int k = 0; k <= kMaxPages; ++k) add_shape(scene, "", make_plate(1, 1));
  EXPECT_THAT(get_error({.size = {16, 16}, .density = 99}), HasSubstr("more than 1024 pages"));
}

TEST(Unwrap, CrackAtTJunctionDoesNotSplitAChart) {
  // The lower halves of the two quads meet at vertex 6, which only the right one has.
  for (const float bend : {0.0F, 0.3F, 0.45F, 0.7F}) {
    Scene scene = shape_to_scene(
        {{{0, 0, 0},
          {1, 0, 0},
          {2, 0, bend},
          {0, 1, 0},
          {1, 1, 0},
          {2, 1, bend},
          {1, 0.5, 0},
          {0, 2, 0},
          {1, 2, 0},
          {2, 2, bend}},
         {{0, 1, 4}, {0, 4, 3}, {1, 2, 6}, {6, 2, 5}, {6, 5, 4}, {3, 4, 8}, {3, 8, 7}, {4, 5, 9}, {4, 9, 8}}});
    EXPECT_EQ(unwrap_and_validate(scene).charts, 1U) << bend;
  }
}

TEST(Unwrap, LargeDevelopableSurfaceUnrollsWithoutStretchOnAnyThreadCount) {
  const Scene original =
      shape_to_scene(make_parametric_surface(100, 100, [](double s, double t) { return Double3{s, t, s * s / 2}; }));
  Scene scene = original, serial_scene = original;
  EXPECT_EQ(unwrap(scene, {.size = kSize}, {.threads = 3}).charts, 1U);
  unwrap(serial_scene, {.size = kSize}, {.threads = 1});
  EXPECT_TRUE(get_corner_uvs(scene) == get_corner_uvs(serial_scene));
  for (std::uint32_t corner = 0; corner < 3 * scene.mesh.triangles.size(); ++corner)
    ASSERT_NEAR(get_edge_density(scene, corner / 3, corner % 3) / get_edge_density(scene, 0), 1, 1e-4) << corner;
}

}  // namespace
}  // namespace texkiln::test
