// Element-wise arithmetic on a batch's channels. Each result is a scratch channel, or the argument if unchanged.
#pragma once

#include "runtime/shading_batch.h"

namespace texkiln {

const float* make_constant_channel(ShadingBatch& batch, float value);

/// Returns values * scale + offset.
const float* scale_and_offset(ShadingBatch& batch, const float* values, float scale, float offset = 0);

/// Returns (values - origin) * scale. Subtracting first preserves precision for values far from 0.
const float* subtract_and_scale(ShadingBatch& batch, const float* values, float origin, float scale);

const float* multiply_channels(ShadingBatch& batch, const float* a, const float* b);

const float* compute_sum(ShadingBatch& batch, const float* a, const float* b);

}  // namespace texkiln
