#pragma once

#include <algorithm>
#include <cmath>

#include "texkiln/image.h"

namespace texkiln::test {

template <typename Predicate>
int count_pixels(const Image& image, const Predicate& predicate) {
  int count = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) count += predicate(x, y) ? 1 : 0;
  }
  return count;
}

inline float compute_max_difference(Vec4 p, Vec4 q) {
  return std::max({std::abs(p.x - q.x), std::abs(p.y - q.y), std::abs(p.z - q.z), std::abs(p.w - q.w)});
}

/// Counts the pixels in which a channel differs by more than `levels` / 255.
inline int count_different_pixels(const Image& a, const Image& b, int levels = 0) {
  const float tolerance = levels == 0 ? 0 : (static_cast<float>(levels) + 0.5F) / 255;
  return count_pixels(a,
                      [&](int x, int y) { return compute_max_difference(a.texel(x, y), b.texel(x, y)) > tolerance; });
}

}  // namespace texkiln::test
