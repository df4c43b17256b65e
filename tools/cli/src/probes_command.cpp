#include "base/text.h"
#include "command.h"
#include "options/job_options.h"

namespace texkiln::cli {

ExitStatus run_probes(ProbesJob& job, Console& console) {
  console.attach_to(job.bake.settings.compute);
  const ProbesReport report = bake_probe_files(job);
  const std::vector<std::filesystem::path> files = report.shard ? std::vector{report.shard->path} : report.files;
  if (report.white_sky) console.log_info("The scene has no light, so it gets a white sky.");
  for (const std::string& warning : report.warnings) console.log_warning(warning);
  if (report.up_to_date) {
    console.log_info(files[0].string() + " is up to date.");
  } else if (job.bake.dry_run) {
    for (const std::filesystem::path& file : files) console.print_line(file.string());
  } else if (report.shard) {
    console.log_info(format_text("Wrote {} in {:.2f} s.", files[0].string(), report.total_ms / 1000));
  } else {
    console.log_info(format_text("Wrote {} probe{} to {} in {:.2f} s ({} moved out of geometry, {} invalid).",
                                 report.probe_count, report.probe_count == 1 ? "" : "s", files[0].string(),
                                 report.total_ms / 1000, report.moved_count, report.invalid_count));
  }
  if (console.json) console.print_json(to_json(report));
  return kSuccess;
}

Command make_probes_command() {
  return make_command("probes", "Bake light probes and reflection cube maps, for objects that move.",
                      "  texkiln probes room.glb -o probes.json\n"
                      "  texkiln probes yard.glb --sun 1,2,1 --sky 0.3,0.4,0.6 --grid 16,4,16 -o probes.json\n"
                      "  texkiln probes room.glb --at 0,1.5,0 --cube 64 -o probes.json",
                      run_probes);
}

}  // namespace texkiln::cli
