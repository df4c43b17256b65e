#include "spirv/variable_storage.h"

#include "base/text.h"
#include "shader_limits.h"
#include "spirv/components.h"

namespace texkiln::glsl {
namespace {

/// Up to these element counts, selects are faster than a gather from a table, or than memory.
constexpr std::size_t kMaxSelectedConstants = 8, kMaxSelectedElements = 16;
/// Up to this element count, an unrolled memory access is faster than a gather.
constexpr std::size_t kMaxUnrolledElements = 32;

Value to_word(Value value) { return value.type == Type::kBool ? select(value, 1, 0) : bitcast_to_int(value); }

Value from_word(Value word, Type type) {
  return type == Type::kBool ? !is_equal(word, 0) : emit_arithmetic(Op::kBitcast, type, {word});
}

void check_scalar_count(std::size_t scalars) {
  if (scalars <= kMaxScalars) return;
  throw TranslationError{
      format_text("the arrays exceed the maximum of {} scalars. Use smaller ones, or a texture", kMaxScalars)};
}

}  // namespace

void VariableStorage::declare_variable(Id variable, const Values& initial) {
  const auto size = static_cast<std::uint32_t>(initial.size());
  if (!spilled_.contains(variable)) {
    variables_[variable] = {Variable::kRegisters, builder_.allocate_registers(initial), size};
    return;
  }
  const auto array_index = static_cast<std::uint32_t>(program_.array_sizes.size());
  const auto [entry, is_new] = variables_.try_emplace(variable, Variable{Variable::kMemory, array_index, size});
  if (is_new) {
    program_.array_sizes.push_back(size);
    check_scalar_count(memory_scalars_ += size);
  }
  program_.add_instruction(Op::kClear, Type::kInt, {}, entry->second.first);
  for (std::uint32_t k = 0; k < size; ++k) {
    if (to_word(initial[k]) != 0) store_value({{}, variable, k}, {initial[k]});
  }
}

std::uint32_t VariableStorage::declare_uniform(Id variable, const Values& initial) {
  const auto first = static_cast<std::uint32_t>(words.size());
  check_scalar_count(first + initial.size());
  for (const Value& value : initial) words.push_back(value.bits);
  variables_[variable] = {Variable::kWords, first};
  return first;
}

const VariableStorage::Variable& VariableStorage::find_variable(Id variable) const {
  const auto entry = variables_.find(variable);
  if (entry == variables_.end()) throw_unsupported("a pointer that is chosen at run time");
  if (entry->second.error) throw TranslationError(*entry->second.error);
  return entry->second;
}

VariableStorage::Address VariableStorage::compute_address(const SpirvValue& pointer) {
  Address address = {pointer.offset, {pointer.offset}};
  for (std::size_t k = 0; k < pointer.levels.size(); ++k) {
    const SpirvValue::IndexLevel level = pointer.levels[k];
    const Value index = clamp(pointer.scalars[k], 0, level.count - 1);
    address.offset = address.offset + index * level.stride;
    std::vector<std::uint32_t> candidates;
    for (const std::uint32_t base : address.candidates) {
      for (std::uint32_t n = 0; n < (index.is_constant() ? 1 : level.count); ++n) {
        candidates.push_back(base + level.stride * (index.is_constant() ? index.bits : n));
      }
    }
    address.candidates = std::move(candidates);
  }
  builder_.count_steps(address.candidates.size());
  return address;
}

// In a loop the index is often uniform, and then memory is much faster.
std::size_t VariableStorage::get_select_limit() const {
  return builder_.is_in_loop() ? kMaxSelectedElements : kMaxUnrolledElements;
}

Value VariableStorage::emit_access(Op op, Values operands, const Variable& variable, const Address& address,
                                   std::uint32_t component) {
  if (address.candidates.size() <= kMaxUnrolledElements) {
    for (const std::uint32_t candidate : address.candidates) operands.emplace_back(candidate + component);
  }
  return program_.add_instruction(op, Type::kInt, std::move(operands), variable.first);
}

Values VariableStorage::read_words(Value first, Values zeros) {
  for (std::uint32_t k = 0; k < zeros.size(); ++k) {
    zeros[k] = from_word(program_.add_instruction(Op::kLoadWord, Type::kInt, {first + k}), zeros[k].type);
  }
  return zeros;
}

std::optional<std::uint32_t> VariableStorage::get_constant_table(const Variable& variable) {
  builder_.count_steps(variable.size);
  std::vector<std::uint32_t> content;
  for (const Value& value : std::span(builder_.registers).subspan(variable.first, variable.size)) {
    if (!value.is_constant()) return std::nullopt;
    content.push_back(value.bits);
  }
  const auto [entry, is_new] = tables_.try_emplace(content, words.size());
  if (is_new) words.insert(words.end(), content.begin(), content.end());
  check_scalar_count(words.size());
  return entry->second;
}

Values VariableStorage::load_value(const SpirvValue& pointer, Values zeros) {
  const Variable& variable = find_variable(pointer.variable);
  const Address address = compute_address(pointer);
  if (variable.kind == Variable::kWords) {
    for (const std::uint32_t candidate : address.candidates) {
      builder_.count_steps(zeros.size());
      for (std::uint32_t k = 0; k < zeros.size(); ++k) words_read.insert(variable.first + candidate + k);
    }
    return read_words(address.offset + variable.first, std::move(zeros));
  }
  if (variable.kind == Variable::kMemory) {
    for (std::uint32_t k = 0; k < zeros.size(); ++k) {
      zeros[k] = from_word(emit_access(Op::kLoad, {address.offset + k}, variable, address, k), zeros[k].type);
    }
    return zeros;
  }
  if (address.candidates.size() > kMaxSelectedConstants) {
    if (const auto table = get_constant_table(variable)) return read_words(address.offset + *table, std::move(zeros));
  }
  if (address.candidates.size() > get_select_limit()) throw SpillRequest{pointer.variable};
  Values values = slice_values(builder_.registers, variable.first + address.candidates[0], zeros.size());
  for (const std::uint32_t candidate : std::span(address.candidates).subspan(1)) {
    values = map_components(select, Values{is_equal(address.offset, candidate)},
                            slice_values(builder_.registers, variable.first + candidate, zeros.size()), values);
  }
  return values;
}

void VariableStorage::store_value(const SpirvValue& pointer, const Values& values) {
  const Variable& variable = find_variable(pointer.variable);
  if (variable.kind == Variable::kWords) throw_unsupported("writing to a uniform");
  const Address address = compute_address(pointer);
  if (const auto stored = stored_scalars.find(pointer.variable); stored != stored_scalars.end()) {
    for (const std::uint32_t candidate : address.candidates)
      std::fill_n(stored->second.begin() + candidate, values.size(), true);
  }
  if (variable.kind == Variable::kMemory) {
    for (std::uint32_t k = 0; k < values.size(); ++k) {
      emit_access(Op::kStore, {address.offset + k, to_word(values[k])}, variable, address, k);
    }
    return;
  }
  if (address.candidates.size() > get_select_limit()) throw SpillRequest{pointer.variable};
  for (const std::uint32_t candidate : address.candidates) {
    const Value is_selected = address.candidates.size() == 1 ? true : is_equal(address.offset, candidate);
    Value* target = &builder_.registers[variable.first + candidate];
    for (const Value& value : values) *target = select(is_selected, value, *target), ++target;
  }
}

void VariableStorage::collect_registers(Id variable, std::vector<std::uint32_t>& registers) const {
  const auto entry = variables_.find(variable);
  if (entry == variables_.end() || entry->second.kind != Variable::kRegisters) return;
  for (std::uint32_t k = 0; k < entry->second.size; ++k) registers.push_back(entry->second.first + k);
}

}  // namespace texkiln::glsl
