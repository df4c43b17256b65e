#include "texkiln/bake_files.h"

#include "bake/export_files.h"
#include "bake/incremental_cache.h"
#include "bake/manifest.h"
#include "bake/output_compression.h"
#include "bake/output_depths.h"
#include "bake/presets.h"
#include "bake/shard_set.h"
#include "bake/warnings.h"
#include "bake/write_pages.h"
#include "base/text.h"
#include "file/real_path.h"
#include "output_names.h"
#include "texkiln/bake_probes.h"
#include "texkiln/error.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

/// Returns whether images are written as separate files even if the export contains them.
bool writes_all_images(const BakeJob& job) { return !job.output.empty() || job.settings.bake.mips; }

void reserve_output(const OutputReport& output, OutputGuard& guard, ModelReport& report) {
  guard.reserve_output(output.path);
  for (const fs::path& level : output.levels) guard.reserve_output(level);
  std::error_code ignored;
  if (const fs::path next_level = make_mip_path(output.path, output.levels.size() + 1);
      fs::exists(next_level, ignored)) {
    report.warnings.push_back(next_level.string() +
                              ": this mip level, and any higher ones, are stale files from a previous bake.");
  }
}

void reserve_outputs(const BakeJob& job, const ModelJob& model_job, OutputGuard& guard, ModelReport& report) {
  for (std::size_t k = 0; k < model_job.base_images.size(); ++k) {
    std::error_code ignored;
    if (fs::equivalent(model_job.base_images[k], report.outputs[k].path, ignored))
      guard.allow_replacement(model_job.base_images[k]);
  }
  if (writes_all_images(job)) {
    for (const OutputReport& output : report.outputs) reserve_output(output, guard, report);
  }
  guard.reserve_output(job.manifest);
  if (job.export_to.empty()) return;
  if (job.models.size() == 1 && get_real_path(job.export_to) == get_real_path(report.model))
    guard.allow_replacement(report.model);
  guard.reserve_output(job.export_to);
}

/// `images` has the encoded bytes of each output. If `files` is null, only validates the paths.
void add_export(const BakeJob& job, const ModelJob& model_job, std::span<const std::string> images, OutputGuard& guard,
                StagedFiles* files, ModelReport& report) {
  Stopwatch stopwatch;
  ExportedModel exported = export_bake(job, model_job, images, report);
  std::vector<bool> is_embedded(images.size());
  for (const ExportedPart& part : exported.parts) {
    for (const ExportedTexture& texture : part.textures)
      is_embedded[texture.source] = is_embedded[texture.source] || !texture.slot.empty();
  }
  if (std::ranges::count(is_embedded, true) == 0 && job.vertex_light.empty()) {
    const bool is_unlit = std::ranges::all_of(model_job.model.scene.materials, &Material::unlit);
    report.warnings.push_back(format_text("{}: contains none of the baked maps, because {} no slot for them.",
                                          job.export_to.string(), is_unlit ? "its unlit materials have" : "glTF has"));
  }
  for (std::size_t k = 0; k < images.size() && !writes_all_images(job); ++k) {
    fs::path& path = report.outputs[k].path;
    if (is_embedded[k]) {
      path.clear();
    } else if (files != nullptr) {
      files->add(path, images[k]);
    } else {
      guard.check_output(path);
    }
  }
  for (const ExportedFile& file : exported.files) {
    // A sidecar has the path of an input only if their contents are identical.
    if (files == nullptr && !guard.inputs->contains_file(file.path)) guard.check_output(file.path);
    report.export_files.push_back(file.path);
  }
  if (files != nullptr) stage_export(exported, *files);
  report.backup = exported.backup;
  report.unlit_exposure = exported.exposure;
  report.export_parts = std::move(exported.parts);
  report.warnings.append_range(exported.warnings);
  report.times.add("export", stopwatch.measure_lap());
}

void fail_if_strict(const BakeJob& job, const ModelReport& report) {
  if (!job.strict || report.warnings.empty()) return;
  std::string message = report.model.string() + ": --strict makes these warnings errors:";
  for (const std::string& warning : report.warnings) message += "\n  " + warning;
  throw InputError(message);
}

/// Bakes light and emission as float: the export rescales them, and an integer depth would clip them first.
void promote_exported_light(const BakeJob& job, ModelJob& model_job, ModelReport& report) {
  if (writes_all_images(job) || !job.over.empty()) return;
  for (const auto& [map, depth] : model_job.model.options.maps) {
    const bool is_scaled = (map->semantic == MapSemantic::kLight && map->kind == MapKind::kColor) ||
                           (map->semantic == MapSemantic::kEmissive && !is_promotable(job, model_job, *map));
    if (is_scaled && is_integer(depth)) set_map_depth(job, *map, Depth::kFloat, model_job, report);
  }
}

/// Promotes the maps that the last incremental bake promoted, if all their outputs are up to date.
void restore_promotions(const BakeJob& job, ModelJob& model_job, ModelReport& report) {
  for (const Map* map : list_promotable_maps(job, model_job)) {
    set_map_depth(job, *map, Depth::kFloat, model_job, report);
    std::vector<OutputReport> outputs = report.outputs;
    const IncrementalCache cache(job, model_job, outputs);
    if (std::ranges::all_of(outputs,
                            [&](const OutputReport& output) { return output.map != map->name || output.up_to_date; })) {
      report.promoted_maps.push_back(map->name);
    } else {
      set_map_depth(job, *map, Depth::kUint8, model_job, report);
    }
  }
}

/// Rebakes the clipped promotable maps as float. Returns whether there were any.
bool promote_clipped_maps(const BakeJob& job, ModelJob& model_job, const PageIo& io, OutputGuard& guard,
                          ModelReport& report) {
  std::vector<const Map*> maps = list_promotable_maps(job, model_job);
  std::erase_if(maps, [&](const Map* map) {
    return std::ranges::none_of(
        report.outputs, [&](const OutputReport& output) { return output.map == map->name && output.clipped > 0; });
  });
  if (maps.empty()) return false;
  const std::vector<OutputReport> previous = report.outputs;
  for (const Map* map : maps) {
    set_map_depth(job, *map, Depth::kFloat, model_job, report);
    report.promoted_maps.push_back(map->name);
  }
  const auto is_promoted = [&](std::size_t k) { return report.outputs[k].format != previous[k].format; };
  for (std::size_t k = 0; k < previous.size(); ++k) {
    report.outputs[k].up_to_date = !is_promoted(k);  // write_pages() skips up-to-date outputs.
    if (!is_promoted(k) || io.files == nullptr) continue;
    io.files->discard_file(previous[k].path);
    for (const fs::path& level : previous[k].levels) io.files->discard_file(level);
    if (report.outputs[k].path != previous[k].path) reserve_output(report.outputs[k], guard, report);
  }
  write_pages(model_job, job.settings, io, report);
  for (std::size_t k = 0; k < previous.size(); ++k) report.outputs[k].up_to_date &= previous[k].up_to_date;
  return true;
}

/// Returns whether shading may take much longer than a dry run of the later stages.
bool is_expensive(const BakeJob& job, const ModelJob& model_job) {
  const BakeOptions& options = model_job.model.options;
  return job.merge_from.empty() &&
         (options.high.scene || model_job.model.shader ||
          std::ranges::any_of(options.maps, [](const MapRequest& request) { return request.map->needs(Map::kRays); }));
}

/// Throws the errors that the stages after shading would throw.
void validate_later_stages(const BakeJob& job, const ModelJob& model_job, OutputGuard& guard, ModelReport& report) {
  validate_base_images(model_job, job.settings, report);
  if (!job.export_to.empty())
    add_export(job, model_job, encode_placeholders(model_job, report), guard, nullptr, report);
  fail_if_strict(job, report);
}

void write_outputs(const BakeJob& job, ModelJob& model_job, OutputGuard& guard, ModelReport& report) {
  std::optional<ShardSet> shards;
  if (!job.merge_from.empty()) shards.emplace(job, make_shard_header(job, model_job, report.model));
  std::optional<IncrementalCache> cache;
  if (job.incremental) cache.emplace(job, model_job, report.outputs);
  const bool is_up_to_date = std::ranges::all_of(report.outputs, &OutputReport::up_to_date);
  if (job.dry_run) {
    if (!is_up_to_date) validate_pages(model_job, job.settings);
    return validate_later_stages(job, model_job, guard, report);
  }
  if (!is_up_to_date && is_expensive(job, model_job)) {
    ModelReport dry_run_report = report;
    validate_later_stages(job, model_job, guard, dry_run_report);
  }

  StagedFiles files(guard);
  const bool has_export = !job.export_to.empty();
  std::vector<std::string> images(report.outputs.size());
  const PageIo io = {shards ? &*shards : nullptr, writes_all_images(job) ? &files : nullptr,
                     has_export ? &images : nullptr};
  write_pages(model_job, job.settings, io, report);
  if (promote_clipped_maps(job, model_job, io, guard, report) && cache)
    cache->update_keys(job, model_job, report.outputs);
  add_texel_warnings(job, model_job, report);
  if (has_export) {
    for (std::size_t k = 0; k < images.size(); ++k) {
      if (report.outputs[k].up_to_date) images[k] = read_file(report.outputs[k].path);
    }
    if (!model_job.vertex_lit_parts.empty()) {
      Stopwatch stopwatch;
      bake_vertex_light(model_job.model.scene, model_job.vertex_lit_parts, model_job.model.options,
                        job.settings.compute);
      report.times.add("shade", stopwatch.measure_lap());
    }
    add_export(job, model_job, images, guard, &files, report);
  }
  if (!job.manifest.empty()) files.add(job.manifest, make_manifest(job, model_job, report));
  fail_if_strict(job, report);
  job.settings.compute.throw_if_cancelled();
  files.commit();
  if (cache) cache->write_entries(report.outputs, guard);
}

void bake_model(const BakeJob& job, bool single_image, OutputGuard& guard, ModelReport& report) {
  ModelJob model_job = plan_model(job, single_image, guard.inputs, report);
  add_plan_warnings(job, model_job, report);
  add_compression_warnings(model_job, report);
  if (job.shard) {
    fail_if_strict(job, report);
    if (job.dry_run) validate_pages(model_job, job.settings);
    report.outputs.clear();
    return write_shard(job, model_job, guard, report);
  }
  promote_exported_light(job, model_job, report);
  if (job.incremental) restore_promotions(job, model_job, report);
  reserve_outputs(job, model_job, guard, report);
  fail_if_strict(job, report);
  write_outputs(job, model_job, guard, report);
}

void configure_guard(const BakeJob& job, bool single_image, OutputGuard& guard) {
  if (!job.output.empty()) guard.add_root(job.output);
  if (!job.manifest.empty()) guard.add_root(job.manifest);
  if (single_image) guard.add_root(job.output.parent_path());
  if (!job.export_to.empty()) {
    guard.add_root(job.export_to);
    if (!is_export_directory(job)) guard.add_root(job.export_to.parent_path());
  }
  if (job.models.size() == 1) return;
  guard.defer_inputs([&job, &guard] {
    for (const fs::path& model : job.models) {
      if (guard.inputs->contains_file(model)) continue;
      // Separate from the job's inputs, so that the model may still be modified before it is baked.
      const auto inputs = std::make_shared<InputFiles>();
      try {
        run_isolated([&] { load_model(model, inputs); });
      } catch (const InputError&) {
        // Reported when that model is baked.
      }
      for (const fs::path& file : inputs->list_files()) guard.inputs->declare_file(file);
    }
  });
}

void check_job(const BakeJob& job, bool single_image) {
  const auto require = [](bool condition, const std::string& message) {
    if (!condition) throw InputError(message);
  };
  require(!job.models.empty(), "MODEL is required, unless there is a --shader.");
  require(!job.output.empty() || !job.export_to.empty(), "-o is required: specify a directory or an image path.");
  require(
      !single_image || job.models.size() == 1,
      format_text("-o {} names one image, but there are several models. Pass a directory to -o.", job.output.string()));
  require(!job.over.empty() || job.settings.bake.over.blend == Blend::kAlpha, "--blend needs --over.");
  require(!job.incremental || !job.output.empty(), "--incremental requires -o, to store the images.");
  require(job.manifest.empty() || (!job.output.empty() && job.models.size() == 1),
          "--manifest needs -o, and one model.");
  require(!single_image || !job.name_template, "--name needs -o to be a directory.");
  check_shard_options(job);
  require(!job.shard || (!single_image && !job.output.empty()),
          "--shard requires -o to be a directory. `texkiln merge` writes the images.");
}

}  // namespace

BakeReport bake_files(const BakeJob& job) {
  if (job.models.empty() && !job.settings.shader.path.empty()) {
    BakeJob tile_job = job;
    tile_job.models = {job.settings.shader.path};  // See open_model().
    return bake_files(tile_job);
  }
  Stopwatch stopwatch;
  BakeJob resolved = job;
  const std::optional<FileFormat> output_format = infer_output_format(job.output);
  check_job(job, output_format.has_value());
  if (output_format) {
    if (job.settings.format.value_or(*output_format) != *output_format) {
      throw InputError("--format {} contradicts -o {}. Omit --format.", get_extension(*job.settings.format),
                       job.output.string());
    }
    resolved.settings.format = output_format;
  }
  apply_preset(resolved);
  check_lossy_export(resolved);
  prepare_export(resolved);
  check_settings(resolved.settings);
  check_options(job.unwrapping);

  BakeReport report = {.dry_run = job.dry_run};
  OutputGuard guard;
  configure_guard(job, output_format.has_value(), guard);
  run_in_task_arena(job.settings.compute, [&] {
    report.threads = get_thread_count();
    report.simd = resolve_simd(job.settings.compute.simd);
    for (const fs::path& path : job.models) {
      ModelReport model = {path};
      try {
        if (is_export_directory(job)) resolved.export_to = job.export_to / path.stem().concat(".glb");
        bake_model(resolved, output_format.has_value(), guard, model);
      } catch (const InputError& error) {
        model = {path, error.what()};
      }
      report.models.push_back(std::move(model));
    }
  });
  report.total_ms = stopwatch.measure_lap();
  return report;
}

}  // namespace texkiln
