#include "backdrop.h"

#include "texkiln/compute.h"

namespace texkiln {
namespace {

void add_weighted(Vec4& sum, Vec4 value, float weight) {
  sum = {sum.x + value.x * weight, sum.y + value.y * weight, sum.z + value.z * weight, 1};
}

Vec4 fetch_clamped(const Image& image, int x, int y) {
  return image.row<Vec4>(std::clamp(y, 0, image.height() - 1))[std::clamp(x, 0, image.width() - 1)];
}

/// Returns the first of four texels around `fraction` of `size`, and their cubic B-spline weights.
std::pair<int, std::array<float, 4>> compute_taps(float fraction, int size) {
  const float position = fraction * size - 0.5F, first = std::floor(position), t = position - first, s = 1 - t;
  return {static_cast<int>(first) - 1,
          {s * s * s / 6, 2.0F / 3 + t * t * (t / 2 - 1), 2.0F / 3 + s * s * (s / 2 - 1), t * t * t / 6}};
}

}  // namespace

Backdrop::Backdrop(Image frame) {
  parallel_for_each(frame.height(), [&](int y) {
    for (Vec4& texel : std::span(frame.row<Vec4>(y), frame.width())) add_weighted(texel, texel, texel.w - 1);
  });
  levels_.push_back(std::move(frame));
  while (levels_.back().size() != Size{1, 1}) {
    const Image& finer = levels_.back();
    Image level({(finer.width() + 1) / 2, (finer.height() + 1) / 2}, finer.format());
    parallel_for_each(level.height(), [&](int y) {
      for (int x = 0; x < level.width(); ++x) {
        Vec4& sum = level.row<Vec4>(y)[x] = {};
        for (int k = 0; k < 4; ++k) add_weighted(sum, fetch_clamped(finer, 2 * x + k % 2, 2 * y + k / 2), 0.25F);
      }
    });
    levels_.push_back(std::move(level));
  }
}

Vec3 Backdrop::sample_color(int x, int y, float roughness) const {
  const float lod = (roughness > 0 ? std::min(roughness, 1.0F) : 0) * static_cast<float>(levels_.size() - 1);
  Vec4 sum;
  for (int level = static_cast<int>(lod); static_cast<float>(level) < lod + 1; ++level) {
    const Image& image = levels_[std::min<std::size_t>(level, levels_.size() - 1)];
    const auto [left, column_weights] = compute_taps((x + 0.5F) / levels_[0].width(), image.width());
    const auto [top, row_weights] = compute_taps((y + 0.5F) / levels_[0].height(), image.height());
    for (int k = 0; k < 16; ++k) {
      add_weighted(sum, fetch_clamped(image, left + k % 4, top + k / 4),
                   column_weights[k % 4] * row_weights[k / 4] * (1 - std::abs(lod - level)));
    }
  }
  return {sum.x, sum.y, sum.z};
}

}  // namespace texkiln
