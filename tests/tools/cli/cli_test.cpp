
#include <csignal>
#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/maps.h"

namespace texkiln::test {
namespace {

using nlohmann::json;

const std::string kPotPath = TEXKILN_EXAMPLES "/pot/pot.gltf";

TEST(Cli, BakesExampleAndWritesJsonReport) {
  const TempDirectory output_directory;
  const CommandResult result = run_texkiln({"bake", kPotPath, "--map", "basecolor,normal", "--map", "uv", "--size",
                                            "96x64", "-o", output_directory.get_path(), "--json"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(output_directory.list_files(), ElementsAre("pot_basecolor.png", "pot_normal.png", "pot_uv.exr"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("UV set 1"), HasSubstr("Wrote 3 images"), Not(HasSubstr("\r"))));

  const json report = json::parse(result.out), output = report["outputs"][1];
  EXPECT_EQ(output["path"], (output_directory / "pot_normal.png").string());
  EXPECT_EQ(output["map"], "normal");
  EXPECT_EQ(output["uv"], 1);
  EXPECT_EQ(output["objects"], json{"pot"});
  EXPECT_THAT(output["hash"].get<std::string>(), testing::MatchesRegex("[0-9a-f]{16}"));
  EXPECT_GT(report["covered_texels"], 96 * 64 / 2);
  EXPECT_EQ(report["overlapped_texels"], 0);
  EXPECT_GT(report["stages_ms"]["shade"], 0);
}

TEST(Cli, OutputIsIndependentOfThreadCountAndSimd) {
  const TempDirectory serial, parallel;
  const auto bake_into = [](const TempDirectory& directory, const char* threads, const char* simd) {
    return run_texkiln({"bake", kPotPath, "--map", "normal,position", "--size", "200", "--aa", "2", "--threads",
                        threads, "--simd", simd, "-q", "-o", directory.get_path()})
        .err;
  };
  EXPECT_EQ(bake_into(serial, "1", "portable") + bake_into(parallel, "7", "auto"), "");
  ASSERT_EQ(serial.list_files().size(), 2U);
  for (const std::string& file : serial.list_files())
    EXPECT_TRUE(read_bytes(serial / file) == read_bytes(parallel / file)) << file;
}

TEST(Cli, InvalidUsageOrInputExitsWithStatus2) {
  const TempDirectory directory;
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{kPotPath, "--size", "12,5"}, "--size 12,5: expected N or WxH"},
      {{kPotPath, "--size", "40000"}, "from 1 to 32768"},
      {{kPotPath, "--map", "albedo"}, "The maps are basecolor"},
      {{kPotPath, "--aa", "3"}, "1|2|4|8|16"},
      {{kPotPath, "--margin", "-1"}, "--margin must be 0 or more"},
      {{kPotPath, "--uv", "2"}, "has no UV set 2"},
      {{kPotPath, "--frobnicate"}, "--frobnicate"},
      {{}, "MODEL is required"},
      {{directory / "none.glb"}, "none.glb"},
      {{directory.write_file("bare.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")}, "has no UVs"},
      {{directory.write_file("cut.obj", "v 0 0 0\nv 1 0\n")}, "cut.obj: line 2"}};
  for (auto [arguments, expected_message] : cases) {
    arguments.insert(arguments.begin(), {"bake", "--json", "-o", directory / "out"});
    const CommandResult result = run_texkiln(arguments);
    EXPECT_EQ(result.status, 2) << expected_message;
    EXPECT_THAT(result.err, HasSubstr(expected_message));
    EXPECT_THAT(json::parse(result.out)["error"].get<std::string>(), HasSubstr(expected_message));
  }
  EXPECT_FALSE(std::filesystem::exists(directory / "out"));
  EXPECT_EQ(run_texkiln({}).status, 2);
}

TEST(Cli, HelpListsEveryMap) {
  const CommandResult help = run_texkiln({"bake", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("Examples:"));
  for (const Map& map : get_builtin_maps()) EXPECT_THAT(help.out, HasSubstr(std::string(map.description)));
}

TEST(Cli, OptionsReferenceIsUpToDate) {
  EXPECT_EQ(run_texkiln({"--options-reference"}).out, read_bytes(TEXKILN_EXAMPLES "/../docs/options.md"))
      << "Run `texkiln --options-reference > docs/options.md`.";
}

TEST(Cli, NamesAreSanitizedInStderrAndJson) {
  const TempDirectory directory;
  const CommandResult result =
      run_texkiln({"bake", directory.write_file("m.obj", "o caf\xE9 \"x\"\n" + make_obj_quad()), "--json", "--size",
                   "4", "-o", directory / "\x1B[2J.png"});
  EXPECT_EQ(json::parse(result.out)["outputs"][0]["objects"][0], "caf\uFFFD \"x\"");
  EXPECT_THAT(result.err, HasSubstr("?[2J.png"));
}

/// Runs `script`, where "$0" is texkiln, "$1" the example model and "$2" the output directory. Expects that the
/// existing output file there is unchanged.
CommandResult run_failing_bake(const std::string& script) {
  const TempDirectory output_directory;
  output_directory.write_file("pot_basecolor.png", "earlier");
  CommandResult result = run_program({"bash", "-c", script, get_texkiln_path(), kPotPath, output_directory.get_path()});
  EXPECT_THAT(output_directory.list_files(), ElementsAre("pot_basecolor.png"));
  EXPECT_EQ(read_bytes(output_directory / "pot_basecolor.png"), "earlier");
  return result;
}

TEST(Cli, FullDiskExitsWithStatus3AndPreservesOutput) {
  EXPECT_EQ(run_failing_bake(R"(ulimit -f 8; exec "$0" bake "$1" --size 512 -o "$2")").status, 3);
}

TEST(Cli, SigtermPreservesOutputAndRemovesTemporaryFiles) {
  // SIGTERM is sent once the first of several files has been staged.
  const CommandResult result = run_failing_bake(R"sh(
    (until [ -n "$(compgen -G "$2/.[!.]*")" ] || ! kill -0 $$; do sleep 0.005; done; kill -TERM $$) &
    exec "$0" bake "$1" --map mask,basecolor,normal,uv,position --size 3000 --threads 1 -o "$2")sh");
  EXPECT_EQ(result.status, 128 + SIGTERM);
}

TEST(Cli, PrintsProgressBarOnTerminal) {
  const TempDirectory output_directory;
  const CommandResult result = run_program({"env", "COMMAND=" + get_texkiln_path(), "MODEL=" + kPotPath,
                                            "OUT=" + output_directory.get_path().string(), "script", "-qec",
                                            R"("$COMMAND" bake "$MODEL" -o "$OUT")", "/dev/null"});
  EXPECT_THAT(result.out, AllOf(HasSubstr("\rbaking   [###"), HasSubstr("Wrote 1 image")));
}

TEST(Cli, BenchReportsBestMedianAndStageFractions) {
  const CommandResult result = run_texkiln({"bench", kPotPath, "--size", "128", "--runs", "3", "--json"});
  ASSERT_EQ(result.status, 0) << result.err;
  const json cpu = json::parse(result.out)["cpu"];
  EXPECT_GT(cpu["best_ms"], 0);
  EXPECT_LE(cpu["best_ms"], cpu["median_ms"]);
  for (const char* stage : {"plan", "bin", "cover", "shade", "dilate"})
    EXPECT_GT(cpu["stage_shares"][stage], 0) << stage;
}

}  // namespace
}  // namespace texkiln::test
