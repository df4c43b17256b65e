// Tests that text encodings, line endings, file names and locales do not affect the output.
#include <clocale>
#include <cstdlib>
#include <locale>

#include "texkiln/bake_files.h"
#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

std::string to_windows_text(std::string_view text) {
  std::string converted = "\xEF\xBB\xBF";
  for (const char c : text) converted += c == '\n' ? "\r\n" : std::string(1, c);
  return converted;
}

const std::string kShader = R"(#version 330
in vec2 uv; out vec4 color; uniform float gain = 1.25, lift;
void main() { color = vec4(uv * 0.7500000000000000000000001, gain * 2.5e-1 + lift, 1); })";

class TextPortability : public CliTestFixture {
 protected:
  TextPortability() {
    write_model("clean", "Kd 0.5 0.25 0.75\nmap_Kd -s 1.5 2.5 wood.png\n");
    write_texture("wood.png");
    directory.write_file("clean.frag", kShader);
  }

  /// Compiles the de_DE locale (decimal comma: 1.234,5) into `directory`, for use as LOCPATH.
  void build_german_locale() const {
    const CommandResult result = run_program({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", directory / "de_DE"});
    ASSERT_EQ(result.status, 0) << result.err;
  }
  bool are_files_equal(const char* first, const char* second) const {
    return read_bytes(directory / first) == read_bytes(directory / second);
  }
};

TEST_F(TextPortability, WindowsTextAndUnicodeNamesGiveIdenticalOutput) {
  directory.write_file("Мои файлы/椅子 2.OBJ", to_windows_text(R"(# from C:\models\
MTLLIB материал v2.mtl #exported
v	0.125	0.25	0 # first
v 1 0.25 0
v 1 \
  1 0
v 0.125 1 0
vt 0.125 0.25
vt 1 0.25
vt 1 1
vt .125 1e0
usemtl Дуб светлый # oak
f 1/1 2/2 \
  3/3 4/4 # a quad)"));
  directory.write_file("Мои файлы/Материал V2.MTL", to_windows_text(R"(newmtl Дуб светлый
	kd 0.5 0.25 0.75 # tint
	MAP_KD -s 1.5 2.5 D:\Работа\ТЕКСТУРЫ\дуб 1.png #diffuse)"));
  write_texture("Мои файлы/Текстуры/Дуб 1.PNG");
  directory.write_file("Мои файлы/Ramp é.FRAG", to_windows_text("// Größe\n" + kShader));
  directory.write_file("Мои файлы/Job.TOML", to_windows_text(R"(models = ['.\椅子 2.OBJ'] # one
size	= 16
shader = 'Ramp é.FRAG'
set.lift = 0.125
output = '..\shaded.PNG')"));

  expect_success("bake clean.obj --size 16 -o clean.png");
  expect_success("bake 'Мои файлы/椅子 2.OBJ' --size 16 -o 'Выход 1'");
  EXPECT_TRUE(are_files_equal("clean.png", "Выход 1/椅子 2_basecolor.png"));
  expect_success("bake clean.obj --size 16 --shader clean.frag --set lift=0.125 -o ramp.png");
  expect_success("bake --recipe 'Мои файлы/Job.TOML'");
  EXPECT_TRUE(are_files_equal("ramp.png", "shaded.PNG"));
}

TEST_F(TextPortability, GltfAndGlbSupportUnicodeNames) {
  expect_success("bake clean.obj --size 16 --export 'Стул 1.GLB'");
  expect_success("bake clean.obj --size 16 --export 'Стул 100%.GLTF'");
  expect_success("bake 'Стул 1.GLB' --size 8 -o glb.png");
  expect_success("bake 'Стул 100%.GLTF' --size 8 -o gltf.png");
  EXPECT_TRUE(are_files_equal("glb.png", "gltf.png"));
}

TEST_F(TextPortability, GlobPatternsMatchCodePoints) {
  directory.write_file("m.obj", "o стол\n" + make_obj_quad());
  expect_success("bake m.obj --size 4 --only 'ст?[лм]' -o out");
}

TEST_F(TextPortability, DecimalCommasAndMissingFilesAreReported) {
  directory.write_file("comma.obj", "v 0,5 0 0\n");
  write_model("tint", "Kd 0,5 0,5 0,5\n");
  write_model("bare", "map_Kd gone.png\n");
  directory.write_file("lost.obj", "mtllib gone.mtl\nusemtl a\n" + make_obj_quad());
  directory.write_file("comma.toml", "distance = 0,5\n");
  directory.write_file("comma.frag", "#version 330\nout vec2 color;\nvoid main() { color = vec2(0,5, 1); }\n");
  for (const auto& [arguments, expected_message] :
       std::vector<std::pair<std::string, std::string>>{{"comma.obj", "comma.obj: line 1: \"0,5\" has a comma"},
                                                        {"tint.obj", "tint.mtl: line 2: \"0,5\" has a comma"},
                                                        {"bare.obj", "\"gone.png\" was not found"},
                                                        {"lost.obj", "\"gone.mtl\" was not found"},
                                                        {"clean.obj --recipe comma.toml", "Decimals take a point"},
                                                        {"clean.obj --shader comma.frag", "comma.frag:3"},
                                                        {"clean.obj --shader clean.frag --set gain=0,5", "gain"}}) {
    expect_input_error("bake --size 4 -o out " + arguments, expected_message);
  }
  EXPECT_FALSE(fs::exists(directory / "out"));
  expect_success("bake bare.obj lost.obj --map mask --size 4 -o out");
}

/// Sets the global C and C++ locales to de_DE for its lifetime, as a GUI application would.
class GermanLocale {
 public:
  explicit GermanLocale(const fs::path& locale_directory) {
    setenv("LOCPATH", locale_directory.c_str(), 1);
    std::locale::global(std::locale("de_DE"));
    unsetenv("LOCPATH");
  }
  ~GermanLocale() { std::locale::global(std::locale::classic()); }
  GermanLocale(const GermanLocale&) = delete;
  GermanLocale& operator=(const GermanLocale&) = delete;
};

TEST_F(TextPortability, OutputIsIndependentOfLocale) {
  ASSERT_NO_FATAL_FAILURE(build_german_locale());
  const auto bake_all = [&](const fs::path& output_directory) {
    BakeJob job = {
        .models = {directory / "clean.obj"}, .output = output_directory, .export_to = output_directory / "clean.gltf"};
    job.settings.bake.size = {1200, 4};
    job.settings.maps = {"basecolor", "position"};
    std::string errors = bake_files(job).models[0].error.value_or("");
    job = {.models = {TEXKILN_EXAMPLES "/pot/pot.gltf"}, .output = output_directory, .settings = job.settings};
    job.settings.format = FileFormat::kTiff;
    job.settings.shader.path = directory / "clean.frag";
    job.settings.shader.bindings.values = {{"lift", "0.125"}};
    job.settings.bake.overlap = Overlap::kLast;
    return errors + bake_files(job).models[0].error.value_or("");
  };
  const TempDirectory classic, german;
  ASSERT_EQ(bake_all(classic.get_path()), "");
  {
    const GermanLocale locale(directory.get_path());
    ASSERT_STREQ(std::localeconv()->decimal_point, ",");
    ASSERT_EQ(bake_all(german.get_path()), "");
  }
  ASSERT_EQ(classic.list_files(), german.list_files());
  for (const std::string& file : classic.list_files())
    EXPECT_TRUE(read_bytes(classic / file) == read_bytes(german / file)) << file;

  const std::string arguments = "bake clean.obj --size 16 --background 0.5,0.25,0,1 --margin 0 -o ";
  expect_success(arguments + "plain.png");
  EXPECT_EQ(run_shell("LOCPATH=$PWD LC_ALL=de_DE \"$0\" " + arguments + "german.png").status, 0);
  EXPECT_TRUE(are_files_equal("plain.png", "german.png"));
}

}  // namespace
}  // namespace texkiln::test
