// A rasterizer with configurable snapping and fill rule, and helpers shared by the conformance tests.
#pragma once

#include <string>

#include "texkiln/judge.h"

namespace texkiln::test {

struct SimulatedGpu {
  int subpixel_bits = 8;
  SnapRule rounding = SnapRule::kNearest;  // kAny rounds up.
  TieRule ties = TieRule::kTopLeft;        // kAny includes samples on every edge, so shared edges are hit twice.

  GlCoverage operator()(std::span<const Vec4> corners, Size size) const;
};

/// Returns the names of the diagnoses in `result`, or "pass" if it has no fault.
std::string format_faults(const Ruling& result);

}  // namespace texkiln::test
