#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/linear.h"

namespace texkiln {

using Segment = std::array<Vec3, 2>;

/// The collinear segment that two edges have in common.
struct EdgeOverlap {
  std::array<std::uint32_t, 2> edges;
  std::array<std::array<double, 2>, 2> intervals;  // Per edge, the segment's start and end parameters, in [0, 1].
};

/// Returns the overlaps of collinear, oppositely directed `edges`, to within the rounding error of their coordinates,
/// which must be finite. Call it within run_in_task_arena().
std::vector<EdgeOverlap> find_edge_overlaps(std::span<const Segment> edges, const Compute& compute);

}  // namespace texkiln
