#include "binding/anisotropic_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "base/vec2d.h"

namespace texkiln {
namespace {

constexpr double kMaxTapCount = 64;

struct FootprintAxes {
  Vec2d major;
  double minor_length = 0;
};

/// The ellipse's axes are the singular vectors of the Jacobian.
FootprintAxes compute_axes(Vec2d ddx, Vec2d ddy, bool follows_ellipse) {
  if (follows_ellipse) {
    const double angle = std::atan2(2 * dot(ddx, ddy), dot(ddx, ddx) - dot(ddy, ddy)) / 2;
    const double cosine = std::cos(angle), sine = std::sin(angle);
    std::tie(ddx, ddy) = std::pair(ddx * cosine + ddy * sine, ddy * cosine - ddx * sine);
  }
  if (dot(ddx, ddx) < dot(ddy, ddy)) std::swap(ddx, ddy);
  return {ddx, std::abs(cross(ddx, ddy)) / std::sqrt(dot(ddx, ddx))};
}

/// Sums weighted reads of one LOD, a block at a time.
class TapAccumulator {
 public:
  TapAccumulator(const SampledTexture& source, SampleMode mode, const TextureFootprint& footprint, double lod,
                 SampleBlockFunction sample_block)
      : source_(source), footprint_(footprint), mode_(mode), sample_block_(sample_block) {
    mode_.kind = SampleMode::kExplicitLod;
    mode_.channel_mask = 15;
    block_.level.fill(static_cast<float>(lod));
  }

  void add_tap(Vec2d uv, double weight) {
    if (count_ == kBlockTexels) flush_taps();
    block_.u[count_] = static_cast<float>(uv.x);
    block_.v[count_] = static_cast<float>(uv.y);
    if (footprint_.complete_tap) footprint_.complete_tap(block_, count_);
    weights_[count_++] = static_cast<float>(weight);
  }

  std::array<float, 4> compute_mean() {
    flush_taps();
    return {sums_[0] / total_weight_, sums_[1] / total_weight_, sums_[2] / total_weight_, sums_[3] / total_weight_};
  }

 private:
  void flush_taps() {
    sample_block_(&source_, &block_, std::bit_cast<std::uint32_t>(mode_), (1U << count_) - 1);
    for (; count_ > 0; --count_) {
      for (int k = 0; k < 4; ++k) sums_[k] += weights_[count_ - 1] * block_.rgba[k][count_ - 1];
      total_weight_ += weights_[count_ - 1];
    }
  }

  SampleBlock block_{};
  const SampledTexture& source_;
  const TextureFootprint& footprint_;
  SampleMode mode_;
  SampleBlockFunction sample_block_;
  SampleBlock::Lanes weights_{};
  std::array<float, 4> sums_{};
  float total_weight_ = 0;
  int count_ = 0;
};

/// The derivatives are in texels of a level of `size`. The ellipse is widened by a texel, so it always holds one.
void add_elliptical_taps(Vec2d uv, Vec2d ddx, Vec2d ddy, Size size, TapAccumulator& taps) {
  const double a = ddx.y * ddx.y + ddy.y * ddy.y + 1, b = -2 * (ddx.x * ddx.y + ddy.x * ddy.y),
               c = ddx.x * ddx.x + ddy.x * ddy.x + 1, f = a * c - b * b / 4;
  const Vec2d center = {uv.x * size.width - 0.5, uv.y * size.height - 0.5};
  if (!(a + c < 4 * kMaxTapCount * kMaxTapCount && dot(center, center) < 0x1p60)) return taps.add_tap(uv, 1);
  const int half_width = static_cast<int>(std::sqrt(c)) + 1, half_height = static_cast<int>(std::sqrt(a)) + 1;
  for (int y = -half_height; y <= half_height; ++y) {
    for (int x = -half_width; x <= half_width; ++x) {
      const Vec2d texel = {std::round(center.x) + x, std::round(center.y) + y}, d = texel - center;
      const double squared_radius = (a * d.x * d.x + b * d.x * d.y + c * d.y * d.y) / f;
      if (squared_radius < 1)
        taps.add_tap({(texel.x + 0.5) / size.width, (texel.y + 0.5) / size.height}, std::exp(-2 * squared_radius));
    }
  }
}

}  // namespace

std::vector<AnisotropicFilter> list_anisotropic_filters(int max_ratio) {
  std::vector<AnisotropicFilter> filters;
  if (max_ratio == 1) return filters;
  for (const bool follows_ellipse : {false, true}) {
    for (const float lod_offset : {-1.0F, -0.5F, 0.0F, 0.5F, 1.0F}) {
      for (const float length : {0.5F, 1.0F, 1.5F}) filters.push_back({max_ratio, lod_offset, length, follows_ellipse});
    }
  }
  for (const float lod_offset : {-0.25F, 0.25F, 0.75F}) filters.push_back({max_ratio, lod_offset, 1, false, true});
  for (const bool follows_ellipse : {false, true}) {
    for (const float tap_rounding : {0.0F, 1.0F})
      filters.push_back({max_ratio, 0, 1, follows_ellipse, false, tap_rounding});
  }
  return filters;
}

std::array<float, 4> sample_anisotropically(const SampledTexture& source, SampleMode mode,
                                            const TextureFootprint& footprint, const AnisotropicFilter& filter,
                                            SampleBlockFunction sample_block) {
  const auto to_texels = [](Vec2 delta, Size size) {
    return Vec2d{1.0 * delta.x * size.width, 1.0 * delta.y * size.height};
  };
  const Size size = source.texture->get_size();
  const Vec2d uv = {footprint.uv.x, footprint.uv.y}, ddx = to_texels(footprint.ddx, size),
              ddy = to_texels(footprint.ddy, size);
  auto [major, minor_length] = compute_axes(ddx, ddy, filter.follows_ellipse);
  if (filter.is_gaussian) minor_length = std::sqrt(std::min(dot(ddx, ddx), dot(ddy, ddy)));
  const double major_length = std::sqrt(dot(major, major));
  const double ratio = major_length < minor_length * filter.max_ratio ? major_length / minor_length : filter.max_ratio;
  const double lod = std::log2(major_length / ratio) + filter.lod_offset;
  if (filter.is_gaussian) {
    const bool has_mips = source.sampler.mip != MipFilter::kNone;
    const int level =
        has_mips && lod > 0 ? static_cast<int>(std::min<double>(lod, source.texture->get_level_count() - 1)) : 0;
    const Size level_size = source.texture->get_level_size(level);
    TapAccumulator taps(source, mode, footprint, level, sample_block);
    add_elliptical_taps(uv, to_texels(footprint.ddx, level_size), to_texels(footprint.ddy, level_size), level_size,
                        taps);
    return taps.compute_mean();
  }
  const double ideal_count = filter.tap_rounding
                                 ? std::floor(ratio + *filter.tap_rounding)
                                 : std::ceil(major_length * filter.length / std::exp2(std::max(lod, 0.0)));
  const int tap_count = ideal_count > 1 ? static_cast<int>(std::min(ideal_count, kMaxTapCount)) : 1;
  TapAccumulator taps(source, mode, footprint, lod, sample_block);
  for (int k = 0; k < tap_count; ++k) {
    const Vec2d offset = tap_count == 1 ? Vec2d{} : major * (filter.length * ((k + 0.5) / tap_count - 0.5));
    taps.add_tap(uv + Vec2d{offset.x / size.width, offset.y / size.height}, 1);
  }
  return taps.compute_mean();
}

}  // namespace texkiln
