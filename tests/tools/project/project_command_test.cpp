#include "support/files.h"
#include "support/scenes.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

class ProjectCommand : public testing::Test {
 protected:
  void SetUp() override {
    directory_.write_file("square.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n");
    const auto get_pixel = [](int, int y) { return y < 16 ? Rgba8{200, 0, 0, 255} : Rgba8{0, 0, 200, 255}; };
    directory_.write_file("images/a.png", encode_image(make_image({32, 32}, get_pixel), {}));
  }

  CommandResult run_project(const std::string& cameras, std::vector<std::string> options) {
    options.insert(options.begin(), {"project", directory_ / "square.obj",
                                     directory_.write_file("transforms.json", cameras), "--size=32"});
    return run_texkiln(options);
  }

  /// Returns a camera file whose only frame has `properties` too.
  static std::string make_cameras(const std::string& properties = "") {
    return R"({"camera_angle_x": 0.8, "frames": [{"file_path": "./images/a", "transform_matrix":
        [[1, 0, 0, 0.5], [0, 1, 0, 0.5], [0, 0, 1, 2], [0, 0, 0, 1]])" +
           properties + "}]}";
  }

  TempDirectory directory_;
};

TEST_F(ProjectCommand, ExportUnwrapsAndShowsTheImageUpright) {
  const CommandResult result = run_project(make_cameras(), {"--export", directory_ / "square.glb"});
  ASSERT_EQ(result.status, 0) << result.err;
  ASSERT_EQ(run_texkiln({"view", directory_ / "square.glb", "--orbit=0,0", "--size=32", "-o", directory_ / "view.png"})
                .status,
            0);
  const Image image = read_image(directory_ / "view.png");
  EXPECT_EQ(get_rgba8(image, 16, 10), (Rgba8{200, 0, 0, 255}));
  EXPECT_EQ(get_rgba8(image, 16, 22), (Rgba8{0, 0, 200, 255}));
}

TEST_F(ProjectCommand, MaskHidesPixels) {
  const auto get_pixel = [](int, int y) { return Rgba8{static_cast<std::uint8_t>(y < 16 ? 0 : 255), 0, 0, 255}; };
  directory_.write_file("mask.png", encode_image(make_image({32, 32}, get_pixel), {}));
  ASSERT_EQ(
      run_project(make_cameras(R"(, "mask_path": "mask.png")"), {"--unwrap", "-o", directory_ / "out.png"}).status, 0);
  const Image image = read_image(directory_ / "out.png");
  for (int k = 4; k < 28; ++k) EXPECT_GT(get_rgba8(image, k, k)[2], get_rgba8(image, k, k)[0]);
}

TEST_F(ProjectCommand, InvalidInputIsExplainedAndWritesNothing) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{", "expected a JSON object"},
      {"{}", "expected \"frames\""},
      {R"({"frames": []})", "nonempty"},
      {R"({"frames": [3]})", "frames[0]: \"file_path\" is missing"},
      {R"({"frames": [{"file_path": "images/a.png"}]})", "\"transform_matrix\" must be"},
      {make_cameras(R"(, "file_path": "b.png")"), "\"b.png\" was not found"},
      {make_cameras(R"(, "fl_x": "wide")"), "\"fl_x\" must be a number"},
      {make_cameras(R"(, "fl_x": -1)"), "must be above 0"},
      {make_cameras(R"(, "w": 64, "h": 48)"), "its intrinsics are for 64x48"},
      {make_cameras(R"(, "camera_model": "OPENCV_FISHEYE")"), "Undistort"},
      {make_cameras(R"(, "clip_from_world": [1, 2])"), "16 numbers"},
      {make_cameras(R"(, "transform_matrix": [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])"), "singular"}};
  for (const auto& [cameras, message] : cases) {
    const CommandResult result = run_project(cameras, {"--unwrap", "-o", directory_ / "out.png"});
    EXPECT_EQ(result.status, 2) << cameras;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_FALSE(fs::exists(directory_ / "out.png"));
}

TEST_F(ProjectCommand, SourceImageIsNotOverwritten) {
  const std::string original = read_bytes(directory_ / "images/a.png");
  EXPECT_EQ(run_project(make_cameras(), {"--unwrap", "-o", directory_ / "images/a.png"}).status, 2);
  EXPECT_EQ(read_bytes(directory_ / "images/a.png"), original);
}

}  // namespace
}  // namespace texkiln::test
