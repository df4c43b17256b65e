#pragma once

#include <cstdint>
#include <vector>

#include "texkiln/image.h"

namespace TEXKILN_API texkiln {

/// Per-pixel coverage in row-major order. Row 0 is at y = -1 in clip space.
struct GlCoverage {
  Size size;
  std::vector<std::uint32_t> triangles;  // One-based index of the last triangle drawn at the pixel; 0 for none.
  std::vector<std::uint8_t> hits;        // Fragment count, saturating at 255.
};

}  // namespace TEXKILN_API texkiln
