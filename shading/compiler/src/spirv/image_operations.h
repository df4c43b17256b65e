#pragma once

#include "spirv/module.h"
#include "translation.h"

namespace texkiln::glsl {

/// Translates a texture read or query. `operands` are the values of its ids. Returns nullopt for other instructions.
std::optional<Values> translate_image_operation(const Module& module, const SpirvInstruction& instruction,
                                                const std::vector<Values>& operands, Translation& translation);

/// glslang translates shadow2D() to a depth comparison that is broadcast to a vector. If `components` are such a
/// broadcast, replaces them with the four swizzled channels, which OpenGL defines for that function.
void expand_shadow_result(Values& components);

}  // namespace texkiln::glsl
