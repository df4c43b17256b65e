#include "texkiln/exact_math.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace texkiln::exact {
namespace {

constexpr double kPi = std::numbers::pi;

/// Evaluates the Taylor series by Horner's method. Requires |x| <= pi / 2.
double evaluate_sin_series(double x) {
  double sum = 1;
  for (int n = 23; n >= 3; n -= 2) sum = 1 - sum * x * x / (n * (n - 1));
  return x * sum;
}

}  // namespace

double sin(double radians) {
  const double angle = std::remainder(radians, 2 * kPi);  // IEEE 754 makes this exact.
  return evaluate_sin_series(std::abs(angle) <= kPi / 2 ? angle : std::copysign(kPi, angle) - angle);
}

double cos(double radians) {
  const double angle = std::abs(std::remainder(radians, 2 * kPi));
  return angle == 0 ? 1 : evaluate_sin_series(kPi / 2 - angle);
}

double srgb_to_linear(double encoded) {
  if (encoded <= 0.04045) return encoded / 12.92;
  // x^2.4 is x^2 times the fifth root of x^2, which Newton's method finds from x^0.5.
  const double x = (encoded + 0.055) / 1.055, square = x * x;
  double root = std::sqrt(x);
  for (int k = 0; k < 8; ++k) root = (4 * root + square / (root * root * root * root)) / 5;
  return square * root;
}

float half_to_float(std::uint16_t bits) {
  const std::uint32_t exponent = (bits >> 10) & 31U, mantissa = bits & 1023U;
  const float magnitude = exponent == 0
                              ? static_cast<float>(mantissa) * 0x1p-24F
                              : std::bit_cast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | mantissa << 13);
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

// Computes 2^exponent as a product of repeated square roots of 2, so that the result does not depend on libm.
float exp2(double exponent) {
  const double integer_part = std::floor(exponent);
  double result = 1, root = 2, fraction = exponent - integer_part;
  for (int bit = 0; bit < 40 && fraction > 0; ++bit) {
    root = std::sqrt(root), fraction *= 2;
    if (fraction >= 1) result *= root, fraction -= 1;
  }
  return static_cast<float>(std::ldexp(result, static_cast<int>(integer_part)));
}

}  // namespace texkiln::exact
