// Runs the command on small glTF scenes of horizontal squares.
#pragma once

#include <nlohmann/json.hpp>

#include "support/gltf_file.h"
#include "support/subprocess.h"
#include "texkiln/image_file.h"

namespace texkiln::test {

using Json = nlohmann::json;
using Arguments = std::vector<std::string>;

class EngineTest : public testing::Test {
 protected:
  /// The model starts as one node, "floor": the square from -1 to 1 at y = 0, with two equal UV sets and no material.
  EngineTest() {
    const std::vector<float> uvs = {0, 1, 1, 1, 1, 0, 0, 0};
    model_.add_attribute<float>("POSITION", "VEC3", {-1, 0, 1, 1, 0, 1, 1, 0, -1, -1, 0, -1})
        .add_attribute("TEXCOORD_0", "VEC2", uvs)
        .add_attribute("TEXCOORD_1", "VEC2", uvs)
        .set_json(kPrimitive + "/indices", model_.add_accessor<std::uint16_t>("SCALAR", {0, 1, 2, 0, 2, 3}))
        .set_json("/nodes/0/name", R"("floor")")
        .erase_json("/scenes")
        .erase_json("/scene");
  }

  std::string get_path(const std::string& name) const { return model_.directory / name; }

  /// Appends a square with `material`, and returns its node's JSON pointer.
  std::string add_square(const std::string& material, double height) {
    const Json root = Json::parse(model_.to_json());
    Json mesh = root["meshes"][0];
    mesh["primitives"][0]["material"] = root.value("materials", Json::array()).size();
    model_.set_json("/materials/" + mesh["primitives"][0]["material"].dump(), material);
    model_.set_json("/meshes/" + std::to_string(root["meshes"].size()), mesh.dump());
    return add_node({{"mesh", root["meshes"].size()}, {"translation", {0, height, 0}}});
  }

  std::string add_node(const Json& node) {
    std::string pointer = "/nodes/" + std::to_string(Json::parse(model_.to_json())["nodes"].size());
    model_.set_json(pointer, node.dump());
    return pointer;
  }

  void set_material(const std::string& material) {
    model_.set_json("/materials/0", material).set_json(kPrimitive + "/material", 0);
  }

  void add_lamp(double candela) {
    model_.set_json("/extensions/KHR_lights_punctual/lights/0", Json{{"type", "point"}, {"intensity", candela}}.dump());
    add_node({{"name", "lamp"}, {"translation", {0, 1, 0}}, {"extensions", {{"KHR_lights_punctual", {{"light", 0}}}}}});
  }

  /// An argument that starts with '@' is a file in the test's directory. @model.glb is written first.
  CommandResult try_command(Arguments arguments) const {
    model_.directory.write_file("model.glb", model_.to_glb());
    for (std::string& argument : arguments) {
      if (argument.starts_with('@')) argument = get_path(argument.substr(1));
    }
    arguments.emplace_back("--json");
    return run_texkiln(arguments);
  }

  Json run_command(const Arguments& arguments) const {
    const CommandResult result = try_command(arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return Json::parse(result.out);
  }

  Json read_json(const std::string& name) const { return Json::parse(read_bytes(get_path(name))); }

  /// Bakes light into lit.gltf, and returns its JSON.
  Json export_light(Arguments options, const std::string& model = "@model.glb") const {
    options.insert(options.begin(), {"bake", model, "--map", "light", "--size", "64", "--export", "@lit.gltf"});
    run_command(options);
    return read_json("lit.gltf");
  }

  /// Returns the linear colour that is seen straight down at (x, z).
  Vec4 view_point(const std::string& model, Arguments options = {}, double x = 0, double z = 0) const {
    const auto format_point = [&](const char* y) { return std::to_string(x) + y + std::to_string(z); };
    options.insert(options.begin(), {"view", model, "--eye=" + format_point(",9,"), "--look-at=" + format_point(",0,"),
                                     "--fov", "0.01", "--size", "1", "-o", "@view.exr"});
    run_command(options);
    return read_image(get_path("view.exr"), kMaxTextureTexels, ImageRole::kColor).texel(0, 0);
  }

  GltfFile model_;
};

}  // namespace texkiln::test
