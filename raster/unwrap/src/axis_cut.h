#pragma once

#include "patch.h"

namespace texkiln::unwrapping {

inline constexpr int kBinCount = 64;

/// What the search for a cut and its refinement need to know about a patch.
struct CutCosts {
  explicit CutCosts(const Patch& patch);

  double area = 0;
  /// Per face, the coplanar neighbour that shares the longest edge of both, or the face itself if none does.
  UninitializedVector<std::uint32_t> quad_partners;
  /// Per half-edge: its length, reduced at creases, which hide seams, and increased on quad diagonals.
  UninitializedVector<double> edge_costs;
};

/// A level set of the position or the normal along an axis.
struct AxisCut {
  double score = 0;                        // 0 if there is no valid cut.
  UninitializedVector<std::uint8_t> bins;  // Per face.
  int split_bin = 0;                       // The first bin of the upper side.
};

/// Evaluates the world axes and the principal axes of positions and of normals.
AxisCut find_axis_cut(const Patch& patch, const CutCosts& costs);

}  // namespace texkiln::unwrapping
