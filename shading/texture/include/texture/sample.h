#pragma once

#include <array>

#include "texkiln/compute.h"
#include "texkiln/material.h"
#include "texture/texture.h"

namespace texkiln {

/// Per-lane texture coordinates and their derivatives per output texel, to the right and down.
struct SamplePoints {
  int count = 0;  // A multiple of 16.
  std::array<const float*, 2> uv{}, ddx{}, ddy{};
};

/// Returns whether sample_texture() reads ddx and ddy.
inline bool needs_derivatives(const Sampler& sampler) {
  return sampler.mip != MipFilter::kNone || sampler.minify != sampler.magnify;
}

/// Filters as OpenGL specifies, in float. Any coordinate is safe; NaN is treated as 0.
void sample_texture(const Texture& texture, const Sampler& sampler, const UvTransform& transform,
                    const SamplePoints& points, const std::array<float*, 4>& rgba, Simd simd);

}  // namespace texkiln
