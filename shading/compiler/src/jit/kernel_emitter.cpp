// Uniform values stay scalar, and invariant values are hoisted out of the loop over blocks. Masks only control which
// regions are skipped, when loops exit, and which lanes store and read textures.
#include "jit/kernel_emitter.h"

#include "base/text.h"
#include "jit/cost_model.h"
#include "jit/instruction_scheduler.h"
#include "jit/kernel_memory.h"
#include "shader_limits.h"

namespace texkiln::glsl {
namespace {

using PointOperands = std::array<LlvmOperand, kPointCount>;

class KernelEmitter {
 public:
  KernelEmitter(const Translation& translation, int block_count, DerivativeRule derivatives)
      : translation_(translation),
        program_(translation.program),
        analysis_(translation.analysis),
        block_count_(block_count),
        lane_count_(block_count * kBlockTexels),
        derivatives_(derivatives) {}

  std::string emit_function() {
    // Its alignment makes LLVM align the stack. Otherwise each spilled vector straddles two cache lines.
    preheader_.emit_line("%passes = alloca i32, align 64");
    body_.emit_label("block");
    body_.emit_line("%index = phi i64 [0, %entry], [%next_index, %next_block]");
    body_.emit_line("%lane0 = shl i64 %index, 4");
    body_.emit_line("%lanes_at = getelementptr i16, ptr %lanes, i64 %index");
    body_.emit_line(format_text("%in_use = load i{}, ptr %lanes_at, align 2", lane_count_));
    body_.emit_line(format_text("%is_empty = icmp eq i{} %in_use, 0", lane_count_));
    body_.emit_line("br i1 %is_empty, label %next_block, label %start");
    body_.emit_label("start");
    if (block_count_ == 2) {
      body_.emit_line(format_text("%has_second = icmp ugt i32 %in_use, {}", kAllLanes));
      body_.emit_line(format_text("%second_step = select i1 %has_second, i64 {}, i64 0", kBlockTexels));
      body_.emit_line("%lane1 = add i64 %lane0, %second_step");
    }
    body_.emit_line(format_text("store i32 {}, ptr %passes", kMaxLoopIterations));
    active_mask_ = body_.emit_value(Type::kBool, true, format_text("bitcast i{0} %in_use to <{0} x i1>", lane_count_));
    scopes_.push_back({{active_mask_, active_mask_, active_mask_}});
    for (std::uint32_t k = 0; k < program_.instructions.size(); ++k) emit_instruction(k);
    emit_outputs();
    body_.emit_line("br label %next_block");
    body_.emit_label("next_block");
    body_.emit_line(format_text("%next_index = add i64 %index, {}", block_count_));
    body_.emit_line("%is_done = icmp eq i64 %next_index, %blocks");
    body_.emit_line("br i1 %is_done, label %done, label %block");
    body_.emit_label("done");
    body_.emit_line("ret i32 0");

    std::string text = format_text(
        "define i32 @{}(ptr %streams, ptr %outputs, ptr %words, ptr %textures, ptr %read, ptr %lanes, "
        "ptr noalias align 64 %scratch, i64 %blocks) nounwind \"min-legal-vector-width\"=\"512\" "
        "\"probe-stack\"=\"inline-asm\" {{\nentry:\n{}br label %block\n{}}}\n",
        kKernelName, preheader_.text, body_.text);
    for (const std::string& declaration : declarations_) text += declaration + '\n';
    return text;
  }

 private:
  struct Scope {
    PointOperands masks;
    PointOperands loop_masks;  // In a loop: the lanes that have not exited.
    std::string predecessor;   // The basic block that it was entered from.
  };

  bool is_varying(const Value& value) const { return analysis_.get_uniformity(value) == Uniformity::kVarying; }

  /// Calls `visit` for each point at which instruction `index` has a distinct value.
  template <typename Visit>
  void for_each_live_point(std::uint32_t index, const Visit& visit) const {
    for_each_bit(analysis_.uniformity[index] == Uniformity::kVarying ? analysis_.live_points[index] : 1, visit);
  }

  LlvmOperand get_operand(const Value& value, int point, bool is_vector) {
    if (value.is_constant()) return body_.make_constant(value, is_vector);
    if (is_varying(value)) scheduler_.emit_instruction(value.bits, point);
    PointOperands& operands = operands_[value.bits];
    if (is_varying(value)) return operands[point];
    if (!is_vector) return operands[kCenter];
    if (analysis_.get_uniformity(value) != Uniformity::kInvariant) return body_.emit_broadcast(operands[kCenter]);
    LlvmOperand& broadcast = operands[kRight];  // A scalar does not otherwise use this element.
    if (broadcast.name.empty()) broadcast = preheader_.emit_broadcast(operands[kCenter]);
    return broadcast;
  }

  LlvmOperand emit_and(const LlvmOperand& a, const LlvmOperand& b) {
    return body_.emit_operation(Op::kAnd, Type::kBool, {a, b});
  }
  LlvmOperand emit_or(const LlvmOperand& a, const LlvmOperand& b) {
    return body_.emit_operation(Op::kOr, Type::kBool, {a, b});
  }

  std::string emit_any_active(const PointOperands& masks, PointMask points) {
    LlvmOperand combined = masks[kCenter];
    for_each_bit(points & ~1, [&](int point) { combined = emit_or(combined, masks[point]); });
    return body_.emit_value(format_text("icmp ne i{} {}, 0", lane_count_, body_.emit_mask_bits(combined)));
  }

  void emit_outputs() {
    for (std::size_t output = 0; output < translation_.interface.outputs.size(); ++output) {
      for (int k = 0; k < translation_.interface.outputs[output].type.row_count; ++k) {
        memory_.store_output(get_operand(program_.outputs[4 * output + k], kCenter, true), 4 * output + k);
      }
    }
    const std::string discarded =
        body_.emit_mask_bits(emit_and(active_mask_, get_operand(program_.discarded, kCenter, true)));
    const std::string surviving = body_.emit_value(format_text("xor i{} %in_use, {}", lane_count_, discarded));
    body_.emit_line(format_text("store i{} {}, ptr %lanes_at, align 2", lane_count_, surviving));
  }

  void emit_instruction(std::uint32_t index) {
    const Instruction& instruction = program_.instructions[index];
    if (instruction.op == Op::kBegin || instruction.op == Op::kEnd) {
      const std::uint32_t region = instruction.immediate;
      const bool is_loop = program_.regions[region].is_loop;
      if (!needs_branch(translation_, region)) return;
      scheduler_.emit_all();
      if (instruction.op == Op::kBegin) return is_loop ? begin_loop(region) : begin_guard(region);
      is_loop ? end_loop(region) : end_guard(region);
      return scopes_.pop_back();
    }
    // Regions emit their own phis and live-outs, and texture reads their channels.
    const bool is_invariant = analysis_.uniformity[index] == Uniformity::kInvariant;
    const bool is_live_out = instruction.op == Op::kLiveOut;
    if (analysis_.live_points[index] == 0 || instruction.op == Op::kPhi ||
        (is_live_out && !is_invariant && needs_branch(translation_, instruction.immediate)))
      return;
    if (analysis_.uniformity[index] == Uniformity::kVarying) {
      if (is_arithmetic(instruction.op) || is_live_out || instruction.op == Op::kInput ||
          instruction.op == Op::kDerivative || instruction.op == Op::kChannel)
        return scheduler_.defer_instruction(index, analysis_.live_points[index]);
      scheduler_.emit_all();
    }
    LlvmIrBuilder& builder = is_invariant ? preheader_ : body_;
    for_each_live_point(index, [&](int point) { emit_at_point(index, point, builder); });
  }

  void emit_at_point(std::uint32_t index, int point, LlvmIrBuilder& builder) {
    const LlvmOperand result = lower_instruction(index, point, builder);
    operands_[index][point] = result;
  }

  /// Negates `step` in the lanes whose neighbour at `point` is the previous texel.
  LlvmOperand orient_step(const LlvmOperand& step, std::uint32_t point, LlvmIrBuilder& builder) const {
    if (derivatives_ == DerivativeRule::kForward) return step;
    std::string signs;
    for (int lane = 0; lane < lane_count_; ++lane) {
      const bool is_second = (lane & (point == kRight ? 1 : kBlockSide)) != 0;
      signs += format_text("{}float {}1.0", lane == 0 ? '<' : ',', is_second ? "-" : "");
    }
    return builder.emit_operation(Op::kMultiply, Type::kFloat, {step, {signs + '>', Type::kFloat, true}});
  }

  LlvmOperand lower_instruction(std::uint32_t index, int point, LlvmIrBuilder& builder) {
    const Instruction& instruction = program_.instructions[index];
    const Values& operands = instruction.operands;
    const bool is_vector = analysis_.uniformity[index] == Uniformity::kVarying;
    const auto get_at_point = [this, point](const Value& value, bool as_vector) {
      return get_operand(value, point, as_vector);
    };
    switch (instruction.op) {
      case Op::kInput: {
        LlvmOperand center = memory_.load_stream(instruction.type, instruction.immediate);
        if (point == kCenter || instruction.type != Type::kFloat || instruction.immediate % kPointCount != 0)
          return center;
        const LlvmOperand derivative = memory_.load_stream(Type::kFloat, instruction.immediate + point);
        return builder.emit_operation(Op::kAdd, Type::kFloat, {center, orient_step(derivative, point, builder)});
      }
      case Op::kLoadWord: {
        const std::string address = builder.emit_value(
            "getelementptr i32, ptr %words, " + body_.format_operand(get_operand(operands[0], point, is_vector)));
        return is_vector ? memory_.emit_gather(address)
                         : builder.emit_value(Type::kInt, false, "load i32, ptr " + address);
      }
      case Op::kDerivative:
        if (!is_vector) return body_.make_constant(0.0F, false);
        return orient_step(builder.emit_operation(Op::kSubtract, Type::kFloat,
                                                  {get_operand(operands[0], instruction.immediate, true),
                                                   get_operand(operands[0], kCenter, true)}),
                           instruction.immediate, builder);
      case Op::kSample:
        channels_[index][point] = memory_.emit_sample(index, scopes_.back().masks[point], get_at_point);
        return {};
      case Op::kChannel: return channels_.at(operands[0].bits)[point][instruction.immediate];
      case Op::kLiveOut: return get_operand(operands[0], point, is_vector);
      case Op::kLoad:
      case Op::kStore:
      case Op::kClear: return memory_.emit_array_access(instruction, point, scopes_.back().masks[point], get_at_point);
      default: break;
    }
    std::vector<LlvmOperand> arguments;
    for (const Value& operand : operands) arguments.push_back(get_operand(operand, point, is_vector));
    return builder.emit_operation(instruction.op, instruction.type, arguments, operands.back().is_constant());
  }

  /// Completes `region_masks`, which are valid only at the points where the region's condition is evaluated.
  PointOperands compute_region_masks(const Analysis::RegionInfo& info, PointOperands region_masks) {
    for (const int point : {kRight, kDown}) {
      if ((info.live_points >> point & 1) == 0) {
        region_masks[point] = region_masks[kCenter];
      } else if (info.has_derivative) {
        region_masks[point] = emit_or(region_masks[point], region_masks[kCenter]);
      }
    }
    return region_masks;
  }

  PointOperands restrict_masks(PointOperands masks, const Value& condition, PointMask points) {
    if (!is_varying(condition)) return masks;
    for_each_bit(points,
                 [&](int point) { masks[point] = emit_and(masks[point], get_operand(condition, point, true)); });
    return masks;
  }

  void begin_guard(std::uint32_t region) {
    const Analysis::RegionInfo& info = analysis_.regions[region];
    const Value& condition = program_.regions[region].condition;
    scopes_.push_back({scopes_.back().masks});
    const PointOperands region_masks = restrict_masks(scopes_.back().masks, condition, info.live_points);
    const std::string is_taken = is_varying(condition) ? emit_any_active(region_masks, info.live_points)
                                                       : get_operand(condition, kCenter, false).name;
    body_.emit_line(format_text("br i1 {0}, label %within{1}, label %after{1}", is_taken, region));
    scopes_.back().predecessor = body_.current_block;
    body_.emit_label(format_text("within{}", region));
    scopes_.back().masks = compute_region_masks(info, region_masks);
  }

  void end_guard(std::uint32_t region) {
    const std::string predecessor = scopes_.back().predecessor, last_block = body_.current_block;
    body_.emit_line(format_text("br label %after{}", region));
    body_.emit_label(format_text("after{}", region));
    for (const std::uint32_t live_out : analysis_.regions[region].outs) {
      for_each_live_point(live_out, [&](int point) {
        const LlvmOperand inner = operands_[program_.instructions[live_out].operands[0].bits][point];
        operands_[live_out][point] = inner;
        operands_[live_out][point].name = body_.emit_value(format_text("phi {} [{}, %{}], [zeroinitializer, %{}]",
                                                                       body_.get_type_name(inner.type, inner.is_vector),
                                                                       inner.name, last_block, predecessor));
      });
    }
  }

  /// Emits the phi of a loop-carried value. `key` names its back-edge value for emit_backedge_value().
  LlvmOperand emit_loop_phi(std::uint32_t region, std::string_view key, const LlvmOperand& initial) {
    return body_.emit_value(
        initial.type, initial.is_vector,
        format_text("phi {} [{}, %{}], [%{}, %again{}]", body_.get_type_name(initial.type, initial.is_vector),
                    initial.name, scopes_.back().predecessor, key, region));
  }

  void emit_backedge_value(std::string_view key, const LlvmOperand& next) {
    body_.emit_line(format_text("%{} = bitcast {} to {}", key, body_.format_operand(next),
                                body_.get_type_name(next.type, next.is_vector)));
  }

  static std::string make_backedge_name(char kind, std::uint32_t index, int point) {
    return format_text("next.{}{}.{}", kind, index, point);
  }

  void begin_loop(std::uint32_t region) {
    const Analysis::RegionInfo& info = analysis_.regions[region];
    const bool diverges = is_varying(program_.regions[region].condition);
    for (const std::uint32_t phi : info.phis) {
      for_each_live_point(phi, [&](int point) {
        const LlvmOperand initial = get_operand(program_.instructions[phi].operands[0], point,
                                                analysis_.uniformity[phi] == Uniformity::kVarying);
        operands_[phi][point] = initial;
      });
    }
    scopes_.push_back({scopes_.back().masks, scopes_.back().masks, body_.current_block});
    body_.emit_line(format_text("br label %within{}", region));
    body_.emit_label(format_text("within{}", region));
    for (const std::uint32_t phi : info.phis) {
      for_each_live_point(phi, [&](int k) {
        operands_[phi][k] = emit_loop_phi(region, make_backedge_name('v', phi, k), operands_[phi][k]);
      });
    }
    if (!diverges) return;
    for (const std::uint32_t live_out : info.outs) {
      const LlvmOperand zero = body_.make_constant(Value(program_.instructions[live_out].type, 0), true);
      for_each_live_point(live_out, [&](int k) {
        operands_[live_out][k] = emit_loop_phi(region, make_backedge_name('v', live_out, k), zero);
      });
    }
    PointOperands& loop_masks = scopes_.back().loop_masks;
    for_each_bit(info.live_points, [&](int k) {
      loop_masks[k] = emit_loop_phi(region, make_backedge_name('m', region, k), loop_masks[k]);
    });
    scopes_.back().masks = compute_region_masks(info, loop_masks);
  }

  void end_loop(std::uint32_t region) {
    const Analysis::RegionInfo& info = analysis_.regions[region];
    const Value& condition = program_.regions[region].condition;
    const bool diverges = is_varying(condition);
    const PointOperands loop_masks = scopes_.back().loop_masks,
                        continuing = restrict_masks(loop_masks, condition, info.live_points);
    for (const std::uint32_t phi : info.phis) {
      for_each_live_point(phi, [&](int k) {
        emit_backedge_value(make_backedge_name('v', phi, k),
                            get_operand(program_.instructions[phi].operands[1], k, operands_[phi][k].is_vector));
      });
    }
    for (const std::uint32_t live_out : info.outs) {
      for_each_live_point(live_out, [&](int k) {
        LlvmOperand value = get_operand(program_.instructions[live_out].operands[0], k,
                                        analysis_.uniformity[live_out] == Uniformity::kVarying);
        if (diverges) {
          value = body_.emit_operation(Op::kSelect, value.type, {loop_masks[k], value, operands_[live_out][k]});
          emit_backedge_value(make_backedge_name('v', live_out, k), value);
        }
        operands_[live_out][k] = value;
      });
    }
    if (diverges)
      for_each_bit(info.live_points,
                   [&](int k) { emit_backedge_value(make_backedge_name('m', region, k), continuing[k]); });
    const std::string repeats =
        diverges ? emit_any_active(continuing, info.live_points) : get_operand(condition, kCenter, false).name;
    body_.emit_line(format_text("br i1 {0}, label %again{1}, label %after{1}", repeats, region));

    body_.emit_label(format_text("again{}", region));
    const std::string remaining =
        body_.emit_value(format_text("sub i32 {}, 1", body_.emit_value("load i32, ptr %passes")));
    body_.emit_line(format_text("store i32 {}, ptr %passes", remaining));
    const std::string is_exhausted = body_.emit_value(format_text("icmp eq i32 {}, 0", remaining));
    body_.emit_line(format_text("br i1 {0}, label %stuck{1}, label %within{1}", is_exhausted, region));
    body_.emit_label(format_text("stuck{}", region));
    body_.emit_line(format_text("ret i32 {}", region));
    body_.emit_label(format_text("after{}", region));
  }

  const Translation& translation_;
  const Program& program_;
  const Analysis& analysis_;
  int block_count_, lane_count_;  // Per kernel iteration.
  DerivativeRule derivatives_;
  std::set<std::string> declarations_;
  LlvmIrBuilder preheader_{"f", lane_count_, declarations_}, body_{"v", lane_count_, declarations_};
  KernelMemory memory_{translation_, block_count_, preheader_, body_};
  std::unordered_map<std::uint32_t, PointOperands> operands_;                                        // By instruction.
  std::unordered_map<std::uint32_t, std::array<std::array<LlvmOperand, 4>, kPointCount>> channels_;  // By texture read.
  InstructionScheduler scheduler_{program_,
                                  [this](std::uint32_t index, int point) { emit_at_point(index, point, body_); }};
  std::vector<Scope> scopes_;
  LlvmOperand active_mask_;
};

}  // namespace

std::string emit_kernel_ir(const Translation& translation, Simd simd, DerivativeRule derivatives) {
  return KernelEmitter(translation, choose_interleave_count(translation, simd), derivatives).emit_function();
}

}  // namespace texkiln::glsl
