#include "compression/block_codec.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "astc_codec.h"
#include "base/assertion.h"
#include "bptc.h"
#include "texkiln/compute.h"

// After <cstring>, which it needs but does not include.
#define STB_DXT_STATIC
#define STB_DXT_IMPLEMENTATION
#include <stb/stb_dxt.h>

namespace texkiln {
namespace {

Size count_blocks(BlockFormat format, Size size) {
  const Size block = get_block_layout(format).size;
  return {(size.width + block.width - 1) / block.width, (size.height + block.height - 1) / block.height};
}

Texel8 fetch_8_bit_texel(const Image& image, int x, int y) {
  if (image.format().channels != 1) return image.row<Texel8>(y)[x];
  const std::uint8_t grey = image.row<std::uint8_t>(y)[x];
  return {grey, grey, grey, 255};
}

/// Returns the bits of the nearest half in [0, 65504].
std::uint16_t to_unsigned_half(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value > 0 ? std::min(value, 65504.0F) : 0));
}

std::array<std::uint16_t, 3> fetch_half_texel(const Image& image, int x, int y) {
  const Vec4 texel = image.texel(x, y);
  return {to_unsigned_half(texel.x), to_unsigned_half(texel.y), to_unsigned_half(texel.z)};
}

/// Returns the 4x4 texels from (`left`, `top`), clamped to the image.
template <auto kFetchTexel>
auto fetch_block(const Image& image, int left, int top) {
  std::array<decltype(kFetchTexel(image, 0, 0)), 16> texels;
  for (int i = 0; i < 16; ++i)
    texels[i] =
        kFetchTexel(image, std::min(left + i % 4, image.width() - 1), std::min(top + i / 4, image.height() - 1));
  return texels;
}

void encode_bc4_block(const std::array<Texel8, 16>& texels, int channel, std::uint8_t* block) {
  std::array<std::uint8_t, 16> values;
  for (int i = 0; i < 16; ++i) values[i] = texels[i][channel];
  stb_compress_bc4_block(block, values.data());
}

void encode_bc1_block(std::array<Texel8, 16> texels, std::uint8_t* block) {
  for (Texel8& texel : texels) texel[3] = 255;  // stb_dxt requires a constant alpha.
  stb_compress_dxt_block(block, reinterpret_cast<const std::uint8_t*>(texels.data()), 0, STB_DXT_HIGHQUAL);
}

void encode_block(const Image& image, int left, int top, BlockFormat format, std::uint8_t* block) {
  if (format == BlockFormat::kBc6h) return encode_bc6h_block(fetch_block<fetch_half_texel>(image, left, top), block);
  const std::array<Texel8, 16> texels = fetch_block<fetch_8_bit_texel>(image, left, top);
  switch (format) {
    case BlockFormat::kBc1: return encode_bc1_block(texels, block);
    case BlockFormat::kBc3: encode_bc4_block(texels, 3, block); return encode_bc1_block(texels, block + 8);
    case BlockFormat::kBc4: return encode_bc4_block(texels, 0, block);
    case BlockFormat::kBc5: encode_bc4_block(texels, 0, block); return encode_bc4_block(texels, 1, block + 8);
    default: return encode_bc7_block(texels, block);
  }
}

}  // namespace

std::size_t compute_compressed_bytes(BlockFormat format, Size size) {
  const Size block_counts = count_blocks(format, size);
  return std::size_t{1} * block_counts.width * block_counts.height * get_block_layout(format).byte_count;
}

BlockEncoder::BlockEncoder(BlockFormat format, bool is_srgb)
    : format_(format), astc_(is_astc(format) ? std::make_unique<AstcCodec>(format, is_srgb) : nullptr) {}

BlockEncoder::~BlockEncoder() = default;

std::string BlockEncoder::compress_image(const Image& image) {
  TEXKILN_ASSERT(format_ != BlockFormat::kNone && supports_depth(format_, image.format().depth));
  std::string blocks(compute_compressed_bytes(format_, image.size()), '\0');
  if (astc_) {
    std::vector<Texel8> texels;
    texels.reserve(std::size_t{1} * image.width() * image.height());
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) texels.push_back(fetch_8_bit_texel(image, x, y));
    }
    astc_->compress_texels(texels, image.size(), blocks);
    return blocks;
  }
  constexpr std::size_t kBlocksPerTask = 128;
  const std::size_t column_count = count_blocks(format_, image.size()).width;
  const std::size_t block_bytes = get_block_layout(format_).byte_count;
  parallel_for_ranges(blocks.size() / block_bytes, kBlocksPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) {
      encode_block(image, static_cast<int>(index % column_count * 4), static_cast<int>(index / column_count * 4),
                   format_, reinterpret_cast<std::uint8_t*>(&blocks[index * block_bytes]));
    }
  });
  return blocks;
}

Image decompress_astc(std::string_view blocks, BlockFormat format, Size size, bool is_srgb) {
  const std::size_t width = size.width;
  std::vector<Texel8> texels(width * size.height);
  AstcCodec(format, is_srgb).decompress_blocks(blocks, size, texels);
  Image image(size, {4, Depth::kUint8});
  for (int y = 0; y < size.height; ++y) std::copy_n(&texels[y * width], width, image.row<Texel8>(y));
  return image;
}

}  // namespace texkiln
