#pragma once

#include <cstdint>
#include <vector>

#include "chart.h"

namespace texkiln::unwrapping {

/// Duplicates vertices until each maps to one point of one chart, or is used only by triangles outside all charts.
/// Returns the source index of each vertex. Throws InputError before modifying `scene`.
std::vector<std::uint32_t> split_seams(Scene& scene, const std::vector<Chart>& charts);

}  // namespace texkiln::unwrapping
