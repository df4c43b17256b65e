// Occlusion culling in UV space, for consumers whose cost would otherwise grow with stacked or repeating UVs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/raster_types.h"

namespace texkiln {

/// A triangle, translated so that `uv_tile` maps to the image.
struct TriangleCopy {
  std::uint32_t triangle = 0;
  UvTile uv_tile;
};

/// Enough layers to count overlapped texels; and to find what a shader that discards exposes, in all but rare texels.
inline constexpr int kOpaqueLayerCount = 2, kDiscardLayerCount = 16;
/// The minimum of OpenGL and Vulkan.
inline constexpr int kMinSubpixelBits = 4;

struct OcclusionCullingOptions {
  Coverage coverage = Coverage::kCenter;
  int sample_count = 1;
  int layer_count = kOpaqueLayerCount;  // This many triangles are kept at each sample. At most 255.
  int subpixel_bits = kMinSubpixelBits;
  double overestimate = 0;  // Of conservative coverage, in texels.
};

/// Returns whether `layout` covers the image so many times that cull_occluded_triangles() culls it.
bool has_high_overdraw(const Layout& layout, const UvViewport& viewport);

/// Returns, in draw order, the copies that a conformant rasterizer may put in the top layers of a texel or a sample.
/// Returns nullopt unless has_high_overdraw().
std::optional<std::vector<TriangleCopy>> cull_occluded_triangles(const Layout& layout, const UvViewport& viewport,
                                                                 const OcclusionCullingOptions& options,
                                                                 const Compute& compute);

}  // namespace texkiln
