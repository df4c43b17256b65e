
#include <map>

#include "base/text.h"
#include "support/files.h"
#include "support/scenes.h"
#include "support/testing.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

using ::testing::IsSubstring;

class Mtl : public ::testing::Test {
 protected:
  /// Loads a model with one face after each of `statements`, and returns its first material.
  const Material& load_model(std::string_view mtllib, std::initializer_list<std::string_view> statements) {
    std::string text = format_text("{}\nv 0 0 0\n", mtllib);
    for (const std::string_view statement : statements) text += format_text("{}\nf 1 1 1\n", statement);
    scene_ = texkiln::load_model(directory_.write_file("m.obj", text));
    return scene_.materials.at(0);
  }

  /// Loads a material defined by `statements`, which start on line 2 of the MTL file.
  const Material& load_material(std::string_view statements) {
    directory_.write_file("m.mtl", format_text("newmtl a\n{}", statements));
    return load_model("mtllib m.mtl", {"usemtl a"});
  }

  void write_image(std::string_view name, test::Rgba8 left, test::Rgba8 right = {0, 0, 0, 255}) {
    directory_.write_file(
        name, encode_image(test::make_image({2, 1}, [&](int x, int) { return x == 0 ? left : right; }), {}));
  }

  /// Returns the first red value of the texture that `statements` reference, or the decoding error message.
  std::string decode_first_red(std::string_view statements) {
    load_material(statements);
    std::string red;
    const std::string error =
        test::get_error_message([&] { red = std::to_string(test::get_rgba8(scene_.images.at(0).decode(), 0, 0)[0]); });
    return red.empty() ? error : red;
  }

  test::TempDirectory directory_;
  Scene scene_;
};

TEST_F(Mtl, DefaultMaterialIsWhiteRoughDielectric) {
  for (const Material& material : {Material(load_material("")), Material(load_model("mtllib absent.mtl", {""}))}) {
    EXPECT_EQ(material.fault, "");
    EXPECT_EQ(material.base_color, (Vec4{1, 1, 1, 1}));
    EXPECT_EQ(material.metallic, 0);
    EXPECT_EQ(material.roughness, 1);
    EXPECT_EQ(material.alpha_mode, AlphaMode::kOpaque);
  }
}

TEST_F(Mtl, ReadsFactors) {
  const Material& material =
      load_material("Kd 0.1 0.20000000298 3e-1 # brown\nKE 4\nKs 1 1 1\nd .5\nNs 10\nPr 0\nPm 0.75\nillum 2");
  EXPECT_EQ(material.base_color, (Vec4{0.1F, 0.2F, 0.3F, 0.5F}));
  EXPECT_EQ(material.alpha_mode, AlphaMode::kBlend);
  EXPECT_EQ(material.emissive, (Vec3{4, 4, 4}));
  EXPECT_EQ(material.roughness, 0);
  EXPECT_EQ(material.metallic, 0.75F);
  EXPECT_TRUE(scene_.warnings.empty());

  EXPECT_EQ(load_material("Ns 250").roughness, 0.5F);
  EXPECT_EQ(load_material("Ns 4000").roughness, 0);
  EXPECT_EQ(load_material("Kd 0 0 0").base_color, (Vec4{0, 0, 0, 1}));
  EXPECT_EQ(load_material("Tr 0.25").base_color.w, 0.75F);
  EXPECT_EQ(load_material("d 1\nTr 1").base_color.w, 1);
}

TEST_F(Mtl, MissingOrZeroTextureFactorBecomesOne) {
  for (const std::string factors : {"", "Kd 0 0 0\nKe 0 0 0\nd 0\nPr 0\nPm 0\n"}) {
    const Material& material =
        load_material(factors + "Ns 900\nmap_kd c.png\nMAP_KE e.png\nmap_d d.png\nmap_Pr r.png\nmap_Pm r.png");
    EXPECT_EQ(material.base_color, (Vec4{1, 1, 1, 1}));
    EXPECT_EQ(material.emissive, (Vec3{1, 1, 1}));
    EXPECT_EQ(material.roughness, 1);
    EXPECT_EQ(material.metallic, 1);
    EXPECT_EQ(material.alpha_mode, AlphaMode::kBlend);
    ASSERT_EQ(scene_.images.size(), 4);
    EXPECT_EQ(scene_.images[material.base_color_texture.value().image].name, "c.png");
    EXPECT_EQ(scene_.images[material.emissive_texture.value().image].name, "e.png");
    EXPECT_EQ(scene_.images[material.opacity_texture.value().image].name, "d.png");
    EXPECT_EQ(scene_.images[material.roughness_texture.value().texture.image].name, "r.png");
    EXPECT_EQ(material.metallic_texture.value().channel, 0);
  }
  EXPECT_EQ(load_material("map_Kd c.png\nKd 0.5 0 0").base_color, (Vec4{0.5F, 0, 0, 1}));
  EXPECT_EQ(load_material("map_Pm -imfchan b orm.png").metallic_texture.value().channel, 2);
}

TEST_F(Mtl, ColorTextureAlphaIsAppliedOnce) {
  const Material& material = load_material("map_Kd leaf.png\nmap_d leaf.png");
  EXPECT_EQ(material.alpha_mode, AlphaMode::kBlend);
  EXPECT_FALSE(material.opacity_texture);
}

TEST_F(Mtl, ScaleAndOffsetApplyToBottomUpV) {
  for (const std::string_view arguments :
       {"-s 2 3 1 -o 0.5 0.25 0 -clamp on my 1.png", "-o .5 .25 -clamp ON -s 2 3 my 1.png",
        "-cc off my 1.png -s 2 3 -o 0.5 0.25 -clamp on # tiles"}) {
    const TextureRef texture = load_material(format_text("map_Kd {}", arguments)).base_color_texture.value();
    EXPECT_EQ(scene_.images.at(0).name, "my 1.png");
    // OBJ v = 0 (internal v = 1) samples the texture at 0.25 from the bottom.
    EXPECT_EQ(texture.transform, (UvTransform{{2, 0, 0.5F}, {0, 3, 0.75F - 3}}));
    EXPECT_EQ(texture.sampler, (Sampler{Wrap::kClamp, Wrap::kClamp}));
  }
  EXPECT_EQ(load_material("map_Kd -s 2 t.png").base_color_texture.value().transform,
            (UvTransform{{2, 0, 0}, {0, 1, 0}}));
  EXPECT_EQ(load_material("map_Kd t.png").base_color_texture, TextureRef{});
}

TEST_F(Mtl, BumpMapsMustBeNormalMaps) {
  write_image("normal.png", {140, 120, 254, 255});
  write_image("height.png", {90, 91, 92, 255}, {201, 201, 201, 255});
  write_image("wood.png", {150, 100, 60, 255});
  for (const std::string keyword : {"norm", "bump", "map_bump", "map_Bump"}) {
    EXPECT_EQ(decode_first_red(keyword + " -bm 0.5 normal.png"), "140");
    EXPECT_EQ(scene_.materials[0].normal_scale, 0.5F);
    EXPECT_TRUE(scene_.materials[0].normal_texture);
    EXPECT_PRED_FORMAT2(IsSubstring, "height.png: a grey height map", decode_first_red(keyword + " height.png"));
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "does not look like a tangent-space normal map", decode_first_red("bump wood.png"));
  EXPECT_EQ(decode_first_red("norm normal.png\nbump height.png"), "140");
  EXPECT_EQ(decode_first_red("map_Kd height.png\nbump height.png"), "90");
}

TEST_F(Mtl, ResolvesTexturePathsFromOtherSystems) {
  write_image("Tex/Дуб old #2.PNG", {7, 0, 0, 255});
  write_image("Tex/caf\xE9.png", {8, 0, 0, 255});
  EXPECT_EQ(decode_first_red("map_Kd tex/CAF\xE9.png"), "8");
  for (const std::string& name : std::vector<std::string>{
           "Tex/Дуб old #2.PNG", R"(.\tex\\Дуб OLD #2.png)", "\"Tex/Дуб old #2.PNG\"", R"(C:\Art\tex\Дуб old #2.png)",
           "TEX/дУБ old #2.png", "Tex/Дуб old #2.PNG\t#bark", "\"Tex/Дуб old #2.PNG\" #v1.5 #bark",
           directory_ / "Tex/Дуб old #2.PNG", directory_ / "moved/Tex/Дуб old #2.PNG"}) {
    EXPECT_EQ(decode_first_red("map_Kd " + name), "7") << name;
  }
}

TEST_F(Mtl, InvalidTextureFailsOnlyWhenDecoded) {
  write_image("a.png", {1, 0, 0, 255});
  write_image("A.png", {2, 0, 0, 255});
  EXPECT_EQ(decode_first_red("map_Kd -mm 0 1 A.png"), "2");
  for (const auto& [statement, cause] : std::map<std::string, std::string>{
           {"map_Kd other/a.png", "m.mtl: \"other/a.png\" was not found"},
           {"map_Kd a.PNG", R"(matches "A.png" and "a.png")"},
           {"map_Kd -mm 0.5 2 a.png", "the option -mm"},
           {"map_Kd -t 1 1 a.png", "the option -t"},
           {"map_d -imfchan z a.png", "the option -imfchan"},
       }) {
    EXPECT_PRED_FORMAT2(IsSubstring, cause, decode_first_red(statement));
    EXPECT_EQ(scene_.materials[0].fault, "");
  }
}

TEST_F(Mtl, ReadsLibrariesWithUnusualNames) {
  directory_.write_file("My Things.MTL", "\xEF\xBB\xBFnewmtl Material #25\r\n\tKd 0.25 \\\r\n 0 0\r\n");
  directory_.write_file("sub/b.mtl", "newmtl  dark oak # wood\nKd 0.5\nmap_Kd t.png\n");
  directory_.write_file("c.mtl", "newmtl Material #26\nKd 0.75");
  write_image("sub/t.png", {7, 0, 0, 255});
  load_model("mtllib my things.mtl SUB\\b.mtl\nmtllib \"c.mtl\" # more",
             {"usemtl Material #25", "usemtl dark oak ", "usemtl Material #26"});
  ASSERT_EQ(scene_.materials.size(), 3);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(scene_.materials[i].base_color.x, 0.25F * (i + 1));
  EXPECT_EQ(test::get_rgba8(scene_.images.at(0).decode(), 0, 0)[0], 7);
}

TEST_F(Mtl, UndefinedMaterialStoresError) {
  directory_.write_file("m.mtl", "newmtl a\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "\"b\" is not defined in", load_model("mtllib m.mtl", {"usemtl b"}).fault);
  EXPECT_PRED_FORMAT2(IsSubstring, "no MTL file is named", load_model("", {"usemtl a"}).fault);
  EXPECT_PRED_FORMAT2(IsSubstring, "\"gone.mtl\" was not found", load_model("mtllib gone.mtl", {"usemtl a"}).fault);
  EXPECT_EQ(load_model("mtllib gone.mtl m.mtl", {"usemtl a"}).fault, "");
}

TEST_F(Mtl, InvalidStatementAffectsOnlyItsMaterial) {
  for (const auto& [statement, cause] : std::map<std::string, std::string>{
           {"Kd 0,5 0,5 0,5", "\"0,5\" has a comma"},
           {"Kd 0.5 0.5", "\"Kd\" has 2 numbers"},
           {"Kd 255 128 0", "\"Kd\" has a component of 2 or more"},
           {"Kd spectral oak.rfl", "\"spectral\" is not a number"},
           {"Kd=0.5", "\"kd=0.5\" is not an MTL statement"},
           {"d nan", "nan is not a finite float"},
           {"map_Kd -s 2 0,5 t.png", "\"0,5\" has a comma"},
           {"map_Kd -clamp t.png", "-clamp cannot be \"t.png\""},
           {"bump t.png -bm", "-bm has no value"},
           {"bump t.png -bm 1 u.png", "\"u.png\" is neither an option"},
       }) {
    EXPECT_PRED_FORMAT2(IsSubstring, "m.mtl: line 2: " + cause, load_material(statement + "\nnewmtl b\n").fault);
    EXPECT_EQ(load_model("mtllib m.mtl", {"usemtl b"}).fault, "");
  }
}

TEST_F(Mtl, WarnsAboutRedefinedMaterial) {
  EXPECT_EQ(load_material("Kd 1\nnewmtl a\nKd 0").base_color.x, 1);
  ASSERT_EQ(scene_.warnings.size(), 1);
  EXPECT_PRED_FORMAT2(IsSubstring, "defined again", scene_.warnings[0]);
}

TEST_F(Mtl, EveryTruncationGivesErrorOrParsedPrefix) {
  const std::string text = "Kd 1 1 1\nmap_Kd -s 1 1 -clamp off t.png\nbump n.png -bm 1\n";
  for (std::size_t size = 0; size < text.size(); ++size) {
    const Material& material = load_material(text.substr(0, size));
    EXPECT_EQ(material.base_color, (Vec4{1, 1, 1, 1})) << size;
    EXPECT_EQ(material.base_color_texture.value_or(TextureRef{}), TextureRef{}) << size;
    EXPECT_EQ(material.normal_scale, 1) << size;
  }
}

}  // namespace
}  // namespace texkiln
