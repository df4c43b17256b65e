#include <nlohmann/json.hpp>

#include "model_fixture.h"
#include "support/subprocess.h"

namespace texkiln::test {
namespace {

using nlohmann::json;

/// In half metres. The triangle's node is at x = 2. Its second vertex follows a bone at (2, 0, 0) whose rotation about
/// z goes from 0 to 90 degrees in one second, its third is half on that bone and half on a fixed one, and its first has
/// no weight. The pre-rotation of the bone cancels its post-rotation, which FBX inverts.
const std::string kSkinnedFbx = R"(; FBX 7.4.0 project file
FBXHeaderExtension: {
  FBXVersion: 7400
}
GlobalSettings: {
  Properties70: {
    P: "UnitScaleFactor", "double", "Number", "",50
  }
}
Objects: {
  Geometry: 1, "Geometry::", "Mesh" {
    Vertices: *9 { a: -8,0,0,4,0,0,0,4,0 }
    PolygonVertexIndex: *3 { a: 0,1,-3 }
  }
  Model: 2, "Model::body", "Mesh" {
    Properties70: {
      P: "Lcl Translation", "Lcl Translation", "", "A",2,0,0
    }
  }
  Model: 3, "Model::arm", "LimbNode" {
    Properties70: {
      P: "Lcl Translation", "Lcl Translation", "", "A",2,0,0
      P: "PreRotation", "Vector3D", "Vector", "",0,0,30
      P: "PostRotation", "Vector3D", "Vector", "",0,0,30
    }
  }
  Model: 4, "Model::hip", "LimbNode" {
    Version: 232
  }
  Deformer: 5, "Deformer::", "Skin" {
    Version: 101
  }
  Deformer: 6, "SubDeformer::", "Cluster" {
    Indexes: *2 { a: 1,2 }
    Weights: *2 { a: 1,0.5 }
    Transform: *16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }
    TransformLink: *16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,2,0,0,1 }
  }
  Deformer: 7, "SubDeformer::", "Cluster" {
    Indexes: *1 { a: 2 }
    Weights: *1 { a: 0.5 }
    Transform: *16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,2,0,0,1 }
    TransformLink: *16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }
  }
  AnimationStack: 8, "AnimStack::wave", "" {
  }
  AnimationLayer: 9, "AnimLayer::", "" {
  }
  AnimationCurveNode: 10, "AnimCurveNode::R", "" {
  }
  AnimationCurve: 11, "AnimCurve::", "" {
    KeyTime: *2 { a: 0,46186158000 }
    KeyValueFloat: *2 { a: 0,90 }
  }
}
Connections: {
  C: "OO",2,0
  C: "OO",4,0
  C: "OO",3,4
  C: "OO",1,2
  C: "OO",5,1
  C: "OO",6,5
  C: "OO",7,5
  C: "OO",3,6
  C: "OO",4,7
  C: "OO",9,8
  C: "OO",10,9
  C: "OP",10,3, "Lcl Rotation"
  C: "OP",11,10, "d|Z"
})";

std::string make_collada_source(std::string_view id, std::string_view values, int count, int stride = 1) {
  return std::format(
      R"(<source id="{0}"><float_array id="{0}a" count="{1}">{2}</float_array><technique_common>
    <accessor source="#{0}a" count="{3}" stride="{4}">{5}</accessor></technique_common></source>)",
      id, count * stride, values, count, stride,
      stride == 3 ? R"(<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>)"
                  : R"(<param name="X" type="float"/>)");
}

std::string make_collada_animation(const std::string& id, std::string_view target, std::string_view values) {
  return std::format(R"(<animation>{1}{2}<sampler id="{0}"><input semantic="INPUT" source="#{0}t"/>
    <input semantic="OUTPUT" source="#{0}v"/></sampler><channel source="#{0}" target="{3}"/></animation>)",
                     id, make_collada_source(id + "t", "0 1", 2), make_collada_source(id + "v", values, 2), target);
}

/// Z-up. In one second, two animations take the node "arm" from x = 1 to 3, and from 90 to 180 degrees about z.
/// `instance` may use the triangle "#mesh", or its skin "#skin", which was bound with "arm" at the origin.
std::string make_collada(std::string_view instance, std::string_view arm_instance) {
  return std::format(
      R"(<COLLADA version="1.4.1"><asset><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="mesh"><mesh>{}
  <vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>
  <triangles count="1"><input semantic="VERTEX" source="#vertices" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_controllers><controller id="skin"><skin source="#mesh">
  <source id="j"><Name_array id="ja" count="2">arm hip</Name_array>
    <technique_common><accessor source="#ja" count="2"><param name="JOINT"/></accessor></technique_common></source>{}{}
  <joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#b"/></joints>
  <vertex_weights count="3"><input semantic="JOINT" source="#j" offset="0"/><input semantic="WEIGHT" source="#w" offset="1"/>
    <vcount>1 1 2</vcount><v>0 0 0 0 0 1 1 1</v></vertex_weights></skin></controller></library_controllers>
<library_animations>{}{}</library_animations>
<library_visual_scenes><visual_scene id="scene"><node id="hip" type="JOINT"/><node id="body">{}</node>
  <node id="arm" type="JOINT"><translate sid="t">1 0 0</translate><rotate sid="r">0 0 1 90</rotate>{}</node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#scene"/></scene></COLLADA>)",
      make_collada_source("points", "0 0 0 2 0 0 0 4 6", 3, 3),
      make_collada_source("b", "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1", 2, 16),
      make_collada_source("w", "1 0.5", 2), make_collada_animation("move", "arm/t.X", "1 3"),
      make_collada_animation("turn", "arm/r.ANGLE", "90 180"), instance, arm_instance);
}

MATCHER(IsNearPoint, "") { return length(to_double(std::get<0>(arg)) - to_double(std::get<1>(arg))) < 1e-4; }

/// The parameter is whether the command is `optimize`, rather than an export.
class RigExport : public testing::TestWithParam<bool> {
 protected:
  /// Checks the triangle's corners in the last frame of the result's animation, which must be at one second.
  void expect_last_frame(const std::string& name, const std::string& text, const std::vector<Vec3>& expected) {
    const std::string model = directory_.write_file(name, text), output = directory_ / "out.gltf";
    const CommandResult result = GetParam()
                                     ? run_texkiln({"optimize", model, "--size", "16", "-o", output, "--strict"})
                                     : run_texkiln({"bake", model, "--size", "16", "--export", output, "--strict"});
    ASSERT_EQ(result.status, 0) << result.err;
    json root = json::parse(read_bytes(output));
    const std::string buffer = read_bytes(directory_ / root["buffers"][0]["uri"].get<std::string>());
    const auto read_last_element = [&](int index, std::size_t component_count) {
      const json& view = root["bufferViews"][root["accessors"][index]["bufferView"].get<int>()];
      std::vector<float> values(component_count);
      const std::size_t end = view.value("byteOffset", 0U) + view["byteLength"].get<std::size_t>();
      std::memcpy(values.data(), &buffer[end - 4 * component_count], 4 * component_count);
      return values;
    };
    ASSERT_EQ(root["animations"].size(), 1U);
    float duration = 0;
    for (const json& channel : root["animations"][0]["channels"]) {
      const json& sampler = root["animations"][0]["samplers"][channel["sampler"].get<int>()];
      const std::string path = channel["target"]["path"];
      duration = std::max(duration, read_last_element(sampler["input"], 1)[0]);
      root["nodes"][channel["target"]["node"].get<int>()][path] =
          read_last_element(sampler["output"], path == "rotation" ? 4 : 3);
    }
    EXPECT_NEAR(duration, 1, 1e-6);
    EXPECT_THAT(load_model(directory_.write_file("posed.gltf", root.dump())).mesh.positions,
                testing::UnorderedPointwise(IsNearPoint(), expected));
  }

  TempDirectory directory_;
};

TEST_P(RigExport, FbxSkinFollowsItsBones) {
  expect_last_frame("m.fbx", kSkinnedFbx, {{-3, 0, 0}, {1, 2, 0}, {0, 1, 0}});
}

TEST_P(RigExport, FbxNodeTurnsAboutItsPivot) {
  std::string text = replace_text(kSkinnedFbx, R"(C: "OO",5,1)", "");
  text = replace_text(text, R"("OP",10,3)", R"("OP",10,2)");
  text = replace_text(text, R"("A",2,0,0)", "\"A\",2,0,0\nP: \"RotationPivot\", \"Vector3D\", \"Vector\", \"\",4,0,0");
  expect_last_frame("m.fbx", text, {{3, -6, 0}, {3, 0, 0}, {1, -2, 0}});
}

TEST_P(RigExport, ColladaAnimationsOfOneNodePlayTogether) {
  expect_last_frame("m.dae", make_collada("", R"(<instance_geometry url="#mesh"/>)"),
                    {{3, 0, 0}, {1, 0, 0}, {3, 6, 4}});
}

TEST_P(RigExport, ColladaSkinThatIsLoadedInAnotherPoseKeepsItsBindPose) {
  expect_last_frame("m.dae", make_collada(R"(<instance_controller url="#skin"/>)", ""),
                    {{3, 0, 0}, {1, 0, 0}, {1.5F, 6, 0}});
}

INSTANTIATE_TEST_SUITE_P(Commands, RigExport, testing::Bool());

TEST(RigErrors, CorruptKeysLeaveAStaticModel) {
  const TempDirectory directory;
  const std::string text =
      replace_text(replace_text(kSkinnedFbx, "a: 0,90", "a: 0,1e60"), "Lcl Rotation", "Lcl Translation");
  const CommandResult result =
      run_texkiln({"optimize", directory.write_file("m.fbx", text), "-o", directory / "out.glb"});
  EXPECT_THAT(result.err, testing::HasSubstr("skins and animations are omitted"));
  EXPECT_EQ(load_model(directory / "out.glb").mesh.triangles.size(), 1U);
}

}  // namespace
}  // namespace texkiln::test
