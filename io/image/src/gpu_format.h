// The texel formats that KTX2 and DDS files hold.
#pragma once

#include <cstdint>
#include <span>

#include "texkiln/image_file.h"

namespace texkiln {

struct GpuFormat {
  std::uint32_t vk_format, dxgi_format;  // `dxgi_format` is 0 if Direct3D lacks the format.
  BlockFormat compression;
  bool is_srgb = false;
  TexelFormat texel_format;  // If uncompressed. It has 1 or 4 channels.

  /// Returns the size of a block, or of a texel if uncompressed.
  int get_block_bytes() const;
  std::size_t compute_level_bytes(Size size) const;
};

std::span<const GpuFormat> list_gpu_formats();

/// Returns the format that stores `texel_format`, or null. BC4 and BC5, which have no sRGB variant, ignore the tag.
const GpuFormat* find_gpu_format(TexelFormat texel_format, const EncodeOptions& options);

/// Returns the size of mip `level` of an image of `size`.
Size compute_level_size(Size size, int level);

}  // namespace texkiln
