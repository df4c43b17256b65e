// Per-lane triangles and barycentrics, for kernels that need more than interpolated attributes.
#include "rasterizer/coverage.h"
#include "runtime/channel_math.h"
#include "runtime/shading_batch.h"

namespace texkiln {

Channels ShadingBatch::make_zero_channels() {
  const float* const zero = make_constant_channel(*this, 0);
  return {zero, zero, zero, zero};
}

void ShadingBatch::compute_surface_points(SurfacePoints& points, Derivative derivative) const {
  store_surface_points(*source_, fragments_, derivative, points);
}

BlockMasks ShadingBatch::compute_subsample_points(SampleOffset offset, SurfacePoints& points) const {
  BlockMasks texels{};
  blocks_.add_to_masks(texels);
  TileCoverage coverage;
  compute_sample_coverage(*source_->subsample_rasterizer, offset, texels, coverage);
  store_surface_points(make_fragment_source(*source_->subsample_rasterizer, offset), coverage.fragments,
                       Derivative::kNone, points);
  return coverage.covered_mask;
}

void ShadingBatch::store_surface_points(const FragmentSource& source, std::span<const Fragment> fragments,
                                        Derivative derivative, SurfacePoints& points) const {
  points.triangles.resize(blocks_.get_value_count());
  points.barycentrics.resize(blocks_.get_value_count());
  std::array<BlockBarycentrics, 64> chunk_weights;
  for (std::size_t first = 0; first < fragments.size(); first += chunk_weights.size()) {
    const auto chunk = fragments.subspan(first, std::min(chunk_weights.size(), fragments.size() - first));
    source.compute_barycentrics(chunk, derivative, chunk_weights.data());
    for (std::size_t k = 0; k < chunk.size(); ++k) {
      for_each_bit(chunk[k].lanes, [&](int lane) {
        const int index = get_entry_index(chunk[k].block) * kBlockTexels + lane;
        points.triangles[index] = source.bin_entries[chunk[k].slot].triangle;
        points.barycentrics[index] = {chunk_weights[k].second[lane], chunk_weights[k].third[lane]};
      });
    }
  }
}

FragmentSource make_fragment_source(const TileRasterizer& rasterizer, SampleOffset offset) {
  return {rasterizer.get_entries(),
          [&rasterizer, offset](std::span<const Fragment> fragments, Derivative derivative, BlockBarycentrics* out) {
            rasterizer.compute_barycentrics(fragments, offset, derivative, out);
          },
          {rasterizer.get_tile(), offset},
          &rasterizer};
}

void for_each_layer(std::span<const Fragment> fragments, const std::function<void(std::span<const Fragment>)>& visit) {
  while (!fragments.empty()) {
    BlockMasks occupied{};
    std::size_t count = 0;
    for (; count < fragments.size() && (occupied[fragments[count].block] & fragments[count].lanes) == 0; ++count) {
      occupied[fragments[count].block] |= fragments[count].lanes;
    }
    visit(fragments.first(count));
    fragments = fragments.subspan(count);
  }
}

}  // namespace texkiln
