#include <cstring>

#include "base/text.h"
#include "support/gltf_file.h"
#include "texkiln/image_file.h"

namespace texkiln::test {
namespace {

const std::string kBaseTexture = "/materials/0/pbrMetallicRoughness/baseColorTexture";
const std::string kTransform = "/extensions/KHR_texture_transform";

class GltfMaterials : public testing::Test {
 protected:
  GltfMaterials() {
    file.set_json("/images", R"([{"uri": "a.png"}, {"uri": "b.ktx2"}])").set_json("/textures", R"([{"source": 0}])");
    file.set_json(kBaseTexture + "/index", 0).set_json(kPrimitive + "/material", 0);
  }

  Material load_material() const { return file.load_scene().materials.at(0); }
  std::string get_decode_error() const {
    const Scene scene = file.load_scene();
    return get_error_message([&] { scene.images.at(scene.materials[0].base_color_texture->image).decode(); });
  }

  GltfFile file;
};

TEST_F(GltfMaterials, ReadsEveryProperty) {
  file.set_json("/textures/1", R"({"source": 1})").set_json("/materials/0", R"({
    "name": "steel", "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true, "emissiveFactor": [1, 0.5, 0],
    "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.25, 1, 0.75], "metallicFactor": 0.5, "roughnessFactor": 0,
                             "metallicRoughnessTexture": {"index": 1}},
    "normalTexture": {"index": 0, "scale": 2}, "occlusionTexture": {"index": 0, "texCoord": 1, "strength": 0.5},
    "emissiveTexture": {"index": 1},
    "extensions": {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 8000000000}}})");
  const Material m = load_material();
  EXPECT_EQ(std::tie(m.name, m.fault, m.double_sided, m.unlit), std::tuple("steel", "", true, true));
  EXPECT_EQ(std::tie(m.alpha_mode, m.alpha_cutoff), std::tuple(AlphaMode::kMask, 0.25F));
  EXPECT_EQ(m.base_color, (Vec4{0.5, 0.25, 1, 0.75}));
  EXPECT_EQ(m.emissive, (Vec3{8e9, 4e9, 0}));
  EXPECT_EQ(std::tie(m.metallic, m.roughness, m.normal_scale, m.occlusion_strength),
            std::tuple(0.5F, 0.0F, 2.0F, 0.5F));
  EXPECT_EQ(std::tie(m.occlusion_texture->channel, m.roughness_texture->channel, m.metallic_texture->channel),
            std::tuple(0, 1, 2));
  EXPECT_EQ(m.metallic_texture->texture, TextureRef{.image = 1});
  EXPECT_EQ(m.occlusion_texture->texture, TextureRef{.uv_set = 1});
  // An image that has two roles is listed once for each.
  const Scene scene = file.load_scene();
  EXPECT_EQ(scene.images.at(m.emissive_texture->image).name, scene.images[1].name);
  EXPECT_EQ(scene.images.at(m.normal_texture->image).name, scene.images[0].name);
  EXPECT_FALSE(m.base_color_texture);
}

TEST_F(GltfMaterials, DefaultMaterialComesLast) {
  EXPECT_EQ(file.load_scene().materials.size(), 1);
  const Scene scene = file.set_json("/meshes/0/primitives/1", R"({"attributes": {"POSITION": 0}})").load_scene();
  EXPECT_EQ(scene.materials.size(), 2);
  EXPECT_EQ(scene.parts[1].material, 1);
}

TEST_F(GltfMaterials, ReadsSamplers) {
  file.set_json("/samplers", R"([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}])")
      .set_json("/textures/0/sampler", 0);
  const std::tuple<int, Filter, MipFilter> min_filters[] = {
      {9728, Filter::kNearest, MipFilter::kNone},    {9729, Filter::kLinear, MipFilter::kNone},
      {9984, Filter::kNearest, MipFilter::kNearest}, {9985, Filter::kLinear, MipFilter::kNearest},
      {9986, Filter::kNearest, MipFilter::kLinear},  {9987, Filter::kLinear, MipFilter::kLinear}};
  for (const auto& [code, filter, mip] : min_filters) {
    file.set_json("/samplers/0/minFilter", code);
    EXPECT_EQ(load_material().base_color_texture->sampler,
              (Sampler{Wrap::kClamp, Wrap::kMirror, Filter::kNearest, filter, mip}));
  }
}

TEST_F(GltfMaterials, TextureTransformOrderIsScaleRotateTranslate) {
  // The angle whose cosine is 0.8 and whose sine is 0.6.
  file.set_json(kBaseTexture + kTransform,
                R"({"scale": [5, 10], "rotation": 0.6435011087932844, "offset": [1, 2], "texCoord": 1})");
  EXPECT_EQ(load_material().base_color_texture, (TextureRef{.uv_set = 1, .transform = {{4, 6, 1}, {-3, 8, 2}}}));
  file.set_json(kBaseTexture + kTransform + "/texCoord", 4);
  EXPECT_TRUE(has_substring(load_material().fault, "model.glb: material \"material1\": reads TEXCOORD_4"));
}

class GltfIntegerUvs : public GltfMaterials {
 protected:
  GltfIntegerUvs() {
    file.add_attribute<std::uint16_t>("TEXCOORD_0", "VEC2", {0, 0, 4, 0, 0, 4});
    file.set_json(kBaseTexture + kTransform, kScaling);
  }

  const std::string kScaling = R"({"scale": [0.125, 0.25], "offset": [0.5, 0]})";
  const UvTransform kMatrix = {{0.125, 0, 0.5}, {0, 0.25, 0}};
  const Uvs kStored = {{0, 0}, {4, 0}, {0, 4}}, kTransformed = {{0.5, 0}, {1, 0}, {0.5, 1}};
};

TEST_F(GltfIntegerUvs, DequantizesWithTransformOfSameUvSet) {
  file.set_json("/materials/0/normalTexture/index", 0).set_json("/materials/0/normalTexture" + kTransform, kScaling);
  file.set_json("/materials/0/emissiveTexture", R"({"index": 0, "texCoord": 1})");
  file.set_json("/materials/0/emissiveTexture" + kTransform, kScaling);
  file.set_json("/meshes/0/primitives/1", R"({"attributes": {"POSITION": 0}, "material": 0})");
  const Scene scene = file.load_scene();
  EXPECT_EQ(Uvs(scene.mesh.uvs[0].begin(), scene.mesh.uvs[0].begin() + 3), kTransformed);
  ASSERT_EQ(scene.materials.size(), 1);
  EXPECT_EQ(scene.materials[0].base_color_texture->transform, UvTransform{});
  EXPECT_EQ(scene.materials[0].normal_texture->transform, UvTransform{});
  EXPECT_EQ(scene.materials[0].emissive_texture->transform, kMatrix);
}

TEST_F(GltfIntegerUvs, DuplicatesMaterialSharedWithFloatUvs) {
  const int float_accessor = file.add_accessor<float>("VEC2", {0, 0, 4, 0, 0, 4});
  file.set_json("/meshes/0/primitives/1",
                format_text(R"({{"attributes": {{"POSITION": 0, "TEXCOORD_0": {}}}, "material": 0}})", float_accessor));
  const Scene scene = file.load_scene();
  EXPECT_EQ(scene.mesh.uvs[0][1], kTransformed[1]);
  EXPECT_EQ(scene.mesh.uvs[0][4], kStored[1]);
  EXPECT_EQ(scene.materials.at(scene.parts[0].material).base_color_texture->transform, UvTransform{});
  EXPECT_EQ(scene.materials.at(scene.parts[1].material).base_color_texture->transform, kMatrix);
}

TEST_F(GltfIntegerUvs, SelectsTransformClosestToUnitSquare) {
  const Scene scene = file.set_json("/materials/0/normalTexture/index", 0).load_scene();
  EXPECT_EQ(scene.mesh.uvs[0], kTransformed);
  EXPECT_EQ(scene.materials[0].base_color_texture->transform, UvTransform{});
  EXPECT_EQ(scene.materials[0].normal_texture->transform, (UvTransform{{8, 0, -4}, {0, 4, 0}}));
}

TEST_F(GltfIntegerUvs, FindsTransformInExtensionTexture) {
  const std::string slot = "/materials/0/extensions/KHR_materials_sheen/sheenColorTexture";
  file.erase_json(kBaseTexture).set_json(slot + "/index", 0).set_json(slot + kTransform, kScaling);
  EXPECT_EQ(file.load_scene().mesh.uvs[0], kTransformed);
}

TEST_F(GltfMaterials, SpecularGlossinessIsConvertedUnlessItHasAFallback) {
  const std::string name = "KHR_materials_pbrSpecularGlossiness";
  file.set_json("/materials/0/extensions/" + name, R"({"diffuseTexture": {"index": 0}})");
  EXPECT_FALSE(load_material().roughness_texture);
  file.set_json("/extensionsRequired", "[\"" + name + "\"]");
  EXPECT_TRUE(load_material().roughness_texture);
  file.erase_json("/extensionsRequired").set_json("/materials/0/pbrMetallicRoughness", R"({"metallicFactor": 0})");
  EXPECT_TRUE(load_material().roughness_texture) << "this fallback lacks the diffuse texture";
  file.set_json("/materials/0/extensions/" + name, "{}").erase_json("/materials/0/pbrMetallicRoughness");
  EXPECT_EQ(load_material().roughness, 0);
}

TEST_F(GltfMaterials, ImagesFailOnlyWhenDecoded) {
  EXPECT_TRUE(has_substring(get_decode_error(), R"(/images/0: "a.png" was not found)"));
  file.directory.write_file("b.ktx2", "\xABKTX 20\xBB\r\n\x1A\n");
  file.set_json("/textures/0/extensions/KHR_texture_basisu/source", 1)
      .set_json("/extensionsRequired", R"(["KHR_texture_basisu"])");
  EXPECT_EQ(load_material().base_color_texture->image, 0);
  file.erase_json("/textures/0/source");
  EXPECT_TRUE(has_substring(get_decode_error(), "b.ktx2"));

  file.set_json("/images/1", R"({"bufferView": 1})")
      .set_json("/bufferViews/1", R"({"buffer": 0, "byteOffset": 4000000000, "byteLength": 9})");
  EXPECT_TRUE(has_substring(get_decode_error(), "model.glb: /bufferViews/1: needs 9 bytes"));
  file.set_json("/images/1", "{}");
  EXPECT_TRUE(has_substring(get_decode_error(), "/images/1 has neither"));
  file.set_json("/textures/0", "{}");
  EXPECT_TRUE(has_substring(load_material().fault, "/textures/0 has no image"));
}

TEST_F(GltfMaterials, LoadsImagesFromFilesViewsAndDataUris) {
  Image image({1, 1}, {});
  std::memcpy(image.row(0), "\xFF\x33\x00\xFF", 4);
  const std::string png = encode_image(image, {});
  file.directory.write_file("maps/a+b é 100%.png", png);
  file.set_json("/images", R"([{"uri": "../maps/a+b%20%C3%A9%20100%25.png"}, {"uri": "..\\maps\\a+b é 100%.png"}])");
  file.set_json("/images/2/bufferView", file.add_view(png)).set_json("/images/3/uri", make_data_uri(png));
  const Scene scene = file.load_scene("models/model.glb", file.to_glb());
  ASSERT_EQ(scene.images.size(), 4);
  for (const SceneImage& source : scene.images) EXPECT_EQ(source.decode().texel(0, 0), (Vec4{1, 0.2F, 0, 1}));
}

}  // namespace
}  // namespace texkiln::test
