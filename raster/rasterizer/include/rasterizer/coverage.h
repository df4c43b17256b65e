#pragma once

#include <vector>

#include "rasterizer/tile_rasterizer.h"

namespace texkiln {

struct TileCoverage {
  /// Whether to fill `hidden_fragments`, which can be large: it includes every layer of a wrapping layout.
  bool record_hidden = false;

  std::vector<Fragment> fragments;         // Of the covering triangles; at most one per texel.
  std::vector<Fragment> hidden_fragments;  // Of other triangles at the same samples, in descending priority.
  BlockMasks covered_mask{};
  BlockMasks overlap_mask{};  // Texels whose sample is inside two or more triangles.
};

/// Writes the covering triangle of each texel of the loaded tile to `coverage`. Does not shade or dilate.
void compute_coverage(TileRasterizer& rasterizer, Coverage mode, TileCoverage& coverage);

/// Writes the triangle that contains `sample` of each of `texels` to `coverage`.
void compute_sample_coverage(TileRasterizer& rasterizer, SampleOffset sample, const BlockMasks& texels,
                             TileCoverage& coverage);

}  // namespace texkiln
