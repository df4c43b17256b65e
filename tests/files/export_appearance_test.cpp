// Tests that an export preserves the appearance of its source model.
#include "io/export/export_harness.h"
#include "untrusted/cli_test_fixture.h"

namespace texkiln::test {
namespace {

constexpr Rgba8 kFlatNormal = {128, 128, 255, 255};

class ExportAppearance : public testing::Test {
 protected:
  ExportAppearance() {
    file.add_attribute<float>("TEXCOORD_0", "VEC2", {0, 1, 1, 1, 0, 0});
    file.add_attribute<float>("NORMAL", "VEC3", {0, 0, 1, 0, 0, 1, 0, 0, 1});
    file.set_json(kPrimitive + "/material", 0).set_json("/materials/0", "{}").set_json("/textures/0/source", 0);
    file.set_json("/images/0/uri", make_data_uri(make_solid_png({204, 128, 230, 255})));
  }

  GltfFile file;
};

TEST_F(ExportAppearance, VariantsPreserveVertexColors) {
  file.add_attribute<float>("COLOR_0", "VEC3", {1, 0, 0, 1, 0, 0, 1, 0, 0}).set_json("/materials/1", "{}");
  file.set_json(kPrimitive + "/extensions/KHR_materials_variants/mappings", R"([{"material": 1, "variants": [0]}])");
  ExportHarness exported(file);
  exported.options.unlit = true;
  exported.add_image("basecolor", make_solid_png({255, 0, 0, 255}))
      .add_image("light", make_solid_png(kFlatNormal))
      .write_model();
  EXPECT_EQ(exported.reloaded.mesh.colors.at(0), (Vec4{1, 0, 0, 1}));
  EXPECT_FALSE(exported.get_material().base_color_texture);
  EXPECT_TRUE(exported.get_material().lightmap);
  EXPECT_THAT(exported.result.warnings, testing::Contains(HasSubstr("variants need the vertex colours")));
}

TEST_F(ExportAppearance, MaterialExtensionsPreserveTangents) {
  file.add_attribute<float>("TANGENT", "VEC4", {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1});
  for (const char* extensions : {R"({"KHR_materials_anisotropy": {"anisotropyStrength": 1}})",
                                 R"({"KHR_materials_clearcoat": {"clearcoatNormalTexture": {"index": 0}}})"}) {
    ExportHarness exported(
        file.set_json("/materials/0/extensions", extensions).set_json("/materials/0/normalTexture/index", 0));
    exported.add_uv_set(1).add_image("normal", make_solid_png(kFlatNormal), 1).write_model();
    EXPECT_EQ(exported.reloaded.mesh.tangents.at(0), (Vec4{0, 1, 0, 1}));
    EXPECT_EQ(exported.get_material().normal_texture->uv_set, 0);
  }
}

TEST_F(ExportAppearance, RotatedNormalTextureWithoutTangentsPreservesNormals) {
  file.set_json("/materials/0/normalTexture",
                R"({"index": 0, "extensions": {"KHR_texture_transform": {"rotation": 1.5707963267949}}})");
  ExportHarness exported(file);
  // After the rotation, texture u increases with mesh v, which points down in the image.
  const Vec4 rotated_normal =
      exported.scene.images[exported.scene.materials[0].normal_texture->image].decode().texel(0, 0);
  EXPECT_NEAR(rotated_normal.x, 0.5, 0.003);
  EXPECT_NEAR(rotated_normal.y, 0.2, 0.003);
  exported.add_image("ao", make_solid_png(kFlatNormal)).write_model();
  EXPECT_EQ(exported.dump_at(kPrimitive + "/attributes/TANGENT"), "none");
}

class ExportDepth : public CliTestFixture {
 protected:
  Image decode_texture(std::optional<TextureRef> (*select_texture)(const Material&)) const {
    const Scene scene = load_model(directory / "a.glb");
    return scene.images.at(select_texture(scene.materials.at(0)).value().image).decode();
  }
};

TEST_F(ExportDepth, PreservesHighBitDepth) {
  write_model("m", "Pr 0.3");
  for (const std::string depth : {"16", "half", "float", "16 --format tiff", "16 --directx"}) {
    expect_success("bake m.obj --map normal,roughness --size 8 --export a.glb --depth " + depth);
    const Image normal = decode_texture([](const Material& material) { return material.normal_texture; });
    EXPECT_EQ(normal.texel(4, 2).y, 32768.0F / 65535) << depth;
    const Image roughness =
        decode_texture([](const Material& material) { return std::optional(material.roughness_texture->texture); });
    EXPECT_NEAR(roughness.texel(4, 2).y, 0.3, 1e-4) << depth;
  }
}

TEST_F(ExportDepth, DefaultMarginFillsImage) {
  write_model("m", "Kd 1 1 1");
  const auto read_corner = [&](const std::string& options) {
    expect_success("bake m.obj --size 256 --outside clip --export a.glb " + options);
    return decode_texture([](const Material& material) { return material.base_color_texture; }).texel(0, 255).x;
  };
  EXPECT_EQ(read_corner(""), 1);
  EXPECT_EQ(read_corner("--margin 16"), 0);
}

TEST_F(ExportDepth, HdrLightAndEmissionAreScaled) {
  write_model("m", "");
  expect_success("bake m.obj --map light --sky 3 --size 8 --depth 16 --strict --export a.gltf");
  const Scene lit = load_model(directory / "a.gltf");
  EXPECT_EQ(lit.images[lit.materials[0].lightmap.tiles.at(0).image].decode().texel(4, 4).x, 3);

  directory.write_file("e.exr", make_gray_exr({5, 5}));
  write_model("m", "map_Ke e.exr");
  for (const std::string map : {"ao", "emissive"}) {
    expect_success("bake m.obj --size 8 --strict --export a.glb --map " + map);
    EXPECT_NEAR(load_model(directory / "a.glb").materials[0].emissive.x, 5, 1e-4) << map;
  }
}

}  // namespace
}  // namespace texkiln::test
