// Emits a kernel's memory accesses: its input and output streams, texture reads and arrays.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "jit/llvm_ir_builder.h"
#include "translation.h"

namespace texkiln::glsl {

/// Uses the kernel's arguments by name, and %lane0 and %lane1, the first lanes of the blocks of an iteration.
class KernelMemory {
 public:
  /// Returns an operand at the point that is being evaluated.
  using GetOperand = std::function<LlvmOperand(const Value& value, bool is_vector)>;

  KernelMemory(const Translation& translation, int block_count, LlvmIrBuilder& preheader, LlvmIrBuilder& body);

  LlvmOperand load_stream(Type type, std::size_t stream);
  void store_output(const LlvmOperand& value, std::size_t index);
  /// `addresses` is a vector of pointers to ints.
  LlvmOperand emit_gather(const std::string& addresses);
  /// Returns the live channels of the kSample instruction `index`.
  std::array<LlvmOperand, 4> emit_sample(std::uint32_t index, const LlvmOperand& mask, const GetOperand& get_operand);
  /// For a kLoad, kStore or kClear instruction.
  LlvmOperand emit_array_access(const Instruction& instruction, int point, const LlvmOperand& mask,
                                const GetOperand& get_operand);

 private:
  using GetAddress = std::function<std::string(int block)>;

  std::string get_block_address(std::string_view table, std::size_t index, int block);
  std::string get_scratch_address(std::size_t offset);
  LlvmOperand load_blocks(Type type, const GetAddress& get_address);
  void store_blocks(const LlvmOperand& value, const GetAddress& get_address);
  LlvmOperand load_ints(const std::string& address);
  void emit_masked_store(const LlvmOperand& mask, const LlvmOperand& value, const std::string& address);
  LlvmOperand emit_unrolled_access(const Instruction& instruction, std::span<const Value> candidates,
                                   const std::string& array, const LlvmOperand& mask, const GetOperand& get_operand);
  LlvmIrBuilder::Argument make_argument(const LlvmOperand& operand) const;

  const Translation& translation_;
  int block_count_, lane_count_;  // Per kernel iteration.
  LlvmIrBuilder &preheader_, &body_;
  std::vector<std::size_t> array_offsets_;
};

}  // namespace texkiln::glsl
