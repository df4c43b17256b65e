#pragma once

#include <vector>

#include "rasterizer/surface_texel.h"
#include "texkiln/atlas.h"

namespace texkiln {

/// The covered texels of an atlas that is a single image.
struct SurfacePage {
  TextureSet set;
  UvViewport viewport;
  std::vector<SurfaceTexel> texels;  // Tile by tile.
};

/// Ignores AtlasOptions::split. Throws InputError for Outside::kUdim, and for UVs that overlap unless `allows_overlap`.
/// Call within run_in_task_arena().
SurfacePage rasterize_surface_page(const Scene& scene, AtlasOptions options, Size size, Coverage coverage,
                                   bool allows_overlap, const Compute& compute);

}  // namespace texkiln
