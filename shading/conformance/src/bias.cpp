#include "bias.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "base/text.h"
#include "perturbations.h"

namespace texkiln::conformance {
namespace {

/// Drivers approximate the logarithm and the footprint's length, which costs up to a third of a level.
constexpr double kMaxLodBias = 0.35;
/// Smaller gains are within the error of a driver's functions, whatever the bounds.
constexpr double kMaxGainError = 0.0025;
constexpr std::size_t kMinLodSampleCount = 16, kMinFlatSampleCount = 16, kMinBinCount = 8;
constexpr double kMinStandardErrors = 4;
/// A sample is tested for a gain if its value is this many times its uncertainty.
constexpr double kMinRelativeValue = 4;

/// The format's range may cut off one side.
double get_radius(const BiasSample& sample) {
  return std::max(sample.high - sample.expected, sample.expected - sample.low);
}

double compute_median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Returns the fraction of `change` that the errors show, or 0. Samples that it raises and samples that it lowers are
/// measured separately, since a gain or an offset adds to one fraction what it takes from the other.
double estimate_lod_fraction(std::span<const BiasSample> samples, float BiasSample::* change) {
  std::array<std::vector<double>, 2> fractions;
  for (const BiasSample& sample : samples) {
    if (std::abs(sample.*change) > (sample.high - sample.low) / 2)
      fractions[sample.*change > 0 ? 1 : 0].push_back((sample.actual - sample.expected) / sample.*change);
  }
  if (std::min(fractions[0].size(), fractions[1].size()) < kMinLodSampleCount) return 0;
  const double lowered = compute_median(fractions[0]), raised = compute_median(fractions[1]);
  return std::max((lowered + raised) / 2, 0.0);
}

/// Sums over the samples of one expected value, weighted by the inverse square of their radius.
struct Bin {
  double weight = 0, expected = 0, error = 0, radius = 0;
  int count = 0;
  std::array<double, 4> shift_changes{};

  void add_shift_changes(const auto& changes, double scale) {
    for (std::size_t k = 0; k < shift_changes.size(); ++k) shift_changes[k] += scale * changes[k];
  }
};

/// Equal values have equal rounding errors, so they must count as one observation, however many texels hold them.
std::vector<Bin> bin_samples(std::span<const BiasSample> samples, double sharpening, double blurring) {
  std::vector<double> radii;
  for (const BiasSample& sample : samples) radii.push_back(get_radius(sample));
  const auto quantile = radii.begin() + std::ssize(radii) / 8;
  std::ranges::nth_element(radii, quantile);
  std::map<double, Bin> sums;
  for (const BiasSample& sample : samples) {
    const double expected = sample.expected + sharpening * sample.sharpening + blurring * sample.blurring;
    const double radius = std::max(get_radius(sample), *quantile), weight = 1 / (radius * radius);
    Bin& bin = sums[std::floor(expected / *quantile)];
    bin = {bin.weight + weight,
           bin.expected + weight * expected,
           bin.error + weight * (sample.actual - expected),
           bin.radius + weight * radius,
           bin.count + 1,
           bin.shift_changes};
    bin.add_shift_changes(sample.shift_changes, weight);
  }
  std::vector<Bin> bins;
  for (const auto& [key, sum] : sums) {
    // The weights are those of a least-squares fit of a gain, but stop growing with the count after a few samples.
    const double expected = sum.expected / sum.weight;
    bins.push_back({expected * sum.weight / (sum.count + 4), expected, sum.error / sum.weight, sum.radius / sum.weight,
                    sum.count});
    bins.back().add_shift_changes(sum.shift_changes, 1 / sum.weight);
  }
  return bins;
}

std::optional<Bias> detect_gain(std::span<const Bin> bins) {
  Bin total;
  double squared_weight = 0;
  for (const Bin& bin : bins) {
    total.weight += std::abs(bin.weight);
    total.expected += bin.weight * bin.expected;
    total.error += bin.weight * bin.error;
    total.radius += std::abs(bin.weight) * bin.radius;
    total.add_shift_changes(bin.shift_changes, bin.weight);
    squared_weight += bin.weight * bin.weight;
  }
  // Kish's effective sample size.
  if (!(total.weight * total.weight >= kMinBinCount * squared_weight && total.expected > 0)) return std::nullopt;
  const double gain = total.error / total.expected;
  double variance = 0;
  for (const Bin& bin : bins) variance += std::pow(bin.weight * (bin.error - gain * bin.expected), 2);
  double max_shift_change = 0;
  for (const double change : total.shift_changes) max_shift_change += std::abs(change);
  const double min_error = std::max(
      {total.radius / 2 + max_shift_change, kMinStandardErrors * std::sqrt(variance), kMaxGainError * total.expected});
  return std::abs(total.error) > min_error ? std::optional(Bias{Bias::Kind::kGain, gain}) : std::nullopt;
}

/// Tests the samples that no LOD bias and no shift changes, which may all have one value. Their rounding errors need
/// not average out, so most of the brighter ones must lie beyond the whole range, on one side.
std::optional<Bias> detect_gain_in_flat_areas(std::vector<BiasSample> samples) {
  std::erase_if(samples, [](const BiasSample& sample) {
    float change = std::abs(sample.sharpening) + std::abs(sample.blurring);
    for (const float shift_change : sample.shift_changes) change += std::abs(shift_change);
    return change > get_radius(sample) / 64 || sample.expected <= 0;
  });
  if (samples.empty()) return std::nullopt;
  const float brightest = std::ranges::max(samples, {}, &BiasSample::expected).expected;
  std::size_t count = 0;
  std::array<std::vector<double>, 2> gains;  // Negative and positive.
  for (const BiasSample& sample : samples) {
    if (sample.expected < brightest / 2) continue;
    ++count;
    const double gain = sample.actual / sample.expected - 1;
    if (std::abs(gain) > kMaxGainError && (sample.actual < sample.low || sample.actual > sample.high))
      gains[gain > 0 ? 1 : 0].push_back(gain);
  }
  for (std::vector<double>& side : gains) {
    if (side.size() >= kMinFlatSampleCount && 4 * side.size() > 3 * count)
      return Bias{Bias::Kind::kGain, compute_median(side)};
  }
  return std::nullopt;
}

/// Returns the change of `sample.expected` at the full LOD bias. If the texel jumps to another level within half of
/// that, which a conformant driver may do too, widens the bounds instead.
float measure_lod_change(float at_half_bias, float at_full_bias, BiasSample& sample) {
  const float half_change = std::abs(at_half_bias - sample.expected), change = at_full_bias - sample.expected;
  if (half_change <= 0.9F * std::abs(change)) return change;
  sample.low -= 2 * half_change;
  sample.high += 2 * half_change;
  return 0;
}

/// Returns the linear part of the change of `sample.expected` under a shift, from its values at both extremes. Widens
/// the bounds by the rest, such as the jump of a nearest filter.
float measure_shift_change(float at_negative, float at_positive, BiasSample& sample) {
  const float nonlinear_change = std::abs(at_negative + at_positive - 2 * sample.expected);
  sample.low -= 2 * nonlinear_change;
  sample.high += 2 * nonlinear_change;
  return (at_positive - at_negative) / 2;
}

}  // namespace

std::optional<Bias> detect_bias(std::span<const BiasSample> samples) {
  std::vector<BiasSample> finite(samples.begin(), samples.end());
  std::erase_if(finite, [](const BiasSample& sample) {
    return !std::isfinite(sample.expected + sample.actual + sample.sharpening + sample.blurring + get_radius(sample) +
                          std::ranges::fold_left(sample.shift_changes, 0.0F, std::plus())) ||
           get_radius(sample) <= 0;
  });
  if (finite.empty()) return std::nullopt;
  double sharpening = estimate_lod_fraction(finite, &BiasSample::sharpening);
  double blurring = estimate_lod_fraction(finite, &BiasSample::blurring);
  (sharpening > blurring ? blurring : sharpening) = 0;
  const double lod_bias = kProbedLodBias * (blurring - sharpening);
  if (std::abs(lod_bias) > kMaxLodBias) return Bias{Bias::Kind::kLod, lod_bias};
  // Dark samples show no gain, and near 0 a change of the LOD is far from linear.
  std::erase_if(finite, [&](const BiasSample& sample) {
    const double lod_change = std::abs(sharpening * sample.sharpening + blurring * sample.blurring);
    return std::abs(sample.expected) < kMinRelativeValue * std::max(get_radius(sample), lod_change);
  });
  if (finite.empty()) return std::nullopt;
  // The quarter with the narrowest bounds, such as the finest mip levels, shows gains that the others would excuse.
  std::ranges::stable_sort(finite, {}, get_radius);
  for (const std::size_t count : {finite.size(), (finite.size() + 3) / 4}) {
    finite.resize(count);
    if (const std::optional<Bias> gain = detect_gain(bin_samples(finite, sharpening, blurring))) return gain;
    if (const std::optional<Bias> gain = detect_gain_in_flat_areas(finite)) return gain;
  }
  return std::nullopt;
}

std::array<BiasProbe, kBiasProbeCount> list_bias_probes(const DriverModel& driver) {
  const float step = get_subtexel_step(driver);
  return {{{-kProbedLodBias / 2},
           {-kProbedLodBias},
           {kProbedLodBias / 2},
           {kProbedLodBias},
           {.shift = {1, 0}},
           {.shift = {0, 1}},
           {.uv_offset = {-step, 0}},
           {.uv_offset = {step, 0}},
           {.uv_offset = {0, -step}},
           {.uv_offset = {0, step}}}};
}

void apply_bias_probes(const std::array<float, kBiasProbeCount>& values, BiasSample& sample) {
  sample.sharpening = measure_lod_change(values[0], values[1], sample);
  sample.blurring = measure_lod_change(values[2], values[3], sample);
  sample.shift_changes = {values[4] - sample.expected, values[5] - sample.expected,
                          measure_shift_change(values[6], values[7], sample),
                          measure_shift_change(values[8], values[9], sample)};
}

Diagnosis describe_bias(const Bias& bias) {
  if (bias.kind == Bias::Kind::kLod)
    return {"mip-bias", format_text("textures are read with an LOD bias of about {:+.1f}", bias.amount)};
  return {"gain", format_text("stored values are {:.2g}% too {} on average, which is more than rounding explains",
                              100 * std::abs(bias.amount), bias.amount > 0 ? "high" : "low")};
}

}  // namespace texkiln::conformance
