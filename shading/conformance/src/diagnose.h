#pragma once

#include <vector>

#include "image_check.h"

namespace texkiln::conformance {

/// A fault is reported only if it leaves at most 1 in this many failed texels unexplained.
inline constexpr std::uint32_t kUnexplainedRatio = 10;
/// A hypothesis is tested on a subset of this many failed texels before the full image.
inline constexpr std::size_t kMaxSubsetSize = 200;

/// Returns the faults whose signature is unambiguous, if any. Call it within run_in_task_arena().
std::vector<Diagnosis> diagnose_faults(const DrawSetup& setup, const ImageCheck& check, const Ruling& page_result,
                                       const Verdict& image_result, const Compute& compute);

}  // namespace texkiln::conformance
