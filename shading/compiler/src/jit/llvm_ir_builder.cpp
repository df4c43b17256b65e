// No instruction has a fast-math flag and no transcendental intrinsic is called, so the results are deterministic.
#include "jit/llvm_ir_builder.h"

#include "base/text.h"

namespace texkiln::glsl {
namespace {

std::string format_hex_double(double value) { return format_text("0x{:016X}", std::bit_cast<std::uint64_t>(value)); }

/// LLVM writes floats as doubles. A conversion would change the bits of a signalling NaN.
std::string format_float_bits(std::uint64_t bits) {
  if ((bits & 0x7FFFFFFF) <= 0x7F800000)
    return format_hex_double(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return format_text("0x{:016X}", (bits >> 31) << 63 | std::uint64_t{0x7FF} << 52 | (bits & 0x7FFFFF) << 29);
}

std::string_view get_binary_opcode(Op op, bool is_float) {
  switch (op) {
    case Op::kAdd: return is_float ? "fadd" : "add";
    case Op::kSubtract: return is_float ? "fsub" : "sub";
    case Op::kMultiply: return is_float ? "fmul" : "mul";
    case Op::kDivide: return is_float ? "fdiv" : "udiv";
    case Op::kAnd: return "and";
    case Op::kOr: return "or";
    case Op::kXor: return "xor";
    case Op::kShiftLeft: return "shl";
    case Op::kShiftRight: return "lshr";
    case Op::kShiftRightSigned: return "ashr";
    case Op::kEqual: return is_float ? "fcmp oeq" : "icmp eq";
    case Op::kLess: return is_float ? "fcmp olt" : "icmp slt";
    case Op::kLessOrEqual: return is_float ? "fcmp ole" : "icmp sle";
    default: return "icmp ult";
  }
}

}  // namespace

std::string LlvmIrBuilder::make_type(std::string_view scalar, bool is_vector) const {
  return is_vector ? format_text("<{} x {}>", lane_count_, scalar) : std::string(scalar);
}

std::string LlvmIrBuilder::make_literal(std::string_view type, std::string_view value, bool is_vector) const {
  if (!is_vector) return std::string(value);
  const std::string lane = format_text("{} {}", type, value);
  std::string vector = '<' + lane;
  for (int k = 1; k < lane_count_; ++k) (vector += ',') += lane;
  return vector + '>';
}

std::string LlvmIrBuilder::get_type_name(Type type, bool is_vector) const {
  return make_type(type == Type::kBool ? "i1" : type == Type::kInt ? "i32" : "float", is_vector);
}

std::string LlvmIrBuilder::format_operand(const LlvmOperand& operand) const {
  return get_type_name(operand.type, operand.is_vector) + ' ' + operand.name;
}

LlvmOperand LlvmIrBuilder::make_constant(const Value& value, bool is_vector) const {
  if (value.bits == 0) return {"zeroinitializer", value.type, is_vector};
  const std::string number = value.type == Type::kFloat ? format_float_bits(value.bits) : std::to_string(value.bits);
  return {make_literal(get_type_name(value.type, false), number, is_vector), value.type, is_vector};
}

void LlvmIrBuilder::emit_line(std::string_view statement) { (text += statement) += '\n'; }

void LlvmIrBuilder::emit_label(std::string_view name) {
  current_block = name;
  emit_line(current_block + ':');
}

std::string LlvmIrBuilder::emit_value(std::string_view expression) {
  std::string name = format_text("%{}{}", prefix_, value_count_++);
  emit_line(format_text("{} = {}", name, expression));
  return name;
}

std::string LlvmIrBuilder::emit_intrinsic(std::string_view result_type, std::string_view name,
                                          const std::vector<Argument>& arguments) {
  std::string types, values;
  for (const auto& [type, value] : arguments) {
    types += format_text("{}{}", types.empty() ? "" : ", ", type);
    values += format_text("{}{} {}", values.empty() ? "" : ", ", type, value);
  }
  declarations_.insert(format_text("declare {} @llvm.{}({})", result_type, name, types));
  const std::string expression = format_text("call {} @llvm.{}({})", result_type, name, values);
  if (result_type != "void") return emit_value(expression);
  emit_line(expression);
  return {};
}

LlvmOperand LlvmIrBuilder::emit_broadcast(const LlvmOperand& operand) {
  if (operand.is_vector) return operand;
  const std::string vector = get_type_name(operand.type, true);
  const std::string first =
      emit_value(format_text("insertelement {} poison, {}, i32 0", vector, format_operand(operand)));
  return emit_value(
      operand.type, true,
      format_text("shufflevector {0} {1}, {0} poison, <{2} x i32> zeroinitializer", vector, first, lane_count_));
}

std::string LlvmIrBuilder::emit_mask_bits(const LlvmOperand& mask) {
  return emit_value(format_text("bitcast {} to i{}", format_operand(mask), lane_count_));
}

LlvmOperand LlvmIrBuilder::emit_unary_intrinsic(std::string_view function, const LlvmOperand& operand, bool with_flag) {
  const std::string type = get_type_name(operand.type, operand.is_vector);
  std::vector<Argument> arguments = {{type, operand.name}};
  if (with_flag) arguments.emplace_back("i1", "false");
  const std::string name = format_text("{}.{}{}32", function, operand.is_vector ? format_text("v{}", lane_count_) : "",
                                       operand.type == Type::kFloat ? 'f' : 'i');
  return {emit_intrinsic(type, name, arguments), operand.type, operand.is_vector};
}

LlvmOperand LlvmIrBuilder::reduce_angle(const LlvmOperand& radians, const LlvmOperand& phase) {
  const bool is_vector = radians.is_vector;
  const std::string type = make_type("double", is_vector);
  const auto extend = [&](const LlvmOperand& operand) {
    return emit_value(format_text("fpext {} to {}", format_operand(operand), type));
  };
  const auto make_double = [&](double value) { return make_literal("double", format_hex_double(value), is_vector); };
  const auto emit_binary = [&](std::string_view name, const std::string& a, const std::string& b) {
    return emit_value(format_text("{} {} {}, {}", name, type, a, b));
  };
  const auto emit_call = [&](std::string_view name, const std::string& a) {
    return emit_intrinsic(type, format_text("{}.{}f64", name, is_vector ? format_text("v{}", lane_count_) : ""),
                          {{type, a}});
  };
  const std::string unshifted = emit_binary("fmul", extend(radians), make_double(kTurnsPerRadian));
  const std::string turns = emit_binary("fsub", unshifted, extend(phase));
  const std::string from_peak = emit_call("fabs", emit_binary("fsub", turns, emit_call("nearbyint", turns)));
  const std::string reduced = emit_binary("fsub", make_double(0.25), from_peak);
  return emit_value(Type::kFloat, is_vector,
                    format_text("fptrunc {} {} to {}", type, reduced, get_type_name(Type::kFloat, is_vector)));
}

LlvmOperand LlvmIrBuilder::emit_operation(Op op, Type type, const std::vector<LlvmOperand>& operands,
                                          bool last_is_constant) {
  const LlvmOperand &a = operands.front(), &b = operands.back();
  const bool is_vector = a.is_vector;
  const auto convert = [&](std::string_view cast, const std::string& operand) {
    return emit_value(type, is_vector, format_text("{} {} to {}", cast, operand, get_type_name(type, is_vector)));
  };
  // Extends both operands to a wider type, and returns the typed result.
  const auto emit_widened = [&](std::string_view cast, std::string_view scalar, std::string_view name) {
    const std::string wide_type = make_type(scalar, is_vector);
    const std::string x = emit_value(format_text("{} {} to {}", cast, format_operand(a), wide_type));
    const std::string y = emit_value(format_text("{} {} to {}", cast, format_operand(b), wide_type));
    return wide_type + ' ' + emit_value(format_text("{} {} {}, {}", name, wide_type, x, y));
  };
  switch (op) {
    case Op::kSelect:
      return emit_value(
          type, is_vector,
          format_text("select {}, {}, {}", format_operand(a), format_operand(operands[1]), format_operand(b)));
    case Op::kBitcast: return convert("bitcast", format_operand(a));
    case Op::kFromInt: return convert("sitofp", format_operand(a));
    case Op::kFromUint: return convert("uitofp", format_operand(a));
    case Op::kToInt: return convert("fptosi", format_operand(a));
    case Op::kSqrt: return emit_unary_intrinsic("sqrt", a);
    case Op::kFloor: return emit_unary_intrinsic("floor", a);
    case Op::kRound: return emit_unary_intrinsic("nearbyint", a);
    case Op::kCountBits: return emit_unary_intrinsic("ctpop", a);
    case Op::kLeadingZeros: return emit_unary_intrinsic("ctlz", a, true);
    case Op::kReverseBits: return emit_unary_intrinsic("bitreverse", a);
    case Op::kReduceAngle: return reduce_angle(a, b);
    case Op::kMultiplyHigh: {
      const std::string high = emit_value(
          format_text("lshr {}, {}", emit_widened("zext", "i64", "mul"), make_literal("i64", "32", is_vector)));
      return convert("trunc", make_type("i64", is_vector) + ' ' + high);
    }
    case Op::kDivide:
      // CPUs have no vector integer division, and the quotient in double truncates to the exact result.
      if (type == Type::kInt && is_vector && !last_is_constant) {
        return convert("fptoui", emit_widened("uitofp", "double", "fdiv"));
      }
      [[fallthrough]];
    default:
      return emit_value(
          type, is_vector,
          format_text("{} {}, {}", get_binary_opcode(op, a.type == Type::kFloat), format_operand(a), b.name));
  }
}

}  // namespace texkiln::glsl
