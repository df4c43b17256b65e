#include "texkiln/shader.h"

#include <atomic>
#include <future>

#include "base/text.h"
#include "compiler/frontend/front_end.h"
#include "jit/jit_function.h"
#include "shader_limits.h"
#include "texkiln/error.h"
#include "translation.h"

namespace texkiln {
namespace {

using glsl::Translation;

void check_limits(const Translation& translation) {
  if (translation.analysis.regions[0].operation_count > glsl::kMaxOperations) {
    throw InputError("{}: has over {} operations after inlining. Use loops instead of repeated calls.",
                     translation.name, glsl::kMaxOperations);
  }
  for (std::size_t k = 0; k < translation.program.instructions.size(); ++k) {
    const glsl::Instruction& instruction = translation.program.instructions[k];
    if (instruction.op == glsl::Op::kSample && translation.analysis.live_points[k] != 0 &&
        translation.analysis.get_uniformity(instruction.operands[0]) == glsl::Uniformity::kVarying) {
      throw InputError("{}: a sampler index that varies between texels is not supported. Use if or switch.",
                       translation.name);
    }
  }
}

void record_interface_usage(Translation& translation) {
  const auto is_input_read = [&](std::size_t input, bool derivatives) {
    for (std::uint32_t stream = glsl::get_stream_index(input, 0); stream < glsl::get_stream_index(input + 1, 0);
         ++stream) {
      if (translation.analysis.live_streams[stream] && (!derivatives || stream % glsl::kPointCount != 0)) return true;
    }
    return false;
  };
  ShaderInterface& interface = translation.interface;
  for (std::size_t k = 0; k < interface.inputs.size(); ++k) {
    interface.inputs[k].is_used = is_input_read(glsl::kBuiltInInputCount + k, false);
    interface.inputs[k].needs_derivatives = is_input_read(glsl::kBuiltInInputCount + k, true);
  }
  interface.uses_frag_coord = is_input_read(glsl::kFragCoord, false);
  interface.uses_frag_coord_depth = std::ranges::contains(
      translation.analysis.live_streams.begin() + glsl::get_stream_index(glsl::kFragCoord, 2),
      translation.analysis.live_streams.begin() + glsl::get_stream_index(glsl::kFragCoord, 4), true);
  interface.uses_front_facing = is_input_read(glsl::kBackFacing, false);
  interface.uses_primitive_id = is_input_read(glsl::kPrimitiveId, false);
  interface.uses_discard = translation.program.discarded != false;
}

/// `spirv` must be valid: a five-word header, then instructions that start with their word count and opcode.
bool has_derivative_instruction(std::span<const std::uint32_t> spirv) {
  constexpr std::uint32_t kOpDPdx = 207, kOpFwidthCoarse = 215;
  for (std::size_t index = 5; index < spirv.size(); index += spirv[index] >> 16) {
    const std::uint32_t opcode = spirv[index] & 0xFFFF;
    if (opcode >= kOpDPdx && opcode <= kOpFwidthCoarse) return true;
  }
  return false;
}

std::unique_ptr<Translation> compile_shader(const ShaderSource& source) {
  const std::string name = source.path.string(), bytes = source.read(source.path);
  if (bytes.size() > glsl::kMaxSourceBytes) {
    throw InputError("{}: exceeds the maximum shader size of {} bytes.", name, glsl::kMaxSourceBytes);
  }
  glsl::CompiledGlsl compiled;
  if (!glsl::is_spirv(bytes)) {
    compiled = glsl::compile_glsl(source, bytes);
  } else if (source.defines.empty()) {
    compiled.spirv = glsl::read_spirv(bytes, name);
  } else {
    throw InputError("{}: -D has no effect on SPIR-V. Pass it to the compiler that generated the file.", name);
  }
  std::unique_ptr<Translation> translation = glsl::translate_spirv(
      glsl::simplify_spirv(compiled.spirv, name), name, {source.stage, compiled.has_vector_shadow_functions});
  translation->opengl_units = std::move(compiled.opengl_units);
  for (ShaderInterface::Input& input : translation->interface.inputs) {
    if (std::ranges::contains(compiled.smooth_colors, input.name))
      input.interpolation = ShaderInterface::Interpolation::kSmooth;
  }
  translation->interface.is_shadertoy = compiled.is_shadertoy;
  translation->interface.uses_derivative_functions = has_derivative_instruction(compiled.spirv);
  translation->analysis =
      analyze_program(translation->program, glsl::kBuiltInInputCount + translation->interface.inputs.size());
  check_limits(*translation);
  record_interface_usage(*translation);
  return translation;
}

}  // namespace

std::string ShaderType::get_glsl_name() const {
  constexpr std::array<std::string_view, 4> kScalars = {"float", "int", "uint", "bool"};
  const std::string_view scalar_name = kScalars.at(static_cast<std::size_t>(scalar));
  if (column_count > 1)
    return row_count == column_count ? format_text("mat{}", row_count)
                                     : format_text("mat{}x{}", column_count, row_count);
  if (row_count == 1) return std::string(scalar_name);
  return format_text("{}vec{}", scalar_name.substr(0, scalar == Scalar::kFloat ? 0 : 1), row_count);
}

std::string ShaderInterface::SamplerUniform::get_glsl_name() const {
  constexpr std::array kTargets = {"1D", "2D", "3D", "Cube", "2DRect", "1DArray", "2DArray", "CubeArray"};
  constexpr std::array kPrefixes = {"", "i", "u"};
  return format_text("{}sampler{}{}", kPrefixes.at(static_cast<std::size_t>(scalar)),
                     kTargets.at(static_cast<std::size_t>(target)), is_shadow ? "Shadow" : "");
}

int find_vertex_output(const ShaderInterface& vertex, const ShaderInterface::Input& input, bool is_back_facing) {
  auto output = std::ranges::find_if(vertex.outputs, [&](const ShaderInterface::Output& candidate) {
    return input.location >= 0 && candidate.location == input.location && candidate.component == input.component;
  });
  const std::string name =
      input.is_built_in_color() ? (is_back_facing ? "gl_Back" : "gl_Front") + input.name.substr(3) : input.link_name;
  if (output == vertex.outputs.end())
    output = std::ranges::find(vertex.outputs, name, &ShaderInterface::Output::link_name);
  if (output == vertex.outputs.end()) return -1;
  if (output->type.scalar != input.type.scalar || output->type.row_count < input.type.row_count) {
    throw InputError("{} is a {} in the vertex shader, but a {} in the fragment shader.", input.name,
                     output->type.get_glsl_name(), input.type.get_glsl_name());
  }
  return static_cast<int>(output - vertex.outputs.begin());
}

// Constants are folded here, so the caller's rounding mode must not apply.
Shader::Shader(const ShaderSource& source) {
  run_in_task_arena({}, [&] {
    // Loading LLVM takes about as long as the first run of the front end.
    static std::atomic_flag is_preloaded;
    std::future<void> llvm;
    if (get_thread_count() > 1 && !is_preloaded.test_and_set())
      llvm = std::async(std::launch::async, glsl::preload_llvm);
    translation_ = compile_shader(source);
  });
}

const std::string& Shader::get_name() const { return translation_->name; }
const ShaderInterface& Shader::get_interface() const { return translation_->interface; }

const std::string& Shader::get_opengl_source() const { return get_opengl_units().front(); }

std::span<const std::string> Shader::get_opengl_units() const {
  if (translation_->opengl_units.empty()) {
    throw InputError(
        "{}: SPIR-V runs on the CPU only, as does Vulkan GLSL. For OpenGL, convert it to GLSL with spirv-cross.",
        get_name());
  }
  return translation_->opengl_units;
}

}  // namespace texkiln
