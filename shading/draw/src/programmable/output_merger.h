#pragma once

#include "programmable/fragment_batch.h"

namespace texkiln {

/// Applies the sample mask and any late tests to the shaded `batch`, and blends its colours into the framebuffer.
void merge_fragments(FragmentBatch& batch, Simd simd);

/// Returns the linear value of each 8-bit sRGB code.
std::span<const float> get_srgb_table();

/// Returns the linear value that `channel` of a target that is not an integer one stores for `value`.
float round_to_format(float value, const TargetFormat& format, int channel, Simd simd);

}  // namespace texkiln
