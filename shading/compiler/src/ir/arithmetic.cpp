#include "ir/arithmetic.h"

namespace texkiln::glsl {
namespace {

constexpr std::uint32_t kSignBit = 1U << 31;

/// With the constant as the second operand, this compiles to one instruction.
Value emit_min_max(Value a, Value b, bool is_min) {
  if (a.is_constant()) std::swap(a, b);
  const Value result = select(is_min ? a < b : b < a, a, b);
  return a.type == Type::kFloat ? select(is_nan(b), a, result) : result;
}

}  // namespace

Value operator+(Value a, Value b) { return emit_arithmetic(Op::kAdd, a.type, {a, b}); }
Value operator-(Value a, Value b) { return emit_arithmetic(Op::kSubtract, a.type, {a, b}); }
Value operator-(Value a) { return a.type == Type::kFloat ? bitcast_to_float(bitcast_to_int(a) ^ kSignBit) : 0 - a; }
Value operator*(Value a, Value b) { return emit_arithmetic(Op::kMultiply, a.type, {a, b}); }
Value operator/(Value a, Value b) { return emit_arithmetic(Op::kDivide, a.type, {a, b}); }
Value operator&(Value a, Value b) { return emit_arithmetic(Op::kAnd, a.type, {a, b}); }
Value operator|(Value a, Value b) { return emit_arithmetic(Op::kOr, a.type, {a, b}); }
Value operator^(Value a, Value b) { return emit_arithmetic(Op::kXor, a.type, {a, b}); }
Value operator!(Value a) { return a ^ true; }
Value operator<<(Value a, Value count) { return emit_arithmetic(Op::kShiftLeft, a.type, {a, count & 31}); }
Value operator>>(Value a, Value count) { return emit_arithmetic(Op::kShiftRight, a.type, {a, count & 31}); }
Value shift_right_signed(Value a, Value count) {
  return emit_arithmetic(Op::kShiftRightSigned, a.type, {a, count & 31});
}

Value is_equal(Value a, Value b) { return emit_arithmetic(Op::kEqual, Type::kBool, {a, b}); }
Value operator<(Value a, Value b) { return emit_arithmetic(Op::kLess, Type::kBool, {a, b}); }
Value operator<=(Value a, Value b) { return emit_arithmetic(Op::kLessOrEqual, Type::kBool, {a, b}); }
Value is_less_unsigned(Value a, Value b) { return emit_arithmetic(Op::kLessUnsigned, Type::kBool, {a, b}); }
Value is_nan(Value a) { return !is_equal(a, a); }
Value select(Value condition, Value a, Value b) { return emit_arithmetic(Op::kSelect, a.type, {condition, a, b}); }

Value min(Value a, Value b) { return emit_min_max(a, b, true); }
Value max(Value a, Value b) { return emit_min_max(a, b, false); }
Value clamp(Value a, Value low, Value high) { return min(max(a, low), high); }

Value clamp_keeping_nan(Value a, float low, float high) {
  a = select(a < low, low, a);
  return select(high < a, high, a);
}

Value abs(Value a) { return a.type == Type::kFloat ? bitcast_to_float(bitcast_to_int(a) & ~kSignBit) : max(a, -a); }
Value copy_sign(Value magnitude, Value sign) {
  return bitcast_to_float(bitcast_to_int(abs(magnitude)) | (bitcast_to_int(sign) & kSignBit));
}
Value sqrt(Value a) { return emit_arithmetic(Op::kSqrt, a.type, {a}); }
Value floor(Value a) { return emit_arithmetic(Op::kFloor, a.type, {a}); }
Value round(Value a) { return emit_arithmetic(Op::kRound, a.type, {a}); }

Value divide_unsigned(Value a, Value b) {
  const Value by_zero = is_equal(b, 0);
  return select(by_zero, 0, emit_arithmetic(Op::kDivide, a.type, {a, select(by_zero, 1, b)}));
}

Value divide_signed(Value a, Value b) {
  const Value magnitude = divide_unsigned(abs(a), abs(b));
  return select((a ^ b) < 0, -magnitude, magnitude);
}

Value bitcast_to_int(Value a) { return emit_arithmetic(Op::kBitcast, Type::kInt, {a}); }
Value bitcast_to_float(Value a) { return emit_arithmetic(Op::kBitcast, Type::kFloat, {a}); }
Value canonicalize_nan(Value a) { return select(is_nan(a), kNan, a); }
Value int_to_float(Value a) { return emit_arithmetic(Op::kFromInt, Type::kFloat, {a}); }
Value uint_to_float(Value a) { return emit_arithmetic(Op::kFromUint, Type::kFloat, {a}); }
Value to_int_unchecked(Value a) { return emit_arithmetic(Op::kToInt, Type::kInt, {a}); }

Value to_int(Value a) { return select(0x1p31F <= a, ~kSignBit, to_int_unchecked(max(a, -0x1p31F))); }

Value to_uint(Value a) {
  a = max(a, 0.0F);
  const Value upper_half = select(a < 0x1p32F, to_int_unchecked(a - 0x1p31F) ^ kSignBit, -1);
  return select(a < 0x1p31F, to_int_unchecked(a), upper_half);
}

}  // namespace texkiln::glsl
