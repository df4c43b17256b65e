// Benchmarks each stage of view rendering.

#include "base/text.h"
#include "benchmarks.h"
#include "texkiln/view.h"

namespace texkiln::bench {
namespace {

void benchmark_view(benchmark::State& state, const std::string& stage, double area, Simd simd) {
  const Scene scene = make_grid_scene(area);
  const ViewOptions options = {.size = kImageSize};
  const ViewPlan plan = plan_view(scene, options);
  const std::unique_ptr<Viewer> viewer = make_cpu_viewer(scene, options, {.simd = simd});
  View view;
  viewer->draw(plan, view);
  while (state.KeepRunning()) {
    viewer->draw(plan, view);
    report_stage_time(state, view.times, stage);
  }
  report_rate(state, "texels", static_cast<double>(view.covered));
  report_rate(state, "triangles", static_cast<double>(scene.mesh.triangles.size()));
}

}  // namespace

void register_view_benchmarks(Simd simd) {
  for (const char* stage : {"project", "draw"}) {
    for (const double area : {4.0, 1024.0}) {
      register_benchmark(format_text("{}/view/area:{}", stage, area), simd, 10,
                         [=](benchmark::State& state) { benchmark_view(state, stage, area, simd); });
    }
  }
}

}  // namespace texkiln::bench
