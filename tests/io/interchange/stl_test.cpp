#include "model_fixture.h"
#include "support/subprocess.h"

namespace texkiln::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Stl : ModelFixture {
  Stl() : ModelFixture("m.stl") {}
};

const std::string kText =
    "solid part\nfacet normal -1.#IND 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 1 1 0\nendloop\nendfacet\n"
    "FACET NORMAL 0 0 0\r\nOUTER LOOP\r\nVERTEX 0 0 0\r\nVERTEX 1 1 0\r\nVERTEX 0 1 "
    "0\r\nENDLOOP\r\nENDFACET\r\nendsolid";

std::string make_binary(std::string comment, std::uint16_t attribute = 0, std::uint32_t facet_count = 2) {
  constexpr std::endian kOrder = std::endian::little;
  comment.resize(80, ' ');
  return comment + pack_values(kOrder, facet_count) +
         pack_values(kOrder, Vec3{}, Vec3{}, Vec3{1, 0, 0}, Vec3{1, 1, 0}, attribute) +
         pack_values(kOrder, Vec3{}, Vec3{}, Vec3{1, 1, 0}, Vec3{0, 1, 0}, attribute);
}

TEST_F(Stl, TextAndBinaryGiveTheSameWeldedMesh) {
  for (const std::string& bytes : {kText, make_binary(""), make_binary("solid part"), make_binary("") + "\r\n"}) {
    const Scene scene = load_bytes(bytes);
    EXPECT_THAT(scene.mesh.positions, ElementsAre(Vec3{0, 0, 0}, Vec3{1, 0, 0}, Vec3{1, 1, 0}, Vec3{0, 1, 0}));
    EXPECT_THAT(scene.mesh.triangles, ElementsAre(Triangle{0, 1, 2}, Triangle{0, 2, 3}));
    EXPECT_TRUE(scene.mesh.normals.empty());
    EXPECT_EQ(scene.missing_normals, MissingNormals::kFlat);
  }
}

TEST_F(Stl, FacetColorsFollowTheConventionOfTheHeader) {
  EXPECT_EQ(load_bytes(make_binary("", 0x801F)).mesh.colors.at(0), (Vec4{0, 0, 1, 1}));
  EXPECT_EQ(load_bytes(make_binary("COLOR=abcd", 0x001F)).mesh.colors.at(0), (Vec4{1, 0, 0, 1}));
}

TEST_F(Stl, TruncationAndWrongCountsAreErrors) {
  expect_truncation_errors(kText, kText.size(), 7);
  expect_truncation_errors(make_binary("solid part"), 184, 7);
  EXPECT_THAT(get_load_error(make_binary("", 0, 100'000)), HasSubstr("100000 facets take 5000084 bytes"));
  EXPECT_THAT(get_load_error(make_binary("", 0, 1)), HasSubstr("1 facets take 134 bytes"));
  // In 32 bits, the size of this many facets wraps around to the file's.
  EXPECT_THAT(get_load_error(make_binary("", 0, 0x80000002)), HasSubstr("facets take"));
  EXPECT_THAT(get_load_error("solid a\nendsolid a\n"), HasSubstr("has no faces"));
}

TEST_F(Stl, AMissingHelperProgramIsAMachineError) {
  std::filesystem::copy_file(get_texkiln_path(), directory_ / "texkiln");
  const CommandResult result = run_program({directory_ / "texkiln", "inspect", directory_.write_file("m.stl", kText)});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("texkiln-assimp"));
}

}  // namespace
}  // namespace texkiln::test
