#include "texkiln/layered_texture.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "runtime/tile_image.h"
#include "texkiln/error.h"
#include "texture/texture.h"

namespace texkiln {
namespace {

Image extract_level(const Texture& texture, int level, TexelFormat format, bool srgb) {
  Image image(texture.get_level_size(level), format);
  const TileGrid grid = {image.size()};
  parallel_for_each(grid.count(), [&](std::size_t index) {
    const Tile tile = grid.tile(static_cast<int>(index));
    const BlockMasks texels = make_tile_mask(tile.size);
    const BlockList blocks(texels, Simd::kAuto);
    const std::size_t count = blocks.get_value_count();
    std::vector<float> values(4 * count);
    for (std::size_t k = 0; k < count; ++k) {
      const Texel texel = tile.texel(blocks.blocks[k / kBlockTexels], static_cast<int>(k % kBlockTexels));
      if (texel.x >= image.width() || texel.y >= image.height()) continue;
      const auto color = std::bit_cast<std::array<float, 4>>(texture.load_texel(level, texel.x, texel.y));
      for (int channel = 0; channel < 4; ++channel) values[channel * count + k] = color[channel];
    }
    TileImage encoded(srgb ? MapKind::kColor : MapKind::kData, format, {}, Simd::kAuto);
    encoded.begin_tile(tile, texels);
    encoded.store_values({values.data(), &values[count], &values[2 * count], &values[3 * count]}, blocks);
    encoded.write_to_image(image);
    TileImage::flush_streaming_stores();
  });
  return image;
}

/// Returns the values of an integer image as stored, and those of a float one rounded towards zero.
Vec4 to_integer_bits(Vec4 texel, TexelFormat format, ShaderType::Scalar scalar) {
  const Depth depth = format.depth;
  const auto convert = [&](float value) {
    const double number = is_integer(depth) ? std::round(value * (depth == Depth::kUint8 ? 255.0 : 65535.0)) : value;
    return std::bit_cast<float>(encode_scalar(number, scalar));
  };
  return {convert(texel.x), convert(texel.y), convert(texel.z),
          format.channels == 4 ? convert(texel.w) : std::bit_cast<float>(1)};
}

Image extract_layer(const Image& image, int first_row, int height, const LayeredTexture& texture) {
  const TexelFormat source = image.format();
  const bool is_converted = texture.is_depth || texture.scalar != ShaderType::Scalar::kFloat;
  Image layer({image.width(), height}, is_converted ? TexelFormat{texture.is_depth ? 1 : 4, Depth::kFloat}
                                                    : TexelFormat{std::max(source.channels, 3), source.depth});
  const int value_bytes = get_bytes_per_channel(source.depth);
  const std::uint32_t opaque =
      std::array<std::uint32_t, 4>{0xFF, 0xFFFF, 0x3C00, 0x3F800000}[static_cast<int>(source.depth)];
  for (int y = 0; y < height; ++y) {
    if (layer.format() == source && texture.scalar == ShaderType::Scalar::kFloat) {
      std::memcpy(layer.row(y), image.row(first_row + y), layer.stride());
      continue;
    }
    for (int x = 0; x < image.width(); ++x) {
      if (texture.is_depth) {
        layer.row<float>(y)[x] = image.texel(x, first_row + y).x;
      } else if (is_converted) {
        layer.row<Vec4>(y)[x] = to_integer_bits(image.texel(x, first_row + y), source, texture.scalar);
      } else {
        for (int k = 0; k < 4; ++k) {
          const void* const value =
              k < 3 ? static_cast<const void*>(image.row(first_row + y) + x * value_bytes) : &opaque;
          std::memcpy(layer.row(y) + (4 * x + k) * value_bytes, value, value_bytes);
        }
      }
    }
  }
  return layer;
}

}  // namespace

LayeredTexture LayeredTexture::make_for_sampler(const ShaderInterface::SamplerUniform& sampler, bool srgb) {
  return {sampler.target, srgb && !sampler.is_shadow && sampler.scalar == ShaderType::Scalar::kFloat, sampler.is_shadow,
          sampler.scalar};
}

void LayeredTexture::add_layers(const Image& image, int layer_count, const std::string& name) {
  const bool has_layers = is_array(target) || get_coordinate_count(target) == 3;
  const int default_height = !has_layers ? image.height() : target == TextureTarget::k1dArray ? 1 : image.width();
  const int height = layer_count == 0 ? default_height : image.height() / layer_count;
  if (height < 1 || image.height() % height != 0 || (layer_count != 0 && height * layer_count != image.height())) {
    throw InputError("{}: is {}x{}, but must hold {} layers, stacked from top to bottom.", name, image.width(),
                     image.height(), layer_count == 0 ? "square" : std::to_string(layer_count));
  }
  for (int row = 0; row < image.height(); row += height)
    levels.back().push_back(extract_layer(image, row, height, *this));
}

std::vector<Texture> LayeredTexture::convert_layers() const {
  std::vector<Texture> layers;
  for (std::size_t layer = 0; layer < levels[0].size(); ++layer) {
    std::vector<const Image*> chain;
    for (const std::vector<Image>& level : levels) {
      if (layer < level.size()) chain.push_back(&level[layer]);
    }
    layers.emplace_back(chain, srgb);
  }
  return layers;
}

void LayeredTexture::generate_mips() {
  if (scalar != ShaderType::Scalar::kFloat || target == TextureTarget::k3d || target == TextureTarget::kRectangle)
    return;
  for (std::size_t layer = 0; layer < levels[0].size(); ++layer) {
    const Texture texture(levels[0][layer], srgb);
    levels.resize(texture.get_level_count());
    for (int level = 1; level < texture.get_level_count(); ++level)
      levels[level].push_back(extract_level(texture, level, levels[0][layer].format(), srgb));
  }
}

SamplerState LayeredTexture::restrict_sampler(SamplerState state) const {
  if (scalar != ShaderType::Scalar::kFloat) {
    state.magnify = state.minify = Filter::kNearest;
    state.mip = std::min(state.mip, MipFilter::kNearest);
  }
  if (target != TextureTarget::kRectangle) return state;
  state.mip = MipFilter::kNone;
  for (AddressMode& mode : state.address) mode = mode == AddressMode::kBorder ? mode : AddressMode::kClamp;
  return state;
}

void LayeredTexture::check_levels(const std::string& name) const {
  if (levels.empty() || levels[0].empty()) throw InputError("texture {} has no image.", name);
  const Image& first = levels[0][0];
  const std::size_t layer_count = levels[0].size();
  const bool is_3d = target == TextureTarget::k3d;
  const std::size_t face_count = is_cube(target) ? 6 : 1;
  if (is_3d || is_array(target) ? layer_count % face_count != 0 : layer_count != face_count)
    throw InputError("texture {} has {} images in a level, but its type needs {} for each layer.", name, layer_count,
                     face_count);
  if (first.width() < 1 || first.height() < 1 || (is_cube(target) && first.width() != first.height()) ||
      (get_coordinate_count(target) == 1 && first.height() != 1))
    throw InputError("texture {} is {}x{}, which its type does not allow.", name, first.width(), first.height());
  if (std::ssize(levels) > std::bit_width<std::size_t>(std::max(first.width(), first.height())))
    throw InputError("texture {} has mip levels beyond 1x1, which is not supported.", name);
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const Size size = {std::max(first.width() >> level, 1), std::max(first.height() >> level, 1)};
    const std::size_t count = is_3d ? std::max<std::size_t>(layer_count >> level, 1) : layer_count;
    const auto is_expected = [&](const Image& image) {
      return image.size() == size && image.format() == first.format();
    };
    if (levels[level].size() != count || !std::ranges::all_of(levels[level], is_expected)) {
      throw InputError("level {} of texture {} must have {} images of {}x{}, in the format of level 0.", level, name,
                       count, size.width, size.height);
    }
  }
}

}  // namespace texkiln
