#include "interval.h"

namespace texkiln::conformance {
namespace {

/// Direct3D's tolerance for float to normalized integer, in steps.
constexpr float kUnormErrorSteps = 0.6F;
/// OpenGL allows rounding to either adjacent integer, and sRGB encoders rely on that.
constexpr float kSrgbErrorSteps = 0.99F;

float normalize_component(float first, float second, float third) {
  const double length = std::sqrt(double{first} * first + double{second} * second + double{third} * third);
  return length > 0 ? static_cast<float>(first / length) : 0;
}

// A normalized component is maximal at its own upper bound, with the other two at their minimum magnitude, or at their
// maximum magnitude if that bound is negative.
void normalize(BoundedValue& value) {
  const BoundedValue raw = value;
  for (int k = 0; k < 3; ++k) {
    const Interval first = raw.bounds[k], second = raw.bounds[(k + 1) % 3], third = raw.bounds[(k + 2) % 3];
    const auto upper_bound = [&](float end) {
      return end > 0 ? normalize_component(end, second.get_min_magnitude(), third.get_min_magnitude())
                     : normalize_component(end, second.get_max_magnitude(), third.get_max_magnitude());
    };
    value.bounds[k] = Interval{-upper_bound(-first.low), upper_bound(first.high)}.widen_by(kArithmeticError);
    value.nominal[k] = normalize_component(raw.nominal[k], raw.nominal[(k + 1) % 3], raw.nominal[(k + 2) % 3]);
  }
}

/// Returns the maximum weighted mean of `sign` times `channel`. Samples above the mean take their maximum weight and
/// the others their minimum; Dinkelbach's iteration converges in at most samples.size() steps.
float compute_max_mean(std::span<const BoundedSample> samples, int channel, float sign, bool by_alpha) {
  double mean = -std::numeric_limits<double>::infinity();
  for (std::size_t step = 0; step <= samples.size(); ++step) {
    double sum = 0, total_weight = 0;
    for (const auto& [shaded, optional] : samples) {
      const double value = sign > 0 ? shaded.bounds[channel].high : -shaded.bounds[channel].low;
      const Interval weight = by_alpha ? shaded.bounds[3] : Interval{1, 1};
      const double chosen_weight = std::max(value >= mean ? weight.high : optional ? 0 : weight.low, 0.0F);
      sum += chosen_weight * value, total_weight += chosen_weight;
    }
    if (total_weight == 0 || sum / total_weight <= mean) break;
    mean = sum / total_weight;
  }
  return static_cast<float>(mean);
}

Interval compute_mean_bounds(std::span<const BoundedSample> samples, int channel, bool by_alpha) {
  return {-compute_max_mean(samples, channel, -1, by_alpha), compute_max_mean(samples, channel, 1, by_alpha)};
}

BoundedValue merge_flags(std::span<const BoundedSample> samples) {
  return {.is_chaotic = std::ranges::any_of(samples, &BoundedValue::is_chaotic, &BoundedSample::shaded)};
}

}  // namespace

void finalize_sample(BoundedValue& sample, MapKind kind, double input_error) {
  if (kind == MapKind::kId || kind == MapKind::kMask) return;
  const bool is_direction = kind == MapKind::kDirection;
  const float length = std::max({sample.bounds[0].get_max_magnitude(), sample.bounds[1].get_max_magnitude(),
                                 sample.bounds[2].get_max_magnitude()});
  for (Interval& interval : sample.bounds) {
    interval = interval.widen_by(static_cast<float>(kArithmeticError + input_error) *
                                 (is_direction ? length : interval.get_max_magnitude()));
  }
  if (is_direction) normalize(sample);
}

BoundedValue average_samples(std::span<const BoundedSample> samples, MapKind kind, int channels) {
  const bool may_be_transparent = std::ranges::all_of(
      samples, [](const BoundedSample& sample) { return sample.optional || sample.shaded.bounds[3].low <= 0; });
  const bool has_alpha =
      std::ranges::any_of(samples, [](const BoundedSample& sample) { return sample.shaded.nominal[3] > 0; });
  BoundedValue mean = merge_flags(samples);
  for (int k = 0; k < 4; ++k) {
    const bool by_alpha = kind == MapKind::kColor && channels == 4 && k < 3;
    if (by_alpha) mean.bounds[k] = compute_mean_bounds(samples, k, true);
    if (!by_alpha || may_be_transparent) mean.bounds[k].extend_to(compute_mean_bounds(samples, k, false));
    float sum = 0, total_weight = 0;
    for (const BoundedSample& sample : samples) {
      const float weight = by_alpha && has_alpha ? sample.shaded.nominal[3] : 1;
      sum += weight * sample.shaded.nominal[k], total_weight += weight;
    }
    mean.nominal[k] = sum / total_weight;
  }
  finalize_sample(mean, kind);
  return mean;
}

BoundedValue resolve_samples(std::span<const BoundedSample> samples, TexelFormat format, bool decodes_srgb) {
  const float weight = 1.0F / static_cast<float>(samples.size());
  BoundedValue mean = merge_flags(samples);
  for (int k = 0; k < 4; ++k) {
    const bool is_decoded = decodes_srgb && k < 3;
    const auto compute_mean = [&](const auto& get_value) {
      float sum = 0;
      for (const BoundedSample& sample : samples)
        sum += weight * (is_decoded ? decode_srgb(get_value(sample.shaded)) : get_value(sample.shaded));
      return is_decoded ? encode_srgb(sum) : sum;
    };
    const Interval bounds = {compute_mean([&](const BoundedValue& value) { return value.bounds[k].low; }),
                             compute_mean([&](const BoundedValue& value) { return value.bounds[k].high; })};
    mean.nominal[k] = compute_mean([&](const BoundedValue& value) { return value.nominal[k]; });
    // Samples may be averaged in pairs, with a rounding each time. Equal samples resolve to their own value.
    const bool is_uniform = std::ranges::all_of(
        samples, [&](const BoundedSample& sample) { return sample.shaded.nominal[k] == samples[0].shaded.nominal[k]; });
    const float step = is_integer(format.depth)
                           ? 1 / greatest_integer(format.depth)
                           : bounds.get_max_magnitude() * (format.depth == Depth::kHalf ? 0x1p-10F : kArithmeticError);
    const auto rounding_count = static_cast<float>(std::bit_width(samples.size()) - 1);
    mean.bounds[k] = bounds.widen_by(is_uniform ? 0 : step * std::max(rounding_count / 2, 1.0F));
  }
  return mean;
}

float encode_srgb(float linear) {
  // As a function of the square root, the curve is so flat that interpolating a table is as accurate as powf.
  constexpr int kSegmentCount = 4096;
  static const auto kTable = [] {
    std::array<float, kSegmentCount + 1> table{};
    for (int k = 0; k <= kSegmentCount; ++k)
      table[k] = static_cast<float>(1.055 * std::pow(1.0 * k / kSegmentCount, 2 / 2.4) - 0.055);
    return table;
  }();
  if (linear <= 0.0031308F) return 12.92F * linear;
  if (!(linear < 1)) return 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
  const float position = std::sqrt(linear) * kSegmentCount;
  const int index = std::min(static_cast<int>(position), kSegmentCount - 1);
  return kTable[index] + (kTable[index + 1] - kTable[index]) * (position - static_cast<float>(index));
}

float decode_srgb(float encoded) {
  return encoded <= 0.04045F ? encoded / 12.92F : std::pow((encoded + 0.055F) / 1.055F, 2.4F);
}

BoundedValue to_stored_value(BoundedValue value, MapKind kind, TexelFormat format, float tolerance) {
  if (kind == MapKind::kId || kind == MapKind::kMask) return value;
  const float step = 1 / greatest_integer(format.depth);
  for (int k = 0; k < format.channels; ++k) {
    const bool srgb = kind == MapKind::kColor && k < 3 && is_integer(format.depth);
    const auto encode = [&](float shaded) {
      if (kind == MapKind::kDirection) shaded = 0.5F * shaded + 0.5F;
      if (format.depth == Depth::kHalf) return std::clamp(shaded, -65504.0F, 65504.0F);
      if (format.depth == Depth::kFloat) return shaded;
      return shaded >= 1 ? 1 : std::max(srgb ? encode_srgb(shaded) : shaded, 0.0F);
    };
    const Interval interval = {encode(value.bounds[k].low), encode(value.bounds[k].high)};
    // Halves may be rounded towards zero; denormal floats may be flushed to zero.
    float error = is_integer(format.depth)       ? (srgb ? kSrgbErrorSteps : kUnormErrorSteps) * step
                  : format.depth == Depth::kHalf ? std::max(0x1p-10F * interval.get_max_magnitude(), 0x1p-24F)
                                                 : std::numeric_limits<float>::min();
    if (kind == MapKind::kDirection) error += 0x1p-17F;  // Tiny components are stored as 0.
    value.bounds[k] = interval.widen_by(error + tolerance);
    value.nominal[k] = encode(value.nominal[k]);
  }
  return value;
}

}  // namespace texkiln::conformance
