#include "base/text.h"
#include "command.h"
#include "options/project_options.h"

namespace texkiln::cli {
namespace {

ExitStatus run_project(ProjectJob& job, Console& console) {
  if (job.output.empty() && job.export_to.empty()) throw InputError("-o or --export is required.");
  console.attach_to(job.compute);
  const ProjectReport report = project_files(job);
  const ProjectedTexture& texture = report.texture;
  console.log_info(format_text("{}: {} image{} {:.1f}% of {} texels, in {:.2f} s", report.model.string(),
                               report.images.size(), report.images.size() == 1 ? " sees" : "s see",
                               100.0 * texture.seen_count / texture.covered_count, texture.covered_count,
                               report.total_ms / 1000));
  for (const std::filesystem::path& path : report.outputs) console.log_info("  " + path.string());
  for (const std::string& warning : texture.warnings) console.log_warning(warning);
  if (console.json) console.print_json(to_json(report));
  return kSuccess;
}

}  // namespace

Command make_project_command() {
  return make_command("project", "Turn photographs or generated views, with their cameras, into one texture.",
                      "  texkiln project statue.obj transforms.json --size 4096 -o statue.png\n"
                      "  texkiln project scan.ply transforms.json --export scan.glb\n"
                      "  texkiln project chair.glb views/*.json -o chair.png --save-mask seen.png",
                      run_project);
}

}  // namespace texkiln::cli
