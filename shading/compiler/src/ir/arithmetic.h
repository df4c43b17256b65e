// Scalar arithmetic on IR values, with a defined result for every operand. Both operands of an operator have the same
// type.
#pragma once

#include <limits>

#include "ir/program.h"

namespace texkiln::glsl {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::bit_cast<float>(0x7FC00000);

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator-(Value a);
Value operator*(Value a, Value b);
/// For floats only.
Value operator/(Value a, Value b);
Value operator&(Value a, Value b);
Value operator|(Value a, Value b);
Value operator^(Value a, Value b);
/// For bools only.
Value operator!(Value a);
/// Shifts use the low five bits of the count.
Value operator<<(Value a, Value count);
Value operator>>(Value a, Value count);
Value shift_right_signed(Value a, Value count);

Value is_equal(Value a, Value b);
Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
Value is_less_unsigned(Value a, Value b);
Value is_nan(Value a);
Value select(Value condition, Value a, Value b);

/// For floats or signed ints. If one operand is NaN, returns the other.
Value min(Value a, Value b);
Value max(Value a, Value b);
Value clamp(Value a, Value low, Value high);
/// As clamp(), but propagates NaN.
Value clamp_keeping_nan(Value a, float low, float high);
Value abs(Value a);
Value copy_sign(Value magnitude, Value sign);
Value sqrt(Value a);
Value floor(Value a);
Value round(Value a);

/// a / 0 is 0, so the remainder is a.
Value divide_unsigned(Value a, Value b);
Value divide_signed(Value a, Value b);

Value bitcast_to_int(Value a);
Value bitcast_to_float(Value a);
/// NaN payloads differ between CPUs, so they are canonicalized before their bits can be observed.
Value canonicalize_nan(Value a);
Value int_to_float(Value a);
Value uint_to_float(Value a);
/// Truncates and saturates. NaN converts to the minimum value.
Value to_int(Value a);
Value to_uint(Value a);
/// `a` must be in range.
Value to_int_unchecked(Value a);

}  // namespace texkiln::glsl
