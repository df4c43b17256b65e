// A valid SPIR-V module, indexed for translation.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/program.h"
#include "texkiln/shader.h"

namespace texkiln::glsl {

using Id = std::uint32_t;

/// Thrown without a source location; the translator adds that of the current instruction.
struct TranslationError {
  std::string message;
};

/// Throws a TranslationError stating that `feature` is not supported.
[[noreturn]] void throw_unsupported(std::string_view feature);

struct SpirvInstruction {
  spv::Op opcode = spv::OpNop;
  Id type = 0, result = 0;
  std::span<const std::uint32_t> operands;  // The words after the type and result ids.
  std::vector<Id> ids;                      // The operands that are ids.
  Id file = 0;
  std::uint32_t line = 0;
};

/// Values of every type are flattened to scalars. A texture or a sampler is one int.
struct SpirvType {
  spv::Op kind = spv::OpTypeVoid;
  Type scalar = Type::kInt;  // For scalars, vectors and matrices, as are the next two.
  bool is_signed = false;
  std::uint32_t rows = 1;
  Id element = 0;  // For a pointer, the pointee type.
  std::uint32_t count = 0;
  std::vector<Id> members;
  std::uint32_t size = 0;  // In scalars.
  int depth = 0;
  TextureTarget target = TextureTarget::k2d;  // For a texture, as is the next. `scalar` is Type::kInt.
  bool is_shadow = false;
  Id texel = 0;                     // For a texture, its scalar type.
  std::string unsupported_feature;  // Its name in error messages; empty if the type is supported.

  bool is_texture() const { return kind == spv::OpTypeImage || kind == spv::OpTypeSampledImage; }
};

struct SpirvBlock {
  Id label = 0;
  std::vector<SpirvInstruction> instructions;
  Id loop_merge = 0;  // Set in the header of a loop.
};

struct SpirvFunction {
  Id result_type = 0;
  std::vector<Id> parameters;
  std::vector<SpirvBlock> blocks;
};

class Module {
 public:
  static constexpr std::uint32_t kNoMember = ~0U;

  Module(std::vector<std::uint32_t> words, std::string file_name, ShaderStage stage);

  /// Throws TranslationError for an unsupported type.
  const SpirvType& get_type(Id id) const;
  Values make_zeros(Id type) const;
  /// Returns the type and the scalar offset of member `index` of a composite.
  std::pair<Id, std::uint32_t> get_member(Id type, std::uint32_t index) const;
  Values get_constant(Id id) const;

  /// Returns an empty string if `id` has no name.
  std::string get_name(Id id, std::uint32_t member = kNoMember) const;
  /// Returns the decoration's first operand, or 0 if it has no operand.
  std::optional<std::uint32_t> get_decoration(Id id, spv::Decoration kind, std::uint32_t member = kNoMember) const;
  /// Returns "file:line", or only the file if the line is unknown.
  std::string format_location(const SpirvInstruction* instruction) const;

  std::unordered_map<Id, SpirvType> types;
  std::unordered_map<Id, Id> result_types;
  std::map<Id, SpirvInstruction> globals;  // Constants and variables.
  std::unordered_map<Id, SpirvFunction> functions;
  Id entry_point = 0;  // The first of the stage.
  std::set<std::uint32_t> execution_modes;
  Id glsl_std_450_id = 0;

  void add_instruction(SpirvInstruction instruction);

 private:
  void add_type(const SpirvInstruction& instruction);
  void add_to_function(SpirvInstruction instruction);

  std::vector<std::uint32_t> words_;
  std::string file_name_;
  ShaderStage stage_;
  std::map<std::pair<Id, std::uint32_t>, std::string> names_;
  std::map<std::tuple<Id, std::uint32_t, std::uint32_t>, std::uint32_t> decorations_;
  SpirvFunction* function_ = nullptr;
  Id file_ = 0;
  std::uint32_t line_ = 0;
};

}  // namespace texkiln::glsl
