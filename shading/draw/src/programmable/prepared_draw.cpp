#include "programmable/prepared_draw.h"

#include "programmable/built_in_uniforms.h"

namespace texkiln {

PreparedDraws::PreparedDraws(const CommandList& list, Simd simd) {
  compile_shaders(list, simd);
  for (const auto& command : list.commands) {
    const auto* const draw = std::get_if<DrawCommand>(&command);
    if (draw == nullptr) continue;
    const auto& [vertex, fragment] = *draw->program;
    draws.push_back({*draw, draw->state, link_program(*draw, list), kernels_.at(&vertex).value(),
                     kernels_.at(&fragment).value(), bind_textures(*draw, vertex, draw->vertex_values),
                     bind_textures(*draw, fragment, draw->fragment_values),
                     draw->state.viewport.value_or(PixelRectangle{0, 0, list.size.width, list.size.height}),
                     get_vertex_range(*draw), vertex_count});
    set_built_in_uniforms(vertex, draw->state, list, draws.back().vertex_values);
    set_built_in_uniforms(fragment, draw->state, list, draws.back().fragment_values);
    vertex_count += draws.back().get_vertex_count();
  }
}

void PreparedDraws::compile_shaders(const CommandList& list, Simd simd) {
  std::vector<const Shader*> shaders;
  for (const auto& command : list.commands) {
    const auto* const draw = std::get_if<DrawCommand>(&command);
    if (draw == nullptr) continue;
    for (const Shader* shader : {&draw->program->vertex, &draw->program->fragment}) {
      if (kernels_.try_emplace(shader).second) shaders.push_back(shader);
    }
  }
  parallel_for_each(shaders.size(),
                    [&](std::size_t k) { kernels_.at(shaders[k]).emplace(*shaders[k], simd, DerivativeRule::kQuad); });
}

ShaderValues PreparedDraws::bind_textures(const DrawCommand& draw, const Shader& shader, ShaderValues values) {
  const std::vector<ShaderInterface::SamplerUniform>& samplers = shader.get_interface().samplers;
  for (std::size_t k = 0; k < samplers.size(); ++k) {
    if (!samplers[k].is_used) continue;
    const TextureBinding& binding = *draw.find_texture(samplers[k].name);
    const LayeredTexture& texture = *binding.texture;
    std::vector<Texture>& layers = textures_[&texture];
    if (layers.empty()) layers = texture.convert_layers();
    values.set_texture(
        k, views_.emplace_back(layers, texture.target, binding.sampler, texture.scalar != ShaderType::Scalar::kFloat));
  }
  return values;
}

}  // namespace texkiln
