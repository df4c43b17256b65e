#include "model_fixture.h"

namespace texkiln::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Ply : ModelFixture {
  Ply() : ModelFixture("m.ply") {}
};

std::string make_header(std::string_view format, std::string_view face_properties = "", int face_count = 1) {
  return std::format(
      "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\n"
      "element face {}\nproperty list uchar int vertex_indices\n{}end_header\n",
      format, face_count, face_properties);
}

const std::string kVertices = "0 0 0 255 128 0\n1 0 0 0 0 0\n1 1 0 0 0 0\n0 1 0 0 0 0\n";
const std::string kQuad = make_header("ascii") + kVertices + "4 0 1 2 3\n";

std::string make_binary_quad(std::endian order) {
  std::string bytes = make_header(order == std::endian::big ? "binary_big_endian" : "binary_little_endian");
  bytes += pack_values(order, 0.0F, 0.0F, 0.0F, '\xFF', '\x80', '\0');
  for (const Vec2 p : {Vec2{1, 0}, Vec2{1, 1}, Vec2{0, 1}})
    bytes += pack_values(order, p.x, p.y, 0.0F, '\0', '\0', '\0');
  return bytes + pack_values(order, '\4', 0, 1, 2, 3);
}

TEST_F(Ply, EveryEncodingGivesTheSameMeshWithLinearColors) {
  for (const std::string& bytes :
       {kQuad, "\xEF\xBB\xBF" + kQuad, make_binary_quad(std::endian::little), make_binary_quad(std::endian::big)}) {
    const Scene scene = load_bytes(bytes);
    EXPECT_THAT(scene.mesh.positions, ElementsAre(Vec3{0, 0, 0}, Vec3{1, 0, 0}, Vec3{1, 1, 0}, Vec3{0, 1, 0}));
    EXPECT_THAT(scene.mesh.triangles, ElementsAre(Triangle{0, 1, 2}, Triangle{0, 2, 3}));
    EXPECT_THAT(scene.mesh.faces, ElementsAre(0, 0));
    EXPECT_EQ(scene.mesh.colors.at(0).x, 1);
    EXPECT_NEAR(scene.mesh.colors[0].y, 0.2158605, 1e-6);
    EXPECT_TRUE(scene.materials.at(0).is_default);
    EXPECT_EQ(scene.materials[0].metallic, 0);
  }
}

TEST_F(Ply, CornerUvsKeepTheirSeamAndSelectATexture) {
  directory_.write_file("a b.png", encode_solid_png({1, 2, 3, 255}));
  const std::string header =
      make_header("ascii", "property list uchar float texcoord\ncomment TextureFile a b.png\n", 2);
  const Scene scene = load_bytes(header + kVertices + "3 0 1 2 6 0 0 1 0 1 1\n3 0 2 3 6 0.5 0.25 1 1 0 1\n");
  EXPECT_EQ(scene.mesh.uvs[0].at(scene.mesh.triangles[0][0]), (Vec2{0, 1}));
  EXPECT_EQ(scene.mesh.uvs[0].at(scene.mesh.triangles[1][0]), (Vec2{0.5F, 0.75F}));
  EXPECT_TRUE(scene.mesh.colors.empty());
  EXPECT_EQ(get_rgba8(scene.images.at(scene.materials.at(0).base_color_texture->image).decode(), 0, 0)[2], 3);
  EXPECT_TRUE(inputs_->contains_file(directory_ / "a b.png"));
}

/// Returns faces of the four kVertices. Runs of triangles alternate with runs of quads, across the reader's blocks.
std::string make_mixed_faces(bool is_ascii, int face_count, std::span<const int> invalid_faces = {}) {
  const std::string quad = is_ascii ? kQuad : make_binary_quad(std::endian::big);
  std::string bytes =
      replace_text(quad.substr(0, quad.size() - (is_ascii ? 10 : 17)), "face 1", std::format("face {}", face_count));
  for (int face = 0; face < face_count; ++face) {
    const int first = std::ranges::contains(invalid_faces, face) ? -1 : 0;
    if (face / 5000 % 2 == 0) {
      bytes += is_ascii ? std::format("3 {} 1 2\r\n\n", first) : pack_values(std::endian::big, '\3', first, 1, 2);
    } else {
      bytes += is_ascii ? std::format("4 {} 1 2 3\r", first) : pack_values(std::endian::big, '\4', first, 1, 2, 3);
    }
  }
  return bytes;
}

TEST_F(Ply, FacesOfAnySizeKeepTheirOrderAcrossBlocks) {
  constexpr std::uint32_t kFaceCount = 40'000;
  std::vector<Triangle> triangles;
  std::vector<std::uint32_t> faces;
  for (std::uint32_t face = 0; face < kFaceCount; ++face) {
    triangles.push_back({0, 1, 2});
    if (face / 5000 % 2 == 1) triangles.push_back({0, 2, 3});
    faces.resize(triangles.size(), face);
  }
  for (const bool is_ascii : {false, true}) {
    const Scene scene = load_bytes(make_mixed_faces(is_ascii, kFaceCount));
    EXPECT_TRUE(scene.mesh.triangles == triangles) << is_ascii;
    EXPECT_TRUE(scene.mesh.faces == faces) << is_ascii;
  }
}

TEST_F(Ply, ReportsTheFirstOfSeveralErrors) {
  for (const bool is_ascii : {false, true}) {
    const std::string bytes = make_mixed_faces(is_ascii, 40'000, std::array{20'000, 35'000});
    EXPECT_THAT(get_load_error(bytes.substr(0, bytes.size() - 1000)), HasSubstr("record 20001 of 40000: -1 is not"));
  }
}

TEST_F(Ply, WeldsOnlyVerticesWithEqualAttributes) {
  const Scene scene =
      load_bytes(replace_text(make_header("ascii", "", 2), "vertex 4", "vertex 6") +
                 "1 0 0 0 0 0\n0 1 0 0 0 0\n0 0 0 0 0 0\n1 -0 0 0 0 0\n0 1 0 9 0 0\n1 1 0 0 0 0\n3 2 0 1\n3 3 5 4\n");
  EXPECT_THAT(scene.mesh.triangles, ElementsAre(Triangle{0, 1, 2}, Triangle{1, 3, 4}));
}

TEST_F(Ply, StripsAlternateTheirWinding) {
  const Scene scene =
      load_bytes(replace_text(make_header("ascii"), "face", "tristrips") + kVertices + "5 0 1 3 2 -1\n");
  EXPECT_THAT(scene.mesh.triangles, ElementsAre(Triangle{0, 1, 2}, Triangle{2, 1, 3}));
}

TEST_F(Ply, GeoreferencedCoordinatesKeepTheirPrecision) {
  const Scene scene =
      load_bytes(make_header("ascii") +
                 "5000000 0 0 0 0 0\n5000000.01 0 0 0 0 0\n5000000 1 0 0 0 0\n5000000 1 1 0 0 0\n3 0 1 2\n");
  EXPECT_NEAR(get_corner_position(scene, 0, 1).x - get_corner_position(scene, 0, 0).x, 0.01, 1e-6);
}

TEST_F(Ply, EveryTruncationIsAnErrorOrAWarning) {
  expect_truncation_errors(kQuad, kQuad.size() - 1, 1);
  EXPECT_THAT(load_bytes(kQuad.substr(0, kQuad.size() - 1)).warnings, ElementsAre(HasSubstr("may be truncated")));
  const std::string binary = make_binary_quad(std::endian::little);
  expect_truncation_errors(binary, binary.size(), 1);
}

TEST_F(Ply, ErrorsNameTheirCause) {
  EXPECT_THAT(get_load_error(make_header("ascii", "", 0) + kVertices), HasSubstr("point cloud"));
  EXPECT_THAT(get_load_error(replace_text(kQuad, "vertex 4", "vertex 4000000000")), HasSubstr("declares 4000000000"));
  EXPECT_THAT(get_load_error(replace_text(kQuad, "2 3\n", "2 4\n")), HasSubstr("uses vertex 4"));
  EXPECT_THAT(get_load_error(replace_text(kQuad, "2 3\n", "2 -3\n")), HasSubstr("-3 is not a valid index"));
  EXPECT_THAT(get_load_error(replace_text(kQuad, "1 1 0", "1,5 1 0")), HasSubstr("record 3 of 4: \"1,5\" has a comma"));
  EXPECT_THAT(get_load_error(kQuad + "3 0 1 2\n"), HasSubstr("more data than its header declares"));
}

}  // namespace
}  // namespace texkiln::test
