// The precisions are those of section 4.7.1 of the GLSL 4.60 specification, amplified so that a few runs span them.
#include "spirv/rounding_perturber.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>
#include <limits>
#include <ranges>

#include "compiler/rounding_seed.h"
#include "spirv/components.h"

namespace texkiln::glsl {
namespace {

/// Products are correctly rounded, but a driver may fuse or reorder them.
constexpr float kProductError = 0x1p-22F, kQuotientError = 0x1p-21F, kTrigonometricError = 0x1p-11F;

struct Precision {
  float operand_error = 0;  // Relative. It models cancellation within the operation.
  float relative_error = 0, absolute_error = 0;
  bool is_polynomial = false;  // Short operands then give an exact result.
  bool is_periodic = false;    // The result depends on the low bits of the first operand.
  bool has_domain = false;     // The result is undefined for some operands.
};

constexpr Precision kPolynomial = {.operand_error = kProductError, .is_polynomial = true};

Precision get_function_precision(std::uint32_t function) {
  switch (function) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven:
    case GLSLstd450Trunc:
    case GLSLstd450Floor:
    case GLSLstd450Ceil:
    case GLSLstd450Fract: return {.is_periodic = true};
    case GLSLstd450Cross:
    case GLSLstd450FMix:
    case GLSLstd450Fma:
    case GLSLstd450Reflect:
    case GLSLstd450Determinant: return kPolynomial;
    case GLSLstd450Refract:
    case GLSLstd450MatrixInverse: return {kProductError, kQuotientError};
    case GLSLstd450Radians:
    case GLSLstd450Degrees:
    case GLSLstd450Length:
    case GLSLstd450Distance:
    case GLSLstd450Normalize:
    case GLSLstd450SmoothStep: return {.relative_error = kQuotientError};
    case GLSLstd450Sqrt:
    case GLSLstd450InverseSqrt: return {.relative_error = kQuotientError, .has_domain = true};
    case GLSLstd450Sin:
    case GLSLstd450Cos:
      return {.operand_error = kProductError, .absolute_error = kTrigonometricError, .is_periodic = true};
    case GLSLstd450Tan: return {kTrigonometricError, kTrigonometricError, kTrigonometricError};
    case GLSLstd450Asin:
    case GLSLstd450Acos: return {.absolute_error = 2 * kTrigonometricError, .has_domain = true};
    case GLSLstd450Atan:
    case GLSLstd450Atan2: return {.absolute_error = 2 * kTrigonometricError};
    case GLSLstd450Exp:
    case GLSLstd450Exp2: return {kQuotientError, 2 * kQuotientError};
    case GLSLstd450Pow:
      return {.operand_error = kQuotientError, .relative_error = 8 * kQuotientError, .has_domain = true};
    case GLSLstd450Log:
    case GLSLstd450Log2:
    case GLSLstd450Sinh:
    case GLSLstd450Cosh:
    case GLSLstd450Tanh:
    case GLSLstd450Asinh:
    case GLSLstd450Acosh:
    case GLSLstd450Atanh:
      return {.relative_error = 2 * kQuotientError, .absolute_error = 2 * kQuotientError, .has_domain = true};
    default: return {};
  }
}

bool is_sum(const Value& value) {
  if (value.is_constant()) return false;
  const Op op = value.program->instructions[value.bits].op;
  return op == Op::kAdd || op == Op::kSubtract;
}

Precision get_precision(Operation operation, const std::vector<Values>& operands) {
  constexpr Precision kProduct = {.relative_error = kProductError, .is_polynomial = true};
  switch (operation.opcode) {
    case spv::OpExtInst: return get_function_precision(operation.function);
    case spv::OpFAdd:
    case spv::OpFSub:  // A single sum is the same everywhere, but a chain may be reassociated.
      return is_sum(operands[0][0]) || is_sum(operands[1][0]) ? kProduct : Precision();
    case spv::OpFMul:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
    case spv::OpOuterProduct: return kProduct;
    case spv::OpFDiv: return {.relative_error = kQuotientError};
    case spv::OpDot:
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix: return kPolynomial;
    case spv::OpConvertFToS:
    case spv::OpConvertFToU: return {.is_periodic = true};
    default: return {};
  }
}

/// Returns whether a denormal operand can give a result that is far from that for 0.
bool amplifies_denormals(spv::Op opcode) {
  return (opcode >= spv::OpFMul && opcode <= spv::OpDot) ||
         (opcode >= spv::OpFOrdEqual && opcode <= spv::OpFUnordGreaterThanEqual) || opcode == spv::OpExtInst ||
         opcode == spv::OpBitcast;
}

Value is_power_of_two(Value x) { return is_equal(bitcast_to_int(x) & 0x7FFFFF, 0); }

/// Returns whether the operands have 12 significant bits, or are integers with a result that fits a float. Loop
/// counters and polynomial hashes rely on such results being exact.
Value has_exact_result(const Values& operands, const Values& results) {
  Value low_bits = 0, are_integers = true;
  for (const Value& operand : operands) {
    low_bits = low_bits | (bitcast_to_int(operand) & 0xFFF);
    are_integers = are_integers & is_equal(floor(operand), operand);
  }
  for (const Value& result : results) are_integers = are_integers & (abs(result) < 0x1p24F);
  return is_equal(low_bits, 0) | are_integers;
}

}  // namespace

RoundingPerturber::RoundingPerturber(RegionBuilder& builder, Value seed)
    : signature_register(builder.allocate_registers({0})), builder_(builder), seed_(seed) {}

Value RoundingPerturber::emit_noise(Value x, float amplitude) const {
  const Value hash = (bitcast_to_int(x) ^ seed_) * 0x9E3779B1U;
  return int_to_float((hash ^ (hash >> 15)) * seed_) * (amplitude * 0x1p-31F);
}

Value RoundingPerturber::perturb_value(Value x, float relative_error, Value is_exact) const {
  if (relative_error == 0 || is_exact == true) return x;
  return select(is_exact, x, x * (emit_noise(x, relative_error) + 1.0F));
}

Value RoundingPerturber::flush_denormal(Value x) const {
  constexpr float kMinNormal = std::numeric_limits<float>::min();
  if (x.type != Type::kFloat || (x.is_constant() && std::fpclassify(std::bit_cast<float>(x.bits)) != FP_SUBNORMAL))
    return x;
  return select(abs(x) < select(is_equal(seed_ & kFlushDenormalsBit, 0), 0.0F, kMinNormal), x * 0.0F, x);
}

// The sum leaves `x` in the low bits, in units of 1/256.
void RoundingPerturber::add_to_signature(Value x) {
  const Value mask = select(is_equal(seed_ & kDerivativeSignatureBit, 0), -1, 0);
  builder_.registers[signature_register] =
      builder_.registers[signature_register] + (bitcast_to_int(x + 0x1.8p15F) & mask);
}

Value RoundingPerturber::emit_modulo(Value x, Value y) {
  const Value quotient = perturb_value(x / y, kQuotientError, is_power_of_two(y)), whole = floor(quotient);
  add_to_signature(quotient);
  return x - perturb_value(y * whole, kProductError, has_exact_result({y, whole}, {y * whole}));
}

std::optional<Values> RoundingPerturber::evaluate_operation(Operation operation, std::vector<Values> operands,
                                                            const Evaluate& evaluate) {
  const Precision precision = get_precision(operation, operands);
  if (amplifies_denormals(operation.opcode)) {
    for (Value& scalar : std::views::join(operands)) scalar = flush_denormal(scalar);
  }
  if (operation.opcode == spv::OpFMod)
    return map_components([&](Value x, Value y) { return emit_modulo(x, y); }, operands[0], operands[1]);
  std::optional<Values> results = evaluate(operands);
  if (!results) return results;
  if (operation.opcode >= spv::OpDPdx && operation.opcode <= spv::OpFwidthCoarse) {
    Value& signature = builder_.registers[signature_register];
    for (const Value& result : *results)
      signature =
          signature + select(is_equal(seed_ & kDerivativeSignatureBit, 0), 0, bitcast_to_int(abs(result)) >> 16);
  }
  for (std::size_t k = 0; precision.is_periodic && k < operands[0].size(); ++k) add_to_signature(operands[0][k]);
  if (precision.operand_error != 0) {
    Values scalars;
    for (const Values& operand : operands) append_values(scalars, operand);
    const Value is_exact = precision.is_polynomial ? has_exact_result(scalars, *results) : false;
    for (std::size_t k = 0; k < (precision.is_polynomial ? std::min<std::size_t>(operands.size(), 2) : 1); ++k) {
      for (Value& scalar : operands[k]) scalar = perturb_value(scalar, precision.operand_error, is_exact);
    }
    results = evaluate(operands);
  }
  for (std::size_t k = 0; k < results->size(); ++k) {
    Value& result = (*results)[k];
    const auto get_operand = [&](const Values& operand) { return operand[k % operand.size()]; };
    if (precision.relative_error != 0) {
      const Value first = get_operand(operands.front()), last = get_operand(operands.back());
      const Value is_exact = operation.opcode == spv::OpFDiv ? is_power_of_two(last)
                             : precision.is_polynomial       ? has_exact_result({first, last}, {result})
                                                             : false;
      result = perturb_value(result, precision.relative_error, is_exact);
    }
    if (precision.absolute_error != 0) result = result + emit_noise(result, precision.absolute_error);
    if (precision.has_domain) {
      const Value arbitrary = emit_noise(get_operand(operands[0]), 2);
      // Our asin() and acos() clamp their operand.
      const bool is_clamped = operation.function == GLSLstd450Asin || operation.function == GLSLstd450Acos;
      const Value is_undefined = is_clamped ? 1.0F < abs(get_operand(operands[0])) : is_nan(result);
      add_to_signature(select(is_undefined, arbitrary * 64.0F, 0.0F));
      result = select(is_undefined, arbitrary, result);
    }
  }
  return results;
}

}  // namespace texkiln::glsl
