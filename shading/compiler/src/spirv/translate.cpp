// Translates a SPIR-V module by symbolic execution. One traversal performs inlining, scalarization, promotion of
// variables to SSA registers, constant folding and loop unrolling.
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "base/text.h"
#include "shader_limits.h"
#include "spirv/components.h"
#include "spirv/control_flow.h"
#include "spirv/global_variables.h"
#include "spirv/image_operations.h"
#include "spirv/operations.h"
#include "spirv/rounding_perturber.h"
#include "texkiln/error.h"

namespace texkiln::glsl {
namespace {

/// The branch target of discard and of the end of main. No block has this id.
constexpr Id kExit = 0;

/// Limits on unrolling, since LLVM's compile time grows with the code size.
constexpr int kMaxUnrolledIterations = 32, kMaxUnrolledCost = 400, kMaxUnrolledSteps = 1 << 20;

/// Estimates the machine instruction count. Most selects and live-outs belong to dead variables.
int estimate_cost(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::kSelect:
    case Op::kLiveOut:
    case Op::kPhi:
    case Op::kBitcast: return 0;
    case Op::kSample: return 20;
    case Op::kBegin: return 10;
    default: return 1;
  }
}

class Translator {
 public:
  Translator(const Module& module, const std::set<Id>& spilled, TranslationOptions options, Translation& translation)
      : module_(module),
        options_(options),
        translation_(translation),
        program_(translation.program),
        control_flows_(module),
        builder_(program_),
        storage_(program_, builder_, spilled) {}

  /// `steps` accumulates over all attempts.
  void translate_module(std::int64_t& steps) {
    builder_.step_count = steps;
    try {
      discard_register_ = builder_.allocate_registers({false});
      GlobalVariables globals(module_, storage_, translation_);
      if (translation_.seed_word) start_perturbing();
      global_register_count_ = builder_.registers.size();
      if (inline_call(module_.entry_point, {})) builder_.add_edge(kExit, true, builder_.registers);
      builder_.close_guards(1);
      current_instruction_ = nullptr;
      if (!builder_.enter_block(kExit)) builder_.registers.resize(global_register_count_), zero_registers();
      program_.discarded = builder_.registers[discard_register_];
      globals.finalize_translation();
      if (perturber_) add_signature_output();
    } catch (const TranslationError& error) {
      throw InputError("{}: {}.", module_.format_location(current_instruction_), error.message);
    } catch (const SpillRequest&) {
      steps = builder_.step_count;
      throw;
    }
  }

 private:
  struct CallFrame {
    Id function;
    const ControlFlow& flow;
    std::size_t result_begin, result_end;                 // Register indices. The function's locals follow.
    std::unordered_map<Id, std::uint32_t> phi_registers;  // The first register of each phi's incoming value.
    std::unordered_map<Id, std::uint32_t> live_out_registers;
  };

  void start_perturbing() {
    translation_.seed_word = storage_.words.size();
    storage_.words.push_back(0);
    perturber_.emplace(builder_, program_.add_instruction(Op::kLoadWord, Type::kInt, {*translation_.seed_word}));
  }

  void add_signature_output() {
    translation_.interface.outputs.emplace_back();
    append_values(program_.outputs,
                  {bitcast_to_float(builder_.registers[perturber_->signature_register]), 0.0F, 0.0F, 0.0F});
  }

  std::optional<Values> evaluate_operation(Operation operation, const std::vector<Values>& operands,
                                           const RoundingPerturber::Evaluate& evaluate) {
    return perturber_ ? perturber_->evaluate_operation(operation, operands, evaluate) : evaluate(operands);
  }

  /// For a shader that never terminates.
  void zero_registers() {
    for (Value& value : builder_.registers) value = Value(value.type, 0);
  }

  SpirvValue lookup_result(Id id) {
    if (const auto global = module_.globals.find(id); global != module_.globals.end()) {
      return global->second.opcode == spv::OpVariable ? SpirvValue{{}, id} : SpirvValue{module_.get_constant(id)};
    }
    SpirvValue result = results_.at(id);
    if (const auto live_out = frame_->live_out_registers.find(id); live_out != frame_->live_out_registers.end()) {
      result.scalars = slice_values(builder_.registers, live_out->second, result.scalars.size());
    }
    return result;
  }

  Values get_scalars(Id id) {
    SpirvValue result = lookup_result(id);
    if (result.variable != 0) storage_.check_supported(result.variable), throw_unsupported("a pointer used as a value");
    builder_.count_steps(result.scalars.size());
    return std::move(result.scalars);
  }

  void define_result(Id id, SpirvValue result) {
    if (const auto live_out = frame_->live_out_registers.find(id); live_out != frame_->live_out_registers.end()) {
      std::ranges::copy(result.scalars, builder_.registers.begin() + live_out->second);
    }
    results_[id] = std::move(result);
  }

  /// Returns the function's result, or nullopt if no lane returns.
  std::optional<Values> inline_call(Id id, std::span<const Id> arguments) {
    const SpirvFunction& function = module_.functions.at(id);
    for (std::size_t k = 0; k < arguments.size(); ++k) results_[function.parameters[k]] = lookup_result(arguments[k]);
    const std::size_t result = builder_.allocate_registers(module_.make_zeros(function.result_type));
    CallFrame frame = {id, control_flows_.analyze_function(id), result, builder_.registers.size()};
    for (const SpirvBlock& block : function.blocks) {
      for (const SpirvInstruction& phi : block.instructions) {
        if (phi.opcode == spv::OpPhi)
          frame.phi_registers[phi.result] = builder_.allocate_registers(module_.make_zeros(phi.type));
      }
    }
    for (const auto& [live_out, scalars] : frame.flow.loop_live_outs) {
      Values zeros = module_.make_zeros(module_.result_types.at(live_out));
      zeros.resize(scalars);
      frame.live_out_registers[live_out] = builder_.allocate_registers(zeros);
    }
    CallFrame* const caller = std::exchange(frame_, &frame);
    translate_subtree(function.blocks[0].label, false);
    frame_ = caller;
    if (!builder_.enter_block(id)) return std::nullopt;
    Values returned = slice_values(builder_.registers, result, frame.result_end - result);
    builder_.registers.resize(result);
    return returned;
  }

  /// Translates the entered block `label` and all that it dominates; with `body_only`, one iteration of its loop.
  void translate_subtree(Id label, bool body_only) {
    if (++nesting_depth_ > kMaxNestingDepth) throw_unsupported(format_text("nesting over {} deep", kMaxNestingDepth));
    const std::size_t depth = builder_.get_depth();
    // Iterates rather than recurses into the last child, since dominator trees are mostly long chains.
    for (bool entered = true; entered; body_only = false) {
      const DominatorNode& block = frame_->flow.blocks.at(label);
      if (block.source->loop_merge != 0 && !body_only) {
        if (!try_unroll(label)) translate_loop(block);
        label = block.source->loop_merge;
      } else {
        if (!translate_block(*block.source) || block.children.empty()) break;
        for (const Id child : std::span(block.children).first(block.children.size() - 1)) {
          const std::size_t outer_depth = builder_.get_depth();
          if (builder_.enter_block(child)) translate_subtree(child, false);
          builder_.close_guards(outer_depth);
        }
        label = block.children.back();
      }
      entered = builder_.enter_block(label);
    }
    builder_.close_guards(depth);
    --nesting_depth_;
  }

  bool try_unroll(Id header) {
    if (rolled_loops_.contains(header)) return false;
    const Program::Checkpoint start = program_.get_checkpoint();
    const Values registers = builder_.registers;
    const std::int64_t start_steps = builder_.step_count;
    const std::size_t depth = builder_.get_depth();
    for (int iteration = 0, cost = 0; iteration <= kMaxUnrolledIterations; ++iteration) {
      if (cost > kMaxUnrolledCost || builder_.step_count - start_steps > kMaxUnrolledSteps) break;
      const std::size_t first = program_.instructions.size();
      if (iteration > 0) builder_.enter_block(header);
      translate_subtree(header, true);
      builder_.close_guards(depth);
      if (!builder_.has_pending_edge(header)) return true;
      for (const Instruction& instruction : std::span(program_.instructions).subspan(first))
        cost += estimate_cost(instruction);
    }
    rolled_loops_.insert(header);
    program_.roll_back(start);
    builder_.clear_edges();
    builder_.registers = registers;
    return false;
  }

  void translate_loop(const DominatorNode& header) {
    std::set<Id> variables;
    for (const Id root : header.written_variables) {
      variables.insert(results_.contains(root) ? results_.at(root).variable : root);
    }
    std::vector<std::uint32_t> carried;
    if (perturber_) carried.push_back(perturber_->signature_register);
    for (const Id variable : variables) storage_.collect_registers(variable, carried);
    for (const SpirvInstruction& phi : header.source->instructions) {
      if (phi.opcode != spv::OpPhi) break;
      for (std::uint32_t k = 0; k < module_.get_type(phi.type).size; ++k) {
        carried.push_back(frame_->phi_registers.at(phi.result) + k);
      }
    }
    const Id label = header.source->label;
    builder_.build_loop(label, carried, module_.format_location(&header.source->instructions.back()),
                        [&] { translate_subtree(label, true); });
  }

  /// Returns whether any lane reaches the end of `block`.
  bool translate_block(const SpirvBlock& block) {
    for (const SpirvInstruction& instruction : block.instructions) {
      current_instruction_ = &instruction;
      builder_.count_steps(32);
      if (&instruction == &block.instructions.back()) {
        translate_terminator(block);
      } else if (instruction.opcode != spv::OpFunctionCall) {
        translate_instruction(instruction);
      } else if (const auto result = inline_call(instruction.ids[0], std::span(instruction.ids).subspan(1))) {
        define_result(instruction.result, {*result});
      } else {
        return false;
      }
    }
    return true;
  }

  void translate_edge(const SpirvBlock& from, Id target, Value condition) {
    Values registers = builder_.registers;
    for (const SpirvInstruction& phi : frame_->flow.blocks.at(target).source->instructions) {
      if (phi.opcode != spv::OpPhi) break;
      for (std::size_t k = 0; k < phi.ids.size(); k += 2) {
        if (phi.ids[k + 1] != from.label) continue;
        std::ranges::copy(get_scalars(phi.ids[k]), registers.begin() + frame_->phi_registers.at(phi.result));
      }
    }
    builder_.add_edge(target, condition, std::move(registers));
  }

  void translate_terminator(const SpirvBlock& block) {
    const SpirvInstruction& terminator = block.instructions.back();
    switch (terminator.opcode) {
      case spv::OpBranch: return translate_edge(block, terminator.ids[0], true);
      case spv::OpBranchConditional: {
        const Value condition = get_scalars(terminator.ids[0])[0];
        translate_edge(block, terminator.ids[1], condition);
        return translate_edge(block, terminator.ids[2], !condition);
      }
      case spv::OpSwitch: {
        const Value selector = get_scalars(terminator.ids[0])[0];
        Value matched = false;
        for (std::size_t k = 2; k < terminator.operands.size(); k += 2) {
          const Value matches = is_equal(selector, terminator.operands[k]) & !matched;
          translate_edge(block, terminator.operands[k + 1], matches);
          matched = matched | matches;
        }
        return translate_edge(block, terminator.ids[1], !matched);
      }
      case spv::OpReturnValue:
        std::ranges::copy(get_scalars(terminator.ids[0]), builder_.registers.begin() + frame_->result_begin);
        [[fallthrough]];
      case spv::OpUnreachable:  // Also where a function ends without a return statement.
      case spv::OpReturn:
        return builder_.add_edge(frame_->function, true, slice_values(builder_.registers, 0, frame_->result_end));
      case spv::OpKill:
      case spv::OpTerminateInvocation:
        builder_.registers[discard_register_] = true;
        return builder_.add_edge(kExit, true, slice_values(builder_.registers, 0, global_register_count_));
      default: throw_unsupported(format_text("Op{}", spvOpcodeString(terminator.opcode)));
    }
  }

  Id get_pointee_type(Id pointer) const { return module_.get_type(module_.result_types.at(pointer)).element; }

  SpirvValue translate_access_chain(const SpirvInstruction& chain) {
    SpirvValue pointer = lookup_result(chain.ids[0]);
    Id type = get_pointee_type(chain.ids[0]);
    for (const Id index_id : std::span(chain.ids).subspan(1)) {
      const Value index = get_scalars(index_id)[0];
      const SpirvType& composite = module_.get_type(type);
      if (composite.kind == spv::OpTypeStruct) {
        const auto [member, member_offset] = module_.get_member(type, index.bits);
        type = member, pointer.offset += member_offset;
      } else {
        type = composite.element;
        pointer.scalars.push_back(index);
        pointer.levels.push_back({module_.get_type(type).size, composite.count});
      }
    }
    return pointer;
  }

  std::uint32_t get_member_offset(Id composite, std::span<const std::uint32_t> indices) const {
    std::pair<Id, std::uint32_t> member = {module_.result_types.at(composite), 0};
    std::uint32_t offset = 0;
    for (const std::uint32_t index : indices) offset += (member = module_.get_member(member.first, index)).second;
    return offset;
  }

  void translate_instruction(const SpirvInstruction& instruction) {
    const std::vector<Id>& ids = instruction.ids;
    switch (instruction.opcode) {
      case spv::OpVariable:
        storage_.declare_variable(instruction.result, ids.empty()
                                                          ? module_.make_zeros(get_pointee_type(instruction.result))
                                                          : get_scalars(ids[0]));
        return define_result(instruction.result, {{}, instruction.result});
      case spv::OpAccessChain:
      case spv::OpInBoundsAccessChain: return define_result(instruction.result, translate_access_chain(instruction));
      case spv::OpCopyObject:
      case spv::OpCopyLogical: return define_result(instruction.result, lookup_result(ids[0]));
      case spv::OpStore: return storage_.store_value(lookup_result(ids[0]), get_scalars(ids[1]));
      case spv::OpCopyMemory:
        return storage_.store_value(
            lookup_result(ids[0]),
            storage_.load_value(lookup_result(ids[1]), module_.make_zeros(get_pointee_type(ids[1]))));
      default: break;
    }
    std::optional<Values> result = instruction.type == 0 ? std::nullopt : evaluate_instruction(instruction);
    if (!result) throw_unsupported(format_text("Op{}", spvOpcodeString(instruction.opcode)));
    define_result(instruction.result, {std::move(*result)});
  }

  std::optional<Values> evaluate_instruction(const SpirvInstruction& instruction) {
    const std::vector<Id>& ids = instruction.ids;
    Values result = module_.make_zeros(instruction.type);
    switch (instruction.opcode) {
      case spv::OpUndef: return result;
      case spv::OpLoad: return storage_.load_value(lookup_result(ids[0]), result);
      case spv::OpPhi:
        return slice_values(builder_.registers, frame_->phi_registers.at(instruction.result), result.size());
      case spv::OpExtInst: return translate_extended_instruction(instruction);
      case spv::OpCompositeExtract:
        return slice_values(get_scalars(ids[0]), get_member_offset(ids[0], instruction.operands.subspan(1)),
                            result.size());
      case spv::OpCompositeInsert:
        result = get_scalars(ids[1]);
        std::ranges::copy(get_scalars(ids[0]),
                          result.begin() + get_member_offset(ids[1], instruction.operands.subspan(2)));
        return result;
      case spv::OpVectorShuffle: {
        Values components = get_scalars(ids[0]);
        append_values(components, get_scalars(ids[1]));
        for (std::size_t k = 0; k < result.size(); ++k) {
          if (instruction.operands[2 + k] < components.size()) result[k] = components[instruction.operands[2 + k]];
        }
        return result;
      }
      default: break;
    }
    const std::vector<Values> operands = get_operands(ids);
    if (auto image_result = translate_image_operation(module_, instruction, operands, translation_))
      return image_result;
    const std::size_t rows = ids.empty() ? 1 : module_.get_type(module_.result_types.at(ids[0])).rows;
    std::optional<Values> values =
        evaluate_operation({instruction.opcode}, operands, [&](const std::vector<Values>& inputs) {
          return translate_core_operation(instruction.opcode, inputs, result, rows);
        });
    if (values && options_.has_vector_shadow_functions && instruction.opcode == spv::OpCompositeConstruct)
      expand_shadow_result(*values);
    return values;
  }

  std::vector<Values> get_operands(std::span<const Id> ids) {
    std::vector<Values> operands;
    for (const Id id : ids) operands.push_back(get_scalars(id));
    return operands;
  }

  Values translate_extended_instruction(const SpirvInstruction& instruction) {
    if (instruction.operands[0] != module_.glsl_std_450_id) throw_unsupported("a function of an extension");
    const std::uint32_t function = instruction.operands[1];
    if (function >= GLSLstd450InterpolateAtCentroid && function <= GLSLstd450InterpolateAtOffset) {
      throw_unsupported("interpolateAtCentroid, interpolateAtSample or interpolateAtOffset");
    }
    const auto arguments = instruction.operands.subspan(2);
    const bool stores_second = function == GLSLstd450Modf || function == GLSLstd450Frexp;
    std::optional<Values> result = evaluate_operation(
        {spv::OpExtInst, function}, get_operands(stores_second ? arguments.first(1) : arguments),
        [&](const std::vector<Values>& inputs) { return translate_std_450_function(function, inputs); });
    if (!result) throw_unsupported(format_text("function {} of GLSL.std.450", function));
    if (!stores_second) return *result;
    const std::size_t half = result->size() / 2;
    storage_.store_value(lookup_result(arguments[1]), slice_values(*result, half, half));
    return slice_values(*result, 0, half);
  }

  const Module& module_;
  TranslationOptions options_;
  Translation& translation_;
  Program& program_;
  ControlFlowCache control_flows_;
  RegionBuilder builder_;
  VariableStorage storage_;
  std::optional<RoundingPerturber> perturber_;
  std::unordered_map<Id, SpirvValue> results_;
  std::set<Id> rolled_loops_;  // Loops that exceeded the unrolling limits.
  CallFrame* frame_ = nullptr;
  const SpirvInstruction* current_instruction_ = nullptr;
  std::size_t discard_register_ = 0, global_register_count_ = 0;
  int nesting_depth_ = 0;
};

std::unique_ptr<Translation> translate_with_spills(const Module& module, const std::string& name,
                                                   TranslationOptions options, bool is_perturbed) {
  std::set<Id> spilled;
  for (std::int64_t steps = 0;;) {
    auto translation = std::make_unique<Translation>();
    translation->name = name;
    if (is_perturbed) translation->seed_word = 0;
    try {
      Translator(module, spilled, options, *translation).translate_module(steps);
      return translation;
    } catch (const SpillRequest& request) {
      spilled.insert(request.variable);
    }
  }
}

}  // namespace

std::unique_ptr<Translation> translate_spirv(std::vector<std::uint32_t> spirv, const std::string& name,
                                             TranslationOptions options) {
  const auto module = std::make_shared<const Module>(std::move(spirv), name, options.stage);
  std::unique_ptr<Translation> translation = translate_with_spills(*module, name, options, false);
  translation->translate_perturbed = [module, name, options] {
    return translate_with_spills(*module, name, options, true);
  };
  return translation;
}

}  // namespace texkiln::glsl
