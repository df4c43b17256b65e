#pragma once

#include <functional>
#include <span>

#include "rasterizer/tile_binner.h"

namespace texkiln {

/// A covered texel, and the point of the surface at which a bake shades it.
struct SurfaceTexel {
  std::uint32_t index = 0;  // y * width + x.
  std::uint32_t triangle = 0;
  Vec2 barycentrics;  // The weights of the second and third corner.
};

/// Calls `visit` concurrently, once for each tile of `binner`. Call within run_in_task_arena().
void rasterize_surface_texels(const TileBinner& binner, Coverage mode, const Compute& compute,
                              const std::function<void(const Tile&, std::span<const SurfaceTexel>)>& visit);

}  // namespace texkiln
