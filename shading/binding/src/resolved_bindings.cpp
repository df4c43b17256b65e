#include "binding/resolved_bindings.h"

#include <algorithm>
#include <cstring>

#include "texkiln/error.h"

namespace texkiln {

void ResolvedBindings::Uniform::write_builtin_value(const Material& material, Size image_size,
                                                    std::span<std::uint32_t> target,
                                                    const Transforms& transforms) const {
  if (transform != nullptr) {
    const Matrix matrix = transform->get_value(transforms);
    const int row_count = transform->type.row_count;
    for (int k = 0; k < std::ssize(target); ++k)
      target[k] = encode_scalar(matrix(k % row_count, k / row_count), ShaderType::Scalar::kFloat);
  }
  if (builtin == nullptr) return;
  const Vec4 value = builtin->get_value(material, image_size);
  std::memcpy(target.data(), &value, target.size_bytes());
}

void ResolvedBindings::write_uniforms(const Material& material, Size image_size, const Transforms& transforms,
                                      ShaderValues& values) const {
  for (std::size_t k = 0; k < uniforms.size(); ++k) {
    const std::span<std::uint32_t> words = values.get_uniform_words(interface.uniforms[k]);
    std::ranges::copy(uniforms[k].words, words.begin());
    uniforms[k].write_builtin_value(material, image_size, words, transforms);
  }
}

void ResolvedBindings::check_atlas_support() const {
  for (const ShaderInterface::Output& output : interface.outputs) {
    if (output.name.starts_with("gl_SampleMask"))
      throw InputError("{}: gl_SampleMask is not supported in a bake.", name);
  }
  for (std::size_t k = 0; k < uniforms.size(); ++k) {
    if (!interface.uniforms[k].is_used || uniforms[k].transform == nullptr || !uniforms[k].transform->reads_object)
      continue;
    throw InputError("{}: {} is not supported in the fragment shader of a bake. Pass it as a varying.", name,
                     interface.uniforms[k].name);
  }
  if (!vertex) return;
  for (const ShaderInterface::Output& output : vertex->interface.outputs) {
    if (output.name.starts_with("gl_ClipDistance") || output.name.starts_with("gl_CullDistance"))
      throw InputError("{}: {} is not supported in a bake. Use discard.", vertex->name, output.name);
  }
  for (std::size_t k = 0; k < vertex->uniforms.size(); ++k) {
    const BuiltinUniform* const builtin = vertex->uniforms[k].builtin;
    if (vertex->interface.uniforms[k].is_used && builtin != nullptr && !builtin->is_per_material)
      throw InputError("{0}: {1} is not supported in the vertex shader of a bake. Use --set {1}=VALUE.", vertex->name,
                       vertex->interface.uniforms[k].name);
  }
}

bool ResolvedBindings::is_flat_input(std::size_t index) const {
  return interface.inputs[index].interpolation == ShaderInterface::Interpolation::kFlat;
}

bool ResolvedBindings::is_corner_input(std::size_t index) const {
  const std::optional<Attribute>& input = inputs[index];
  return input && input->kind != Attribute::kTraced && (input->kind >= Attribute::kBitangent || is_flat_input(index));
}

bool ResolvedBindings::reads_attribute(Attribute::Kind kind) const {
  return (vertex && vertex->reads_attribute(kind)) ||
         std::ranges::any_of(inputs, [kind](const auto& input) { return input && input->kind == kind; });
}

bool ResolvedBindings::reads_materials() const {
  return reads_attribute(Attribute::kTextureUv) ||
         std::ranges::any_of(
             uniforms,
             [](const Uniform& uniform) { return uniform.builtin != nullptr && uniform.builtin->is_per_material; }) ||
         std::ranges::any_of(samplers, [](const SamplerSource& source) { return source.builtin != nullptr; });
}

bool ResolvedBindings::reads_textures() const {
  return std::ranges::any_of(interface.samplers, &ShaderInterface::SamplerUniform::is_used);
}

bool ResolvedBindings::needs_derivatives() const {
  return std::ranges::any_of(interface.inputs, &ShaderInterface::Input::needs_derivatives);
}

std::vector<TextureUse> ResolvedBindings::get_textures(const Material& material) const {
  std::vector<TextureUse> uses;
  const auto add_texture = [&](const MaterialTexture& texture) {
    if (const std::optional<TextureUse> use = texture.get_texture(material)) uses.push_back(*use);
  };
  for (const SamplerSource& source : samplers) {
    if (source.builtin != nullptr) add_texture(*source.builtin);
  }
  for (const std::optional<Attribute>& input : inputs) {
    if (input && input->kind == Attribute::kTextureUv) add_texture(get_material_textures()[input->index]);
  }
  return uses;
}

void ResolvedBindings::check_uv_sets(const Scene& scene, std::span<const std::uint32_t> submeshes) const {
  if (vertex) vertex->check_uv_sets(scene, submeshes);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const std::optional<Attribute>& input = inputs[k];
    if (!input ||
        (input->kind != Attribute::kUv && input->kind != Attribute::kTangent && input->kind != Attribute::kBitangent))
      continue;
    for (const std::uint32_t submesh : submeshes) {
      if (scene.parts[submesh].uv_sets[input->index]) continue;
      throw InputError(
          "{0}: input {1} needs UV set {2}, which \"{3}\" in {4} does not have. Select another with --bind "
          "{1}=NAME, "
          "or omit the object with --exclude.",
          name, interface.inputs[k].name, input->index, get_object_name(scene, scene.parts[submesh].object),
          scene.name);
    }
  }
}

}  // namespace texkiln
