#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.h"
#include "texkiln/error.h"
#include "texkiln/shader.h"
#include "texture/sample_block.h"
#include "translation.h"

namespace texkiln {
namespace {

using Uniform = ShaderInterface::Uniform;
using Scalar = ShaderType::Scalar;

template <typename Number, typename... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::uint32_t> parse_word(std::string_view text, Scalar scalar) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (scalar == Scalar::kFloat) {
    if (text.ends_with('f')) text.remove_suffix(1);
    const std::optional<float> number = parse_number<float>(text);
    return number && std::isfinite(*number) ? std::optional(std::bit_cast<std::uint32_t>(*number)) : std::nullopt;
  }
  // SPIR-V stores the bools of a block as uints.
  if (scalar != Scalar::kInt && (text == "true" || text == "false")) return text == "true" ? 1 : 0;
  if (scalar == Scalar::kUint && text.ends_with('u')) text.remove_suffix(1);
  const auto number =
      text.starts_with("0x") ? parse_number<std::int64_t>(text.substr(2), 16) : parse_number<std::int64_t>(text, 10);
  const std::int64_t min_value = scalar == Scalar::kInt ? INT32_MIN : 0;
  const std::int64_t max_value = scalar == Scalar::kInt ? INT32_MAX : scalar == Scalar::kUint ? UINT32_MAX : 1;
  return number && *number >= min_value && *number <= max_value ? std::optional<std::uint32_t>(*number) : std::nullopt;
}

/// Accepts "1,2,3", "1 2 3" and "vec3(1, 2, 3)".
std::vector<std::string_view> split_numbers(std::string_view text, const ShaderType& type) {
  if (text.starts_with(type.get_glsl_name() + '(') && text.ends_with(')') && type.column_count == 1) {
    text = text.substr(text.find('(') + 1);
    text.remove_suffix(1);
  }
  std::vector<std::string_view> numbers;
  const auto skip_spaces = [&] { text.remove_prefix(std::min(text.find_first_not_of(' '), text.size())); };
  for (skip_spaces(); !text.empty(); skip_spaces()) {
    numbers.push_back(text.substr(0, text.find_first_of(", ")));
    text.remove_prefix(numbers.back().size());
    skip_spaces();
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  return numbers;
}

InputError make_unknown_uniform_error(const Shader& shader, std::string_view name) {
  std::string names;
  for (const Uniform& uniform : shader.get_interface().uniforms) {
    names += format_text("{}{}", names.empty() ? "" : ", ", uniform.name);
    if (uniform.element_count > 1) names += format_text("[0..{}]", uniform.element_count - 1);
  }
  return {"{}: has no uniform {}. It has {}.", shader.get_name(), name, names.empty() ? "none" : names};
}

}  // namespace

std::uint32_t encode_scalar(double value, ShaderType::Scalar scalar) {
  if (scalar == ShaderType::Scalar::kFloat) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (scalar == ShaderType::Scalar::kBool) return value != 0 ? 1 : 0;
  return std::abs(value) < 0x1p62 ? static_cast<std::uint32_t>(static_cast<std::int64_t>(value)) : 0;
}

std::optional<Uniform> ShaderValues::find_uniform(std::string_view name) const {
  for (const Uniform& uniform : shader_.get_interface().uniforms) {
    for (const std::string_view candidate : {std::string_view(uniform.name), std::string_view(uniform.instance_name)}) {
      if (candidate.empty() || !name.starts_with(candidate)) continue;
      const std::string_view suffix = name.substr(candidate.size());
      if (suffix.empty()) return uniform;
      if (!suffix.starts_with('[') || !suffix.ends_with(']')) continue;
      const auto index = parse_number<int>(suffix.substr(1, suffix.size() - 2));
      if (!index || *index < 0 || *index >= uniform.element_count) continue;
      Uniform element = uniform;
      element.first_word += *index * uniform.type.get_component_count();
      element.element_count = 1;
      return element;
    }
  }
  return std::nullopt;
}

ShaderValues::ShaderValues(Shader shader)
    : shader_(std::move(shader)),
      words_(shader_.translation_->words),
      textures_(shader_.get_interface().samplers.size()) {}
ShaderValues::ShaderValues(const ShaderValues&) = default;
ShaderValues& ShaderValues::operator=(const ShaderValues&) = default;
ShaderValues::~ShaderValues() = default;

void ShaderValues::set_uniform(std::string_view name, std::string_view text) {
  const std::optional<Uniform> match = find_uniform(name);
  if (!match) throw make_unknown_uniform_error(shader_, name);
  const Uniform& uniform = *match;
  const std::span<std::uint32_t> target = get_uniform_words(uniform);
  std::vector<std::string_view> numbers = split_numbers(text, uniform.type);
  const auto make_error = [&](std::string_view cause) {
    const std::string length = uniform.element_count > 1 ? format_text("[{}]", uniform.element_count) : "";
    return InputError("{}: {}={}: {} is {}{}, {}.", shader_.get_name(), name, text, name, uniform.type.get_glsl_name(),
                      length, cause);
  };
  if (numbers.size() == 1 && uniform.element_count == 1 && uniform.type.column_count == 1) {
    numbers.resize(target.size(), numbers[0]);
  }
  if (numbers.size() != target.size()) {
    throw make_error(
        format_text("which takes {} value{}, not {}", target.size(), target.size() > 1 ? "s" : "", numbers.size()));
  }
  std::vector<std::uint32_t> parsed;
  for (const std::string_view number : numbers) {
    const std::optional<std::uint32_t> word = parse_word(number, uniform.type.scalar);
    if (!word) throw make_error(format_text("which cannot represent \"{}\"", number));
    parsed.push_back(*word);
  }
  std::ranges::copy(parsed, target.begin());
}

std::span<const std::uint32_t> ShaderValues::get_uniform_words(const Uniform& uniform) const {
  return std::span(words_).subspan(uniform.first_word, uniform.element_count * uniform.type.get_component_count());
}

std::span<std::uint32_t> ShaderValues::get_uniform_words(const Uniform& uniform) {
  return {words_.data() + uniform.first_word, std::as_const(*this).get_uniform_words(uniform).size()};
}

void ShaderValues::set_texture(std::size_t index, const Texture& texture, const Sampler& sampler) {
  textures_.at(index) = {&texture, sampler};
  const std::array<int, glsl::kSizeWordCount> sizes = {texture.get_size().width, texture.get_size().height,
                                                       texture.get_level_count(), 1};
  std::ranges::copy(sizes, &words_[shader_.translation_->first_size_word + glsl::kSizeWordCount * index]);
}

void ShaderValues::set_texture(std::size_t index, const TextureView& view) {
  const std::optional<Sampler> sampler = view.get_plain_sampler();
  set_texture(index, view.layers[0], sampler.value_or(Sampler()));
  textures_[index].view = &view;
  textures_[index].has_plain_sampler = sampler.has_value();
  words_[shader_.translation_->first_size_word + glsl::kSizeWordCount * (index + 1) - 1] =
      view.layers.size() / (is_cube(view.target) ? 6 : 1);
}

}  // namespace texkiln
