// Builds textual LLVM IR, which keeps LLVM's C++ headers and their version differences out of the build.
#pragma once

#include <set>
#include <string>

#include "ir/program.h"

namespace texkiln::glsl {

/// An operand: one scalar, or a vector.
struct LlvmOperand {
  std::string name;
  Type type = Type::kInt;
  bool is_vector = false;
};

/// Builds one section of a function's body.
class LlvmIrBuilder {
 public:
  /// `prefix` makes its value names distinct from those of other sections. `declarations` collects the intrinsics
  /// called.
  LlvmIrBuilder(std::string_view prefix, int lane_count, std::set<std::string>& declarations)
      : prefix_(prefix), lane_count_(lane_count), declarations_(declarations) {}

  std::string make_type(std::string_view scalar, bool is_vector) const;
  std::string get_type_name(Type type, bool is_vector) const;
  /// Returns the operand prefixed with its type.
  std::string format_operand(const LlvmOperand& operand) const;
  LlvmOperand make_constant(const Value& value, bool is_vector) const;

  void emit_line(std::string_view statement);
  void emit_label(std::string_view name);
  /// Assigns `expression` to a new SSA value, and returns its name.
  std::string emit_value(std::string_view expression);
  LlvmOperand emit_value(Type type, bool is_vector, std::string_view expression) {
    return {emit_value(expression), type, is_vector};
  }
  using Argument = std::pair<std::string, std::string>;  // A type and a value.
  std::string emit_intrinsic(std::string_view result_type, std::string_view name,
                             const std::vector<Argument>& arguments);

  LlvmOperand emit_broadcast(const LlvmOperand& operand);
  /// `operands` must be all vectors or all scalars.
  LlvmOperand emit_operation(Op op, Type type, const std::vector<LlvmOperand>& operands, bool last_is_constant = false);
  /// Returns an integer with one bit per lane of `mask`.
  std::string emit_mask_bits(const LlvmOperand& mask);

  std::string text;
  std::string current_block;  // The last label.

 private:
  std::string make_literal(std::string_view type, std::string_view value, bool is_vector) const;
  LlvmOperand emit_unary_intrinsic(std::string_view function, const LlvmOperand& operand, bool with_flag = false);
  LlvmOperand reduce_angle(const LlvmOperand& radians, const LlvmOperand& phase);

  std::string prefix_;
  int lane_count_;
  std::set<std::string>& declarations_;
  int value_count_ = 0;
};

}  // namespace texkiln::glsl
