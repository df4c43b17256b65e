#include "bake/manifest.h"

#include "bake/export_lights.h"
#include "file/real_path.h"
#include "json.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

Json to_relative_path(const fs::path& path, const BakeJob& job) {
  return get_real_path(path).lexically_relative(get_real_path(job.manifest).parent_path()).generic_string();
}

Json list_images(const BakeJob& job, const ModelJob& model_job, const ModelReport& report) {
  Json images = Json::array();
  for (const auto& [output, source] : std::views::zip(report.outputs, model_job.sources)) {
    Json image = {{"map", output.map},
                  {"path", to_relative_path(output.path, job)},
                  {"uv", output.uv_set},
                  {"width", output.size.width},
                  {"height", output.size.height},
                  {"srgb", output.srgb}};
    if (model_job.get_map(source).semantic == MapSemantic::kLight)
      image["encoding"] = name(job.settings.light_encoding);
    if (output.compression != BlockFormat::kNone) image["compression"] = name(output.compression);
    if (output.udim) image["udim"] = *output.udim;
    images.push_back(std::move(image));
  }
  return images;
}

Json list_primitives(const ModelJob& model_job, const ModelReport& report) {
  const Scene& scene = model_job.model.scene;
  std::vector<std::vector<std::size_t>> images(scene.parts.size());
  for (std::size_t k = 0; k < model_job.sources.size(); ++k) {
    for (const std::uint32_t part : model_job.get_texture_set(model_job.sources[k]).parts) images[part].push_back(k);
  }
  Json primitives = Json::array();
  for (std::size_t k = 0; k < scene.parts.size(); ++k) {
    const Submesh& part = scene.parts[k];
    Json entry = {{"object", get_object_name(scene, part.object)},
                  {"material", get_material_name(scene, part.material)},
                  {"images", images[k]}};
    const ExportedPart* const exported = k < report.export_parts.size() ? &report.export_parts[k] : nullptr;
    if (exported != nullptr) entry.update({{"node", exported->node}, {"primitive", exported->primitive}});
    const AtlasRect rect =
        (exported != nullptr ? exported->atlas_rect : scene.objects[part.object].atlas_rect).value_or(AtlasRect{});
    entry.update({{"scale", {rect.scale.x, rect.scale.y}}, {"offset", {rect.offset.x, rect.offset.y}}});
    if (part.has_vertex_light && images[k].empty()) entry["vertex_light"] = true;
    primitives.push_back(std::move(entry));
  }
  return primitives;
}

}  // namespace

std::string make_manifest(const BakeJob& job, const ModelJob& model_job, const ModelReport& report) {
  Json lights = Json::array();
  for (const SceneLight& light : list_baked_lights(model_job.model)) {
    lights.push_back({{"name", light.name},
                      {"mode", name(light.mode)},
                      {"mask_channel", light.mask_channel < 0 ? Json() : Json(light.mask_channel)}});
  }
  return serialize_json({{"version", 1},
                         {"model", to_relative_path(job.export_to.empty() ? report.model : job.export_to, job)},
                         {"exposure", job.settings.bake.light.exposure},
                         {"images", list_images(job, model_job, report)},
                         {"primitives", list_primitives(model_job, report)},
                         {"lights", lights}}) +
         '\n';
}

}  // namespace texkiln
