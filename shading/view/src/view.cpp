#include "texkiln/view.h"

#include <atomic>

#include "backdrop.h"
#include "texkiln/error.h"
#include "tile_renderer.h"
#include "view/programmable_view.h"

namespace texkiln {
namespace {

DrawState make_draw_state(const Scene& scene, const ViewOptions& options, const ViewPlan& plan,
                          bool tests_transmissive) {
  DrawState state = {options.size, plan.camera.clip_from_world,
                     std::vector<DrawState::SubmeshState>(scene.parts.size())};
  for (const std::uint32_t submesh : plan.parts) {
    const Material& material = scene.materials[scene.parts[submesh].material];
    state.submeshes[submesh] = {true, options.cull && !material.double_sided,
                                alpha_cutoff(material, options) || may_discard(options) ||
                                    (tests_transmissive && is_transmissive(material, options))};
  }
  return state;
}

class CpuViewer : public Viewer {
 public:
  CpuViewer(const Scene& scene, ViewOptions options, Compute compute)
      : options_(std::move(options)), compute_(std::move(compute)), resources_(scene, compute_.simd) {
    resources_.directx_normals = options_.look.directx_normals;
  }

  void draw(const ViewPlan& plan, View& result) override {
    run_in_task_arena(compute_, [&] {
      Stopwatch stopwatch;
      result.times = {};
      ViewShader shader(resources_, options_, plan, compute_);
      result.times.add("prepare", stopwatch.measure_lap());
      const std::optional<Backdrop> backdrop = draw_backdrop(plan, result.times);
      if (backdrop) shader.backdrop = &*backdrop;
      draw_pass(options_, plan, shader, workers_, result);
    });
  }

 private:
  using Workers = std::vector<std::unique_ptr<TileRenderer>>;

  /// Draws the opaque surfaces, and then again with the backs of the double-sided transmissive ones.
  std::optional<Backdrop> draw_backdrop(const ViewPlan& plan, StageTimes& times) {
    const Scene& scene = resources_.scene;
    const auto get_material = [&](std::uint32_t part) -> const Material& {
      return scene.materials[scene.parts[part].material];
    };
    const auto is_glass = [&](std::uint32_t part) { return is_transmissive(get_material(part), options_); };
    std::optional<Backdrop> backdrop;
    if (std::ranges::none_of(plan.parts, is_glass)) return backdrop;
    const ViewOptions options = {.size = options_.size,
                                 .cull = options_.cull,
                                 .look = {.directx_normals = options_.look.directx_normals, .shading = Shading::kPbr},
                                 .depth = Depth::kFloat,
                                 .background = options_.shaded_background(),
                                 .blends = true};
    Workers workers;
    for (const bool has_backs : {false, true}) {
      ViewPlan pass = plan;
      std::erase_if(pass.parts, [&](std::uint32_t part) {
        return is_glass(part) && !(has_backs && get_material(part).double_sided);
      });
      if (has_backs && std::ranges::none_of(pass.parts, is_glass)) break;
      ViewShader shader(resources_, options, plan, compute_);
      if (backdrop) shader.backdrop = &*backdrop;
      shader.skips_transmissive_fronts = true;
      View frame;
      draw_pass(options, pass, shader, workers, frame);
      times.add(frame.times);
      backdrop.emplace(std::move(frame.color));
    }
    return backdrop;
  }

  void draw_pass(const ViewOptions& options, const ViewPlan& plan, const ViewShader& shader, Workers& workers,
                 View& result) {
    Stopwatch stopwatch;
    assembler_.assemble_primitives(resources_.scene,
                                   make_draw_state(resources_.scene, options, plan, shader.skips_transmissive_fronts));
    result.times.add("project", stopwatch.measure_lap());
    bin_primitives();
    result.times.add("bin", stopwatch.measure_lap());
    result.reshape(options);
    draw_tiles(options, shader, workers, result);
    result.times.add("draw", stopwatch.measure_lap());
  }

  void bin_primitives() {
    try {
      binner_.bin_triangles(assembler_.get_layout(), {options_.size}, compute_.simd);
    } catch (const LayoutError& error) {
      const Scene& scene = resources_.scene;
      throw InputError(
          "{}: {} is the largest of the faces that exceed the view's overdraw limit. Use a smaller --size, "
          "or --exclude some objects.",
          scene.name, describe_face(scene, assembler_.get_primitive(error.triangle).triangle));
    }
  }

  void draw_tiles(const ViewOptions& options, const ViewShader& shader, Workers& workers, View& result) {
    const TileGrid grid = binner_.get_grid();
    workers.resize(get_thread_count());
    std::atomic<std::int64_t> covered = 0;
    std::atomic<int> finished_count = 0;
    parallel_for_workers(grid.count(), [&](std::size_t worker, int tile) {
      compute_.throw_if_cancelled();
      if (!workers[worker]) workers[worker] = std::make_unique<TileRenderer>(resources_, options, assembler_);
      covered += workers[worker]->render_tile(binner_, grid.tile(tile), shader, result);
      TileImage::flush_streaming_stores();
      if (compute_.progress) compute_.progress("drawing", static_cast<double>(++finished_count) / grid.count());
    });
    result.covered = covered;
  }

  ViewOptions options_;
  Compute compute_;
  SceneCache resources_;
  PrimitiveAssembler assembler_;
  TileBinner binner_;
  Workers workers_;
};

}  // namespace

void View::reshape(const ViewOptions& options) {
  color.reshape(options.size, options.format());
  if (options.depth_output != DepthOutput::kNone) depth.reshape(options.size, {1, Depth::kFloat});
  if (options.triangle_ids) triangle_ids.reshape(options.size, {1, Depth::kFloat});
}

std::unique_ptr<Viewer> make_cpu_viewer(const Scene& scene, const ViewOptions& options, const Compute& compute) {
  if (!needs_programmable_pipeline(options)) return std::make_unique<CpuViewer>(scene, options, compute);
  return make_programmable_viewer(
      scene, options, [compute](const CommandList& list) { return make_cpu_renderer(list, compute); }, compute);
}

View view(const Scene& scene, const ViewOptions& options, const Compute& compute) {
  View result;
  run_in_task_arena(compute,
                    [&] { make_cpu_viewer(scene, options, compute)->draw(plan_view(scene, options), result); });
  return result;
}

}  // namespace texkiln
