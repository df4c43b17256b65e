#include "baker_state.h"

#include <atomic>
#include <ranges>

#include "atlas/bin_texture_set.h"
#include "postprocess.h"
#include "scene/scene_editing.h"
#include "transfer/projected_maps.h"

namespace texkiln {

BakerState::BakerState(const Scene& scene, BakeOptions bake_options, Compute compute_options)
    : options(std::move(bake_options)), compute(std::move(compute_options)), scene_cache(scene, compute.simd) {
  scene_cache.directx_normals = options.directx_normals;
  if (options.high.scene) options.samples = std::max(options.samples, options.high.min_samples);
  rebase_shared_scene(options.high.scene, scene.origin);
  rebase_shared_scene(options.high.cage, scene.origin);
  for (std::shared_ptr<const Scene>& occluder : options.rays.occluders) rebase_shared_scene(occluder, scene.origin);
  denoised_inputs = DenoisedInputs::create_if_needed(scene, options, compute);
  for (std::size_t k = 0; k < requested_map_count && options.rays.is_denoised(); ++k) {
    for (const Map* feature : options.maps[k].map->features) options.maps.push_back({feature, Depth::kFloat});
  }
  rays::project_maps(scene, options, projected_maps);
  if (denoised_inputs) denoised_inputs->bind_maps(std::span(options.maps).first(requested_map_count));
}

void BakerState::prepare_texture_set(const TextureSet& set, bool is_dry_run) {
  if (denoised_inputs) denoised_inputs->clear_page();
  std::vector<const Map*> maps;
  maps.reserve(options.maps.size());
  for (const MapRequest& request : options.maps) maps.push_back(request.map);
  prepare_maps(maps, {scene_cache, set.parts, set.uv_set, options, compute, is_dry_run});
}

void BakerState::begin_page(const BakePlan& plan, const Page& page, BakedPage& result) {
  Stopwatch stopwatch;
  const TextureSet& set = plan.atlas.sets[page.set];
  result = {std::move(result.maps)};
  for (BakedMap& map : result.maps) map = {std::move(map.image)};
  current_page = &page;
  prepare_texture_set(set, record_source != nullptr);
  if (denoised_inputs && !record_source) denoised_inputs->bake_page(plan, page);
  result.choices = scene_cache.shared.choices;
  result.times.add("prepare", stopwatch.measure_lap());

  bin_texture_set(binner, scene_cache.scene, set, page.canvas, compute.simd);
  result.skipped = binner.count_skipped() + set.broken;
  result.times.add("bin", stopwatch.measure_lap());
}

TileBaker& BakerState::get_worker(std::size_t index) {
  if (!workers[index]) workers[index] = std::make_unique<TileBaker>(scene_cache, options);
  return *workers[index];
}

void BakerState::shade_region(Region region, BakedPage& result, PageMasks& page_masks) {
  Stopwatch stopwatch;
  const TileGrid grid = binner.get_grid();
  const Size size = region.size;
  page_masks.covered.reshape(size);
  page_masks.filled.resize(options.maps.size());
  result.maps.resize(options.maps.size());
  std::vector<std::size_t> masked_maps;
  int max_chunk_size = 16;
  for (std::size_t k = 0; k < options.maps.size(); ++k) {
    result.maps[k].image.reshape(size, get_shaded_format(options.maps[k], options));
    if (options.maps[k].map->needs(Map::kRays)) max_chunk_size = 1;
    if (!needs_per_map_mask(*options.maps[k].map, options)) continue;
    page_masks.filled[k].reshape(size);
    masked_maps.push_back(k);
  }
  workers.resize(get_thread_count());
  // Adjacent tiles share triangles and texture cache lines, so each task is a chunk of consecutive tiles.
  const int first_tile = region.origin.y / kTileSide * grid.across() + region.origin.x / kTileSide;
  const int column_count = page_masks.covered.grid().across(), tile_count = page_masks.covered.grid().count();
  const int chunk_size = std::clamp(tile_count / (16 * get_thread_count()), 1, max_chunk_size);
  std::atomic<int> tiles_done = first_tile;
  parallel_for_workers((tile_count + chunk_size - 1) / chunk_size, [&](std::size_t index, int chunk) {
    compute.throw_if_cancelled();
    TileBaker& baker = get_worker(index);
    const int first = chunk * chunk_size, end = std::min(first + chunk_size, tile_count);
    for (int tile = first; tile < end; ++tile) {
      const Tile page_tile = grid.tile(first_tile + tile / column_count * grid.across() + tile % column_count);
      record_source ? baker.replay_tile(binner, page_tile, record_source(*current_page, page_tile.index))
                    : baker.shade_tile(binner, page_tile);
      baker.write_tile(result.maps, region.origin);
      if (options.margin > 0 || options.over.earlier) page_masks.covered.set_tile(tile, baker.get_covered_masks());
      for (const std::size_t k : masked_maps) page_masks.filled[k].set_tile(tile, baker.get_filled_masks(k));
    }
    TileImage::flush_streaming_stores();
    if (compute.progress) compute.progress("baking", static_cast<double>(tiles_done += end - first) / grid.count());
  });

  TileBaker::Totals sum;
  for (const std::unique_ptr<TileBaker>& baker : workers) {
    if (!baker) continue;
    const TileBaker::Totals totals = baker->take_totals(result.maps);
    sum = {sum.covered + totals.covered,         sum.overlapped + totals.overlapped, 0,
           sum.coverage_ms + totals.coverage_ms, sum.shade_ms + totals.shade_ms,     sum.store_ms + totals.store_ms};
  }
  result.covered += sum.covered;
  result.overlapped += sum.overlapped;
  if (options.high.scene) result.missed += result.maps.back().unfilled;
  features.assign_range(result.maps | std::views::drop(requested_map_count) | std::views::as_rvalue);
  result.maps.resize(requested_map_count);
  // These stages interleave on each thread, so the wall time is divided among them proportionally.
  const double scale = stopwatch.measure_lap() / (sum.coverage_ms + sum.shade_ms + sum.store_ms);
  result.times.add("cover", sum.coverage_ms * scale);
  result.times.add("shade", sum.shade_ms * scale);
  result.times.add("store", sum.store_ms * scale);
}

}  // namespace texkiln
