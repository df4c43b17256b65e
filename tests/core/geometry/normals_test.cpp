#include "texkiln/normals.h"

#include "core/geometry/meshes.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/compute.h"

namespace texkiln::test {
namespace {

using Mode = NormalOptions::Mode;

Vec3 get_normal(const Scene& scene, std::size_t corner) {
  return scene.mesh.normals.at(scene.mesh.triangles[corner / 3][corner % 3]);
}

/// Returns the angle in degrees between the normal at `corner` and `expected`; 180 unless it has unit length.
double get_angle_error(const Scene& scene, std::size_t corner, Double3 expected) {
  const Double3 normal = to_double(get_normal(scene, corner));
  return std::abs(length(normal) - 1) < 1e-6 ? compute_angle_degrees(normal, expected) : 180;
}
constexpr double kTolerance = 1e-4;

/// A floor facing +Z and a wall facing +X. Corners 0 and 3 are the origin, on the edge that they share.
Scene make_floor_and_wall() {
  return make_indexed_scene({{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 5}}, {{0, 1, 2}, {0, 2, 3}});
}

/// Returns a cube of quads. `other_diagonal` selects the triangulation.
Scene make_cube(bool other_diagonal = false) {
  std::vector<Vec3> positions(8);
  for (int i = 0; i < 8; ++i) positions[i] = {i & 1 ? 1.F : -1.F, i & 2 ? 1.F : -1.F, i & 4 ? 1.F : -1.F};
  std::vector<Triangle> triangles;
  using Quad = std::array<std::uint32_t, 4>;
  for (Quad q : {Quad{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}}) {
    if (other_diagonal) q = {q[1], q[2], q[3], q[0]};
    triangles.insert(triangles.end(), {{q[0], q[1], q[2]}, {q[0], q[2], q[3]}});
  }
  Scene scene = make_indexed_scene(positions, triangles);
  scene.mesh.faces = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5};
  return scene;
}

TEST(Normals, SmoothCubeNormalsAreDiagonalAcrossSeams) {
  for (Scene scene : {make_cube(), unweld_vertices(make_cube())}) {
    const std::size_t vertex_count = scene.mesh.positions.size();
    EXPECT_EQ(set_normals(scene, {Mode::kSmooth}), "smooth");
    EXPECT_EQ(scene.mesh.positions.size(), vertex_count);
    EXPECT_TRUE(scene.parts[0].has_normals);
    for (std::size_t c = 0; c < 36; ++c) {
      EXPECT_LT(get_angle_error(scene, c, to_double(scene.mesh.positions[scene.mesh.triangles[c / 3][c % 3]])),
                kTolerance);
    }
  }
}

TEST(Normals, HardEdgesSplitVerticesAndKeepTheirAttributes) {
  for (const Mode mode : {Mode::kAuto, Mode::kFlat, Mode::kCrease}) {
    Scene original = make_cube();
    for (const Vec3& p : original.mesh.positions) {
      original.mesh.uvs[1].push_back({p.x, p.y + 4 * p.z});
      original.mesh.colors.push_back({p.x, p.y, p.z, 1});
    }
    Scene scene = original;
    set_normals(scene, {mode});
    EXPECT_EQ(scene.mesh.positions.size(), 24U);
    EXPECT_TRUE(scene.mesh.uvs[0].empty());
    const std::array<Vec3, 6> face_normals = {{{0, 0, -1}, {0, 0, 1}, {0, -1, 0}, {0, 1, 0}, {-1, 0, 0}, {1, 0, 0}}};
    for (std::size_t c = 0; c < 36; ++c) {
      const std::uint32_t from = original.mesh.triangles[c / 3][c % 3], to = scene.mesh.triangles[c / 3][c % 3];
      EXPECT_EQ(get_normal(scene, c), face_normals.at(c / 6));
      EXPECT_EQ(scene.mesh.positions.at(to), original.mesh.positions[from]);
      EXPECT_EQ(scene.mesh.uvs[1].at(to), original.mesh.uvs[1][from]);
      EXPECT_EQ(scene.mesh.colors.at(to), original.mesh.colors[from]);
    }
  }
}

TEST(Normals, FacesAreWeightedByAngleNotArea) {
  Scene scene = make_floor_and_wall();
  set_normals(scene, {Mode::kSmooth});
  EXPECT_LT(get_angle_error(scene, 0, {1, 0, 1}), kTolerance);
  EXPECT_LT(get_angle_error(scene, 2, {std::atan(5.0), 0, std::atan(1.0)}), kTolerance);
}

TEST(Normals, AreIndependentOfNonplanarPolygonTriangulation) {
  std::array scenes = {make_cube(false), make_cube(true)};
  for (Scene& scene : scenes) scene.mesh.positions[7] = {1.2F, 1.1F, 1.6F};
  Scene flat = scenes[0];
  set_normals(flat, {Mode::kFlat});
  for (std::size_t c = 0; c < 36; ++c) EXPECT_EQ(get_normal(flat, c), get_normal(flat, c / 6 * 6));
  for (Scene& scene : scenes) set_normals(scene, {Mode::kSmooth});
  for (std::size_t v = 0; v < 8; ++v) {
    EXPECT_LT(compute_angle_degrees(to_double(scenes[0].mesh.normals[v]), to_double(scenes[1].mesh.normals[v])),
              kTolerance);
  }
}

TEST(Normals, AnEdgeAtExactlyTheCreaseAngleIsSmooth) {
  for (const double degrees : {89.9, 90.0}) {
    Scene scene = make_floor_and_wall();
    set_normals(scene, {Mode::kCrease, degrees});
    EXPECT_EQ(scene.mesh.positions.size(), degrees < 90 ? 6U : 4U);
  }
  Scene scene = make_cube();
  for (const double degrees : {-1.0, 181.0, std::nan("")}) {
    EXPECT_THROW(set_normals(scene, {Mode::kCrease, degrees}), InputError);
  }
}

TEST(Normals, AutoModeUsesFileFormatDefault) {
  const auto describe_result = [](MissingNormals missing, const std::vector<std::uint32_t>& groups) {
    Scene scene = make_floor_and_wall();
    scene.mesh.positions[3] = {-1, 0, 0.1F};
    scene.missing_normals = missing;
    scene.mesh.smoothing_groups = groups;
    const std::string summary = set_normals(scene);
    return summary + (get_normal(scene, 0) == get_normal(scene, 3) ? ": soft" : ": hard");
  };
  EXPECT_EQ(describe_result(MissingNormals::kFlat, {}), "flat: hard");
  EXPECT_EQ(describe_result(MissingNormals::kSmoothed, {}), "smooth up to 60 degrees: soft");
  EXPECT_EQ(describe_result(MissingNormals::kSmoothed, {7, 7}), "smoothing groups: soft");
  EXPECT_EQ(describe_result(MissingNormals::kSmoothed, {1, 3}), "smoothing groups: hard");
  EXPECT_EQ(describe_result(MissingNormals::kSmoothed, {0, 0}), "smoothing groups: hard");
}

TEST(Normals, SmoothingCrossesMaterialsButNotObjects) {
  for (const std::uint32_t object : {0, 1}) {
    Scene scene = make_floor_and_wall();
    split_submesh(scene, 1, object);
    set_normals(scene, {Mode::kSmooth});
    EXPECT_LT(get_angle_error(scene, 0, {object == 0 ? 1.0 : 0.0, 0, 1}), kTolerance);
  }
}

TEST(Normals, ImportedNormalsArePreservedUnlessZero) {
  const Vec3 imported = {0.6F, 0, 0.8F};
  Scene scene = make_cone(8, 0.1F);
  scene.missing_normals = MissingNormals::kFlat;
  scene.mesh.normals.assign(9, imported);
  scene.parts[0].has_normals = scene.parts[0].has_tangents = true;
  EXPECT_EQ(set_normals(scene), "the file's");
  Scene creased = scene;
  EXPECT_FALSE(generate_normals(creased).uses_crease_angle());
  EXPECT_TRUE(generate_normals(creased, {Mode::kCrease}).uses_crease_angle());
  EXPECT_TRUE(scene.parts[0].has_tangents);

  Scene overridden = scene;
  set_normals(overridden, {Mode::kSmooth});
  EXPECT_FALSE(overridden.parts[0].has_tangents);

  Scene mixed = scene;
  split_submesh(mixed, 4, 0);
  mixed.parts[1].has_normals = false;
  EXPECT_EQ(set_normals(mixed), "the file's, and flat where it has none");
  for (std::size_t c = 0; c < 24; ++c)
    EXPECT_EQ(get_normal(mixed, c), c < 12 ? imported : get_normal(mixed, c / 3 * 3));
  EXPECT_NE(get_normal(mixed, 12), imported);
  EXPECT_TRUE(mixed.parts[0].has_tangents);

  scene.mesh.normals[0] = {};
  EXPECT_EQ(set_normals(scene), "the file's, with zero ones replaced");
  EXPECT_LT(get_angle_error(scene, 0, {0, 0, 1}), kTolerance);
  EXPECT_EQ(get_normal(scene, 1), imported);
  EXPECT_FALSE(scene.parts[0].has_tangents);
}

TEST(Normals, OppositeFacesAreNotSmoothedTogether) {
  Scene scene = make_floor_and_wall();
  scene.mesh.triangles.insert(scene.mesh.triangles.end(), {{0, 2, 1}, {0, 3, 2}});
  scene.parts[0].triangle_count = 4;
  set_normals(scene, {Mode::kSmooth});
  EXPECT_LT(get_angle_error(scene, 0, {1, 0, 1}), kTolerance);
  EXPECT_LT(get_angle_error(scene, 6, {-1, 0, -1}), kTolerance);
}

TEST(Normals, DegenerateTrianglesDoNotAffectNeighbors) {
  for (const Mode mode : {Mode::kSmooth, Mode::kFlat}) {
    Scene scene =
        make_indexed_scene({{0, 0, 0}, {0, 3e38F, 0}, {0, 0, 1e-40F}, {0, 1, 0}, {NAN, 0, 0}, {INFINITY, 0, 0}},
                           {{0, 1, 2}, {1, 0, 3}, {1, 0, 0}, {1, 0, 4}, {0, 2, 5}, {4, 4, 4}});
    set_normals(scene, {mode});
    EXPECT_EQ(scene.mesh.positions.size(), 6U);
    for (std::size_t c = 0; c < 3; ++c) EXPECT_EQ(get_normal(scene, c), (Vec3{1, 0, 0}));
    for (const Vec3& normal : scene.mesh.normals) EXPECT_EQ(length(to_double(normal)), 1);
  }
}

// Comparing all face pairs at the apex, or on the non-manifold edge, would take many minutes.
TEST(Normals, HighValenceIsFastAndIndependentOfThreadCount) {
  constexpr std::uint32_t kSides = 100000;
  Scene serial = make_cone(kSides, 1), parallel = serial, flat = serial, non_manifold = serial;
  run_in_task_arena({.threads = 1}, [&] { set_normals(serial); });
  run_in_task_arena({.threads = 7}, [&] { set_normals(parallel); });
  EXPECT_LT(get_angle_error(serial, 0, {0, 0, 1}), 0.01);
  EXPECT_TRUE(serial.mesh.normals == parallel.mesh.normals && serial.mesh.triangles == parallel.mesh.triangles);
  set_normals(flat, {Mode::kFlat});
  EXPECT_LT(get_angle_error(flat, 0, {1, 0, 1}), 0.1);

  for (std::uint32_t t = 0; t < kSides; ++t)
    non_manifold.mesh.triangles[t] = t % 2 == 0 ? Triangle{0, 1, 2} : Triangle{1, 0, 2};
  set_normals(non_manifold);
  EXPECT_LT(get_angle_error(non_manifold, 3, {-1, 0, -1}), 0.1);
}

}  // namespace
}  // namespace texkiln::test
