#include "command.h"
#include "options/job_options.h"

namespace texkiln::cli {
namespace {

ExitStatus run_inspect(InspectJob& job, Console& console) {
  console.attach_to(job.compute);
  const InspectReport report = inspect_files(job);
  for (const std::string& warning : report.warnings) console.log_warning(warning);
  const std::vector<std::string> lines = describe(report);
  for (const std::string& line : lines) console.log_info(line);
  if (console.quiet && !report.is_fit()) console.log_error(report.scene.name + ": " + lines.back());
  if (console.json) console.print_json(to_json(report));
  return report.is_fit() ? kSuccess : kCheckFailed;
}

}  // namespace

Command make_inspect_command() {
  return make_command("inspect", "Report whether a model's UVs are valid for baking. Exit status 1 if they are not.",
                      "  texkiln inspect chair.glb\n"
                      "  texkiln inspect chair.glb --uv 1 --split none --size 512 -o layout.png\n"
                      "  texkiln inspect room.glb --unwrap --size 2048 --scale-object 'floor*=2' -o layout.png",
                      run_inspect);
}

}  // namespace texkiln::cli
