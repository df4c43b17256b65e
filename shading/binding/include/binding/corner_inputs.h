// Shader inputs that have a value at each triangle corner, and the vertex shader of a bake, which computes some.
#pragma once

#include <span>
#include <vector>

#include "binding/resolved_bindings.h"

namespace texkiln {

/// Returns `attribute`, which is neither traced nor a varying, at each corner, padded as (0, 0, 0, 1). For a vertex
/// shader, position, normal, tangent and bitangent are in object space.
std::vector<Vec4> compute_corner_attribute(const Scene& scene, const Attribute& attribute, ShaderStage stage);

/// Returns, for each of the shader's inputs, its value at each corner, or nothing unless is_corner_input(). The three
/// corners of a flat input have the last one's value. Call it and the next within run_in_task_arena().
std::vector<std::vector<Vec4>> compute_corner_inputs(const Scene& scene, const ResolvedBindings& bindings, Simd simd);

/// Runs a vertex shader on each corner, and returns the chosen `outputs`.
std::vector<std::vector<Vec4>> shade_corners(const Scene& scene, const ResolvedBindings& vertex,
                                             std::span<const int> outputs, Simd simd);

}  // namespace texkiln
