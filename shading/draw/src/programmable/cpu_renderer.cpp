#include "draw/cpu_renderer.h"

#include <optional>

#include "programmable/geometry_stage.h"
#include "programmable/tile_pipeline.h"
#include "texkiln/error.h"

namespace texkiln {

struct CpuRenderer::State {
  State(const CommandList& command_list, const Compute& settings)
      : list(command_list), compute(settings), prepared(list, compute.simd) {}

  void process_geometry() {
    primitives = nullptr;
    const RasterPrimitives& assembled = geometry.process_draws(list, prepared, compute, false);
    range.end = assembled.triangles.size();
    try {
      binner.bin_triangles({assembled.uvs, assembled.triangles, {&range, 1}}, {list.size}, compute.simd);
    } catch (const LayoutError&) {
      throw InputError(
          "{}: the primitives overlap more than {} tiles of {} pixels in all. Draw fewer, or a smaller image.",
          list.name, kMaxBinEntries, kTileTexels);
    }
    primitives = &assembled;
  }

  void render_tiles(const DrawPerturbation& perturbation, std::vector<Image>& readbacks) {
    std::size_t count = 0;
    for (const auto& command : list.commands) {
      const auto* const read = std::get_if<ReadCommand>(&command);
      if (read == nullptr) continue;
      if (readbacks.size() == count) readbacks.emplace_back();
      readbacks[count++].reshape(list.size, list.get_format(*read).texel);
    }
    readbacks.resize(count);
    const TileGrid grid = binner.get_grid();
    workers.resize(get_thread_count());
    parallel_for_workers(grid.count(), [&](std::size_t worker, int tile) {
      if (!workers[worker]) workers[worker] = std::make_unique<TilePipeline>(list, prepared, compute);
      workers[worker]->render_tile(binner, *primitives, grid.tile(tile), perturbation, readbacks);
    });
  }

  const CommandList& list;
  Compute compute;
  PreparedDraws prepared;
  GeometryStage geometry;
  const RasterPrimitives* primitives = nullptr;  // Set while they are binned.
  TriangleRange range;
  TileBinner binner;
  std::vector<std::unique_ptr<TilePipeline>> workers;
};

CpuRenderer::CpuRenderer(const CommandList& list, const Compute& compute) {
  check_command_list(list);
  run_in_task_arena(compute, [&] { state_ = std::make_unique<State>(list, compute); });
}

CpuRenderer::~CpuRenderer() = default;

void CpuRenderer::render_frame(std::vector<Image>& readbacks) {
  state_->primitives = nullptr;
  render_perturbed({}, readbacks);
}

void CpuRenderer::render_perturbed(const DrawPerturbation& perturbation, std::vector<Image>& readbacks) {
  run_in_task_arena(state_->compute, [&] {
    try {
      if (state_->primitives == nullptr) state_->process_geometry();
      state_->render_tiles(perturbation, readbacks);
    } catch (const Error&) {
      state_->workers.clear();  // They may hold unfinished batches.
      throw;
    }
  });
}

const RasterPrimitives& CpuRenderer::assemble_for_error_analysis() {
  state_->primitives = nullptr;
  const RasterPrimitives* assembled = nullptr;
  run_in_task_arena(state_->compute, [&] {
    assembled = &state_->geometry.process_draws(state_->list, state_->prepared, state_->compute, true);
  });
  return *assembled;
}

std::unique_ptr<DrawRenderer> make_cpu_renderer(const CommandList& list, const Compute& compute) {
  return std::make_unique<CpuRenderer>(list, compute);
}

}  // namespace texkiln
