#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/obj_text.h"
#include "support/scenes.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

using nlohmann::json;
using Arguments = std::vector<std::string>;

// Would terminate a script, a comment and an attribute; contains a control character, U+FFFF and a Latin-1 byte.
const std::string kMarkupInjectionName = "</script><!--]]>&\"'<b>\x01\xEF\xBF\xBF\xE9";

class ConformanceCommands : public testing::Test {
 protected:
  std::string get_path(const std::string& name) const { return directory_ / name; }

  std::string save_image(const std::string& name, const Image& image) const {
    return directory_.write_file(name,
                                 encode_image(image, {parse_file_format(name.substr(name.rfind('.') + 1)).value()}));
  }

  std::string save_floats(const std::string& name, const std::vector<float>& row) const {
    Image image({static_cast<int>(row.size()), 1}, {1, Depth::kFloat});
    std::ranges::copy(row, image.row<float>(0));
    return save_image(name, image);
  }

  std::string save_greys(const std::string& name, const std::vector<std::uint8_t>& row) const {
    return save_image(name, make_image({static_cast<int>(row.size()), 1},
                                       [&](int x, int) { return Rgba8{row[x], row[x], row[x], 255}; }));
  }

  static json run_for_report(Arguments arguments, int expected_status) {
    arguments.emplace_back("--json");
    const CommandResult result = run_texkiln(arguments);
    EXPECT_EQ(result.status, expected_status) << result.err;
    return json::parse(result.out);
  }

  static std::string run_for_error(const Arguments& arguments) { return run_for_report(arguments, 2).at("error"); }

  /// Appends the options of a small bake.
  static Arguments with_small_size(Arguments arguments) {
    arguments.insert(arguments.end(), {"--size", "12x8", "--margin", "0"});
    return arguments;
  }

  Image bake_image(const std::string& name, const Arguments& options = {}) const {
    Arguments arguments = with_small_size({"bake", model_, "-o", get_path(name)});
    arguments.insert(arguments.end(), options.begin(), options.end());
    run_for_report(arguments, 0);
    return read_image(get_path(name));
  }

  /// Saves a bake of the model with one incorrect texel, at (3, 5), and returns its path.
  std::string save_corrupted_bake() const {
    Image image = bake_image("good.png");
    image.row<Rgba8>(5)[3] = {12, 34, 56, 255};
    return save_image("bad.png", image);
  }

  TempDirectory directory_;
  std::string model_ =
      directory_.write_file("model.obj", "o " + kMarkupInjectionName +
                                             "\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nv 1 1 1 1 1 0\n"
                                             "vt 0 0\nvt .9 .1\nvt .1 .7\nvt .8 .6\nf 1/1 2/2 3/3\nf 2/2 4/4 3/3\n");
};

TEST_F(ConformanceCommands, DiffComputesMetricsAndEnforcesLimits) {
  const std::string a = save_floats("a.exr", {0, 0.5F, 1, 1}), b = save_floats("b.tiff", {0, 0.75F, 1, 0.5F});
  const json report = run_for_report({"diff", a, b, "--heat-map", get_path("heat.png")}, 1);
  EXPECT_EQ(report["differing_texels"], 2);
  EXPECT_EQ(report["max_error"], 0.5);
  EXPECT_EQ(report["worst"]["x"], 3);
  EXPECT_DOUBLE_EQ(report["rmse"], std::sqrt(0.3125 / 4));
  EXPECT_DOUBLE_EQ(report["psnr"], 10 * std::log10(4 / 0.3125));
  const Image heat = read_image(get_path("heat.png"));
  EXPECT_EQ(get_rgba8(heat, 0, 0), (Rgba8{0, 0, 0, 255}));
  EXPECT_EQ(get_rgba8(heat, 3, 0), (Rgba8{255, 255, 255, 255}));
  EXPECT_TRUE(run_for_report({"diff", a, a}, 0)["psnr"].is_null());
  for (const auto& [option, passing_limit, failing_limit] : {std::array{"--tolerance", "0.5", "0.49"},
                                                             {"--max-texels", "2", "1"},
                                                             {"--max-error", "1/2", "0.49"},
                                                             {"--max-rmse", "0.28", "0.27"},
                                                             {"--min-psnr", "11", "11.1"}}) {
    run_for_report({"diff", a, b, option, passing_limit}, 0);
    run_for_report({"diff", a, b, option, failing_limit}, 1);
  }
  const json masked = run_for_report({"diff", a, b, "--mask", save_greys("mask.png", {255, 255, 128, 127})}, 1);
  EXPECT_EQ(masked["compared_texels"], 3);
  EXPECT_EQ(masked["max_error"], 0.25);
}

TEST_F(ConformanceCommands, DiffAcceptsFractionsAndMixedDepths) {
  const std::string a = save_greys("a.png", {10, 128, 254}), b = save_greys("b.tga", {11, 129, 255});
  run_for_report({"diff", a, b, "--tolerance", "1/255", "--max-error", "1/255", "--max-texels", "0"}, 0);
  run_for_report({"diff", a, b, "--tolerance", "0.9/255"}, 1);
  const std::string rounded = save_floats("c.exr", {10.49F / 255, 0.5F, 254.51F / 255});
  EXPECT_EQ(run_for_report({"diff", a, rounded}, 1)["differing_texels"], 1);

  bake_image("eight.png"), bake_image("sixteen.png", {"--depth", "16"}), bake_image("half.exr", {"--depth", "half"}),
      bake_image("float.exr");
  run_for_report({"diff", get_path("eight.png"), get_path("sixteen.png")}, 0);
  run_for_report({"diff", get_path("float.exr"), get_path("half.exr")}, 0);
  EXPECT_THAT(run_for_report({"diff", get_path("eight.png"), get_path("float.exr")}, 1)["warnings"][0],
              HasSubstr("--srgb"));
  run_for_report({"diff", get_path("eight.png"), get_path("float.exr"), "--srgb"}, 0);
}

TEST_F(ConformanceCommands, DiffFailsOnNanRegardlessOfLimits) {
  const std::string a = save_floats("a.exr", {NAN, INFINITY, 0}), b = save_floats("b.exr", {NAN, INFINITY, NAN});
  run_for_report({"diff", a, a}, 0);
  const json report = run_for_report({"diff", a, b, "--max-rmse", "9", "--tolerance", "9"}, 1);
  EXPECT_EQ(report["non_finite_texels"], 1);
  EXPECT_EQ(report["worst"]["x"], 2);
}

TEST_F(ConformanceCommands, DiffRejectsInvalidInputAndWritesNothing) {
  const std::string a = save_greys("a.png", {0, 0}), b = save_greys("b.png", {0, 0, 0});
  const Arguments initial_files = directory_.list_files();
  EXPECT_THAT(run_for_error({"diff", a, b, "--html", get_path("r.html")}), HasSubstr("2x1, but the second is 3x1"));
  EXPECT_THAT(run_for_error({"diff", a, a, "--mask", a}), HasSubstr("no texel"));
  EXPECT_THAT(run_for_error({"diff", a, a, "--heat-map", a}), HasSubstr("a file that the job reads"));
  EXPECT_THAT(run_for_error({"diff", a, a, "--html", get_path("r"), "--junit", get_path("r")}), HasSubstr("twice"));
  EXPECT_THAT(run_for_error({"diff", a, a, "--heat-map", get_path("heat.png"), "--html", a + "/r.html"}),
              HasSubstr("r.html"));
  EXPECT_THAT(run_for_error({"diff", a, a, "--max-texels", "-1"}), HasSubstr("0 or more"));
  EXPECT_THAT(run_for_error({"diff", a, get_path("none.png")}), HasSubstr("none.png"));
  EXPECT_EQ(directory_.list_files(), initial_files);
}

TEST_F(ConformanceCommands, DiffRejectsUnsupportedChannel) {
  std::string file = read_bytes(save_image("rgba.exr", Image({1, 1}, {4, Depth::kFloat})));
  file[file.find("chlist") + 11] = '@';  // The first channel's name; it was A.
  EXPECT_THAT(run_for_error({"diff", directory_.write_file("extra.exr", file), get_path("extra.exr")}),
              HasSubstr("beyond colour and alpha"));
}

TEST_F(ConformanceCommands, CheckRejectsEmptyView) {
  EXPECT_THAT(run_for_error({"check", directory_.write_file("m.obj", make_obj_quad()), "--size", "16", "--eye", "0,0,5",
                             "--look-at", "0,0,9", "--near", "0.1", "--far", "9"}),
              HasSubstr("nothing is drawn"));
}

TEST_F(ConformanceCommands, VerifyAcceptsBakeAndLocatesFault) {
  run_for_report({"bake", model_, "--size", "40", "-o", get_path("defaults.png")}, 0);
  run_for_report({"verify", model_, get_path("defaults.png")}, 0);
  const json result = run_for_report(with_small_size({"verify", model_, save_corrupted_bake()}), 1)["cases"][0];
  EXPECT_EQ(result["faults"]["wrong_value"], 1);
  EXPECT_EQ(result["worst"]["x"], 3);
  EXPECT_EQ(result["worst"]["y"], 5);
  EXPECT_EQ(result["worst"]["triangle"], 1);
}

TEST_F(ConformanceCommands, VerifyReadsRawReadbacks) {
  const Image image = bake_image("good.png");
  std::string bytes;
  for (int y = 7; y >= 0; --y) {
    for (int x = 0; x < 12; ++x) {
      for (const int k : {2, 1, 0, 3}) bytes += static_cast<char>(get_rgba8(image, x, y)[k]);
    }
    bytes.append(16, '?');
  }
  const std::string padded = directory_.write_file("padded.bin", bytes),
                    truncated = directory_.write_file("cut.bin", bytes.substr(0, bytes.size() - 16));
  for (const std::string& file : {padded, truncated})
    run_for_report(with_small_size({"verify", model_, file, "--raw", "bgra8", "--row-bytes", "64", "--flip-y"}), 0);
  const json flipped =
      run_for_report(with_small_size({"verify", model_, padded, "--raw", "BGRA8", "--row-bytes", "64"}), 1);
  EXPECT_EQ(flipped["cases"][0]["diagnoses"][0]["fault"], "flipped-y");
  EXPECT_THAT(run_for_error(with_small_size({"verify", model_, padded, "--raw", "bgra8"})),
              HasSubstr("--row-bytes 64"));
  EXPECT_THAT(run_for_error(with_small_size({"verify", model_, padded, "--raw", "rgba32f"})), HasSubstr("take 1536"));
  EXPECT_THAT(run_for_error({"verify", model_, padded, "--raw", "r8"}), HasSubstr("--size"));
  EXPECT_THAT(run_for_error({"verify", model_, padded}), HasSubstr("--raw"));

  const Image ids = bake_image("ids.exr", {"--map", "triangle-id"}),
              positions = bake_image("p.exr", {"--map", "position", "--depth", "half"});
  std::string id_bytes, half_bytes;
  for (int k = 0; k < 12 * 8; ++k) {
    id_bytes += {static_cast<char>(ids.texel(k % 12, k / 12).x), 0, 0, 0};
    half_bytes.append(positions.row<char>(k / 12) + 8 * (k % 12), 6);
  }
  run_for_report(with_small_size({"verify", model_, directory_.write_file("ids.bin", id_bytes), "--raw", "r32ui",
                                  "--map", "triangle-id"}),
                 0);
  run_for_report(with_small_size({"verify", model_, directory_.write_file("p.bin", half_bytes), "--raw", "rgb16f",
                                  "--map", "position"}),
                 0);
}

TEST_F(ConformanceCommands, VerifySavesMasksAndReferences) {
  run_for_report(with_small_size({"verify", model_, "--save-mask", get_path("three.png"), "--subpixel-bits", "2",
                                  "--coverage", "center"}),
                 0);
  const Image mask = read_image(get_path("three.png"));
  EXPECT_EQ(mask.row<std::uint8_t>(0)[6], 0);
  EXPECT_EQ(mask.row<std::uint8_t>(5)[3], 255);
  EXPECT_EQ(mask.row<std::uint8_t>(2)[1], 128);
  run_for_report(with_small_size({"verify", model_, "--holds", "sample-mask", "--aa", "16", "--save-reference",
                                  get_path("msaa.png")}),
                 0);
  EXPECT_EQ(read_image(get_path("msaa.png")).row<std::uint16_t>(5)[3], 0xFFFF);
  run_for_report({"verify", model_, get_path("msaa.png"), "--holds", "sample-mask", "--aa", "16"}, 0);
  run_for_report({"verify", model_, get_path("msaa.png"), "--holds", "sample-mask", "--aa", "8"}, 1);
  EXPECT_THAT(run_for_error({"verify", model_}), HasSubstr("IMAGE"));
}

TEST_F(ConformanceCommands, VerifyRequiresPageSelection) {
  model_ = directory_.write_file("two.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 2 0\nvt 0 1\nf 1/1 2/2 3/3\n");
  run_for_report(with_small_size({"bake", model_, "--outside", "udim", "-o", get_path("out")}), 0);
  const std::string image = get_path("out/two_basecolor.1002.png");
  EXPECT_THAT(run_for_error(with_small_size({"verify", model_, image, "--outside", "udim"})),
              HasSubstr(R"("1001", "1002")"));
  run_for_report(with_small_size({"verify", model_, image, "--outside", "udim", "--page", "1002"}), 0);
  run_for_report(with_small_size({"verify", model_, image, "--outside", "udim", "--page", "1001"}), 1);
}

TEST_F(ConformanceCommands, VerifySupportsViews) {
  run_for_report({"view", model_, "--orbit", "10,5", "--size", "40", "-o", get_path("shot.png"), "--save-depth",
                  get_path("depth.exr")},
                 0);
  run_for_report({"verify", model_, get_path("shot.png"), "--orbit", "10,5"}, 0);
  run_for_report({"verify", model_, get_path("depth.exr"), "--orbit", "10,5", "--holds", "depth"}, 0);
  run_for_report({"verify", model_, get_path("shot.png"), "--orbit", "11,5"}, 1);
  EXPECT_THAT(run_for_error({"verify", model_, get_path("shot.png"), "--view", "--margin", "0"}),
              HasSubstr("--margin is for an atlas"));
  EXPECT_THAT(run_for_error({"verify", model_, get_path("depth.exr"), "--holds", "depth"}), HasSubstr("--view"));
}

TEST_F(ConformanceCommands, CheckProbesTheDriverAndExpectsARenderer) {
  const json report = run_for_report({"check", model_, "--size", "50", "--aa", "4", "--map", "basecolor,position",
                                      "--device", "llvmpipe", "--expect-renderer", "LLVMpipe"},
                                     0);
  EXPECT_EQ(report["driver"], json::parse(R"({"subpixel_bits": 8, "rounding": "nearest", "ties": "top-left"})"));
  EXPECT_EQ(report["cases"].size(), 5);
  run_for_report(
      {"check", model_, "--device", "llvmpipe", "--expect-renderer", "a real card", "--junit", get_path("r.xml")}, 1);
  EXPECT_THAT(read_bytes(get_path("r.xml")), HasSubstr("<failure message=\"the renderer is &#34;llvmpipe"));
  EXPECT_EQ(run_texkiln({"check", model_}, {"__EGL_VENDOR_LIBRARY_FILENAMES=" + get_path("none.json")}).status, 3);
}

// Multisampling is emulated by translating the triangles, so the driver clips those on the border.
TEST_F(ConformanceCommands, CheckAcceptsNearVerticalEdgesAtBorder) {
  model_ = directory_.write_file("upright.obj",
                                 "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt .25 1\nvt .5 1\nvt .25000003 .75\nf 1/1 2/2 3/3\n");
  run_for_report({"check", model_, "--size", "200", "--aa", "4", "--map", "position", "--device", "llvmpipe"}, 0);
}

TEST_F(ConformanceCommands, CheckVerifiesViewsOfBakedImages) {
  run_for_report({"bake", model_, "--map", "basecolor,normal", "--size", "600", "-o", get_path("out")}, 0);
  const std::string image = get_path("out/model_basecolor.png");
  for (Arguments arguments :
       {Arguments{"--image", get_path("out"), "--normal-map", get_path("out"), "--filter", "trilinear", "--aa", "4"},
        {"--lightmap", image, "--exposure", "2", "--tonemap", "aces"},
        {"--image", image, "--lightmap", image, "--combine", "dual", "--fog", "1,4"}}) {
    arguments.insert(arguments.end(), {"--size", "40", "--device", "llvmpipe"});
    arguments.insert(arguments.begin(), {"check", model_});
    EXPECT_EQ(run_for_report(arguments, 0)["cases"].size(), 4);
  }
}

TEST_F(ConformanceCommands, ReportsEscapeNames) {
  const json report = run_for_report(with_small_size({"verify", model_, save_corrupted_bake(), "--junit",
                                                      get_path("r.xml"), "--html", get_path("r.html")}),
                                     1);
  const std::string replaced = "\xEF\xBF\xBD\xEF\xBF\xBD";
  EXPECT_THAT(report["cases"][0]["worst"]["face"], HasSubstr("</script>"));
  for (const std::string& text : {read_bytes(get_path("r.xml")), read_bytes(get_path("r.html"))}) {
    EXPECT_THAT(text, HasSubstr("&#60;/script&#62;&#60;!--]]&#62;&#38;&#34;&#39;&#60;b&#62;" + replaced));
    for (const char* raw : {"<b>", "\x01", "\xEF\xBF\xBF", "\xE9", "http:", "https:"})
      EXPECT_THAT(text, Not(HasSubstr(raw)));
  }
  EXPECT_THAT(read_bytes(get_path("r.xml")), HasSubstr(R"(tests="1" failures="1")"));
}

TEST_F(ConformanceCommands, HtmlReportShowsWorstTexelInBrowser) {
  run_for_report(with_small_size({"verify", model_, save_corrupted_bake(), "--html", get_path("r.html")}), 1);
  Arguments browser = {"chromium",
                       "--headless",
                       "--disable-gpu",
                       "--disable-quic",
                       "--no-first-run",
                       "--disable-background-networking",
                       "--disable-component-update",
                       "--disable-sync",
                       "--user-data-dir=" + get_path("profile"),
                       "--virtual-time-budget=10000",
                       "--dump-dom",
                       "file://" + get_path("r.html")};
  if (geteuid() == 0) browser.emplace_back("--no-sandbox");
  const std::string page = run_program(browser).out;
  EXPECT_THAT(page, HasSubstr("<output>(3, 5): 12 34 56 255</output>"));
  EXPECT_THAT(page, HasSubstr("wrong value; must be covered; triangle 1</output>"));
  EXPECT_THAT(page, HasSubstr("&lt;/script&gt;&lt;!--]]&gt;&amp;\"'&lt;b&gt;"));
}

}  // namespace
}  // namespace texkiln::test
