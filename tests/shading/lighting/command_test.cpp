#include "support/subprocess.h"

#include "support/files.h"
#include "support/lighting_scenes.h"
#include "support/obj_text.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

using Arguments = std::vector<std::string>;

class RayCommand : public testing::Test {
 protected:
  CommandResult run_bake(Arguments arguments, const std::string& output) const {
    arguments.insert(arguments.begin(), {"bake", model_, "--size", "16", "-o", directory_ / output});
    return run_texkiln(arguments);
  }

  /// Stores the summary in `stderr_`.
  Image bake_image(const Arguments& arguments, const std::string& output = "out.exr") {
    const CommandResult result = run_bake(arguments, output);
    EXPECT_EQ(result.status, 0) << result.err;
    stderr_ = result.err;
    return read_image(directory_ / output);
  }

  void expect_stderr_contains(const std::string& text) const {
    EXPECT_NE(stderr_.find(text), std::string::npos) << stderr_;
  }

  TempDirectory directory_;
  std::string model_ = directory_.write_file("floor.obj", make_obj_quad()), stderr_;
  std::string wall_ =
      directory_.write_file("wall.obj", "v 0 -300 0\nv 0 300 0\nv 0 300 300\nv 0 -300 300\nf 1 2 3 4\n");
};

TEST_F(RayCommand, LightsComeFromOptions) {
  EXPECT_EQ(measure_errors(bake_image({"--map", "light"}), 1).maximum, 0);
  expect_stderr_contains("white sky");
  const Vec4 light =
      bake_image({"--map", "light", "--sky", "0.1,0.2,0.3", "--sun", "0,3,4", "--point", "0.5,0.5,100,31415.927,0,0,1"})
          .texel(8, 8);
  EXPECT_NEAR(light.x, 0.9F, 1e-4F);
  EXPECT_NEAR(light.z, 2.1F, 1e-4F);
  const std::string environment_map = directory_.write_file(
      "sky.png", encode_image(make_image({8, 4}, [](int, int) { return Rgba8{128, 0, 0, 255}; }), {}));
  EXPECT_LT(measure_errors(bake_image({"--map", "light", "--sky", environment_map, "--sky", "2"}), 2 * 0.2159F).mean,
            0.003F);
}

TEST_F(RayCommand, DualEncodesWhiteAsHalfAndReportsClipping) {
  EXPECT_EQ(get_rgba8(bake_image({"--map", "light", "--encoding", "dual"}, "out.png"), 8, 8),
            (Rgba8{128, 128, 128, 255}));
  bake_image({"--map", "light", "--encoding", "dual", "--exposure", "3"}, "out.png");
  expect_stderr_contains("100% clipped");
}

TEST_F(RayCommand, DenoisesUnlessRaysAreGiven) {
  const auto hash_with = [&](Arguments arguments) {
    arguments.insert(arguments.end(), {"--map", "ao", "--distance", "0.5", "--occluder", wall_});
    return hash_texels(bake_image(arguments));
  };
  const std::uint64_t denoised = hash_with({}), noisy = hash_with({"--rays", "64"});
  EXPECT_NE(denoised, noisy);
  EXPECT_EQ(hash_with({"--denoise", "--rays", "64"}), denoised);
  EXPECT_EQ(hash_with({"--no-denoise"}), noisy);
}

TEST_F(RayCommand, InstancesGetSeparateImages) {
  const std::vector<float> values = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, 1, 0, 0};
  directory_.write_file("m.bin", {reinterpret_cast<const char*>(values.data()), 60});
  model_ = directory_.write_file("m.gltf", R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1]}],
    "nodes": [{"name": "top", "mesh": 0, "translation": [0, 0, 1]}, {"name": "below", "mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]},
                  {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2"}],
    "bufferViews": [{"buffer": 0, "byteLength": 60}], "buffers": [{"uri": "m.bin", "byteLength": 60}]})");
  ASSERT_EQ(run_bake({"--map", "shadow", "--sun", "0,0,1"}, "out").status, 0);
  EXPECT_EQ(read_image(directory_ / "out/m_top_shadow.png").texel(3, 12).x, 1);
  EXPECT_EQ(read_image(directory_ / "out/m_below_shadow.png").texel(3, 12).x, 0);
  const CommandResult stacked = run_bake({"--map", "shadow", "--sun", "0,0,1", "--split", "none"}, "stacked");
  EXPECT_EQ(stacked.status, 2);
  EXPECT_NE(stacked.err.find("differ in shadow"), std::string::npos) << stacked.err;
}

TEST_F(RayCommand, CountsMisses) {
  const Image misses = bake_image(
      {"--map", "misses", "--high", directory_.write_file("half.obj", make_obj_quad(0, 0, 0.5, 1, 0.01))}, "out.png");
  EXPECT_EQ(measure_errors(misses, [](Vec3 p) { return p.x > 0.5F ? 1 : 0; }).maximum, 0);
  expect_stderr_contains("128 texels missed");
}

TEST_F(RayCommand, RejectsInvalidOptionsAndWritesNothing) {
  const std::vector<std::pair<Arguments, std::string>> cases = {{{"--rays", "0"}, "1 or more"},
                                                                {{"--rays", "70000"}, "--rays must be from 1"},
                                                                {{"--rays", "many"}, "a whole number"},
                                                                {{"--distance", "-1"}, "--distance must be above 0"},
                                                                {{"--bounces", "65"}, "--bounces must be from 0 to 64"},
                                                                {{"--sun", "0,0,0"}, "needs a direction"},
                                                                {{"--point", "1,2"}, "X,Y,Z"},
                                                                {{"--sky", "1,-1,1"}, "cannot be negative"},
                                                                {{"--sky", "absent.hdr"}, "absent.hdr"},
                                                                {{"--occluder", "absent.obj"}, "absent.obj"},
                                                                {{"--cage", wall_}, "need --high"},
                                                                {{"--high", wall_, "--reach", "0"}, "--reach must be"},
                                                                {{"--map", "height"}, "needs --high"},
                                                                {{"--backend", "gl"}, "--backend cpu"}};
  for (auto [arguments, message] : cases) {
    if (arguments[0] != "--map") arguments.insert(arguments.end(), {"--map", "light"});
    const CommandResult result = run_bake(arguments, "out.exr");
    stderr_ = result.err;
    EXPECT_EQ(result.status, 2) << message;
    expect_stderr_contains(message);
    EXPECT_FALSE(std::filesystem::exists(directory_ / "out.exr"));
  }
}

}  // namespace
}  // namespace texkiln::test
