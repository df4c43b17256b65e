#include "support/subprocess.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "shading/view/pixels.h"
#include "support/files.h"
#include "support/obj_text.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/bake_files.h"
#include "texkiln/view_files.h"

namespace texkiln::test {
namespace {

using Arguments = std::vector<std::string>;
constexpr const char* kPot = TEXKILN_EXAMPLES "/pot/pot.gltf";

void add_default(Arguments& arguments, const std::string& option, const std::string& value) {
  if (!std::ranges::contains(arguments, option)) arguments.insert(arguments.end(), {option, value});
}

class ViewCommand : public testing::Test {
 protected:
  CommandResult run_view(const std::string& model, Arguments arguments) const {
    add_default(arguments, "-o", image_path_);
    add_default(arguments, "--size", "64");
    arguments.insert(arguments.begin(), {"view", model});
    return run_texkiln(arguments);
  }

  Image render_image(const std::string& model, const Arguments& arguments = {}) const {
    const CommandResult result = run_view(model, arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return read_image(image_path_);
  }

  void bake_to_output(const std::string& model, Arguments arguments) const {
    add_default(arguments, "--size", "32");
    arguments.insert(arguments.begin(), {"bake", model, "-o", output_directory_});
    ASSERT_EQ(run_texkiln(arguments).status, 0);
  }

  void expect_rejection(const std::string& model, const Arguments& arguments, const std::string& message) const {
    std::filesystem::remove(image_path_);
    const CommandResult result = run_view(model, arguments);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_NE(result.err.find(message), std::string::npos) << result.err;
    EXPECT_FALSE(std::filesystem::exists(image_path_));
  }

  std::string write_obj(const std::string& faces) const {
    directory_.write_file("m.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\nnewmtl lost\nmap_Kd absent.png\n");
    return directory_.write_file("m.obj", "mtllib m.mtl\n" + faces);
  }

  /// Writes a red object in front of a blue one, with the same UVs.
  std::string write_two_objects() const {
    return write_obj("o front left\nusemtl red\n" + make_obj_quad(0, 0, 1, 1, 1) + "o back\nusemtl blue\n" +
                     make_obj_quad());
  }

  TempDirectory directory_;
  std::string image_path_ = directory_ / "shot.png", output_directory_ = directory_ / "out";
};

TEST_F(ViewCommand, ReportedMatrixReproducesView) {
  const CommandResult result =
      run_view(kPot, {"--orbit", "-100,-30", "--save-depth", directory_ / "depth.png", "--json"});
  ASSERT_EQ(result.status, 0) << result.err;
  const auto report = nlohmann::json::parse(result.out);
  const Image first = read_image(image_path_), depth = read_image(directory_ / "depth.png");
  EXPECT_EQ(report["outputs"][0]["hash"], format_text("{:016x}", hash_texels(first)));
  EXPECT_EQ(report["covered_pixels"], count_pixels(first, [&](int x, int y) { return first.texel(x, y).w == 1; }));
  EXPECT_EQ(report["covered_pixels"], count_pixels(depth, [&](int x, int y) { return depth.texel(x, y).x < 1; }));
  EXPECT_EQ(depth.format(), (TexelFormat{1, Depth::kUint16}));
  const std::string matrix = report["camera"]["clip_from_world"].dump();
  EXPECT_EQ(count_different_pixels(first, render_image(kPot, {"--matrix", matrix.substr(1, matrix.size() - 2)})), 0);
}

TEST_F(ViewCommand, DrawsAModelWithoutUvs) {
  const std::string model = write_obj("usemtl lost\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  const CommandResult result = run_view(model, {"--headlight"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_NE(result.err.find("lacks the UVs"), std::string::npos) << result.err;
  EXPECT_GT(get_rgba8(read_image(image_path_), 24, 36)[0], 200);
  expect_rejection(model, {"--map", "uv"}, "has no UV set 0");
  expect_rejection(model, {"--image", TEXKILN_EXAMPLES "/pot/tile_color.png"}, "has no UVs to apply it to");
}

TEST_F(ViewCommand, FindsEachTextureSetInBakeDirectory) {
  const std::string model = write_two_objects();
  const Image original = render_image(model);
  for (const char* split : {"material", "object", "both"}) {
    std::filesystem::remove_all(output_directory_);
    bake_to_output(model, {"--split", split, "--map", "basecolor,vertex-color"});
    EXPECT_EQ(count_different_pixels(original, render_image(model, {"--image", output_directory_})), 0) << split;
    EXPECT_EQ(get_rgba8(render_image(model, {"--image", output_directory_ + ":vertex-color"}), 32, 32),
              (Rgba8{255, 255, 255, 255}));
  }
  bake_to_output(model, {"--split", "material"});
  expect_rejection(model, {"--image", output_directory_}, "Select one with --split");
  EXPECT_EQ(count_different_pixels(original, render_image(model, {"--image", output_directory_, "--split", "both"})),
            0);
  bake_to_output(model, {"--split", "material", "--format", "tga"});
  expect_rejection(model, {"--image", output_directory_, "--split", "material"}, "bakes of the same texture set");
}

TEST_F(ViewCommand, ReportsMissingImagesInDirectory) {
  const std::string model = write_two_objects();
  bake_to_output(model, {"--only", "back", "--split", "object", "--map", "metallic,roughness"});
  expect_rejection(model, {"--image", output_directory_}, "contains metallic, roughness");
  expect_rejection(model, {"--lightmap", output_directory_}, "no m[_SET]_light[.UDIM].EXT");
  const CommandResult result = run_view(model, {"--image", output_directory_ + ":roughness"});
  EXPECT_NE(result.err.find("no image for some faces, first in \"front left\""), std::string::npos) << result.err;
}

TEST_F(ViewCommand, FindsUdimTiles) {
  const std::string model =
      write_obj("usemtl red\n" + make_obj_quad(0.5, 0, 1.5, 1) + "usemtl blue\n" + make_obj_quad(2, 1, 3, 2));
  bake_to_output(model, {"--outside", "udim"});
  const Image original = render_image(model);
  EXPECT_EQ(count_different_pixels(original, render_image(model, {"--image", output_directory_})), 0);
  EXPECT_EQ(count_different_pixels(render_image(model, {"--backend", "gl"}),
                                   render_image(model, {"--image", output_directory_, "--backend", "gl"})),
            0);
}

TEST_F(ViewCommand, ReadsLightmapOnUvSetOneWithItsTransferFunction) {
  const Image grey = make_image({2, 2}, [](int, int) { return Rgba8{128, 128, 128, 255}; });
  const std::string colour = directory_.write_file("light.png", encode_image(grey, {}));
  const std::string data = directory_.write_file("m_roughness.png", encode_image(grey, {}));
  const std::string model = write_obj("usemtl red\n" + make_obj_quad());
  EXPECT_EQ(get_rgba8(render_image(model, {"--lightmap", colour}), 32, 32)[0], 128);
  EXPECT_EQ(get_rgba8(render_image(model, {"--lightmap", data}), 32, 32)[0], 188);
  EXPECT_EQ(get_rgba8(render_image(model, {"--lightmap", colour, "--lightmap-curve", "linear"}), 32, 32)[0], 188);
  EXPECT_EQ(nlohmann::json::parse(run_view(kPot, {"--lightmap", colour, "--json"}).out)["baked"][0]["uv"], 1);
  EXPECT_EQ(nlohmann::json::parse(
                run_view(kPot, {"--lightmap", colour, "--lightmap-uv", "0", "--json"}).out)["baked"][0]["uv"],
            0);
  // 128 / 255 is slightly above 0.5, the lightmap value that leaves the texture unchanged.
  EXPECT_EQ(
      count_different_pixels(render_image(kPot, {"--filter", "nearest", "--image", colour}),
                             render_image(kPot, {"--image", colour, "--lightmap", colour, "--combine", "dual"}), 1),
      0);
}

TEST_F(ViewCommand, RgbmRequiresExplicitCurve) {
  const std::string model = write_obj(make_obj_quad());
  bake_to_output(model, {"--map", "light", "--sky", "0.2", "--encoding", "rgbm"});
  expect_rejection(model, {"--lightmap", output_directory_}, "--lightmap-curve rgbm");
  EXPECT_NEAR(render_image(model, {"--lightmap", output_directory_, "--lightmap-curve", "rgbm"}).texel(32, 32).x,
              0.4845, 0.005);
}

TEST_F(ViewCommand, LightingMapUsesItsBakedUvSet) {
  const std::string model = directory_ / "two.glb";
  ASSERT_EQ(run_texkiln({"bake", write_obj(make_obj_quad()), "--unwrap", "--size", "32", "--export", model}).status, 0);
  bake_to_output(model, {"--map", "ao,basecolor"});
  EXPECT_NE(run_view(model, {"--image", output_directory_ + ":ao"}).err.find("UV set 1"), std::string::npos);
  EXPECT_NE(run_view(model, {"--image", output_directory_}).err.find("UV set 0"), std::string::npos);
}

TEST_F(ViewCommand, BakedNormalMapMatchesOriginal) {
  bake_to_output(kPot, {"--size", "1024", "--map", "normal,vertex-color"});
  const auto render_shaded = [&](Arguments arguments) {
    arguments.insert(arguments.end(), {"--image", output_directory_ + ":vertex-color", "--headlight", "--size", "256"});
    return render_image(kPot, arguments);
  };
  const Image original = render_shaded({});
  const int correct = count_different_pixels(original, render_shaded({"--normal-map", output_directory_}), 16);
  const int inverted =
      count_different_pixels(original, render_shaded({"--normal-map", output_directory_, "--directx"}), 16);
  EXPECT_GT(inverted, 1000);
  EXPECT_LT(correct, inverted / 5);
}

TEST_F(ViewCommand, RejectsInvalidOptions) {
  const std::string model = write_two_objects();
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"--eye", "1,2"}, "expected X,Y,Z"},
      {{"--eye", "1,1,1", "--look-at", "1,1,1"}, "coincides with the look-at target"},
      {{"--eye", "0,0,5", "--look-at", "0,0,0", "--up", "0,0,2"}, "another --up"},
      {{"--eye", "1e308,1e308,1e308"}, "--eye"},
      {{"--eye", "0,0,5", "--orbit", "1,2"}, "mutually exclusive"},
      {{"--orbit", "1,2,0"}, "must be above 0"},
      {{"--fov", "180"}, "below 180"},
      {{"--near", "0"}, "--near must be above 0"},
      {{"--near", "3", "--far", "2"}, "below --far"},
      {{"--camera", "0"}, "has no camera"},
      {{"--size", "40000"}, "from 1 to 32768"},
      {{"--fog", "1,2"}, "belong to --combine dual"},
      {{"--combine", "dual", "--exposure", "1"}, "no lighting or tone mapping"},
      {{"--map", "uv", "--lightmap", output_directory_}, "replace the shading"},
      {{"--exposure", "1000"}, "in stops"},
      {{"--only", "nothing"}, "matches no object"},
      {{"--image", output_directory_}, "No such file"},
      {{"--image", model}, "m.obj"},
      {{"--image", directory_.get_path(), "--uv", "2"}, "has no UV set 2"},
      {{"--save-depth", image_path_}, "the same file"},
      {{"--save-depth", directory_ / "d.png", "--depth-kind", "distance"}, "cannot hold"},
      {{"-o", output_directory_}, "the name of an image"}};
  for (const auto& [arguments, message] : cases) expect_rejection(model, arguments, message);
}

/// The pot is baked white, so any dark pixel in a view of it is atlas background bleeding through a seam.
int count_dark_pixels(const BakeOptions& options, const Sampler& sampler, Orbit orbit, int side) {
  const TempDirectory directory;
  bake_files({{kPot}, directory.get_path(), {.maps = {"vertex-color"}, .bake = options}});
  const OpenView opened =
      open_view(kPot, {.baked = {.color = BakedSource{directory.get_path()}, .sampler = sampler},
                       .view = {.size = {side, side}, .camera = {.orbit = orbit}, .background = {1, 1, 1, 1}}});
  const View rendered = view(opened.scene, opened.options);
  EXPECT_GT(rendered.covered, side * side / 3);
  return count_pixels(rendered.color, [&](int x, int y) { return get_rgba8(rendered.color, x, y)[0] < 255; });
}

TEST(Seams, VisibleWithoutMarginButNotWithDefaults) {
  for (const Sampler sampler : {Sampler{.mip = MipFilter::kNone}, Sampler{}}) {
    for (const int side : {100, 700}) {
      const Orbit orbit = {side * 0.3, side == 100 ? -40.0 : 35.0};
      const int dark_count = count_dark_pixels({.coverage = Coverage::kCenter, .margin = 0}, sampler, orbit, side);
      RecordProperty(format_text("dark_pixels_{}_{}", side, static_cast<int>(sampler.mip)), dark_count);
      EXPECT_GT(dark_count, side / 5);
      EXPECT_EQ(count_dark_pixels({}, sampler, orbit, side), 0);
    }
  }
}

TEST(ExternalModels, BackendsAgreeOnVisibleTriangles) {
  if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  int model_count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(*get_external_models_directory())) {
    const std::filesystem::path extension = file.path().extension();
    if (extension != ".obj" && extension != ".gltf" && extension != ".glb") continue;
    const OpenView opened = open_view(file, {.map = "triangle-id", .view = {.size = {128, 128}, .alpha_test = false}});
    View cpu, gl;
    make_cpu_viewer(opened.scene, opened.options)->draw(opened.plan, cpu);
    make_gl_viewer(opened.scene, opened.options)->draw(opened.plan, gl);
    EXPECT_GT(cpu.covered, 100) << file;
    // Float arithmetic may move a vertex by a subpixel, which changes about one in 128 of the pixels on its edges.
    EXPECT_LE(count_different_pixels(cpu.color, gl.color), cpu.covered / 128) << file;
    ++model_count;
  }
  EXPECT_GT(model_count, 0);
}

}  // namespace
}  // namespace texkiln::test
