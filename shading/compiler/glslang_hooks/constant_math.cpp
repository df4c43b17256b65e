// glslang folds constant expressions such as sin(1.0) with libm, whose last bits differ between machines. The build
// redirects those calls here. Results are computed in double from exactly rounded operations, and rounded to float.
#include <cmath>
#include <limits>
#include <numbers>

#include "texkiln/exact_math.h"

namespace {

namespace exact = texkiln::exact;

constexpr double kPi = std::numbers::pi, kLn2 = std::numbers::ln2;
constexpr double kInfinity = std::numeric_limits<double>::infinity(), kNan = std::numeric_limits<double>::quiet_NaN();

double round_to_float(double x) { return static_cast<float>(x); }

double compute_exp2(double x) {
  if (!(std::abs(x) < 1000)) return x > 0 ? kInfinity : x < 0 ? 0 : kNan;
  const double integer_part = std::nearbyint(x), remainder = (x - integer_part) * kLn2;
  double sum = 1;
  for (int n = 14; n >= 1; --n) sum = 1 + sum * remainder / n;
  return std::ldexp(sum, static_cast<int>(integer_part));
}

double compute_log2(double x) {
  if (x <= 0 || !std::isfinite(x)) return x == 0 ? -kInfinity : x > 0 ? x : kNan;
  int exponent = 0;
  std::frexp(x / std::numbers::sqrt2, &exponent);
  const double mantissa = std::ldexp(x, -exponent), s = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int n = 21; n >= 1; n -= 2) sum = 1.0 / n + sum * s * s;
  return exponent + 2 * s * sum / kLn2;
}

double compute_atan2(double y, double x) {
  const double abs_x = std::abs(x), abs_y = std::abs(y);
  const double slope = abs_x == abs_y ? (abs_y == 0 ? 0 : 1) : abs_x < abs_y ? abs_x / abs_y : abs_y / abs_x;
  // acos is ill-conditioned for small angles, where two terms of the Taylor series suffice.
  double angle = slope < 0x1p-8 ? slope - slope * slope * slope / 3 : exact::acos(1 / std::sqrt(1 + slope * slope));
  if (abs_x < abs_y) angle = kPi / 2 - angle;
  return std::copysign(x < 0 ? kPi - angle : angle, y);
}

}  // namespace

extern "C" {

double texkiln_fold_sin(double x) { return round_to_float(exact::sin(x)); }
double texkiln_fold_cos(double x) { return round_to_float(exact::cos(x)); }
double texkiln_fold_tan(double x) { return round_to_float(exact::sin(x) / exact::cos(x)); }
double texkiln_fold_asin(double x) {
  return round_to_float(compute_atan2(x, std::abs(x) < 1 ? std::sqrt(1 - x * x) : 0));
}
double texkiln_fold_acos(double x) { return round_to_float(exact::acos(x)); }
double texkiln_fold_atan(double x) { return round_to_float(compute_atan2(x, 1)); }
double texkiln_fold_atan2(double y, double x) { return round_to_float(compute_atan2(y, x)); }
double texkiln_fold_exp(double x) { return round_to_float(compute_exp2(x / kLn2)); }
double texkiln_fold_exp2(double x) { return round_to_float(compute_exp2(x)); }
double texkiln_fold_log(double x) { return round_to_float(compute_log2(x) * kLn2); }
double texkiln_fold_log2(double x) { return round_to_float(compute_log2(x)); }

double texkiln_fold_pow(double x, double y) {
  if (y == 0) return 1;
  if (x < 0 && (y == 1 || y == 2 || y == 3 || y == 4)) return (y == 1 || y == 3 ? -1 : 1) * texkiln_fold_pow(-x, y);
  return round_to_float(compute_exp2(y * compute_log2(x)));
}
}
