#pragma once

#include <functional>
#include <map>

#include "ir/analysis.h"

namespace texkiln::glsl {

/// Defers instructions until their first use, then emits the longest operand chain first, to reduce register pressure.
class InstructionScheduler {
 public:
  using EmitCallback = std::function<void(std::uint32_t index, int point)>;
  InstructionScheduler(const Program& program, EmitCallback emit) : program_(program), emit_(std::move(emit)) {}

  void defer_instruction(std::uint32_t index, PointMask points);
  /// Does nothing unless instruction `index` is pending at `point`.
  void emit_instruction(std::uint32_t index, int point);
  void emit_all();

 private:
  struct PendingInstruction {
    PointMask points;  // Not emitted yet.
    int height;
  };
  int get_height(const Value& value) const;

  const Program& program_;
  EmitCallback emit_;
  std::map<std::uint32_t, PendingInstruction> pending_;
};

}  // namespace texkiln::glsl
