#include "bake/presets.h"

#include <algorithm>
#include <map>

#include "texkiln/error.h"

namespace texkiln {
namespace {

using LabelTable = std::map<std::string, std::string>;

LabelTable list_labels(Preset preset) {
  switch (preset) {
    case Preset::kGltf: return {{"basecolor", "baseColor"}, {"orm", "occlusionRoughnessMetallic"}, {"ao", "occlusion"}};
    case Preset::kUnity:
      return {{"basecolor", "BaseMap"},
              {"normal", "Normal"},
              {"mask-map", "MaskMap"},
              {"emissive", "Emission"},
              {"ao", "Occlusion"}};
    case Preset::kUnreal:
      return {{"basecolor", "BC"}, {"normal", "N"}, {"orm", "ORM"}, {"emissive", "E"}, {"ao", "AO"}};
    default: return {{"basecolor", "albedo"}, {"emissive", "emission"}};
  }
}

/// Lists the shader outputs that the job bakes, or that its packed image must hold instead of the material's values.
void list_shader_outputs(BakeSettings& settings) {
  InputFiles inputs;
  std::vector<std::filesystem::path> files;
  const std::shared_ptr<const ShaderMaps> shader = open_shader(settings.shader, inputs, files);
  if (!shader) return;
  std::vector<std::string> names;
  for (const Map* map : resolve_maps(settings, shader.get())) names.push_back(map->name);
  for (const char* map : {"ao", "roughness", "metallic"}) {
    if (shader->find(map) != nullptr && std::ranges::contains(names, "orm")) names.emplace_back(map);
  }
  settings.maps = std::move(names);
}

/// Replaces the requested occlusion, roughness and metallic maps by the engine's one image of them.
void pack_material_maps(BakeJob& job) {
  std::vector<std::string>& maps = job.settings.maps;
  const auto has_map = [&](const char* map) { return std::ranges::contains(maps, map); };
  if (!has_map("orm") && !has_map("roughness") && !has_map("metallic")) return;
  const auto choose_source = [&](const char* map, const char* fallback) {
    return std::string(has_map(map) ? map : fallback);
  };
  const std::string occlusion = choose_source("ao", "orm.r"), roughness = choose_source("roughness", "orm.g"),
                    metallic = choose_source("metallic", "orm.b");
  if (job.preset == Preset::kUnity) {
    // Blue is HDRP's detail mask.
    job.settings.packs.push_back({"mask-map", {metallic, occlusion, "1", "1-" + roughness}});
    if (!job.export_to.empty()) return;  // glTF has no slot for it, and needs the maps themselves.
  } else if (has_map("ao") || has_map("roughness") || has_map("metallic")) {
    job.settings.packs.push_back({"orm", {occlusion, roughness, metallic}});
  } else {
    return;
  }
  for (const char* map : {"orm", "ao", "roughness", "metallic"}) std::erase(maps, map);
}

}  // namespace

void apply_preset(BakeJob& job) {
  if (!job.preset) return;
  BakeSettings& settings = job.settings;
  const bool is_unreal = job.preset == Preset::kUnreal;
  if (settings.bake.directx_normals && !is_unreal)
    throw InputError("--directx contradicts this --preset, whose normal maps are green up. Omit one of them.");
  settings.bake.directx_normals = is_unreal;
  if (is_unreal && !job.name_template) job.name_template = "T_{model}_{set}_{map}.{udim}";
  if (settings.maps.empty() && settings.packs.empty() && settings.shader.path.empty())
    settings.maps = {"basecolor", "normal", "orm", "emissive"};
  list_shader_outputs(settings);
  pack_material_maps(job);
}

std::string get_map_label(std::optional<Preset> preset, const std::string& map) {
  const LabelTable labels = preset ? list_labels(*preset) : LabelTable();
  return labels.contains(map) ? labels.at(map) : map;
}

}  // namespace texkiln
