
#include "support/files.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"

namespace texkiln::test {
namespace {

class Recipe : public testing::Test {
 protected:
  Recipe() { inputs.write_file("job/models/a b.obj", make_obj_quad(0.1, 0.1, 0.5, 0.6)); }

  CommandResult bake_recipe(const std::string& text, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"bake", "--recipe", inputs.write_file("job/r.toml", text)});
    return run_texkiln(arguments);
  }

  TempDirectory inputs, outputs;
};

TEST_F(Recipe, MatchesEquivalentCommandLine) {
  const std::string shader =
      "#version 330\nuniform vec3 tint; uniform sampler2D tile; in vec2 uv; out vec3 c;\nvoid main() { c = tint * "
      "texture(tile, uv).rgb; }\n";
  inputs.write_file("job/tile.png", read_bytes(TEXKILN_EXAMPLES "/pot/tile_color.png"));
  const std::vector<std::string> arguments = {"bake",
                                              inputs / "job/models/a b.obj",
                                              "-o",
                                              outputs.get_path(),
                                              "--map",
                                              "light,c",
                                              "--size",
                                              "24x16",
                                              "--margin",
                                              "1",
                                              "--background",
                                              "0.5,0,1",
                                              "--sun",
                                              "0,1,2",
                                              "--sun",
                                              "1,0,3",
                                              "--sky",
                                              "0.1,0.2,0.3",
                                              "--no-stitch",
                                              "--rays",
                                              "8",
                                              "--shader",
                                              inputs.write_file("job/s.frag", shader),
                                              "--set",
                                              "tint=1,0.5,0.25",
                                              "--texture",
                                              "tile=" + (inputs / "job/tile.png:srgb").string()};
  ASSERT_EQ(run_texkiln(arguments).status, 0);
  ASSERT_THAT(outputs.list_files(), ElementsAre("a b_c.png", "a b_light.exr"));
  const CommandResult result = bake_recipe(
      "\xEF\xBB\xBF# As saved on Windows.\r\nversion = 1\r\nmodels = ['models\\a b.obj']\r\n"
      "output\t= \"out #1\"  # a comment\r\n"
      R"(map = ["light",
                                              "c"]
                                       size = "24x16"
                                       margin = 1
                                       background = [0.5, 0, 1]
                                       sun = [[0, 1, 2], [1, 0, 3]]
                                       sky = [0.1, 0.2, 0.3]
                                       stitch = false
                                       denoise = false
                                       rays = 8
                                       shader = "s.frag"
                                       texture.tile = "tile.png:srgb"
                                       [set]
                                       tint = [1, 0.5, 0.25])");
  ASSERT_EQ(result.status, 0) << result.err;
  for (const std::string& file : outputs.list_files())
    EXPECT_TRUE(read_bytes(outputs / file) == read_bytes(inputs / "job/out #1" / file)) << file;
}

TEST_F(Recipe, CommandLineOverridesValues) {
  const CommandResult result = bake_recipe("model = 'models/a b.obj'\nmap = ['uv', 'mask']\nsize = 8\noutput = 'o'",
                                           {"--map", "orm", "-o", outputs.get_path()});
  EXPECT_THAT(result.err, HasSubstr("8x8"));
  EXPECT_THAT(outputs.list_files(), ElementsAre("a b_orm.png"));
}

TEST_F(Recipe, TableOrderIsPreserved) {
  const std::string prefix = "model = 'models/a b.obj'\nsize = 8\nunwrap = true\njson = true\n[scale-object]\n";
  const auto get_density = [&](const std::string& table) {
    const std::string report = bake_recipe(prefix + table, {"-o", outputs.get_path()}).out;
    return std::stod(report.substr(report.find("\"density\": ") + 11));
  };
  EXPECT_EQ(get_density("'?*' = 4\n'*' = 1"), get_density("'*' = 1"));
  EXPECT_NE(get_density("'*' = 1\n'?*' = 4"), get_density("'*' = 1"));
}

TEST_F(Recipe, ErrorsReportLineNumber) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"sise = 8", "r.toml:2: `texkiln bake` has no option \"sise\""},
      {"margin = 'wide'", "r.toml:2: --margin wide: expected"},
      {"exposure = 0,5", "Decimals take a point"},
      {"high = \"C:\\models\\a.obj\"", "single quotes"},
      {"mips = 'yes'", "r.toml:2: mips is true or false"},
      {"size = 8\nsize = 9", "r.toml:3"},
      {"size = 2024-01-01", "r.toml:2: expected text"},
      {"version = 2", "recipes of version 1"},
      {"s\0i\0z\0e\0"s, "UTF-16"},
      {"map = " + std::string(9999, '['), "r.toml:2"},
      {"#" + std::string(1 << 20, ' '), "bytes at most"},
  };
  for (const auto& [line, expected_message] : cases) {
    const CommandResult result = bake_recipe("model = 'models/a b.obj'\n" + line, {"-o", outputs.get_path()});
    EXPECT_EQ(result.status, 2) << expected_message;
    EXPECT_THAT(result.err, HasSubstr(expected_message));
  }
}

}  // namespace
}  // namespace texkiln::test
