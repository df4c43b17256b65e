#include "support/subprocess.h"

#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/obj_text.h"
#include "support/testing.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"

namespace texkiln::test {
namespace {

using Strings = std::vector<std::string>;

class ExportCommand : public testing::Test {
 protected:
  ExportCommand() {
    directory.write_file("m.mtl", "newmtl paint\nKd 0.8 0.4 0.2\n");
    // A floor, and a roof over its left half, with overlapping UVs.
    model = directory.write_file("m.obj",
                                 "mtllib m.mtl\nusemtl paint\n" + make_obj_quad() + make_obj_quad(0, 0, 0.5, 1, 0.1));
  }

  CommandResult run_bake(const std::string& name, Strings arguments) const {
    arguments.insert(arguments.begin(), {"bake", model, "--size", "64", "--rays", "16", "--export", directory / name});
    return run_texkiln(arguments);
  }

  /// Renders from above, with the camera below the roof. The floor fills the image.
  Image render_floor(const std::string& name, Strings arguments = {}) const {
    arguments.insert(arguments.begin(),
                     {"view", directory / name, "--eye", "0.5,0.5,0.05", "--look-at", "0.5,0.5,0", "--near", "0.01",
                      "--fov", "168", "--size", "16", "-o", directory / "shot.exr"});
    const CommandResult result = run_texkiln(arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return read_image(directory / "shot.exr");
  }

  TempDirectory directory;
  std::string model;
};

TEST_F(ExportCommand, UnwrapsAutomaticallyAndReportsTextureBindings) {
  const CommandResult result = run_bake("out/a.gltf", {"--map", "ao", "--json"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(directory.list_files(),
              ElementsAre("m.mtl", "m.obj", "out/a.bin", "out/a.gltf", "out/a_images/0_ao.png"));
  const nlohmann::json texture = nlohmann::json::parse(result.out)["export"]["nodes"][0]["textures"][0];
  EXPECT_EQ(texture["slot"], "occlusionTexture");
  EXPECT_EQ(texture["uri"], "a_images/0_ao.png");
  EXPECT_EQ(texture["uv"], 1);
  const Scene scene = load_model(directory / "out/a.gltf");
  EXPECT_EQ(scene.materials[0].occlusion_texture->texture.uv_set, 1);
  EXPECT_EQ(scene.files, (Strings{directory / "out/a.gltf", directory / "out/a.bin"}));
}

TEST_F(ExportCommand, ViewShowsOcclusionLightmapsAndUnlitMaterials) {
  const std::pair<Strings, float> cases[] = {
      {{"--map", "ao", "--distance", "inf"}, 1},
      {{"--map", "light", "--sky", "0.5,0.5,0.5", "--bounces", "0"}, 0.5F},
      {{"--map", "light", "--sky", "0.5,0.5,0.5", "--bounces", "0", "--unlit"}, 0.5F}};
  for (const auto& [arguments, sky] : cases) {
    SCOPED_TRACE(arguments.back());
    const CommandResult result = run_bake("a.glb", arguments);
    ASSERT_EQ(result.status, 0) << result.err;
    for (const char* backend : {"cpu", "gl"}) {
      const Image image = render_floor("a.glb", {"--backend", backend, "--shading", "diffuse"});
      const Vec4 lit_texel = image.texel(15, 8), shadowed_texel = image.texel(3, 8);
      EXPECT_NEAR(lit_texel.x, 0.8 * sky, 0.06 * sky);
      EXPECT_NEAR(lit_texel.z, 0.2 * sky, 0.02 * sky);
      EXPECT_LT(shadowed_texel.x, 0.3 * lit_texel.x);
    }
  }
}

TEST_F(ExportCommand, ViewingImageIgnoresModelLightmap) {
  ASSERT_EQ(run_bake("a.glb", {"--map", "light,mask", "-o", directory / "maps"}).status, 0);
  EXPECT_EQ(render_floor("a.glb", {"--image", directory / "maps/m_mask.png", "--uv", "1"}).texel(3, 8).x, 1);
}

TEST_F(ExportCommand, OutputIsIndependentOfThreadCount) {
  ASSERT_EQ(run_bake("1.glb", {"--map", "light,ao,normal", "--threads", "1", "--simd", "portable"}).status, 0);
  ASSERT_EQ(run_bake("7.glb", {"--map", "light,ao,normal", "--threads", "7"}).status, 0);
  EXPECT_TRUE(read_bytes(directory / "1.glb") == read_bytes(directory / "7.glb"));
}

TEST_F(ExportCommand, OverwritesInputOnlyIfExplicitTarget) {
  ASSERT_EQ(run_bake("a.gltf", {"--map", "ao"}).status, 0);
  model = directory / "b.gltf";
  std::filesystem::rename(directory / "a.gltf", model);
  const std::string buffer = read_bytes(directory / "a.bin");
  ASSERT_EQ(run_bake("a.gltf", {"--map", "light"}).status, 0);
  EXPECT_TRUE(read_bytes(directory / "a.bin") == buffer) << "b.gltf reads it";

  for (const char* map : {"light", "basecolor"}) {
    const CommandResult in_place = run_bake("b.gltf", {"--map", map});
    ASSERT_EQ(in_place.status, 0) << in_place.err;
  }
  const Material material = load_model(model).materials.at(0);
  EXPECT_TRUE(material.lightmap && material.occlusion_texture && material.base_color_texture);
}

}  // namespace
}  // namespace texkiln::test
