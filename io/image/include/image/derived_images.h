// Images that are computed texel by texel from others.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "texkiln/image.h"

namespace texkiln {

/// Stores the Vec4 `compute_texel(x, y)` with no transfer function. `format.depth` must be kUint16 or kFloat.
template <typename ComputeTexel>
Image generate_image(Size size, TexelFormat format, const ComputeTexel& compute_texel) {
  Image image(size, format);
  const int channel_count = format.stored_channels();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const Vec4 texel = compute_texel(x, y);
      const std::array values = {texel.x, texel.y, texel.z, format.channels == 4 ? texel.w : 1};
      for (int k = 0; k < channel_count; ++k) {
        if (format.depth == Depth::kFloat) {
          image.row<float>(y)[x * channel_count + k] = values[k];
        } else {
          const float clamped = values[k] > 0 ? std::min(values[k], 1.0F) : 0;
          image.row<std::uint16_t>(y)[x * channel_count + k] =
              static_cast<std::uint16_t>(std::floor(clamped * 65535 + 0.5F));
        }
      }
    }
  }
  return image;
}

/// Returns whether a colour normal map has blue near 0 everywhere, as decoded from BC5 or another two-channel format.
bool lacks_normal_z(const Image& image);
Image rebuild_normal_z(const Image& image);

/// Replaces each normal's (x, y) with x * `x_axis` + y * `y_axis`.
Image transform_normals(const Image& image, Vec2 x_axis, Vec2 y_axis);

}  // namespace texkiln
