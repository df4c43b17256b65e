// Computes a user shader's input values for a batch.
#pragma once

#include "binding/resolved_bindings.h"
#include "runtime/shading_batch.h"

namespace texkiln {

/// Builds the derived data that interpolate_input() reads.
void prepare_inputs(const ResolvedBindings& bindings, SceneCache& scene_cache);

ShaderLanes::Input interpolate_input(ShadingBatch& batch, const ResolvedBindings& bindings, std::size_t index,
                                     bool with_derivatives);

/// Returns gl_FragCoord: the sample position relative to the image's top-left corner, with z = 0.5 and w = 1.
Channels compute_frag_coord(ShadingBatch& batch, Vec2 shift);

/// In a view, sets the depth and w of gl_FragCoord, and gl_FrontFacing, if `interface` uses them.
void add_camera_inputs(ShadingBatch& batch, const ShaderInterface& interface, ShaderLanes& lanes);

/// Returns gl_PrimitiveID: the triangle's index in file order.
const std::int32_t* compute_primitive_id(ShadingBatch& batch);

/// Extrapolates `input`, which has derivatives, by `texels` to the right and down.
void shift_input(ShadingBatch& batch, Vec2 texels, ShaderLanes::Input& input);

}  // namespace texkiln
