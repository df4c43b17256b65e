#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "programmable/linked_program.h"
#include "texture/sample_block.h"

namespace texkiln {

/// A DrawCommand with its machine code and textures, and with the shaded vertices of the current frame.
struct PreparedDraw {
  const DrawCommand& command;
  const RenderState& state;
  LinkedProgram program;
  const ShaderKernel &vertex_kernel, &fragment_kernel;
  ShaderValues vertex_values, fragment_values;
  PixelRectangle viewport;
  VertexRange vertices;
  std::size_t first_vertex = 0;  // Among those of all draws.
  std::vector<float> records;    // By instance, then by vertex.

  std::size_t get_vertex_count() const { return vertices.count * command.instance_count; }
  const float* get_record(std::size_t vertex) const { return &records[vertex * program.fields.size()]; }
};

/// The draws of a CommandList, in order. They share their machine code and textures.
class PreparedDraws {
 public:
  /// Call it within run_in_task_arena().
  PreparedDraws(const CommandList& list, Simd simd);

  std::deque<PreparedDraw> draws;
  std::size_t vertex_count = 0;

 private:
  void compile_shaders(const CommandList& list, Simd simd);
  ShaderValues bind_textures(const DrawCommand& draw, const Shader& shader, ShaderValues values);

  std::map<const Shader*, std::optional<ShaderKernel>> kernels_;
  std::map<const LayeredTexture*, std::vector<Texture>> textures_;
  std::deque<TextureView> views_;
};

}  // namespace texkiln
