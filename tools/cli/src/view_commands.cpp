#include "base/text.h"
#include "command.h"
#include "options/job_options.h"
#include "standard_output.h"

namespace texkiln::cli {
namespace {

/// Logs one line per BakedFile::use.
void log_baked_files(const std::vector<BakedFile>& files, Console& console) {
  for (auto first = files.begin(), end = first; first != files.end(); first = end) {
    while (end != files.end() && end->use == first->use) ++end;
    console.log_info(format_text("  {} on UV set {}: {}{}", first->use, first->uv_set, first->path.string(),
                                 end - first > 1 ? format_text(" and {} more", end - first - 1) : ""));
  }
}

ExitStatus run_view(ViewJob& job, Console& console) {
  console.attach_to(job.settings.compute);
  const StandardOutputFile standard_output(job.output, std::nullopt, job.settings.depth, console);
  ViewReport report = view_files(job);
  standard_output.copy_file(report.color.path);
  const Double3 eye = report.camera.eye;
  console.log_info(format_text("{}: {} triangles, seen from {:.4g},{:.4g},{:.4g}", report.model.string(),
                               report.triangles, eye.x, eye.y, eye.z));
  log_baked_files(report.baked, console);
  for (const std::string& warning : report.warnings) console.log_warning(warning);
  const std::string details =
      report.size == Size{}
          ? ""
          : format_text(" ({}x{}, {:.1f}% covered)", report.size.width, report.size.height,
                        100 * static_cast<double>(report.covered) / report.size.width / report.size.height);
  console.log_info(format_text("Wrote {}{} in {:.2f} s{}.", report.color.path.string(),
                               report.depth ? " and " + report.depth->path.string() : "", report.total_ms / 1000,
                               details));
  if (console.json) console.print_json(to_json(report));
  return kSuccess;
}

ExitStatus run_cases(CasesJob& job, Console& console) {
  console.attach_to(job.compute);
  const CasesReport report = write_cases(job);
  for (const CaseReport& test_case : report.cases) {
    console.log_info(
        format_text("  {:<12} {:>5} triangles  {}", test_case.name, test_case.triangles, test_case.description));
  }
  for (const CaseReport& stage : report.stages)
    console.log_info(format_text("  stages/{:<20} {}", stage.name, stage.description));
  console.log_info(format_text("Wrote {} cases to {} ({}x{}, seed {}). Each NAME.json says how to draw and verify it.",
                               report.cases.size() + report.stages.size(), job.output.string(), job.size.width,
                               job.size.height, job.seed));
  if (console.json) console.print_json(to_json(report));
  return kSuccess;
}

}  // namespace

Command make_view_command() {
  return make_command(
      "view", "Render a model through a camera, with its materials or with baked images.",
      "  texkiln view chair.glb --headlight -o shot.png\n"
      "  texkiln view chair.glb --image out --normal-map out --orbit 120,15 --aa 4 -o baked.png\n"
      "  texkiln view room.glb --lightmap out --eye 0,1.6,2 --look-at 0,1,0 --exposure 3 --tonemap aces -o lit.png\n"
      "  texkiln view lit.glb --probes probes.json -o page.html\n"
      "  texkiln view rock.glb --shader rock.frag --texture stone=stone.png:srgb -o live.png\n"
      "  texkiln view scene.gltf --camera 0 --map triangle-id --save-depth depth.exr -o ids.exr",
      run_view);
}

Command make_cases_command() {
  return make_command("cases", "Write rasterization edge cases and their reference images, for testing other GPU code.",
                      "  texkiln cases -o cases\n"
                      "  texkiln cases --seed 7 --size 640x360 -o cases",
                      run_cases);
}

}  // namespace texkiln::cli
