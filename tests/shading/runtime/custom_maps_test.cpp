// Maps defined at run time: kernel inputs, unfilled samples, and whole-page stages.

#include "runtime/float_page.h"
#include "runtime/shading_batch.h"
#include "support/files.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/bake.h"

namespace texkiln::test {
namespace {

/// Returns a one-channel map that evaluates `value(batch, index)`. A negative result leaves the sample unfilled.
Map make_scalar_map(const std::function<float(ShadingBatch&, int)>& value) {
  const auto shade = [value](ShadingBatch& batch, Depth /*depth*/) {
    float* const out = batch.allocate_channel();
    for (int i = 0; i < batch.get_blocks().get_value_count(); ++i) {
      out[i] = value(batch, i);
      if (out[i] < 0) batch.mark_unfilled(i / kBlockTexels, 1U << i % kBlockTexels);
    }
    return Channels{out};
  };
  return {.name = "own", .channels = 1, .shade = shade, .needed = Map::kOwnMask};
}

std::vector<float> read_top_row(const BakedMap& map) {
  std::vector<float> row(map.image.width());
  for (int x = 0; x < map.image.width(); ++x) row[x] = map.image.texel(x, 0).x;
  return row;
}

const Scene& get_quad_scene() {
  static const Scene scene = make_scene(make_rectangle({0, 0}, {1, 1}));
  return scene;
}

TEST(CustomMaps, KernelReceivesTexelAndTriangle) {
  const Map map = make_scalar_map([](ShadingBatch& batch, int i) {
    static constexpr ThreadSlot<ShadingBatch::SurfacePoints> kSlot;
    ShadingBatch::SurfacePoints& points = batch.get_thread_state(kSlot);
    if (i == 0) batch.compute_surface_points(points);
    return batch.get_texel(i).x + 100.0F * batch.get_texel(i).y + 0.5F * points.triangles[i];
  });
  const std::vector<BakedPage> pages = bake(get_quad_scene(), {.maps = {{&map, Depth::kFloat}}, .size = {70, 70}});
  EXPECT_EQ(pages[0].maps[0].image.texel(69, 2).x, 269);
  EXPECT_EQ(pages[0].maps[0].image.texel(5, 66).x, 6605.5F);
}

TEST(CustomMaps, UnfilledTexelsAreDilatedPerMap) {
  const Map sparse = make_scalar_map(
      [](ShadingBatch& batch, int i) { return batch.get_texel(i).x % 6 == 0 ? batch.get_texel(i).x + 1 : -1; });
  const Map dense = make_scalar_map([](ShadingBatch& batch, int i) { return batch.get_texel(i).x; });
  const std::vector<BakedPage> pages = bake(
      get_quad_scene(),
      {.maps = {{&sparse, Depth::kFloat}, {&dense, Depth::kFloat}}, .size = {7, 1}, .margin = 1, .background = {9}});
  EXPECT_EQ(read_top_row(pages[0].maps[0]), (std::vector<float>{1, 1, 9, 9, 9, 7, 7}));
  EXPECT_EQ(read_top_row(pages[0].maps[1]), (std::vector<float>{0, 1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(pages[0].maps[0].unfilled, 5);
  EXPECT_EQ(pages[0].maps[1].unfilled, 0);
}

TEST(CustomMaps, UnfilledSamplesAreExcludedFromMean) {
  const Map map = make_scalar_map([](ShadingBatch& batch, int i) {
    return batch.get_location().index < batch.get_texel(i).x ? batch.get_location().index : -1;
  });
  const std::vector<BakedPage> pages =
      bake(get_quad_scene(),
           {.maps = {{&map, Depth::kFloat}}, .size = {5, 1}, .margin = 0, .background = {9}, .samples = 4});
  EXPECT_EQ(read_top_row(pages[0].maps[0]), (std::vector<float>{9, 0, 0.5F, 1, 1.5F}));
}

TEST(CustomMaps, StagesReceiveUnclampedFloatsAroundDilation) {
  Map map = make_scalar_map([](ShadingBatch& batch, int i) { return batch.get_texel(i).x == 2 ? 50 : -1; });
  map.refine = [](FloatPage& page) {
    page.for_each_filled_texel(0, [&](Texel texel) { *page.get_texel_data(texel) += 1; });
  };
  map.pack = [](FloatPage& page) {
    page.for_each_filled_texel(0, [&](Texel texel) { *page.get_texel_data(texel) *= texel.x / 255.0F; });
  };
  const std::vector<BakedPage> pages =
      bake(get_quad_scene(), {.maps = {{&map}}, .size = {5, 1}, .margin = 1, .background = {1}});
  EXPECT_EQ(pages[0].maps[0].image.format().depth, Depth::kUint8);
  EXPECT_EQ(read_top_row(pages[0].maps[0]), (std::vector<float>{1, 0.2F, 0.4F, 0.6F, 1}));
}

TEST(CustomMaps, UnfilledLayerDoesNotConflict) {
  Scene scene = get_quad_scene();
  add_object(scene, "above", make_rectangle({0, 0}, {1, 1}), {}, 1);
  const auto error_with = [&](float offset) {
    const Map map =
        make_scalar_map([offset](ShadingBatch& batch, int i) { return batch.interpolate_position()[2][i] + offset; });
    return get_error_message(
        [&] { bake(scene, {.maps = {{&map}}, .size = {4, 4}, .atlas = {.split = Split::kNone}}); });
  };
  EXPECT_EQ(error_with(-0.5F), "no error");
  EXPECT_NE(error_with(0).find("differ in own"), std::string::npos);
}

TEST(CustomMaps, LightmapsPreferUvSetOne) {
  Scene scene;
  add_object(scene, "both", make_rectangle({0, 0}, {1, 1}), {}, 0, 2);
  const Map lightmap = {.needed = Map::kLightmapUvs};
  const BakeOptions options = {.maps = {{&lightmap}, {&find_map("mask")}}};
  std::vector<BakePass> passes = plan_passes(scene, options);
  ASSERT_EQ(passes.size(), 2);
  EXPECT_EQ(passes[0].plan.atlas.uv_set, 0);
  EXPECT_EQ(passes[1].plan.atlas.uv_set, 1);
  EXPECT_EQ(passes[1].options.maps.at(0).map, &lightmap);

  std::copy_n(scene.mesh.uvs[1].begin(), 3, scene.mesh.uvs[1].begin() + 3);
  passes = plan_passes(scene, options);
  ASSERT_EQ(passes.size(), 1);
  EXPECT_EQ(passes[0].plan.atlas.uv_set, 0);
  EXPECT_EQ(passes[0].options.maps.size(), 2);
}

}  // namespace
}  // namespace texkiln::test
