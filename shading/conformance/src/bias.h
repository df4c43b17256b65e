// Detects systematic errors that are too small to fail any one texel. docs/checking.md describes the statistic.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "texkiln/judge.h"

namespace texkiln::conformance {

/// The LOD offset of BiasSample::sharpening and BiasSample::blurring.
inline constexpr float kProbedLodBias = 0.5F;

/// One channel of one texel, on the stored scale.
struct BiasSample {
  float expected = 0;
  /// The conformant values. The mean error may use half of this range, as it does if a driver always truncates. The
  /// range need not allow for the LOD, and the test is more sensitive if it does not.
  float low = 0, high = 0;
  float actual = 0;
  /// Optional: the change of `expected` under an LOD bias of -kProbedLodBias and of +kProbedLodBias.
  float sharpening = 0, blurring = 0;
  /// Optional: its change if the sample moves as far as it may along x and along y, and if its texture coordinates do
  /// along u and along v. The range then need not allow for that, which matters for a detailed image, where these
  /// changes cancel.
  std::array<float, 4> shift_changes{};
};

struct Bias {
  enum class Kind : std::uint8_t { kGain, kLod };
  Kind kind = Kind::kGain;
  double amount = 0;  // The mean error relative to the stored values, or the LOD bias in levels.
};

/// Returns the bias of one channel's `samples`, if it is beyond doubt. A few thousand samples suffice.
std::optional<Bias> detect_bias(std::span<const BiasSample> samples);

/// A run of the reference that shows how a conformant error changes each sample.
struct BiasProbe {
  float lod_bias = 0;
  Vec2 shift;      // In units of the position's error bound.
  Vec2 uv_offset;  // In texels.
};

inline constexpr std::size_t kBiasProbeCount = 10;
std::array<BiasProbe, kBiasProbeCount> list_bias_probes(const DriverModel& driver);

/// Sets the optional members of `sample`, given its expected value under each probe. Widens its bounds where a change
/// is a jump.
void apply_bias_probes(const std::array<float, kBiasProbeCount>& values, BiasSample& sample);

Diagnosis describe_bias(const Bias& bias);

}  // namespace texkiln::conformance
