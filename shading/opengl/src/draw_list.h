#pragma once

#include <cstdint>
#include <vector>

#include "texkiln/bake_options.h"

namespace texkiln::gl {

/// Consecutive triangles of one submesh, translated so that `uv_tile` maps to the image; or one triangle, with an
/// instance for each UV tile of a rectangle.
struct DrawCall {
  std::uint32_t submesh = 0, first_triangle = 0, triangle_count = 0;
  UvTile uv_tile;
  int columns = 0, rows = 0;  // Of the rectangle that starts at `uv_tile`; 0 if not instanced.
};

struct DrawList {
  std::vector<DrawCall> draws;      // In ascending priority, so that the covering primitive writes each texel last.
  std::uint32_t skipped_count = 0;  // Triangles with zero area or a non-finite UV.
  bool has_instances = false;
  bool needs_clipping = false;  // Some triangle extends outside the image.
};

/// Culls the occluded triangles of a layout with high overdraw. Throws InputError, which names the face, if the UV
/// extent or the wrapped overdraw exceeds its limit.
DrawList build_draw_list(const Scene& scene, const TextureSet& set, const UvViewport& viewport,
                         const BakeOptions& options, const Compute& compute);

}  // namespace texkiln::gl
