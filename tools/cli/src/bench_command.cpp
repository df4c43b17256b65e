#include "base/text.h"
#include "command.h"
#include "options/job_options.h"

namespace texkiln::cli {
namespace {

void log_timing(std::string_view backend, const Timing& timing, const BenchReport& report, Console& console) {
  console.log_info(format_text("{}: best {:.2f} ms, median {:.2f}, worst {:.2f}; {:.4g}M texels/s, {:.3g}M triangles/s",
                               backend, timing.best_ms, timing.median_ms, timing.worst_ms,
                               static_cast<double>(report.covered) / timing.best_ms / 1000,
                               static_cast<double>(report.triangles) / timing.best_ms / 1000));
  for (const auto& [stage, milliseconds] : timing.stages.stages) {
    console.log_info(
        format_text("  {:<8} {:8.2f} ms {:3.0f}%", stage, milliseconds, 100 * milliseconds / timing.best_ms));
  }
  if (timing.shader_ns) {
    console.log_info(format_text("  the shader alone: {:.2f} ns a texel, on one thread", *timing.shader_ns));
  }
  if (timing.timer_ms) {
    console.log_info(
        format_text("  drawing, by timer queries: {:.2f} ms, {:.2f} ns a texel", *timing.timer_ms,
                    1e6 * *timing.timer_ms / static_cast<double>(std::max<std::int64_t>(report.covered, 1))));
  }
  if (timing.compile_ms) console.log_info(format_text("  compiling, once: {:.0f} ms", *timing.compile_ms));
}

ExitStatus run_bench(BenchJob& job, Console& console) {
  console.attach_to(job.settings.compute);
  const BenchReport report = bench(job);
  for (const std::string& warning : report.warnings) console.log_warning(warning);
  console.log_info(format_text("{}: {} triangles, {}{} at {}x{}, {} runs; threads: {}, SIMD: {}", report.model.string(),
                               report.triangles,
                               report.is_view          ? "a view of "
                               : report.includes_files ? "from file to file, "
                                                       : "",
                               join_text(report.maps, ","), report.size.width, report.size.height, report.runs,
                               report.threads, name(report.simd)));
  log_timing("cpu", report.cpu, report, console);
  if (report.gl) {
    log_timing("gl", *report.gl, report, console);
    console.log_info(format_text("gl takes {:.2f} times as long as cpu, on {}.{}",
                                 report.gl->best_ms / report.cpu.best_ms, report.device.renderer,
                                 report.includes_files ? "" : " Its planning, upload and compilation are not timed."));
  }
  for (const auto& [backend, baseline_ms, ratio, regressed] : report.comparisons) {
    const std::string text = format_text("{} takes {:.2f} times the baseline's {:.2f} ms", backend, ratio, baseline_ms);
    regressed ? console.log_error(format_text("{}: over {:g}% slower.", text, job.max_slowdown))
              : console.log_info(text + ".");
  }
  if (console.json) console.print_json(to_json(report));
  return report.regressed() ? kCheckFailed : kSuccess;
}

}  // namespace

Command make_bench_command() {
  return make_command("bench", "Time a bake or a view, from the scene in memory to finished texels in memory.",
                      "  texkiln bench chair.glb --map world-normal --size 4096 --backend gl\n"
                      "  texkiln bench rock.glb --shader rock.frag --view --backend gl --baseline earlier.json\n"
                      "  texkiln bench chair.glb --coverage center --margin 0 --simd avx2 --threads 1 --json",
                      run_bench);
}

}  // namespace texkiln::cli
