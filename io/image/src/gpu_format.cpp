#include "gpu_format.h"

#include <algorithm>
#include <vector>

#include "compression/block_codec.h"

namespace texkiln {

int GpuFormat::get_block_bytes() const {
  return compression == BlockFormat::kNone ? texel_format.bytes() : get_block_layout(compression).byte_count;
}

std::size_t GpuFormat::compute_level_bytes(Size size) const {
  return compression == BlockFormat::kNone ? std::size_t{1} * size.width * size.height * texel_format.bytes()
                                           : compute_compressed_bytes(compression, size);
}

std::span<const GpuFormat> list_gpu_formats() {
  static const std::vector<GpuFormat> formats = [] {
    using enum BlockFormat;
    using enum Depth;
    std::vector<GpuFormat> table = {
        {9, 61, kNone, false, {1, kUint8}},
        {37, 28, kNone, false, {4, kUint8}},
        {43, 29, kNone, true, {4, kUint8}},
        {70, 56, kNone, false, {1, kUint16}},
        {91, 11, kNone, false, {4, kUint16}},
        {76, 54, kNone, false, {1, kHalf}},
        {97, 10, kNone, false, {4, kHalf}},
        {100, 41, kNone, false, {1, kFloat}},
        {109, 2, kNone, false, {4, kFloat}},
        {131, 71, kBc1},
        {132, 72, kBc1, true},
        {137, 77, kBc3},
        {138, 78, kBc3, true},
        {139, 80, kBc4},
        {141, 83, kBc5},
        {143, 95, kBc6h},
        {145, 98, kBc7},
        {146, 99, kBc7, true},
    };
    std::uint32_t vk_format = 157;  // VK_FORMAT_ASTC_4x4_UNORM_BLOCK
    for (const BlockFormat compression : list_block_formats()) {
      if (!is_astc(compression)) continue;
      for (const bool is_srgb : {false, true}) table.push_back({vk_format++, 0, compression, is_srgb});
    }
    return table;
  }();
  return formats;
}

const GpuFormat* find_gpu_format(TexelFormat texel_format, const EncodeOptions& options) {
  const bool is_srgb =
      options.srgb && is_integer(texel_format.depth) && get_block_layout(options.compression).channel_count >= 3;
  // GPUs have no padded RGB, and Direct3D has no one-channel sRGB.
  const TexelFormat stored_format = {is_srgb ? 4 : texel_format.stored_channels(), texel_format.depth};
  const std::span<const GpuFormat> formats = list_gpu_formats();
  const auto match = std::ranges::find_if(formats, [&](const GpuFormat& format) {
    return format.compression == options.compression && format.is_srgb == is_srgb &&
           (format.compression != BlockFormat::kNone || format.texel_format == stored_format);
  });
  return match == formats.end() ? nullptr : &*match;
}

Size compute_level_size(Size size, int level) {
  return {std::max(size.width >> level, 1), std::max(size.height >> level, 1)};
}

}  // namespace texkiln
