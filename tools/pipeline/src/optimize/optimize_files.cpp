#include <set>

#include "base/text.h"
#include "file/real_path.h"
#include "json.h"
#include "optimize/bake_atlas.h"
#include "runtime/check_inputs.h"
#include "texkiln/error.h"
#include "texkiln/model_file.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

/// The models below a directory keep their relative paths. The results of an earlier run are not among them.
std::vector<OptimizedModel> list_models(const OptimizeJob& job) {
  std::vector<OptimizedModel> models;
  const auto add_model = [&](const fs::path& path, fs::path name) {
    models.push_back({path, job.output / name.replace_extension(".glb")});
  };
  for (const fs::path& path : job.models) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      add_model(path, path.filename());
      continue;
    }
    std::set<fs::path> files;
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      std::error_code ignored;
      if (entry->path().filename().native().starts_with('.') || fs::equivalent(*entry, job.output, ignored)) {
        entry.disable_recursion_pending();
      } else if (is_model_path(*entry) && entry->is_regular_file(ignored)) {
        files.insert(*entry);
      }
    }
    if (error) throw InputError("{}: cannot be listed: {}.", path.string(), error.message());
    if (files.empty()) throw InputError("{}: contains no model.", path.string());
    for (const fs::path& file : files) add_model(file, file.lexically_relative(path));
  }
  if (!is_model_path(job.output)) {
    std::map<fs::path, int> use_counts;
    for (const OptimizedModel& model : models) ++use_counts[model.output];
    for (OptimizedModel& model : models) {
      if (use_counts[model.output] > 1) model.output.replace_extension(model.model.extension().concat(".glb"));
    }
    return models;
  }
  check_export_path(job.output);
  if (models.size() != 1)
    throw InputError("-o {} names one file, but there are several models. Give it a directory.", job.output.string());
  models[0].output = job.output;
  return models;
}

void optimize_model(const OptimizeJob& job, OutputGuard& guard, OptimizedModel& report) {
  Stopwatch stopwatch;
  guard.reserve_output(report.output);
  const auto bake_atlas = [&](exporter::MergeSource source) {
    report.times.add("load", stopwatch.measure_lap());
    exporter::MergeBake bake = bake_merged_atlas(job, std::move(source), report);
    stopwatch.measure_lap();
    return bake;
  };
  const exporter::MergedModel merged = exporter::merge_model(
      {report.model, report.output, job.copy_outside_images, job.triangle_count || job.triangle_fraction < 1,
       [&] { return load_model(report.model, guard.inputs); }, bake_atlas},
      job.compute, guard.inputs);
  report.source_primitive_count = merged.source_primitive_count;
  report.primitive_count = merged.primitive_count;
  report.warnings.append_range(merged.warnings);
  if (job.strict && !report.warnings.empty())
    throw InputError("--strict makes these warnings errors:\n  {}", join_text(report.warnings, "\n  "));
  for (const ExportedFile& file : merged.files) report.byte_count += file.bytes.size();
  StagedFiles files(guard);
  stage_export(merged, files);
  files.commit();
  report.times.add("export", stopwatch.measure_lap());
}

}  // namespace

std::vector<OptimizedModel> optimize_files(const OptimizeJob& job) {
  if (job.models.empty() || job.output.empty()) throw InputError("optimize needs a model, and -o.");
  if (job.triangle_count == 0U || std::isnan(job.triangle_fraction) || job.triangle_fraction <= 0 ||
      job.triangle_fraction > 1)
    throw InputError("--triangles must be a count of 1 or more, or a percentage above 0 and up to 100.");
  check_image_size(job.size);
  check_sample_count(job.samples);
  std::vector<OptimizedModel> models = list_models(job);
  OutputGuard guard;
  guard.add_root(job.output);
  if (models[0].output == job.output) guard.add_root(job.output.parent_path());
  for (const OptimizedModel& model : models) guard.inputs->declare_file(model.model);
  run_in_task_arena(job.compute, [&] {
    for (OptimizedModel& model : models) {
      try {
        optimize_model(job, guard, model);
      } catch (const InputError& error) {
        const std::string name = model.model.string(), message = error.what();
        model = {model.model, model.output, message.starts_with(name) ? message : format_text("{}: {}", name, message)};
      }
    }
  });
  return models;
}

std::string to_json(const std::vector<OptimizedModel>& models) {
  Json entries = Json::array();
  for (const OptimizedModel& model : models) {
    entries.push_back(model.error ? Json{{"path", model.model.string()}, {"error", *model.error}}
                                  : Json{{"path", model.model.string()},
                                         {"output", model.output.string()},
                                         {"source_triangles", model.source_triangle_count},
                                         {"triangles", model.triangle_count},
                                         {"source_primitives", model.source_primitive_count},
                                         {"primitives", model.primitive_count},
                                         {"bytes", model.byte_count},
                                         {"maps", model.maps},
                                         {"warnings", model.warnings},
                                         {"stages_ms", stage_times_to_json(model.times)}});
  }
  return serialize_json({{"models", entries}});
}

}  // namespace texkiln
