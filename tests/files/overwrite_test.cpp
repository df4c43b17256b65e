// Tests that no command overwrites one of its inputs, and that output files are replaced atomically.
#include "texkiln/bake_files.h"
#include "texkiln/model_file.h"
#include "untrusted/cli_test_fixture.h"

namespace {

std::function<void(const std::string& call, const std::filesystem::path& path)> syscall_observer;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap fixes these names.
extern "C" int __real_fsync(int descriptor);
extern "C" int __real_rename(const char* from, const char* to);

extern "C" int __wrap_fsync(int descriptor) {
  if (syscall_observer)
    syscall_observer("fsync", std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
  return __real_fsync(descriptor);
}

extern "C" int __wrap_rename(const char* from, const char* to) {
  const int result = __real_rename(from, to);
  if (syscall_observer) syscall_observer("rename", to);
  return result;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace texkiln::test {
namespace {

class Overwriting : public CliTestFixture {
 protected:
  Overwriting() {
    write_model("m", "map_Kd color.png");
    write_texture("color.png");
  }
  ~Overwriting() override { syscall_observer = nullptr; }

  std::map<std::string, std::string> read_all_files() const {
    std::map<std::string, std::string> files;
    for (const std::string& name : directory.list_files()) files[name] = read_bytes(directory / name);
    return files;
  }
};

TEST_F(Overwriting, NoOutputOptionOverwritesInput) {
  write_model("other", "map_Kd other.png");
  for (const char* name : {"other.png", "side.png", "m_ao.png", "m_uv0.png"}) write_texture(name);
  directory.write_file(
      "s.frag", "#include \"lib.glsl\"\nuniform sampler2D t; out vec4 c; void main() { c = texture(t, vec2(0)); }");
  directory.write_file("lib.glsl", "");
  directory.write_file("job.toml", "size = 16");
  fs::create_symlink("color.png", directory / "link.png");
  fs::create_hard_link(directory / "color.png", directory / "hard.png");
  write_model("named/m", "map_Kd ../m_ao.png\nmap_Ke ../m_uv0.png");
  const auto before = read_all_files();
  for (const char* arguments : {
           "bake m.obj --map ao -o color.png",
           "bake m.obj --map mask -o link.png",
           "bake m.obj --map mask -o hard.png",
           "bake m.obj --map ao --occluder other.obj -o other.png",
           "bake m.obj --map normal --high m.obj --high other.obj -o other.png",
           "bake m.obj --map light --sky side.png --depth 8 -o side.png",
           "bake m.obj --over side.png -o color.png",
           "bake m.obj --shader s.frag --texture t=side.png -o side.png",
           "bake named/m.obj --map ao -o .",
           "view m.obj -o color.png",
           "view m.obj -o new.png --save-depth color.png",
           "view m.obj --image side.png -o side.png",
           "view m.obj --lightmap side.png -o side.png",
           "inspect m.obj -o color.png",
           "inspect named/m.obj -o .",
           "verify m.obj --save-reference color.png",
           "verify m.obj --view --save-mask color.png",
           "verify m.obj side.png --junit m.mtl",
           "verify m.obj side.png --html side.png",
           "check m.obj --junit color.png",
           "check m.obj --expect-renderer none --junit m.mtl",
           "check m.obj --shader s.frag --texture t=side.png --html lib.glsl",
           "diff color.png side.png --junit side.png",
       }) {
    const CommandResult result = run_command(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr("that the job reads")) << arguments;
  }
  expect_input_error("check m.obj --recipe job.toml --junit job.toml", "this is the recipe");
  EXPECT_TRUE(read_all_files() == before);
}

TEST_F(Overwriting, InPlaceBlendingMayOverwriteModelTexture) {
  const Size size = read_image(directory / "color.png").size();
  const std::string before = read_bytes(directory / "color.png");
  expect_success(
      format_text("bake m.obj --size {}x{} --over color.png --blend multiply -o color.png", size.width, size.height));
  EXPECT_NE(read_bytes(directory / "color.png"), before);
}

TEST_F(Overwriting, FilesAndDirectoriesAreSyncedAroundTheRename) {
  std::vector<std::string> calls;
  syscall_observer = [&](const std::string& call, const fs::path& path) {
    calls.push_back(call + " " +
                    (path.extension() == ".tmp"
                         ? "temporary"
                         : path.lexically_relative(fs::canonical(directory.get_path())).string()));
  };
  OutputGuard guard;
  StagedFiles files(guard);
  files.add(directory / "new/a.png", "bytes");
  files.commit();
  EXPECT_THAT(calls, ElementsAre("fsync temporary", "rename new/a.png", "fsync .", "fsync new"));
}

TEST_F(Overwriting, ExportIsConsistentAfterEveryRename) {
  BakeJob job = {.models = {directory / "m.obj"}, .export_to = directory / "out/a.gltf"};
  job.settings.bake.size = {32, 32};
  ASSERT_FALSE(bake_files(job).models[0].error);
  const std::vector<std::string> names = directory.list_files();

  // The new export differs in both vertex count and texture size, so a mix of old and new files is detectable.
  directory.write_file("m.obj", read_bytes(directory / "m.obj") + make_obj_quad(0, 0, 0.1, 0.1));
  job.settings.bake.size = {64, 64};
  std::vector<std::pair<std::size_t, int>> states;
  syscall_observer = [&](const std::string& call, const fs::path&) {
    if (call != "rename") return;
    const Scene scene = load_model(job.export_to);
    EXPECT_EQ(fs::file_size(scene.files[1]) > 250, scene.mesh.triangles.size() == 4);
    states.emplace_back(scene.mesh.triangles.size(), scene.images.at(0).decode().width());
  };
  ASSERT_FALSE(bake_files(job).models[0].error);
  states.erase(std::unique(states.begin(), states.end()), states.end());
  EXPECT_THAT(states, ElementsAre(testing::Pair(2, 32), testing::Pair(4, 64)));
  EXPECT_EQ(directory.list_files(), names);
}

TEST_F(Overwriting, InPlaceExportBacksUpOriginalModel) {
  for (const std::string name : {"a.gltf", "a.glb"}) {
    expect_success("bake m.obj --size 64 --export " + name);
    auto before = read_all_files();
    const std::string model = before.extract(name).mapped();
    expect_success(format_text("bake {0} --size 16 --unwrap --export {0}", name));
    auto after = read_all_files();
    EXPECT_TRUE(std::ranges::includes(after, before));
    const auto backup = std::ranges::find(after, model, &decltype(after)::value_type::second);
    ASSERT_NE(backup, after.end());
    EXPECT_THAT(backup->first, StartsWith("a.before-"));
    EXPECT_EQ(load_model(directory / backup->first).images.at(0).decode().width(), 64);
    EXPECT_EQ(load_model(directory / name).images.at(0).decode().width(), 16);
  }
}

TEST_F(Overwriting, ExportPreservesBufferOfOtherAsset) {
  directory.write_file("a.bin", "of another asset");
  expect_success("bake m.obj --size 16 --export a.gltf");
  EXPECT_EQ(read_bytes(directory / "a.bin"), "of another asset");
  EXPECT_EQ(load_model(directory / "a.gltf").mesh.triangles.size(), 2);
}

TEST_F(Overwriting, ExportPreservesFilesReferencedByCopyOfPreviousExport) {
  expect_success("bake m.obj --size 64 --export 'a b.gltf'");
  fs::copy(directory / "a b.gltf", directory / "copy.gltf");
  auto before = read_all_files();
  before.erase("a b.gltf");
  expect_success("bake m.obj --size 16 --unwrap --export 'a b.gltf'");
  EXPECT_TRUE(std::ranges::includes(read_all_files(), before));
  EXPECT_EQ(load_model(directory / "a b.gltf").images.at(0).decode().width(), 16);
}

TEST_F(Overwriting, UnusedTexturesAreProtectedInputs) {
  for (const char* statement : {"map_Ka", "map_Ks -s 2 2", "disp", "norm side.png\nbump", "newmtl unused\nmap_Kd"}) {
    write_model("m", format_text("{} color.png", statement));
    expect_input_error("bake m.obj --size 16 -o color.png", "a file that the job reads");
  }
}

TEST_F(Overwriting, DryRunDetectsLossyBlending) {
  expect_input_error(format_text("bake m.obj --map roughness --size {} --over color.png -o a.png --dry-run",
                                 read_image(directory / "color.png").width()),
                     "would lose");
}

TEST_F(Overwriting, InvalidJobsFailBeforeShading) {
  directory.write_file("file", "");
  write_model("broken", "map_Kd color.png\nmap_Pr color.png\nmap_Pm -s 2 2 color.png");
  write_model("damaged", "map_Kd damaged.png");
  directory.write_file("damaged.png", "\x89PNG");
  const std::pair<BakeJob, const char*> cases[] = {
      {{.models = {directory / "m.obj"}, .output = directory / "file/out"}, "Not a directory"},
      {{.models = {directory / "m.obj"}, .export_to = directory / "file/a.glb"}, "Not a directory"},
      {{.models = {directory / "broken.obj"}, .export_to = directory / "a.glb"}, "two textures"},
      {{.models = {directory / "damaged.obj"}, .output = directory / "out"}, "image is corrupt"}};
  for (auto [job, expected_message] : cases) {
    for (const bool dry_run : {true, false}) {
      std::atomic<bool> has_shaded = false;
      job.dry_run = dry_run;
      job.settings.maps = {"light"};
      job.settings.bake.size = {16, 16};
      job.settings.compute.progress = [&](std::string_view stage, double) {
        has_shaded = has_shaded || stage == "baking";
      };
      EXPECT_THAT(bake_files(job).models[0].error.value_or(""), HasSubstr(expected_message));
      EXPECT_FALSE(has_shaded) << expected_message;
    }
  }
}

TEST_F(Overwriting, LightmapDoesNotLeakExternalTextureIntoExport) {
  for (const char* statement : {"Ke 1 1 1\nmap_Ke", "map_Kd"}) {
    write_model("download/m", format_text("{} ../color.png", statement));
    const std::string bake_command = "bake download/m.obj --map light --size 16 --export a.glb";
    expect_input_error(bake_command, "the light map would copy it");
    expect_input_error("bake m.obj --occluder download/m.obj --map light --size 16 --export a.glb", "would copy it");
    expect_success(bake_command + " --copy-outside-images");
  }
}

}  // namespace
}  // namespace texkiln::test
