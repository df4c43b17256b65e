// The fast path of coverage analysis: finds the texels of a 4x4 block that are far from every edge.
#pragma once

#include "draw_list.h"

namespace texkiln::conformance {

struct BlockCoverage {
  Texel origin;
  /// The lanes whose coverage may depend on snapping or on the fill rule. The arrays are undefined for them.
  LaneMask uncertain_lanes = 0;
  std::array<int, kBlockTexels> hit_counts{};                // The primitives that contain each centre.
  std::array<std::uint32_t, kBlockTexels> top_primitives{};  // The last of them.
};

/// With `is_conservative`, a texel is also uncertain if primitives may overlap it but none contains its centre.
BlockCoverage compute_block_coverage(const DrawList& draw_list, Texel origin, bool is_conservative);

}  // namespace texkiln::conformance
