#pragma once

#include <array>

#include "texkiln/image.h"
#include "texkiln/tile.h"

namespace texkiln::conformance {

/// As Image::texel(), but inlined for the common formats, since each check reads every texel.
inline std::array<float, 4> load_texel(const Image& image, Texel texel) {
  static constexpr auto kNormalized = [] {
    std::array<float, 256> values{};
    for (int k = 0; k < 256; ++k) values[k] = static_cast<float>(k) / 255;
    return values;
  }();
  const TexelFormat format = image.format();
  if (format.channels == 1 && (format.depth == Depth::kUint8 || format.depth == Depth::kFloat)) {
    const float grey = format.depth == Depth::kFloat ? image.row<float>(texel.y)[texel.x]
                                                     : kNormalized[image.row<std::uint8_t>(texel.y)[texel.x]];
    return {grey, grey, grey, 1};
  }
  if (format.depth == Depth::kUint8) {
    const auto [r, g, b, a] = image.row<std::array<std::uint8_t, 4>>(texel.y)[texel.x];
    return {kNormalized[r], kNormalized[g], kNormalized[b], format.channels == 4 ? kNormalized[a] : 1};
  }
  const Vec4 value = image.texel(texel.x, texel.y);
  return {value.x, value.y, value.z, value.w};
}

}  // namespace texkiln::conformance
