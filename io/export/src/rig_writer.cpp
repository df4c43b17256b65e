#include "rig_writer.h"

#include <ranges>

#include "accessor_writer.h"
#include "base/text.h"

namespace texkiln::exporter {
namespace {

/// Indexed by PoseComponent.
constexpr std::array kPropertyNames = {"translation", "rotation", "scale"};

/// Adds an accessor that is no vertex attribute.
int add_floats(const std::vector<float>& values, const char* type, std::size_t count, GltfAsset& asset,
               Json accessor = Json::object()) {
  accessor.update({{"componentType", TINYGLTF_COMPONENT_TYPE_FLOAT}, {"type", type}, {"count", count}});
  return asset.add_accessor(std::move(accessor), to_bytes(values), Json::object());
}

Json make_skin_json(const std::vector<Joint>& joints, GltfAsset& asset) {
  Json skin;
  std::vector<float> matrices;
  for (const Joint& joint : joints) {
    skin["joints"].push_back(joint.node);
    // glTF requires the last row to be exactly that of the identity.
    for (int i = 0; i < 16; ++i)
      matrices.push_back(static_cast<float>((i % 4 == 3 ? Matrix{} : joint.joint_from_bind).values[i]));
  }
  skin["inverseBindMatrices"] = add_floats(matrices, "MAT4", joints.size(), asset);
  return skin;
}

Json make_animation_json(const Animation& animation, GltfAsset& asset) {
  Json json = {{"name", animation.name}};
  for (const auto& [node, component, times, values] : animation.channels) {
    const Json bounds = {{"min", {times.front()}}, {"max", {times.back()}}};
    json["channels"].push_back(
        {{"sampler", json["samplers"].size()}, {"target", {{"node", node}, {"path", kPropertyNames[component]}}}});
    json["samplers"].push_back(
        {{"input", add_floats(times, "SCALAR", times.size(), asset, bounds)},
         {"output", add_floats(values, component == kRotation ? "VEC4" : "VEC3", times.size(), asset)}});
  }
  return json;
}

}  // namespace

void write_rig(const Rig& rig, GltfAsset& asset) {
  for (const RigNode& node : rig.nodes) {
    Json json = {{"name", node.name}};
    for (const auto& [name, value] : std::views::zip(kPropertyNames, node.pose)) json[name] = value;
    const int index =
        node.parent < 0 ? add_root_node(std::move(json), asset) : asset.add_element("nodes", std::move(json));
    if (node.parent >= 0) asset.root["nodes"][node.parent]["children"].push_back(index);
  }
  for (const std::vector<Joint>& skin : rig.skins) asset.add_element("skins", make_skin_json(skin, asset));
  for (const Animation& animation : rig.animations)
    asset.add_element("animations", make_animation_json(animation, asset));
  for (const std::string& text : rig.warnings) asset.add_warning(text);
}

int add_root_node(Json node, GltfAsset& asset) {
  const int index = asset.add_element("nodes", std::move(node));
  if (asset.get_count("scenes") > 0) asset.root["scenes"][asset.root.value("scene", 0)]["nodes"].push_back(index);
  return index;
}

void add_joint_weights(std::span<const JointWeights> vertices, std::size_t set, Json& primitive, GltfAsset& asset) {
  const auto gather_member = [&](auto member) {
    return vertices | std::views::transform(member) | std::ranges::to<std::vector>();
  };
  primitive["attributes"][format_text("JOINTS_{}", set)] =
      add_attribute(asset, to_bytes(gather_member(&JointWeights::joints)), {TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT, 4});
  primitive["attributes"][format_text("WEIGHTS_{}", set)] =
      add_float_attribute(asset, gather_member(&JointWeights::weights));
}

}  // namespace texkiln::exporter
