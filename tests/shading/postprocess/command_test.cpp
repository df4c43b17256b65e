#include "support/subprocess.h"

#include "base/text.h"
#include "support/files.h"
#include "support/obj_text.h"
#include "support/testing.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"
#include "texkiln/normals.h"
#include "texkiln/stitch.h"

namespace texkiln::test {
namespace {

using Arguments = std::vector<std::string>;

/// Bakes `model` to the single image `name` with `arguments`, and returns its discontinuity across UV seams.
double measure_seam_error(const std::filesystem::path& model, const std::string& name, Arguments arguments) {
  const TempDirectory output_directory;
  arguments.insert(arguments.begin(), {"bake", model, "--uv", "0", "--split", "none", "-o", output_directory / name});
  const CommandResult result = run_texkiln(arguments);
  EXPECT_EQ(result.status, 0) << result.err;
  Image image = read_image(output_directory / name);
  Scene scene = load_model(model);
  run_in_task_arena({}, [&] { set_normals(scene); });
  const StitchPage page = {.canvas = {.size = image.size()}, .image = &image};
  return seam_step(find_seams(scene, plan_atlas(scene, {.uv_set = 0, .split = Split::kNone})), {&page, 1});
}

Arguments operator+(Arguments arguments, const char* argument) {
  arguments.emplace_back(argument);
  return arguments;
}

/// Returns OBJ text for a floor of two UV islands, the second rotated by 30 degrees. A roof without UVs occludes part
/// of the seam.
std::string make_split_floor_obj(const std::string& island_separator) {
  return "v -1 0 0\nv 0 0 0\nv 0 1 0\nv -1 1 0\nv 1 0 0\nv 1 1 0\nvn 0 0 1\n"
         "vt 0.07 0.64\nvt 0.37 0.64\nvt 0.37 0.94\nvt 0.07 0.94\nvt 0.6 0.1\nvt 0.86 0.25\nvt 0.71 0.51\nvt 0.45 "
         "0.36\n"
         "o floor\nf 1/1/1 2/2/1 3/3/1 4/4/1\n" +
         island_separator + "f 2/5/1 5/6/1 6/7/1 3/8/1\no roof\nv -1 -1 0.3\nv 0.4 0.6 0.3\nv 1 -1 0.3\nf 7 8 9\n";
}

TEST(StitchCommand, OcclusionAndLightAreStitchedByDefault) {
  const TempDirectory directory;
  for (const char* island_separator : {"", "o floor2\n"}) {
    const std::filesystem::path model = directory.write_file("floor.obj", make_split_floor_obj(island_separator));
    for (const char* map : {"ao", "light"}) {
      const Arguments arguments = {"--map", map, "--size", "64", "--rays", "32", "--distance", "2", "--only", "floor*"};
      EXPECT_LT(10 * measure_seam_error(model, "a.exr", arguments),
                measure_seam_error(model, "a.exr", arguments + "--no-stitch"))
          << map;
    }
  }
}

TEST(StitchCommand, OtherMapsAreStitchedOnRequest) {
  const TempDirectory directory;
  const std::filesystem::path model = directory.write_file("floor.obj", make_split_floor_obj(""));
  const Arguments arguments = {"--map", "position", "--size", "64", "--only", "floor*"};
  EXPECT_LT(10 * measure_seam_error(model, "a.exr", arguments + "--stitch"),
            measure_seam_error(model, "a.exr", arguments));
}

TEST(StitchCommand, ReducesOcclusionSeamErrorTenfoldOnSpotModel) {
  if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  const std::filesystem::path spot_path = *get_external_models_directory() / "spot/spot_triangulated.obj";
  const Arguments arguments = {"--map", "ao", "--size", "256", "--depth", "float"};
  EXPECT_LT(10 * measure_seam_error(spot_path, "a.exr", arguments),
            measure_seam_error(spot_path, "a.exr", arguments + "--no-stitch"));
}

TEST(MipsCommand, SmallIslandKeepsColorInEveryMipFile) {
  const TempDirectory directory;
  directory.write_file("m.mtl", "newmtl white\nKd 1 1 1\n");
  const std::string model = directory.write_file(
      "m.obj", "mtllib m.mtl\nusemtl white\n" + make_obj_quad(21 / 64.0, 21 / 64.0, 31 / 64.0, 31 / 64.0));
  ASSERT_EQ(run_texkiln({"bake", model, "--size", "64", "--margin", "1", "--mips", "-o", directory / "a.png"}).status,
            0);
  for (int level = 1; level <= 6; ++level) {
    const Image image = read_image(directory / format_text("a.mip{}.png", level));
    ASSERT_EQ(image.size(), (Size{64 >> level, 64 >> level}));
    for (int y = 33; y < 43; ++y) {
      for (int x = 21; x < 31; ++x) ASSERT_EQ(image.texel(x >> level, y >> level), (Vec4{1, 1, 1, 1})) << level;
    }
  }
}

TEST(MipsCommand, ExrAndTiffEmbedMipLevels) {
  const TempDirectory directory;
  const std::string model = directory.write_file("m.obj", make_obj_quad());
  for (const char* name : {"a.exr", "a.tif"}) {
    ASSERT_EQ(run_texkiln({"bake", model, "--map", "uv", "--size", "100x30", "--mips", "-o", directory / name}).status,
              0);
    EXPECT_THAT(read_bytes(directory / name), HasSubstr("Plain Texture"));
    EXPECT_EQ(read_image(directory / name).size(), (Size{100, 30}));
  }
  EXPECT_THAT(directory.list_files(), ElementsAre("a.exr", "a.tif", "m.obj"));
}

}  // namespace
}  // namespace texkiln::test
