// Deterministic transcendental functions that use only +, -, *, / and sqrt, since libm's rounding is
// platform-dependent. The absolute error is below 1e-14 for arguments of moderate magnitude.
#pragma once

#include <cstdint>

#include "texkiln/visibility.h"

namespace texkiln {
namespace TEXKILN_API exact {

double sin(double radians);
double cos(double radians);
/// `x` is clamped to -1..1.
double acos(double x);
/// Returns 2^`exponent`, rounded to float.
float exp2(double exponent);

double srgb_to_linear(double encoded);

float half_to_float(std::uint16_t bits);

}  // namespace TEXKILN_API exact
}  // namespace texkiln
