#include "programmable/built_in_uniforms.h"

#include <vector>

#include "binding/builtin_inputs.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// Returns the components, which an array repeats, or nothing for an unsupported uniform.
std::vector<double> get_built_in_value(std::string_view name, const RenderState& state, const CommandList& list) {
  const auto [near, far] = state.depth_range;
  const bool is_transposed = name.ends_with("Transpose");
  if (is_transposed) name.remove_suffix(9);
  const Transforms transforms = {state.compatibility.model_view, {}, state.compatibility.projection};
  const TransformUniform* const transform = find_transform_uniform(name);
  std::vector<double> values;
  if (transform != nullptr) {
    const Matrix matrix = transform->get_value(transforms);
    const int size = transform->type.row_count;
    for (int k = 0; k < size * size; ++k)
      values.push_back(is_transposed ? matrix(k / size, k % size) : matrix(k % size, k / size));
  }
  if (name.starts_with("gl_TextureMatrix")) values.assign_range(Matrix().values);
  if (name == "gl_ClipPlane") {
    for (const Vec4& plane : state.compatibility.clip_planes)
      values.insert(values.end(), {plane.x, plane.y, plane.z, plane.w});
  }
  if (name == "gl_DepthRange.near") return {near};
  if (name == "gl_DepthRange.far") return {far};
  if (name == "gl_DepthRange.diff") return {far - near};
  if (name == "gl_NumSamples") return {static_cast<double>(list.samples)};
  return values;
}

}  // namespace

void set_built_in_uniforms(const Shader& shader, const RenderState& state, const CommandList& list,
                           ShaderValues& values) {
  for (const ShaderInterface::Uniform& uniform : shader.get_interface().uniforms) {
    if (!uniform.is_used || !uniform.name.starts_with("gl_")) continue;
    const std::vector<double> components = get_built_in_value(uniform.name, state, list);
    if (components.empty()) throw InputError("{}: {} is not supported.", shader.get_name(), uniform.name);
    for (std::size_t k = 0; std::uint32_t& word : values.get_uniform_words(uniform))
      word = encode_scalar(components[k++ % components.size()], uniform.type.scalar);
  }
}

}  // namespace texkiln
