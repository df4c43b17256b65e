// Tests import of glTF files from mesh optimizers, legacy exporters and GIS tools.
#include "base/text.h"
#include "gltf/meshopt_attributes.h"
#include "gltf/uri.h"
#include "io/export/export_harness.h"
#include "texkiln/bake.h"

namespace texkiln::test {
namespace {

const std::string kSpecGlossPointer = "/materials/0/extensions/KHR_materials_pbrSpecularGlossiness";

/// The output of make_meshopt_elements(), encoded by meshoptimizer 1.2 at level 3.
constexpr std::string_view kMeshoptStream =
    "data:;base64,"
    "oSWZaqoAAAAAAAECAQECAgEBAgIBAQICAQECAgEBAgIBAQICAQECAgEBAgIBAQICAQECAgEBAgIBAQICAQECAgEBAgIBAQICVVVVVRAkCQJAkC"
    "QJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQJAkCQIFAAAA/v9K3o0GmtE9VuqBEqbFMWIfAPZ1"
    "HrJZqqqqqgZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZm"
    "ZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmVVVVVQRERERERERERERERERERERERERERERERERE"
    "RERERERERERERERERERERERERERERERERERERERERERERERERESqqqqqATITITITITITITITITITITITITITITITITITITITITITITITITITIT"
    "ITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITITIT"
    "ITITITKvu+r/AgAAAAEAAAAGBgYGAQABAAEDAgEAnZ2dnfL09PJwbnBuw8PBAAAAAAABBwDo/fQBAACAPwAAAAAAARIA";

std::string make_meshopt_elements() {
  std::vector<std::uint32_t> words;
  for (std::uint32_t i = 0; i < 260; ++i) {
    words.push_back(i >> 3 | (i % 5 == 0 ? 1U : 0U) << 8 | 7U << 16 | (i < 20 ? i * i * 37 & 255 : 0) << 24);
    words.push_back(((65000 + i * 3) & 65535) | (500 - (i >> 1)) << 16);
    words.push_back(0x3F800000 ^ i % 3 << 23);
    words.push_back(i < 256 ? 0 : i * 0x9E3779B1);
  }
  return to_bytes(words);
}

void add_textures(GltfFile& file, const std::vector<Rgba8>& colors) {
  for (int index = 0; const Rgba8 color : colors) {
    file.set_json(format_text("/images/{}/uri", index), make_data_uri(make_solid_png(color)));
    file.set_json(format_text("/textures/{}/source", index), index);
    ++index;
  }
  file.set_json(kPrimitive + "/material", 0);
}

std::string make_scaled_texture_info(double scale, int uv_set = 0) {
  return format_text(
      R"({{"index": 0, "texCoord": {1}, "extensions": {{"KHR_texture_transform": {{"scale": [{0}, {0}]}}}}}})", scale,
      uv_set);
}

TEST(GltfImport, TwelveBitUvsAreDequantized) {
  GltfFile file;
  add_textures(file, {{128, 128, 255, 255}});
  for (const char* name : {"TEXCOORD_0", "TEXCOORD_1"})
    file.add_attribute<std::uint16_t>(name, "VEC2", {0, 0, 4095, 0, 0, 4095}, true);
  file.set_json("/asset/generator", R"("gltfpack 1.3")");
  file.set_json("/materials/0/pbrMetallicRoughness/baseColorTexture", make_scaled_texture_info(5 * 65535.0 / 4095));
  file.set_json("/materials/0/occlusionTexture", make_scaled_texture_info(65535.0 / 4095));
  const Scene scene = file.load_scene();
  EXPECT_THAT(scene.warnings, IsEmpty());
  for (const int set : {0, 1}) EXPECT_NEAR(scene.mesh.uvs[set][1].x, 1, 1e-6);
  EXPECT_NEAR(scene.materials[0].base_color_texture->transform.u[0], 5, 1e-5);
  EXPECT_EQ(scene.materials[0].occlusion_texture->texture.transform, UvTransform{});

  ExportHarness exported(file);
  exported.add_image("light", make_solid_png({9, 9, 9, 255}), 1).write_model().expect_same_geometry();
  EXPECT_EQ(exported.get_material().lightmap.tiles.at(0).transform, UvTransform{});
}

TEST(GltfImport, TransformOnFullRangeUvsIsPreserved) {
  GltfFile file;
  add_textures(file, {{}});
  file.add_attribute<std::uint16_t>("TEXCOORD_0", "VEC2", {0, 0, 65535, 0, 0, 65535}, true);
  const Scene scene = file.set_json("/materials/0/emissiveTexture", make_scaled_texture_info(4)).load_scene();
  EXPECT_EQ(scene.mesh.uvs[0][1].x, 1);
  EXPECT_EQ(scene.materials[0].emissive_texture->transform.u[0], 4);
}

TEST(GltfImport, UntexturedIntegerUvsAreNormalizedByBitWidth) {
  GltfFile file;
  file.add_attribute<std::uint16_t>("TEXCOORD_0", "VEC2", {0, 0, 4095, 0, 0, 4095});
  EXPECT_NEAR(file.load_scene().mesh.uvs[0][1].x, 1, 1e-6);
  ExportHarness(file).add_image("ao", make_solid_png({9, 9, 9, 255})).write_model().expect_same_geometry();
}

TEST(GltfImport, MeshoptVersion1) {
  const std::string stream = gltf::decode_data_uri(kMeshoptStream);
  const std::string expected = make_meshopt_elements();
  std::string decoded(expected.size(), '\0');
  ASSERT_TRUE(gltf::decode_attribute_stream_v1(stream, 16, decoded));
  EXPECT_TRUE(decoded == expected);
  for (std::size_t size = 0; size < stream.size(); size += 7) {
    EXPECT_FALSE(gltf::decode_attribute_stream_v1(stream.substr(0, size), 16, decoded)) << size;
  }

  GltfFile file;
  const int buffer_view = file.add_view(stream);
  file.set_json("/extensionsRequired", R"(["KHR_meshopt_compression"])");
  file.set_json(
      format_text("/bufferViews/{}/extensions/KHR_meshopt_compression", buffer_view),
      format_text(
          R"({{"buffer": 0, "byteOffset": 36, "byteLength": {}, "byteStride": 16, "count": 260, "mode": "ATTRIBUTES"}})",
          stream.size()));
  file.set_json(format_text("/bufferViews/{}/byteStride", buffer_view), 16);
  file.set_json(
      "/accessors/1",
      format_text(R"({{"bufferView": {}, "byteOffset": 4, "componentType": 5123, "count": 3, "type": "VEC2"}})",
                  buffer_view));
  EXPECT_EQ(file.set_json(kPrimitive + "/attributes/TEXCOORD_0", 1).load_scene().mesh.uvs[0],
            (Uvs{{65000, 500}, {65003, 500}, {65006, 499}}));
}

TEST(GltfImport, MeshoptColorFilter) {
  // 6-bit YCoCg: Y = 32, Co = 10, Cg = -5, and alpha = 31 below its marker bit.
  std::string color = to_bytes<std::int8_t>({32, 10, -5, 63});
  gltf::decode_color_filter(4, color);
  EXPECT_EQ(color, to_bytes<std::uint8_t>({190, 109, 109, 255}));
}

TEST(GltfImport, NodesFarFromOriginPreservePrecision) {
  GltfFile file;
  file.set_json("/nodes/0/translation", "[500000.25, 4500000.125, 100]")
      .set_json("/nodes/0/scale", "[0.01, 0.01, 0.01]");
  const Scene scene = file.load_scene();
  const Positions& positions = scene.mesh.positions;
  EXPECT_NEAR(positions[2].y - positions[0].y, 0.01, 1e-7);
  EXPECT_NEAR(double{positions[1].x} + scene.origin.x, 500000.26, 1e-7);
  EXPECT_EQ(GltfFile().set_json("/nodes/0/translation", "[3, 0, 0]").load_scene().origin, Vec3{});
}

TEST(GltfImport, SpecularGlossinessFactorsAreConverted) {
  GltfFile file;
  file.set_json(kPrimitive + "/material", 0);
  file.set_json(
      kSpecGlossPointer,
      R"({"diffuseFactor": [0.8, 0.4, 0.2, 0.5], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.25})");
  const Material plastic = file.load_scene().materials[0];
  EXPECT_NEAR(plastic.base_color.y, 0.4, 1e-5);
  EXPECT_EQ(plastic.base_color.w, 0.5);
  EXPECT_NEAR(plastic.metallic, 0, 1e-5);
  EXPECT_EQ(plastic.roughness, 0.75);
  const Material gold =
      file.set_json(kSpecGlossPointer, R"({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.77, 0.34]})")
          .load_scene()
          .materials[0];
  EXPECT_NEAR(gold.base_color.y, 0.77, 1e-5);
  EXPECT_NEAR(gold.metallic, 1, 1e-5);
}

TEST(GltfImport, SpecularGlossinessTexturesAreConvertedAndExported) {
  GltfFile file;
  add_textures(file, {{0, 0, 0, 255}, {255, 188, 0, 51}});
  file.add_attribute<float>("TEXCOORD_0", "VEC2", {0, 0, 1, 0, 0, 1});
  file.set_json(kSpecGlossPointer, R"({"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 1}})");
  ExportHarness exported(file);
  const Material& material = exported.scene.materials[0];
  EXPECT_NEAR(exported.scene.images[material.base_color_texture->image].decode().texel(0, 0).y, 0.503, 1e-3);

  exported.add_image("basecolor", make_solid_png({1, 2, 3, 255})).write_model();
  EXPECT_EQ(exported.dump_at(kSpecGlossPointer), "none");
  const Vec4 metallic_roughness =
      exported.reloaded.images[exported.get_material().metallic_texture->texture.image].decode().texel(0, 0);
  EXPECT_NEAR(metallic_roughness.y, 0.8, 1e-4);
  EXPECT_NEAR(metallic_roughness.z, 1, 1e-4);
}

TEST(GltfImport, RayTracingRejectsInvalidTransparentMaterial) {
  GltfFile file;
  add_textures(file, {{}});
  file.add_attribute<float>("TEXCOORD_0", "VEC2", {0, 0, 1, 0, 0, 1});
  file.set_json("/materials/0",
                R"({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 7}}})");
  Scene scene = file.load_scene();
  set_normals(scene);
  EXPECT_THAT(get_error_message([&] { bake(scene, {.maps = {{&find_map("ao")}}, .size = {8, 8}}); }),
              HasSubstr("TEXCOORD_7"));
}

TEST(GltfImport, ResolvesPathsFromOtherOperatingSystems) {
  GltfFile file;
  file.directory.write_file("Tex/Cafe\u0301.png", make_solid_png({7, 0, 0, 255}));
  for (const char* uri : {R"("tex/caf%C3%A9.PNG")", R"("C:\\art\\Tex\\Caf\u00e9.png")"}) {
    EXPECT_EQ(get_rgba8(file.set_json("/images/0/uri", uri).load_scene().images[0].decode(), 0, 0)[0], 7) << uri;
  }
  file.directory.write_file("MODEL.BIN", file.get_buffer());
  EXPECT_EQ(
      file.load_scene("m.gltf", file.set_json("/buffers/0/uri", R"("model.bin")").to_json()).mesh.triangles.size(), 1);
  file.directory.write_file("MODEL.BIN", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 36\n");
  EXPECT_THAT(get_error_message([&] { load_gltf_scene(file.directory / "m.gltf"); }), HasSubstr("Git LFS pointer"));
}

}  // namespace
}  // namespace texkiln::test
