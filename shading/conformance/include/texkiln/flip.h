// FLIP, the difference that a viewer perceives when two images alternate.
#pragma once

#include "texkiln/diff.h"

namespace TEXKILN_API texkiln {

/// A 4K monitor that is 0.7 m wide, seen from 0.7 m.
inline constexpr double kDefaultPixelsPerDegree = 67.0206;

struct FlipResult {
  double mean = 0;  // Over the compared texels, from 0 to 1.
  bool is_hdr = false;
  Image errors;  // One float channel; NaN if not compared.
};

/// Computes HDR-FLIP if both images are float, and otherwise LDR-FLIP, which takes values as sRGB. Ignores alpha and
/// `options.tolerance`. Throws InputError as compare_images() does, and unless `pixels_per_degree` is from 12 to 200.
FlipResult compute_flip(const Image& reference, const Image& test, const DiffOptions& options = {},
                        double pixels_per_degree = kDefaultPixelsPerDegree, const Compute& compute = {});

/// As heat_map() of a Difference, for any one-channel float `errors`, with white at `max_error`.
Image heat_map(const Image& errors, double max_error);

}  // namespace TEXKILN_API texkiln
