
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

#include "base/text.h"
#include "obj/limits.h"
#include "obj/polygon_triangulator.h"
#include "obj/tokenizer.h"
#include "support/files.h"
#include "support/testing.h"
#include "texkiln/compute.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

using ::testing::IsSubstring;
using Indices = std::vector<std::uint32_t>;
using Triangles = std::vector<Triangle>;

const std::string kVertices = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 0.75\nvn 0 0 2\n";  // 8 lines.
const std::string kTriangle = kVertices + "f 1/1/1 2/2/1 3/3/1\n";

Scene load_obj_text(std::string_view text) { return load_model(test::TempDirectory().write_file("m.obj", text)); }

std::string get_load_error(std::string_view text) {
  return test::get_error_message([&] { load_obj_text(text); });
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t offset = text.find(from); offset != std::string::npos;
       offset = text.find(from, offset + to.size())) {
    text.replace(offset, from.size(), to);
  }
  return text;
}

std::string repeat_text(std::string_view text, std::size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

bool is_same_mesh(const Mesh& a, const Mesh& b) {
  return a.positions == b.positions && a.uvs == b.uvs && a.normals == b.normals && a.colors == b.colors &&
         a.triangles == b.triangles && a.faces == b.faces && a.smoothing_groups == b.smoothing_groups;
}

/// Formats each submesh as "object:material:triangles".
std::string describe_submeshes(const Scene& scene) {
  std::string text;
  for (const Submesh& submesh : scene.parts) {
    text += format_text("{}:{}:{} ", scene.objects[submesh.object].name, submesh.material, submesh.triangle_count);
  }
  return text;
}

TEST(Obj, ReadsATriangle) {
  const Scene scene = load_obj_text(kTriangle);
  EXPECT_EQ(scene.mesh.positions, (std::vector<Vec3>{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}}));
  EXPECT_EQ(scene.mesh.uvs[0], (std::vector<Vec2>{{0, 1}, {1, 1}, {1, 0.25F}}));
  EXPECT_EQ(scene.mesh.normals, std::vector<Vec3>(3, {0, 0, 1}));
  EXPECT_EQ(scene.mesh.triangles, (Triangles{{0, 1, 2}}));
  EXPECT_TRUE(scene.mesh.colors.empty() && scene.mesh.faces.empty() && scene.mesh.smoothing_groups.empty());
  EXPECT_EQ(describe_submeshes(scene), ":0:1 ");
  EXPECT_EQ(scene.missing_normals, MissingNormals::kSmoothed);
  EXPECT_TRUE(scene.warnings.empty());
}

TEST(Obj, FlipsVBeforeRounding) {
  const Scene scene = load_obj_text("v 0 0 0\nvt 0.1 0.9\nvt 0.3 0.999\nvt 1e-1 9.9999e-1\nf 1/1 1/2 1/3\n");
  EXPECT_EQ(scene.mesh.uvs[0], (std::vector<Vec2>{{0.1F, 0.1F}, {0.3F, 0.001F}, {0.1F, 0.00001F}}));
}

TEST(Obj, WeldsEqualCornersInOrderOfUse) {
  const Mesh mesh = load_obj_text(kVertices + "f 3/3 2/2 1/1\nf 3/3 1/1 4/1\nf 3/2 2/2 4/1\n").mesh;
  EXPECT_EQ(mesh.triangles, (Triangles{{0, 1, 2}, {0, 2, 3}, {4, 1, 3}}));
  EXPECT_EQ(mesh.positions[4], mesh.positions[0]);
  EXPECT_EQ(mesh.uvs[0][4], (Vec2{1, 1}));
}

TEST(Obj, EncodingAndSyntaxVariantsGiveSameMesh) {
  const std::string bom = "\xEF\xBB\xBF";
  std::string little_endian = "\xFF\xFE", big_endian = "\xFE\xFF";
  for (const char c : kTriangle) {
    little_endian += {c, '\0'};
    big_endian += {'\0', c};
  }
  const Mesh expected = load_obj_text(kTriangle).mesh;
  for (const std::string& text : {
           bom + kTriangle,
           replace_all(kTriangle, "vn", bom + "vn"),
           little_endian,
           big_endian,
           replace_all(kTriangle, "\n", "\r\n"),
           replace_all(kTriangle, "\n", "\r"),
           replace_all(kTriangle, "\n", "\r\r\n"),
           replace_all(kTriangle, "\n", "  \n\n \t"),
           replace_all(kTriangle, "\n", " # 4 4 4\n"),
           replace_all(kTriangle, "\n", "#4\n"),
           replace_all(kTriangle, " ", "\t "),
           replace_all(kTriangle, " ", " \\\n"),
           replace_all(kTriangle, " ", "\\ \r\n  "),
           replace_all(kTriangle, " 1", " +01"),
           replace_all(kTriangle, "0.75", "7.5E-001 0"),
           replace_all(kTriangle, "v 1 1 0", "v 1. 1.0 .0 1"),
           replace_all(kTriangle, "v", "V"),
           "# from C:\\models\\\n" + kTriangle,
           kTriangle.substr(0, kTriangle.size() - 1),
           kVertices + "f -4/-3/-1 -3/-2/-1 -2/-1/-1\nv 9 9 9\nvt 9 9\nvn 1 0 0\n",
           "f 1/1/1 2/2/1 3/3/1\n" + kVertices,
       }) {
    EXPECT_TRUE(is_same_mesh(load_obj_text(text).mesh, expected)) << text;
  }
}

TEST(Obj, TreatsEmptyIndicesAsAbsent) {
  for (const auto& [input, equivalent] : std::map<std::string, std::string>{
           {"f 1/ 2/ 3/", "f 1 2 3"}, {"f 1// 2// 3//", "f 1 2 3"}, {"f 1/1/ 2/2/ 3/3/", "f 1/1 2/2 3/3"}}) {
    EXPECT_TRUE(is_same_mesh(load_obj_text(kVertices + input).mesh, load_obj_text(kVertices + equivalent).mesh))
        << input;
  }
}

TEST(Obj, ReportsLineAndCauseOfInvalidStatements) {
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"v 1 abc 3", "\"abc\" is not a number"},
           {"v 1 2 3x", "\"3x\" is not a number"},
           {"v 1 2 1e999", "\"1e999\" is out of range"},
           {"v 1,5 2 3", "\"1,5\" has a comma"},
           {"v 1 2", "\"v\" has 2 numbers"},
           {"v 1 2 3 4 5", "\"v\" has 5 numbers"},
           {"v 1 2 3 4 5 6 7 8", "\"v\" has 8 numbers"},
           {"v 1 2 3 nan 0 0", "nan is not a valid colour"},
           {"vt", "\"vt\" has 0 numbers"},
           {"vn", "\"vn\" has 0 numbers"},
           {"v1 2 3", "\"v1\" is not an OBJ statement"},
           {"s many", "\"many\" is not a smoothing group"},
           {"f 1 2", "a face needs three corners"},
           {"f 1/1 2/2 3", "only some corners"},
           {"f 1//1 2//1 3/", "only some corners"},
           {"f 0 1 2", "\"0\" is not a corner"},
           {"f 1/0 2/0 3/0", "\"1/0\" is not a corner"},
           {"f 1 2 3.5", "\"3.5\" is not a corner"},
           {"f 1 2 3/1/1/1", "\"3/1/1/1\" is not a corner"},
           {"f 1 2 4294967299", "\"4294967299\" is not a corner"},
           {"f 1 2 5", "a face refers to \"v\" number 5, but the file has 4"},
           {"f 1 2 -5", "a face refers to \"v\" number -5, but the lines before it have 4"},
           {"f 1/1 2/2 3/4", "a face refers to \"vt\" number 4"},
           {"f 1//1 2//1 3//2", "a face refers to \"vn\" number 2"},
           {"f" + repeat_text(" 1", obj::kMaxPolygonCorners + 1), "a face may have"},
           {"o " + repeat_text("x", obj::kMaxNameBytes + 1), "a name may have"},
       }) {
    EXPECT_PRED_FORMAT2(IsSubstring, "m.obj: line 10: " + cause, get_load_error(kTriangle + line));
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "line 4:", get_load_error("v 0 \\\r\n0 0\r\n\r\nv 0 \\\r\nx 0\r\n"));
}

TEST(Obj, RejectsNonMeshInput) {
  EXPECT_PRED_FORMAT2(IsSubstring, "has no faces", get_load_error(""));
  EXPECT_PRED_FORMAT2(IsSubstring, "has no faces", get_load_error("Dear reader, this is a letter.\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "has no faces", get_load_error(kVertices + "l 1 2\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "not an OBJ statement", get_load_error("<!DOCTYPE html>\n"));
  EXPECT_PRED_FORMAT2(IsSubstring, "not text", get_load_error(kTriangle + '\0'));
  EXPECT_PRED_FORMAT2(IsSubstring, "UTF-16 text is invalid", get_load_error("\xFF\xFEv"));
  const test::TempDirectory directory;
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot be read", test::get_error_message([&] {
                        load_model(directory.write_file("directory.obj/file", "").parent_path());
                      }));
  std::filesystem::resize_file(directory.write_file("huge.obj", ""), obj::kMaxObjBytes + 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "larger than the limit",
                      test::get_error_message([&] { load_model(directory / "huge.obj"); }));
}

TEST(Obj, RejectsTruncationExceptAfterCompleteFace) {
  const std::string text = kTriangle + "f 1/1/1 3/3/1 \\\n4/1/1\n";
  std::vector<std::size_t> accepted;
  for (std::size_t size = 0; size < text.size(); ++size) {
    if (get_load_error(text.substr(0, size)) == "no error") accepted.push_back(size);
  }
  EXPECT_EQ(accepted, (std::vector{kTriangle.size() - 1, kTriangle.size(), text.size() - 1}));
}

TEST(Obj, KeepsDegenerateAndNonFiniteFaces) {
  const Mesh mesh = load_obj_text(
                        "v 0 0 0\nv 1 1 1\nv 2 2 2\nv nan -inf 1e60\nv -nan(ind) 1.#QNAN -1.#IND\nvt NaN 0\n"
                        "f 1 2 3\nf 1 1 2\nf 1 4 5 2\nf 1/1 1/1 1/1 1/1\n")
                        .mesh;
  ASSERT_EQ(mesh.faces, (Indices{0, 1, 2, 2, 3, 3}));
  const Vec3 c99_values = mesh.positions[mesh.triangles[2][1]], msvc_values = mesh.positions[mesh.triangles[2][2]];
  EXPECT_TRUE(std::isnan(c99_values.x) && std::isinf(c99_values.y) && std::isinf(c99_values.z));
  EXPECT_TRUE(std::isnan(msvc_values.x) && std::isnan(msvc_values.y) && std::isnan(msvc_values.z));
  EXPECT_TRUE(std::isnan(mesh.uvs[0].back().x));
}

TEST(Obj, WarnsAboutSkippedStatements) {
  const Scene scene = load_obj_text(kTriangle + "l 1 2\np 1\nl 2 3 4\ncstype bezier\n");
  EXPECT_EQ(scene.mesh.triangles.size(), 1);
  ASSERT_EQ(scene.warnings.size(), 1);
  EXPECT_PRED_FORMAT2(IsSubstring, R"(1 "cstype", 2 "l" (lines), 1 "p" (points))", scene.warnings[0]);
}

TEST(Obj, SplitsSubmeshesByObjectAndMaterial) {
  const Scene scene =
      load_obj_text(kVertices + replace_all("F g default\ng left  leg\nusemtl a\nF usemtl a\nF o Stuhl #2 # new\nF "
                                            "g Sitz\nusemtl b\nF usemtl (null)\nF o\ng left leg\nusemtl a\nF ",
                                            "F ", "f 1 2 3\n"));
  EXPECT_EQ(describe_submeshes(scene),
            ":2:1 left leg:0:2 Stuhl #2:0:1 Stuhl #2/Sitz:1:1 Stuhl #2/Sitz:2:1 left leg:0:1 ");
  EXPECT_EQ(scene.objects.size(), 4);
  EXPECT_EQ(scene.materials.size(), 3);
  EXPECT_EQ(scene.mesh.positions.size(), 3 * scene.parts.size());
}

TEST(Obj, SplitsSubmeshesByAttributes) {
  const Scene scene = load_obj_text(kTriangle + "f 1/1 2/2 3/3\nf 1//1 2//1 3//1\nf 1 2 3\n");
  ASSERT_EQ(scene.parts.size(), 4);
  for (std::uint32_t i = 0; i < 4; ++i) {
    const bool has_uvs = i < 2, has_normals = i % 2 == 0;
    EXPECT_EQ(scene.parts[i].first_triangle, i);
    EXPECT_EQ(scene.parts[i].uv_sets, has_uvs ? 1 : 0);
    EXPECT_EQ(scene.parts[i].has_normals, has_normals);
    EXPECT_EQ(scene.mesh.uvs[0][scene.mesh.triangles[i][0]].y, has_uvs ? 1 : 0);
    EXPECT_EQ(scene.mesh.normals[scene.mesh.triangles[i][0]].z, has_normals ? 1 : 0);
  }
}

TEST(Obj, ReadsSmoothingGroups) {
  const Scene scene =
      load_obj_text(kVertices + "f 1 2 3\ns 7\nf 1 2 3 4\ns off\nf 1 2 3\ns on\nf 1 2 3\ns 2147483648\nf 1 2 3\n");
  EXPECT_EQ(scene.mesh.smoothing_groups, (Indices{0, 7, 7, 0, 1, 1U << 31}));
}

TEST(Obj, VertexColorsAreSrgbInEitherRange) {
  for (const std::string colors : {"1 0.50196078 0\nv 0 0 0 0 0 0 0.2", "255 128 0\nv 0 0 0 0 0 0 51"}) {
    const Mesh mesh = load_obj_text("v 0 0 0\nv 0 0 0 " + colors + "\nv 0 0 0\nf 1 2 3\nf 2 3 4\n").mesh;
    ASSERT_EQ(mesh.colors.size(), 4);
    EXPECT_NEAR(mesh.colors[1].y, 0.2158605, 1e-7);
    EXPECT_EQ(mesh.colors,
              (std::vector<Vec4>{{1, 1, 1, 1}, {1, mesh.colors[1].y, 0, 1}, {0, 0, 0, 0.2F}, {1, 1, 1, 1}}));
  }
}

TEST(Obj, PreservesStateAndLineNumbersAcrossChunks) {
  constexpr int kQuadCount = 20'000;  // Spans many chunks.
  std::string text = "o big\nusemtl m\ns 3\n";
  for (int i = 0; i < kQuadCount; ++i) {
    text += format_text("v {0} 0 0\nv {0} 1 0\nv {0} 1 1\nv {0} 0 1{1}\nf \\\n-4 \\\n-3 \\\n-2 \\\n-1\n", i,
                        i == kQuadCount / 2 ? " 0 0 0" : "");
  }
  for (const int thread_count : {1, 7}) {
    run_in_task_arena({.threads = thread_count}, [&] {
      const Scene scene = load_obj_text(text);
      const Mesh& mesh = scene.mesh;
      ASSERT_EQ(describe_submeshes(scene), format_text("big:0:{} ", 2 * kQuadCount));
      for (std::uint32_t t = 0; t < 2 * kQuadCount; ++t) {
        const std::uint32_t quad = t / 2;
        ASSERT_EQ(mesh.positions[mesh.triangles[t][2]].x, quad);
        ASSERT_EQ(mesh.faces[t], quad);
        ASSERT_EQ(mesh.smoothing_groups[t], 3);
        ASSERT_EQ(mesh.colors[mesh.triangles[t][2]].x, t == kQuadCount + 1 ? 0 : 1);
      }
      const std::string invalid = text + "f 1 2 0\n";
      EXPECT_PRED_FORMAT2(IsSubstring, format_text("line {}:", 4 + 9 * kQuadCount), get_load_error(invalid + invalid));
    });
  }
}

TEST(Obj, AFaceMayHaveMoreThan255Corners) {
  std::string text, face = "f";
  for (int i = 0; i < 300; ++i) {
    text += format_text("v {} {} 0\n", i, i * i);
    face += format_text(" {}", i + 1);
  }
  EXPECT_EQ(load_obj_text(text + face + "\nf 1 2 3\n").mesh.faces.size(), 299);
}

TEST(Obj, SplitsQuadsAtFirstCornerIfDiagonalIsInside) {
  EXPECT_EQ(load_obj_text("v 0 0 0\nv 1 0 0.5\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n").mesh.triangles,
            (Triangles{{0, 1, 2}, {0, 2, 3}}));
  const Mesh concave = load_obj_text("v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4\n").mesh;
  for (const Triangle& t : concave.triangles) {
    EXPECT_EQ(std::ranges::count_if(t, [&](std::uint32_t i) { return concave.positions[i].x == 2; }), 2);
  }
}

/// Triangles with the polygon's winding, whose edges cancel except on its boundary, cover it exactly once.
/// Tests both windings, in three axis-aligned planes and an oblique one. Coordinates must be integers.
void expect_valid_triangulation(std::vector<Vec2> polygon, int max_degenerate = 0) {
  const auto size = static_cast<std::uint32_t>(polygon.size());
  for (int plane = 0; plane < 4; ++plane) {
    std::vector<Vec3> corners;
    corners.reserve(size);
    for (const auto& [x, y] : polygon) {
      corners.push_back(std::array<Vec3, 4>{{{x, y, 5}, {5, x, y}, {y, 5, x}, {x, y, x + 2 * y}}}[plane]);
    }
    obj::PolygonTriangulator triangulator;
    const Triangles& triangles = triangulator.triangulate_polygon(corners);
    ASSERT_EQ(triangles.size(), size - 2);
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges, reversed_edges;
    for (std::uint32_t i = 0; i < size; ++i) edges.emplace_back((i + 1) % size, i);
    int degenerate_count = 0;
    for (const Triangle& t : triangles) {
      const auto get_corner = [&](int i) { return Double3{polygon[t[i]].x, polygon[t[i]].y, 0}; };
      const double area =
          cross(get_corner(1) - get_corner(0), get_corner(2) - get_corner(0)).z * (plane % 2 == 0 ? 1 : -1);
      ASSERT_GE(area, 0) << "plane " << plane;
      degenerate_count += area == 0 ? 1 : 0;
      for (int i = 0; i < 3; ++i) edges.emplace_back(t[i], t[(i + 1) % 3]);
    }
    EXPECT_LE(degenerate_count, max_degenerate) << "plane " << plane;
    reversed_edges.reserve(edges.size());
    for (const auto& [from, to] : edges) reversed_edges.emplace_back(to, from);
    std::ranges::sort(edges);
    std::ranges::sort(reversed_edges);
    ASSERT_TRUE(edges == reversed_edges);
    std::ranges::reverse(polygon);
  }
}

void expect_valid_for_all_start_corners(std::vector<Vec2> polygon, int max_degenerate = 0) {
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    expect_valid_triangulation(polygon, max_degenerate);
    std::rotate(polygon.begin(), polygon.begin() + 1, polygon.end());
  }
}

std::vector<Vec2> make_star_polygon(int corner_count, std::mt19937& random) {
  std::vector<Vec2> polygon;
  for (int i = 0; i < corner_count; ++i) {
    const double angle = 2 * std::numbers::pi * i / corner_count, radius = 1'000'000 + random() % 3'000'000;
    polygon.push_back({static_cast<float>(std::round(radius * std::cos(angle))),
                       static_cast<float>(std::round(radius * std::sin(angle)))});
  }
  return polygon;
}

TEST(ObjPolygon, TriangulatesConcavePolygon) {
  expect_valid_for_all_start_corners({{0, 0}, {4, 0}, {4, 4}, {2, 1}, {0, 4}});
}

TEST(ObjPolygon, CollinearCornersGiveNoDegenerateTriangles) {
  expect_valid_for_all_start_corners({{0, 0}, {1, 0}, {2, 0}, {1, 3}});
  expect_valid_for_all_start_corners({{0, 0}, {1, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}, {0, 1}});
}

TEST(ObjPolygon, TriangulatesHoleWithBridgeEdge) {
  expect_valid_for_all_start_corners({{0, 0}, {9, 0}, {9, 9}, {0, 9}, {0, 0}, {3, 3}, {3, 6}, {6, 6}, {6, 3}, {3, 3}});
}

TEST(ObjPolygon, TriangulatesDuplicateCornersAndSpikes) {
  expect_valid_for_all_start_corners({{0, 0}, {4, 0}, {4, 0}, {4, 4}, {2, 1}, {2, 1}, {0, 4}}, 2);
  expect_valid_for_all_start_corners({{0, 0}, {4, 0}, {7, -1}, {4, 0}, {4, 4}, {2, 1}, {0, 4}}, 2);
}

TEST(ObjPolygon, TriangulatesRandomStarShapedPolygons) {
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) expect_valid_triangulation(make_star_polygon(4 + i % 40, random));
}

TEST(ObjPolygon, TriangulatesMonotonePolygonsWithCollinearCorners) {
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const int width = 2 + i % 12;
    std::vector<Vec2> polygon;
    for (int x = 0; x <= width; ++x) polygon.push_back({static_cast<float>(x), -static_cast<float>(random() % 3)});
    for (int x = width; x >= 0; --x) polygon.push_back({static_cast<float>(x), static_cast<float>(1 + random() % 3)});
    expect_valid_triangulation(polygon);
  }
}

TEST(ObjPolygon, LargePolygonsStayWithinStepLimit) {
  std::mt19937 random(1);
  expect_valid_triangulation(make_star_polygon(20'000, random));
  std::vector<Vec2> comb = {{0, 20'000}, {0, 0}};
  for (int y = 0; y <= 20'000; ++y) comb.push_back({y % 2 == 0 ? 5000.0F : 1.0F, static_cast<float>(y)});
  expect_valid_triangulation(comb);
}

TEST(ObjPolygon, SelfIntersectingPolygonGivesFullTriangleCount) {
  std::mt19937 random(1);
  std::vector<Vec3> corners(500);
  for (Vec3& corner : corners) corner = {static_cast<float>(random() % 100), static_cast<float>(random() % 100), 0};
  EXPECT_EQ(obj::PolygonTriangulator().triangulate_polygon(corners).size(), 498);
}

TEST(ObjPolygon, RejectsQuadraticTimeInput) {
  std::vector<Vec3> polygon;
  for (int i = 0; i < 6000; ++i) {
    const auto x = static_cast<float>(-2 * i);
    polygon.insert(polygon.end(), {{0, 0, 0}, {x + 1, 1, 0}, {x, 1, 0}});
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "exceeds its step limit", test::get_error_message<obj::ParseError>([&] {
                        obj::PolygonTriangulator().triangulate_polygon(polygon);
                      }));
}

TEST(Obj, LoadsExternalModels) {
  const auto models = test::get_external_models_directory();
  if (!models) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  for (const auto& [name, triangles] : std::map<std::string, std::size_t>{{"gazebo/gazebo.obj", 730},
                                                                          {"spot/spot_control_mesh.obj", 372},
                                                                          {"spot/spot_quadrangulated.obj", 5856},
                                                                          {"spot/spot_triangulated.obj", 5856},
                                                                          {"spot_mtl/spot.obj", 5856}}) {
    const Scene scene = load_model(*models / name);
    EXPECT_EQ(scene.mesh.triangles.size(), triangles) << name;
    EXPECT_TRUE(scene.warnings.empty()) << name;
    EXPECT_EQ(scene.materials.at(0).fault, "");
    EXPECT_EQ(scene.images.size(), name == "spot_mtl/spot.obj" ? 1 : 0);
    for (const SceneImage& image : scene.images) EXPECT_EQ(image.decode().size(), (Size{1024, 1024}));
  }
}

TEST(ObjIndices, ParsesEveryDigitCountAtTheEndOfTheFile) {
  for (std::string index = "98"; index.size() <= 9; index += static_cast<char>(index.back() - 1)) {
    EXPECT_PRED_FORMAT2(IsSubstring, "number " + index + ", but",
                        get_load_error(format_text("{}f 1 2 {}", kVertices, index)));
    EXPECT_PRED_FORMAT2(IsSubstring, "number -" + index + ", but",
                        get_load_error(format_text("{}f 1 2 -00{}#1", kVertices, index)));
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "is not a corner", get_load_error(kVertices + "f 1 2 1234567890"));
  EXPECT_PRED_FORMAT2(IsSubstring, "is not a corner", get_load_error(kVertices + "f 1 2 3 4\xC3\xA9 1 2"));
}

TEST(ObjIndices, SharesVerticesWithinEachSubmeshAcrossChunks) {
  const std::string faces = repeat_text("f 1/1 2/2 3/3\t4/1\nf 1/2 2/2 3/3 # 1 2\n", 8000);
  const Scene scene = load_obj_text(kVertices + "o a\n" + faces + "o b\n" + faces);
  EXPECT_EQ(describe_submeshes(scene), "a:0:24000 b:0:24000 ");
  ASSERT_EQ(scene.mesh.positions.size(), 10);
  for (std::uint32_t triangle = 0; triangle < 48'000; ++triangle) {
    const std::uint32_t first = triangle < 24'000 ? 0 : 5;
    const Triangle expected = Triangles{{0, 1, 2}, {0, 2, 3}, {4, 1, 2}}[triangle % 3];
    ASSERT_EQ(scene.mesh.triangles[triangle],
              (Triangle{first + expected[0], first + expected[1], first + expected[2]}));
    ASSERT_EQ(scene.mesh.faces[triangle], triangle / 3 * 2 + triangle % 3 / 2);
  }
}

}  // namespace
}  // namespace texkiln
