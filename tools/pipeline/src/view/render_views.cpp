#include "texkiln/bake_images.h"
#include "view/view_warnings.h"

namespace texkiln {
namespace {

constexpr std::string_view kColorMap = "color", kDepthMap = "depth";

ViewSettings select_map(const ViewJob& job, const std::string& map) {
  ViewSettings settings = job.settings;
  settings.depth = settings.depth.value_or(Depth::kFloat);
  settings.view.blends = settings.backend.backend == Backend::kCpu;
  if (map == kColorMap) return settings;
  // The look applies only to the colour, and would be rejected with a map.
  settings.view.look = {.directx_normals = settings.view.look.directx_normals};
  settings.baked = {.uv_set = settings.baked.uv_set};
  settings.map = map;
  if (map == kDepthMap) {
    settings.map = "mask";
    settings.shader = {};
    settings.view.depth_output = job.depth_kind;
  }
  return settings;
}

}  // namespace

RenderedViews render_views(const ViewJob& job, const std::vector<std::string>& maps,
                           const std::vector<CameraOptions>& cameras) {
  if (maps.empty() || std::ranges::contains(maps, "")) throw InputError("maps: expected at least one name.");
  if (cameras.empty()) throw InputError("cameras: expected at least one camera.");
  RenderedViews result = {std::vector<RenderedView>(cameras.size())};
  const Compute& compute = job.settings.compute;
  std::size_t finished_count = 0;
  Compute view_compute = compute;
  view_compute.progress = [&](std::string_view stage, double fraction) {
    if (compute.progress) compute.progress(stage, (finished_count + fraction) / (maps.size() * cameras.size()));
  };
  for (const std::string& map : maps) {
    ViewSettings settings = select_map(job, map);
    settings.view.camera = cameras[0];
    settings.compute = view_compute;
    OpenView view = open_view(job.model, settings);
    const std::unique_ptr<Viewer> viewer = start_viewer(view.scene, view.options, settings.backend, view_compute);
    for (const auto& [camera, rendered] : std::views::zip(cameras, result.views)) {
      view.plan.camera = make_camera(view.scene, view.plan.parts, camera, view.options.size);
      View frame;
      viewer->draw(view.plan, frame);
      for (std::string& warning : collect_warnings(view, frame)) {
        if (!std::ranges::contains(result.warnings, warning)) result.warnings.push_back(std::move(warning));
      }
      rendered.camera = translate_camera(view.plan.camera, to_double(view.scene.origin));
      rendered.images.push_back({map, std::move(map == kDepthMap ? frame.depth : frame.color)});
      ++finished_count;
    }
  }
  return result;
}

}  // namespace texkiln
