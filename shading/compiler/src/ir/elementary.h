// Transcendental functions made of exactly rounded operations. docs/shader-language.md states their errors.
#pragma once

#include "ir/program.h"

namespace texkiln::glsl {

Value sin(Value x);
Value cos(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan2(Value y, Value x);

Value exp(Value x);
Value exp2(Value x);
Value log(Value x);
Value log2(Value x);
Value pow(Value x, Value y);

Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

Value ldexp(Value x, Value exponent);
/// Returns the fraction and the exponent. For 0, infinity and NaN they are `x` and 0.
Values frexp(Value x);

}  // namespace texkiln::glsl
