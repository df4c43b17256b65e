#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "command.h"
#include "options/job_options.h"
#include "pipeline/output_format.h"
#include "standard_output.h"
#include "texkiln/probe.h"

namespace texkiln::cli {
namespace {

namespace fs = std::filesystem;

std::string describe_output(const OutputReport& output, const ModelReport& model) {
  const auto percent = [](std::int64_t count, std::int64_t total) {
    return 100.0 * static_cast<double>(count) / static_cast<double>(total);
  };
  std::string text = format_text(
      "  {}  {}x{}, {}{}, {:.1f}% covered",
      output.path.empty() ? format_text("{}{} (in the export)", output.set.empty() ? "" : output.set + " ", output.map)
                          : output.path.string(),
      output.size.width, output.size.height, name(output.format.depth), is_integer(output.format.depth) ? "-bit" : "",
      percent(output.covered, std::int64_t{output.size.width} * output.size.height));
  if (output.compression != BlockFormat::kNone) text += format_text(", {}", name(output.compression));
  if (output.overlapped > 0) text += format_text(", {} texels overlap", output.overlapped);
  if (output.unfilled > 0) text += format_text(", {} left to dilation", output.unfilled);
  if (output.clipped > 0)
    text += format_text(", {:.3g}% clipped", percent(output.clipped, output.covered - output.unfilled));
  if (!output.levels.empty()) text += format_text(", {} more mip files", output.levels.size());
  if (output.uv_set != model.uv_set) text += format_text(", UV set {}", output.uv_set);
  return output.up_to_date ? text + ", up to date" : text;
}

/// Logs the automatically chosen settings, and the number of texels whose projection missed.
void log_ray_summary(const ModelReport& model, Console& console) {
  const RayChoices& choices = model.choices;
  if (choices.white_sky) console.log_info("  The scene has no light, so it gets a white sky.");
  if (choices.distance) console.log_info(format_text("  Occlusion reaches {:.4g}.", *choices.distance));
  if (!choices.reach || !model.missed) return;
  console.log_info(format_text("  Projection reaches {:.4g}; {} texels missed the high model{}.", *choices.reach,
                               *model.missed, *model.missed > 0 ? " (--map misses shows them)" : ""));
}

void log_model_summary(const ModelReport& model, Console& console) {
  std::string heading = format_text("{}: {} triangles, UV set {}", model.model.string(), model.triangles, model.uv_set);
  if (model.split != Split::kNone) heading += format_text(", split by {}", name(model.split));
  if (!model.normals.empty()) heading += ", normals: " + model.normals;
  if (model.skipped > 0) heading += format_text(", {} skipped (no UV area, or not finite)", model.skipped);
  console.log_info(heading);
  if (const std::optional<Unwrapped>& unwrapped = model.unwrapped) {
    console.log_info(format_text("  unwrapped into UV set {}: {} charts on {} page{}, {:.4g} texels per unit",
                                 unwrapped->uv_set, unwrapped->charts, unwrapped->page_count,
                                 unwrapped->page_count == 1 ? "" : "s", unwrapped->density));
  }
  log_ray_summary(model, console);
  constexpr std::size_t kMaxListedOutputs = 20;
  for (std::size_t k = 0; k < std::min(kMaxListedOutputs, model.outputs.size()); ++k)
    console.log_info(describe_output(model.outputs[k], model));
  if (model.outputs.size() > kMaxListedOutputs)
    console.log_info(format_text("  and {} more", model.outputs.size() - kMaxListedOutputs));
  for (const std::string& map : model.promoted_maps) {
    console.log_info(format_text("  {} has values outside 0..1, so it is float. --depth 8 would clip it.", map));
  }
  if (model.unlit_exposure != 1)
    console.log_info(
        format_text("  Unlit colours are multiplied by {:.3g}. --exposure sets that.", model.unlit_exposure));
  if (!model.backup.empty()) console.log_info("  the original model is backed up as " + model.backup.string());
  if (!model.export_files.empty()) console.log_info("  exported to " + model.export_files.back().string());
  if (const std::optional<ShardReport>& shard = model.shard) {
    console.log_info(
        format_text("  {}  {} tiles{}", shard->path.string(), shard->tiles, shard->up_to_date ? ", up to date" : ""));
  }
}

void print_output_paths(const ModelReport& model, Console& console) {
  for (const OutputReport& output : model.outputs) {
    if (output.up_to_date || output.path.empty()) continue;
    console.print_line(output.path.string());
    for (const fs::path& level : output.levels) console.print_line(level.string());
  }
  for (const fs::path& file : model.export_files) console.print_line(file.string());
  if (model.shard && !model.shard->up_to_date) console.print_line(model.shard->path.string());
}

ExitStatus run_bake(BakeJob& job, Console& console) {
  console.attach_to(job.settings.compute);
  const StandardOutputFile standard_output(job.output, job.settings.format, job.settings.depth, console);
  BakeReport report = bake_files(job);
  for (ModelReport& model : report.models) {
    if (!job.dry_run && model.outputs.size() == 1) standard_output.copy_file(model.outputs[0].path);
  }
  std::size_t image_count = 0;
  ExitStatus status = kSuccess;
  for (const ModelReport& model : report.models) {
    image_count += std::ranges::count(model.outputs, false, &OutputReport::up_to_date);
    if (model.error) {
      console.log_error(*model.error);
      status = kBadInput;
    } else {
      job.dry_run ? print_output_paths(model, console) : log_model_summary(model, console);
      for (const std::string& warning : model.warnings) console.log_warning(warning);
    }
  }
  if (image_count > 0 && !job.dry_run) {
    console.log_info(format_text("Wrote {} image{} in {:.2f} s ({} thread{}, {}).", image_count,
                                 image_count == 1 ? "" : "s", report.total_ms / 1000, report.threads,
                                 report.threads == 1 ? "" : "s", name(report.simd)));
  }
  if (console.json) console.print_json(to_json(report));
  return status;
}

/// Prints the shader's inputs and outputs at `texel`, and bakes nothing.
ExitStatus run_probe(const BakeJob& job, Texel texel, Console& console) {
  if (job.models.size() != 1) throw InputError("--probe takes one model.");
  const ProbeReport report = probe_texel(job.models[0], job.settings, texel);
  for (const std::string& warning : report.warnings) console.log_warning(warning);
  console.print_json(console.json ? to_json(report) : join_text(describe_probe(report), "\n"));
  return kSuccess;
}

ExitStatus run_on_slurm(BakeRequest& request, Console& console) {
  BakeJob& job = request.job;
  if (job.shard || job.incremental || job.settings.backend.backend != Backend::kCpu) {
    throw InputError("--slurm cannot be combined with --shard, --incremental or --backend gl.");
  }
  if (job.output == "-") throw InputError("--slurm cannot write to standard output. Give -o a path.");
  if (job.dry_run) return run_bake(job, console);
  // Validate once here, instead of failing in every task.
  job.dry_run = true;
  console.attach_to(job.settings.compute);
  for (const ModelReport& model : bake_files(job).models) {
    if (model.error) throw InputError(*model.error);
  }

  fs::path directory = fs::absolute(job.output.empty() ? job.export_to : job.output).lexically_normal();
  directory = (directory.has_filename() ? directory : directory.parent_path()).concat(".shards");
  const std::string program = fs::read_symlink("/proc/self/exe");
  SlurmJob slurm = {directory,
                    request.slurm_task_count,
                    {program, "bake", "--output=" + directory.string()},
                    {program, "merge", directory}};
  // The extension of a single output image sets the format, which the shards need.
  if (const auto format = infer_output_format(job.output); format && !job.settings.format)
    slurm.shard_command.push_back(format_text("--format={}", get_extension(*format)));
  slurm.thread_count = job.settings.compute.threads;
  // The job ID is a hash of the job, so that resubmitting it bakes only the missing shards.
  if (job.job_id.empty()) {
    Digest digest;
    digest.add_number(request.slurm_task_count).add_field(fs::current_path().native());
    for (const auto& [name, value] : job.given) digest.add_field(name).add_field(value);
    for (auto* command : {&slurm.shard_command, &slurm.merge_command})
      command->push_back(format_text("--job={:016x}", digest.get_hash()));
  }
  BakeRequest defaults;
  const OptionSet options = declare_options(defaults);
  for (const auto& [name, value] : request.options) {
    const Option& option = options.get_option(name);
    const std::string argument = option.is_flag() ? name : format_text("{}={}", name, value);
    if (option.traits.applies_to_merge) slurm.merge_command.push_back(argument);
    if (option.traits.applies_to_shards && !option.is_positional()) slurm.shard_command.push_back(argument);
  }
  slurm.shard_command.emplace_back("--");
  slurm.shard_command.insert(slurm.shard_command.end(), job.models.begin(), job.models.end());

  const SlurmJobIds ids = submit_to_slurm(slurm);
  console.log_info(format_text("Submitted {} shards as job {}, and their merge as job {}. Shards and logs go to {}.",
                               request.slurm_task_count, ids.array_id, ids.merge_id, directory.string()));
  if (console.json) console.print_json(to_json(slurm, ids));
  return kSuccess;
}

ExitStatus run_bake_request(BakeRequest& request, Console& console) {
  if (request.probe) return run_probe(request.job, *request.probe, console);
  return request.slurm_task_count > 0 ? run_on_slurm(request, console) : run_bake(request.job, console);
}

ExitStatus run_merge(MergeRequest& request, Console& console) {
  std::variant<BakeJob, ProbesJob> job = restore_sharded_job(request);
  return std::holds_alternative<BakeJob>(job) ? run_bake(std::get<BakeJob>(job), console)
                                              : run_probes(std::get<ProbesJob>(job), console);
}

}  // namespace

Command make_bake_command() {
  return make_command("bake", "Bake maps of a model into textures.",
                      "  texkiln bake chair.glb -o out\n"
                      "  texkiln bake chair.glb --map basecolor,normal,orm --size 2048 --aa 4 -o out\n"
                      "  texkiln bake head.obj --map world-normal --depth 16 --outside udim -o out\n"
                      "  texkiln bake room.glb --map light,ao --sun 1,2,1 --sky 0.3,0.4,0.6 -o out\n"
                      "  texkiln bake room.obj --map light --export room.glb\n"
                      "  texkiln bake rock.glb --shader rock.frag --texture stone=stone.png:srgb -o out\n"
                      "  texkiln bake low.obj --high sculpt.obj --map normal,ao,curvature -o out\n"
                      "  texkiln bake room.gltf --only 'wall*' --uv 1 --map position -o walls.exr",
                      run_bake_request);
}

Command make_merge_command() {
  return make_command("merge", "Merge shards into the files that one bake would write.",
                      "  texkiln bake room.glb --map light --shard 1/2 -o shards\n"
                      "  texkiln bake room.glb --map light --shard 2/2 -o shards\n"
                      "  texkiln merge shards -o out",
                      run_merge);
}

}  // namespace texkiln::cli
