// Constant folding and algebraic simplification. Every rule is bit-exact, except for NaN payloads.
#include <algorithm>
#include <cmath>
#include <optional>

#include "ir/arithmetic.h"

namespace texkiln::glsl {
namespace {

Value fold_floats(Op op, float a, float b) {
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kDivide: return a / b;
    case Op::kEqual: return a == b;
    case Op::kLess: return a < b;
    case Op::kLessOrEqual: return a <= b;
    case Op::kToInt: return a >= -0x1p31F && a < 0x1p31F ? static_cast<int>(a) : 0;
    case Op::kSqrt: return std::sqrt(a);
    case Op::kFloor: return std::floor(a);
    case Op::kRound: return std::nearbyint(a);
    default: {
      const double turns = a * kTurnsPerRadian - b;
      return static_cast<float>(0.25 - std::abs(turns - std::nearbyint(turns)));
    }
  }
}

Value fold_ints(Op op, Type type, std::uint32_t a, std::uint32_t b) {
  const auto signed_a = static_cast<std::int32_t>(a), signed_b = static_cast<std::int32_t>(b);
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kDivide: return a / b;
    case Op::kMultiplyHigh: return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
    case Op::kAnd: return {type, a & b};
    case Op::kOr: return {type, a | b};
    case Op::kXor: return {type, a ^ b};
    case Op::kShiftLeft: return a << b;
    case Op::kShiftRight: return a >> b;
    case Op::kShiftRightSigned: return signed_a >> b;
    case Op::kEqual: return a == b;
    case Op::kLess: return signed_a < signed_b;
    case Op::kLessOrEqual: return signed_a <= signed_b;
    case Op::kLessUnsigned: return a < b;
    case Op::kFromInt: return static_cast<float>(signed_a);
    case Op::kFromUint: return static_cast<float>(a);
    case Op::kCountBits: return std::popcount(a);
    case Op::kLeadingZeros: return std::countl_zero(a);
    default:
      b = 0;
      for (int k = 0; k < 32; ++k) b |= (a >> k & 1) << (31 - k);
      return b;
  }
}

/// Returns the operands of `value`, if its defining instruction is `op`.
std::optional<Values> match_operands(Op op, const Value& value) {
  if (value.is_constant() || value.program->instructions[value.bits].op != op) return std::nullopt;
  return value.program->instructions[value.bits].operands;
}

std::optional<Value> simplify_select(const Value& condition, const Value& a, const Value& b) {
  if (condition.is_constant()) return condition.bits != 0 ? a : b;
  if (a == b) return a;
  if (const auto inner = match_operands(Op::kXor, condition); inner && inner->back() == true) {
    return select(inner->front(), b, a);
  }
  if (a.type != Type::kBool) return std::nullopt;
  if (a.is_constant()) return a == true ? condition | b : (!condition) & b;
  if (b.is_constant()) return b == true ? (!condition) | a : condition & a;
  return std::nullopt;
}

std::optional<Value> simplify_floats(Op op, const Value& a, const Value& b) {
  if ((op == Op::kMultiply && b == 1.0F) || (op == Op::kSubtract && b == 0.0F)) return a;
  const std::uint32_t exponent = b.bits >> 23 & 255;
  if (op == Op::kDivide && (b.bits & 0x7FFFFF) == 0 && exponent > 0 && exponent < 254) return a * (1.0F / b);
  return std::nullopt;
}

std::optional<Value> simplify_ints(Op op, const Value& a, const Value& b) {
  const bool is_zero = b.bits == 0, is_all_ones = b == true || b == -1;
  switch (op) {
    case Op::kSubtract: return a + (0 - b);
    case Op::kAnd:
      if (is_zero || is_all_ones) return is_zero ? b : a;
      break;
    case Op::kOr:
      if (is_zero || is_all_ones) return is_zero ? a : b;
      break;
    case Op::kAdd:
    case Op::kXor:
      if (is_zero) return a;
      if (const auto inner = match_operands(op, a); inner && inner->back().is_constant()) {
        return emit_arithmetic(op, a.type, {inner->front(), emit_arithmetic(op, a.type, {inner->back(), b})});
      }
      break;
    case Op::kMultiply:
      if (b.bits <= 1) return is_zero ? b : a;
      // Hashes of neighbouring cells then share one product.
      if (const auto sum = match_operands(Op::kAdd, a); sum && sum->back().is_constant()) {
        const Value product = sum->front() * b;
        return product + sum->back() * b;
      }
      break;
    case Op::kShiftLeft:
    case Op::kShiftRight:
    case Op::kShiftRightSigned:
      if (is_zero) return a;
      break;
    default: break;
  }
  return std::nullopt;
}

bool is_commutative(Op op) {
  return op == Op::kAdd || op == Op::kMultiply || op == Op::kAnd || op == Op::kOr || op == Op::kXor || op == Op::kEqual;
}

std::optional<Value> simplify_operation(Op op, Type type, const Values& operands) {
  const Value &a = operands.front(), &b = operands.back();
  if (op == Op::kSelect) return simplify_select(a, operands[1], b);
  if (op == Op::kBitcast) {
    if (a.type == type) return a;
    if (a.is_constant()) return Value(type, a.bits);
    if (const auto inner = match_operands(op, a)) return inner->front();
    return std::nullopt;
  }
  if (!b.is_constant()) return std::nullopt;
  if (a.type != Type::kFloat) return a.is_constant() ? fold_ints(op, type, a.bits, b.bits) : simplify_ints(op, a, b);
  if (!a.is_constant()) return simplify_floats(op, a, b);
  return fold_floats(op, std::bit_cast<float>(a.bits), std::bit_cast<float>(b.bits));
}

}  // namespace

Value emit_arithmetic(Op op, Type type, Values operands) {
  if (is_commutative(op) && operands[0].is_constant()) std::swap(operands[0], operands[1]);
  if (const std::optional<Value> simplified = simplify_operation(op, type, operands)) return *simplified;
  Program* const program = std::ranges::find_if_not(operands, &Value::is_constant)->program;
  return program->add_instruction(op, type, std::move(operands));
}

}  // namespace texkiln::glsl
