// Variables, and pointers into them. Every index is clamped to its array.
#pragma once

#include <set>

#include "spirv/region_builder.h"

namespace texkiln::glsl {

/// The result of a SPIR-V instruction: a value, or a pointer with one index in `scalars` for each of `levels`.
struct SpirvValue {
  struct IndexLevel {
    std::uint32_t stride, count;
  };
  Values scalars;
  Id variable = 0;
  std::uint32_t offset = 0;
  std::vector<IndexLevel> levels;
};

/// Thrown when `variable` cannot stay in registers, to restart translation with it in memory.
struct SpillRequest {
  Id variable;
};

class VariableStorage {
 public:
  VariableStorage(Program& program, RegionBuilder& builder, const std::set<Id>& spilled)
      : program_(program), builder_(builder), spilled_(spilled) {}

  /// Functions do not recurse, so this replaces the variable of an earlier call.
  void declare_variable(Id variable, const Values& initial);
  /// Returns the index of its first word.
  std::uint32_t declare_uniform(Id variable, const Values& initial);
  /// Any later use of `variable` throws `error`.
  void declare_unsupported(Id variable, TranslationError error) { variables_[variable] = {.error = std::move(error)}; }

  /// Throws the TranslationError of an unsupported variable.
  void check_supported(Id variable) const { find_variable(variable); }
  /// `zeros` is a zero value of the pointee type.
  Values load_value(const SpirvValue& pointer, Values zeros);
  void store_value(const SpirvValue& pointer, const Values& values);
  /// Appends the indices of the variable's registers, if it has any.
  void collect_registers(Id variable, std::vector<std::uint32_t>& registers) const;

  std::vector<std::uint32_t> words;    // Uniforms and constant tables.
  std::set<std::uint32_t> words_read;  // Of uniforms.
  /// For each variable that is listed in advance, whether a store may reach each scalar.
  std::unordered_map<Id, std::vector<bool>> stored_scalars;

 private:
  struct Variable {
    enum Kind : std::uint8_t { kRegisters, kMemory, kWords } kind = kRegisters;
    std::uint32_t first = 0;  // A register, array or word index, depending on `kind`.
    std::uint32_t size = 0;
    std::optional<TranslationError> error;
  };
  struct Address {
    Value offset;
    std::vector<std::uint32_t> candidates;
  };

  const Variable& find_variable(Id variable) const;
  std::size_t get_select_limit() const;
  Address compute_address(const SpirvValue& pointer);
  /// Loads or stores scalar `component` of the value at `address`.
  Value emit_access(Op op, Values operands, const Variable& variable, const Address& address, std::uint32_t component);
  Values read_words(Value first, Values zeros);
  std::optional<std::uint32_t> get_constant_table(const Variable& variable);

  Program& program_;
  RegionBuilder& builder_;
  const std::set<Id>& spilled_;
  std::unordered_map<Id, Variable> variables_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> tables_;
  std::uint32_t memory_scalars_ = 0;
};

}  // namespace texkiln::glsl
