#pragma once

#include <cstring>

#include "texkiln/image.h"

namespace texkiln {

/// Copies `count` texels in file layout, without the padding channel of RGB.
inline void pack_texels(const std::byte* source, int count, TexelFormat format, std::byte* destination) {
  if (format.channels != 3) {
    std::memcpy(destination, source, std::size_t{1} * count * format.bytes());
    return;
  }
  dispatch_texel_size(format, [&](auto bytes) {
    constexpr int kPackedBytes = bytes * 3 / 4;
    // Copying padded texels is faster, and the next texel overwrites the padding.
    for (int x = 1; x < count; ++x, source += bytes, destination += kPackedBytes)
      std::memcpy(destination, source, bytes);
    std::memcpy(destination, source, kPackedBytes);
  });
}

}  // namespace texkiln
