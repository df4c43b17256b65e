#include <algorithm>

#include "programmable/linked_program.h"
#include "rasterizer/tile_rasterizer.h"
#include "texkiln/command_list.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

void check_samplers(const DrawCommand& draw, const Shader& shader) {
  for (const ShaderInterface::SamplerUniform& sampler : shader.get_interface().samplers) {
    if (!sampler.is_used) continue;
    const TextureBinding* const binding = draw.find_texture(sampler.name);
    if (binding == nullptr) throw InputError("sampler {} has no texture.", sampler.name);
    const LayeredTexture& texture = *binding->texture;
    if (texture.target != sampler.target || texture.scalar != sampler.scalar ||
        (sampler.is_shadow && !texture.is_depth))
      throw InputError("sampler {} is a {}, but its texture has another type.", sampler.name, sampler.get_glsl_name());
    if (texture.restrict_sampler(binding->sampler) != binding->sampler)
      throw InputError("sampler {} has a filter or a wrap mode that a {} forbids.", sampler.name,
                       sampler.get_glsl_name());
    texture.check_levels(sampler.name);
  }
}

void check_attributes(const DrawCommand& draw) {
  const std::uint64_t end = std::uint64_t{draw.first} + draw.count;
  if (end > (draw.indices ? draw.indices->size() : INT32_MAX))
    throw InputError("elements {} to {} are beyond the end of the indices.", draw.first, end - 1);
  if (draw.count == 0 || draw.instance_count == 0) return;
  for (const VertexAttribute& attribute : draw.attributes) {
    if (attribute.component_count < 1 || attribute.component_count > 4 || attribute.divisor < 0)
      throw InputError("attribute {} must have 1 to 4 components, and a divisor of 0 or more.", attribute.name);
  }
  const VertexRange vertices = get_vertex_range(draw);
  for (const VertexAttribute& attribute : draw.attributes) {
    const std::size_t last =
        attribute.divisor == 0 ? vertices.first + vertices.count - 1 : (draw.instance_count - 1) / attribute.divisor;
    const std::size_t count = attribute.words->size() / attribute.component_count;
    if (last >= count)
      throw InputError("attribute {} has {} elements, but element {} is read.", attribute.name, count, last);
  }
}

void check_state(const RenderState& state) {
  for (const std::optional<PixelRectangle>& rectangle : {state.viewport, state.scissor}) {
    if (!rectangle) continue;
    const auto [x, y, width, height] = *rectangle;
    if (std::min(width, height) < 0 || std::max({x, y, width, height}) > kMaxDrawSize || std::min(x, y) < -kMaxDrawSize)
      throw InputError("a viewport or scissor must have a size of 0 to {0}, at -{0} to {0}.", kMaxDrawSize);
  }
  if (!(state.line_width > 0 && state.line_width <= kMaxPrimitiveWidth))
    throw InputError("line_width is {}, but must be above 0 and at most {}.", state.line_width, kMaxPrimitiveWidth);
  for (const float depth : state.depth_range) {
    if (!(depth >= 0 && depth <= 1)) throw InputError("depth_range has {}, but must be within 0 to 1.", depth);
  }
}

}  // namespace

void check_command_list(const CommandList& list) {
  if (std::min(list.size.width, list.size.height) < 1 || std::max(list.size.width, list.size.height) > kMaxDrawSize) {
    throw InputError("{}: the size is {}x{}, but each side must be 1 to {}.", list.name, list.size.width,
                     list.size.height, kMaxDrawSize);
  }
  if (get_standard_samples(list.samples).empty())
    throw InputError("{}: samples is {}, but must be 1, 2, 4, 8 or 16.", list.name, list.samples);
  if (list.targets.empty() || list.targets.size() > kMaxColorTargets)
    throw InputError("{}: has {} targets, but must have 1 to {}.", list.name, list.targets.size(), kMaxColorTargets);
  double vertex_count = 0, pixel_count = 0;
  int draw_index = 0;
  for (const auto& command : list.commands) {
    if (const auto* const read = std::get_if<ReadCommand>(&command)) {
      if (read->target < 0 || read->target >= std::ssize(list.targets))
        throw InputError("{}: has no target {}.", list.name, read->target);
      pixel_count += static_cast<double>(list.size.width) * list.size.height;
    }
    const auto* const draw = std::get_if<DrawCommand>(&command);
    if (draw == nullptr) continue;
    try {
      check_attributes(*draw);
      check_state(draw->state);
      check_samplers(*draw, draw->program->vertex);
      check_samplers(*draw, draw->program->fragment);
      link_program(*draw, list);
    } catch (const InputError& error) {
      throw InputError("{}: draw {}: {}", list.name, draw_index, error.what());
    }
    vertex_count +=
        static_cast<double>(std::max<std::size_t>(draw->count, get_vertex_range(*draw).count)) * draw->instance_count;
    ++draw_index;
  }
  if (vertex_count > kMaxDrawVertices)
    throw InputError("{}: draws {} vertices, but the maximum is {}.", list.name, vertex_count, kMaxDrawVertices);
  if (pixel_count > kMaxReadbackPixels)
    throw InputError("{}: reads {} pixels, but the maximum is {}.", list.name, pixel_count, kMaxReadbackPixels);
}

}  // namespace texkiln
