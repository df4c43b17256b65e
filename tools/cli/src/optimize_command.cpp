#include "base/text.h"
#include "command.h"
#include "options/job_options.h"

namespace texkiln::cli {
namespace {

ExitStatus run_optimize(OptimizeJob& job, Console& console) {
  console.attach_to(job.compute);
  const std::vector<OptimizedModel> models = optimize_files(job);
  ExitStatus status = kSuccess;
  for (const OptimizedModel& model : models) {
    if (model.error) {
      console.log_error(*model.error);
      status = kBadInput;
      continue;
    }
    console.log_info(format_text(
        "{}: triangles {} to {}, draw calls {} to {}; maps: {}\n  {}  {:.2f} MiB", model.model.string(),
        model.source_triangle_count, model.triangle_count, model.source_primitive_count, model.primitive_count,
        model.maps.empty() ? "none" : join_text(model.maps, ", "), model.output.string(), model.byte_count / 0x1p20));
    for (const std::string& warning : model.warnings) console.log_warning(warning);
  }
  if (console.json) console.print_json(to_json(models));
  return status;
}

}  // namespace

Command make_optimize_command() {
  return make_command("optimize", "Merge, simplify and rebake models into compact GLB files.",
                      "  texkiln optimize chair.glb -o game/chair.glb\n"
                      "  texkiln optimize scan.ply --triangles 20000 --size 4096 -o scan.glb\n"
                      "  texkiln optimize models --triangles 25% -o game",
                      run_optimize);
}

}  // namespace texkiln::cli
