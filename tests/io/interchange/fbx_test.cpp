#include "base/text.h"
#include "model_fixture.h"
#include "support/subprocess.h"

namespace texkiln::test {
namespace {

using ::testing::HasSubstr;

struct Fbx : ModelFixture {
  Fbx() : ModelFixture("m.fbx") {}
};

/// A Z-up file in half metres, with two instances of a triangle. The second is mirrored.
const std::string kFile = R"(; FBX 7.4.0 project file
FBXHeaderExtension: {
  FBXVersion: 7400
  Creator: "Blender"
}
GlobalSettings: {
  Properties70: {
    P: "UpAxis", "int", "Integer", "",2
    P: "FrontAxis", "int", "Integer", "",1
    P: "FrontAxisSign", "int", "Integer", "",-1
    P: "UnitScaleFactor", "double", "Number", "",50
  }
}
Objects: {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *9 { a: 0,0,0,2,0,0,0,4,6 }
    PolygonVertexIndex: *3 { a: 0,1,-3 }
    LayerElementUV: 0 {
      Name: "first"
      MappingInformationType: "ByPolygonVertex"
      ReferenceInformationType: "Direct"
      UV: *6 { a: 0,0,1,0,0,1 }
    }
    LayerElementUV: 1 {
      Name: "second"
      MappingInformationType: "ByPolygonVertex"
      ReferenceInformationType: "Direct"
      UV: *6 { a: 0.5,0.25,1,0,1,1 }
    }
    LayerElementMaterial: 0 {
      MappingInformationType: "AllSame"
      ReferenceInformationType: "IndexToDirect"
      Materials: *1 { a: 0 }
    }
    Layer: 0 {
      LayerElement: {
        Type: "LayerElementUV"
        TypedIndex: 0
      }
      LayerElement: {
        Type: "LayerElementUV"
        TypedIndex: 1
      }
      LayerElement: {
        Type: "LayerElementMaterial"
        TypedIndex: 0
      }
    }
  }
  Model: 2, "Model::left", "Mesh" {
    Version: 232
  }
  Model: 3, "Model::right", "Mesh" {
    Properties70: {
      P: "Lcl Scaling", "Lcl Scaling", "", "A",-1,1,1
    }
  }
  Material: 4, "Material::paint", "" {
    Properties70: {
      P: "DiffuseColor", "Color", "", "A",0.8,0.8,0.8
      P: "ShininessExponent", "Number", "", "A",25
      P: "ReflectionFactor", "Number", "", "A",0.25
    }
  }
  Texture: 5, "Texture::", "" {
    RelativeFilename: "C:\art\Maps\paint.png"
    Properties70: {
      P: "UVSet", "KString", "", "", "second"
    }
  }
  Video: 6, "Video::", "Clip" {
    RelativeFilename: "paint.png"
  }
}
Connections: {
  C: "OO",2,0
  C: "OO",3,0
  C: "OO",1,2
  C: "OO",1,3
  C: "OO",4,2
  C: "OO",4,3
  C: "OP",5,4, "DiffuseColor"
  C: "OO",6,5
})";

TEST_F(Fbx, AppliesUnitsAxesAndInstances) {
  const Scene scene = load_bytes(kFile);
  ASSERT_EQ(scene.objects.size(), 2);
  EXPECT_EQ(scene.objects[1].name, "right");
  EXPECT_EQ(scene.objects[0].mesh, scene.objects[1].mesh);
  EXPECT_EQ(get_corner_position(scene, 0, 1), (Vec3{1, 0, 0}));
  EXPECT_EQ(get_corner_position(scene, 0, 2), (Vec3{0, 3, -2}));
  EXPECT_EQ(get_corner_position(scene, 1, 2), (Vec3{-1, 0, 0}));  // Mirroring reverses the winding.
  EXPECT_EQ(scene.mesh.uvs[0].at(0), (Vec2{0, 1}));
  EXPECT_EQ(scene.mesh.uvs[1].at(0), (Vec2{0.5F, 0.75F}));
}

TEST_F(Fbx, ReflectionIsMetallicOnlyInFilesFromBlender) {
  const Material material = load_bytes(kFile).materials.at(0);
  EXPECT_EQ(material.metallic, 0.25F);
  EXPECT_EQ(material.roughness, 0.5F);
  EXPECT_EQ(material.base_color, (Vec4{1, 1, 1, 1}));
  EXPECT_EQ(load_bytes(replace_text(kFile, "Blender", "FBX SDK")).materials.at(0).metallic, 0);
}

TEST_F(Fbx, AnExternalTextureIsResolvedOnUseAndTracked) {
  const Scene scene = load_bytes(kFile);
  EXPECT_THAT(get_error_message(scene.images.at(0).decode), HasSubstr("paint.png\" was not found"));
  directory_.write_file("maps/paint.png", encode_solid_png({9, 8, 7, 255}));
  EXPECT_EQ(get_rgba8(load_bytes(kFile).images.at(0).decode(), 0, 0)[0], 9);
  EXPECT_TRUE(inputs_->contains_file(directory_ / "maps/paint.png"));
}

TEST_F(Fbx, AStaleRelativePathFallsBackToTheModelDirectory) {
  directory_.write_file("paint.png", encode_solid_png({9, 8, 7, 255}));
  EXPECT_EQ(load_bytes(replace_text(kFile, "C:", "..")).images.at(0).locate(), directory_ / "paint.png");
}

TEST_F(Fbx, AMeshNeedsNoMaterial) {
  const Scene scene = load_bytes(replace_text(kFile, R"(C: "OO",4,2)", ""));
  EXPECT_TRUE(scene.materials.at(scene.parts.at(0).material).is_default);
  EXPECT_TRUE(scene.warnings.empty());
}

TEST_F(Fbx, AnExportKeepsAnEmbeddedTextureAndItsUvSet) {
  const std::string content =
      format_text("\"Clip\" {{\nContent: \"{}\"", encode_base64(encode_solid_png({9, 8, 7, 255})));
  const auto model = directory_.write_file("m.fbx", replace_text(kFile, "\"Clip\" {", content));
  const CommandResult result = run_texkiln({"bake", model, "--map", "position", "--size", "8", "--only", "left", "-o",
                                            directory_ / "out", "--export", directory_ / "out/m.glb"});
  ASSERT_EQ(result.status, 0) << result.err;
  const Scene scene = load_model(directory_ / "out/m.glb");
  const TextureRef texture = scene.materials.at(0).base_color_texture.value();
  EXPECT_EQ(texture.uv_set, 1);
  EXPECT_EQ(get_rgba8(scene.images.at(texture.image).decode(), 0, 0), (Rgba8{9, 8, 7, 255}));
  EXPECT_THAT(scene.mesh.uvs[1], ::testing::Contains(Vec2{0.5F, 0.75F}));
}

TEST_F(Fbx, TruncatedOrCorruptFilesAreErrors) {
  expect_truncation_errors(kFile, kFile.size(), 61);
  for (std::size_t removed = 1; removed < 30; ++removed)
    EXPECT_THAT(get_load_error(kFile.substr(0, kFile.size() - removed)), HasSubstr("truncated")) << removed;
  // assimp itself only logs these, and omits the mesh or its UVs.
  EXPECT_THAT(get_load_error(replace_text(kFile, "0,1,-3", "0,1,-9")), HasSubstr("corrupt"));
  EXPECT_THAT(get_load_error(replace_text(kFile, "*6 { a: 0,0,", "*4 { a: ")), HasSubstr("corrupt"));
  EXPECT_THAT(get_load_error(replace_text(kFile, "Vertices: *9", "Vertices: *4000000000")), HasSubstr("corrupt"));

  const std::string magic("Kaydara FBX Binary  \0\x1A\0", 23);
  EXPECT_THAT(get_load_error(magic + pack_values(std::endian::little, 7400, 5000)), HasSubstr("at byte 5000 of 31"));
  EXPECT_THAT(get_load_error(magic + pack_values(std::endian::little, 6100, 0)), HasSubstr("version 6100"));
}

}  // namespace
}  // namespace texkiln::test
