// Command-line tests of sharded, incremental and streamed bakes.

#include "support/files.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments arguments, const Arguments& extra) {
  arguments.insert(arguments.end(), extra.begin(), extra.end());
  return arguments;
}

/// Operates on a copy of the example model.
class Farm : public testing::Test {
 protected:
  Farm() { fs::copy(TEXKILN_EXAMPLES "/pot", inputs.get_path()); }

  void bake_shard(const Arguments& job, const std::string& shard_number) const {
    const CommandResult result = run_texkiln(job + Arguments{"--shard", shard_number, "-o", shards.get_path()});
    EXPECT_EQ(result.status, 0) << result.err;
  }
  CommandResult run_merge(const Arguments& extra = {}) const {
    return run_texkiln(Arguments{"merge", shards.get_path(), "-o", outputs.get_path()} + extra);
  }
  /// Returns the space-separated names of the files that `job` would write to `directory`.
  static std::string list_pending_outputs(const Arguments& job, const TempDirectory& directory) {
    const CommandResult result = run_texkiln(job + Arguments{"--dry-run", "-o", directory.get_path()});
    EXPECT_EQ(result.status, 0) << result.err;
    std::string names;
    std::istringstream lines(result.out);
    for (std::string line; std::getline(lines, line);) names += fs::path(line).filename().string() + " ";
    return names;
  }
  void expect_output_matches(const Arguments& job) const {
    const TempDirectory reference;
    ASSERT_EQ(run_texkiln(job + Arguments{"-o", reference.get_path()}).status, 0);
    for (const std::string& file : reference.list_files())
      EXPECT_TRUE(read_bytes(reference / file) == read_bytes(outputs / file)) << file;
  }
  void modify_input(const std::string& file) const { inputs.write_file(file, read_bytes(inputs / file) + " "); }

  TempDirectory inputs, shards, outputs;
  const Arguments pot_job = {"bake", inputs / "pot.gltf", "--size", "200x130"};
};

TEST_F(Farm, MergedShardsMatchUnshardedBake) {
  const Arguments job =
      pot_job + Arguments{inputs.write_file("two.obj", "o a\n" + make_obj_quad() + "o b\n" + make_obj_quad(1, 0, 2, 1)),
                          "--map",
                          "basecolor,ao,light,object-id",
                          "--rays",
                          "8",
                          "--denoise",
                          "--mips"};
  for (const char* shard_number : {"0/3", "1/3", "2/3"})
    bake_shard(job + Arguments{"--threads", shard_number[0] == '1' ? "1" : "3"}, shard_number);
  const CommandResult result = run_merge();
  ASSERT_EQ(result.status, 0) << result.err;
  expect_output_matches(job);
}

TEST_F(Farm, MergeOverridesFormatUnlessShadingDependsOnIt) {
  bake_shard(pot_job, "1/1");
  ASSERT_EQ(run_merge({"--format", "exr"}).status, 0);
  expect_output_matches(pot_job + Arguments{"--format", "exr"});
  bake_shard(pot_job + Arguments{"--map", "position"}, "1/1");
  EXPECT_THAT(run_merge({"--format", "png"}).err,
              HasSubstr("it contains position at depth float, not position at depth 8"));
}

TEST_F(Farm, MergeReportsInvalidShardsAndOnlyThoseAreRebaked) {
  bake_shard(pot_job, "1/5");
  modify_input("tile_color.png");
  bake_shard(pot_job, "2/5");
  bake_shard(pot_job, "3/5");
  bake_shard(pot_job + Arguments{"--seed", "1"}, "4/5");
  std::string corrupted = read_bytes(shards / "pot.3-of-5.shard");
  corrupted[corrupted.size() / 2] ^= 1;
  shards.write_file("pot.3-of-5.shard", corrupted);

  const CommandResult result = run_merge();
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("1-of-5.shard: stale"), Not(HasSubstr("2-of-5")), HasSubstr("3-of-5.shard: damaged"),
                    HasSubstr("4-of-5.shard: foreign"), HasSubstr("5-of-5.shard: missing")));
  EXPECT_THAT(outputs.list_files(), IsEmpty());

  const auto write_time = fs::last_write_time(shards / "pot.2-of-5.shard");
  for (const char* shard_number : {"1/5", "2/5", "3/5", "4/5", "5/5"}) bake_shard(pot_job, shard_number);
  EXPECT_EQ(fs::last_write_time(shards / "pot.2-of-5.shard"), write_time);
  ASSERT_EQ(run_merge().status, 0);
  expect_output_matches(pot_job);
}

TEST_F(Farm, RejectsShardWithNewerFormatVersion) {
  bake_shard(pot_job, "1/1");
  shards.write_file("pot.1-of-1.shard", read_bytes(shards / "pot.1-of-1.shard").replace(8, 1, "\x63"));
  EXPECT_THAT(run_merge().err, HasSubstr("1-of-1.shard: stale: its format is version 99"));
}

TEST_F(Farm, IncrementalRebakesOnlyAffectedOutputs) {
  const Arguments job = pot_job + Arguments{"--map", "basecolor,normal,uv", "--incremental"};
  const auto run_bake = [&](const Arguments& arguments) {
    ASSERT_EQ(run_texkiln(arguments + Arguments{"-o", outputs.get_path()}).status, 0);
  };
  EXPECT_EQ(list_pending_outputs(job, outputs), "pot_basecolor.png pot_normal.png pot_uv.exr ");
  EXPECT_THAT(outputs.list_files(), IsEmpty());
  run_bake(job);
  fs::last_write_time(inputs / "pot.bin", fs::file_time_type::clock::now());
  EXPECT_EQ(list_pending_outputs(job + Arguments{"--threads", "1"}, outputs), "");
  EXPECT_EQ(list_pending_outputs(job + Arguments{"--map", "mask"}, outputs), "pot_mask.png ");
  EXPECT_EQ(list_pending_outputs(job + Arguments{"--margin", "3"}, outputs),
            "pot_basecolor.png pot_normal.png pot_uv.exr ");

  modify_input("tile_normal.png");
  outputs.write_file("pot_uv.exr", "edited");
  EXPECT_EQ(list_pending_outputs(job, outputs), "pot_normal.png pot_uv.exr ");
  const auto write_time = fs::last_write_time(outputs / "pot_basecolor.png");
  run_bake(job);
  EXPECT_EQ(fs::last_write_time(outputs / "pot_basecolor.png"), write_time);
  EXPECT_EQ(list_pending_outputs(job, outputs), "");
  expect_output_matches(pot_job + Arguments{"--map", "basecolor,normal,uv"});

  modify_input("pot.bin");
  EXPECT_EQ(list_pending_outputs(job, outputs), "pot_basecolor.png pot_normal.png pot_uv.exr ");
}

TEST_F(Farm, IncrementalTracksIncludesAndMaterialFiles) {
  inputs.write_file("m.mtl", "newmtl a\n");
  inputs.write_file("tint.glsl", "const float tint = 1.0;\n");
  const Arguments job = {
      "bake",
      inputs.write_file("m.obj", "mtllib m.mtl\nusemtl a\n" + make_obj_quad()),
      "--size",
      "8",
      "--incremental",
      "--shader",
      inputs.write_file("s.frag",
                        "#version 330\n#include \"tint.glsl\"\nout vec4 c;\nvoid main() { c = vec4(tint); }\n")};
  for (const char* file : {"m.mtl", "tint.glsl"}) {
    ASSERT_EQ(run_texkiln(job + Arguments{"-o", outputs.get_path()}).status, 0);
    EXPECT_EQ(list_pending_outputs(job, outputs), "");
    modify_input(file);
    EXPECT_EQ(list_pending_outputs(job, outputs), "m_c.png ") << file;
  }
}

TEST_F(Farm, StrictWritesNothingForAModelWithAWarning) {
  const CommandResult result =
      run_texkiln(pot_job + Arguments{inputs.write_file("off.obj", make_obj_quad(2, 2, 3, 3)), "--outside", "clip",
                                      "--strict", "-o", outputs.get_path()});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("no texel is covered"));
  EXPECT_THAT(outputs.list_files(), ElementsAre("pot_basecolor.png"));
}

TEST_F(Farm, StrictFailsWhenProjectionRaysMiss) {
  const Arguments job = {"bake",    inputs.write_file("low.obj", make_obj_quad()),
                         "--high",  inputs.write_file("high.obj", make_obj_quad(0, 0, 1, 1, 5)),
                         "--reach", "1",
                         "--map",   "normal",
                         "--size",  "8"};
  EXPECT_THAT(run_texkiln(job + Arguments{"--strict", "-o", outputs.get_path()}).err,
              HasSubstr("most texels missed the high model"));
  EXPECT_THAT(outputs.list_files(), IsEmpty());
}

TEST_F(Farm, DryRunMatchesBakeOutputsAndErrors) {
  const Arguments job = pot_job + Arguments{"--map", "basecolor,uv", "--export", outputs / "p.gltf"};
  const std::string listing = run_texkiln(job + Arguments{"--dry-run"}).out;
  EXPECT_THAT(outputs.list_files(), IsEmpty());
  ASSERT_EQ(run_texkiln(job).status, 0);
  EXPECT_EQ(std::ranges::count(listing, '\n'), std::ssize(outputs.list_files()));
  for (const std::string& file : outputs.list_files())
    EXPECT_THAT(listing, HasSubstr((outputs / file).string() + "\n"));
  for (const char* base_image : {"none.png", "tile_color.png"}) {
    EXPECT_EQ(
        run_texkiln(pot_job + Arguments{"--over", inputs / base_image, "--dry-run", "-o", outputs.get_path()}).status,
        2)
        << base_image;
  }
}

TEST_F(Farm, InputFilesFromOptionsAreNeverOverwritten) {
  const std::string low = inputs.write_file("low/pot.obj", make_obj_quad()), buffer = read_bytes(inputs / "pot.bin");
  fs::copy(inputs / "tile_color.png", inputs / "pot_light.png");
  fs::rename(inputs / "pot.gltf", inputs / "high.gltf");
  for (const Arguments& arguments :
       {Arguments{"--occluder", inputs / "high.gltf", "--map", "ao", "--export", inputs / "high.gltf"},
        Arguments{"--sky", inputs / "pot_light.png", "--map", "light", "--depth", "8", "-o", inputs.get_path()}}) {
    EXPECT_THAT(run_texkiln(Arguments{"bake", low, "--size", "8"} + arguments).err,
                HasSubstr("a file that the job reads"));
  }
  // The exported buffer is renamed, since pot.bin is an input.
  EXPECT_EQ(
      run_texkiln({"bake", low, "--size", "8", "--high", inputs / "high.gltf", "--export", inputs / "pot.gltf"}).status,
      0);
  EXPECT_TRUE(read_bytes(inputs / "pot.bin") == buffer);
}

TEST_F(Farm, BlendingRejectsIncompatibleOptions) {
  const Arguments job = {"bake",           inputs.write_file("m.obj", "o a\n" + make_obj_quad()), "--size", "8", "-o",
                         outputs / "m.png"};
  ASSERT_EQ(run_texkiln(job + Arguments{"--mips"}).status, 0);
  const Arguments blend_job = job + Arguments{"--over", outputs / "m.png"};
  EXPECT_THAT(run_texkiln(blend_job + Arguments{"--unwrap", "--only", "a"}).err, HasSubstr("unwrapping a selection"));
  EXPECT_THAT(run_texkiln(blend_job + Arguments{"--map", "mask"}).err, HasSubstr("cannot blend mask"));
  EXPECT_THAT(run_texkiln(blend_job).err, HasSubstr("m.mip1.png: this mip level"));
}

TEST_F(Farm, StreamedImageMatchesUnstreamedImage) {
  // `--margin full` disables banded streaming but gives the same image, as only a thin border is uncovered.
  const Arguments job = {
      "bake", inputs.write_file("m.obj", make_obj_quad(0, 0.001, 1, 0.999)), "--map", "uv", "--size", "2048x4200"};
  ASSERT_EQ(run_texkiln(job + Arguments{"-o", outputs.get_path()}).status, 0);
  expect_output_matches(job + Arguments{"--margin", "full"});
}

}  // namespace
}  // namespace texkiln::test
