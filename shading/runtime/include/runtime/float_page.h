#pragma once

#include "rasterizer/tile_binner.h"
#include "runtime/scene_cache.h"
#include "texkiln/bake_options.h"
#include "texkiln/baked_map.h"
#include "texkiln/dilate.h"

namespace texkiln {

/// One map's entire image between shading and quantization, as passed to Map::refine and Map::pack. It holds the
/// averaged kernel output: linear floats, unnormalized directions, and 0 in unfilled texels.
struct FloatPage {
  const MapRequest& request;
  BakedMap& baked;
  TexelMask& filled;  // A stage that fills more texels must set their bits.
  const SceneCache& scene_cache;
  const TileBinner& binner;
  const BakeOptions& options;
  const Compute& compute;
  std::span<const BakedMap> features;  // Of Map::features, for Map::denoise.

  /// Returns a pointer to the channels of `texel`.
  float* get_texel_data(Texel texel) const {
    return baked.image.row<float>(texel.y) + texel.x * baked.image.format().stored_channels();
  }

  /// Calls `visit(texel)` for the filled texels of one tile.
  template <typename Visit>
  void for_each_filled_texel(int tile, const Visit& visit) const {
    const Tile region = filled.grid().tile(tile);
    for (int y = 0; y < region.size.height; ++y) {
      for_each_bit(filled.rows(tile)[y], [&](int x) { visit(Texel{region.origin.x + x, region.origin.y + y}); });
    }
  }
};

/// Sets BakedMap::clipped to the number of filled texels with a channel below `min` or above `max`.
void count_clipped(const FloatPage& page, float min, float max);

/// Encodes filled texels in the requested format, and the background elsewhere. Call it within run_in_task_arena().
void quantize_page(const FloatPage& page, Image& output);

}  // namespace texkiln
