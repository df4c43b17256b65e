#include "bake/export_files.h"

#include <algorithm>

#include "bake/export_lights.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

void require_condition(bool condition, const char* message) {
  if (!condition) throw InputError(message);
}

}  // namespace

bool is_export_directory(const BakeJob& job) {
  return !job.export_to.empty() && !job.export_to.has_extension() &&
         (job.models.size() > 1 || !job.export_to.has_filename() || std::filesystem::is_directory(job.export_to));
}

void prepare_export(BakeJob& job) {
  std::vector<std::string>& maps = job.settings.maps;
  const auto has_map = [&](const char* map) { return std::ranges::contains(maps, map); };
  require_condition(!job.directional || has_map("light"), "--directional needs --map light.");
  if (job.directional) maps.emplace_back("light-direction");
  require_condition(job.vertex_light.empty() || (has_map("light") && !job.export_to.empty()),
                    "--vertex-light needs --map light and --export.");
  require_condition(job.vertex_light.empty() || !job.settings.ray_files.high,
                    "--vertex-light cannot be combined with --high.");
  if (job.export_to.empty())
    return require_condition(!job.exporting.unlit && !job.exporting.copy_outside_images,
                             "--unlit and --copy-outside-images need --export.");
  if (!is_export_directory(job)) {
    require_condition(job.export_to.has_extension(),
                      "--export must be named .glb or .gltf, or end in / for a directory.");
    check_export_path(job.export_to);
    require_condition(job.models.size() == 1,
                      "--export names one file, but there are several models. Give it a directory.");
  }
  require_condition(job.settings.bake.atlas.outside != Outside::kUdim,
                    "glTF has no UDIM tiles. Use --unwrap with --density for more pages.");
  // The export carries the normals that are generated, and a hard edge without a UV cut would show as a line.
  if (job.settings.ray_files.high && job.settings.normals.mode == NormalOptions::Mode::kAuto)
    job.settings.normals.crease_degrees = 180;
  BakeOptions& options = job.settings.bake;
  // With --over, texels beyond the margin keep their previous value.
  if (!job.keeps_margin && options.margin == BakeOptions().margin && options.background == Vec4{} && job.over.empty()) {
    options.margin = kFullMargin;
  }
  require_condition(!has_map("light") || job.settings.light_encoding == LightEncoding::kLinear,
                    "an export has a light encoding of its own. Omit --encoding or --export.");
  if (!job.exporting.unlit) return;
  require_condition(has_map("light"), "--unlit needs --map light.");
  job.exporting.chooses_exposure &=
      options.light.exposure == 0 && !std::ranges::contains(job.given, "--exposure", &GivenOption::name);
  for (const char* map : {"basecolor", "emissive"}) {
    if (!has_map(map)) maps.emplace_back(map);
  }
}

ExportedModel export_bake(const BakeJob& job, const ModelJob& model_job, std::span<const std::string> images,
                          const ModelReport& report) {
  const Scene& scene = model_job.model.scene;
  std::vector<ExportImage> export_images;
  for (std::size_t k = 0; k < images.size(); ++k) {
    const TextureSet& set = model_job.get_texture_set(model_job.sources[k]);
    export_images.push_back({report.outputs[k].map, images[k], set.uv_set, set.parts,
                             model_job.get_page(model_job.sources[k]).canvas.repeat,
                             model_job.model.options.directx_normals,
                             job.settings.depth.value_or(Depth::kUint8) != Depth::kUint8});
  }
  ExportOptions options = job.exporting;
  options.lights = list_baked_lights(model_job.model);
  return export_model(
      report.model, scene, [&](int uv_set) { return compute_corner_tangents(scene, uv_set); }, export_images,
      job.export_to, options, job.settings.compute, model_job.inputs);
}

}  // namespace texkiln
