#include "runtime/float_page.h"

#include <algorithm>
#include <atomic>

#include "runtime/tile_image.h"

namespace texkiln {

void count_clipped(const FloatPage& page, float min, float max) {
  std::atomic<std::int64_t> total = 0;
  parallel_for_each(page.filled.grid().count(), [&](std::size_t tile) {
    int count = 0;
    page.for_each_filled_texel(static_cast<int>(tile), [&](Texel texel) {
      const std::span<const float> values(page.get_texel_data(texel), page.request.map->channels);
      count += std::ranges::any_of(values, [&](float value) { return value < min || value > max; }) ? 1 : 0;
    });
    total += count;
  });
  page.baked.clipped = total;
}

void quantize_page(const FloatPage& page, Image& output) {
  const TileGrid grid = page.filled.grid();
  output.reshape(grid.image, page.request.format());
  const int channel_count = page.request.map->channels;
  parallel_for_ranges(grid.count(), 16, [&](std::size_t begin, std::size_t end) {
    TileImage image = make_tile_image(page.request, page.options.background, page.scene_cache.simd);
    std::vector<std::array<float, kTileTexels>> values(4);
    for (int tile = begin; tile < static_cast<int>(end); ++tile) {
      // Every block is listed, so that entry indices equal block indices.
      BlockList list(make_tile_mask({kTileSide, kTileSide}), page.scene_cache.simd);
      list.lanes = {};
      page.for_each_filled_texel(tile, [&](Texel texel) {
        const int x = texel.x % kTileSide, y = texel.y % kTileSide;
        const int block = y / kBlockSide * kBlocksPerRow + x / kBlockSide;
        const int lane = y % kBlockSide * kBlockSide + x % kBlockSide;
        list.lanes[block] |= 1U << lane;
        for (int k = 0; k < channel_count; ++k) values[k][block * kBlockTexels + lane] = page.get_texel_data(texel)[k];
      });
      image.begin_tile(grid.tile(tile), list.lanes);
      image.store_values({values[0].data(), values[1].data(), values[2].data(), values[3].data()}, list);
      image.write_to_image(output);
    }
    TileImage::flush_streaming_stores();
  });
}

}  // namespace texkiln
