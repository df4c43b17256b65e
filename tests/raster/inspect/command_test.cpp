
#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

using nlohmann::json;

const std::string kPot = TEXKILN_EXAMPLES "/pot/pot.gltf";
const std::string kOverlappingQuads = "o top\n" + make_obj_quad() + make_obj_quad(0, 0, 0.5, 0.5, 1);

TEST(InspectCommand, AcceptsSecondUvSetOfExampleAndDrawsBothSets) {
  const TempDirectory out;
  const CommandResult result = run_texkiln({"inspect", kPot, "--size", "128", "-o", out.get_path(), "--json"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, AllOf(HasSubstr("UV set 0"), HasSubstr("gutter"), HasSubstr("\nFIT: UV set 1, in 1 image.")));
  const json report = json::parse(result.out);
  EXPECT_EQ(report["uv"], 1);
  EXPECT_EQ(report["uv_sets"][0]["sets"][0]["overlapped_texels"], 0);
  EXPECT_EQ(report["uv_sets"][1]["fit"], false);
  EXPECT_THAT(out.list_files(), testing::Contains("pot_uv1.png"));
  EXPECT_EQ(out.list_files().size(), 1 + report["uv_sets"][1]["sets"].size());
}

TEST(InspectCommand, FailsOnOverlapAndReportsFaces) {
  const TempDirectory directory;
  const CommandResult result =
      run_texkiln({"inspect", directory.write_file("a.obj", kOverlappingQuads), "--size", "64", "--json", "-q"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("a.obj: UNFIT"), HasSubstr("--unwrap")));
  const json set = json::parse(result.out)["uv_sets"][0]["sets"][0];
  EXPECT_EQ(set["overlapped_texels"], 32 * 32);
  EXPECT_EQ(set["overlaps"]["pairs"][0]["upper"], (json{{"face", 2}, {"object", "top"}}));
  EXPECT_EQ(set["overlaps"]["pairs"][0]["lower"]["face"], 1);
}

TEST(InspectCommand, ModelWithoutUvsFailsUnlessUnwrapped) {
  const TempDirectory directory;
  const std::string model = directory.write_file("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  const CommandResult without_uvs = run_texkiln({"inspect", model});
  EXPECT_EQ(without_uvs.status, 1);
  EXPECT_THAT(without_uvs.err, HasSubstr("there are no UVs"));
  EXPECT_EQ(run_texkiln({"inspect", model, "--unwrap"}).status, 0);
}

TEST(InspectCommand, UnwrapOptionsImplyUnwrapping) {
  const TempDirectory directory;
  const std::string model = directory.write_file("a.obj", kOverlappingQuads + "o a=b\n" + make_obj_quad());
  const CommandResult result = run_texkiln({"inspect", model, "--size", "64", "--density", "30", "--gutter", "6",
                                            "--scale-object", "a=b=1.8", "-o", directory / "pages.png", "--json"});
  ASSERT_EQ(result.status, 0) << result.err;
  const json report = json::parse(result.out), sets = report["uv_sets"][0]["sets"];
  EXPECT_EQ(report["unwrap"]["pages"], 2);
  EXPECT_NEAR(sets[0]["density"]["median"].get<double>(), 54, 1e-3);
  EXPECT_EQ(sets[1]["gutter"]["texels"], 6);
  EXPECT_THAT(directory.list_files(), ElementsAre("a.obj", "pages.png"));
}

TEST(InspectCommand, UsageErrorExitsWithStatusTwoAndPreservesTextures) {
  const TempDirectory directory;
  directory.write_file("a.mtl", "newmtl paint\nmap_Kd paint.png\n");
  directory.write_file("paint.png", "precious");
  const std::string model = directory.write_file("a.obj", "mtllib a.mtl\nusemtl paint\n" + make_obj_quad());
  const auto get_usage_error = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"inspect", model});
    const CommandResult result = run_texkiln(arguments);
    EXPECT_EQ(result.status, 2) << result.err;
    return result.err;
  };
  EXPECT_THAT(get_usage_error({"-o", directory / "paint.png"}), HasSubstr("paint.png"));
  EXPECT_EQ(read_bytes(directory / "paint.png"), "precious");
  EXPECT_THAT(get_usage_error({"--uv", "1"}), HasSubstr("has no UV set 1"));
  EXPECT_THAT(get_usage_error({"--uv", "0", "--unwrap"}), HasSubstr("Omit one of them"));
  EXPECT_THAT(get_usage_error({"--scale-material", "paint"}), HasSubstr("expected a name and a factor"));
  EXPECT_THAT(get_usage_error({"--size", "0"}), HasSubstr("each side must be"));
}

TEST(InspectCommand, BakeAcceptsRepeatingLayoutOnlyIfLayersMatch) {
  const TempDirectory directory;
  const std::string model = directory.write_file("a.obj", make_obj_quad(0, 0, 400, 400));
  EXPECT_EQ(run_texkiln({"inspect", model}).status, 1);
  const CommandResult result = run_texkiln({"bake", model, "--size", "64", "-o", directory.get_path()});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(run_texkiln({"bake", model, "--size", "64", "--map", "position", "-o", directory.get_path()}).err,
              HasSubstr("the stacked surfaces differ in position"));
}

TEST(InspectCommand, BakeAndInspectRejectOneOverlappingUdimTile) {
  const TempDirectory directory;
  const std::string small_quads = make_obj_quad(1.1, 0.1, 1.12, 0.12, 0) + make_obj_quad(1.1, 0.1, 1.12, 0.12, 1);
  const std::string model = directory.write_file("a.obj", make_obj_quad(-1e-5, 0, 1, 1) + small_quads);
  const CommandResult result = run_texkiln({"inspect", model, "--outside", "udim", "--json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(json::parse(result.out)["uv_sets"][0]["sets"][0]["udim"], (json{1001, 1002}));
  EXPECT_THAT(run_texkiln({"bake", model, "--outside", "udim", "--map", "position", "-o", directory.get_path()}).err,
              HasSubstr("the stacked surfaces differ in position"));
}

TEST(InspectCommand, ExternalModelsUnwrapUniformlyWithoutOverlap) {
  if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  int model_count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(*get_external_models_directory())) {
    const std::string extension = entry.path().extension();
    if (extension != ".obj" && extension != ".gltf" && extension != ".glb") continue;
    SCOPED_TRACE(entry.path());
    const CommandResult result = run_texkiln({"inspect", entry.path(), "--unwrap", "--json"});
    ASSERT_EQ(result.status, 0) << result.err;
    const json set = json::parse(result.out)["uv_sets"][0]["sets"][0];
    EXPECT_EQ(set["overlapped_texels"], 0);
    EXPECT_GE(set["density"]["even_share"].get<double>(), 0.95);
    ++model_count;
  }
  EXPECT_GT(model_count, 0);
}

}  // namespace
}  // namespace texkiln::test
