#include "bake/export_lights.h"

#include <algorithm>
#include <ranges>

#include "texkiln/error.h"

namespace texkiln {
namespace {

bool has_map(const BakeOptions& options, std::string_view name) {
  return std::ranges::contains(options.maps, &find_map(name), &MapRequest::map);
}

/// Returns the UV set into which each submesh gets `map`, or -1.
std::vector<int> list_baked_uv_sets(const ModelJob& model_job, std::string_view map) {
  std::vector<int> uv_sets(model_job.model.scene.parts.size(), -1);
  for (const BakePass& pass : model_job.passes) {
    if (!has_map(pass.options, map)) continue;
    for (const TextureSet& set : pass.plan.atlas.sets) {
      for (const std::uint32_t part : set.parts) uv_sets[part] = set.uv_set;
    }
  }
  return uv_sets;
}

void check_live_lights(const BakeJob& job, const OpenModel& model) {
  const std::vector<SceneLight> lights = list_lights(model.scene, model.options);
  const auto live =
      std::ranges::find_if(lights, [](const SceneLight& light) { return light.mode != LightMode::kBaked; });
  if (live == lights.end() || !has_map(model.options, "light")) return;
  if (job.exporting.unlit) {
    throw InputError(
        "{}: light \"{}\" is {}, but no live light reaches an unlit material. Omit --unlit, or give --light-mode "
        "'*=baked'.",
        model.scene.name, live->name, name(live->mode));
  }
  if (model.options.light.exposure != 0) {
    throw InputError(
        "{}: --exposure would scale the lightmap but not the live light \"{}\". Omit it: an export keeps the whole "
        "range.",
        model.scene.name, live->name);
  }
}

void check_retained_light(const ModelJob& model_job) {
  const Scene& scene = model_job.model.scene;
  const bool bakes_masks = has_map(model_job.model.options, "shadow-mask");
  const std::vector<SceneLight> lights = list_baked_lights(model_job.model);
  const auto changed = std::ranges::find_if(lights, [&](const SceneLight& light) {
    const auto stored = std::ranges::find_if(scene.lights, [&](const SceneLight& other) {
      return light.node >= 0 ? other.node == light.node : other.is_added && other.name == light.name;
    });
    return light.mode != (stored == scene.lights.end() ? LightMode::kBaked : stored->mode);
  });
  const std::vector<int> light_sets = list_baked_uv_sets(model_job, "light"),
                         mask_sets = list_baked_uv_sets(model_job, "shadow-mask");
  for (const auto& [index, part] : std::views::enumerate(scene.parts)) {
    const Material& material = scene.materials[part.material];
    if (light_sets[index] >= 0 || std::ranges::binary_search(model_job.vertex_lit_parts, index) ||
        !(material.lightmap || material.has_vertex_light))
      continue;
    if (changed != lights.end()) {
      throw InputError(
          "{}: light \"{}\" becomes {}, but \"{}\" would keep light that was baked otherwise. Bake light for all "
          "objects.",
          scene.name, changed->name, name(changed->mode), get_object_name(scene, part.object));
    }
    if (bakes_masks && material.lightmap && mask_sets[index] >= 0 &&
        mask_sets[index] != material.lightmap.tiles[0].uv_set) {
      throw InputError(
          "{}: the shadow mask of \"{}\" must use the UV set of its lightmap. Give --uv {}, or bake light too.",
          scene.name, get_object_name(scene, part.object), material.lightmap.tiles[0].uv_set);
    }
  }
}

}  // namespace

std::vector<SceneLight> list_baked_lights(const OpenModel& model) {
  std::vector<SceneLight> lights = list_lights(model.scene, model.options);
  if (has_map(model.options, "shadow-mask")) assign_mask_channels(lights);
  for (SceneLight& light : lights) {
    if (model.options.light.part == LightPart::kIndirect) light.mode = std::max(light.mode, LightMode::kIndirect);
  }
  return lights;
}

void add_dependent_light_maps(const BakeJob& job, OpenModel& model) {
  if (job.export_to.empty() || job.exporting.unlit || !has_map(model.options, "light")) return;
  for (const auto& [map, slot] :
       {std::pair{"light-direction", &Material::light_direction}, {"shadow-mask", &Material::shadow_mask}}) {
    const auto has_image = [slot](const Material& material) { return static_cast<bool>(material.*slot); };
    if (has_map(model.options, map) || std::ranges::none_of(model.scene.materials, has_image)) continue;
    model.options.maps.push_back({&find_map(map)});
    model.formats.push_back(FileFormat::kPng);
  }
}

void check_export_lights(const BakeJob& job, const ModelJob& model_job) {
  const OpenModel& model = model_job.model;
  if (job.export_to.empty() || !(has_map(model.options, "light") || has_map(model.options, "shadow-mask"))) return;
  check_live_lights(job, model);
  if (model.scene.has_baked_light) check_retained_light(model_job);
}

}  // namespace texkiln
