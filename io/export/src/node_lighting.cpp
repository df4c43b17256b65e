#include "node_lighting.h"

#include "gltf/lighting_extension.h"
#include "rig_writer.h"

namespace texkiln::exporter {
namespace {

using gltf::kLightingExtension;
constexpr const char* kPunctual = "KHR_lights_punctual";

/// Removes what `edit` leaves empty.
void edit_extensions(Json& node, const std::function<void(Json& extensions, Json& lighting)>& edit) {
  Json& extensions = node.emplace("extensions", Json::object()).first.value();
  edit(extensions, extensions.emplace(kLightingExtension, Json::object()).first.value());
  if (extensions[kLightingExtension].empty()) extensions.erase(kLightingExtension);
  if (extensions.empty()) node.erase("extensions");
}

Json make_light_json(const SceneLight& light) {
  const auto [r, g, b] = light.intensity;
  const float intensity = std::max({r, g, b, 0x1p-100F});
  Json json = {{"type", std::array{"directional", "point", "spot"}[std::to_underlying(light.kind)]},
               {"color", {r / intensity, g / intensity, b / intensity}},
               {"intensity", intensity}};
  if (light.range && light.kind != SceneLight::Kind::kSun) json["range"] = *light.range;
  if (light.kind == SceneLight::Kind::kSpot)
    json["spot"] = {{"innerConeAngle", light.inner_cone}, {"outerConeAngle", light.outer_cone}};
  return json;
}

int add_light_node(const SceneLight& light, GltfAsset& asset) {
  Json& definitions = asset.root["extensions"][kPunctual]["lights"];
  definitions.push_back(make_light_json(light));
  const Double3 position = to_double(light.position) + to_double(light.position_residual);
  // The shortest rotation from -Z, along which a light shines. Its half-way vector gives the quaternion.
  const Double3 half_way = normalize(normalize(to_double(light.direction)) + Double3{0, 0, -1});
  return add_root_node(
      {{"name", light.name},
       {"translation", {position.x, position.y, position.z}},
       {"rotation", half_way == Double3{} ? Json{1, 0, 0, 0} : Json{half_way.y, -half_way.x, 0, -half_way.z}},
       {"extensions", {{kPunctual, {{"light", definitions.size() - 1}}}, {kLightingExtension, {{"added", true}}}}}},
      asset);
}

}  // namespace

void write_lights(std::span<const SceneLight> lights, std::span<const SceneLight> source_lights, bool has_baked_light,
                  GltfAsset& asset) {
  for (const SceneLight& source : source_lights) {
    if (!source.is_added || std::ranges::contains(lights, source.node, &SceneLight::node)) continue;
    edit_extensions(asset.root["nodes"][source.node], [](Json& extensions, Json& lighting) {
      extensions.erase(kPunctual);
      lighting.clear();
    });
  }
  for (const SceneLight& light : lights) {
    const bool is_shown = light.mode != LightMode::kBaked || (!has_baked_light && light.is_shown);
    if (light.node < 0 && !is_shown) continue;
    const int node = light.node < 0 ? add_light_node(light, asset) : light.node;
    edit_extensions(asset.root["nodes"][node], [&](Json& extensions, Json& lighting) {
      const Json index = (extensions.contains(kPunctual) ? extensions[kPunctual] : lighting).at("light");
      extensions.erase(kPunctual);
      for (const char* key : {"light", "maskChannel"}) lighting.erase(key);
      (is_shown ? extensions[kPunctual] : lighting)["light"] = index;
      lighting["mode"] = name(light.mode);
      if (is_shown && light.mask_channel >= 0) lighting["maskChannel"] = light.mask_channel;
    });
  }
}

void write_atlas_rect(const std::optional<AtlasRect>& rect, Json& node) {
  if (!rect && !has_json_path(node, std::string("/extensions/") + kLightingExtension)) return;
  edit_extensions(node, [&](Json& /*extensions*/, Json& lighting) {
    lighting.erase("atlasRect");
    if (!rect) return;
    lighting["atlasRect"] = {{"texCoord", rect->uv_set},
                             {"scale", {rect->scale.x, rect->scale.y}},
                             {"offset", {rect->offset.x, rect->offset.y}}};
  });
}

}  // namespace texkiln::exporter
