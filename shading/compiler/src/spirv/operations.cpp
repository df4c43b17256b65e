#include "spirv/operations.h"

#include "spirv/components.h"

namespace texkiln::glsl {
namespace {

Value emit_derivative(Value value, EvaluationPoint point) {
  if (value.is_constant()) return 0.0F;
  const Instruction source = value.program->instructions[value.bits];
  // An input's analytic derivative is more accurate than a finite difference.
  if (source.op == Op::kInput && source.immediate % kPointCount == 0) {
    return value.program->add_instruction(Op::kInput, Type::kFloat, {}, source.immediate + point);
  }
  return value.program->add_instruction(Op::kDerivative, Type::kFloat, {value}, point);
}

Value bool_to_int(Value condition) { return select(condition, 1, 0); }
Value multiply_high(Value a, Value b) { return emit_arithmetic(Op::kMultiplyHigh, Type::kInt, {a, b}); }

/// `count` is unsigned, and may exceed 32.
Value make_low_mask(Value count) { return select(is_less_unsigned(count, 32), (1 << count) - 1, -1); }

std::optional<Value> translate_unary(spv::Op opcode, Value a, Type result) {
  switch (opcode) {
    case spv::OpFNegate:
    case spv::OpSNegate: return -a;
    case spv::OpNot: return a ^ -1;
    case spv::OpLogicalNot: return !a;
    case spv::OpConvertFToS: return to_int(a);
    case spv::OpConvertFToU: return to_uint(a);
    case spv::OpConvertSToF: return int_to_float(a);
    case spv::OpConvertUToF: return uint_to_float(a);
    case spv::OpBitcast:
      return emit_arithmetic(Op::kBitcast, result, {a.type == Type::kFloat ? canonicalize_nan(a) : a});
    case spv::OpIsNan: return is_nan(a);
    case spv::OpIsInf: return is_equal(abs(a), kInfinity);
    case spv::OpBitCount: return emit_arithmetic(Op::kCountBits, Type::kInt, {a});
    case spv::OpBitReverse: return emit_arithmetic(Op::kReverseBits, Type::kInt, {a});
    case spv::OpDPdx:
    case spv::OpDPdxFine:
    case spv::OpDPdxCoarse: return emit_derivative(a, kRight);
    case spv::OpDPdy:
    case spv::OpDPdyFine:
    case spv::OpDPdyCoarse: return emit_derivative(a, kDown);
    case spv::OpFwidth:
    case spv::OpFwidthFine:
    case spv::OpFwidthCoarse: return abs(emit_derivative(a, kRight)) + abs(emit_derivative(a, kDown));
    default: return std::nullopt;
  }
}

std::optional<Value> translate_binary(spv::Op opcode, Value a, Value b) {
  switch (opcode) {
    case spv::OpFAdd:
    case spv::OpIAdd: return a + b;
    case spv::OpFSub:
    case spv::OpISub: return a - b;
    case spv::OpFMul:
    case spv::OpIMul:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar: return a * b;
    case spv::OpFDiv: return a / b;
    case spv::OpUDiv: return divide_unsigned(a, b);
    case spv::OpSDiv: return divide_signed(a, b);
    case spv::OpUMod: return a - divide_unsigned(a, b) * b;
    case spv::OpSRem: return a - divide_signed(a, b) * b;
    case spv::OpSMod: {
      const Value remainder = a - divide_signed(a, b) * b;
      return select((!is_equal(remainder, 0)) & ((remainder ^ b) < 0), remainder + b, remainder);
    }
    case spv::OpFMod: return a - b * floor(a / b);
    case spv::OpFRem: return a - b * copy_sign(floor(abs(a / b)), a / b);
    case spv::OpShiftLeftLogical: return a << b;
    case spv::OpShiftRightLogical: return a >> b;
    case spv::OpShiftRightArithmetic: return shift_right_signed(a, b);
    case spv::OpBitwiseAnd:
    case spv::OpLogicalAnd: return a & b;
    case spv::OpBitwiseOr:
    case spv::OpLogicalOr: return a | b;
    case spv::OpBitwiseXor:
    case spv::OpLogicalNotEqual: return a ^ b;
    case spv::OpLogicalEqual: return !(a ^ b);
    case spv::OpIEqual:
    case spv::OpFOrdEqual: return is_equal(a, b);
    case spv::OpINotEqual:
    case spv::OpFUnordNotEqual: return !is_equal(a, b);
    case spv::OpFOrdNotEqual: return (a < b) | (b < a);
    case spv::OpFUnordEqual: return !((a < b) | (b < a));
    case spv::OpSLessThan:
    case spv::OpFOrdLessThan: return a < b;
    case spv::OpSGreaterThan:
    case spv::OpFOrdGreaterThan: return b < a;
    case spv::OpSLessThanEqual:
    case spv::OpFOrdLessThanEqual: return a <= b;
    case spv::OpSGreaterThanEqual:
    case spv::OpFOrdGreaterThanEqual: return b <= a;
    case spv::OpFUnordLessThan: return !(b <= a);
    case spv::OpFUnordGreaterThan: return !(a <= b);
    case spv::OpFUnordLessThanEqual: return !(b < a);
    case spv::OpFUnordGreaterThanEqual: return !(a < b);
    case spv::OpULessThan: return is_less_unsigned(a, b);
    case spv::OpUGreaterThan: return is_less_unsigned(b, a);
    case spv::OpULessThanEqual: return !is_less_unsigned(b, a);
    case spv::OpUGreaterThanEqual: return !is_less_unsigned(a, b);
    default: return std::nullopt;
  }
}

Values transpose_matrix(const Values& matrix, std::size_t rows) {
  Values result(matrix.size());
  for (std::size_t k = 0; k < matrix.size(); ++k) result[k % rows * (matrix.size() / rows) + k / rows] = matrix[k];
  return result;
}

/// `rows` is the row count of `a`.
Values multiply_matrices(const Values& a, const Values& b, std::size_t rows) {
  const std::size_t inner = a.size() / rows;
  const Values by_row = transpose_matrix(a, rows);
  Values result;
  for (std::size_t column = 0; column < b.size(); column += inner) {
    for (std::size_t row = 0; row < a.size(); row += inner) {
      result.push_back(dot(slice_values(by_row, row, inner), slice_values(b, column, inner)));
    }
  }
  return result;
}

Values multiply_extended_signed(Value a, Value b) {
  return {a * b, multiply_high(a, b) - select(a < 0, b, 0) - select(b < 0, a, 0)};
}

Value extract_signed_field(Value base, Value offset, Value count) {
  const Value mask = make_low_mask(count), sign = mask ^ (mask >> 1);
  return (((base >> offset) & mask) ^ sign) - sign;
}

Value insert_field(Value base, Value field, Value offset, Value count) {
  return base ^ ((base ^ (field << offset)) & (make_low_mask(count) << offset));
}

/// Returns whether `index`, clamped to `size` components, equals `k`.
Value is_selected(Value index, std::size_t k, std::size_t size) {
  return is_equal(clamp(index, 0, static_cast<int>(size) - 1), static_cast<int>(k));
}

}  // namespace

std::optional<Values> translate_core_operation(spv::Op opcode, const std::vector<Values>& operands,
                                               const Values& result, std::size_t rows) {
  if (operands.empty() || result.empty()) return std::nullopt;
  const Values &a = operands.front(), &b = operands.back();
  Values values = result;
  switch (opcode) {
    case spv::OpSelect: return map_components(select, a, operands[1], b);
    case spv::OpDot: return Values{dot(a, b)};
    case spv::OpAny:
    case spv::OpAll:
      values[0] = opcode == spv::OpAll;
      for (const Value& component : a) values[0] = opcode == spv::OpAll ? values[0] & component : values[0] | component;
      return values;
    case spv::OpTranspose: return transpose_matrix(a, rows);
    case spv::OpVectorTimesMatrix: return multiply_matrices(a, b, 1);
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
    case spv::OpOuterProduct: return multiply_matrices(a, b, rows);
    case spv::OpCompositeConstruct:
      values.clear();
      for (const Values& operand : operands) append_values(values, operand);
      return values;
    case spv::OpVectorExtractDynamic:
      for (std::size_t k = 0; k < a.size(); ++k) values[0] = select(is_selected(b[0], k, a.size()), a[k], values[0]);
      return values;
    case spv::OpVectorInsertDynamic:
      for (std::size_t k = 0; k < a.size(); ++k)
        values[k] = select(is_selected(b[0], k, a.size()), operands[1][0], a[k]);
      return values;
    case spv::OpIAddCarry:
      return map_component_pairs(
          [](Value x, Value y) { return Values{x + y, bool_to_int(is_less_unsigned(x + y, x))}; }, a, b);
    case spv::OpISubBorrow:
      return map_component_pairs([](Value x, Value y) { return Values{x - y, bool_to_int(is_less_unsigned(x, y))}; }, a,
                                 b);
    case spv::OpUMulExtended:
      return map_component_pairs([](Value x, Value y) { return Values{x * y, multiply_high(x, y)}; }, a, b);
    case spv::OpSMulExtended: return map_component_pairs(multiply_extended_signed, a, b);
    case spv::OpBitFieldUExtract:
      return map_components([&](Value base) { return (base >> operands[1][0]) & make_low_mask(b[0]); }, a);
    case spv::OpBitFieldSExtract: return map_components(extract_signed_field, a, operands[1], b);
    case spv::OpBitFieldInsert: return map_components(insert_field, a, operands[1], operands[2], b);
    default: break;
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Value &x = a[k % a.size()], &y = b[k % b.size()];
    const std::optional<Value> value =
        operands.size() == 1 ? translate_unary(opcode, x, values[k].type) : translate_binary(opcode, x, y);
    if (!value) return std::nullopt;
    values[k] = *value;
  }
  return values;
}

}  // namespace texkiln::glsl
