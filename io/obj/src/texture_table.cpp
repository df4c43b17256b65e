#include "texture_table.h"

#include "image/derived_images.h"
#include "image/linear_texels.h"
#include "mtl_file.h"
#include "obj/conventions.h"
#include "obj/tokenizer.h"
#include "texkiln/error.h"
#include "texkiln/image_file.h"

namespace texkiln::obj {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kChannelLetters = "rgbm";

void check_normal_map(const Image& image, TextureRole role, const fs::path& path) {
  const BumpContent content = classify_bump_map(image);
  if (content == BumpContent::kHeights) {
    throw InputError(
        "{}: a grey height map, where a tangent-space normal map is needed. Convert it, or "
        "remove it from the MTL file.",
        path.string());
  }
  if (role == TextureRole::kBump && content != BumpContent::kNormals) {
    throw InputError(
        "{}: this bump map does not look like a tangent-space normal map. If it is one, name "
        "it with \"norm\" in the MTL file; if not, remove it there.",
        path.string());
  }
}

/// Returns an option that affects texture values and that Material cannot represent, or an empty string.
std::string_view find_unsupported_option(const tinyobj::texture_option_t& options, TextureRole role) {
  if (options.brightness != 0 || options.contrast != 1) return "-mm";
  if (options.turbulence[0] != 0 || options.turbulence[1] != 0) return "-t";
  const bool reads_one_channel = role == TextureRole::kScalar || role == TextureRole::kOpacity;
  return reads_one_channel && options.imfchan == 'z' ? "-imfchan" : "";
}

float extract_channel(Vec4 texel, char channel) {
  if (channel == 'l') return 0.2126F * texel.x + 0.7152F * texel.y + 0.0722F * texel.z;
  const std::size_t index = kChannelLetters.find(channel);
  return std::array{texel.x, texel.y, texel.z, texel.w}[index == std::string_view::npos ? 0 : index];
}

}  // namespace

std::uint32_t TextureTable::add_file_image(const TextureStatement& statement, TextureRole role) {
  const std::string_view unsupported = find_unsupported_option(statement.options, role);
  // Opacity is often the alpha of the base colour's file, which is then decoded once.
  if (role == TextureRole::kOpacity) role = TextureRole::kColor;
  const auto [entry, is_new] =
      file_images_.try_emplace({statement.mtl_file, statement.name, role, unsupported}, scene_.images.size());
  if (!is_new) return entry->second;
  const auto locate = [inputs = inputs_, file = statement.mtl_file, name = statement.name] {
    return find_file(*inputs, file, name).string();
  };
  const auto decode = [inputs = inputs_, file = statement.mtl_file, name = statement.name, locate, role, unsupported] {
    if (!unsupported.empty()) {
      throw InputError("{}: the option {} of {} is not supported. Apply it to the image, and remove it.", file.string(),
                       unsupported, quote_text(name));
    }
    const fs::path path = locate();
    if (role == TextureRole::kColor) return read_image(*inputs, path, ImageRole::kColor);
    if (role == TextureRole::kScalar) return read_image(*inputs, path, ImageRole::kData);
    Image image = read_image(*inputs, path, ImageRole::kNormal);
    check_normal_map(image, role, path);
    return image;
  };
  scene_.images.push_back({statement.name, decode, locate});
  return entry->second;
}

std::uint32_t TextureTable::add_converted_image(std::uint32_t source, const Conversion& conversion) {
  const auto [entry, is_new] = converted_images_.try_emplace({source, conversion}, scene_.images.size());
  if (!is_new) return entry->second;
  const auto decode = [decode_source = scene_.images[source].decode, conversion] {
    const LinearTexels texels(decode_source(), conversion.is_srgb);
    const TexelFormat format = {conversion.channel != 0 ? 1 : texels.get_format().channels, Depth::kFloat};
    return generate_image(texels.get_size(), format, [&](int x, int y) {
      if (conversion.channel == 0) return texels.fetch_texel(x, y);
      const float value = extract_channel(texels.fetch_texel(x, y), conversion.channel);
      return Vec4{conversion.exponent ? convert_exponent_to_roughness(*conversion.exponent * value) : value};
    });
  };
  scene_.images.push_back({scene_.images[source].name, decode, nullptr, {source}});
  return entry->second;
}

std::optional<TextureRef> TextureTable::add_texture(const TextureStatement& statement, TextureRole role) {
  if (statement.name.empty()) return std::nullopt;
  const tinyobj::texture_option_t& options = statement.options;
  TextureRef ref = {add_file_image(statement, role)};
  const bool is_srgb = options.colorspace == "srgb";
  const bool selects_channel =
      options.imfchan != kDefaultChannel &&
      (role == TextureRole::kOpacity ? options.imfchan != 'm' : role == TextureRole::kScalar && options.imfchan == 'l');
  // A float image is linear in every role.
  if (selects_channel || (!options.colorspace.empty() && is_srgb != (role == TextureRole::kColor))) {
    ref.image = add_converted_image(ref.image, {is_srgb, selects_channel ? options.imfchan : '\0'});
  }
  if (options.clamp) ref.sampler.wrap_u = ref.sampler.wrap_v = Wrap::kClamp;
  ref.transform =
      convert_uv_transform({options.scale[0], options.scale[1]}, {options.origin_offset[0], options.origin_offset[1]});
  return ref;
}

std::optional<ChannelRef> TextureTable::add_channel(const TextureStatement& statement) {
  const std::optional<TextureRef> texture = add_texture(statement, TextureRole::kScalar);
  if (!texture) return std::nullopt;
  const std::size_t index = kChannelLetters.find(statement.options.imfchan);
  return ChannelRef{*texture, index == std::string_view::npos ? 0 : static_cast<int>(index)};
}

std::optional<ChannelRef> TextureTable::add_exponent_channel(const TextureStatement& statement, float exponent) {
  std::optional<TextureRef> texture = add_texture(statement, TextureRole::kScalar);
  if (!texture) return std::nullopt;
  texture->image = add_converted_image(add_file_image(statement, TextureRole::kScalar),
                                       {statement.options.colorspace == "srgb", statement.options.imfchan, exponent});
  return ChannelRef{*texture};
}

}  // namespace texkiln::obj
