#include "texkiln/bench.h"

#include <deque>

#include "bench_baseline.h"
#include "file/temporary_paths.h"
#include "json.h"
#include "texkiln/error.h"
#include "texkiln/gl_baker.h"

namespace texkiln {
namespace {

struct RunTiming {
  double milliseconds = 0;
  StageTimes stages;
  std::optional<double> timer_ms;

  /// Accumulates `times`, excluding the upload and count stages.
  void add_gl_times(const StageTimes& times, double query_ms) {
    for (const auto& [stage, stage_ms] : times.stages) {
      if (stage == GlBaker::kUploadStage || stage == GlBaker::kCountStage) continue;
      stages.add(stage, stage_ms);
      milliseconds += stage_ms;
    }
    timer_ms = timer_ms.value_or(0) + query_ms;
  }
};

void update_minimum(std::optional<double>& minimum, double value) {
  minimum = std::min(minimum.value_or(value), value);
}

/// Times repeated runs of a workload and fills the report. Must be used within run_in_task_arena().
class BenchmarkRunner {
 public:
  BenchmarkRunner(const BenchJob& job, const Compute& compute, const ShaderMaps* shader, BenchReport& report)
      : job_(job), compute_(compute), shader_(shader), report_(report) {}

  void time_cpu(const std::function<void(RunTiming&)>& work) {
    Timing& timing = report_.cpu;
    if (shader_ != nullptr) timing.compile_ms = shader_->compile(compute_.simd);
    measure_runs("timing", timing, [&](RunTiming& run) {
      Stopwatch stopwatch;
      work(run);
      run.milliseconds = stopwatch.measure_lap();
      const ShaderCost cost = shader_ != nullptr ? shader_->take_cost() : ShaderCost();
      if (cost.samples > 0) update_minimum(timing.shader_ns, 1e6 * cost.shade_ms / static_cast<double>(cost.samples));
    });
  }

  void time_gl(const std::function<void(RunTiming&)>& work) {
    Timing& timing = report_.gl.emplace();
    const double first_ms = measure_runs("timing gl", timing, work);
    if (shader_ != nullptr) timing.compile_ms = std::max(first_ms - timing.best_ms, 0.0);
  }

 private:
  /// Returns the duration of the warm-up run, in milliseconds.
  double measure_runs(std::string_view stage, Timing& timing, const std::function<void(RunTiming&)>& work) const {
    std::vector<RunTiming> runs;
    for (int k = 0; k <= job_.runs; ++k) {
      if (job_.settings.compute.progress) job_.settings.compute.progress(stage, k / (job_.runs + 1.0));
      work(runs.emplace_back());
      if (const std::optional<double> query_ms = runs.back().timer_ms) update_minimum(timing.timer_ms, *query_ms);
    }
    const double first_ms = runs.front().milliseconds;
    runs.erase(runs.begin());
    std::ranges::sort(runs, {}, &RunTiming::milliseconds);
    timing.best_ms = runs.front().milliseconds, timing.worst_ms = runs.back().milliseconds;
    timing.median_ms = (runs[(runs.size() - 1) / 2].milliseconds + runs[runs.size() / 2].milliseconds) / 2;
    timing.stages = runs.front().stages;
    return first_ms;
  }

  const BenchJob& job_;
  const Compute& compute_;
  const ShaderMaps* shader_;
  BenchReport& report_;
};

void time_bake(const BenchJob& job, const Scene& scene, const BakeOptions& options, const ShaderMaps* shader,
               const Compute& compute, BenchReport& report) {
  for (const MapRequest& request : options.maps) report.maps.emplace_back(request.map->name);
  report.triangles = scene.mesh.triangles.size(), report.warnings = scene.warnings;
  const BackendOptions& backend = job.settings.backend;
  std::optional<GlBaker> gl;
  if (backend.backend == Backend::kGl) {
    gl.emplace(scene, options, GlOptions{.device = backend.device, .count = false}, compute);
    report.device = gl->device();
  }

  BenchmarkRunner runner(job, compute, shader, report);
  // Only a traced map may need its own UV set.
  const bool is_traced =
      std::ranges::any_of(options.maps, [](const MapRequest& request) { return request.map->needs(Map::kRays); });
  std::vector<BakePass> passes(1);
  passes[0].options = options;
  std::deque<Baker> bakers;
  std::vector<BakedPage> baked_pages(1);
  runner.time_cpu([&](RunTiming& run) {
    for (Baker& baker : bakers) baker.forget();
    Stopwatch stopwatch;
    if (is_traced) {
      passes = plan_passes(scene, options, compute);
    } else {
      passes[0].plan = plan_bake(scene, options, compute);
    }
    for (std::size_t k = 0; k < passes.size(); ++k) {
      if (k == bakers.size()) bakers.emplace_back(scene, passes[k].options, compute);
      bakers[k].check_overlap(passes[k].plan);
    }
    run.stages.add("plan", stopwatch.measure_lap());
    report.covered = 0;
    report.pages = 0;
    for (std::size_t k = 0; k < passes.size(); ++k) {
      const BakePlan& plan = passes[k].plan;
      report.pages += plan.pages.size();
      for (std::size_t first = 0, end = 0; first < plan.pages.size(); first = end) {
        end = plan.end_of_group(first);
        baked_pages.resize(std::max(baked_pages.size(), end - first));
        const std::span group = std::span(baked_pages).first(end - first);
        bakers[k].bake_together(plan, std::span(plan.pages).subspan(first, group.size()), group);
        for (const BakedPage& page : group) run.stages.add(page.times), report.covered += page.covered;
      }
    }
  });
  if (!gl) return;
  runner.time_gl([&](RunTiming& run) {
    const BakePlan& plan = passes[0].plan;
    for (const Page& page : plan.pages) {
      gl->bake(plan, page, baked_pages[0]);
      run.add_gl_times(baked_pages[0].times, gl->timer_ms());
    }
  });
}

/// Returns whether an option of `job` acts on files, or in a stage that only bake_files() has.
bool needs_files(const BenchJob& job) {
  const BakeJob& files = job.files;
  return !files.output.empty() || !files.export_to.empty() || !files.over.empty() || !files.manifest.empty() ||
         files.unwrap || files.dry_run || files.strict || files.incremental || files.shard || files.directional ||
         !files.vertex_light.empty() || files.name_template || files.preset || job.settings.format ||
         job.settings.compression || !job.settings.packs.empty();
}

void time_files(const BenchJob& job, const Compute& compute, BenchReport& report) {
  const TemporaryDirectory directory;
  BakeJob bake_job = job.files;
  bake_job.models = {job.model};
  bake_job.settings = bake_job.preset || !job.settings.packs.empty() ? job.settings : apply_default_map(job.settings);
  bake_job.settings.compute = compute;
  if (bake_job.output.empty() && bake_job.export_to.empty()) bake_job.output = directory.get_path();
  const auto run_job = [&](RunTiming& run) {
    Stopwatch stopwatch;
    const ModelReport model = bake_files(bake_job).models.at(0);
    run.milliseconds = stopwatch.measure_lap();
    if (model.error) throw InputError(*model.error);
    run.stages = model.times;
    for (const OutputReport& output : model.outputs) {
      if (!std::ranges::contains(report.maps, output.map)) report.maps.push_back(output.map);
    }
    report.pages = std::ranges::count(model.outputs, report.maps.empty() ? "" : report.maps[0], &OutputReport::map);
    report.triangles = model.triangles;
    report.covered = model.covered;
    report.warnings = model.warnings;
  };
  report.includes_files = true;
  BenchmarkRunner runner(job, compute, nullptr, report);
  bake_job.settings.backend = {};
  runner.time_cpu(run_job);
  if (job.settings.backend.backend != Backend::kGl) return;
  bake_job.settings.backend = job.settings.backend;
  report.device = GlProbe(job.settings.backend.device).device();
  runner.time_gl(run_job);
}

void time_view(const BenchJob& job, const ViewSettings& camera, const Compute& compute, BenchReport& report) {
  const std::vector<std::string>& maps = job.settings.maps;
  if (maps.size() > 1) throw InputError("a view shows one map. Pass one name to --map.");
  const OpenView view = open_view(job.model, view_settings(camera, job.settings, maps.empty() ? "" : maps[0]));
  report.maps = {view.options.map != nullptr ? view.options.map->name : "look"};
  report.triangles = view.scene.mesh.triangles.size(), report.warnings = view.scene.warnings, report.pages = 1;
  const BackendOptions& backend = job.settings.backend;
  std::unique_ptr<Viewer> gl;
  if (backend.backend == Backend::kGl) {
    gl = make_gl_viewer(view.scene, view.options, backend.device, compute);
    report.device = GlProbe(backend.device).device();
  }

  BenchmarkRunner runner(job, compute, view.shader.get(), report);
  const std::unique_ptr<Viewer> cpu = make_cpu_viewer(view.scene, view.options, compute);
  View frame;
  runner.time_cpu([&](RunTiming& run) {
    cpu->draw(view.plan, frame);
    run.stages = frame.times, report.covered = frame.covered;
  });
  if (!gl) return;
  runner.time_gl([&](RunTiming& run) {
    gl->draw(view.plan, frame);
    run.add_gl_times(frame.times, frame.timer_ms);
  });
}

Json timing_to_json(const Timing& timing, const BenchReport& report) {
  StageTimes fractions = timing.stages;
  for (auto& stage : fractions.stages) stage.second /= timing.best_ms;
  const double per_second = 1000 / timing.best_ms;
  Json json = {{"best_ms", timing.best_ms},
               {"median_ms", timing.median_ms},
               {"worst_ms", timing.worst_ms},
               {"spread_ms", timing.worst_ms - timing.best_ms},
               {"texels_per_second", static_cast<double>(report.covered) * per_second},
               {"triangles_per_second", static_cast<double>(report.triangles) * per_second},
               {"stages_ms", stage_times_to_json(timing.stages)},
               {"stage_shares", stage_times_to_json(fractions)}};
  if (timing.compile_ms) json["compile_ms"] = *timing.compile_ms;
  if (timing.shader_ns) json["shader_ns_per_texel"] = *timing.shader_ns;
  if (timing.timer_ms) json["timer_ms"] = *timing.timer_ms;
  return json;
}

/// Calls `measure` in the job's task arena, with a Compute that has no progress callback.
BenchReport run_benchmark(const BenchJob& job, const std::function<void(const Compute&, BenchReport&)>& measure) {
  if (job.runs < 1) throw InputError("--runs must be 1 or more.");
  Compute compute = job.settings.compute;
  compute.progress = nullptr;
  BenchReport report = {.model = job.model,
                        .is_view = job.view.has_value(),
                        .size = job.settings.bake.size,
                        .runs = job.runs,
                        .simd = resolve_simd(compute.simd)};
  run_in_task_arena(compute, [&] {
    report.threads = get_thread_count();
    measure(compute, report);
  });
  return report;
}

}  // namespace

BenchReport bench(const BenchJob& job) {
  if (job.max_slowdown < 0) throw InputError("--max-slowdown must be 0 or more.");
  check_backend(job.settings.backend);
  std::optional<BenchBaseline> baseline;
  if (!job.baseline.empty()) baseline.emplace(job.baseline);
  BenchReport result = run_benchmark(job, [&](const Compute& compute, BenchReport& report) {
    if (job.view) return time_view(job, *job.view, compute, report);
    if (needs_files(job)) return time_files(job, compute, report);
    const OpenModel model = open_model(job.model, apply_default_map(job.settings));
    time_bake(job, model.scene, model.options, model.shader.get(), compute, report);
  });
  if (baseline) result.comparisons = baseline->compare_report(result, job.max_slowdown);
  return result;
}

BenchReport bench_bake(const Scene& scene, const BakeOptions& options, const Compute& compute, int runs) {
  const BenchJob job = {.model = scene.name, .settings = {.bake = options, .compute = compute}, .runs = runs};
  return run_benchmark(job, [&](const Compute& silent_compute, BenchReport& report) {
    time_bake(job, scene, options, nullptr, silent_compute, report);
  });
}

std::string to_json(const BenchReport& report) {
  Json json = {{"model", report.model.string()},
               {"maps", report.maps},
               {"view", report.is_view},
               {"files", report.includes_files},
               {"width", report.size.width},
               {"height", report.size.height},
               {"pages", report.pages},
               {"triangles", report.triangles},
               {"covered_texels", report.covered},
               {"runs", report.runs},
               {"threads", report.threads},
               {"simd", name(report.simd)},
               {"cpu", timing_to_json(report.cpu, report)}};
  if (report.gl) {
    json["gl"] = timing_to_json(*report.gl, report);
    json["gl"]["renderer"] = report.device.renderer;
    json["gl"]["version"] = report.device.version;
    json["gl_over_cpu"] = report.gl->best_ms / report.cpu.best_ms;
  }
  for (const auto& [backend, baseline_ms, ratio, regressed] : report.comparisons) {
    json["baseline"][backend] = {{"best_ms", baseline_ms}, {"ratio", ratio}, {"regressed", regressed}};
  }
  json["warnings"] = report.warnings;
  return serialize_json(json);
}

}  // namespace texkiln
