// View shading arithmetic on whole channels of a batch. Results are scratch channels.
#pragma once

#include "runtime/shading_batch.h"
#include "texkiln/view.h"

namespace texkiln {

/// Returns from + t * (to - from), with `t` clamped to [0, 1].
const float* compute_mix(ShadingBatch& batch, const float* from, const float* to, const float* t);

const float* apply_tone_map(ShadingBatch& batch, const float* values, ToneMap curve);

/// Transforms a tangent-space `normal` to world space by the MikkTSpace convention. The result is not normalized.
Channels tangent_normal_to_world(ShadingBatch& batch, const Channels& normal, int uv_set);

/// Returns 0.1 + 0.9 cos^2 of the angle between `normal` and the view direction, which is equal for both sides.
const float* compute_facing_ratio(ShadingBatch& batch, const Channels& normal, const Camera& camera);

}  // namespace texkiln
