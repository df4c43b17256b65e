#include "programmable/geometry_stage.h"

#include <algorithm>

#include "screen_geometry.h"

namespace texkiln {

void GeometryStage::merge_chunks(std::span<const Task> tasks, std::size_t draw_count, Size size) {
  std::vector<std::size_t> first_primitives = {0}, first_vertices = {outcodes_.size()};
  result_.draw_ends.assign(draw_count, 0);
  for (std::size_t k = 0; k < tasks.size(); ++k) {
    first_primitives.push_back(first_primitives[k] + chunks_[k].primitives.size());
    first_vertices.push_back(first_vertices[k] + chunks_[k].vertices.size());
    result_.draw_ends[tasks[k].draw] = first_primitives.back();
  }
  for (std::size_t k = 1; k < draw_count; ++k)
    result_.draw_ends[k] = std::max(result_.draw_ends[k], result_.draw_ends[k - 1]);
  result_.triangles.resize(first_primitives.back());
  result_.primitives.resize(first_primitives.back());
  result_.vertices.resize(first_vertices.back());
  result_.uvs.resize(first_vertices.back());
  parallel_for_each(tasks.size(), [&](std::size_t index) {
    PrimitiveChunk& chunk = chunks_[index];
    for (std::size_t k = 0; k < chunk.vertices.size(); ++k) {
      result_.vertices[first_vertices[index] + k] = chunk.vertices[k];
      result_.uvs[first_vertices[index] + k] = screen_to_uv(chunk.vertices[k], size);
    }
    for (std::size_t k = 0; !chunk.vertices.empty() && k < chunk.primitives.size(); ++k) {
      if (!chunk.primitives[k].is_generated) continue;
      for (std::uint32_t& vertex : chunk.triangles[k]) vertex += first_vertices[index];
    }
    std::ranges::copy(chunk.triangles, result_.triangles.data() + first_primitives[index]);
    std::ranges::copy(chunk.primitives, result_.primitives.data() + first_primitives[index]);
  });
}

const RasterPrimitives& GeometryStage::process_draws(const CommandList& list, PreparedDraws& prepared,
                                                     const Compute& compute, bool is_for_error_analysis) {
  constexpr std::size_t kChunkPrimitives = 4096;
  std::vector<Task> vertex_tasks, primitive_tasks;
  for (std::size_t index = 0; index < prepared.draws.size(); ++index) {
    PreparedDraw& draw = prepared.draws[index];
    const auto add_tasks = [index](std::size_t count, std::size_t step, std::vector<Task>& tasks) {
      for (std::size_t first = 0; first < count; first += step)
        tasks.push_back({index, first, std::min(step, count - first)});
    };
    draw.records.resize(draw.get_vertex_count() * draw.program.fields.size());
    add_tasks(draw.get_vertex_count(), VertexStage::kBatchSize, vertex_tasks);
    add_tasks(std::size_t{count_primitives(draw.state.topology, draw.command.count)} * draw.command.instance_count,
              kChunkPrimitives, primitive_tasks);
  }

  outcodes_.resize(prepared.vertex_count);
  result_.vertices.resize(prepared.vertex_count);
  result_.uvs.resize(prepared.vertex_count);
  vertex_stages_.resize(get_thread_count());
  parallel_for_workers(vertex_tasks.size(), [&](std::size_t worker, std::size_t index) {
    compute.throw_if_cancelled();
    const Task& task = vertex_tasks[index];
    PreparedDraw& draw = prepared.draws[task.draw];
    vertex_stages_[worker].shade_vertices(draw, task.first, task.count);
    const PrimitiveClipper clipper(draw, list, is_for_error_analysis);
    for (std::size_t vertex = task.first; vertex < task.first + task.count; ++vertex) {
      const std::size_t k = draw.first_vertex + vertex;
      outcodes_[k] = clipper.project_vertex(vertex, result_.vertices[k]);
      result_.uvs[k] = screen_to_uv(result_.vertices[k], list.size);
    }
  });

  chunks_.resize(primitive_tasks.size());
  parallel_for_each(primitive_tasks.size(), [&](std::size_t index) {
    compute.throw_if_cancelled();
    const Task& task = primitive_tasks[index];
    const PreparedDraw& draw = prepared.draws[task.draw];
    PrimitiveChunk& chunk = chunks_[index];
    chunk.triangles.clear();
    chunk.primitives.clear();
    chunk.vertices.clear();
    PrimitiveClipper(draw, list, is_for_error_analysis)
        .assemble_primitives(task.first, task.count, &outcodes_[draw.first_vertex],
                             &result_.vertices[draw.first_vertex], chunk);
  });
  merge_chunks(primitive_tasks, prepared.draws.size(), list.size);
  return result_;
}

}  // namespace texkiln
