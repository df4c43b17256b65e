// The polynomials are least-squares fits of the relative error at Chebyshev nodes, or Taylor's series.
#include "ir/elementary.h"

#include <numbers>

#include "ir/arithmetic.h"

namespace texkiln::glsl {
namespace {

constexpr float kPi = std::numbers::pi_v<float>, kLn2 = std::numbers::ln2_v<float>;
constexpr float kLog2E = std::numbers::log2e_v<float>;

/// Horner's scheme; `coefficients` start at the highest power.
Value evaluate_polynomial(Value x, std::initializer_list<float> coefficients) {
  Value sum = *coefficients.begin();
  for (const float coefficient : std::span(coefficients).subspan(1)) sum = sum * x + coefficient;
  return sum;
}

Value evaluate_sinusoid(Value radians, float phase) {
  const Value q = emit_arithmetic(Op::kReduceAngle, Type::kFloat, {radians, phase});
  return clamp_keeping_nan(
      q * evaluate_polynomial(q * q, {39.710022F, -76.5748749F, 81.6022263F, -41.3416786F, 6.28318548F}), -1, 1);
}

Value make_power_of_two(Value exponent) { return bitcast_to_float((exponent + 127) << 23); }

/// Adding this to a small number leaves its nearest integer in the low mantissa bits.
constexpr float kRoundingBias = 0x1.8p23F;

/// Returns 2^(exponent + fraction), for |fraction| <= 0.5. Two scale factors let the result be denormal or infinite.
Value evaluate_exp2(Value biased_exponent, Value fraction) {
  const Value exponent = bitcast_to_int(biased_exponent) - bitcast_to_int(kRoundingBias),
              half = shift_right_signed(exponent, 1);
  const Value power = evaluate_polynomial(
      fraction, {0.000153952526F, 0.00133907003F, 0.00961826276F, 0.055503577F, 0.240226492F, 0.693147182F, 1});
  return power * make_power_of_two(half) * make_power_of_two(exponent - half);
}

/// Returns the bits of positive `x`, normalized if it is denormal, and the bias that this adds to the exponent.
std::pair<Value, Value> get_normalized_bits(Value x) {
  const Value is_denormal = x < 0x1p-126F;
  return {bitcast_to_int(select(is_denormal, x * 0x1p24F, x)), select(is_denormal, 24, 0)};
}

/// Returns log(1 + x), corrected for the rounding of the sum (Goldberg, 1991, theorem 4).
Value compute_log1p(Value x) {
  const Value sum = 1.0F + x, rounded_x = sum - 1.0F;
  return select(is_equal(rounded_x, 0.0F) | is_equal(x, kInfinity), x, log(sum) * (x / rounded_x));
}

/// Returns log(2x) for large `x`, where the formulas of asinh and acosh would overflow.
Value select_asymptotic_log(Value x, Value otherwise) { return select(0x1p20F < x, log(x) + kLn2, otherwise); }

}  // namespace

Value sin(Value x) { return select(abs(x) < 0x1p-12F, x, evaluate_sinusoid(x, 0.25F)); }
Value cos(Value x) { return evaluate_sinusoid(x, 0); }
Value tan(Value x) { return sin(x) / cos(x); }

Value asin(Value x) {
  x = clamp_keeping_nan(x, -1, 1);
  return atan2(x, sqrt((1.0F - x) * (1.0F + x)));
}

Value acos(Value x) {
  x = clamp_keeping_nan(x, -1, 1);
  return atan2(sqrt((1.0F - x) * (1.0F + x)), x);
}

Value atan2(Value y, Value x) {
  const Value abs_x = abs(x), abs_y = abs(y), steep = abs_x < abs_y;
  const Value slope = select(is_equal(abs_x, abs_y), select(is_equal(abs_y, 0.0F), 0.0F, 1.0F),
                             select(steep, abs_x, abs_y) / select(steep, abs_y, abs_x));
  Value angle =
      slope * evaluate_polynomial(slope * slope, {0.00278170779F, -0.0157938357F, 0.0422410369F, -0.0746577904F,
                                                  0.106226534F, -0.141989201F, 0.199920177F, -0.333330452F, 1});
  angle = select(steep, kPi / 2 - angle, angle);
  return copy_sign(select(x < 0.0F, kPi - angle, angle), y);
}

Value exp(Value x) {
  x = clamp_keeping_nan(x, -105, 90);
  const Value biased = x * kLog2E + kRoundingBias, exponent = biased - kRoundingBias;
  // Cody-Waite reduction: kHigh has so few bits that its product is exact.
  constexpr float kHigh = 0x1.62e4p-1F, kLow = static_cast<float>(std::numbers::ln2 - kHigh);
  return evaluate_exp2(biased, (x - exponent * kHigh - exponent * kLow) * kLog2E);
}

Value exp2(Value x) {
  x = clamp_keeping_nan(x, -152, 130);
  const Value biased = x + kRoundingBias;
  return evaluate_exp2(biased, x - (biased - kRoundingBias));
}

Value log(Value x) { return log2(x) * kLn2; }

Value log2(Value x) {
  const auto [bits, exponent_bias] = get_normalized_bits(x);
  const Value exponent = shift_right_signed(bits - bitcast_to_int(std::numbers::sqrt2_v<float> / 2), 23);
  const Value mantissa = bitcast_to_float(bits - (exponent << 23)), s = (mantissa - 1.0F) / (mantissa + 1.0F);
  const Value result = int_to_float(exponent - exponent_bias) +
                       s * evaluate_polynomial(s * s, {0.431726933F, 0.576714814F, 0.961798847F, 2.88539004F});
  return select(0.0F < x, select(x < kInfinity, result, x), select(is_equal(x, 0.0F), -kInfinity, kNan));
}

Value pow(Value x, Value y) {
  // Drivers expand these powers to products too, and shaders rely on that for negative x.
  if (y == 1.0F) return x;
  if (y == 2.0F || y == 3.0F) return x * pow(x, y - 1.0F);
  if (y == 4.0F) return pow(x * x, 2.0F);
  return select(is_equal(y, 0.0F), 1.0F, exp2(y * log2(x)));
}

Value sinh(Value x) {
  const Value magnitude = abs(x), exponential = exp(magnitude);
  const Value series = x * evaluate_polynomial(x * x, {1.0F / 362880, 1.0F / 5040, 1.0F / 120, 1.0F / 6, 1});
  return select(magnitude < 1.0F, series, copy_sign(0.5F * (exponential - 1.0F / exponential), x));
}

Value cosh(Value x) {
  const Value exponential = exp(abs(x));
  return 0.5F * (exponential + 1.0F / exponential);
}

Value tanh(Value x) {
  x = clamp_keeping_nan(x, -10, 10);
  return sinh(x) / cosh(x);
}

Value asinh(Value x) {
  const Value magnitude = abs(x), square = x * x;
  return copy_sign(select_asymptotic_log(magnitude, compute_log1p(magnitude + square / (1.0F + sqrt(1.0F + square)))),
                   x);
}

Value acosh(Value x) {
  const Value x_minus_one = x - 1.0F;
  return select(x < 1.0F, kNan,
                select_asymptotic_log(x, compute_log1p(x_minus_one + sqrt(x_minus_one * (x_minus_one + 2.0F)))));
}

Value atanh(Value x) {
  const Value magnitude = abs(x);
  return copy_sign(0.5F * compute_log1p((magnitude + magnitude) / (1.0F - magnitude)), x);
}

Value ldexp(Value x, Value exponent) {
  exponent = clamp(exponent, -300, 300);
  const Value quarter = shift_right_signed(exponent, 2), factor = make_power_of_two(quarter);
  return x * factor * factor * factor * make_power_of_two(exponent - quarter * 3);
}

Values frexp(Value x) {
  const Value magnitude = abs(x), is_finite_nonzero = (0.0F < magnitude) & (magnitude < kInfinity);
  const auto [bits, exponent_bias] = get_normalized_bits(magnitude);
  return {select(is_finite_nonzero, copy_sign(bitcast_to_float((bits & 0x7FFFFF) | bitcast_to_int(0.5F)), x), x),
          select(is_finite_nonzero, (bits >> 23) - 126 - exponent_bias, 0)};
}

}  // namespace texkiln::glsl
