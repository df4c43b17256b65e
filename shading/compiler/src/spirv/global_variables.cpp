#include "spirv/global_variables.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "spirv/components.h"

namespace texkiln::glsl {
namespace {

using Scalar = ShaderType::Scalar;

ShaderType to_shader_type(const SpirvType& type) {
  const Scalar integer = type.is_signed ? Scalar::kInt : Scalar::kUint;
  const Scalar scalar = type.scalar == Type::kFloat ? Scalar::kFloat
                        : type.scalar == Type::kInt ? integer
                                                    : Scalar::kBool;
  return {scalar, static_cast<int>(type.rows), static_cast<int>(type.size / type.rows)};
}

bool is_numeric(const SpirvType& type) { return type.kind >= spv::OpTypeBool && type.kind <= spv::OpTypeMatrix; }

/// Members of a block without an instance name have no prefix.
std::string join_member_path(const std::string& name, const std::string& path) {
  return name.empty() && path.starts_with('.') ? path.substr(1) : name + path;
}

/// Returns GLSL's name for a built-in variable that is passed as an ordinary input or output, or else null.
const char* find_built_in_name(std::uint32_t built_in, bool is_input) {
  switch (built_in) {
    case spv::BuiltInPosition: return "gl_Position";
    case spv::BuiltInPointSize: return "gl_PointSize";
    case spv::BuiltInClipDistance: return "gl_ClipDistance";
    case spv::BuiltInCullDistance: return "gl_CullDistance";
    case spv::BuiltInVertexId:
    case spv::BuiltInVertexIndex: return "gl_VertexID";
    case spv::BuiltInInstanceId:
    case spv::BuiltInInstanceIndex: return "gl_InstanceID";
    case spv::BuiltInPointCoord: return "gl_PointCoord";
    case spv::BuiltInSampleId: return "gl_SampleID";
    case spv::BuiltInSamplePosition: return "gl_SamplePosition";
    case spv::BuiltInSampleMask: return is_input ? "gl_SampleMaskIn" : "gl_SampleMask";
    case spv::BuiltInFragDepth: return "gl_FragDepth";
    default: return nullptr;
  }
}

Type to_ir_type(const ShaderType& type) { return type.scalar == Scalar::kFloat ? Type::kFloat : Type::kInt; }

}  // namespace

GlobalVariables::GlobalVariables(const Module& module, VariableStorage& storage, Translation& translation)
    : module_(module), storage_(storage), translation_(translation) {
  for (const auto& [id, instruction] : module.globals) {
    if (instruction.opcode != spv::OpVariable) continue;
    try {
      declare_variable(instruction);
    } catch (const TranslationError& error) {
      storage.declare_unsupported(id, error);
    }
  }
  ShaderInterface& interface = translation.interface;
  interface.has_early_fragment_tests = module.execution_modes.contains(spv::ExecutionModeEarlyFragmentTests);
  interface.has_upper_left_origin = module.execution_modes.contains(spv::ExecutionModeOriginUpperLeft);
  interface.has_integer_pixel_center = module.execution_modes.contains(spv::ExecutionModePixelCenterInteger);
  translation.first_size_word = storage.words.size();
  storage.words.resize(storage.words.size() + kSizeWordCount * sampler_words_.size());
}

void GlobalVariables::collect_leaves(Id type_id, Leaf parent, bool keep_arrays, std::vector<Leaf>& leaves) const {
  const SpirvType& type = module_.get_type(type_id);
  parent.type = &type;
  if (type.kind == spv::OpTypeArray && keep_arrays && is_numeric(module_.get_type(type.element))) {
    parent.type = &module_.get_type(type.element), parent.elements = type.count;
  }
  const bool is_array = parent.type->kind == spv::OpTypeArray;
  if (!is_array && type.kind != spv::OpTypeStruct) return leaves.push_back(parent);
  for (std::uint32_t k = 0; k < (is_array ? type.count : type.members.size()); ++k) {
    const std::string member = module_.get_name(type_id, k);
    const std::string suffix = is_array         ? format_text("[{}]", k)
                               : member.empty() ? format_text("._{}", k)
                                                : "." + member;
    const auto [member_type, member_offset] = module_.get_member(type_id, k);
    collect_leaves(member_type, {parent.path + suffix, nullptr, parent.offset + member_offset, 1}, keep_arrays, leaves);
  }
}

std::vector<GlobalVariables::Leaf> GlobalVariables::get_leaves(Id type, bool keep_arrays) const {
  std::vector<Leaf> leaves;
  collect_leaves(type, {"", nullptr, 0, 1}, keep_arrays, leaves);
  return leaves;
}

std::string GlobalVariables::get_interface_name(Id variable, Id type, std::string_view default_prefix) const {
  std::string name = module_.get_name(variable);
  while (module_.get_type(type).kind == spv::OpTypeArray) type = module_.get_type(type).element;
  if (module_.get_decoration(type, spv::DecorationBlock) && !module_.get_name(type).empty()) {
    return name.empty() ? name : module_.get_name(type);
  }
  if (!name.empty()) return name;
  const std::uint32_t binding = module_.get_decoration(variable, spv::DecorationBinding).value_or(variable);
  return format_text("{}{}", default_prefix,
                     module_.get_decoration(variable, spv::DecorationLocation).value_or(binding));
}

void GlobalVariables::declare_variable(const SpirvInstruction& variable) {
  const Id id = variable.result, type = module_.get_type(variable.type).element;
  const Values initial = variable.ids.empty() ? module_.make_zeros(type) : module_.get_constant(variable.ids[0]);
  const std::uint32_t storage_class = variable.operands[0];
  if (const auto built_in = module_.get_decoration(id, spv::DecorationBuiltIn)) {
    if (const std::optional<Values> values = load_built_in(*built_in)) {
      if (!std::ranges::equal(*values, initial, {}, &Value::type, &Value::type))
        throw_unsupported("a built-in of the wrong type");
      return storage_.declare_variable(id, *values);
    }
    if (find_built_in_name(*built_in, true) == nullptr)
      throw_unsupported(module_.get_name(id).empty() ? format_text("built-in {}", *built_in) : module_.get_name(id));
  }
  switch (storage_class) {
    case spv::StorageClassInput: return declare_input(id, type);
    case spv::StorageClassOutput:
      declare_output(id, type);
      storage_.declare_variable(id, initial);
      return storage_.stored_scalars[id].assign(initial.size(), !variable.ids.empty());
    case spv::StorageClassPrivate: return storage_.declare_variable(id, initial);
    case spv::StorageClassUniformConstant:
    case spv::StorageClassUniform:
    case spv::StorageClassPushConstant: return declare_uniform(variable, type, initial);
    case spv::StorageClassAtomicCounter: throw_unsupported("atomic_uint");
    case spv::StorageClassStorageBuffer: throw_unsupported("a buffer block");
    default: throw_unsupported(format_text("storage class {}", storage_class));
  }
}

std::optional<Values> GlobalVariables::load_built_in(std::uint32_t built_in) {
  const auto input = [&](Type type, std::size_t index, int component) {
    return translation_.program.add_instruction(Op::kInput, type, {}, get_stream_index(index, component));
  };
  Values values;
  switch (built_in) {
    case spv::BuiltInFragCoord:
      for (int k = 0; k < 4; ++k) values.push_back(input(Type::kFloat, kFragCoord, k));
      if (module_.execution_modes.contains(spv::ExecutionModePixelCenterInteger)) {
        for (int k = 0; k < 2; ++k) values[k] = values[k] - 0.5F;
      }
      return values;
    case spv::BuiltInPrimitiveId: return Values{input(Type::kInt, kPrimitiveId, 0)};
    case spv::BuiltInFrontFacing: return Values{is_equal(input(Type::kInt, kBackFacing, 0), 0)};
    case spv::BuiltInHelperInvocation: return Values{false};
    default: return std::nullopt;
  }
}

std::vector<GlobalVariables::Column> GlobalVariables::list_columns(Id variable, Id type) const {
  using Interpolation = ShaderInterface::Interpolation;
  using Sampling = ShaderInterface::Sampling;
  const bool is_input = module_.globals.at(variable).operands[0] == spv::StorageClassInput;
  Id block = type;
  while (module_.get_type(block).kind == spv::OpTypeArray) block = module_.get_type(block).element;
  const bool is_block = module_.get_decoration(block, spv::DecorationBlock).has_value();
  const std::string root = get_interface_name(variable, type, is_input ? "input" : "output");
  std::optional<std::uint32_t> location = module_.get_decoration(variable, spv::DecorationLocation);
  std::vector<Column> columns;
  for (const Leaf& leaf : get_leaves(type, false)) {
    // The member of a block may have decorations of its own.
    std::uint32_t member = 0;
    const std::uint32_t offset = leaf.offset % module_.get_type(block).size;
    while (is_block && member + 1 < module_.get_type(block).members.size() &&
           module_.get_member(block, member + 1).second <= offset)
      ++member;
    const auto get_decoration = [&](spv::Decoration kind) {
      const auto own = module_.get_decoration(block, kind, member);
      return own ? own : module_.get_decoration(variable, kind);
    };
    if (is_block && module_.get_member(block, member).second == leaf.offset &&
        module_.get_decoration(block, spv::DecorationLocation, member))
      location = get_decoration(spv::DecorationLocation);
    if (get_decoration(spv::DecorationIndex).value_or(0) != 0) throw_unsupported("dual-source blending");
    if (!is_numeric(*leaf.type) || leaf.type->scalar == Type::kBool)
      throw_unsupported("an input or output of that type");

    ShaderInterface::Variable column = {join_member_path(root, leaf.path), to_shader_type(*leaf.type)};
    if (const auto built_in = get_decoration(spv::DecorationBuiltIn)) {
      const char* const name = find_built_in_name(*built_in, is_input);
      if (name != nullptr)
        column.name = name + (leaf.path.ends_with(']') ? leaf.path.substr(leaf.path.rfind('[')) : "");
    }
    column.link_name = is_block && !column.is_built_in() ? module_.get_name(block) + leaf.path : column.name;
    column.component = static_cast<int>(get_decoration(spv::DecorationComponent).value_or(0) & 3);
    if (get_decoration(spv::DecorationFlat)) column.interpolation = Interpolation::kFlat;
    if (get_decoration(spv::DecorationNoPerspective)) column.interpolation = Interpolation::kNoPerspective;
    if (get_decoration(spv::DecorationCentroid)) column.sampling = Sampling::kCentroid;
    if (get_decoration(spv::DecorationSample)) column.sampling = Sampling::kSample;
    const int column_count = std::exchange(column.type.column_count, 1);
    for (int k = 0; k < column_count; ++k) {
      ShaderInterface::Variable& added = columns.emplace_back(column, leaf.offset + k * leaf.type->rows).description;
      if (location) added.location = static_cast<int>((*location)++ & 0xFFFF);
      if (column_count == 1) continue;
      added.name += format_text("[{}]", k);
      added.link_name += format_text("[{}]", k);
    }
  }
  return columns;
}

void GlobalVariables::declare_input(Id variable, Id type) {
  std::vector<ShaderInterface::Input>& inputs = translation_.interface.inputs;
  Values values;
  for (const Column& column : list_columns(variable, type)) {
    const ShaderType& column_type = column.description.type;
    for (int k = 0; k < column_type.row_count; ++k) {
      const std::uint32_t stream = get_stream_index(kBuiltInInputCount + inputs.size(), k);
      values.push_back(translation_.program.add_instruction(Op::kInput, to_ir_type(column_type), {}, stream));
    }
    inputs.push_back(column.description);
  }
  storage_.declare_variable(variable, values);
}

void GlobalVariables::declare_output(Id variable, Id type) {
  for (const Column& column : list_columns(variable, type))
    outputs_.push_back({column.description, {{}, variable, column.offset}});
}

void GlobalVariables::declare_uniform(const SpirvInstruction& variable, Id type, const Values& initial) {
  const std::uint32_t first = storage_.declare_uniform(variable.result, initial);
  const std::string name = get_interface_name(variable.result, type, "uniform"),
                    instance = module_.get_name(variable.result);
  ShaderInterface& interface = translation_.interface;
  const auto first_binding = module_.get_decoration(variable.result, spv::DecorationBinding);
  int binding = first_binding ? static_cast<int>(*first_binding & 0xFFFF) : -1;
  for (const Leaf& leaf : get_leaves(type, true)) {
    if (leaf.type->is_texture()) {
      storage_.words[first + leaf.offset] = interface.samplers.size();
      sampler_words_.push_back(first + leaf.offset);
      interface.samplers.push_back({join_member_path(name, leaf.path), false, leaf.type->target,
                                    to_shader_type(module_.get_type(leaf.type->texel)).scalar, leaf.type->is_shadow,
                                    first_binding ? binding++ : -1});
    } else if (is_numeric(*leaf.type)) {
      std::string block;
      if (variable.operands[0] != spv::StorageClassUniformConstant) {
        const bool is_array = module_.get_type(type).kind == spv::OpTypeArray;
        block = is_array ? name + leaf.path.substr(0, leaf.path.find('.')) : module_.get_name(type);
      }
      interface.uniforms.push_back({join_member_path(name, leaf.path),
                                    name == instance ? "" : join_member_path(instance, leaf.path), block,
                                    to_shader_type(*leaf.type), static_cast<int>(leaf.elements), !variable.ids.empty(),
                                    first + leaf.offset, false, binding});
    }
  }
}

void GlobalVariables::finalize_translation() {
  for (Output& output : outputs_) {
    const auto first = storage_.stored_scalars.at(output.pointer.variable).begin() + output.pointer.offset;
    output.description.is_used = std::ranges::contains(first, first + output.description.type.row_count, true);
  }
  std::erase_if(outputs_,
                [](const Output& output) { return output.description.is_built_in() && !output.description.is_used; });
  std::ranges::stable_sort(outputs_, {}, [](const Output& output) {
    return std::pair(static_cast<unsigned>(output.description.location), output.description.name);
  });
  for (const Output& output : outputs_) {
    const ShaderType& type = output.description.type;
    Values values =
        storage_.load_value(output.pointer, Values(type.row_count, type.scalar == Scalar::kFloat ? Value(0.0F) : 0));
    values = map_components(type.scalar == Scalar::kFloat ? canonicalize_nan : bitcast_to_float, values);
    values.resize(4, 0.0F);
    append_values(translation_.program.outputs, values);
    translation_.interface.outputs.push_back(output.description);
  }
  for (std::size_t k = 0; k < sampler_words_.size(); ++k) {
    translation_.interface.samplers[k].is_used = storage_.words_read.contains(sampler_words_[k]);
  }
  for (ShaderInterface::Uniform& uniform : translation_.interface.uniforms) {
    const auto first_read = storage_.words_read.lower_bound(uniform.first_word);
    uniform.is_used = first_read != storage_.words_read.end() &&
                      *first_read < uniform.first_word + uniform.element_count * uniform.type.get_component_count();
  }
  translation_.words = storage_.words;
}

}  // namespace texkiln::glsl
