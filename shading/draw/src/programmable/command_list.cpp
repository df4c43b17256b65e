#include "texkiln/command_list.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// The stages of a program share their uniforms, so an initializer in one applies to both.
void copy_defaults(const Shader& shader, ShaderValues& source, ShaderValues& destination) {
  for (const ShaderInterface::Uniform& uniform : shader.get_interface().uniforms) {
    const auto other = uniform.has_default ? destination.find_uniform(uniform.name) : std::nullopt;
    if (!other || other->has_default) continue;
    const std::span<std::uint32_t> words = destination.get_uniform_words(*other);
    std::ranges::copy(source.get_uniform_words(uniform) | std::views::take(words.size()), words.begin());
  }
}

}  // namespace

std::array<double, 4> TargetFormat::load_pixel(const Image& image, int x, int y) const {
  const auto convert = [&](float value) -> double {
    if (scalar == ShaderType::Scalar::kInt) return std::bit_cast<std::int32_t>(value);
    return is_integer() ? static_cast<double>(std::bit_cast<std::uint32_t>(value)) : value;
  };
  const Vec4 value = image.texel(x, y);
  return {convert(value.x), convert(value.y), convert(value.z), convert(value.w)};
}

DrawCommand::DrawCommand(std::shared_ptr<const ShaderProgram> shader_program)
    : program(std::move(shader_program)), vertex_values(program->vertex), fragment_values(program->fragment) {
  copy_defaults(program->vertex, vertex_values, fragment_values);
  copy_defaults(program->fragment, fragment_values, vertex_values);
}

bool DrawCommand::set_uniform(std::string_view name, std::span<const double> values) {
  bool is_declared = false;
  for (ShaderValues* const stage : {&vertex_values, &fragment_values}) {
    const std::optional<ShaderInterface::Uniform> uniform = stage->find_uniform(name);
    if (!uniform) continue;
    const std::span<std::uint32_t> words = stage->get_uniform_words(*uniform);
    if (values.empty() || values.size() > words.size() || values.size() % uniform->type.get_component_count() != 0) {
      throw InputError("uniform {} is a {} of {} values in all, but {} are given.", name, uniform->type.get_glsl_name(),
                       words.size(), values.size());
    }
    for (std::size_t k = 0; k < values.size(); ++k) words[k] = encode_scalar(values[k], uniform->type.scalar);
    is_declared = true;
  }
  return is_declared;
}

const TextureBinding* DrawCommand::find_texture(std::string_view name) const {
  const auto match = std::ranges::find(textures, name, &TextureBinding::name);
  return match == textures.end() ? nullptr : &*match;
}

const VertexAttribute* DrawCommand::find_attribute(std::string_view name) const {
  const auto match = std::ranges::find(attributes, name, &VertexAttribute::name);
  return match == attributes.end() ? nullptr : &*match;
}

TargetFormat CommandList::get_format(const ReadCommand& read) const {
  if (read.attachment == ReadCommand::Attachment::kColor) return targets.at(read.target);
  return {{1, read.attachment == ReadCommand::Attachment::kDepth ? Depth::kFloat : Depth::kUint8}};
}

std::uint8_t get_clip_distance_mask(const ShaderInterface& vertex) {
  std::uint8_t mask = 0;
  for (int k = 0; k < kMaxClipDistances; ++k) {
    if (std::ranges::contains(vertex.outputs, format_text("gl_ClipDistance[{}]", k), &ShaderInterface::Output::name))
      mask |= 1 << k;
  }
  return mask;
}

int get_target_index(const ShaderInterface& fragment, std::size_t index) {
  const ShaderInterface::Output& output = fragment.outputs[index];
  if (output.name == "gl_FragColor") return 0;
  if (output.name.starts_with("gl_FragData[")) return std::stoi(output.name.substr(output.name.find('[') + 1));
  if (output.is_built_in()) return -1;
  // Outputs without a location follow those that have one.
  std::size_t first = index;
  while (first > 0 && fragment.outputs[first].location < 0) --first;
  const auto count = std::ranges::count(std::span(fragment.outputs).subspan(first, index - first), false,
                                        &ShaderInterface::Output::is_built_in);
  return std::max(fragment.outputs[first].location, 0) + static_cast<int>(count);
}

}  // namespace texkiln
