#include "texkiln/inspect.h"

#include <cmath>

#include "support/random.h"
#include "support/scenes.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using testing::FieldsAre;

constexpr Size kSize = {64, 64};

std::vector<UvTriangle> make_texel_quad(Vec2 min, Vec2 max) { return texels_to_uv(kSize, make_rectangle(min, max)); }

/// Returns a scene with one object per triangle list, each at a different z.
Scene make_layered_scene(const std::vector<std::vector<UvTriangle>>& lists) {
  Scene scene = {.name = "test"};
  for (const auto& list : lists) add_object(scene, "", list, {}, static_cast<float>(scene.objects.size()));
  return scene;
}

Inspection inspect_scene(const Scene& scene, Outside outside = Outside::kRepeat, Size size = kSize) {
  return inspect(scene, plan_atlas(scene, {.split = Split::kNone, .outside = outside}), size);
}

TEST(Inspect, MeasuresValidLayout) {
  const Inspection inspection =
      inspect_scene(make_layered_scene({make_texel_quad({8, 8}, {24, 40}), make_texel_quad({29, 8}, {45, 40})}));
  const SetInspection& set = inspection.sets.at(0);
  EXPECT_THAT(inspection.faults, IsEmpty());
  EXPECT_EQ(set.triangles, 4U);
  EXPECT_EQ(set.islands, 2U);
  EXPECT_EQ(set.uv_area, 0.25);
  EXPECT_EQ(set.use(), 0.25);
  EXPECT_THAT(set.density, FieldsAre(64, 64, 64, 1));
  EXPECT_EQ(set.flipped.size() + set.collapsed.size() + set.outside.size() + set.overlaps.size(), 0U);
  EXPECT_THAT(set.gutter, testing::Optional(FieldsAre(5, 0, 2, Texel{23, 8}, UvTile{})));
}

TEST(Inspect, ReportsOverlappingFaces) {
  const Inspection inspection =
      inspect_scene(make_layered_scene({make_texel_quad({0, 0}, {32, 32}), make_texel_quad({20, 2}, {30, 12})}));
  const SetInspection& set = inspection.sets.at(0);
  EXPECT_THAT(inspection.faults, ElementsAre(HasSubstr("9.8% of the texels that the model covers overlap")));
  EXPECT_THAT(set.texels, FieldsAre(1024, 100));
  EXPECT_THAT(set.overlaps, ElementsAre(FieldsAre(0, testing::AnyOf(2, 3), 100)));
  EXPECT_EQ(set.overlapping, 3U);
}

TEST(Inspect, MirroredWindingIsAccepted) {
  Scene scene = make_layered_scene({make_texel_quad({0, 0}, {30, 30}), make_texel_quad({34, 34}, {64, 64})});
  for (Vec2& uv : std::span(scene.mesh.uvs[0]).last(6)) uv.x = 1 - uv.x;
  const Inspection inspection = inspect_scene(scene);
  EXPECT_THAT(inspection.sets.at(0).flipped, ElementsAre(2, 3));
  EXPECT_THAT(inspection.faults, IsEmpty());
}

TEST(Inspect, ReportsSurfaceWithoutUvArea) {
  Scene scene = make_layered_scene(
      {make_texel_quad({0, 0}, {32, 64}), make_texel_quad({40, 0}, {56, 32}), make_texel_quad({60, 0}, {60, 9})});
  EXPECT_THAT(inspect_scene(scene).faults, IsEmpty());
  scene.mesh.uvs[0][7] = scene.mesh.uvs[0][6];
  scene.mesh.uvs[0][9].x = NAN;
  const Inspection inspection = inspect_scene(scene);
  EXPECT_THAT(inspection.sets.at(0).collapsed, ElementsAre(2, 3));
  EXPECT_EQ(inspection.sets.at(0).without_area, 2U);
  EXPECT_EQ(inspection.sets.at(0).islands, 1U);
  const auto fault =
      ElementsAre(AllOf(HasSubstr("20.0% of the surface has no UVs"), HasSubstr("face 3 of \"object2\"")));
  EXPECT_THAT(inspection.faults, fault);
  scene.parts[1].uv_sets = 0;
  EXPECT_THAT(inspect_scene(scene).faults, fault);
  EXPECT_THAT(inspect_scene(make_layered_scene({make_texel_quad({0, 0}, {2, 2})})).faults,
              ElementsAre(HasSubstr("negligible UV area")));
}

TEST(Inspect, DensityIsAreaWeighted) {
  Scene scene = make_layered_scene({make_texel_quad({0, 0}, {30, 30}), make_texel_quad({40, 0}, {60, 20})});
  for (Vec3& p : std::span(scene.mesh.positions).last(6)) p = {p.x / 2, p.y / 2, p.z};
  EXPECT_THAT(inspect_scene(scene).sets.at(0).density, FieldsAre(64, 64, 128, testing::DoubleEq(0.9)));
}

TEST(Inspect, IslandsShareEdgesInSpaceAndInUv) {
  Scene scene = make_layered_scene({make_texel_quad({8, 8}, {16, 16}), make_texel_quad({16, 8}, {24, 16})});
  EXPECT_EQ(inspect_scene(scene).sets.at(0).islands, 2U);
  EXPECT_EQ(inspect_scene(scene).sets.at(0).gutter.value().texels, 0);
  for (Vec3& p : scene.mesh.positions) p.z = 0;
  EXPECT_EQ(inspect_scene(scene).sets.at(0).islands, 1U);
  EXPECT_FALSE(inspect_scene(scene).sets.at(0).gutter);
}

TEST(Inspect, GutterMatchesBruteForceMinimum) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const bool repeat = random.is_one_in(2);
    Scene scene;
    std::vector<std::vector<Texel>> islands(random.next_int(2, 4));
    for (std::size_t k = 0; k < islands.size(); ++k) {
      // Each island is in a separate 16-texel column, so none overlap.
      const Texel low = {16 * static_cast<int>(k) + random.next_int(0, 10), random.next_int(0, 58)};
      const Texel end = {low.x + random.next_int(1, 6), low.y + random.next_int(1, 6)};
      add_object(scene, "", make_texel_quad({low.x + 0.7F, low.y + 0.7F}, {end.x - 0.1F, end.y - 0.1F}));
      for (int y = low.y; y < end.y; ++y) {
        for (int x = low.x; x < end.x; ++x) islands[k].push_back({x, y});
      }
    }
    const auto get_distance = [&](int a, int b) {
      return repeat ? std::min(std::abs(a - b), 64 - std::abs(a - b)) : std::abs(a - b);
    };
    int min_gap = 64;
    for (std::size_t first = 0; first < islands.size(); ++first) {
      for (std::size_t second = 0; second < first; ++second) {
        for (const Texel a : islands[first]) {
          for (const Texel b : islands[second])
            min_gap = std::min(min_gap, std::max(get_distance(a.x, b.x), get_distance(a.y, b.y)) - 1);
        }
      }
    }
    ASSERT_EQ(inspect_scene(scene, repeat ? Outside::kRepeat : Outside::kClip).sets.at(0).gutter.value().texels,
              min_gap)
        << seed;
  }
}

TEST(Inspect, LastMipLevelIsCoarsestWithoutBleeding) {
  // An island ends at `end`; the other's margin starts half a gutter later.
  const auto has_bleeding = [](int gutter, int level) {
    const int side = 1 << level;
    for (int end = side; end < 2 * side; ++end) {
      const int last_read = static_cast<int>(std::floor((end - 0.01) / side - 0.5)) + 1;
      if ((last_read + 1) * side > end + gutter / 2) return true;
    }
    return false;
  };
  for (int gutter = 0; gutter <= kWidestGutter; ++gutter) {
    const int level = Gutter{gutter}.last_mip_level();
    EXPECT_TRUE(has_bleeding(gutter, level + 1)) << gutter;
    EXPECT_FALSE(level >= 0 && has_bleeding(gutter, level)) << gutter;
  }
}

TEST(Inspect, CountsUdimTilesAndFacesOutside) {
  const Scene scene = make_layered_scene({make_rectangle({0, 0}, {1, 1}), make_rectangle({1, 0}, {1.5, 1})});
  const Inspection inspection = inspect_scene(scene, Outside::kUdim);
  EXPECT_THAT(inspection.faults, IsEmpty());
  EXPECT_THAT(inspection.sets.at(0).outside, ElementsAre(2, 3));
  EXPECT_EQ(inspection.sets.at(0).use(), 0.75);
  EXPECT_THAT(inspect_scene(scene).faults, ElementsAre(HasSubstr("50.0% of the texels")));
}

TEST(Inspect, ExtremeWrappingIsReportedWithoutThrowing) {
  const Inspection tiled =
      inspect_scene(make_scene(make_rectangle({0, 0}, {200, 200})), Outside::kRepeat, {4096, 4096});
  EXPECT_THAT(tiled.faults, ElementsAre(HasSubstr("100.0% of the texels")));
  EXPECT_EQ(tiled.sets.at(0).overlapping, 2U);
  EXPECT_THAT(inspect_scene(make_scene(make_rectangle({0, 0}, {1e6, 1e6}))).faults,
              ElementsAre(HasSubstr("overdraw limit")));
}

TEST(Inspect, LayoutImageColorsEachFaceCategory) {
  Scene scene = make_layered_scene({make_texel_quad({0, 0}, {20, 20}), make_texel_quad({10, 10}, {20, 20}),
                                    make_texel_quad({64, 50}, {74, 60}), make_texel_quad({50, 30}, {60, 40}),
                                    make_texel_quad({0, 0}, {5, 5})});
  std::vector<Vec2>& uvs = scene.mesh.uvs[0];
  for (Vec2& uv : std::span(uvs).subspan(18, 6)) std::swap(uv.x, uv.y);
  std::fill(uvs.end() - 6, uvs.end(), Vec2{0.9F, 0.1F});
  const Inspection inspection = inspect_scene(scene);
  const Image image = draw_layout(scene, inspection, 0, inspection.sets[0].canvases.at(0), {256, 256});
  const auto get_dominant_channels = [&](int x, int y) {
    const Rgba8 color = get_rgba8(image, 4 * x + 2, 4 * y + 2);
    const int max_channel = std::max({color[0], color[1], color[2]});
    std::string channels;
    for (int k = 0; k < 3; ++k) channels += max_channel > 60 && color[k] > 0.75 * max_channel ? "rgb"[k] : '-';
    return channels;
  };
  EXPECT_THAT((std::vector{get_dominant_channels(2, 2), get_dominant_channels(17, 17), get_dominant_channels(5, 55),
                           get_dominant_channels(35, 55), get_dominant_channels(57, 6), get_dominant_channels(40, 20)}),
              ElementsAre("rgb", "r--", "-g-", "--b", "rg-", "---"));
}

}  // namespace
}  // namespace texkiln::test
