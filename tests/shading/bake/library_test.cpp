// Tests the library API for caller-supplied meshes and kernels.

#include "shading/bake/bake_helpers.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/kernel.h"
#include "texkiln/mesh_arrays.h"
#include "texkiln/normals.h"

namespace texkiln::test {
namespace {

constexpr std::array<Vec3, 4> kCorners = {{{0, 0, 0}, {2, 0, 0}, {2, 2, 0}, {0, 2, 0}}};
constexpr std::array<Vec2, 4> kLeft = {{{0, 0}, {0.5, 0}, {0.5, 1}, {0, 1}}},
                              kRight = {{{0.5, 0}, {1, 0}, {1, 1}, {0.5, 1}}};
constexpr std::array<std::uint32_t, 6> kQuad = {0, 1, 2, 0, 2, 3};

TEST(Library, MeshesFromArraysMayHaveDifferentAttributes) {
  Scene scene;
  const Material textured = {.base_color_texture =
                                 add_image(scene, make_image({1, 1}, [](int, int) { return Rgba8{0, 255, 0, 255}; }))};
  const std::vector<Vec4> red(4, {1, 0, 0, 1});
  const std::vector<Vec3> unnormalized_normals(4, {0, 3, 0});
  add_mesh(scene, {.positions = kCorners, .indices = kQuad, .uvs = kLeft, .material = textured});
  add_mesh(scene,
           {.positions = kCorners, .indices = kQuad, .uvs = kRight, .normals = unnormalized_normals, .colors = red});
  EXPECT_EQ(scene.mesh.normals.back(), (Vec3{0, 1, 0}));
  set_normals(scene);
  const Image color = bake_map(scene, "basecolor", Depth::kUint8, {.size = {2, 1}});
  EXPECT_EQ(get_rgba8(color, 0, 0), (Rgba8{0, 255, 0, 255}));
  EXPECT_EQ(get_rgba8(color, 1, 0), (Rgba8{255, 0, 0, 255}));
  EXPECT_EQ(get_rgba8(bake_map(scene, "world-normal", Depth::kUint8, {.size = {2, 1}}), 0, 0),
            (Rgba8{128, 128, 255, 255}));
}

TEST(Library, InvalidArraysAreRejectedWithoutChangingScene) {
  Scene scene;
  const auto get_error = [&](const MeshArrays& arrays) { return get_error_message([&] { add_mesh(scene, arrays); }); };
  EXPECT_THAT(get_error({.name = "lid", .positions = kCorners}), HasSubstr("\"lid\": expected three corners"));
  EXPECT_THAT(get_error({.positions = std::span(kCorners).first(3), .indices = kQuad}),
              HasSubstr("index is out of range"));
  EXPECT_THAT(get_error({.positions = kCorners, .indices = kQuad, .uvs = std::span(kLeft).first(3)}),
              HasSubstr("differs in size"));
  EXPECT_TRUE(scene.mesh.positions.empty() && scene.parts.empty());
}

TEST(Library, KernelGetsAlignedArraysAndIsDilated) {
  Scene scene;
  add_mesh(scene, {.positions = kCorners, .indices = kQuad, .uvs = kLeft});
  set_normals(scene);
  const Map map = kernel_map("mine", 3, MapKind::kData, [](KernelBatch& batch) {
    const Channels position = batch.position(), uv_ddy = batch.uv(0, Derivative::kY);
    EXPECT_EQ(batch.count() % 16, 0);
    for (const float* array : {position[1], uv_ddy[1], static_cast<const float*>(batch.output(2))})
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(array) % 64, 0U);
    for (int i = 0; i < batch.count(); ++i) {
      batch.output(0)[i] = position[0][i], batch.output(1)[i] = uv_ddy[1][i],
      batch.output(2)[i] = static_cast<float>(batch.texel(i).y);
    }
  });
  const BakedPage page = std::move(bake(scene, {.maps = {{&map, Depth::kFloat}}, .size = {8, 128}, .margin = 1}).at(0));
  EXPECT_EQ(page.maps[0].image.texel(1, 70), (Vec4{0.75, 1.0F / 128, 70, 1}));
  EXPECT_EQ(page.maps[0].image.texel(4, 70), page.maps[0].image.texel(3, 70));
  EXPECT_THAT(get_error_message([] { kernel_map("two", 2, MapKind::kData, {}); }), HasSubstr("1, 3 or 4"));
}

TEST(Library, ProgressIncreasesMonotonicallyToOne) {
  std::vector<double> progress_values;
  bake(make_scene(kUnitSquare), {.maps = {{&find_map("mask")}}, .size = {300, 300}},
       {.threads = 1, .progress = [&](std::string_view, double fraction) { progress_values.push_back(fraction); }});
  EXPECT_GT(progress_values.size(), 4U);
  EXPECT_TRUE(std::ranges::is_sorted(progress_values));
  EXPECT_EQ(progress_values.back(), 1);
}

}  // namespace
}  // namespace texkiln::test
