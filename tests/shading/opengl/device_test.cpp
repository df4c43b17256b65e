
#include <regex>

#include "support/files.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/gl_device.h"

namespace texkiln::test {
namespace {

TEST(GlDevices, DefaultIsFirstUsableGpu) {
  const std::vector<GlDevice> devices = {{.index = 0, .fault = "its driver does not start"},
                                         {.index = 1, .renderer = "llvmpipe", .software = true},
                                         {.index = 2, .renderer = "Card 1"},
                                         {.index = 3, .renderer = "Card 2"}};
  EXPECT_EQ(choose_gl_device(devices, "").index, 2);
  EXPECT_EQ(choose_gl_device(std::span(devices).first(2), "").index, 1);
  EXPECT_EQ(choose_gl_device(devices, "1").index, 1);
  EXPECT_EQ(choose_gl_device(devices, "card 2").index, 3);
  EXPECT_THAT(get_error_message([&] { choose_gl_device(devices, "4"); }), HasSubstr("device 3: Card 2"));
  EXPECT_THAT(get_error_message<MachineError>([&] { choose_gl_device(devices, "0"); }), HasSubstr("does not start"));
  EXPECT_THAT(get_error_message<MachineError>([&] { choose_gl_device(std::span(devices).first(1), ""); }),
              HasSubstr("apt"));
}

TEST(GlProbe, ReturnsPrimitiveIdsAndHitCountsBottomUp) {
  GlProbe probe("llvmpipe");
  EXPECT_TRUE(probe.device().software);
  EXPECT_EQ(probe.device().subpixel_bits, 8);
  // The first covers the lower row; the second, with w = 2, the right column.
  const std::vector<Vec4> corners = {{-9, 0, 0, 1}, {9, 0, 0, 1}, {0, -9, 0, 1},
                                     {1, -9, 0, 2}, {1, 9, 0, 2}, {9, 0, 0, 2}};
  const GlCoverage coverage = probe.draw(corners, {3, 2});
  EXPECT_THAT(coverage.triangles, ElementsAre(1, 1, 2, 0, 0, 2));
  EXPECT_THAT(coverage.hits, ElementsAre(1, 1, 2, 0, 0, 1));
  EXPECT_THAT(probe.draw({}, {2, 1}).hits, ElementsAre(0, 0));
  EXPECT_THAT(get_error_message([&] { probe.draw(corners, {0, 2}); }), HasSubstr("0x2"));
}

class GlCommand : public testing::Test {
 protected:
  CommandResult run_bake(std::vector<std::string> arguments, const std::vector<std::string>& environment = {}) const {
    arguments.insert(arguments.begin(), {"bake", model_path_, "--size", "8", "--json", "-o", directory_ / "out"});
    return run_texkiln(arguments, environment);
  }

  /// Returns the first value of `key` in the JSON output.
  static std::string get_json_value(const std::string& key, const CommandResult& result) {
    std::smatch match;
    EXPECT_TRUE(std::regex_search(result.out, match, std::regex('"' + key + "\": ([^,\n]+)"))) << result.err;
    return match[1];
  }

  void expect_only_cpu_available(const std::string& environment) const {
    EXPECT_EQ(run_bake({}, {environment}).status, 0);
    for (const CommandResult& result :
         {run_bake({"--backend", "gl"}, {environment}), run_texkiln({"devices"}, {environment})}) {
      EXPECT_EQ(result.status, 3) << environment;
      EXPECT_THAT(result.err, HasSubstr("apt install libegl1"));
    }
  }

  TempDirectory directory_;
  std::string model_path_ =
      directory_.write_file("one.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt .5 0\nvt 0 .5\nf 1/1 2/2 3/3\n");
};

TEST_F(GlCommand, BakesOnSelectedDevice) {
  EXPECT_EQ(get_json_value("hash", run_bake({"--backend", "gl", "--device", "LLVMpipe"})),
            get_json_value("hash", run_bake({})));
  EXPECT_THAT(run_texkiln({"devices", "--json"}).out, HasSubstr("\"renderer\": \"llvmpipe"));

  const CommandResult unknown = run_bake({"--backend", "gl", "--device", "abacus"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("llvmpipe"));
  EXPECT_THAT(run_bake({"--device", "0"}).err, HasSubstr("Add --backend gl"));
}

TEST_F(GlCommand, BenchTimesBothBackends) {
  const CommandResult result =
      run_texkiln({"bench", model_path_, "--size", "64", "--runs", "2", "--backend", "gl", "--json"});
  EXPECT_GT(std::stod(get_json_value("gl_over_cpu", result)), 0);
  EXPECT_GT(std::stod(get_json_value("read", result)), 0);
  EXPECT_THAT(result.out, Not(HasSubstr("upload")));
  EXPECT_THAT(result.out, HasSubstr("\"renderer\""));
}

TEST_F(GlCommand, MissingDriverErrorNamesPackage) {
  expect_only_cpu_available("__EGL_VENDOR_LIBRARY_FILENAMES=" + (directory_ / "none.json").string());
}

TEST_F(GlCommand, MissingEglErrorNamesPackage) {
  // The dynamic loader finds this empty file first, and fails to load it.
  expect_only_cpu_available("LD_LIBRARY_PATH=" + directory_.write_file("lib/libEGL.so.1", "").parent_path().string());
}

}  // namespace
}  // namespace texkiln::test
