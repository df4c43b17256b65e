#include "image/linear_texels.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

float srgb_to_linear(float encoded) {
  constexpr int kMaxValue = 65535;  // The 16-bit table also contains every 8-bit value.
  static const std::vector<float> table = [] {
    std::vector<float> values(kMaxValue + 1);
    for (int i = 0; i <= kMaxValue; ++i)
      values[i] = static_cast<float>(exact::srgb_to_linear(double{1} * i / kMaxValue));
    return values;
  }();
  return table[std::lround(encoded * kMaxValue)];
}

Vec4 lerp_texels(Vec4 a, Vec4 b, float t) {
  return {a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t, a.w + (b.w - a.w) * t};
}

}  // namespace

Vec4 LinearTexels::fetch_texel(int x, int y) const {
  const Vec4 v = image_.texel(x, y);
  return is_srgb_ ? Vec4{srgb_to_linear(v.x), srgb_to_linear(v.y), srgb_to_linear(v.z), v.w} : v;
}

Vec4 LinearTexels::sample_bilinear(int x, int y, Size size) const {
  if (size == image_.size()) return fetch_texel(x, y);
  const auto to_source_coordinate = [](int index, int target_size, int source_size) {
    return std::clamp((index + 0.5) * source_size / target_size - 0.5, 0.0, source_size - 1.0);
  };
  const double u = to_source_coordinate(x, size.width, image_.width()),
               v = to_source_coordinate(y, size.height, image_.height());
  const int left = static_cast<int>(u), top = static_cast<int>(v), right = std::min(left + 1, image_.width() - 1);
  const auto sample_row = [&](int source_y) {
    return lerp_texels(fetch_texel(left, source_y), fetch_texel(right, source_y), static_cast<float>(u - left));
  };
  return lerp_texels(sample_row(top), sample_row(std::min(top + 1, image_.height() - 1)), static_cast<float>(v - top));
}

Image LinearTexels::to_linear_image(float gain) const {
  Image result(get_size(), {3, Depth::kFloat});
  for (int y = 0; y < result.height(); ++y) {
    for (int x = 0; x < result.width(); ++x) {
      const Vec4 v = fetch_texel(x, y);
      result.row<Vec4>(y)[x] = {v.x * gain, v.y * gain, v.z * gain, 1};
    }
  }
  return result;
}

}  // namespace texkiln
