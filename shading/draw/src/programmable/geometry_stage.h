#pragma once

#include <vector>

#include "programmable/primitive_clipper.h"
#include "programmable/vertex_stage.h"

namespace texkiln {

/// Runs vertex shading and primitive assembly for all draws, in parallel. Reuses its memory across frames.
class GeometryStage {
 public:
  /// Call it within run_in_task_arena(). See PrimitiveClipper for `is_for_error_analysis`.
  const RasterPrimitives& process_draws(const CommandList& list, PreparedDraws& prepared, const Compute& compute,
                                        bool is_for_error_analysis);

 private:
  /// Consecutive vertices or primitives of one draw.
  struct Task {
    std::size_t draw, first, count;
  };
  void merge_chunks(std::span<const Task> tasks, std::size_t draw_count, Size size);

  std::vector<VertexStage> vertex_stages_;
  std::vector<std::uint16_t> outcodes_;
  std::vector<PrimitiveChunk> chunks_;
  RasterPrimitives result_;
};

}  // namespace texkiln
