#include "spirv/image_operations.h"

#include "spirv/components.h"
#include "spirv/operations.h"
#include "texture/sample_block.h"

namespace texkiln::glsl {
namespace {

/// The operands of a texture read, as SampleBlock has them.
struct TextureRead {
  SampleMode mode;
  Value texture;
  Values coordinates;  // Without the layer.
  Value layer = 0.0F, reference = 0.0F, level = 0;
  Values ddx, ddy, offset;
};

bool is_small_constant(const Value& value) {
  const auto offset = static_cast<std::int32_t>(value.bits);
  return value.is_constant() && offset == static_cast<std::int8_t>(offset);
}

Values emit_channels(Program& program, const Values& arguments, SampleMode mode) {
  const Value sample = program.add_instruction(Op::kSample, Type::kInt, arguments, std::bit_cast<std::uint32_t>(mode));
  Values channels;
  for (int k = 0; k < 4; ++k) channels.push_back(program.add_instruction(Op::kChannel, Type::kFloat, {sample}, k));
  return channels;
}

Values emit_texture_read(TextureRead read, Program& program) {
  const bool has_gradients = !read.ddx.empty();
  for (Values* const vector : {&read.coordinates, &read.ddx, &read.ddy}) vector->resize(3, 0.0F);
  read.offset.resize(3, 0);
  read.mode.is_extended |= !std::ranges::all_of(read.offset, is_small_constant);
  Values arguments = {read.texture, read.coordinates[0], read.coordinates[1], read.level};
  if (has_gradients || read.mode.is_extended)
    append_values(arguments, {read.ddx[0], read.ddx[1], read.ddy[0], read.ddy[1]});
  if (read.mode.is_extended) {
    append_values(arguments, {read.coordinates[2], read.layer, read.reference, read.ddx[2], read.ddy[2]});
    append_values(arguments, read.offset);
  } else {
    read.mode.offset_x = static_cast<std::int8_t>(read.offset[0].bits);
    read.mode.offset_y = static_cast<std::int8_t>(read.offset[1].bits);
  }
  return emit_channels(program, arguments, read.mode);
}

/// textureGatherOffsets() takes from each offset the texel that a gather returns last.
Values emit_gather_with_offsets(TextureRead read, const Values& offsets, Program& program) {
  Values texels;
  for (std::size_t k = 0; k < offsets.size(); k += 2) {
    read.offset = slice_values(offsets, k, 2);
    texels.push_back(emit_texture_read(read, program)[3]);
  }
  return texels;
}

Values translate_texture_read(const SpirvInstruction& instruction, const SpirvType& type,
                              const std::vector<Values>& operands, Program& program) {
  const spv::Op opcode = instruction.opcode;
  const bool is_gather = opcode == spv::OpImageGather || opcode == spv::OpImageDrefGather;
  const bool is_projective =
      opcode >= spv::OpImageSampleProjImplicitLod && opcode <= spv::OpImageSampleProjDrefExplicitLod;
  const std::size_t axis_count = get_coordinate_count(type.target);
  const bool has_layer = is_array(type.target) && opcode != spv::OpImageQueryLod;
  if (operands[1].size() < axis_count + (has_layer || is_projective ? 1 : 0))
    throw_unsupported("a texture read with too few coordinates");

  TextureRead read = {.texture = operands[0][0], .coordinates = slice_values(operands[1], 0, axis_count)};
  SampleMode& mode = read.mode;
  mode.is_shadow = opcode == spv::OpImageSampleDrefImplicitLod || opcode == spv::OpImageSampleDrefExplicitLod ||
                   opcode == spv::OpImageSampleProjDrefImplicitLod || opcode == spv::OpImageSampleProjDrefExplicitLod ||
                   opcode == spv::OpImageDrefGather;
  mode.ignores_swizzle = mode.is_shadow;
  mode.kind = is_gather                        ? SampleMode::kGather
              : opcode == spv::OpImageFetch    ? SampleMode::kFetch
              : opcode == spv::OpImageQueryLod ? SampleMode::kQueryLod
                                               : SampleMode::kImplicitLod;
  mode.is_extended = type.target != TextureTarget::k2d || mode.is_shadow || mode.kind > SampleMode::kFetch;
  std::size_t next = 2;
  if (has_layer) read.layer = operands[1][axis_count];
  if (mode.is_shadow) read.reference = operands[next++][0];
  if (opcode == spv::OpImageGather) read.level = operands[next++][0];
  if (is_projective) {
    for (Value& coordinate : read.coordinates) coordinate = coordinate / operands[1][axis_count];
    if (mode.is_shadow) read.reference = read.reference / operands[1][axis_count];
  }

  std::uint32_t operand_mask = instruction.operands.size() > next ? instruction.operands[next] : 0;
  const auto consume_flag = [&](std::uint32_t mask) {
    return (std::exchange(operand_mask, operand_mask & ~mask) & mask) != 0;
  };
  if (!is_gather && consume_flag(spv::ImageOperandsBiasMask)) {
    mode.kind = SampleMode::kBiasedLod;
    read.level = operands[next++][0];
  }
  if (!is_gather && consume_flag(spv::ImageOperandsLodMask)) {
    if (mode.kind != SampleMode::kFetch) mode.kind = SampleMode::kExplicitLod;
    read.level = operands[next++][0];
  }
  if (consume_flag(spv::ImageOperandsGradMask)) {
    read.ddx = operands[next++];
    read.ddy = operands[next++];
  } else if (mode.kind <= SampleMode::kBiasedLod || mode.kind == SampleMode::kQueryLod) {
    read.ddx = *translate_core_operation(spv::OpDPdx, {read.coordinates}, read.coordinates, axis_count);
    read.ddy = *translate_core_operation(spv::OpDPdy, {read.coordinates}, read.coordinates, axis_count);
  }
  if (consume_flag(spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask)) read.offset = operands[next++];
  const bool has_four_offsets = consume_flag(spv::ImageOperandsConstOffsetsMask);
  if (operand_mask != 0) throw_unsupported("that kind of texture read");
  return has_four_offsets ? emit_gather_with_offsets(read, operands[next], program) : emit_texture_read(read, program);
}

}  // namespace

std::optional<Values> translate_image_operation(const Module& module, const SpirvInstruction& instruction,
                                                const std::vector<Values>& operands, Translation& translation) {
  const spv::Op opcode = instruction.opcode;
  if (opcode < spv::OpSampledImage || opcode > spv::OpImageQueryLevels) return std::nullopt;
  if (opcode == spv::OpImage || opcode == spv::OpSampledImage) return operands[0];  // The state is bound with it.
  if (operands[0][0].is_constant()) throw_unsupported("a texture variable that is never assigned");
  const SpirvType& type = module.get_type(module.result_types.at(instruction.ids[0]));
  const auto load_size_word = [&](std::uint32_t k) {
    const Value index = operands[0][0] * kSizeWordCount + (translation.first_size_word + k);
    return translation.program.add_instruction(Op::kLoadWord, Type::kInt, {index});
  };
  Values result = module.make_zeros(instruction.type);
  if (opcode <= spv::OpImageDrefGather || opcode == spv::OpImageQueryLod) {
    const Values channels = translate_texture_read(instruction, type, operands, translation.program);
    for (std::size_t k = 0; k < result.size(); ++k)
      result[k] = emit_arithmetic(Op::kBitcast, result[k].type, {channels.at(k)});
    return result;
  }
  if (opcode == spv::OpImageQueryLevels) return Values{load_size_word(2)};
  if (opcode != spv::OpImageQuerySize && opcode != spv::OpImageQuerySizeLod) return std::nullopt;
  const Value level = operands.size() > 1 ? clamp(operands[1][0], 0, 31) : 0;
  for (std::uint32_t k = 0; k < result.size(); ++k) result[k] = max(load_size_word(k < 2 ? k : 3) >> level, 1);
  if (is_array(type.target)) result.back() = load_size_word(3);
  return result;
}

void expand_shadow_result(Values& components) {
  if (components.size() != 4 || components[0].is_constant() || std::ranges::count(components, components[0]) != 4)
    return;
  Program& program = *components[0].program;
  const Instruction& channel = program.instructions[components[0].bits];
  if (channel.op != Op::kChannel) return;
  const Instruction sample = program.instructions[channel.operands[0].bits];
  auto mode = std::bit_cast<SampleMode>(sample.immediate);
  if (!mode.is_shadow) return;
  mode.ignores_swizzle = false;
  components = emit_channels(program, sample.operands, mode);
}

}  // namespace texkiln::glsl
