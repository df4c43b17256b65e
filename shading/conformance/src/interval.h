// Interval arithmetic on shaded values, from a kernel's output to a stored texel.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "texkiln/diff.h"
#include "texkiln/maps.h"

namespace texkiln::conformance {

/// OpenGL requires a relative precision of about 10^-5 for float operations.
inline constexpr float kArithmeticError = 1e-5F;
/// Represents an infinite bound, but stays finite under addition and multiplication.
inline constexpr float kUnbounded = 1e18F;

/// Empty by default.
struct Interval {
  float low = std::numeric_limits<float>::infinity(), high = -std::numeric_limits<float>::infinity();

  /// A non-finite `value` makes the interval unbounded, since GPUs may store anything for it.
  void extend_to(float value) {
    extend_to(std::isfinite(value) ? Interval{value, value} : Interval{-kUnbounded, kUnbounded});
  }
  void extend_to(Interval other) { low = std::min(low, other.low), high = std::max(high, other.high); }
  Interval widen_by(float amount) const { return {low - amount, high + amount}; }
  float get_max_magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  float get_min_magnitude() const { return std::max({low, -high, 0.0F}); }
};

using Interval4 = std::array<Interval, 4>;

/// The bounds of a shaded value, and its error-free value.
struct BoundedValue {
  Interval4 bounds;
  std::array<float, 4> nominal{};
  bool is_chaotic = false;         // Rounding errors decide the value, so `bounds` holds most results but not all.
  bool has_arbitrary_lod = false;  // As `is_chaotic`, but the texel counts as bounded if it lies within `bounds`.
  bool is_finite = true;           // Of the error-free value, before `nominal` replaces NaN.

  void extend_to(const Interval4& other) {
    for (int k = 0; k < 4; ++k) bounds[k].extend_to(other[k]);
  }
};

/// Adds the relative errors of shader arithmetic and of its inputs, and normalizes directions.
void finalize_sample(BoundedValue& sample, MapKind kind, double input_error = 0);

struct BoundedSample {
  BoundedValue shaded;
  bool optional = false;
};

/// Bounds the mean over any nonempty choice of optional samples. Weights colour by alpha and renormalizes directions.
BoundedValue average_samples(std::span<const BoundedSample> samples, MapKind kind, int channels);

/// Bounds the multisample resolve of `samples`, which hold stored values. If `decodes_srgb`, it averages linear light.
BoundedValue resolve_samples(std::span<const BoundedSample> samples, TexelFormat format, bool decodes_srgb);

/// Both extend linearly below 0, and do not clamp.
float encode_srgb(float linear);
float decode_srgb(float encoded);

/// Converts `value` to the scale of Image::texel(), and adds the quantization error of `format`.
BoundedValue to_stored_value(BoundedValue value, MapKind kind, TexelFormat format, float tolerance);

}  // namespace texkiln::conformance
