#include "ir/program.h"

namespace texkiln::glsl {
namespace {

std::uint64_t hash_instruction(const Instruction& instruction) {
  std::uint64_t state = 0;
  const auto combine = [&](std::uint32_t bits, Type type, std::uint64_t tag) {
    state = (state ^ state >> 29 ^ (tag << 34 | static_cast<std::uint64_t>(type) << 32 | bits)) * 0x9E3779B97F4A7C15;
  };
  combine(instruction.immediate, instruction.type, static_cast<std::uint64_t>(instruction.op));
  for (const Value& operand : instruction.operands) combine(operand.bits, operand.type, operand.is_constant() ? 1 : 2);
  return state;
}

}  // namespace

Value Program::add_instruction(Op op, Type type, Values operands, std::uint32_t immediate) {
  Instruction instruction = {op, type, immediate, std::move(operands), current_region_};
  const auto index = static_cast<std::uint32_t>(instructions.size());
  if (op < Op::kLoad) {
    const auto [entry, is_new] = value_numbers_.try_emplace(hash_instruction(instruction), index);
    if (!is_new && entry->second < index) {
      const Instruction& existing = instructions[entry->second];
      if (regions[existing.region].is_open && existing.op == op && existing.type == type &&
          existing.immediate == immediate && existing.operands == instruction.operands) {
        return {type, entry->second, this};
      }
    }
    entry->second = index;
  }
  instructions.push_back(std::move(instruction));
  return {type, index, this};
}

std::uint32_t Program::begin_region(bool is_loop, const Value& condition) {
  regions.push_back({current_region_, is_loop, condition, {}, static_cast<std::uint32_t>(instructions.size())});
  current_region_ = regions.size() - 1;
  add_instruction(Op::kBegin, Type::kInt, {}, current_region_);
  return current_region_;
}

void Program::end_region() {
  add_instruction(Op::kEnd, Type::kInt, {}, current_region_);
  regions[current_region_].is_open = false;
  current_region_ = regions[current_region_].parent;
}

Value Program::add_live_out(std::uint32_t region, const Value& value) {
  return value.is_constant() || value.bits < regions[region].first_instruction
             ? value
             : add_instruction(Op::kLiveOut, value.type, {value}, region);
}

// Entries of value_numbers_ may become stale, which is safe since add_instruction() verifies each match.
void Program::roll_back(Checkpoint checkpoint) {
  instructions.resize(checkpoint.instruction_count);
  regions.resize(checkpoint.region_count);
}

}  // namespace texkiln::glsl
