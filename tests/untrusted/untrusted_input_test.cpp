// Tests the guards against untrusted model files.
#include "untrusted/cli_test_fixture.h"

#include "base/text.h"

namespace texkiln::test {
namespace {

using testing::Each;
using UntrustedInput = CliTestFixture;

TEST_F(UntrustedInput, NamesCannotEscapeOutputDirectory) {
  std::string model = "mtllib m.mtl\n", mtl_text;
  for (const std::string& name : {(directory / "x").string(), {"../../x"}, {"/../x"}, {".."}, {"..\\..\\x"}}) {
    model += format_text("o {0}\nusemtl {0}\n", name) + make_obj_quad();
    mtl_text += format_text("newmtl {}\nKd 0.5\n", name);
  }
  directory.write_file("m.obj", model);
  directory.write_file("m.mtl", mtl_text);
  expect_success("bake m.obj --size 4 --split both --mips --incremental -o a/b/out --export a/b/out/m.gltf");
  expect_success("inspect m.obj --size 16 --split both -o a/b/out");
  std::vector<std::string> files = directory.list_files();
  std::erase(files, "m.obj"), std::erase(files, "m.mtl");
  EXPECT_GT(files.size(), 20U);
  EXPECT_THAT(files, Each(StartsWith("a/b/out/")));
}

TEST_F(UntrustedInput, SymlinksOutOfOutputDirectoryAreNotFollowed) {
  write_model("m", "Kd 0.5\n");
  const TempDirectory external;
  external.write_file("notes", "mine");
  for (const auto& [link, target, arguments] :
       std::vector<std::array<std::string, 3>>{{"m_basecolor.png", "notes", "bake -o out"},
                                               {"m_basecolor.png", "new", "bake -o out"},
                                               {"m.mip1.png", "notes", "bake -o out/m.png --mips"},

                                               {"m_images", "", "bake --export out/m.gltf"},
                                               {".texkiln", "", "bake -o out --incremental"},
                                               {"m.1-of-1.shard", "notes", "bake -o out --shard 1/1"},
                                               {"m_uv0.png", "notes", "inspect -o out"}}) {
    fs::remove_all(directory / "out");
    fs::create_directory(directory / "out");
    fs::create_symlink(external / target, directory / "out" / link);
    expect_input_error(arguments + " m.obj --size 16", "a symbolic link leads out of the output directory");
    ASSERT_THAT(external.list_files(), ElementsAre("notes")) << link;
    ASSERT_EQ(read_bytes(external / "notes"), "mine") << link;
  }
  fs::create_symlink(external / "notes", directory / "out/m.bin");
  expect_success("bake --export out/m.gltf m.obj --size 16");  // The exported buffer is renamed.
  EXPECT_EQ(read_bytes(external / "notes"), "mine");
}

TEST_F(UntrustedInput, ExplicitOutputSymlinksAreFollowed) {
  write_model("m", "Kd 0.5\n");
  const TempDirectory link_target;
  fs::create_symlink(link_target.get_path(), directory / "out");
  for (const char* name : {"one.png", "one.glb"}) fs::create_symlink(link_target / name, directory / name);
  expect_success("bake m.obj --size 4 -o out/");
  expect_success("bake m.obj --size 4 -o one.png --export one.glb");
  EXPECT_THAT(link_target.list_files(), ElementsAre("m_basecolor.png", "one.glb", "one.png"));
}

TEST_F(UntrustedInput, ExternalImagesAreExcludedFromExport) {
  write_texture("photo.png");
  write_model("download/up", "map_Kd ../photo.png\n");
  write_model("download/absolute", "map_Kd " + (directory / "photo.png").string());
  write_model("download/linked", "map_Kd link.png\n");
  write_model("download/low", "");
  fs::create_symlink("../photo.png", directory / "download/link.png");
  for (const std::string model : {"up.obj", "absolute.obj", "linked.obj", "low.obj --high download/up.obj"})
    expect_input_error("bake --size 8 --export m.glb download/" + model, "basecolor map would copy it into the export");
  EXPECT_FALSE(fs::exists(directory / "m.glb"));

  expect_success("bake download/up.obj --size 8 --map roughness --export m.glb");
  EXPECT_EQ(read_bytes(directory / "m.glb").find(read_bytes(directory / "photo.png")), std::string::npos);
  expect_success("bake download/up.obj --size 8 --export m.glb --copy-outside-images");
  expect_success("bake download/up.obj --size 8 -o out");
}

TEST_F(UntrustedInput, RejectsOversizedFilesBeforeReading) {
  // Sparse files of 1 TiB, far larger than memory.
  for (const char* name : {"huge.obj", "huge.glb", "huge.png", "huge.bin", "huge.mtl", "huge.frag", "huge.toml"})
    fs::resize_file(directory.write_file(name, ""), std::uintmax_t{1} << 40);
  write_model("m", "map_Kd huge.png\n");
  directory.write_file("library.obj", "mtllib huge.mtl\nusemtl a\n" + make_obj_quad());
  directory.write_file("include.frag", "#version 330\n#include \"huge.frag\"\n");
  directory.write_file("buffer.gltf",
                       R"({"asset": {"version": "2.0"}, "buffers": [{"uri": "huge.bin", "byteLength": 36}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}]})");
  for (const std::string arguments :
       {"huge.obj", "huge.glb", "m.obj", "m.obj --incremental", "library.obj", "library.obj --shard 1/1", "buffer.gltf",
        "m.obj --shader huge.frag", "m.obj --shader include.frag"})
    expect_input_error("bake --size 4 -o out " + arguments, "larger than the limit");
  EXPECT_THAT(run_command("bake m.obj --size 4 --map mask --export m.glb").err, HasSubstr("larger than the limit"));
  expect_input_error("bake --recipe huge.toml", "huge.toml");
}

TEST_F(UntrustedInput, RejectsFifosWithoutBlocking) {
  ASSERT_EQ(run_shell("mkfifo pipe.png pipe.mtl").status, 0);
  write_model("m", "map_Kd pipe.png\n");
  directory.write_file("library.obj", "mtllib pipe.mtl\nusemtl a\n" + make_obj_quad());
  for (const std::string model : {"m.obj", "m.obj --incremental", "library.obj"})
    expect_input_error("bake --size 4 -o out " + model, "not a regular file");
}

TEST_F(UntrustedInput, RejectsExcessiveUvTiling) {
  directory.write_file("tiled.obj", make_obj_quad(0, 0, 1e6, 1e6));
  for (const std::string command : {"bake -o out", "bake -o out --overlap last", "bench"})
    expect_input_error(command + " tiled.obj", "--outside");
  expect_input_error("check tiled.obj", "that --backend gl can draw");
  expect_input_error("bake -o out --outside udim tiled.obj", "UDIM");
}

}  // namespace
}  // namespace texkiln::test
