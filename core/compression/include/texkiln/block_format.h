#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "texkiln/image.h"

namespace TEXKILN_API texkiln {

/// A GPU block compression format. BC6H is the unsigned variant, and ASTC the LDR profile, in Vulkan's order.
enum class BlockFormat : std::uint8_t {
  kNone,
  kBc1,
  kBc3,
  kBc4,
  kBc5,
  kBc6h,
  kBc7,
  kAstc4x4,
  kAstc5x4,
  kAstc5x5,
  kAstc6x5,
  kAstc6x6,
  kAstc8x5,
  kAstc8x6,
  kAstc8x8,
  kAstc10x5,
  kAstc10x6,
  kAstc10x8,
  kAstc10x10,
  kAstc12x10,
  kAstc12x12,
};

struct BlockLayout {
  Size size;  // In texels.
  int byte_count = 0;
  int channel_count = 0;  // The leading channels of RGBA that a block stores.
};

/// Returns every format, kNone first.
std::vector<BlockFormat> list_block_formats();

/// Returns the command-line spelling of `format`.
std::string_view name(BlockFormat format);

/// For kNone, the block is one texel of four channels, and `byte_count` is 0.
BlockLayout get_block_layout(BlockFormat format);

constexpr bool is_astc(BlockFormat format) { return format >= BlockFormat::kAstc4x4; }

/// BC6H encodes half and float texels, and the other compressed formats 8-bit ones.
constexpr bool supports_depth(BlockFormat format, Depth depth) {
  return format == BlockFormat::kNone || (format == BlockFormat::kBc6h ? !is_integer(depth) : depth == Depth::kUint8);
}

}  // namespace TEXKILN_API texkiln
