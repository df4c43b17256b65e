#include "texkiln/atlas.h"

#include <cmath>

#include "support/files.h"
#include "support/scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

const std::vector<UvTriangle> kLeft = make_rectangle({0, 0}, {0.5, 1}), kRight = make_rectangle({0.5, 0}, {1, 1});

std::vector<std::string> get_set_names(const Scene& scene, const AtlasOptions& options = {}) {
  std::vector<std::string> names;
  for (const TextureSet& set : plan_atlas(scene, options).sets) names.push_back(set.name);
  return names;
}

/// Returns a scene with one submesh per (object index, material index, UV triangles) tuple.
Scene make_submesh_scene(const std::vector<std::tuple<int, int, std::vector<UvTriangle>>>& submeshes, int uv_sets = 1) {
  Scene scene = {.name = "test"};
  for (const auto& [object, material, triangles] : submeshes) {
    add_object(scene, "", triangles, {}, 0, uv_sets);
    scene.parts.back().object = object, scene.parts.back().material = material;
  }
  return scene;
}

TEST(Atlas, AutoSelectsFirstNonOverlappingSplit) {
  EXPECT_THAT(get_set_names(make_submesh_scene({{0, 0, kLeft}, {1, 1, kRight}})), ElementsAre(""));
  EXPECT_THAT(get_set_names(make_submesh_scene({{0, 0, kLeft}, {1, 1, kLeft}})), ElementsAre("material1", "material2"));
  EXPECT_THAT(get_set_names(make_submesh_scene({{0, 0, kLeft}, {1, 0, kLeft}})), ElementsAre("object1", "object2"));
  EXPECT_THAT(get_set_names(make_submesh_scene({{0, 0, kLeft}, {0, 1, kLeft}, {1, 0, kLeft}})),
              ElementsAre("object1_material1", "object1_material2", "object2_material1"));
  EXPECT_EQ(plan_atlas(make_submesh_scene({{0, 0, kLeft}, {0, 0, kLeft}, {1, 1, kRight}}), {}).split, Split::kMaterial);
}

TEST(Atlas, AcceptsUpToOnePercentOverlap) {
  const auto is_accepted = [](float overlap_width) {
    const Scene scene = make_submesh_scene({{0, 0, make_rectangle({0, 0}, {0.5F + overlap_width, 1})}, {1, 1, kRight}});
    return plan_atlas(scene, {}).split == Split::kNone;
  };
  EXPECT_TRUE(is_accepted(0.009F));
  EXPECT_FALSE(is_accepted(0.012F));
}

TEST(Atlas, AutoSelectsFirstValidUvSetOrFallsBackToFirst) {
  Scene scene = make_submesh_scene({{0, 0, kLeft}, {0, 0, kRight}}, 2);
  EXPECT_EQ(plan_atlas(scene, {}).uv_set, 0);
  for (Vec2& uv : scene.mesh.uvs[0])
    uv = {uv.x * 1e5F, uv.y * 1e5F};  // Exceeds the bin limit: rejected without an error.
  EXPECT_EQ(plan_atlas(scene, {}).uv_set, 1);
  for (Vec2& uv : scene.mesh.uvs[1]) uv.x *= 2;
  EXPECT_EQ(plan_atlas(scene, {}).uv_set, 0);
  EXPECT_EQ(plan_atlas(scene, {.outside = Outside::kClip}).uv_set, 0);
  EXPECT_EQ(plan_atlas(scene, {.uv_set = 1}).uv_set, 1);
}

TEST(Atlas, AutoSkipsUvSetWithZeroArea) {
  Scene scene = make_submesh_scene({{0, 0, kLeft}}, 2);
  scene.mesh.uvs[0].assign(6, {0.25, 0.25});
  EXPECT_EQ(plan_atlas(scene, {}).uv_set, 1);
}

TEST(Atlas, AutoSkipsUvSetWithNegligibleArea) {
  Scene scene = make_submesh_scene({{0, 0, kLeft}, {0, 0, kLeft}}, 2);  // UV set 0 overlaps.
  std::vector<Vec2>& second_set = scene.mesh.uvs[1];
  for (std::size_t k = 6; k < 12; ++k) second_set[k].x += 0.5F;
  EXPECT_EQ(plan_atlas(scene, {}).uv_set, 1);
  const std::vector<Vec2> valid_uvs = second_set;
  for (Vec2& uv : second_set) uv = {uv.x / 50, uv.y / 50};
  EXPECT_EQ(plan_atlas(scene, {}).uv_set, 0);
  EXPECT_EQ(plan_atlas(scene, {.lightmap = true}).uv_set, 0);
  // Only one of the four faces has significant UV area.
  std::copy_n(valid_uvs.end() - 3, 3, second_set.end() - 3);
  EXPECT_EQ(plan_atlas(scene, {}).uv_set, 0);
}

TEST(Atlas, LightmapPrefersUvSetOneEvenForSmallObject) {
  Scene scene = {.name = "test"};
  add_object(scene, "room", kRight, {}, 0, 2);
  add_object(scene, "nail", make_rectangle({0, 0}, {0.01F, 0.01F}), {}, 0, 2);
  EXPECT_EQ(plan_atlas(scene, {.only = {"nail"}}).uv_set, 0);
  EXPECT_EQ(plan_atlas(scene, {.only = {"nail"}, .lightmap = true}).uv_set, 1);
  // Distant ground has most of the surface area, and intentionally a low texel density.
  add_object(scene, "ground", make_rectangle({0.1F, 0.1F}, {0.11F, 0.11F}), {}, 0, 2);
  for (Vec3& p : std::span(scene.mesh.positions).last(6)) p = {p.x * 1000, p.y * 1000, 0};
  EXPECT_EQ(plan_atlas(scene, {.lightmap = true}).uv_set, 1);
}

TEST(Atlas, MeasuresOverlapOfLayoutExceedingBinLimits) {
  const Scene scene = make_scene(make_rectangle({0, 0}, {400, 400}));
  const OverlapCount overlap = measure_overlap(scene, plan_atlas(scene, {}).sets.at(0));
  EXPECT_GT(overlap.covered, 0);
  EXPECT_EQ(overlap.overlapped, overlap.covered);
}

TEST(Atlas, AcceptsHighOverdrawInSmallRegion) {
  std::vector<UvTriangle> triangles = make_rectangle({0.1F, 0}, {1, 1});
  triangles.insert(triangles.end(), 10'000, {Vec2{0, 0}, {0, 0.1F}, {0.1F, 0}});  // Total UV area 50.
  const Scene scene = make_scene(triangles);
  const OverlapCount overlap = measure_overlap(scene, plan_atlas(scene, {}).sets.at(0));
  EXPECT_TRUE(overlap.is_fit());
  EXPECT_NEAR(overlap.overlapped, 1021 * 1021 / 200.0, 102);
}

TEST(Atlas, OverlapIsTestedPerUdimTile) {
  // Tile 1002 is entirely overlapped, but has only 0.1% of the coverage of both tiles.
  const std::vector<UvTriangle> small_quad = make_rectangle({1.1F, 0.1F}, {1.13F, 0.13F});
  const Scene scene =
      make_submesh_scene({{0, 0, make_rectangle({0, 0}, {1, 1})}, {0, 0, small_quad}, {1, 1, small_quad}});
  EXPECT_EQ(plan_atlas(scene, {.outside = Outside::kUdim}).split, Split::kMaterial);
}

TEST(Atlas, ReportsObjectsWithoutUvs) {
  Scene scene = {.name = "chair.glb"};
  add_object(scene, "seat", kLeft, {}, 0, 2);
  add_object(scene, "legs", kRight, {}, 0, 1);
  add_object(scene, "bare", kRight, {}, 0, 0);
  EXPECT_THAT(plan_atlas(scene, {}).parts_without_uvs, ElementsAre(2));
  EXPECT_THAT(get_error_message([&] { plan_atlas(scene, {.uv_set = 1}); }),
              HasSubstr("chair.glb: \"legs\" has no UV set 1"));
  EXPECT_THAT(get_error_message([&] { plan_atlas(scene, {.only = {"bare"}}); }), HasSubstr("has no UVs"));
}

TEST(Atlas, SelectsObjectsByPattern) {
  Scene scene;
  for (const char* name : {"leg[1]", "leg[2]", "seat"}) add_object(scene, name, kLeft);
  const auto select_names = [&](std::vector<std::string> only, std::vector<std::string> exclude) {
    return get_set_names(scene, {.split = Split::kObject, .only = std::move(only), .exclude = std::move(exclude)});
  };
  EXPECT_THAT(select_names({"leg*"}, {}), ElementsAre("leg[1]", "leg[2]"));
  EXPECT_THAT(select_names({"leg*", "s?at"}, {"leg[1]"}), ElementsAre("leg[2]", "seat"));
  EXPECT_THAT(get_error_message([&] { select_names({"arm"}, {}); }),
              HasSubstr("matches no object. The objects are \"leg[1]\""));
  EXPECT_THAT(get_error_message([&] { select_names({}, {"*"}); }), HasSubstr("leave no object"));
}

TEST(Atlas, ExcludesTrianglesWithNonFinitePositions) {
  Scene scene = make_submesh_scene({{0, 0, kLeft}, {0, 0, kRight}});
  scene.mesh.positions[4].y = NAN;
  const TextureSet set = plan_atlas(scene, {}).sets.at(0);
  EXPECT_EQ(set.broken, 1U);
  EXPECT_THAT(set.ranges, ElementsAre(testing::FieldsAre(0, 1), testing::FieldsAre(2, 4)));
}

std::vector<int> get_udim_numbers(const Scene& scene, Size size = {64, 64}) {
  std::vector<int> numbers;
  for (const UvViewport& viewport :
       make_viewports(scene, plan_atlas(scene, {.outside = Outside::kUdim}).sets.at(0), size)) {
    numbers.push_back(get_udim_number(viewport.square));
  }
  return numbers;
}

TEST(Atlas, RoundingAtUdimBorderAddsNoTile) {
  const Scene scene = make_scene(make_rectangle({-1e-5F, -1e-5F}, {1.00001F, 1.00001F}));
  for (const int side : {1, 64, 1021, 1024, 32768})
    EXPECT_THAT(get_udim_numbers(scene, {side, side}), ElementsAre(1001));
  EXPECT_THAT(get_udim_numbers(make_scene(make_rectangle({0, 0}, {1.001F, 1}))), ElementsAre(1001, 1002));
}

TEST(Atlas, UdimTilesRequirePositiveArea) {
  EXPECT_THAT(get_udim_numbers(make_scene(make_rectangle({0, 0}, {1, 1}))), ElementsAre(1001));
  EXPECT_THAT(get_udim_numbers(make_submesh_scene(
                  {{0, 0, make_rectangle({0.5, 0}, {1.5, 1})}, {0, 0, make_rectangle({9, -9}, {10, -8})}})),
              ElementsAre(1001, 1002, 1100));
  // The hypotenuse only touches tile 1012.
  EXPECT_THAT(get_udim_numbers(make_scene({{Vec2{0, 1}, {2, 1}, {0, -1}}})), ElementsAre(1001, 1002, 1011));
  EXPECT_THAT(get_error_message([] { get_udim_numbers(make_scene(make_rectangle({-0.5, 0}, {1, 1}))); }),
              HasSubstr("test: face 1 of \"first\" lies outside the UDIM tiles"));
}

}  // namespace
}  // namespace texkiln::test
