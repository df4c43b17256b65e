#include "programmable/linked_program.h"

#include <algorithm>

#include "base/text.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using Interpolation = ShaderInterface::Interpolation;
using Sampling = ShaderInterface::Sampling;
using Variable = ShaderInterface::Variable;

class ProgramLinker {
 public:
  ProgramLinker(const DrawCommand& draw, const CommandList& list)
      : state_(draw.state),
        list_(list),
        vertex_(draw.program->vertex.get_interface()),
        fragment_(draw.program->fragment.get_interface()) {}

  LinkedProgram link_stages() {
    link_position();
    program_.inputs.resize(fragment_.inputs.size());
    program_.has_system_inputs =
        fragment_.uses_frag_coord || fragment_.uses_primitive_id || fragment_.uses_front_facing;
    program_.is_per_sample = state_.sample_shading;
    std::vector<std::size_t> varying_inputs;
    for (std::size_t k = 0; k < fragment_.inputs.size(); ++k) {
      if (fragment_.inputs[k].is_used && !link_system_input(k)) varying_inputs.push_back(k);
    }
    const auto get_group_key = [&](std::size_t index) {
      const Variable& input = fragment_.inputs[index];
      return std::pair(get_interpolation(input), input.sampling == Sampling::kCentroid && list_.samples > 1);
    };
    std::ranges::stable_sort(varying_inputs, {}, get_group_key);
    for (const std::size_t index : varying_inputs) {
      const auto [interpolation, is_centroid] = get_group_key(index);
      std::vector<LinkedProgram::VaryingGroup>& groups = program_.groups;
      if (groups.empty() || groups.back().interpolation != interpolation || groups.back().is_centroid != is_centroid)
        groups.push_back({interpolation, is_centroid, false, program_.varyings.size()});
      link_varying(index, groups.back());
    }
    program_.is_per_sample &= list_.samples > 1;
    link_outputs();
    return std::move(program_);
  }

 private:
  static int find_variable(const std::vector<Variable>& variables, std::string_view link_name) {
    const auto match = std::ranges::find(variables, link_name, &Variable::link_name);
    return match == variables.end() ? -1 : static_cast<int>(match - variables.begin());
  }

  int add_field(LinkedProgram::RecordField field) {
    program_.fields.push_back(field);
    return static_cast<int>(program_.fields.size()) - 1;
  }

  void link_position() {
    const int position = find_variable(vertex_.outputs, "gl_Position");
    for (int k = 0; k < 4; ++k) add_field({position, k});
    const int point_size = find_variable(vertex_.outputs, "gl_PointSize");
    if (point_size >= 0 && state_.has_program_point_size) program_.point_size_field = add_field({point_size});
    const int clip_vertex = find_variable(vertex_.outputs, "gl_ClipVertex");
    const bool writes_distances = std::ranges::any_of(
        vertex_.outputs, [](const Variable& output) { return output.name.starts_with("gl_ClipDistance"); });
    for (int k = 0; k < kMaxClipDistances; ++k) {
      if (const int cull = find_variable(vertex_.outputs, format_text("gl_CullDistance[{}]", k)); cull >= 0)
        program_.cull_fields.push_back(add_field({cull}));
      if ((state_.clip_distance_mask >> k & 1) == 0) continue;
      program_.clip_fields.push_back(
          writes_distances ? add_field({find_variable(vertex_.outputs, format_text("gl_ClipDistance[{}]", k))})
                           : add_field({.output = clip_vertex >= 0 ? clip_vertex : position, .clip_plane = k}));
    }
  }

  bool link_system_input(std::size_t index) {
    const Variable& input = fragment_.inputs[index];
    LinkedProgram::InputChannels& linked = program_.inputs[index];
    program_.is_per_sample |=
        input.sampling == Sampling::kSample || input.name == "gl_SampleID" || input.name == "gl_SamplePosition";
    if (input.name == "gl_PointCoord") {
      linked = {{LinkedProgram::kPointCoord, LinkedProgram::kPointCoord + 3, -1, -1}, true};
    } else if (input.name == "gl_SamplePosition") {
      linked = {{LinkedProgram::kSamplePosition, LinkedProgram::kSamplePosition + 1, -1, -1}};
    } else if (input.name == "gl_SampleID" || input.name == "gl_SampleMaskIn[0]") {
      linked.channels[0] = input.name == "gl_SampleID" ? LinkedProgram::kSampleId : LinkedProgram::kSampleMaskIn;
    } else {
      return false;
    }
    program_.has_system_inputs = true;
    return true;
  }

  Interpolation get_interpolation(const Variable& input) const {
    if (input.type.scalar != ShaderType::Scalar::kFloat) return Interpolation::kFlat;
    if (input.interpolation != Interpolation::kDefault) return input.interpolation;
    return input.is_built_in_color() && state_.compatibility.has_flat_shading ? Interpolation::kFlat
                                                                              : Interpolation::kSmooth;
  }

  /// Returns the vertex shader's output for `input`, or -1 for a built-in variable that it does not write.
  int find_source(const Variable& input, bool is_back) const {
    const int index = find_vertex_output(vertex_, input, is_back);
    if (index >= 0 || input.is_built_in()) return index;
    throw InputError("the fragment shader reads {}, which the vertex shader does not declare.", input.name);
  }

  void link_varying(std::size_t index, LinkedProgram::VaryingGroup& group) {
    const Variable& input = fragment_.inputs[index];
    const bool is_color = input.is_built_in_color();
    const bool has_derivatives = input.needs_derivatives && group.interpolation != Interpolation::kFlat;
    program_.inputs[index].has_derivatives = has_derivatives;
    for (int k = 0; k < input.type.row_count; ++k) {
      const int front = add_field({find_source(input, false), k, is_color});
      const int back =
          is_color && state_.compatibility.has_two_sided_color ? add_field({find_source(input, true), k, true}) : front;
      program_.varyings.push_back({{front, back}, program_.channel_count, has_derivatives});
      program_.inputs[index].channels[k] = program_.channel_count;
      program_.channel_count += has_derivatives ? 3 : 1;
    }
    group.has_derivatives |= has_derivatives;
    group.end = program_.varyings.size();
  }

  void link_outputs() {
    program_.target_sources.resize(list_.targets.size(), {-1, -1, -1, -1});
    for (std::size_t index = 0; index < fragment_.outputs.size(); ++index) {
      const Variable& output = fragment_.outputs[index];
      for (std::size_t target = 0; target < list_.targets.size(); ++target) {
        if (output.name != "gl_FragColor" && std::cmp_not_equal(get_target_index(fragment_, index), target)) continue;
        if (output.type.scalar != list_.targets[target].scalar)
          throw InputError("output {} is a {}, which target {} cannot store.", output.name, output.type.get_glsl_name(),
                           target);
        for (int k = 0; k < output.type.row_count && output.component + k < 4; ++k)
          program_.target_sources[target][output.component + k] = 4 * static_cast<int>(index) + k;
      }
    }
    program_.depth_output = find_variable(fragment_.outputs, "gl_FragDepth");
    if (list_.samples > 1) program_.sample_mask_output = find_variable(fragment_.outputs, "gl_SampleMask[0]");
    program_.has_late_tests =
        (state_.depth_test || state_.stencil) && !fragment_.has_early_fragment_tests &&
        (fragment_.uses_discard || program_.depth_output >= 0 || program_.sample_mask_output >= 0);
  }

  const RenderState& state_;
  const CommandList& list_;
  const ShaderInterface &vertex_, &fragment_;
  LinkedProgram program_;
};

}  // namespace

LinkedProgram link_program(const DrawCommand& draw, const CommandList& list) {
  return ProgramLinker(draw, list).link_stages();
}

VertexRange get_vertex_range(const DrawCommand& draw) {
  if (!draw.indices || draw.count == 0) return {draw.first, draw.count};
  const auto [low, high] = std::ranges::minmax(std::span(*draw.indices).subspan(draw.first, draw.count));
  return {low, std::size_t{high} - low + 1};
}

}  // namespace texkiln
