#include "jit/instruction_scheduler.h"

#include <algorithm>

#include "texkiln/tile.h"

namespace texkiln::glsl {

int InstructionScheduler::get_height(const Value& value) const {
  const auto entry = value.is_constant() ? pending_.end() : pending_.find(value.bits);
  return entry == pending_.end() ? 0 : entry->second.height;
}

void InstructionScheduler::defer_instruction(std::uint32_t index, PointMask points) {
  constexpr std::size_t kMaxPending = 1024;  // Bounds the recursion in emit_instruction().
  int height = 0;
  for (const Value& operand : program_.instructions[index].operands) height = std::max(height, get_height(operand));
  pending_[index] = {points, height + 1};
  if (pending_.size() > kMaxPending) emit_all();
}

void InstructionScheduler::emit_instruction(std::uint32_t index, int point) {
  const auto entry = pending_.find(index);
  if (entry == pending_.end() || (entry->second.points >> point & 1) == 0) return;
  entry->second.points &= ~(1 << point);
  Values operands = program_.instructions[index].operands;
  std::ranges::stable_sort(operands, std::greater(), [&](const Value& operand) { return get_height(operand); });
  for (const Value& operand : operands) {
    if (!operand.is_constant()) emit_instruction(operand.bits, point);
  }
  emit_(index, point);
}

void InstructionScheduler::emit_all() {
  std::for_each(pending_.rbegin(), pending_.rend(), [&](const auto& entry) {
    for_each_bit(entry.second.points, [&](int point) { emit_instruction(entry.first, point); });
  });
  pending_.clear();
}

}  // namespace texkiln::glsl
