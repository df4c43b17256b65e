#include "draw/json_resources.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/flip_rows.h"
#include "base/text.h"
#include "texkiln/exact_math.h"
#include "texkiln/image_file.h"

namespace texkiln {
namespace {

constexpr std::string_view kBinaryTypes = "uint8 int8 uint16 int16 uint32 int32 float16 float32";
constexpr std::array kTypeBytes = {1, 1, 2, 2, 4, 4, 2, 4};
constexpr int kFloat16 = 6, kFloat32 = 7;

double decode_value(const char* bytes, int type, bool is_normalized) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, bytes, kTypeBytes[type]);
  if (type >= kFloat16) return type == kFloat32 ? std::bit_cast<float>(bits) : exact::half_to_float(bits);
  const double range = std::ldexp(1.0, 8 * kTypeBytes[type]), limit = type % 2 == 1 ? range / 2 : range;
  const double value = bits < limit ? bits : bits - range;
  return is_normalized ? std::max(value / (limit - 1), -1.0) : value;
}

Image make_inline_image(const JsonValue& json) {
  json.check_keys("width height format data");
  const Size size = {static_cast<int>(json.get_member("width").to_integer(1, kMaxDrawSize)),
                     static_cast<int>(json.get_member("height").to_integer(1, kMaxSize))};
  const int format = json.get_member("format").to_choice("r8 rgba8 r32f rgba32f");
  const int channel_count = format % 2 == 0 ? 1 : 4, row_size = 4 * size.width;
  const JsonValue data = json.get_member("data");
  const std::vector<double> values = data.to_numbers(std::size_t{1} * channel_count * size.width * size.height);
  // A GPU reads one channel as (r, 0, 0, 1), and not as grey.
  Image image(size, {std::max(channel_count, 3), format < 2 ? Depth::kUint8 : Depth::kFloat});
  for (int k = 0; k < row_size * size.height; ++k) {
    const double missing = k % 4 < 3 ? 0 : format < 2 ? 255 : 1;
    const double value = k % 4 < channel_count ? values[k / 4 * channel_count + k % 4] : missing;
    if (format >= 2) {
      image.row<float>(k / row_size)[k % row_size] = static_cast<float>(value);
    } else if (value >= 0 && value <= 255 && value == std::floor(value)) {
      image.row<std::uint8_t>(k / row_size)[k % row_size] = static_cast<std::uint8_t>(value);
    } else {
      data.throw_error(format_text("expected integers from 0 to 255, but found {}.", value));
    }
  }
  return image;
}

SamplerState read_sampler(const JsonValue& json, const LayeredTexture& texture) {
  SamplerState state = texture.restrict_sampler({});
  if (texture.is_depth) state.swizzle = {Swizzle::kRed, Swizzle::kZero, Swizzle::kZero, Swizzle::kOne};
  if (const auto wrap = json.find_member("wrap")) {
    const std::vector<JsonValue> modes = wrap->get_json().is_array() ? wrap->list_elements() : std::vector{*wrap};
    if (modes.empty() || modes.size() > 3) wrap->throw_error("expected one to three modes.");
    for (std::size_t k = 0; k < 3; ++k)
      state.address[k] =
          static_cast<AddressMode>(modes[std::min(k, modes.size() - 1)].to_choice("repeat clamp mirror border"));
  }
  json.read_choice("mag_filter", "nearest linear", state.magnify);
  json.read_choice("min_filter", "nearest linear", state.minify);
  json.read_choice("mip_filter", "none nearest linear", state.mip);
  json.read_member("lod_bias", state.lod_bias);
  json.read_member("min_lod", state.min_lod);
  json.read_member("max_lod", state.max_lod);
  json.read_integer("max_anisotropy", 1, 16, state.max_anisotropy);
  json.read_choice("compare", kCompareOpNames, state.compare);
  if (const auto border = json.find_member("border")) {
    std::array<std::uint32_t, 4> words{};
    std::ranges::transform(border->to_numbers(4), words.begin(),
                           [&](double value) { return encode_scalar(value, texture.scalar); });
    state.border = std::bit_cast<Vec4>(words);
  }
  return state;
}

}  // namespace

std::filesystem::path JsonResources::resolve_path(const JsonValue& name) {
  const std::string& text = name.to_string();
  std::filesystem::path path;
  name.locate_errors([&] { path = inputs_.resolve_name(path_, text); });
  return path;
}

Shader JsonResources::compile_shader(const JsonValue& json, ShaderStage stage,
                                     const std::vector<std::string>& defines) {
  const bool is_inline = json.get_json().is_array() || json.to_string().contains('\n');
  std::string text;
  for (const JsonValue& line : json.get_json().is_array() ? json.list_elements() : std::vector{json})
    text += line.to_string() + '\n';
  // Includes are relative to the draw file, so the name must add no directory.
  std::string name = json.get_pointer().substr(std::min(path_.string().size(), json.get_pointer().size()));
  std::ranges::replace(name, '/', '.');
  const std::filesystem::path path = is_inline ? std::filesystem::path(path_.string() + name) : resolve_path(json);
  const auto read_source = [&](const std::filesystem::path& file) {
    return is_inline && file == path ? text : inputs_.read_file(file, 4 << 20);
  };
  return Shader({path, read_source, defines, stage});
}

std::shared_ptr<const ShaderProgram> JsonResources::load_program(const JsonValue& vertex, const JsonValue& fragment,
                                                                 const std::vector<std::string>& defines) {
  std::string key = join_text(defines, "\n");
  for (const JsonValue* stage : {&vertex, &fragment}) {
    key += '\0';
    for (const JsonValue& line : stage->get_json().is_array() ? stage->list_elements() : std::vector{*stage})
      key += line.to_string() + '\n';
  }
  std::shared_ptr<const ShaderProgram>& program = programs_[key];
  if (!program) {
    program = std::make_shared<ShaderProgram>(compile_shader(vertex, ShaderStage::kVertex, defines),
                                              compile_shader(fragment, ShaderStage::kFragment, defines));
  }
  return program;
}

std::vector<double> JsonResources::read_binary_array(const JsonValue& json, int element_size) {
  const std::filesystem::path path = resolve_path(json.get_member("file"));
  if (!binary_files_.contains(path)) binary_files_[path] = inputs_.read_file(path);
  const std::string& bytes = binary_files_[path];
  const int type = json.get_member("type").to_choice(kBinaryTypes);
  const std::int64_t element_bytes = std::int64_t{element_size} * kTypeBytes[type];
  std::int64_t offset = 0, stride = element_bytes;
  bool is_normalized = false;
  json.read_integer("offset", 0, std::ssize(bytes), offset);
  json.read_integer("stride", 1, INT32_MAX, stride);
  json.read_member("normalized", is_normalized);
  const std::int64_t available = (std::ssize(bytes) - offset + stride - element_bytes) / stride;
  std::int64_t count = std::max<std::int64_t>(available, 0);
  json.read_integer("count", 0, count, count);
  if (count > kMaxDrawVertices)
    json.throw_error(format_text("has {} elements, but the maximum is {}.", count, kMaxDrawVertices));
  std::vector<double> values;
  values.reserve(count * element_size);
  for (std::int64_t element = 0; element < count; ++element) {
    for (int k = 0; k < element_size; ++k)
      values.push_back(decode_value(&bytes[offset + element * stride + k * kTypeBytes[type]], type, is_normalized));
  }
  return values;
}

JsonResources::Words JsonResources::load_array(const JsonValue& json, int element_size, int first, int count,
                                               ShaderType::Scalar scalar) {
  Words& cached = arrays_[{&json.get_json(), element_size, first, count, scalar}];
  if (cached) return cached;
  const std::optional<JsonValue> data = json.get_json().is_array() ? json : json.find_member("data");
  if (json.get_json().is_object())
    json.check_keys(data ? "data components divisor" : "file type offset stride count normalized components divisor");
  const std::vector<double> values = data ? data->to_numbers() : read_binary_array(json, element_size);
  if (values.size() % element_size != 0)
    json.throw_error(
        format_text("has {} numbers, which is not a multiple of its {} components.", values.size(), element_size));
  const auto words = std::make_shared<std::vector<std::uint32_t>>();
  const double min = scalar == ShaderType::Scalar::kInt ? INT32_MIN : 0, max = min + UINT32_MAX;
  for (std::size_t start = first; start < values.size(); start += element_size) {
    for (const double value : std::span(values).subspan(start, count)) {
      if (scalar != ShaderType::Scalar::kFloat && (value != std::floor(value) || value < min || value > max))
        json.throw_error(format_text("expected integers from {} to {}, but found {}.", min, max, value));
      words->push_back(encode_scalar(value, scalar));
    }
  }
  return cached = words;
}

Image JsonResources::load_image(const JsonValue& json) {
  return json.get_json().is_object() ? make_inline_image(json)
                                     : read_image(inputs_, resolve_path(json), ImageRole::kData);
}

std::shared_ptr<const LayeredTexture> JsonResources::load_levels(const JsonValue& json,
                                                                 const ShaderInterface::SamplerUniform& sampler) {
  bool srgb = false, flips_y = false;
  int layer_count = 0;
  json.read_member("srgb", srgb);
  json.read_member("flip_y", flips_y);
  json.read_integer("layers", 1, kMaxSize, layer_count);
  const std::optional<JsonValue> levels = json.find_member("levels");
  if (levels && json.find_member("image")) json.throw_error("has both an image and levels.");
  const auto texture = std::make_shared<LayeredTexture>(LayeredTexture::make_for_sampler(sampler, srgb));
  for (const JsonValue& level :
       levels ? levels->list_elements() : std::vector{json.get_json().is_string() ? json : json.get_member("image")}) {
    texture->levels.emplace_back();
    if (level.get_json().is_array()) {
      for (const JsonValue& layer : level.list_elements())
        texture->add_layers(load_image(layer), 1, layer.get_pointer());
    } else {
      texture->add_layers(load_image(level), layer_count, level.get_pointer());
    }
    layer_count = static_cast<int>(texture->levels.back().size());
    if (sampler.target == TextureTarget::k3d) layer_count = std::max(layer_count / 2, 1);
    if (flips_y) std::ranges::for_each(texture->levels.back(), flip_rows);
  }
  json.locate_errors([&] { texture->check_levels(sampler.name); });
  if (!levels) texture->generate_mips();
  return texture;
}

TextureBinding JsonResources::load_texture(const JsonValue& json, const ShaderInterface::SamplerUniform& sampler) {
  if (!json.get_json().is_string()) {
    json.check_keys(
        "image levels layers srgb flip_y wrap mag_filter min_filter mip_filter lod_bias min_lod max_lod "
        "max_anisotropy compare border");
  }
  std::shared_ptr<const LayeredTexture>& texture = textures_[{&json.get_json(), sampler.get_glsl_name()}];
  if (!texture) texture = load_levels(json, sampler);
  return {sampler.name, texture, read_sampler(json, *texture)};
}

}  // namespace texkiln
