#include "texkiln/bands.h"

#include <algorithm>

#include "postprocess.h"
#include "strip_cache.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// An encoder needs a few hundred kilobytes for each task, so more threads need higher strips.
int choose_strip_height(const BakeOptions& options) {
  constexpr std::size_t kBytesPerThread = 2 << 20, kMaxBytes = 64 << 20;
  std::size_t tile_row_bytes = 0;
  for (const MapRequest& request : options.maps)
    tile_row_bytes += std::size_t{kTileSide} * options.size.width * request.format().bytes();
  return kTileSide * std::max<int>(1, std::min(kBytesPerThread * get_thread_count(), kMaxBytes) /
                                          std::max<std::size_t>(tile_row_bytes, 1));
}

}  // namespace

bool can_bake_in_bands(const BakeOptions& options) {
  const auto needs_full_image = [&](const MapRequest& request) {
    return is_stitched(*request.map, options) ||
           (options.rays.is_denoised() && (request.map->denoise || request.map->refine));
  };
  return options.margin <= kMaxBandMargin && !options.mips && !options.over.earlier &&
         list_denoised_inputs(options).empty() && std::ranges::none_of(options.maps, needs_full_image);
}

void check_bands(const BakeOptions& options) {
  if (can_bake_in_bands(options)) return;
  throw InputError("blending, denoising, stitching, mips and margins above " + std::to_string(kMaxBandMargin) +
                   " require the entire image in memory.");
}

void bake_in_bands(Baker& baker, const BakePlan& plan, const Page& page, const RowSink& sink, BakedPage& statistics) {
  BakerState& state = BakerState::get_from(baker);
  check_bands(state.options);
  run_in_task_arena(state.compute, [&] {
    state.begin_page(plan, page, statistics);
    const int strip_height = choose_strip_height(state.options);
    StripCache strip_cache(state, statistics, strip_height);
    const int row_count = (page.canvas.size.height + strip_height - 1) / strip_height;
    std::vector<int> last_use(row_count);
    for (int row = 0; row < row_count; ++row) {
      for (const int dependency : strip_cache.get_rows_within_margin(row)) last_use[dependency] = row;
    }
    for (int row = 0; row < row_count; ++row) {
      strip_cache.dilate_and_emit_row(row, sink);
      for (const int dependency : strip_cache.get_rows_within_margin(row)) {
        if (last_use[dependency] == row) strip_cache.evict_row(dependency);
      }
    }
  });
}

}  // namespace texkiln
