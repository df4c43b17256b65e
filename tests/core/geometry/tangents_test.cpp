#include "geometry/tangents.h"

#include <algorithm>

#include "core/geometry/meshes.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/compute.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"

namespace texkiln::test {
namespace {

constexpr double kTolerance = 1e-4;

Double3 get_xyz(Vec4 tangent) { return {tangent.x, tangent.y, tangent.z}; }

/// Two triangles that face +Z and share the edge from the origin, at corners 0 and 3, to (0, 1). The first, on the
/// right, is mapped upright and has an angle of 90 degrees at the origin; the second has 45.
Scene make_triangle_pair(Vec2 left_uv) {
  Scene scene = make_indexed_scene({{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {-1, 1, 0}}, {{0, 1, 2}, {0, 2, 3}});
  scene.mesh.uvs[0] = {{0, 0}, {1, 0}, {0, -1}, left_uv};
  scene.parts[0].uv_sets = 1;
  set_normals(scene);
  return scene;
}

/// Makes u increase along (1, -1) in the second triangle.
constexpr Vec2 kSheared = {-1, 0};

TEST(Tangents, TangentFollowsUAndBitangentFollowsNegativeV) {
  for (const Vec4& tangent : make_tangents(make_triangle_pair({-1, -1}), 0)) EXPECT_EQ(tangent, (Vec4{1, 0, 0, 1}));
}

TEST(Tangents, MirroredTrianglesAreNotMergedAtSharedVertices) {
  const std::vector<Vec4> tangents = make_tangents(make_triangle_pair({1, -1}), 0);
  for (std::size_t c = 0; c < 6; ++c) EXPECT_EQ(tangents[c], (c < 3 ? Vec4{1, 0, 0, 1} : Vec4{-1, 0, 0, -1}));
}

TEST(Tangents, AreAngleWeightedRegardlessOfIndexing) {
  const std::vector<Vec4> tangents = make_tangents(make_triangle_pair(kSheared), 0);
  EXPECT_LT(compute_angle_degrees(get_xyz(tangents[0]), Double3{90, 0, 0} + normalize({1, -1, 0}) * 45), kTolerance);
  EXPECT_EQ(tangents[3], tangents[0]);
  Scene unwelded = unweld_vertices(make_triangle_pair(kSheared));
  unwelded.mesh.positions[3].x = -0.0F;
  split_submesh(unwelded, 1, 0);
  EXPECT_EQ(make_tangents(unwelded, 0), tangents);
}

TEST(Tangents, SeamsHardEdgesAndObjectsAreNotCrossed) {
  std::vector<Scene> scenes(4, unweld_vertices(make_triangle_pair(kSheared)));
  for (std::size_t v = 3; v < 6; ++v) {
    scenes[0].mesh.uvs[0][v].x += 4;
    scenes[1].mesh.normals[v] = {0, 0.6F, 0.8F};
  }
  split_submesh(scenes[2], 1, 1);
  scenes[3].mesh.positions[4].y = 2;  // The triangles now share only the vertex at the origin.
  for (const Scene& scene : scenes) EXPECT_EQ(make_tangents(scene, 0)[0], (Vec4{1, 0, 0, 1}));
}

TEST(Tangents, AreOrthogonalToNormal) {
  Scene scene = make_triangle_pair({-1, -1});
  scene.mesh.normals[0] = {0.6F, 0, 0.8F};
  EXPECT_LT(compute_angle_degrees(get_xyz(make_tangents(scene, 0)[0]), {0.8, 0, -0.6}), kTolerance);
}

TEST(Tangents, AreComputedInObjectSpace) {
  Scene scene = make_triangle_pair(kSheared);
  const Double3 unstretched = get_xyz(make_tangents(scene, 0)[0]);
  Matrix& stretch = scene.objects[0].world_from_object;
  stretch(0, 0) = 8;
  stretch(0, 1) = 2;
  for (Vec3& p : scene.mesh.positions) p = to_float(transform_point(stretch, to_double(p)));
  EXPECT_LT(compute_angle_degrees(get_xyz(make_tangents(scene, 0)[0]), transform_direction(stretch, unstretched)),
            kTolerance);
  stretch(2, 2) = 0;  // A singular matrix falls back to world space.
  EXPECT_EQ(make_tangents(scene, 0)[1], (Vec4{1, 0, 0, 1}));
}

TEST(Tangents, ZeroUvAreaTriangleUsesNeighborTangents) {
  for (const Vec2 uv : {Vec2{0, 0}, Vec2{0, 5}, Vec2{NAN, 0}, Vec2{INFINITY, 0}}) {
    Scene scene = make_triangle_pair(uv);
    scene.mesh.uvs[0][1].x = -1;
    const std::vector<Vec4> tangents = make_tangents(scene, 0);
    for (std::size_t c = 0; c < 5; ++c) EXPECT_EQ(tangents[c], (Vec4{-1, 0, 0, -1}));
    EXPECT_EQ(tangents[5], (Vec4{1, 0, 0, 1}));
  }
}

TEST(Tangents, AreOrthonormalForDegenerateUvsAndPositions) {
  Scene scene = make_cone(12, 5);
  scene.mesh.positions[2] = scene.mesh.positions[3];
  scene.mesh.positions[6].x = NAN;
  set_normals(scene);
  for (const int uv_set : {0, 1}) {
    const std::vector<Vec4> tangents = make_tangents(scene, uv_set);
    ASSERT_EQ(tangents.size(), 36U);
    for (std::size_t c = 0; c < 36; ++c) {
      EXPECT_NEAR(length(get_xyz(tangents[c])), 1, 1e-6);
      EXPECT_NEAR(dot(get_xyz(tangents[c]), to_double(scene.mesh.normals[scene.mesh.triangles[c / 3][c % 3]])), 0,
                  1e-6);
      EXPECT_EQ(std::abs(tangents[c].w), 1);
    }
  }
}

TEST(Tangents, HighValenceIsFastAndIndependentOfThreadCount) {
  Scene scene = make_cone(100000, 0);
  set_normals(scene);
  std::vector<Vec4> serial, parallel;
  run_in_task_arena({.threads = 1}, [&] { serial = make_tangents(scene, 0); });
  run_in_task_arena({.threads = 7}, [&] { parallel = make_tangents(scene, 0); });
  EXPECT_LT(compute_angle_degrees(get_xyz(serial[0]), {1, 0, 0}), kTolerance);
  EXPECT_TRUE(serial == parallel);
}

TEST(Tangents, MatchImportedTangentsOfExternalModel) {
  const auto models = get_external_models_directory();
  if (!models) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  const Scene scene = load_model(*models / "NormalTangentMirrorTest/NormalTangentMirrorTest.glb");
  const std::vector<Vec4> tangents = make_tangents(scene, 0);
  EXPECT_TRUE(std::ranges::any_of(tangents, [](Vec4 t) { return t.w < 0; }));
  for (std::size_t c = 0; c < tangents.size(); ++c) {
    const Vec4 imported = scene.mesh.tangents.at(scene.mesh.triangles[c / 3][c % 3]);
    ASSERT_LT(compute_angle_degrees(get_xyz(tangents[c]), get_xyz(imported)), 0.01) << c;
    ASSERT_EQ(tangents[c].w, imported.w) << c;
  }
}

}  // namespace
}  // namespace texkiln::test
