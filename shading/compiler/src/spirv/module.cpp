#include "spirv/module.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.h"
#include "shader_limits.h"
#include "spirv/components.h"
#include "texkiln/error.h"

namespace texkiln::glsl {
namespace {

std::string decode_string(std::span<const std::uint32_t> words) {
  const auto* const first = reinterpret_cast<const char*>(words.data());
  return {first, std::find(first, first + words.size_bytes(), '\0')};
}

/// `operands` are those of OpTypeImage.
void describe_image_type(std::span<const std::uint32_t> operands, const SpirvType& texel, SpirvType& type) {
  using enum TextureTarget;
  const std::uint32_t dimension = operands[1];
  const bool is_arrayed = operands[3] == 1;
  type.texel = operands[0];
  type.is_shadow = operands[2] == 1;
  type.unsupported_feature = operands[5] == 2 && dimension != spv::DimSubpassData ? "an image variable"
                             : operands[4] == 1                                   ? "sampler2DMS"
                             : dimension == spv::DimBuffer                        ? "samplerBuffer"
                             : dimension > spv::DimBuffer                         ? "subpassInput"
                                                                                  : texel.unsupported_feature;
  constexpr std::array kTargets = {k1d, k2d, k3d, kCube, kRectangle};
  constexpr std::array kArrayTargets = {k1dArray, k2dArray, k3d, kCubeArray, kRectangle};
  if (dimension <= spv::DimRect) type.target = (is_arrayed ? kArrayTargets : kTargets)[dimension];
}

struct ParserState {
  Module& module;
  std::span<const std::uint32_t> remaining;
};

spv_result_t handle_instruction(void* state, const spv_parsed_instruction_t* parsed) {
  auto& parser = *static_cast<ParserState*>(state);
  const int skipped = 1 + (parsed->type_id != 0 ? 1 : 0) + (parsed->result_id != 0 ? 1 : 0);
  SpirvInstruction instruction = {static_cast<spv::Op>(parsed->opcode), parsed->type_id, parsed->result_id,
                                  parser.remaining.first(parsed->num_words).subspan(skipped)};
  for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
    if (operand.type == SPV_OPERAND_TYPE_ID) instruction.ids.push_back(parsed->words[operand.offset]);
  }
  parser.remaining = parser.remaining.subspan(parsed->num_words);
  parser.module.add_instruction(std::move(instruction));
  return SPV_SUCCESS;
}

}  // namespace

void throw_unsupported(std::string_view feature) {
  throw TranslationError{format_text("{} is not supported", feature)};
}

Module::Module(std::vector<std::uint32_t> words, std::string file_name, ShaderStage stage)
    : words_(std::move(words)), file_name_(std::move(file_name)), stage_(stage) {
  const std::unique_ptr<spv_context_t, void (*)(spv_context)> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6),
                                                                      spvContextDestroy);
  constexpr int kHeaderWords = 5;
  ParserState parser = {*this, std::span(words_).subspan(kHeaderWords)};
  spvBinaryParse(context.get(), &parser, words_.data(), words_.size(), nullptr, handle_instruction, nullptr);
  if (entry_point == 0) {
    throw InputError("{0}: contains no {1} shader. Compile it for the {1} stage.", file_name_,
                     stage == ShaderStage::kVertex ? "vertex" : "fragment");
  }
}

void Module::add_instruction(SpirvInstruction instruction) {
  const auto operands = instruction.operands;
  instruction.file = file_, instruction.line = line_;
  if (instruction.type != 0) result_types[instruction.result] = instruction.type;
  switch (instruction.opcode) {
    case spv::OpLine: file_ = operands[0], line_ = operands[1]; break;
    case spv::OpNoLine: break;
    case spv::OpString: names_[{instruction.result, kNoMember}] = decode_string(operands); break;
    case spv::OpName: names_[{operands[0], kNoMember}] = decode_string(operands.subspan(1)); break;
    case spv::OpMemberName: names_[{operands[0], operands[1]}] = decode_string(operands.subspan(2)); break;
    case spv::OpDecorate:
      decorations_[{operands[0], kNoMember, operands[1]}] = operands.size() > 2 ? operands[2] : 0;
      break;
    case spv::OpMemberDecorate:
      decorations_[{operands[0], operands[1], operands[2]}] = operands.size() > 3 ? operands[3] : 0;
      break;
    case spv::OpExtInstImport:
      if (decode_string(operands) == "GLSL.std.450") glsl_std_450_id = instruction.result;
      break;
    case spv::OpEntryPoint:
      if (entry_point == 0 &&
          operands[0] == (stage_ == ShaderStage::kVertex ? spv::ExecutionModelVertex : spv::ExecutionModelFragment))
        entry_point = operands[1];
      break;
    case spv::OpExecutionMode:
      if (operands[0] == entry_point) execution_modes.insert(operands[1]);
      break;
    case spv::OpFunction:
      function_ = &functions[instruction.result];
      function_->result_type = instruction.type;
      break;
    case spv::OpFunctionEnd: function_ = nullptr; break;
    default:
      if (function_ != nullptr) return add_to_function(std::move(instruction));
      if (instruction.type != 0) {
        globals[instruction.result] = instruction;
      } else if (instruction.result != 0) {
        add_type(instruction);
      }
  }
}

void Module::add_to_function(SpirvInstruction instruction) {
  switch (instruction.opcode) {
    case spv::OpFunctionParameter: return function_->parameters.push_back(instruction.result);
    case spv::OpLabel: return function_->blocks.push_back({instruction.result});
    case spv::OpLoopMerge: function_->blocks.back().loop_merge = instruction.operands[0]; return;
    case spv::OpSelectionMerge:
    case spv::OpNop: return;
    default:
      if (!function_->blocks.empty()) function_->blocks.back().instructions.push_back(std::move(instruction));
  }
}

void Module::add_type(const SpirvInstruction& instruction) {
  const auto operands = instruction.operands;
  SpirvType new_type = {.kind = instruction.opcode};
  std::uint64_t size = 0;
  const auto add_member = [&](Id id, std::uint64_t count) {
    const SpirvType& member_type = types[id];
    size += member_type.size * count;
    new_type.depth = std::max(new_type.depth, member_type.depth + 1);
    if (new_type.unsupported_feature.empty()) new_type.unsupported_feature = member_type.unsupported_feature;
  };
  switch (instruction.opcode) {
    case spv::OpTypeVoid: break;
    case spv::OpTypeBool: new_type.scalar = Type::kBool, size = 1; break;
    case spv::OpTypeInt:
      new_type.is_signed = operands[1] != 0, size = 1;
      if (operands[0] != 32) new_type.unsupported_feature = format_text("int{}_t", operands[0]);
      break;
    case spv::OpTypeFloat:
      new_type.scalar = Type::kFloat, size = 1;
      if (operands[0] != 32) new_type.unsupported_feature = operands[0] == 64 ? "double" : "float16_t";
      break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
      new_type = types[operands[0]];
      new_type.kind = instruction.opcode, new_type.element = operands[0], new_type.count = operands[1];
      if (new_type.kind == spv::OpTypeVector) new_type.rows = new_type.count;
      if (new_type.count > 4) new_type.unsupported_feature = "a vector of more than four components";
      add_member(new_type.element, new_type.count);
      break;
    case spv::OpTypeArray: {
      const SpirvInstruction& length = globals[operands[1]];
      new_type.element = operands[0], new_type.count = length.opcode == spv::OpConstant ? length.operands[0] : 0;
      add_member(new_type.element, new_type.count);
      break;
    }
    case spv::OpTypeStruct:
      new_type.members = instruction.ids;
      for (const Id member : new_type.members) add_member(member, 1);
      if (get_decoration(instruction.result, spv::DecorationBufferBlock))
        new_type.unsupported_feature = "a buffer block";
      break;
    case spv::OpTypeImage:
      describe_image_type(operands, types[operands[0]], new_type);
      size = 1;
      break;
    case spv::OpTypeSampledImage:
      new_type = types[operands[0]];
      new_type.kind = instruction.opcode;
      size = 1;
      break;
    case spv::OpTypeSampler: size = 1; break;
    case spv::OpTypePointer: new_type.element = operands[1], add_member(new_type.element, 0); break;
    case spv::OpTypeRuntimeArray: new_type.unsupported_feature = "a buffer block"; break;
    default: new_type.unsupported_feature = format_text("Op{}", spvOpcodeString(instruction.opcode));
  }
  const bool is_aggregate = new_type.kind == spv::OpTypeArray || new_type.kind == spv::OpTypeStruct;
  if (is_aggregate && new_type.unsupported_feature.empty()) {
    if (size == 0) new_type.unsupported_feature = "an array or struct of zero or unknown size";
    if (size > kMaxVariableScalars)
      new_type.unsupported_feature = format_text("a type of over {} scalars", kMaxVariableScalars);
    if (new_type.depth > kMaxNestingDepth)
      new_type.unsupported_feature = format_text("a type nested over {} deep", kMaxNestingDepth);
  }
  new_type.size = new_type.unsupported_feature.empty() ? size : 0;
  types[instruction.result] = std::move(new_type);
}

const SpirvType& Module::get_type(Id id) const {
  const SpirvType& result = types.at(id);
  if (!result.unsupported_feature.empty()) throw_unsupported(result.unsupported_feature);
  return result;
}

Values Module::make_zeros(Id type_id) const {
  const SpirvType& composite = get_type(type_id);
  Values values;
  if (composite.kind == spv::OpTypeArray) {
    const Values element = make_zeros(composite.element);
    for (std::uint32_t k = 0; k < composite.count; ++k) append_values(values, element);
  }
  for (const Id member : composite.members) append_values(values, make_zeros(member));
  values.resize(composite.size, Value(composite.scalar, 0));
  return values;
}

std::pair<Id, std::uint32_t> Module::get_member(Id type_id, std::uint32_t index) const {
  const SpirvType& composite = get_type(type_id);
  if (composite.kind != spv::OpTypeStruct) return {composite.element, index * get_type(composite.element).size};
  std::uint32_t offset = 0;
  for (std::uint32_t k = 0; k < index; ++k) offset += get_type(composite.members.at(k)).size;
  return {composite.members.at(index), offset};
}

Values Module::get_constant(Id id) const {
  const SpirvInstruction& source = globals.at(id);
  const SpirvType& constant_type = get_type(source.type);
  Values values;
  switch (source.opcode) {
    case spv::OpConstantTrue: return {true};
    case spv::OpConstant: return {Value(constant_type.scalar, source.operands[0])};
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
      for (const Id constituent : source.ids) append_values(values, get_constant(constituent));
      return values;
    case spv::OpConstantFalse:
    case spv::OpConstantNull:
    case spv::OpUndef: return make_zeros(source.type);
    default: throw_unsupported(format_text("Op{}", spvOpcodeString(source.opcode)));
  }
}

std::string Module::get_name(Id id, std::uint32_t member) const {
  const auto entry = names_.find({id, member});
  return entry == names_.end() ? "" : entry->second;
}

std::optional<std::uint32_t> Module::get_decoration(Id id, spv::Decoration kind, std::uint32_t member) const {
  const auto entry = decorations_.find({id, member, kind});
  return entry == decorations_.end() ? std::nullopt : std::optional(entry->second);
}

std::string Module::format_location(const SpirvInstruction* instruction) const {
  if (instruction == nullptr || instruction->line == 0) return file_name_;
  const std::string file = get_name(instruction->file);
  return format_text("{}:{}", file.empty() ? file_name_ : file, instruction->line);
}

}  // namespace texkiln::glsl
