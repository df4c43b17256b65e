#pragma once

#include <utility>

#include "texkiln/image.h"

namespace texkiln {

/// An image that is sampled as linear values, at any resolution.
class LinearTexels {
 public:
  /// If `is_color` is set, integer texels are decoded as sRGB.
  LinearTexels(Image image, bool is_color)
      : image_(std::move(image)), is_srgb_(is_color && is_integer(image_.format().depth)) {}

  Size get_size() const { return image_.size(); }
  TexelFormat get_format() const { return image_.format(); }
  Vec4 fetch_texel(int x, int y) const;
  /// Returns texel (x, y) of the image resampled to `size`.
  Vec4 sample_bilinear(int x, int y, Size size) const;
  /// Returns a linear float RGB copy, multiplied by `gain`.
  Image to_linear_image(float gain) const;

 private:
  Image image_;
  bool is_srgb_;
};

}  // namespace texkiln
