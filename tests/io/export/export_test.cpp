#include "base/text.h"
#include "io/export/export_harness.h"
#include "support/obj_text.h"
#include "texkiln/read_file.h"

namespace texkiln::test {
namespace {

constexpr Rgba8 kRed = {200, 10, 20, 255}, kGreen = {30, 190, 40, 255}, kFlat = {128, 128, 255, 255};
const std::string kPbr = "/materials/0/pbrMetallicRoughness";

/// A non-planar quad with UVs, no normals, and an empty material.
struct QuadGltfFile : GltfFile {
  QuadGltfFile() {
    add_attribute<float>("POSITION", "VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0.5});
    add_attribute<float>("TEXCOORD_0", "VEC2", {0, 1, 1, 1, 0, 0, 1, 0});
    set_json(kPrimitive + "/indices", add_accessor<std::uint8_t>("SCALAR", {0, 1, 2, 2, 1, 3}));
    set_json("/materials/0", R"({"name": "paint"})").set_json(kPrimitive + "/material", 0);
  }

  /// Returns a textureInfo object, as JSON text.
  std::string add_texture(const std::string& uri) {
    set_json(format_text("/images/{}/uri", texture_count), uri)
        .set_json(format_text("/textures/{}/source", texture_count), texture_count);
    return format_text(R"({{"index": {}}})", texture_count++);
  }
  std::string add_texture(Rgba8 color) { return add_texture(make_data_uri(make_solid_png(color))); }

  int texture_count = 0;
};

TEST(ExportGeometry, ShearedAndMirroredNodesPreserveTangentFrames) {
  QuadGltfFile file;
  file.set_json("/nodes/0/matrix", "[2, 1, 0, 0,  0.5, 3, 1, 0,  0, 0.25, 0.5, 0,  7, 8, 9, 1]");
  file.set_json("/nodes/1", R"({"mesh": 0, "scale": [-1, 2, 3], "rotation": [0.6, 0, 0, 0.8]})")
      .set_json("/scenes/0/nodes/1", 1);
  for (const char* name : {"out.glb", "out.GLTF"}) {
    ExportHarness(file, {NormalOptions::Mode::kSmooth})
        .add_uv_set(1)
        .add_image("normal", make_solid_png(kFlat), 1)
        .write_model(name)
        .expect_same_geometry(1);
  }
}

TEST(ExportGeometry, SingularTransformPreservesNormals) {
  GltfFile file;
  ExportHarness(file.set_json("/nodes/0/scale", "[1, 1, 0]")).write_model().expect_same_geometry();
}

TEST(ExportGeometry, InstancesShareMeshUnlessTheyDiffer) {
  QuadGltfFile file;
  file.set_json("/meshes/0/name", R"("tile")");
  file.set_json("/nodes/1", R"({"mesh": 0, "name": "turned", "rotation": [0.6, 0, 0, 0.8]})")
      .set_json("/scenes/0/nodes/1", 1);
  ExportHarness shared(file);
  shared.add_image("normal", make_solid_png(kFlat)).write_model().expect_same_geometry(0);
  EXPECT_EQ(shared.json["meshes"].size(), 1);
  EXPECT_EQ(shared.json["materials"].size(), 1);

  ExportHarness separate(file);
  separate.add_image("basecolor", make_solid_png(kRed), 0, {0})
      .add_image("basecolor", make_solid_png(kGreen), 0, {1})
      .write_model("a b.gltf");
  EXPECT_EQ(separate.get_texel(separate.get_material(0).base_color_texture->image), kRed);
  EXPECT_EQ(separate.get_texel(separate.get_material(1).base_color_texture->image), kGreen);
  EXPECT_EQ(separate.dump_at("/meshes/1/primitives/0/attributes"), separate.dump_at(kPrimitive + "/attributes"));
  EXPECT_EQ(separate.dump_at("/meshes/1/name") + separate.dump_at("/materials/1/name"), R"("tile.1""paint.1")");
  const ExportedPart& part = separate.result.parts[1];
  EXPECT_EQ(std::tuple(part.node, part.node_name, part.mesh, part.primitive, part.material),
            std::tuple(1, "turned", 1, 0, 1));
  const ExportedTexture& texture = part.textures.at(0);
  EXPECT_EQ(std::tuple(texture.source, texture.slot, texture.image, texture.uri),
            std::tuple(1, "baseColorTexture", 1, "a%20b_images/1_basecolor.png"));
}

TEST(ExportGeometry, RemapsSkinMorphAndCustomAttributesOfSplitVertices) {
  QuadGltfFile file;
  file.add_attribute<std::uint8_t>("JOINTS_0", "VEC4", {0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0});
  file.add_attribute<std::uint8_t>("WEIGHTS_0", "VEC4", {255, 0, 0, 0, 100, 155, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0},
                                   true);
  file.add_attribute<std::uint16_t>("_AGE", "SCALAR", {10, 20, 30, 40});
  file.set_json(kPrimitive + "/targets/0/POSITION",
                file.add_accessor<float>("VEC3", {0, 0, 1, 0, 0, 0, 0, -2, 0, 0, 0, 0}));
  file.set_json("/meshes/0/weights", "[0.5]").set_json("/skins/0/joints", "[1, 2]").set_json("/nodes/0/skin", 0);
  file.set_json("/nodes/1", R"({"scale": [1, 2, 1], "children": [2]})")
      .set_json("/nodes/2", R"({"rotation": [0, 0.6, 0, 0.8]})");
  ExportHarness exporter(file);
  exporter.add_uv_set(1).add_image("normal", make_solid_png(kFlat), 1).write_model().expect_same_geometry(1);
  const Json& primitive = exporter.json["meshes"][0]["primitives"][0];
  EXPECT_EQ(exporter.json["accessors"][primitive["targets"][0]["POSITION"].get<int>()]["min"], Json({0, -2, 0}));
  EXPECT_EQ(exporter.json["accessors"][primitive["attributes"]["WEIGHTS_0"].get<int>()]["componentType"], 5121);
  EXPECT_TRUE(has_substring(exporter.result.files[0].bytes, to_bytes<std::uint32_t>({10, 20, 30, 30, 20, 40})));
}

TEST(ExportGeometry, GpuInstancesBecomeNodesOnlyIfTheyDiffer) {
  QuadGltfFile file;
  const std::string instancing = "/nodes/0/extensions/EXT_mesh_gpu_instancing";
  file.set_json(instancing + "/attributes/TRANSLATION", file.add_accessor<float>("VEC3", {0, 0, 0, 5, 0, 0}));
  file.set_json(instancing + "/attributes/SCALE", file.add_accessor<float>("VEC3", {1, 1, 1, -1, 1, 1}));
  file.set_json(instancing + "/attributes/_ID", file.add_accessor<float>("SCALAR", {4, 9}));
  file.set_json("/extensionsRequired", R"(["EXT_mesh_gpu_instancing"])");
  file.set_json(kPrimitive + "/targets/0/POSITION", 1);
  file.set_json("/animations/0", R"({"channels": [{"sampler": 0, "target": {"node": 0, "path": "weights"}}]})");
  ExportHarness shared(file);
  shared.add_image("ao", make_solid_png(kRed)).write_model().expect_same_geometry();
  EXPECT_NE(shared.dump_at(instancing), "none");

  ExportHarness separate(file);
  separate.add_uv_set(1).add_image("ao", make_solid_png(kRed), 1).write_model().expect_same_geometry();
  EXPECT_EQ(separate.dump_at("/nodes/0") + separate.dump_at("/nodes/2/extras"), R"({"children":[1,2]}{"_ID":[9.0]})");
  EXPECT_EQ(separate.dump_at("/extensionsRequired"), "none");
  EXPECT_EQ(separate.dump_at("/animations/0/channels/0/target/node") +
                separate.dump_at("/animations/0/channels/1/target/node"),
            "12");
  EXPECT_EQ(separate.result.parts[1].node, 2);
}

TEST(ExportGeometry, FillsUvSetGapsAndAddsMissingNodes) {
  GltfFile file;
  ExportHarness exporter(file.erase_json("/scene").erase_json("/scenes").erase_json("/nodes"));
  exporter.add_uv_set(1).add_image("ao", make_solid_png(kRed), 1).write_model().expect_same_geometry();
  EXPECT_NE(exporter.dump_at(kPrimitive + "/attributes/TEXCOORD_0"), "none");
  EXPECT_EQ(exporter.dump_at("/scenes"), R"([{"nodes":[0]}])");
}

TEST(ExportGeometry, QuantizedUvsPreserveTransform) {
  QuadGltfFile file;
  file.add_attribute<std::uint16_t>("TEXCOORD_0", "VEC2", {0, 64, 64, 64, 0, 0, 64, 0});
  file.set_json(kPbr + "/baseColorTexture", file.add_texture(kRed));
  file.set_json(kPbr + "/baseColorTexture/extensions/KHR_texture_transform/scale", "[0.01, 0.015]");
  ExportHarness exporter(file);
  exporter.add_image("ao", make_solid_png(kGreen))
      .add_image("basecolor", make_solid_png(kGreen))
      .write_model()
      .expect_same_geometry();
  EXPECT_EQ(exporter.dump_at("/materials/0/occlusionTexture/extensions/KHR_texture_transform/scale"),
            Json::array({0.01F, 0.015F}).dump());

  // No texture remains to store the transform, so the UVs are converted to floats.
  ExportHarness(file)
      .add_uv_set(1)
      .add_image("basecolor", make_solid_png(kGreen), 1)
      .write_model()
      .expect_same_geometry();
}

TEST(ExportPreservation, PreservesUnrelatedData) {
  QuadGltfFile file;
  const int times = file.add_accessor<float>("SCALAR", {0.25, 1.75}),
            translations = file.add_accessor<float>("VEC3", {1, 2, 3, 4, 5, 6});
  file.set_json("/animations/0", format_text(R"({{"samplers": [{{"input": {}, "output": {}}}],
      "channels": [{{"sampler": 0, "target": {{"node": 0, "path": "translation"}}}}]}})",
                                             times, translations));
  file.set_json("/meshes/0/primitives/1", R"({"attributes": {"POSITION": 0}, "mode": 1})");
  file.set_json("/scenes/1", R"({"nodes": [1], "name": "other"})").set_json("/nodes/1", R"({"mesh": 0})");
  const std::vector<std::string> pointers = {"/extras",          "/asset/extras",       "/nodes/0/extras",
                                             "/meshes/0/extras", "/materials/0/extras", kPrimitive + "/extras"};
  for (const std::string& pointer : pointers) file.set_json(pointer, R"({"id":12345678901234567,"über":[0.1,null]})");
  ExportHarness exporter(file);
  exporter.add_uv_set(1).add_image("ao", make_solid_png(kRed), 1).write_model().expect_same_geometry();

  for (const std::string& pointer : pointers)
    EXPECT_EQ(exporter.dump_at(pointer), R"({"id":12345678901234567,"über":[0.1,null]})");
  EXPECT_EQ(exporter.dump_at("/meshes/1/primitives/0/extras") + exporter.dump_at("/materials/1/extras"),
            exporter.dump_at("/extras") + exporter.dump_at("/extras"));
  EXPECT_EQ(exporter.dump_at("/meshes/1/primitives/1"), exporter.dump_at("/meshes/0/primitives/1"));
  EXPECT_EQ(exporter.dump_at("/nodes/0/mesh") + exporter.dump_at("/nodes/1/mesh") + exporter.dump_at("/scenes/1/name"),
            R"(10"other")");
  EXPECT_EQ(exporter.dump_at("/materials/0/occlusionTexture"), "none");
  const Json& input = exporter.json["accessors"][exporter.json["animations"][0]["samplers"][0]["input"].get<int>()];
  const std::size_t offset = exporter.json["bufferViews"][input["bufferView"].get<int>()]["byteOffset"];
  EXPECT_EQ(
      gltf::split_chunks(gltf::SharedBytes(exporter.result.files[0].bytes)).binary->get_slice(offset, 8).get_view(),
      to_bytes<float>({0.25, 1.75}));
}

TEST(ExportPreservation, PrunesUnreferencedDataUnlessExtensionIsUnknown) {
  QuadGltfFile file;
  file.set_json(kPbr + "/baseColorTexture", file.add_texture(kRed));
  file.add_view("left over");
  ExportHarness prunable(file);
  prunable.add_image("basecolor", make_solid_png(kGreen)).write_model();
  EXPECT_EQ(prunable.json["images"].size(), 1);
  EXPECT_FALSE(has_substring(prunable.result.files[0].bytes, "left over"));

  ExportHarness extended(file.set_json("/extensions/ACME_decals", R"({"texture": 0})"));
  extended.add_image("basecolor", make_solid_png(kGreen)).write_model();
  EXPECT_EQ(extended.dump_at("/extensions/ACME_decals/texture") + extended.dump_at("/textures/0/source"), "00");
  EXPECT_EQ(extended.get_texel(0), kRed);
  EXPECT_TRUE(has_substring(extended.result.files[0].bytes, "left over"));
}

TEST(ExportPreservation, VariantsGetOcclusionAndKeepBaseColor) {
  QuadGltfFile file;
  const std::string mappings = kPrimitive + "/extensions/KHR_materials_variants/mappings";
  file.set_json("/materials/1/pbrMetallicRoughness/baseColorTexture", file.add_texture(kGreen));
  file.set_json(mappings, R"([{"material": 0, "variants": [0]}, {"material": 1, "variants": [1]}])");
  ExportHarness exporter(file);
  exporter.add_image("basecolor", make_solid_png(kRed)).add_image("ao", make_solid_png(kFlat)).write_model();
  EXPECT_EQ(exporter.dump_at(mappings + "/0/material") + exporter.dump_at(mappings + "/1/material"), "01");
  EXPECT_EQ(exporter.get_texel(exporter.reloaded.materials[1].base_color_texture->image), kGreen);
  EXPECT_EQ(exporter.get_texel(exporter.reloaded.materials[1].occlusion_texture->texture.image), kFlat);
}

TEST(ExportPreservation, PreservesAnimationOfUnbakedProperties) {
  QuadGltfFile file;
  file.set_json(kPbr, R"({"baseColorFactor": [1, 0, 0, 1], "roughnessFactor": 0.5})");
  const std::string pointer = "/target/extensions/KHR_animation_pointer/pointer";
  file.set_json("/animations/0/channels/0" + pointer, '"' + kPbr + "/baseColorFactor\"");
  file.set_json("/animations/0/channels/1" + pointer, '"' + kPbr + "/roughnessFactor\"");
  ExportHarness exporter(file);
  exporter.add_image("basecolor", make_solid_png(kRed)).write_model();
  EXPECT_EQ(exporter.dump_at(kPrimitive + "/material"), "1");
  EXPECT_EQ(exporter.dump_at("/animations/0/channels/2" + pointer),
            R"("/materials/1/pbrMetallicRoughness/roughnessFactor")");
  EXPECT_EQ(exporter.json["animations"][0]["channels"].size(), 3);
  EXPECT_TRUE(has_substring(exporter.result.warnings.at(0), "baseColorFactor is baked"));
}

TEST(ExportMaterials, BakedMapsReplaceSourceTexturesAndFactors) {
  QuadGltfFile file;
  file.add_attribute<float>("COLOR_0", "VEC3", std::vector<float>(12, 0.5));
  file.set_json("/materials/0", R"({"emissiveFactor": [1, 0, 0], "alphaMode": "MASK",
      "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 9}},
      "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 0.5], "metallicFactor": 0, "roughnessFactor": 0.5}})");
  file.set_json("/materials/0/normalTexture", file.add_texture(kRed)).set_json("/materials/0/normalTexture/scale", 2);
  ExportHarness exporter(file);
  exporter.add_uv_set(1)
      .add_image("basecolor", make_solid_png(kRed), 1)
      .add_image("orm", make_solid_png(kGreen), 1)
      .add_image("normal", make_solid_png(kFlat), 1);
  exporter.add_image("emissive", make_gray_exr({4, 0.8634F}), 1)
      .add_image("curvature", make_solid_png(kRed), 1)
      .write_model()
      .expect_same_geometry(1);
  const Material& material = exporter.get_material();
  EXPECT_EQ(material.base_color, (Vec4{1, 1, 1, 1}));
  EXPECT_EQ(std::tuple(material.metallic, material.roughness, material.normal_scale, material.alpha_mode),
            std::tuple(1, 1, 1, AlphaMode::kMask));
  EXPECT_EQ(material.emissive, (Vec3{4, 4, 4}));
  EXPECT_EQ(exporter.get_texel(material.emissive_texture->image, 1), (Rgba8{128, 128, 128, 255}));
  EXPECT_EQ(exporter.get_texel(material.normal_texture->image), kFlat);
  EXPECT_EQ(material.occlusion_texture->texture, material.roughness_texture->texture);
  EXPECT_EQ(material.base_color_texture->uv_set, 1);
  EXPECT_EQ(material.base_color_texture->sampler.wrap_u, Wrap::kClamp);
  EXPECT_EQ(material.base_color_texture->sampler.mip, MipFilter::kLinear);
  EXPECT_TRUE(exporter.reloaded.mesh.colors.empty());
  EXPECT_NE(exporter.dump_at(kPrimitive + "/attributes/_COLOR_0"), "none");
  EXPECT_EQ(exporter.reloaded.images.size(), 4);
  const ExportedTexture& unbound_texture = exporter.result.parts[0].textures.back();
  EXPECT_EQ(std::tuple(unbound_texture.source, unbound_texture.slot, unbound_texture.image, unbound_texture.uv_set),
            std::tuple(4, "", -1, 1));
}

TEST(ExportMaterials, MetallicAndRoughnessArePacked) {
  QuadGltfFile file;
  file.set_json(kPbr, R"({"metallicFactor": 0.25, "roughnessFactor": 0.5})");
  ExportHarness exporter(file);
  exporter.add_image("roughness", make_solid_png(kRed)).write_model();
  EXPECT_EQ(exporter.get_texel(0), (Rgba8{255, 200, 255, 255}));
  EXPECT_EQ(std::pair(exporter.get_material().metallic, exporter.get_material().roughness), std::pair(0.25F, 1.0F));
  EXPECT_EQ(exporter.add_image("metallic", make_solid_png(kGreen)).write_model().get_texel(0),
            (Rgba8{255, 200, 30, 255}));

  ExportHarness shared(file.set_json(kPbr + "/metallicRoughnessTexture", file.add_texture(kFlat)));
  EXPECT_EQ(shared.add_image("roughness", make_solid_png(kRed)).write_model().get_texel(0), kFlat);
  EXPECT_TRUE(has_substring(shared.result.warnings.at(0), "bake both, or orm"));
}

TEST(ExportMaterials, InvertsGreenOfDirectXNormals) {
  const QuadGltfFile file;
  ExportHarness exporter(file);
  exporter.add_image("normal",
                     encode_image(make_image({2, 1}, [](int x, int) { return x == 0 ? kFlat : kGreen; }), {}));
  exporter.images[0].green_down = true;
  EXPECT_EQ(exporter.write_model().get_texel(0), kFlat);
  EXPECT_EQ(exporter.get_texel(0, 1), (Rgba8{30, 65, 40, 255}));
}

TEST(ExportMaterials, LightIsStoredAsRgbe) {
  const QuadGltfFile file;
  ExportHarness exporter(file);
  exporter.add_image("light", make_gray_exr({0x1p-20F * 201, 1000})).write_model();
  EXPECT_EQ(exporter.dump_at("/materials/0/extensions"),
            R"({"TEXKILN_lighting":{"encoding":"rgbe","lightTexture":{"index":0,"texCoord":0}}})");
  EXPECT_EQ(exporter.dump_at("/extensionsUsed"), R"(["TEXKILN_lighting"])");
  EXPECT_EQ(exporter.get_texel(0), (Rgba8{201, 201, 201, 116}));
  EXPECT_TRUE(exporter.result.warnings.empty());
  EXPECT_EQ(exporter.get_material().lightmap.tiles.at(0).sampler.mip, MipFilter::kNone);
  const Image linear = exporter.reloaded.images[exporter.get_material().lightmap.tiles.at(0).image].decode();
  EXPECT_FLOAT_EQ(linear.texel(0, 0).y, 0x1p-20F * 201);
  EXPECT_FLOAT_EQ(linear.texel(1, 0).y, 1000);
}

TEST(ExportMaterials, UnlitSourceMaterialGetsNoLightmap) {
  QuadGltfFile file;
  ExportHarness exporter(file.set_json("/materials/0/extensions/KHR_materials_unlit", "{}"));
  exporter.add_image("light", make_gray_exr({0.25}))
      .add_image("ao", make_solid_png(kGreen))
      .add_image("basecolor", make_solid_png(kRed));
  for (const bool unlit : {false, true}) {
    exporter.options.unlit = unlit;
    EXPECT_EQ(exporter.write_model().get_texel(0), kRed);
    EXPECT_EQ(exporter.json["images"].size(), 1);
  }
}

TEST(ExportMaterials, UnlitStoresColorTimesLightPlusEmission) {
  QuadGltfFile file;
  file.set_json("/materials/0",
                R"({"emissiveFactor": [1, 1, 1], "doubleSided": true, "extensions": {"KHR_materials_ior": {}}})");
  ExportHarness exporter(file);
  exporter.options = {.unlit = true};
  EXPECT_TRUE(has_substring(exporter.add_image("light", make_gray_exr({0.5})).get_error(), "without its basecolor"));
  EXPECT_TRUE(has_substring(exporter.add_image("basecolor", make_solid_png({255, 128, 0, 77})).get_error(),
                            "without its emissive"));
  exporter.add_image("emissive", make_gray_exr({0.25})).write_model();
  EXPECT_EQ(exporter.get_texel(0), (Rgba8{225, 161, 137, 77}));  // 0.75, 0.358 and 0.25.
  EXPECT_EQ(exporter.dump_at("/materials/0/extensions"), R"({"KHR_materials_unlit":{}})");
  EXPECT_TRUE(exporter.get_material().double_sided);
  EXPECT_EQ(exporter.get_material().emissive, Vec3{});
}

TEST(ExportObj, ConvertsMaterialsAndTextures) {
  const TempDirectory directory;
  directory.write_file("Red.png", make_solid_png(kRed));
  directory.write_file("green.tga", encode_image(decode_image(make_solid_png(kGreen), ""), {FileFormat::kTga}));
  directory.write_file("grey.tif", encode_image(decode_image(make_gray_exr({0.2F}), ""), {FileFormat::kTiff}));
  directory.write_file(
      "m.mtl",
      "newmtl a\nKd 0.5 1 1\nmap_Kd -s 2 3 red.png\nKe 0 4 0\nmap_Ke green.tga\nmap_Pr -imfchan g green.tga\n"
      "newmtl b\nmap_Kd Red.png\nmap_d grey.tif\nbump grey.tif\n");
  ExportHarness exporter(directory.write_file("m.obj", "mtllib m.mtl\no caf\xe9\nusemtl a\n" + make_obj_quad() +
                                                           "usemtl b\n" + make_obj_quad(0, 0, 1, 1, 1) +
                                                           "f 1 2 3\nusemtl c\n" + make_obj_quad()));
  exporter.write_model().expect_same_geometry();
  const Material &a = exporter.get_material(0), &b = exporter.get_material(1);
  EXPECT_EQ(std::tuple(a.base_color, a.emissive, a.metallic), std::tuple(Vec4{0.5, 1, 1, 1}, Vec3{0, 4, 0}, 0));
  EXPECT_EQ(a.base_color_texture->transform, exporter.scene.materials[0].base_color_texture->transform);
  EXPECT_TRUE(has_substring(exporter.result.files[0].bytes, make_solid_png(kRed)));
  EXPECT_EQ(exporter.get_texel(a.emissive_texture->image), kGreen);
  EXPECT_EQ(exporter.get_texel(a.roughness_texture->texture.image)[1], 190);
  EXPECT_EQ(exporter.get_texel(b.base_color_texture->image), (Rgba8{200, 10, 20, 51}));
  EXPECT_EQ(std::tuple(b.alpha_mode, b.emissive, b.normal_texture.has_value()),
            std::tuple(AlphaMode::kBlend, Vec3{}, false));
  EXPECT_FALSE(exporter.get_material(2).base_color_texture);
  const std::string warnings =
      std::accumulate(exporter.result.warnings.begin(), exporter.result.warnings.end(), std::string());
  for (const char* cause : {"grey height map", "have no UVs", "\"c\" is exported plain white"})
    EXPECT_TRUE(has_substring(warnings, cause));

  fs::remove(directory / "green.tga");
  EXPECT_TRUE(has_substring(ExportHarness(exporter.model).get_error(), "\"green.tga\" was not found"));
}

TEST(ExportObj, OmitsNonFiniteFaces) {
  const TempDirectory directory;
  ExportHarness exporter(directory.write_file("m.obj", "v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n" + make_obj_quad()));
  EXPECT_EQ(exporter.write_model().reloaded.mesh.triangles.size(), 2);
  EXPECT_EQ(std::pair(exporter.result.parts[0].primitive, exporter.result.parts[1].primitive), std::pair(-1, 0));
  EXPECT_TRUE(has_substring(exporter.result.warnings.at(0), "not finite"));
}

TEST(ExportSafety, ImageOutsideModelDirectoryIsOnlyLinked) {
  const TempDirectory other_directory;
  const fs::path photo = other_directory.write_file("photo.png", make_solid_png(kRed));
  for (const bool use_symlink : {false, true}) {
    QuadGltfFile file;
    fs::create_symlink(photo, file.directory / "link.png");
    const std::string uri = use_symlink ? "link.png" : photo.lexically_relative(file.directory.get_path()).string();
    ExportHarness exporter(file.set_json(kPbr + "/baseColorTexture", file.add_texture('"' + uri + '"')));
    EXPECT_EQ(exporter.write_model("deep/out.glb").get_texel(0), kRed);
    EXPECT_FALSE(has_substring(exporter.result.files[0].bytes, "PNG"));
    EXPECT_TRUE(has_substring(exporter.result.warnings.at(0), "photo.png is outside"));
    exporter.options.copy_outside_images = true;
    EXPECT_TRUE(has_substring(exporter.write_model().result.files[0].bytes, make_solid_png(kRed)));
  }
}

TEST(ExportSafety, ImageOutsideModelDirectoryIsNotConverted) {
  const TempDirectory directory;
  directory.write_file("scan.tif", encode_image(decode_image(make_solid_png(kRed), ""), {FileFormat::kTiff}));
  const fs::path model = directory.write_file("download/m.obj", "mtllib m.mtl\nusemtl a\n" + make_obj_quad());
  for (const std::string slot : {"map_Kd", "map_d", "map_Pr"}) {
    directory.write_file("download/m.mtl", "newmtl a\n" + slot + " ../scan.tif\n");
    EXPECT_TRUE(has_substring(ExportHarness(model).get_error(), "scan.tif would have to be converted")) << slot;
  }
}

TEST(ExportSafety, RejectsFilesThatAreNotImagesOrBuffers) {
  QuadGltfFile file;
  file.directory.write_file("notes.txt", "my private notes, in the folder of a download");
  file.directory.write_file("cut.png", make_solid_png(kRed).substr(0, 40));
  file.set_json(kPbr + "/baseColorTexture", file.add_texture(R"("notes.txt")"));
  EXPECT_TRUE(has_substring(ExportHarness(file).get_error(), "notes.txt: not a PNG"));
  EXPECT_TRUE(has_substring(ExportHarness(file.set_json("/images/0/uri", R"("cut.png")")).get_error(),
                            "cut.png: this PNG image is corrupt"));

  const TempDirectory other_directory;
  fs::create_symlink("notes.txt", file.directory / "link.bin");
  file.set_json("/images/0", R"({"bufferView": 4, "mimeType": "image/png"})")
      .set_json("/bufferViews/4", R"({"buffer": 1, "byteLength": 9})");
  const std::pair<std::string, std::string> cases[] = {
      {"notes.txt", "not a .bin file"},
      {"link.bin", "not a .bin file"},
      {other_directory.write_file("other.bin", "another project").string(), "outside the model's directory"}};
  for (const auto& [uri, cause] : cases) {
    file.set_json("/buffers/1", format_text(R"({{"uri": "{}", "byteLength": 9}})", uri));
    EXPECT_TRUE(has_substring(ExportHarness(file).get_error(), cause));
  }
}

TEST(ExportSafety, OverwritesInputOnlyIfExplicitTarget) {
  QuadGltfFile file;
  file.directory.write_file("data.bin", file.get_buffer());
  ExportHarness exporter(
      file.directory.write_file("model.gltf", file.set_json("/buffers/0/uri", R"("data.bin")").to_json()));
  exporter.write_model(file.directory / "data.gltf").expect_same_geometry();
  EXPECT_TRUE(read_bytes(file.directory / "data.bin") == file.get_buffer());
  EXPECT_TRUE(has_substring(exporter.get_error("out.fbx"), "must be named .glb or .gltf"));
  exporter.write_model(exporter.model).expect_same_geometry();
}

TEST(ExportSafety, RejectsInvalidInput) {
  QuadGltfFile file;
  EXPECT_TRUE(has_substring(
      ExportHarness(file).add_image("ao", make_solid_png(kRed)).add_image("ao", make_solid_png(kRed)).get_error(),
      "no UDIM tiles"));
  EXPECT_TRUE(has_substring(ExportHarness(file).add_image("ao", make_solid_png(kRed), 1).get_error(), "no UV set 1"));
  ExportHarness stale(file);
  file.set_json("/nodes/0/scale", "[1, 1, 2]").load_scene();
  EXPECT_TRUE(has_substring(stale.get_error(), "bake again"));

  EXPECT_TRUE(has_substring(ExportHarness(file.set_json("/animations/0/samplers/0/input", 99)).get_error(),
                            "99 is not an index into \"accessors\""));
  EXPECT_TRUE(has_substring(ExportHarness(file.erase_json("/animations").set_json("/extensionsUsed", 5)).get_error(),
                            "invalid type"));
  file.erase_json("/extensionsUsed").add_attribute<float>("_SHORT", "SCALAR", {1});
  EXPECT_TRUE(has_substring(ExportHarness(file).get_error(), "_SHORT: has only 1 elements"));
}

TEST(ExportExternalModels, RoundTripPreservesGeometry) {
  if (!get_external_models_directory()) GTEST_SKIP() << "TEXKILN_MODELS is not set";
  int count = 0;
  for (const auto& entry : fs::recursive_directory_iterator(*get_external_models_directory())) {
    const std::string extension = get_lower_case_extension(entry.path());
    if (extension != ".obj" && extension != ".gltf" && extension != ".glb") continue;
    SCOPED_TRACE(entry.path());
    ExportHarness exporter(entry.path());
    exporter.write_model("plain.gltf").expect_same_geometry();
    exporter.add_uv_set(2);
    for (const char* map : {"basecolor", "orm", "normal", "emissive"})
      exporter.add_image(map, make_solid_png(kFlat), 2);
    exporter.write_model().expect_same_geometry(2);
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace texkiln::test
