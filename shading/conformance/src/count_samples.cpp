#include <algorithm>

#include "atlas/bin_texture_set.h"
#include "rasterizer/coverage.h"
#include "texkiln/judge.h"

namespace texkiln {
namespace {

/// Without `counts_all_layers`, hits saturate at 2.
Image rasterize_counts(const Scene& scene, const BakePlan& plan, const Page& page, Holds holds, int sample_count,
                       bool counts_all_layers, const Compute& compute) {
  Image image(page.canvas.size, {1, Depth::kUint16});
  for (int y = 0; y < image.height(); ++y) std::fill_n(image.row<std::uint16_t>(y), image.width(), 0);
  run_in_task_arena(compute, [&] {
    TileBinner bins;
    bin_texture_set(bins, scene, plan.atlas.sets[page.set], page.canvas, compute.simd);
    parallel_for_each(bins.get_grid().count(), [&](int index) {
      compute.throw_if_cancelled();
      const Tile tile = bins.get_grid().tile(index);
      TileRasterizer triangles(compute.simd);
      triangles.load_tile(bins, tile);
      TileCoverage coverage = {.record_hidden = counts_all_layers};
      int bit = 1;
      const auto add_fragment = [&](const Fragment& fragment) {
        for_each_bit(fragment.lanes, [&](int lane) {
          const Texel texel = tile.texel(fragment.block, lane);
          std::uint16_t& value = image.row<std::uint16_t>(texel.y)[texel.x];
          value = std::min(value + bit, 0xFFFF);
        });
      };
      for (const SampleOffset sample : get_standard_samples(holds == Holds::kHits ? 1 : sample_count)) {
        compute_sample_coverage(triangles, sample, make_tile_mask(tile.size), coverage);
        std::ranges::for_each(coverage.fragments, add_fragment);
        std::ranges::for_each(coverage.hidden_fragments, add_fragment);
        bit <<= 1;
      }
      if (holds != Holds::kHits || counts_all_layers) return;
      bit = 1;
      for (int block = 0; block < kTileBlocks; ++block)
        add_fragment({.lanes = coverage.overlap_mask[block], .block = static_cast<std::uint8_t>(block)});
    });
  });
  return image;
}

}  // namespace

Image count_samples(const Scene& scene, const BakePlan& plan, const Page& page, Holds holds, int sample_count,
                    const Compute& compute) {
  return rasterize_counts(scene, plan, page, holds, sample_count, holds == Holds::kHits, compute);
}

Image count_overlap(const Scene& scene, const BakePlan& plan, const Page& page, const Compute& compute) {
  return rasterize_counts(scene, plan, page, Holds::kHits, 1, false, compute);
}

}  // namespace texkiln
