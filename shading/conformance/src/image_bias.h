#pragma once

#include "bias.h"
#include "image_check.h"

namespace texkiln::conformance {

/// Runs detect_bias() on a sample of the texels that `duties` marks as covered. Call it within run_in_task_arena().
std::optional<Bias> find_image_bias(const DrawSetup& setup, const ImageCheck& check, std::span<const Duty> duties,
                                    const Compute& compute);

}  // namespace texkiln::conformance
