#include "rasterizer/surface_texel.h"

#include "rasterizer/coverage.h"

namespace texkiln {

void rasterize_surface_texels(const TileBinner& binner, Coverage mode, const Compute& compute,
                              const std::function<void(const Tile&, std::span<const SurfaceTexel>)>& visit) {
  const TileGrid grid = binner.get_grid();
  std::atomic<int> finished_count = 0;
  parallel_for_ranges(grid.count(), 16, [&](std::size_t begin, std::size_t end) {
    TileRasterizer rasterizer(compute.simd);
    TileCoverage coverage;
    std::vector<BlockBarycentrics> weights;
    std::vector<SurfaceTexel> texels;
    for (std::size_t index = begin; index < end; ++index) {
      compute.throw_if_cancelled();
      const Tile tile = grid.tile(static_cast<int>(index));
      rasterizer.load_tile(binner, tile);
      compute_coverage(rasterizer, mode, coverage);
      weights.resize(std::max(weights.size(), coverage.fragments.size()));
      rasterizer.compute_barycentrics(coverage.fragments, {}, Derivative::kNone, weights.data());
      texels.clear();
      for (std::size_t k = 0; k < coverage.fragments.size(); ++k) {
        const Fragment fragment = coverage.fragments[k];
        const std::uint32_t triangle = rasterizer.get_entries()[fragment.slot].triangle;
        for_each_bit(fragment.lanes, [&](int lane) {
          const Texel texel = tile.texel(fragment.block, lane);
          texels.push_back({static_cast<std::uint32_t>(texel.y * grid.image.width + texel.x),
                            triangle,
                            {weights[k].second[lane], weights[k].third[lane]}});
        });
      }
      visit(tile, texels);
      if (compute.progress) compute.progress("rasterizing", static_cast<double>(++finished_count) / grid.count());
    }
  });
}

}  // namespace texkiln
