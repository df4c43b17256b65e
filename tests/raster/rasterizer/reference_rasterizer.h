// Reference implementations of coverage and dilation, written for clarity. They share no code with the product.
#pragma once

#include <vector>

#include "rasterizer/coverage.h"
#include "support/scenes.h"

namespace texkiln::test {

struct ReferenceTexel {
  int triangle = -1;
  int hit_count = 0;  // Number of triangles that contain the sample.
  bool is_conservative_only = false;
  double second = 0, third = 0;  // Barycentric weights of `triangle` at the shading point.
};

/// Returns the texels of `window` in row-major order. The window allows checking regions of very large images.
std::vector<ReferenceTexel> rasterize_reference(const std::vector<UvTriangle>& triangles, const UvViewport& viewport,
                                                Coverage mode, const Tile& window, SampleOffset sample = {});

/// Dilates one pass at a time. Negative values mark empty texels.
void dilate_reference(std::vector<int>& texels, Size size, int pass_count, bool wrap);

}  // namespace texkiln::test
