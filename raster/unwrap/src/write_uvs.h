#pragma once

#include "footprint.h"

namespace texkiln::unwrapping {

/// Stores the placed charts in `result.uv_set`, and repairs what rounding does to slivers. Seams must be split already.
void write_chart_uvs(Scene& scene, const std::vector<Chart>& charts, const std::vector<ChartTransform>& transforms,
                     Size size, Unwrapped& result, const Compute& compute);

}  // namespace texkiln::unwrapping
