// Command-line tests of user shaders and of the example shaders.

#include <nlohmann/json.hpp>
#include <set>

#include "support/files.h"
#include "support/obj_text.h"
#include "support/scenes.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/diff.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

using nlohmann::json;
using Arguments = std::vector<std::string>;

const std::string kExamplesPath = TEXKILN_EXAMPLES, kPotPath = kExamplesPath + "/pot/pot.gltf",
                  kRockPath = kExamplesPath + "/rock/rock.obj";
const Arguments kRockShader = {"--shader",  kExamplesPath + "/rock/rock.frag",
                               "--texture", "stone=" + kExamplesPath + "/rock/stone.png:srgb",
                               "--store",   "albedo=color"};

Arguments operator+(Arguments arguments, const Arguments& extra) {
  arguments.insert(arguments.end(), extra.begin(), extra.end());
  return arguments;
}

json run_json_command(const Arguments& arguments, int expected_status = 0) {
  const CommandResult result = run_texkiln(arguments + Arguments{"--json"});
  EXPECT_EQ(result.status, expected_status) << result.err;
  return json::parse(result.out);
}

class ShaderCommands : public testing::Test {
 protected:
  Arguments make_bake_command(const std::string& output = "out") const {
    return {"bake", quad_path_, "--size", "4", "-o", directory_ / output, "--shader", shader_path_};
  }
  Arguments list_baked_maps(const Arguments& arguments) const {
    Arguments maps;
    for (const json& output : json(run_json_command(make_bake_command() + arguments)["outputs"]))
      maps.push_back(output["map"]);
    return maps;
  }
  std::string get_command_error(const Arguments& arguments) const {
    const CommandResult result = run_texkiln(arguments);
    EXPECT_EQ(result.status, 2);
    return result.err;
  }

  TempDirectory directory_;
  std::string quad_path_ = directory_.write_file("quad.obj", make_obj_quad());
  std::string include_path_ = directory_.write_file("gain.glsl", "#ifndef GAIN\n#define GAIN 1.0\n#endif\n");
  std::string shader_path_ = directory_.write_file("two.frag", R"(#version 330
    #include "gain.glsl"
    in vec2 uv; uniform float lift = 0.0; uniform sampler2D base_color_texture;
    layout(location = 0) out vec3 albedo; layout(location = 1) out float roughness;
    void main() { albedo = texture(base_color_texture, uv + 1.0).rgb; roughness = GAIN * uv.x + lift; })");
};

TEST_F(ShaderCommands, MapOptionSelectsShaderOutputsAndBuiltInMaps) {
  EXPECT_THAT(list_baked_maps({}), ElementsAre("albedo", "roughness"));
  EXPECT_THAT(list_baked_maps({"--map", "mask"}), ElementsAre("albedo", "roughness", "mask"));
  EXPECT_THAT(list_baked_maps({"--map", "mask,roughness"}), ElementsAre("mask", "roughness"));
  EXPECT_THAT(get_command_error(make_bake_command() + Arguments{"--map", "albeda"}),
              HasSubstr("The shader's outputs are albedo, roughness."));
}

TEST_F(ShaderCommands, OptionsAreAppliedToShader) {
  const auto ramp = [](int x, int) { return Rgba8{static_cast<std::uint8_t>(128 * x), 0, 0, 255}; };
  const std::string image = directory_.write_file("a:b.png", encode_image(make_image({2, 1}, ramp), {}));
  run_json_command(make_bake_command() + Arguments{"-DGAIN=4.0", "--set", "lift=2", "--store", "roughness=float",
                                                   "--texture", "base_color_texture=" + image + ":srgb,clamp"});
  EXPECT_EQ(read_image(directory_ / "out/quad_roughness.exr").texel(0, 0).x, 2.5F);
  EXPECT_EQ(get_rgba8(read_image(directory_ / "out/quad_albedo.png"), 0, 0)[0], 55);

  EXPECT_THAT(get_command_error(make_bake_command() + Arguments{"--texture", "base_color_texture=" + image + ":sgrb"}),
              HasSubstr("none of srgb"));
  EXPECT_THAT(get_command_error(make_bake_command() + Arguments{"--store", "rough=16"}),
              HasSubstr("has no output rough"));
  EXPECT_THAT(get_command_error(make_bake_command("a.png") + Arguments{"--store", "albedo=half"}),
              HasSubstr("cannot hold --store albedo=half"));
  EXPECT_THAT(get_command_error({"bench", quad_path_, "--set", "a=1"}), HasSubstr("Add --shader"));
  EXPECT_THAT(get_command_error({"view", quad_path_, "--shader", shader_path_, "--texture",
                                 "base_color_texture=" + image, "-o", image}),
              HasSubstr("a file that the job reads"));
  EXPECT_THAT(get_command_error({"check", quad_path_, "--shader", shader_path_, "--html", include_path_}),
              HasSubstr("a file that the job reads"));
}

TEST_F(ShaderCommands, ProbePrintsOneTexelAndWritesNothing) {
  const json hit = run_json_command(make_bake_command() + Arguments{"--probe", "1,2", "--set", "lift=1"})["hits"].at(0);
  EXPECT_EQ(hit["inputs"]["uv"], json::parse(R"({"value": [0.375, 0.625], "dfdx": [0.25, 0], "dfdy": [0, 0.25]})"));
  EXPECT_EQ(hit["outputs"]["roughness"]["value"][0], 1.375);
  EXPECT_FALSE(std::filesystem::exists(directory_ / "out"));
  EXPECT_THAT(get_command_error(make_bake_command() + Arguments{"--probe", "4,0"}), HasSubstr("the image is 4x4"));
}

TEST_F(ShaderCommands, BenchTimesShaderAndComparesWithBaseline) {
  const Arguments bench = {"bench", quad_path_, "--shader", shader_path_, "--size",
                           "64",    "--runs",   "1",        "--backend",  "gl"};
  json report = run_json_command(bench);
  EXPECT_GT(report["cpu"]["shader_ns_per_texel"], 0);
  EXPECT_GT(report["cpu"]["compile_ms"], 0);
  EXPECT_GT(report["gl"]["timer_ms"], 0);
  const auto with_baseline = [&](double cpu_ms, double gl_ms) {
    report["cpu"]["best_ms"] = cpu_ms, report["gl"]["best_ms"] = gl_ms;
    return bench + Arguments{"--baseline", directory_.write_file("before.json", report.dump())};
  };
  EXPECT_EQ(run_json_command(with_baseline(1e6, 1e6))["baseline"]["gl"]["regressed"], false);
  EXPECT_EQ(run_json_command(with_baseline(1e6, 1e-6), 1)["baseline"]["gl"]["regressed"], true);
  EXPECT_THAT(get_command_error(with_baseline(1e6, 1e6) + Arguments{"--view"}),
              HasSubstr("it has view false, and this run true"));
  EXPECT_THAT(get_command_error(bench + Arguments{"--baseline", quad_path_}), HasSubstr("expected what"));
}

TEST_F(ShaderCommands, ExamplesBakeAndMatchOpenGl) {
  const auto make_pot_arguments = [](const std::string& name) {
    return Arguments{kPotPath, "--uv", "1", "--shader", kExamplesPath + name};
  };
  for (const Arguments& example : {make_pot_arguments("/marble.frag"), make_pot_arguments("/phong.frag"),
                                   make_pot_arguments("/burn.frag"), Arguments{kRockPath} + kRockShader}) {
    const json output =
        run_json_command(Arguments{"bake", "--size", "96", "-o", directory_.get_path()} + example)["outputs"].at(0);
    const Image image = read_image(output["path"].get<std::string>());
    std::set<Rgba8> colors;
    for (int k = 0; k < 96 * 96; ++k) colors.insert(get_rgba8(image, k % 96, k / 96));
    EXPECT_GT(colors.size(), 50) << example.back();
    EXPECT_EQ(run_json_command(Arguments{"check", "--size", "64"} + example)["passed"], true);
    EXPECT_EQ(run_json_command(Arguments{"check", "--size", "48", "--view"} + example)["passed"], true);
  }
}

TEST(ShaderCheck, ReportsNanTexels) {
  const TempDirectory directory;
  const std::string shader = directory.write_file(
      "s.frag", "in vec2 uv; uniform float edge; out vec3 c; void main() { c = vec3(sqrt(uv.x - edge)); }");
  const auto run_check = [&](const char* edge) {
    return run_texkiln(
        {"check", directory.write_file("m.obj", make_obj_quad()), "--shader", shader, "--size", "8", "--set", edge});
  };
  const CommandResult partial_nan = run_check("edge=0.25");
  EXPECT_EQ(partial_nan.status, 0) << partial_nan.err;
  EXPECT_THAT(partial_nan.err, HasSubstr("c is NaN or infinite in 16 texels"));
  EXPECT_EQ(run_check("edge=2").status, 2);
}

TEST_F(ShaderCommands, BakedRockMatchesDirectShaderRender) {
  const Arguments view = {"view", kRockPath, "--size", "96", "--aa", "4", "--background", "0,0,0", "-o"};
  run_json_command(Arguments{"bake", kRockPath, "--size", "512", "-o", directory_ / "rock.png"} + kRockShader);
  run_json_command(view + Arguments{directory_ / "live.png"} + kRockShader);
  run_json_command(view + Arguments{directory_ / "baked.png", "--image", directory_ / "rock.png"});
  run_json_command(view + Arguments{directory_ / "plain.png"});
  const Image live = read_image(directory_ / "live.png");
  EXPECT_GT(compare_images(live, read_image(directory_ / "baked.png")).psnr(), 35);
  EXPECT_LT(compare_images(live, read_image(directory_ / "plain.png")).psnr(), 25);
}

TEST_F(ShaderCommands, HlslBakesThroughSpirv) {
  const std::string spirv = directory_ / "stripes.spv";
  run_program(
      {"glslangValidator", "-D", "-V", "-S", "frag", "-e", "main", kExamplesPath + "/stripes.hlsl", "-o", spirv});
  const Arguments arguments = {"bake",    quad_path_, "--shader", spirv, "--set",
                               "count=1", "--size",   "16",       "-o",  directory_ / "s.png"};
  run_json_command(arguments);
  EXPECT_EQ(get_rgba8(read_image(directory_ / "s.png"), 0, 12), (Rgba8{255, 255, 255, 255}));
  EXPECT_EQ(get_rgba8(read_image(directory_ / "s.png"), 0, 4), (Rgba8{26, 51, 128, 255}));
  EXPECT_THAT(get_command_error(arguments + Arguments{"--backend", "gl"}), HasSubstr("SPIR-V runs on the CPU only"));
}

}  // namespace
}  // namespace texkiln::test
