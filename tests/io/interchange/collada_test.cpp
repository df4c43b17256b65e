#include "model_fixture.h"

namespace texkiln::test {
namespace {

using ::testing::HasSubstr;

struct Collada : ModelFixture {
  Collada() : ModelFixture("m.dae") {}
};

/// A Z-up file in half metres. Its mesh has two triangles, of which only the first has a material.
const std::string kFile = R"(<?xml version="1.0"?>
<COLLADA version="1.4.1">
<asset><unit meter="0.5"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="image"><init_from>a%20b.png</init_from></image></library_images>
<library_effects><effect id="effect"><profile_COMMON><technique><phong>
  <diffuse><texture texture="image" texcoord="UV"/></diffuse><shininess><float> 250 </float></shininess>
</phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m" name="paint"><instance_effect url="#effect"/></material></library_materials>
<library_geometries><geometry id="mesh"><mesh>
  <source id="points"><float_array id="values" count="12">0 0 0 2 0 0 0 4 6 8 8 8</float_array><technique_common>
    <accessor source="#values" count="4" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
  </technique_common></source>
  <vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>
  <triangles count="1" material="a"><input semantic="VERTEX" source="#vertices" offset="0"/><p>0 1 2</p></triangles>
  <triangles count="1" material="b"><input semantic="VERTEX" source="#vertices" offset="0"/><p>3 2 1</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene">
  <node id="left_001" name="left.001"><instance_geometry url="#mesh"><bind_material><technique_common>
    <instance_material symbol="a" target="#m"/>
  </technique_common></bind_material></instance_geometry></node>
</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>)";

std::string add_node(std::string_view node) {
  return replace_text(kFile, "</visual_scene>", std::format("{}</visual_scene>", node));
}

TEST_F(Collada, AppliesUnitsAxesAndMaterials) {
  directory_.write_file("a b.png", encode_solid_png({9, 8, 7, 255}));
  const Scene scene = load_bytes(kFile);
  EXPECT_EQ(scene.objects.at(0).name, "left.001");
  EXPECT_EQ(get_corner_position(scene, 0, 2), (Vec3{0, 3, -2}));
  EXPECT_EQ(scene.materials.at(scene.parts.at(0).material).roughness, 0.5F);
  EXPECT_TRUE(scene.materials.at(scene.parts.at(1).material).is_default);
  EXPECT_EQ(get_rgba8(scene.images.at(0).decode(), 0, 0)[0], 9);
}

TEST_F(Collada, ReadsTheImagesOfBothVersions) {
  const std::string png = encode_solid_png({9, 8, 7, 255});
  directory_.write_file("b.png", png);
  std::string hex;
  for (const unsigned char byte : png) hex += std::format("{:02X} ", byte);
  const auto decode_red = [&](std::string_view version, const std::string& image) {
    const std::string text =
        replace_text(replace_text(kFile, "1.4.1", version), "<init_from>a%20b.png</init_from>", image);
    return get_rgba8(load_bytes(text).images.at(0).decode(), 0, 0)[0];
  };
  EXPECT_EQ(decode_red("1.4.1", "<data>" + hex + "</data>"), 9);
  EXPECT_EQ(decode_red("1.5.0", "<init_from><hex>" + hex + "</hex></init_from>"), 9);
  EXPECT_EQ(decode_red("1.5.0", "<init_from><ref>b.png</ref></init_from>"), 9);
}

TEST_F(Collada, TexturesUseTheUvSetThatTheInstanceBinds) {
  std::string text = replace_text(kFile, "<p>", R"(<input semantic="TEXCOORD" source="#points" offset="0" set="1"/>
      <input semantic="TEXCOORD" source="#points" offset="0" set="2"/><p>)");
  text = replace_text(text, R"(texcoord="UV")", R"(texcoord="CHANNEL7")");
  for (const int set : {1, 2}) {
    const std::string binding =
        std::format(R"(target="#m"><bind_vertex_input semantic="CHANNEL7" input_set="{}"/></instance_material>)", set);
    const Scene scene = load_bytes(replace_text(text, R"(target="#m"/>)", binding));
    EXPECT_EQ(scene.materials.at(0).base_color_texture.value().uv_set, set - 1);
  }
}

TEST_F(Collada, AnUndefinedMaterialIsReported) {
  const Scene scene = load_bytes(replace_text(kFile, R"(target="#m")", R"(target="#absent")"));
  EXPECT_TRUE(scene.materials.at(scene.parts.at(0).material).is_default);
  EXPECT_THAT(scene.warnings, ::testing::ElementsAre(HasSubstr("#absent")));
}

TEST_F(Collada, ASkinReplacesTheNodeTransformExceptInFilesFromBlender) {
  const std::string controllers = R"(<library_controllers><controller id="skin"><skin source="#mesh">
    <bind_shape_matrix>1 0 0 2 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>
    <source id="j"><Name_array id="ja" count="1">joint</Name_array>
      <technique_common><accessor source="#ja" count="1"><param name="JOINT"/></accessor></technique_common></source>
    <source id="b"><float_array id="ba" count="16">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</float_array>
      <technique_common><accessor source="#ba" count="1" stride="16"/></technique_common></source>
    <joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#b"/></joints>
    <vertex_weights count="4"><input semantic="JOINT" source="#j" offset="0"/>
      <input semantic="WEIGHT" source="#b" offset="1"/><vcount>1 1 1 1</vcount><v>0 0 0 0 0 0 0 0</v></vertex_weights>
    </skin></controller></library_controllers><library_visual_scenes>)";
  const std::string text = replace_text(add_node(R"(<node id="joint" type="JOINT"><translate>4 0 0</translate></node>
    <node><translate>8 0 0</translate><instance_controller url="#skin"/></node>)"),
                                        "<library_visual_scenes>", controllers);
  EXPECT_EQ(get_corner_position(load_bytes(text), 2, 0), (Vec3{3, 0, 0}));
  const std::string_view asset = "<asset><contributor><authoring_tool>Blender 3.4</authoring_tool></contributor>";
  EXPECT_EQ(get_corner_position(load_bytes(replace_text(text, "<asset>", asset)), 2, 0), (Vec3{7, 0, 0}));
}

TEST_F(Collada, AnInstanceWithOtherMaterialsKeepsItsVertices) {
  const Scene scene = load_bytes(add_node(R"(<node><instance_geometry url="#mesh"><bind_material><technique_common>
      <instance_material symbol="a" target="#m"/><instance_material symbol="b" target="#m"/>
      </technique_common></bind_material></instance_geometry></node>)"));
  EXPECT_EQ(get_corner_position(scene, 3, 0), (Vec3{4, 4, -4}));
  EXPECT_EQ(scene.materials.at(scene.parts.at(3).material).name, "paint");
}

TEST_F(Collada, TruncatedOrCorruptFilesAreErrors) {
  expect_truncation_errors(kFile, kFile.size(), 53);
  EXPECT_THAT(get_load_error(replace_text(kFile, "count=\"4\"", "count=\"5\"")), HasSubstr("reads 15 values"));
  EXPECT_THAT(get_load_error(replace_text(kFile, "3 2 1", "4 2 1")), HasSubstr("corrupt"));
  EXPECT_THAT(get_load_error(replace_text(kFile, "3 2 1", "3 2")), HasSubstr("corrupt"));
  EXPECT_THAT(get_load_error(add_node(R"(<node><instance_geometry url="b.dae#a"/></node>)")), HasSubstr("b.dae#a"));
}

TEST_F(Collada, TheHelperContainsCrashesAndHugeAllocations) {
  EXPECT_THAT(get_load_error(add_node(R"(<node id="a"><instance_node url="#a"/></node>)")), HasSubstr("corrupt"));
  EXPECT_THAT(get_load_error(replace_text(kFile, "count=\"12\"", "count=\"2000000000\"")), HasSubstr("corrupt"));
}

}  // namespace
}  // namespace texkiln::test
