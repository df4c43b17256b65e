// Blocks are in row-major order, top row first. Call these functions within run_in_task_arena().
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "texkiln/block_format.h"

namespace texkiln {

/// Returns the size of the blocks that cover an image of `size`.
std::size_t compute_compressed_bytes(BlockFormat format, Size size);

class AstcCodec;

/// The bytes of a block depend only on its texels: not on the CPU, the thread count or the other blocks.
class BlockEncoder {
 public:
  /// `format` must not be kNone. `is_srgb` selects ASTC's sRGB decode mode.
  BlockEncoder(BlockFormat format, bool is_srgb);
  ~BlockEncoder();

  /// Compresses `image` in parallel; its depth must be supported. Grey is replicated to RGB, and partial blocks repeat
  /// the edge texels. BC6H clamps values to [0, 65504].
  std::string compress_image(const Image& image);

 private:
  BlockFormat format_;
  std::unique_ptr<AstcCodec> astc_;
};

/// Returns 8-bit RGBA. `blocks` must have compute_compressed_bytes() bytes. Invalid and HDR blocks decode as magenta.
Image decompress_astc(std::string_view blocks, BlockFormat format, Size size, bool is_srgb);

}  // namespace texkiln
