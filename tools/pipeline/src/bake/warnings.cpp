#include "bake/warnings.h"

#include <algorithm>
#include <limits>

#include "bake/output_depths.h"
#include "base/text.h"

namespace texkiln {

namespace {

/// Ray tracing rejects an invalid material that is known to be transparent, and treats any other as opaque.
void add_material_warnings(const Scene& scene, ModelReport& report) {
  const auto part = std::ranges::find_if(
      scene.parts, [&](const Submesh& candidate) { return !scene.materials[candidate.material].fault.empty(); });
  if (part == scene.parts.end()) return;
  report.warnings.push_back(scene.materials[part->material].fault + " Rays treat such a material as opaque.");
}

/// Position maps use absolute coordinates, whose float precision may be coarser than a texel.
void add_precision_warnings(const Scene& scene, const BakeOptions& options, ModelReport& report) {
  if (scene.origin == Vec3{}) return;
  const Bounds box = compute_bounds(scene.mesh);
  const double distance = length(to_double(scene.origin));
  const double step = distance * std::numeric_limits<float>::epsilon();
  if (step * std::max(options.size.width, options.size.height) < length(to_double(box.max) - to_double(box.min)))
    return;
  const bool has_distant_vertices = std::ranges::any_of(scene.objects, [&](const auto& object) {
    return 2 * length(transform_point(object.world_from_object, {}) - to_double(scene.origin)) > distance;
  });
  for (const auto& [map, depth] : options.maps) {
    if (map->needs(Map::kWorldPosition) || (map->needs(Map::kObjectPosition) && has_distant_vertices) ||
        (map->needs(Map::kBounds) && !is_integer(depth))) {
      report.warnings.push_back(format_text(
          "{}: {} uses float coordinates, which have steps of about {:.1g} at {:.3g} from the origin. Move the model.",
          scene.name, map->name, step, distance));
    }
  }
}

/// The format of a promotable map depends on its values, so a previous bake may have used the other format.
void add_stale_file_warnings(const BakeJob& job, const ModelJob& model_job, ModelReport& report) {
  for (std::size_t k = 0; k < report.outputs.size(); ++k) {
    const OutputSource& source = model_job.sources[k];
    if (job.settings.format || !is_promotable(job, model_job, model_job.get_map(source))) continue;
    const std::filesystem::path& path = report.outputs[k].path;
    const FileFormat other_format = source.format == FileFormat::kPng ? FileFormat::kExr : FileFormat::kPng;
    const auto other_path = std::filesystem::path(path).replace_extension(get_extension(other_format));
    std::error_code ignored;
    if (!std::filesystem::exists(other_path, ignored) || model_job.inputs->contains_file(other_path)) continue;
    report.warnings.push_back(
        format_text("{}: stale output of a previous bake, superseded by {}.", other_path.string(), path.string()));
  }
}

}  // namespace

void add_plan_warnings(const BakeJob& job, const ModelJob& model_job, ModelReport& report) {
  const OpenModel& model = model_job.model;
  const Scene& scene = model.scene;
  std::vector<std::string>& warnings = report.warnings;
  warnings.append_range(scene.warnings);
  add_precision_warnings(scene, model.options, report);
  for (const auto& occluder : model.options.rays.occluders) warnings.append_range(occluder->warnings);
  if (model.options.high.scene) warnings.append_range(model.options.high.scene->warnings);
  if (std::ranges::any_of(model.options.maps,
                          [](const MapRequest& request) { return request.map->needs(Map::kRays); })) {
    add_material_warnings(model.options.high.scene ? *model.options.high.scene : scene, report);
    for (const auto& occluder : model.options.rays.occluders) add_material_warnings(*occluder, report);
  }
  if (job.shard && !job.manifest.empty())
    warnings.emplace_back("a shard writes no manifest. Give --manifest to merge.");
  if (report.unwrapped) warnings.append_range(report.unwrapped->warnings);
  if (report.unwrapped && job.export_to.empty()) {
    warnings.push_back(scene.name + ": the images need the new UVs, which only --export saves.");
  }
  const std::vector<std::string> without_uvs =
      model_job.passes.empty() ? std::vector<std::string>()
                               : list_object_names(scene, model_job.passes[0].plan.atlas.parts_without_uvs);
  if (!without_uvs.empty()) {
    warnings.push_back(format_text("{}: faces without UVs are skipped, in \"{}\"{}.", scene.name, without_uvs[0],
                                   without_uvs.size() > 1 ? format_text(" and {} more", without_uvs.size() - 1) : ""));
  }
  for (const auto& [map, depth] : model.options.maps) {
    if (!is_integer(depth)) continue;
    const Scene& shaded_scene = model.options.shaded_scene(scene, *map);
    if (map->needs(Map::kBounds)) report.bounds = compute_world_bounds(shaded_scene);
  }
}

void add_texel_warnings(const BakeJob& job, const ModelJob& model_job, ModelReport& report) {
  if (std::filesystem::is_directory(job.output)) add_stale_file_warnings(job, model_job, report);
  const Coverage coverage = model_job.model.options.coverage;
  for (std::size_t k = 0; k < report.outputs.size(); ++k) {
    const OutputReport& output = report.outputs[k];
    const Map& map = model_job.get_map(model_job.sources[k]);
    const auto add_warning = [&](const std::string& text) {
      report.warnings.push_back(output.path.string() + ": " + text);
    };
    if (output.covered == 0 && model_job.sources[k].map == 0) {
      add_warning(
          format_text("no texel is covered. The UVs have no area, or lie outside the image{}.",
                      coverage == Coverage::kConservative ? "" : ", or the faces are too small for this --coverage"));
    }
    if (2 * output.missed > output.covered) {
      if (model_job.sources[k].map == 0)
        add_warning("most texels missed the high model. Check that the models are aligned, or set --reach.");
    } else if (2 * output.unfilled > output.covered && map.needs(Map::kRays)) {
      add_warning("most texels have no value: they are inside a solid. Check the face orientation.");
    }
    if (output.clipped > 0) {
      add_warning(format_text(
          "{} texels of {} are clipped, as {}.", output.clipped, output.map,
          map.pack ? "its encoding cannot represent them. Lower --exposure"
                   : format_text("depth {} cannot represent them. Use float EXR", name(output.format.depth))));
    }
    if (const std::optional<Texel> first = output.non_finite.first) {
      add_warning(format_text("{} texels were NaN and {} infinite; the first is ({}, {}).", output.non_finite.nan,
                              output.non_finite.infinite, first->x, first->y));
    }
  }
}

}  // namespace texkiln
