#pragma once

#include <astcenc.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "texkiln/block_format.h"

namespace texkiln {

using Texel8 = std::array<std::uint8_t, 4>;

/// An astcenc context for the threads of the current task arena. `texels` are rows without padding.
class AstcCodec {
 public:
  AstcCodec(BlockFormat format, bool is_srgb);

  void compress_texels(std::span<Texel8> texels, Size size, std::span<char> blocks);
  void decompress_blocks(std::string_view blocks, Size size, std::span<Texel8> texels);

 private:
  int thread_count_;
  std::unique_ptr<astcenc_context, decltype(&astcenc_context_free)> context_{nullptr, astcenc_context_free};
};

}  // namespace texkiln
