#pragma once

#include "rasterizer/tile_binner.h"
#include "texkiln/atlas.h"

namespace texkiln {

/// Calls TileBinner::bin_triangles(), adding the file and face names to any LayoutError.
void bin_texture_set(TileBinner& binner, const Scene& scene, const TextureSet& set, const UvViewport& viewport,
                     Simd simd);

}  // namespace texkiln
