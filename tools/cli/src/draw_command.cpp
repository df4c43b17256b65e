#include "base/text.h"
#include "command.h"
#include "options/job_options.h"
#include "texkiln/draw_files.h"

namespace texkiln::cli {
namespace {

ExitStatus run_draw(DrawJob& job, Console& console) {
  console.attach_to(job.compute);
  const DrawReport report = draw_files(job);
  std::size_t failed_count = 0, refused_count = 0, probe_count = 0;
  for (const DrawFileReport& file : report.files) {
    for (const std::string& warning : file.warnings) console.log_warning(warning);
    for (const std::string& failure : file.failures) console.log_error(failure);
    if (!file.error.empty()) console.log_error(file.error);
    failed_count += file.failures.empty() ? 0 : 1;
    refused_count += file.error.empty() ? 0 : 1;
    probe_count += file.probe_count;
  }
  if (!job.output.empty()) console.log_info(format_text("Wrote {}.", job.output.string()));
  if (report.files.size() > 1) {
    console.log_info(format_text("{} files pass, {} fail and {} are refused.",
                                 report.files.size() - failed_count - refused_count, failed_count, refused_count));
  } else if (probe_count > 0) {
    console.log_info(format_text("{}: {} of {} probes hold.", failed_count > 0 ? "FAIL" : "PASS",
                                 probe_count - report.files[0].failures.size(), probe_count));
  } else if (job.output.empty()) {
    console.log_info("Drawn. The file has no probes; use -o to write its image.");
  }
  if (console.json) console.print_json(to_json(report));
  return failed_count > 0 ? kCheckFailed : refused_count > 0 ? kBadInput : kSuccess;
}

}  // namespace

Command make_draw_command() {
  return make_command("draw", "Run draw files: vertex and fragment shaders with the fixed-function stages.",
                      "  texkiln draw scene.json -o frame.png\n"
                      "  texkiln draw scene.json --attachment depth -o depth.exr --backend gl\n"
                      "  texkiln draw tests/*.shader_test",
                      run_draw);
}

}  // namespace texkiln::cli
