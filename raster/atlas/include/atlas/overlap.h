#pragma once

#include <functional>
#include <vector>

#include "rasterizer/coverage.h"
#include "texkiln/atlas.h"

namespace texkiln {

/// Calls `visit` in parallel on each nonempty tile, with a scratch TileCoverage. Each tile row is processed by one
/// thread, from left to right.
void for_each_tile(const TileBinner& binner, const Compute& compute,
                   const std::function<void(TileRasterizer&, TileCoverage&)>& visit);

struct OverlapReport {
  OverlapCount count;
  std::vector<FaceOverlap> faces;    // One per overlapped triangle, by ascending triangle index.
  std::uint32_t involved_count = 0;  // Number of triangles involved in an overlap.
};

/// Returns the overlaps summed over UDIM tiles. Rasterizes every wrapped layer; see limit_raster_size().
OverlapReport find_overlaps(const Scene& scene, const TextureSet& set, Size size, const Compute& compute);

}  // namespace texkiln
