#pragma once

#include <array>
#include <cmath>

#include "texkiln/image.h"

namespace texkiln::test {

/// Compares the first `channel_count` channels, with a peak of 1.
inline double compute_psnr(const Image& expected, const Image& actual, int channel_count) {
  double squared_error = 0;
  for (int y = 0; y < expected.height(); ++y) {
    for (int x = 0; x < expected.width(); ++x) {
      const Vec4 a = expected.texel(x, y), b = actual.texel(x, y);
      const std::array<double, 4> differences = {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
      for (int c = 0; c < channel_count; ++c) squared_error += differences[c] * differences[c];
    }
  }
  return -10 * std::log10(squared_error / channel_count / expected.width() / expected.height());
}

}  // namespace texkiln::test
