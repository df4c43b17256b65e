#include "draw/script_textures.h"

#include <algorithm>
#include <cmath>

#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr int kMaxScriptTextureSize = 4096;
constexpr std::array<Vec4, 8> kColors = {
    {{1, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}, {1, 1, 1, 1}, {1, 1, 0, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {0, 0, 0, 1}}};

Size read_size(ScriptLine& line, bool has_height = true) {
  const Size size = {line.read_integer(), has_height ? line.read_integer() : 1};
  if (std::min(size.width, size.height) >= 1 && std::max(size.width, size.height) <= kMaxScriptTextureSize) return size;
  throw InputError("a texture of {}x{} is not supported: each side must be 1 to {}.", size.width, size.height,
                   kMaxScriptTextureSize);
}

Vec4 read_color(ScriptLine& line) {
  const auto read_channel = [&] { return static_cast<float>(std::clamp(line.read_number(), 0.0, 1.0)); };
  return {read_channel(), read_channel(), read_channel(), read_channel()};
}

template <typename GetTexel>
Image make_image(Size size, const GetTexel& get_texel, Depth depth = Depth::kFloat) {
  using Texel = decltype(get_texel(0, 0));
  Image image(size, {static_cast<int>(sizeof(Texel)) / TexelFormat{1, depth}.bytes(), depth});
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) image.row<Texel>(y)[x] = get_texel(x, y);
  }
  return image;
}

LayeredTexture make_texture(TextureTarget target, Image image) {
  LayeredTexture texture = {target, false, image.format().channels == 1};
  texture.levels.emplace_back().push_back(std::move(image));
  return texture;
}

std::array<Swizzle, 4> get_depth_swizzle(int mode) {
  using enum Swizzle;
  constexpr std::array<std::array<Swizzle, 4>, 4> kSwizzles = {
      {{kRed, kRed, kRed, kOne}, {kRed, kZero, kZero, kOne}, {kRed, kRed, kRed, kRed}, {kZero, kZero, kZero, kRed}}};
  return kSwizzles.at(mode);
}

}  // namespace

TextureBinding& ScriptTextures::add_texture(LayeredTexture texture) {
  const TextureTarget target = texture.target;
  const SamplerState sampler = {{AddressMode::kClamp, AddressMode::kClamp, AddressMode::kClamp},
                                Filter::kNearest,
                                Filter::kNearest,
                                texture.levels.size() > 1 ? MipFilter::kNearest : MipFilter::kNone};
  return units_[{active_unit_, target}] = {"", std::make_shared<LayeredTexture>(std::move(texture)), sampler};
}

void ScriptTextures::create_rgbw_texture(ScriptLine& line) {
  if (line.match_words("1D")) {
    active_unit_ = line.read_integer();
    add_texture(make_texture(TextureTarget::k1d, make_image({4, 1}, [](int x, int /*y*/) { return kColors[x]; })));
  } else if (line.match_words("3D")) {
    active_unit_ = line.read_integer();
    LayeredTexture texture =
        make_texture(TextureTarget::k3d, make_image({2, 2}, [](int x, int y) { return kColors[2 * y + x]; }));
    texture.levels[0].push_back(make_image({2, 2}, [](int x, int y) { return kColors[4 + 2 * y + x]; }));
    add_texture(std::move(texture));
  } else {
    if (line.match_words("1DArray") || line.match_words("2DArray"))
      throw InputError("an rgbw array texture is not supported.");
    active_unit_ = line.read_integer();
    const Size size = read_size(line);
    if (!line.is_empty()) line.read_choice("GL_RGBA GL_RGBA8 GL_RGBA16 GL_RGBA16F GL_RGBA32F");
    add_texture(make_texture(TextureTarget::k2d, make_image(size, [&](int x, int y) {
                               return kColors[(y < size.height / 2 ? 0 : 2) + (x < size.width / 2 ? 0 : 1)];
                             })));
  }
}

void ScriptTextures::create_shadow_texture(ScriptLine& line, TextureTarget target) {
  active_unit_ = line.read_integer();
  const Size size = read_size(line, target != TextureTarget::k1d);
  // A fixed-point format, for which the reference is clamped.
  const auto get_depth = [&](int x, int /*y*/) {
    return static_cast<std::uint16_t>(std::lround(65535.0 * x / std::max(size.width - 1, 1)));
  };
  SamplerState& sampler = add_texture(make_texture(target, make_image(size, get_depth, Depth::kUint16))).sampler;
  sampler.compare = CompareOp::kGreater;
  sampler.swizzle = get_depth_swizzle(is_core_profile_ ? 1 : 0);
}

void ScriptTextures::create_texture(ScriptLine& line) {
  if (line.match_words("rgbw")) return create_rgbw_texture(line);
  if (line.match_words("shadow1D")) return create_shadow_texture(line, TextureTarget::k1d);
  if (line.match_words("shadow2D")) return create_shadow_texture(line, TextureTarget::k2d);
  if (line.match_words("shadowRect")) return create_shadow_texture(line, TextureTarget::kRectangle);
  if (line.match_words("miptree")) {
    active_unit_ = line.read_integer();
    LayeredTexture texture;
    for (int level = 0; level < 4; ++level)
      texture.levels.emplace_back().push_back(
          make_image({8 >> level, 8 >> level}, [&](int /*x*/, int /*y*/) { return kColors[level]; }));
    add_texture(std::move(texture));
    return;
  }
  if (!line.match_words("checkerboard")) throw InputError("texture {} is not supported.", line.read_word());
  active_unit_ = line.read_integer();
  if (line.read_integer() != 0) throw InputError("a checkerboard at another mip level than 0 is not supported.");
  const Size size = read_size(line);
  const std::array colors = {read_color(line), read_color(line)};
  const auto get_color = [&](int x, int y) {
    const auto [r, g, b, a] = colors[(x / std::max(size.width / 2, 1) + y / std::max(size.height / 2, 1)) % 2];
    const auto encode = [](float value) {
      return static_cast<std::uint8_t>(std::lround(255 * std::clamp(value, 0.0F, 1.0F)));
    };
    return std::array{encode(r), encode(g), encode(b), encode(a)};
  };
  SamplerState& sampler =
      add_texture(make_texture(TextureTarget::k2d, make_image(size, get_color, Depth::kUint8))).sampler;
  sampler.address.fill(AddressMode::kBorder);
  sampler.border = kColors[0];
}

void ScriptTextures::set_parameter(ScriptLine& line) {
  const auto target = static_cast<TextureTarget>(line.read_choice("1D 2D 3D Cube Rect 1DArray 2DArray CubeArray"));
  const auto entry = units_.find({active_unit_, target});
  if (entry == units_.end()) throw InputError("texture unit {} has no texture of that type.", active_unit_);
  SamplerState& sampler = entry->second.sampler;
  switch (const int parameter = line.read_choice("wrap_s wrap_t wrap_r min mag compare_func depth_mode lod_bias")) {
    case 3: {
      const int filter = line.read_choice(
          "nearest linear nearest_mipmap_nearest linear_mipmap_nearest nearest_mipmap_linear linear_mipmap_linear");
      sampler.minify = static_cast<Filter>(filter % 2);
      sampler.mip = static_cast<MipFilter>(filter / 2);
      break;
    }
    case 4: sampler.magnify = static_cast<Filter>(line.read_choice("nearest linear")); break;
    case 5:
      sampler.compare =
          static_cast<CompareOp>(line.read_choice("never less equal lequal greater notequal gequal always"));
      break;
    case 6: sampler.swizzle = get_depth_swizzle(line.read_choice("luminance red intensity alpha")); break;
    case 7: sampler.lod_bias = static_cast<float>(line.read_number()); break;
    default:
      sampler.address[parameter] =
          static_cast<AddressMode>(line.read_choice("repeat clamp_to_edge mirrored_repeat clamp_to_border"));
  }
}

TextureBinding ScriptTextures::get_binding(const ShaderInterface::SamplerUniform& sampler, int unit) const {
  if (const auto entry = units_.find({unit, sampler.target}); entry != units_.end())
    return {sampler.name, entry->second.texture, entry->second.sampler};
  const auto texture = std::make_shared<LayeredTexture>(LayeredTexture::make_for_sampler(sampler, false));
  const int face_count = is_cube(sampler.target) ? 6 : 1;
  texture->levels.emplace_back();
  texture->add_layers(make_image({1, face_count}, [](int /*x*/, int /*y*/) { return kColors[7]; }), face_count,
                      sampler.name);
  return {sampler.name, texture, texture->restrict_sampler({.compare = CompareOp::kNever})};
}

}  // namespace texkiln
