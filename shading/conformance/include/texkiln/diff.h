#pragma once

#include <cstdint>
#include <optional>

#include "texkiln/compute.h"
#include "texkiln/image.h"
#include "texkiln/tile.h"

namespace TEXKILN_API texkiln {

/// Returns the divisor with which Image::texel() normalizes values of `depth`.
constexpr float greatest_integer(Depth depth) {
  return depth == Depth::kUint8 ? 255.0F : depth == Depth::kUint16 ? 65535.0F : 1.0F;
}

struct DiffOptions {
  double tolerance = 0;         // A texel differs if the absolute error of a channel exceeds this.
  const Image* mask = nullptr;  // Only texels whose first mask channel exceeds 0.5 are compared.
  /// If one image is integer and the other float, treats the integer colours as sRGB and the floats as linear.
  bool srgb = false;
};

/// Values are those of Image::texel(). Alpha is compared if either image has it, and is 1 in one that has none.
struct Difference {
  std::int64_t compared = 0, differing = 0;  // Texels.
  /// Differing texels with a NaN or an infinity that the other image does not match. The error metrics exclude such
  /// channels.
  std::int64_t non_finite = 0;
  int channels = 0;
  /// The quantization error allowed for the coarser of two different depths; it does not count as differing. For
  /// Depth::kHalf it is relative to the value.
  double rounding = 0;

  double max_error = 0, rmse = 0;
  std::optional<Texel> worst;  // The first non-finite texel, else the first with the maximum error above 0.
  Image errors;  // One float channel: each texel's maximum error; NaN if not compared, infinite if non-finite.

  /// Returns the peak signal-to-noise ratio in decibels, for a peak of 1. Infinite for equal images.
  double psnr() const;
};

/// Compares `a` and `b` texel by texel. Throws InputError if the sizes differ or the mask excludes every texel.
Difference compare_images(const Image& a, const Image& b, const DiffOptions& options = {}, const Compute& compute = {});

/// Returns a false-colour image: black where equal, then blue, red, yellow, and white at the maximum error. Non-finite
/// texels are green, and masked-out texels grey.
Image heat_map(const Difference& difference);

}  // namespace TEXKILN_API texkiln
