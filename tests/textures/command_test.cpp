#include <ranges>

#include "support/files.h"
#include "support/obj_text.h"
#include "support/subprocess.h"
#include "support/testing.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

class TextureCommands : public testing::Test {
 protected:
  /// Bakes `model` to `output`. `options` are separated by spaces.
  CommandResult bake_model(std::string_view options, const fs::path& output) const {
    std::vector<std::string> arguments = {"bake", model, "--size", "32", "-o", output};
    for (const auto word : std::views::split(options, ' ')) arguments.emplace_back(std::string_view(word));
    return run_texkiln(arguments);
  }
  /// Returns the log of a bake that must succeed.
  std::string bake_outputs(std::string_view options) const {
    const CommandResult result = bake_model(options, outputs.get_path());
    EXPECT_EQ(result.status, 0) << result.err;
    return result.err;
  }

  TempDirectory scratch, outputs;
  fs::path model = TEXKILN_EXAMPLES "/pot/pot.gltf";
};

TEST_F(TextureCommands, AutoChoosesByMap) {
  const std::string log =
      bake_outputs("--map basecolor,normal,roughness,light,position,mask,triangle-id --rays 4 --format ktx2 --mips");
  const std::vector<std::pair<std::string, int>> vk_formats = {
      {"basecolor", 146}, {"normal", 141}, {"roughness", 139},  {"light", 143},
      {"position", 109},  {"mask", 9},     {"triangle-id", 100}};
  for (const auto& [map, vk_format] : vk_formats) {
    const std::string file = read_bytes(outputs / ("pot_" + map + ".ktx2"));
    EXPECT_EQ(static_cast<std::uint8_t>(file.at(12)), vk_format) << map;
    EXPECT_EQ(file.at(40), 6) << map;
  }
  EXPECT_THAT(log, Not(HasSubstr("warning")));
}

TEST_F(TextureCommands, IdsStayExactAndOmittedChannelsWarn) {
  EXPECT_THAT(bake_outputs("--map triangle-id,basecolor --format dds --compress bc4"),
              HasSubstr("bc4 stores only R of"));
  bake_outputs("--map triangle-id");
  EXPECT_EQ(hash_texels(read_image(outputs / "pot_triangle-id.dds")),
            hash_texels(read_image(outputs / "pot_triangle-id.exr")));
}

TEST_F(TextureCommands, RejectsContradictionsAndWritesNothing) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"--compress bc7", "needs --format ktx2 or dds"},
      {"--format dds --compress astc4x4", "needs --format ktx2."},
      {"--format dds --compress bc6h --depth 8", "cannot hold depth 8"},
      {"--format ktx2 --depth 16", "no such sRGB format"},
      {"--format jpeg --map mask", "must stay exact"},
      {"--pack a=basecolor,ao", "5 channels"},
      {"--pack a=roughness.g", "not a channel of roughness"},
      {"--pack a=object-id", "holds IDs"},
      {"--pack a=0,1", "must come from a map"},
      {"--pack ao=roughness --map ao", "another image of that name"},
      {"--name {colour}", "the fields are"},
      {"--name ../{map}", "not portable"},
      {"--name {map}.png", "omit the extension"},
      {"--name {model} --map normal,orm", "several images"},
      {"--preset godot --directx", "contradicts"}};
  for (const auto& [options, message] : cases) {
    const CommandResult result = bake_model(options, outputs.get_path());
    EXPECT_EQ(result.status, 2) << options;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_THAT(outputs.list_files(), IsEmpty());
}

TEST_F(TextureCommands, PackCopiesTheTexelsOfItsSourcesAtEveryLevel) {
  bake_outputs("--pack p=ao,1-roughness,1,normal.g --mips --rays 8");
  EXPECT_EQ(outputs.list_files().size(), 6);
  bake_outputs("--map ao,roughness,normal --mips --rays 8");
  for (const std::string suffix : {".png", ".mip2.png"}) {
    const auto read_map = [&](const std::string& map) {
      return read_image(outputs / format_text("pot_{}{}", map, suffix));
    };
    const Image pack = read_map("p"), ao = read_map("ao"), roughness = read_map("roughness"),
                normal = read_map("normal");
    for (int y = 0; y < pack.height(); ++y) {
      for (std::ptrdiff_t x = 0; x < pack.width(); ++x) {
        ASSERT_THAT(std::span(pack.row<std::uint8_t>(y) + 4 * x, 4),
                    ElementsAre(ao.row<std::uint8_t>(y)[x], 255 - roughness.row<std::uint8_t>(y)[x], 255,
                                normal.row<std::uint8_t>(y)[4 * x + 1]));
      }
    }
  }
}

TEST_F(TextureCommands, PresetsFollowTheirEngines) {
  bake_outputs("--preset unreal");
  EXPECT_THAT(outputs.list_files(), ElementsAre("T_pot_BC.png", "T_pot_E.png", "T_pot_N.png", "T_pot_ORM.png"));
  bake_outputs("--map normal --directx");
  EXPECT_EQ(read_bytes(outputs / "T_pot_N.png"), read_bytes(outputs / "pot_normal.png"));
  bake_outputs("--preset unity --map orm");
  const Vec4 orm = read_image(outputs / "T_pot_ORM.png").texel(9, 9),
             mask = read_image(outputs / "pot_MaskMap.png").texel(9, 9);
  EXPECT_EQ(mask.x, orm.z);
  EXPECT_EQ(mask.y, orm.x);
  EXPECT_NEAR(mask.w, 1 - orm.y, 1e-6);
}

TEST_F(TextureCommands, NamesAreNotExpandedTwice) {
  model = scratch.write_file("{map}_.obj", make_obj_quad());
  bake_outputs("--name {set}-{model}{udim}x{map}.{udim} --pack {set}/=mask");
  EXPECT_THAT(outputs.list_files(), ElementsAre("{map}_x{set}_.png"));
}

TEST_F(TextureCommands, ShardsAndIncrementalBakesGiveTheSameFiles) {
  const std::string options = "--map roughness --pack p=roughness,position.r --format ktx2 --mips";
  for (const char* shard : {" --shard 1/2", " --shard 2/2"})
    ASSERT_EQ(bake_model(options + shard, scratch / "shards").status, 0);
  ASSERT_EQ(run_texkiln({"merge", scratch / "shards", "-o", scratch / "merged"}).status, 0);
  bake_outputs(options + " --incremental");
  for (const char* file : {"pot_p.ktx2", "pot_roughness.ktx2"})
    EXPECT_TRUE(read_bytes(outputs / file) == read_bytes(scratch / "merged" / file));
  EXPECT_THAT(bake_outputs(options + " --incremental"), HasSubstr("up to date"));
  EXPECT_THAT(bake_outputs(options + " --incremental --compress bc7"), Not(HasSubstr("up to date")));
}

TEST_F(TextureCommands, ExportIsLosslessBesideCompressedFiles) {
  bake_outputs("--map basecolor,normal --format ktx2 --export " + (outputs / "a.glb").string());
  const std::string expected = read_bytes(outputs / "a.glb");
  bake_outputs("--map basecolor,normal --export " + (outputs / "a.glb").string());
  EXPECT_TRUE(read_bytes(outputs / "a.glb") == expected);
}

TEST_F(TextureCommands, BasisTextureFailsOnlyTheMapsThatReadIt) {
  bake_outputs("--format ktx2");
  std::string texture = read_bytes(outputs / "pot_basecolor.ktx2");
  scratch.write_file("t.ktx2", texture);
  scratch.write_file("m.mtl", "newmtl m\nmap_Kd t.ktx2\n");
  model = scratch.write_file("m.obj", "mtllib m.mtl\nusemtl m\n" + make_obj_quad());
  bake_outputs("--map basecolor");
  EXPECT_EQ(read_image(outputs / "m_basecolor.png").texel(9, 9), read_image(scratch / "t.ktx2").texel(9, 9));
  texture[12] = 0;  // VK_FORMAT_UNDEFINED
  scratch.write_file("t.ktx2", texture);
  bake_outputs("--map normal");
  EXPECT_THAT(bake_model("--map basecolor", outputs.get_path()).err, AllOf(HasSubstr("t.ktx2"), HasSubstr("Basis")));
}

}  // namespace
}  // namespace texkiln::test
