#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/lighting_scenes.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"
#include "texkiln/unwrap.h"

namespace texkiln::test {
namespace {

using namespace rays;

class SpotProjection : public testing::Test {
 protected:
  void SetUp() override {
    if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
    low_ = load_model(*get_external_models_directory() / "spot/spot_control_mesh.obj");
    Scene high = load_model(*get_external_models_directory() / "spot/spot_quadrangulated.obj");
    set_normals(low_);
    set_normals(high);
    options_.high = {.scene = std::make_shared<Scene>(std::move(high)), .min_samples = 1};
  }

  Scene low_;
  BakeOptions options_ = {.size = {512, 512}, .margin = 0};
};

TEST_F(SpotProjection, BakesOnItsOwnFoldedUvsWithoutMisses) {
  const BakedPage page = bake_first_page(low_, "normal", options_);
  EXPECT_GT(page.overlapped, 0);
  EXPECT_EQ(page.missed, 0);
}

// A ray that passes by a horn or an ear lands far from those of the adjacent texels.
TEST_F(SpotProjection, AdjacentTexelsHitAdjacentPoints) {
  const Unwrapped unwrapped = unwrap(low_, {.size = options_.size, .hidden_scale = 1});
  unwrapped.select(options_.atlas);
  const Image hits = bake_map_image(low_, "position", options_);
  options_.high = {};
  const Image triangles = bake_map_image(low_, "triangle-id", options_);
  int pair_count = 0, torn_count = 0;
  for (int y = 1; y < hits.height(); ++y) {
    for (int x = 1; x < hits.width(); ++x) {
      for (const Texel other : {Texel{x - 1, y}, Texel{x, y - 1}}) {
        if (triangles.texel(x, y).x == 0 || triangles.texel(x, y) != triangles.texel(other.x, other.y)) continue;
        const float step = length(to_rgb(hits.texel(x, y)) - to_rgb(hits.texel(other.x, other.y)));
        ++pair_count;
        torn_count += step * unwrapped.density > 6 ? 1 : 0;
      }
    }
  }
  // Those that remain start inside the high model, in the creases below the ears.
  EXPECT_LT(torn_count, pair_count / 2000);
}

/// A roof of two quads in one UV island, with a ridge of 90 degrees at x = 0.
std::string make_roof_obj(bool has_normals) {
  return format_text(
      "v -1 0 -1\nv 0 0 0\nv 1 0 -1\nv -1 1 -1\nv 0 1 0\nv 1 1 -1\nvt 0 0\nvt .5 0\nvt 1 0\nvt 0 1\nvt .5 1\nvt 1 1\n"
      "vn -1 0 1\nvn 1 0 1\nf 1/1{0} 2/2{0} 5/5{0} 4/4{0}\nf 2/2{1} 3/3{1} 6/6{1} 5/5{1}\n",
      has_normals ? "/1" : "", has_normals ? "/2" : "");
}

/// The same roof with a ridge that is shaded round.
const std::string kRoundRoof = "s 1\n" + make_roof_obj(false);

TEST(UncutEdges, ExportShadesARidgeLikeTheHighModel) {
  for (const bool has_normals : {false, true}) {
    const TempDirectory directory;
    const CommandResult result = run_texkiln({"bake", directory.write_file("low.obj", make_roof_obj(has_normals)),
                                              "--high", directory.write_file("high.obj", kRoundRoof), "--map", "normal",
                                              "--size", "16", "--export", directory / "out.glb"});
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.err, HasSubstr(has_normals ? "smoothed across 1 hard edge" : "smooth up to 180 degrees"));
    // A headlight gives 1 at the ridge. Beside a hard one, the filter mixes two tangent spaces and gives less.
    ASSERT_EQ(run_texkiln({"view", directory / "out.glb", "--headlight", "--eye=0.005,0.5,9", "--look-at=0.005,0.5,0",
                           "--fov", "0.001", "--size", "1", "-o", directory / "view.exr"})
                  .status,
              0);
    EXPECT_NEAR(read_image(directory / "view.exr").texel(0, 0).x, 1, 0.01F) << has_normals;
  }
}

TEST(UncutEdges, AreCountedIfTheNormalsAreKept) {
  const TempDirectory directory;
  const CommandResult result = run_texkiln({"bake", directory.write_file("low.obj", make_roof_obj(true)), "--high",
                                            directory.write_file("high.obj", kRoundRoof), "--map", "normal", "-o",
                                            directory / "a.png", "--size", "8"});
  EXPECT_THAT(result.err, HasSubstr("lines will show along 1 hard edge without"));
}

TEST(FoldedUvs, SmallFoldBakesUnlikeASeparateFace) {
  // The flap's UVs lie back on the last 0.5% of the floor.
  const std::string flap = "v 1 0 -1\nv 1 1 -1\nvt .995 0\nvt .995 1\n";
  const TempDirectory directory;
  const auto bake_normals = [&](const std::string& obj, const std::string& option, const std::string& output) {
    return run_texkiln({"bake", directory.write_file("a.obj", obj), "--map", "world-normal", "--size", "32", option,
                        directory / output});
  };
  const std::string folded = make_obj_quad() + flap + "f 2/2 5/5 6/6 3/3\n";
  EXPECT_EQ(bake_normals(folded, "-o", "a.png").status, 0);
  EXPECT_THAT(bake_normals(folded, "--export", "a.glb").err, HasSubstr("unwrapped into"));
  const std::string separate = make_obj_quad() + flap + "v 1 0 -.5\nv 1 1 -.5\nf 7/2 5/5 6/6 8/3\n";
  EXPECT_THAT(bake_normals(separate, "-o", "a.png").err, HasSubstr("the stacked surfaces differ"));
}

TEST(OffsetCopies, AreNoOverlapUnlessTheUvsTile) {
  const TempDirectory directory;
  const std::string half = make_obj_quad() + "v -1 0 0\nv -1 1 0\n";
  const std::string mirrored =
      directory.write_file("mirrored.obj", half + "vt 1 0\nvt 2 0\nvt 2 1\nvt 1 1\nf 5/6 1/5 4/8 6/7\n");
  const std::string tiling = directory.write_file("tiling.obj", half + "vt -1 0\nvt -1 1\nf 5/5 1/1 4/4 6/6\n");
  const auto run_command = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--size", "16", "--json", "-o", directory / "a.png"});
    return nlohmann::json::parse(run_texkiln(arguments).out);
  };
  const nlohmann::json report = run_command({"inspect", mirrored});
  EXPECT_EQ(report["fit"], true);
  EXPECT_EQ(report["uv_sets"][0]["sets"][0]["overlapped_texels"], 0);
  EXPECT_EQ(report["uv_sets"][0]["sets"][0]["outside"]["triangles"], 2);
  EXPECT_EQ(run_command({"bake", mirrored})["overlapped_texels"], 0);
  EXPECT_EQ(run_command({"bake", mirrored, "--high", mirrored})["overlapped_texels"], 0);
  EXPECT_EQ(run_command({"inspect", tiling})["fit"], false);
  EXPECT_EQ(run_command({"bake", tiling})["overlapped_texels"], 256);
}

}  // namespace
}  // namespace texkiln::test
