// The compiler front end: from a user's file to validated, simplified SPIR-V. All functions throw InputError.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "texkiln/shader.h"

namespace texkiln::glsl {

using Spirv = std::vector<std::uint32_t>;

struct CompiledGlsl {
  Spirv spirv;
  std::vector<std::string> opengl_units;  // Empty for Vulkan GLSL.
  bool is_shadertoy = false;
  bool has_vector_shadow_functions = false;  // It calls shadow2D() or another function of that family.
  std::vector<std::string> smooth_colors;    // Those of gl_Color and gl_SecondaryColor that it redeclares as smooth.
};

/// Returns false under TEXKILN_LLVM=OFF, where the other functions throw MachineError.
bool is_compiler_enabled();

/// `bytes` is the content of `source.path`.
CompiledGlsl compile_glsl(const ShaderSource& source, std::string_view bytes);

bool is_spirv(std::string_view bytes);
/// Accepts either byte order, and validates the module.
Spirv read_spirv(std::string_view bytes, const std::string& name);

/// Freezes specialization constants at their defaults, and removes dead functions. No pass changes arithmetic, since
/// those that do introduce Fma and fold through libm.
Spirv simplify_spirv(const Spirv& spirv, const std::string& name);

}  // namespace texkiln::glsl
