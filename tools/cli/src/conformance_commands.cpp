#include "command.h"
#include "options/job_options.h"

namespace texkiln::cli {
namespace {

template <typename Report>
ExitStatus log_report(const Report& report, Console& console) {
  for (const std::string& warning : report.warnings) console.log_warning(warning);
  const std::vector<std::string> lines = describe(report);
  for (const std::string& line : lines) console.log_info(line);
  if (console.quiet && !report.passed()) console.log_error(lines.back());
  if (console.json) console.print_json(to_json(report));
  return report.passed() ? kSuccess : kCheckFailed;
}

ExitStatus run_check(CheckJob& job, Console& console) {
  console.attach_to(job.settings.compute);
  return log_report(check(job), console);
}

ExitStatus run_verify(VerifyJob& job, Console& console) {
  console.attach_to(job.settings.compute);
  return log_report(verify(job), console);
}

ExitStatus run_diff(DiffJob& job, Console& console) {
  console.attach_to(job.compute);
  job.measures_flip = console.json;
  return log_report(diff_files(job), console);
}

}  // namespace

Command make_check_command() {
  return make_command(
      "check", "Render on the CPU and on OpenGL, and verify the OpenGL images.",
      "  texkiln check chair.glb\n"
      "  texkiln check chair.glb --all-maps --coverage center --expect-renderer nvidia --junit check.xml\n"
      "  texkiln check rock.glb --shader rock.frag --texture stone=stone.png:srgb\n"
      "  texkiln check chair.glb --view --headlight --orbit 120,15 --html check.html",
      run_check);
}

Command make_verify_command() {
  return make_command(
      "verify", "Verify an image rendered by your own GPU code.",
      "  texkiln verify chair.glb albedo.png --coverage center --margin 0\n"
      "  texkiln verify chair.glb readback.bin --raw rgba16f --size 512 --flip-y --map world-normal --html "
      "report.html\n"
      "  texkiln verify room.glb frame.png --eye 0,1.6,2 --look-at 0,1,0 --fov 60 --near 0.1 --far 100\n"
      "  texkiln verify chair.glb --holds sample-mask --aa 4 --size 256 --save-reference msaa.png",
      run_verify);
}

Command make_diff_command() {
  return make_command(
      "diff", "Compare two images.",
      "  texkiln diff golden.png new.png\n"
      "  texkiln diff golden.exr new.exr --min-psnr 50 --mask mask.png --heat-map heat.png --html report.html",
      run_diff);
}

}  // namespace texkiln::cli
