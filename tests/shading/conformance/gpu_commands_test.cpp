// Tests the commands for GPU engineers end to end.
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "shading/conformance/simulated_gpu.h"
#include "support/random.h"
#include "support/scenes.h"
#include "texkiln/case_files.h"
#include "texkiln/matchers.h"
#include "texkiln/rasterizer_cases.h"
#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

using nlohmann::json;

class GpuCommands : public CliTestFixture {
 protected:
  GpuCommands() {
    directory.write_file("quad.obj", make_obj_quad());
    Random random(1);
    const auto get_byte = [&] { return static_cast<std::uint8_t>(random.next_int(0, 255)); };
    directory.write_file(
        "noise.png",
        encode_image(make_image({256, 256}, [&](int, int) { return Rgba8{get_byte(), get_byte(), get_byte(), 255}; }),
                     {}));
  }

  json run_for_report(const std::string& arguments, int expected_status = 0) const {
    const CommandResult result = run_command(arguments + " --json");
    EXPECT_EQ(result.status, expected_status) << arguments << "\n" << result.err;
    return json::parse(result.out);
  }

  void write_shader(const std::string& name, const std::string& statements) const {
    directory.write_file(
        name, "#version 330\nin vec2 uv; out vec3 o; uniform sampler2D image;\nvoid main() {" + statements + "}");
  }

  /// Returns the shader's case in a `check` that must pass.
  json check_shader(const std::string& statements) const {
    write_shader("s.frag", statements);
    const json report =
        run_for_report("check quad.obj --shader s.frag --texture image=noise.png --size 64 --device llvmpipe");
    for (const json& result : report.at("cases")) {
      if (result["subject"] == "o") return result;
    }
    return {};
  }
};

TEST_F(GpuCommands, CostDoesNotGrowWithOverdraw) {
  std::string level, stack;
  for (int k = 0; k < 300; ++k)
    level += make_obj_quad(k * 0.37, k * 0.61, k * 0.37 + 1 + k % 23, k * 0.61 + 1 + k % 17);
  for (int k = 0; k < 34500; ++k) stack += make_obj_quad(0.125, 0.125, 0.875, 0.875, k);
  directory.write_file("level.obj", level);
  directory.write_file("stack.obj", stack);
  directory.write_file("tiled.obj", make_obj_quad(0, 0, 1000, 1000));
  // Drawing every layer would take minutes.
  for (const char* arguments :
       {"level.obj", "level.obj --aa 4 --size 64", "level.obj --coverage inner", "stack.obj", "tiled.obj"}) {
    const CommandResult result =
        run_shell(format_text("ulimit -t 60\nexec \"$0\" check --device llvmpipe --map position {}{}", arguments,
                              std::string_view(arguments).contains("--size") ? "" : " --size 128"));
    EXPECT_EQ(result.status, 0) << arguments << "\n" << result.err;
  }
}

TEST_F(GpuCommands, WrongLayerFailsUnderHighOverdraw) {
  std::string level;
  for (int k = 0; k < 20; ++k) level += make_obj_quad(0.3 * k + 1.1, 1.2, 0.3 * k + 4.5, 3.7 + 0.01 * k, k);
  directory.write_file("level.obj", level);
  directory.write_file(
      "wrong.obj",
      level.substr(0, level.size() - make_obj_quad(0.3 * 19 + 1.1, 1.2, 0.3 * 19 + 4.5, 3.7 + 0.01 * 19, 19).size()));
  for (const std::string model : {"level", "wrong"}) {
    expect_success("bake " + model + ".obj --overlap last --size 64 --map triangle-id -o out");
    run_for_report("verify level.obj out/" + model + "_triangle-id.exr --map triangle-id", model == "level" ? 0 : 1);
  }
}

TEST_F(GpuCommands, SigtermEndsAJobThatNeverTestsForIt) {
  // Writing to a full pipe blocks forever.
  const CommandResult result = run_shell(R"(mkfifo stdout.pipe; exec 3<>stdout.pipe; mkdir tmp
    TMPDIR=$PWD/tmp "$0" bake quad.obj --map position --size 1024 --format npy -o - >&3 &
    head -c 1 <&3 >/dev/null; kill -TERM $!; SECONDS=0; wait $!; echo $? $((SECONDS < 10)) $(ls tmp))");
  EXPECT_EQ(result.out, "143 1\n") << result.err;
}

TEST_F(GpuCommands, APartialWriteToStandardOutputFails) {
  // The image takes 768 KiB, and 524 KiB are left below the file size limit.
  const CommandResult result = run_shell(R"(trap '' XFSZ; ulimit -f 1024; head -c 500K /dev/zero >full.npy
    "$0" bake quad.obj --map position --size 256 --format npy -q -o - >>full.npy; echo $?)");
  EXPECT_EQ(result.out, "3\n");
  EXPECT_THAT(result.err, HasSubstr("cannot write to standard output: File too large"));
}

TEST_F(GpuCommands, BoundsHoldAcrossKinksAndThresholds) {
  const std::string difference =
      "vec2 d = vec2(1. / 800., 0); vec3 e = texture(image, uv + d).rgb - texture(image, uv - d).rgb;";
  for (const char* result : {"4. * abs(e)", "vec3(4. * length(e))", "9. * max(e, -e)", "sqrt(e * e) * 5.",
                             "step(0.01, e + e.gbr)", "clamp(30. * (e.r + e.g + e.b), 0., 1.) * vec3(1)"}) {
    EXPECT_EQ(check_shader(difference + "o = " + result + ";")["unbounded"], 0) << result;
  }
}

TEST_F(GpuCommands, QuadDerivativesAndUndefinedResultsPass) {
  EXPECT_EQ(check_shader("o = texture(image, floor(gl_FragCoord.xy / 5.) / 8.).rgb;")["unbounded"], 0);
  EXPECT_EQ(check_shader("o = texture(image, floor(vec2(uv.x + uv.y, uv.x - uv.y) * 7.3) / 8.).rgb;")["unbounded"], 0);
  check_shader("float d = texture(image, uv / 2.).r - 0.5, w = fwidth(d); o = vec3(smoothstep(-w, w, d));");
  EXPECT_GT(check_shader("o = vec3(asin(3. * uv.x) / 9. + 0.5, max(pow(uv.y - 0.5, 1.5), 0.2), 0);")["unbounded"], 0);
}

TEST_F(GpuCommands, ChaoticTexelsAreCountedAsUnbounded) {
  const std::string hash = "float h = fract(sin(dot(gl_FragCoord.xy, vec2(12.9898, 78.233))) * 43758.5453);";
  EXPECT_GT(check_shader(hash + "o = vec3(h);")["unbounded"], 0);
  EXPECT_GT(check_shader(hash + "o = vec3(step(0.99, h));")["unbounded"], 0);
  EXPECT_GT(
      check_shader("float x = 0.1 + 0.8 * uv.x * uv.y; for (int k = 0; k < 60; ++k) x = sin(3.1 * x); o = vec3(x);")
          ["unbounded"],
      100);

  // Neither chaos in a part of the image, nor chaos of a small amplitude, hides a fault.
  for (const std::string color : {"uv.x < 0.5 ? h : 0.8 * uv.y", "0.8 * uv.y + h / 255."}) {
    check_shader(format_text("{}o = vec3({});", hash, color));
    write_shader("wrong.frag", format_text("{}o = 0.9 * vec3({});", hash, color));
    expect_success("bake quad.obj --shader wrong.frag --size 64 --backend gl --device llvmpipe -o wrong.png");
    run_for_report("verify quad.obj wrong.png --shader s.frag", 1);
  }
}

TEST_F(GpuCommands, VerifyFindsTheFillRuleAndTheSubpixelBits) {
  constexpr Size kSize = {32, 32};
  expect_success("cases -o . --size 32");
  const std::vector<RasterizerCase> cases = make_rasterizer_cases(CasesJob().seed, kSize);
  const auto verify_ids = [&](const std::string& name, const SimulatedGpu& gpu, const std::string& options,
                              int expected_status) {
    const Mesh& mesh = std::ranges::find(cases, name, &RasterizerCase::name)->scene.mesh;
    std::vector<Vec4> corners;
    for (const Triangle& triangle : mesh.triangles) {
      for (const std::uint32_t vertex : triangle)
        corners.push_back({mesh.positions[vertex].x, -mesh.positions[vertex].y, 0, 1});
    }
    const std::vector<std::uint32_t> ids = gpu(corners, kSize).triangles;
    directory.write_file("ids.bin", {reinterpret_cast<const char*>(ids.data()), 4 * ids.size()});
    return run_for_report(
        "verify " + name +
            ".glb ids.bin --raw r32ui --size 32 --map triangle-id --matrix=1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 " + options,
        expected_status);
  };
  const SimulatedGpu bottom_right = {.ties = TieRule::kBottomRight}, coarse = {4};
  verify_ids("ties", {}, "--ties top-left", 0);
  EXPECT_THAT(verify_ids("ties", bottom_right, "--ties top-left", 1)["cases"][0]["diagnoses"][0]["explanation"],
              HasSubstr("fill rule is bottom-right"));
  EXPECT_EQ(verify_ids("ties", bottom_right, "", 0)["driver"]["ties"], "bottom-right");
  EXPECT_EQ(verify_ids("tiny", {}, "", 0)["driver"]["subpixel_bits"], 8);
  EXPECT_EQ(verify_ids("tiny", coarse, "", 0)["driver"]["subpixel_bits"], 4);
  EXPECT_THAT(verify_ids("tiny", coarse, "--subpixel-bits 8", 1)["cases"][0]["diagnoses"][0]["explanation"],
              HasSubstr("4 subpixel bits"));
}

TEST_F(GpuCommands, ShiftBySixteenthOfATexelIsNotTakenForACoarseGrid) {
  write_shader("right.frag", "o = vec3(uv, 0);");
  write_shader("shifted.frag", "o = vec3(uv + vec2(1. / 16. / 64., 0), 0);");
  for (const char* model : {"inside.obj", "beyond.obj"}) {
    directory.write_file(
        model, model[0] == 'i' ? make_obj_quad(0.113, 0.071, 0.9, 0.83) : make_obj_quad(-0.113, -0.071, 1.3, 1.2));
    const std::string options = format_text(" {} --outside clip --coverage center --margin 0 --depth float ", model);
    expect_success("bake" + options + "--shader shifted.frag --size 64 -o shifted.exr");
    run_for_report("verify" + options + "shifted.exr --shader right.frag", 1);
  }
}

TEST_F(GpuCommands, MatcherTakesFilesAndImages) {
  const fs::path model = directory.write_file("small.obj", make_obj_quad(0.1, 0.2, 0.6, 0.7));
  expect_success("bake small.obj --size 64 -o atlas.png");
  expect_success("view small.obj --eye 0,0,2 --look-at 0,0,0 --size 32 -o frame.png");
  EXPECT_THAT(directory / "atlas.png", is_rendering_of(model));
  const auto matcher = is_rendering_of(model, CameraOptions{.eye = Double3{0, 0, 2}, .look_at = Double3{}});
  Image frame = read_image(directory / "frame.png");
  EXPECT_TRUE(testing::Value(std::cref(frame), testing::Matcher<const Image&>(matcher)));
  frame.row<Rgba8>(30)[2] = {9, 9, 9, 255};
  testing::StringMatchResultListener listener;
  EXPECT_FALSE(testing::ExplainMatchResult(matcher, frame, &listener));
  EXPECT_THAT(listener.str(), HasSubstr("(2, 30)"));
  EXPECT_THAT(frame, Not(matcher));
}

TEST_F(GpuCommands, DiffLimitsTheMeanFlipError) {
  const auto save_color = [&](const std::string& name, Rgba8 color) {
    directory.write_file(name, encode_image(make_image({70, 9}, [&](int, int) { return color; }), {}));
  };
  save_color("green.png", {0, 255, 0, 255});
  save_color("blue.png", {0, 0, 255, 255});
  save_color("black.png", {0, 0, 0, 255});
  save_color("grey.png", {10, 10, 10, 255});
  EXPECT_EQ(run_for_report("diff noise.png noise.png")["flip"], 0);
  // The paper scales colour errors by this pair's. Flat images have no features, so the error is that of the colour.
  EXPECT_NEAR(run_for_report("diff green.png blue.png", 1)["flip"].get<double>(), 1, 1e-4);
  const double lightness = 903.3 * 10 / 255 / 12.92, expected = std::pow(lightness, 0.7) / 41.28 * 0.95 / 0.4;
  EXPECT_NEAR(run_for_report("diff black.png grey.png --max-flip 0.12 --flip-map flip.png")["flip"].get<double>(),
              expected, 1e-4);
  EXPECT_THAT(run_for_report("diff black.png grey.png --max-flip 0.11", 1)["failures"][0], HasSubstr("FLIP"));
  EXPECT_EQ(read_image(directory / "flip.png").size(), (Size{70, 9}));
  expect_input_error("diff black.png grey.png --max-flip -1", "0 or more");
}

TEST_F(GpuCommands, FlipFollowsTheEyeAndTheExposure) {
  const auto bake_shader = [&](const std::string& name, const std::string& color) {
    write_shader("s.frag", "vec2 p = floor(gl_FragCoord.xy); o = vec3(" + color + ");");
    expect_success("bake --shader s.frag --size 80 -o " + name);
  };
  const auto get_flip = [&](const std::string& arguments) {
    return run_for_report("diff --max-flip 1 " + arguments)["flip"].get<double>();
  };
  // A checkerboard of pixels blurs to its mean from afar, though its RMSE equals that of wide stripes.
  bake_shader("grey.png", "0.5");
  bake_shader("fine.png", "0.45 + 0.1 * mod(p.x + p.y, 2.)");
  bake_shader("wide.png", "0.45 + 0.1 * step(40., p.x)");
  EXPECT_LT(3 * get_flip("grey.png fine.png"), get_flip("grey.png wide.png"));
  EXPECT_LT(2 * get_flip("grey.png fine.png"), get_flip("grey.png fine.png --pixels-per-degree 12"));
  // HDR-FLIP sees errors far above 1, and does not depend on the scale.
  for (const std::string scale : {"1", "64"}) {
    bake_shader("a" + scale + ".exr", scale + ". * (2. + p.x)");
    bake_shader("b" + scale + ".exr", scale + ". * (2. + p.x) * 1.3");
  }
  EXPECT_GT(get_flip("a1.exr b1.exr"), 0.1);
  EXPECT_NEAR(get_flip("a1.exr b1.exr"), get_flip("a64.exr b64.exr"), 1e-5);
}

TEST_F(GpuCommands, BenchTakesTheOptionsOfBake) {
  const std::string bench = "bench quad.obj --size 16 --runs 1 ";
  EXPECT_EQ(run_for_report(bench + "--map ao,basecolor --rays 64")["maps"], json::parse(R"(["ao", "basecolor"])"));
  EXPECT_EQ(run_for_report(bench + "--map light --sky 1 --exposure 1 --up z --mips")["view"], false);
  EXPECT_EQ(run_for_report(bench + "--exposure 1")["view"], true);
  const std::vector<std::string> files = directory.list_files();
  const json report = run_for_report(bench + "--unwrap --preset unreal --format ktx2");
  EXPECT_EQ(report["files"], true);
  EXPECT_TRUE(report["cpu"]["stages_ms"].contains("unwrap"));
  EXPECT_EQ(directory.list_files(), files);
  const std::string help = run_command("bench --help").out;
  std::istringstream lines(run_command("bake --help").out);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  -") || line.contains("--probe ") || line.contains("--slurm ")) continue;
    EXPECT_THAT(help, HasSubstr(line.substr(0, line.find(' ', 2))));
  }

  json baseline = run_for_report(bench);
  baseline.erase("files");
  baseline["cpu"]["best_ms"] = 1e6;
  directory.write_file("old.json", baseline.dump());
  run_for_report(bench + "--baseline old.json");
  expect_input_error(bench + "--baseline old.json --format png", "files");
}

TEST_F(GpuCommands, UnusedUniformsAndFormerNamesAreAccepted) {
  directory.write_file("old.frag", "void mainImage(out vec4 color, vec2 point) { color = vec4(iGlobalTime); }");
  directory.write_file("still.frag", "void mainImage(out vec4 color, vec2 point) { color = vec4(0.5); }");
  for (const std::string name : {"iTime", "iGlobalTime"}) {
    expect_success("bake --shader old.frag --size 4 --strict -o t.png --set " + name + "=0.2");
    EXPECT_EQ(get_rgba8(read_image(directory / "t.png"), 1, 1)[0], 51);
  }
  expect_success(
      "bake --shader still.frag --size 4 --strict -o t.png --set iTime=1 --set iMouse=1 --texture iChannel0=noise.png");
  write_shader("s.frag", "o = vec3(1);");
  const CommandResult result = run_command("bake --shader s.frag --size 4 -o t.png --set u_time=1");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("has no uniform u_time"));
}

TEST_F(GpuCommands, OutputMayBeNumPyOrStandardOutput) {
  expect_success("bake quad.obj --map position --size 4x2 -o p.npy");
  const std::string array = read_bytes(directory / "p.npy");
  ASSERT_EQ(array.size(), 128 + 2 * 4 * 3 * sizeof(float));
  EXPECT_THAT(array,
              AllOf(StartsWith("\x93NUMPY"), HasSubstr("'descr': '<f4', 'fortran_order': False, 'shape': (2, 4, 3)")));
  std::array<float, 6> values{};
  std::memcpy(values.data(), &array[128], sizeof values);
  EXPECT_THAT(values, ElementsAre(0.125F, 0.75F, 0, 0.375F, 0.75F, 0));
  for (const std::string command : {"bake", "view"}) {
    expect_success(command + " quad.obj --size 8 -o p.png");
    EXPECT_EQ(run_command(command + " quad.obj --size 8 -o -").out, read_bytes(directory / "p.png"));
  }
  expect_input_error("bake quad.obj --size 8 -o - --mips", "several");
  expect_input_error("bake quad.obj --size 8 -o p.npz", "not supported");
  expect_input_error("cases --size 16 -o -", "standard output");
  EXPECT_FALSE(fs::exists(directory / "-"));
}

}  // namespace
}  // namespace texkiln::test
