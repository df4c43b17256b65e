#include "jit/kernel_memory.h"

#include <cstddef>

#include "base/text.h"
#include "jit/kernel_emitter.h"

namespace texkiln::glsl {
namespace {

constexpr std::size_t kVectorBytes = kBlockTexels * sizeof(float);

const LlvmIrBuilder::Argument kAlignment = {"i32", "4"};

/// Returns the typed vector constant <first, first + 1, ...> of `count` elements.
std::string make_iota_vector(int first, int count) {
  std::string text = format_text("<{} x i32> ", count);
  for (int k = 0; k < count; ++k) text += format_text("{}i32 {}", k == 0 ? '<' : ',', first + k);
  return text + '>';
}

/// Scratch memory has two SampleBlocks, then each array at each of its live points. The last offset is the total size.
std::vector<std::size_t> compute_array_offsets(const Translation& translation) {
  std::vector<std::size_t> offsets = {2 * sizeof(SampleBlock)};
  for (std::size_t k = 0; k < translation.program.array_sizes.size(); ++k) {
    const std::size_t copies = std::bit_width(translation.analysis.array_points[k]);
    offsets.push_back(offsets.back() + copies * translation.program.array_sizes[k] * kVectorBytes);
  }
  return offsets;
}

}  // namespace

std::size_t get_scratch_size(const Translation& translation) { return compute_array_offsets(translation).back(); }

KernelMemory::KernelMemory(const Translation& translation, int block_count, LlvmIrBuilder& preheader,
                           LlvmIrBuilder& body)
    : translation_(translation),
      block_count_(block_count),
      lane_count_(block_count * kBlockTexels),
      preheader_(preheader),
      body_(body),
      array_offsets_(compute_array_offsets(translation)) {}

std::string KernelMemory::get_scratch_address(std::size_t offset) {
  return body_.emit_value(format_text("getelementptr i8, ptr %scratch, i64 {}", offset));
}

LlvmOperand KernelMemory::load_ints(const std::string& address) {
  return body_.emit_value(Type::kInt, true,
                          format_text("load {}, ptr {}, align 4", body_.get_type_name(Type::kInt, true), address));
}

/// Returns the address of `block` of the iteration in the lane array `table[index]`. An empty second block may lie
/// past the end of the arrays, so it is replaced by the first.
std::string KernelMemory::get_block_address(std::string_view table, std::size_t index, int block) {
  const std::string entry = preheader_.emit_value(format_text("getelementptr ptr, ptr {}, i64 {}", table, index));
  return body_.emit_value(
      format_text("getelementptr i32, ptr {}, i64 %lane{}", preheader_.emit_value("load ptr, ptr " + entry), block));
}

LlvmOperand KernelMemory::load_blocks(Type type, const GetAddress& get_address) {
  const std::string block_type = format_text("<{} x {}>", kBlockTexels, body_.get_type_name(type, false));
  const auto load_block = [&](int k) {
    return body_.emit_value(format_text("load {}, ptr {}, align 4", block_type, get_address(k)));
  };
  const std::string first = load_block(0);
  if (block_count_ == 1) return {first, type, true};
  return body_.emit_value(type, true,
                          format_text("shufflevector {0} {1}, {0} {2}, {3}", block_type, first, load_block(1),
                                      make_iota_vector(0, lane_count_)));
}

/// Stores the first block last, since it may also have the address of the second.
void KernelMemory::store_blocks(const LlvmOperand& value, const GetAddress& get_address) {
  for (int k = block_count_; k-- > 0;) {
    const std::string block = body_.emit_value(format_text("shufflevector {0}, {0}, {1}", body_.format_operand(value),
                                                           make_iota_vector(k * kBlockTexels, kBlockTexels)));
    body_.emit_line(format_text("store <{} x {}> {}, ptr {}, align 4", kBlockTexels,
                                body_.get_type_name(value.type, false), block, get_address(k)));
  }
}

LlvmOperand KernelMemory::load_stream(Type type, std::size_t stream) {
  return load_blocks(type, [&](int k) { return get_block_address("%streams", stream, k); });
}

void KernelMemory::store_output(const LlvmOperand& value, std::size_t index) {
  store_blocks(value, [&](int k) { return get_block_address("%outputs", index, k); });
}

LlvmIrBuilder::Argument KernelMemory::make_argument(const LlvmOperand& operand) const {
  return {body_.get_type_name(operand.type, operand.is_vector), operand.name};
}

LlvmOperand KernelMemory::emit_gather(const std::string& addresses) {
  return {body_.emit_intrinsic(body_.get_type_name(Type::kInt, true),
                               format_text("masked.gather.v{0}i32.v{0}p0", lane_count_),
                               {{body_.make_type("ptr", true), addresses},
                                kAlignment,
                                make_argument(body_.make_constant(true, true)),
                                make_argument(body_.make_constant(0, true))}),
          Type::kInt, true};
}

void KernelMemory::emit_masked_store(const LlvmOperand& mask, const LlvmOperand& value, const std::string& address) {
  const LlvmOperand merged = body_.emit_operation(Op::kSelect, Type::kInt, {mask, value, load_ints(address)});
  body_.emit_line(format_text("store {}, ptr {}, align 4", body_.format_operand(merged), address));
}

/// Accesses each of `candidates` under a mask, which for a few is faster than a gather or a scatter.
LlvmOperand KernelMemory::emit_unrolled_access(const Instruction& instruction, std::span<const Value> candidates,
                                               const std::string& array, const LlvmOperand& mask,
                                               const GetOperand& get_operand) {
  const bool is_load = instruction.op == Op::kLoad;
  const LlvmOperand index = get_operand(instruction.operands[0], true);
  LlvmOperand value = get_operand(is_load ? 0 : instruction.operands[1], true);
  for (const Value& candidate : candidates) {
    const LlvmOperand is_match =
        body_.emit_operation(Op::kEqual, Type::kBool, {index, body_.make_constant(candidate, true)});
    const std::string address =
        body_.emit_value(format_text("getelementptr i8, ptr {}, i64 {}", array, candidate.bits * kVectorBytes));
    if (is_load) {
      value = body_.emit_operation(Op::kSelect, Type::kInt, {is_match, load_ints(address), value});
    } else {
      emit_masked_store(body_.emit_operation(Op::kAnd, Type::kBool, {mask, is_match}), value, address);
    }
  }
  return value;
}

/// An array stores one vector per element.
LlvmOperand KernelMemory::emit_array_access(const Instruction& instruction, int point, const LlvmOperand& mask,
                                            const GetOperand& get_operand) {
  const std::size_t bytes = translation_.program.array_sizes[instruction.immediate] * kVectorBytes;
  const std::string array = get_scratch_address(array_offsets_[instruction.immediate] + point * bytes);
  if (instruction.op == Op::kClear) {
    body_.emit_intrinsic("void", "memset.p0.i64",
                         {{"ptr", array}, {"i8", "0"}, {"i64", std::to_string(bytes)}, {"i1", "0"}});
    return {};
  }
  const bool has_varying_index = translation_.analysis.get_uniformity(instruction.operands[0]) == Uniformity::kVarying;
  LlvmOperand offset = get_operand(instruction.operands[0], has_varying_index);
  const auto candidates = std::span(instruction.operands).subspan(instruction.op == Op::kLoad ? 1 : 2);
  if (has_varying_index && !candidates.empty())
    return emit_unrolled_access(instruction, candidates, array, mask, get_operand);
  offset = body_.emit_operation(Op::kShiftLeft, Type::kInt, {offset, body_.make_constant(4, has_varying_index)});
  if (has_varying_index)
    offset.name = body_.emit_value(format_text("or {}, {}", make_iota_vector(0, lane_count_), offset.name));
  const std::string address =
      body_.emit_value(format_text("getelementptr i32, ptr {}, {}", array, body_.format_operand(offset)));
  if (instruction.op == Op::kLoad) return has_varying_index ? emit_gather(address) : load_ints(address);

  const LlvmOperand value = get_operand(instruction.operands[1], true);
  if (has_varying_index) {
    body_.emit_intrinsic("void", "masked.scatter.v16i32.v16p0",
                         {make_argument(value), {"<16 x ptr>", address}, kAlignment, make_argument(mask)});
  } else {
    emit_masked_store(mask, value, address);
  }
  return {};
}

std::array<LlvmOperand, 4> KernelMemory::emit_sample(std::uint32_t index, const LlvmOperand& mask,
                                                     const GetOperand& get_operand) {
  const Instruction& instruction = translation_.program.instructions[index];
  auto mode = std::bit_cast<SampleMode>(instruction.immediate);
  mode.channel_mask = translation_.analysis.live_channels[index];
  const auto locate_member = [this](std::size_t offset) {
    return [this, offset](int block) { return get_scratch_address(offset + block * sizeof(SampleBlock)); };
  };
  for (std::size_t k = 1; k < instruction.operands.size(); ++k)
    store_blocks(get_operand(instruction.operands[k], true), locate_member((k - 1) * kVectorBytes));
  const std::string texture =
      body_.emit_value(format_text("getelementptr [{} x i8], ptr %textures, {}", sizeof(SampledTexture),
                                   body_.format_operand(get_operand(instruction.operands[0], false))));
  std::string lanes = body_.emit_mask_bits(mask);
  if (block_count_ == 1) lanes = body_.emit_value(format_text("zext i16 {} to i32", lanes));
  body_.emit_line(format_text("call void %read(ptr {}, ptr %scratch, i32 {}, i32 {}) nounwind", texture,
                              std::bit_cast<std::uint32_t>(mode), lanes));
  std::array<LlvmOperand, 4> channels;
  for_each_bit(mode.channel_mask, [&](int k) {
    channels[k] = load_blocks(Type::kFloat, locate_member(offsetof(SampleBlock, rgba) + k * kVectorBytes));
  });
  return channels;
}

}  // namespace texkiln::glsl
