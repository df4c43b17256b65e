#include "tile_baker.h"

#include <algorithm>

#include "postprocess.h"

namespace texkiln {

bool has_material_map(std::span<const MapRequest> maps) {
  return std::ranges::any_of(maps, [](const MapRequest& request) { return request.map->textures != nullptr; });
}

TileBaker::TileBaker(const SceneCache& scene_cache, const BakeOptions& options)
    : options_(options),
      by_material_(has_material_map(options.maps)),
      rasterizer_(scene_cache.simd),
      batch_(scene_cache) {
  sample_coverage_.record_hidden = options.overlap == Overlap::kMean;
  for (const MapRequest& request : options.maps) {
    const Map& map = *request.map;
    images_.push_back(is_postprocessed(map, options)
                          ? TileImage(MapKind::kData, get_shaded_format(request, options), {}, scene_cache.simd)
                          : make_tile_image(request, options.background, scene_cache.simd));
    map_states_.push_back({needs_per_map_mask(map, options)});
    accumulators_.emplace_back(map.kind, map.channels, scene_cache.simd);
  }
}

void TileBaker::start_timing() {
  // Reading the clock for every tile would slow a simple bake by 3%.
  constexpr int kAlwaysTimedTiles = 64, kTimingInterval = 7;
  const std::int64_t index = totals_.tile_count++ - kAlwaysTimedTiles;
  timing_weight_ = index < 0 ? 1 : index % kTimingInterval == 0 ? kTimingInterval : 0;
  if (timing_weight_ > 0) stopwatch_.measure_lap();
}

void TileBaker::shade_tile(const TileBinner& binner, const Tile& tile) {
  start_timing();
  rasterizer_.load_tile(binner, tile);
  compute_coverage(rasterizer_, options_.coverage, coverage_);
  const int overlapped = coverage_.overlap_mask == BlockMasks{} ? 0 : count_texels(coverage_.overlap_mask);
  totals_.covered += count_texels(coverage_.covered_mask);
  totals_.overlapped += overlapped;
  add_elapsed_time(totals_.coverage_ms);

  begin_images(tile);
  if (!coverage_.fragments.empty()) {
    const bool averages_layers = options_.overlap == Overlap::kMean && overlapped > 0;
    for (std::size_t k = 0; k < map_states_.size(); ++k) {
      const Map& map = *options_.maps[k].map;
      const Sampling own = map.needs(Map::kIntegratesTexel) ? Sampling::kSubsamples
                           : options_.samples > 1           ? Sampling::kMultisample
                                                            : Sampling::kShadingPoint;
      map_states_[k].sampling = !map.is_averaged() ? Sampling::kShadingPoint
                                : averages_layers  ? Sampling::kMultisample
                                                   : own;
    }
    shade_once(Sampling::kShadingPoint);
    shade_once(Sampling::kSubsamples);
    shade_multisampled();
    erase_unfilled();
  }
  add_elapsed_time(totals_.shade_ms);
}

void TileBaker::write_tile(std::span<BakedMap> maps, Texel origin) {
  for (std::size_t k = 0; k < images_.size(); ++k) images_[k].write_to_image(maps[k].image, origin);
  add_elapsed_time(totals_.store_ms);
}

ShadingResult TileBaker::run_map_kernel(std::size_t map) {
  const MapRequest& request = options_.maps[map];
  const ShadingResult shaded = batch_.run_kernel(*request.map, request.depth);
  if (map_states_[map].has_mask) shaded.filled.add_to_masks(map_states_[map].filled);
  return shaded;
}

void TileBaker::begin_images(const Tile& tile) {
  for (std::size_t k = 0; k < images_.size(); ++k) {
    images_[k].begin_tile(tile, coverage_.covered_mask);
    if (map_states_[k].has_mask) map_states_[k].filled = {};
  }
}

void TileBaker::store_values(std::size_t map, const Channels& values, const BlockList& list) {
  count_clipped(map, values, list);
  raw_tiles_.empty() ? images_[map].store_values(values, list) : raw_tiles_[map].store_values(values, list);
}

void TileBaker::count_clipped(std::size_t map, const Channels& values, const BlockList& list) {
  const MapRequest& request = options_.maps[map];
  // A later stage changes these values and counts them instead.
  if (!can_clip(request) || request.map->denoise || request.map->refine || options_.over.earlier) return;
  map_states_[map].clipped += count_clipped_texels(values, list, request, batch_.scene_cache.simd);
}

void TileBaker::erase_unfilled() {
  for (std::size_t k = 0; k < images_.size(); ++k) {
    if (!map_states_[k].has_mask) continue;
    BlockMasks unfilled = coverage_.covered_mask;
    for (int block = 0; block < kTileBlocks; ++block) unfilled[block] &= ~map_states_[k].filled[block];
    map_states_[k].unfilled += count_texels(unfilled);
    images_[k].reset_to_background(unfilled);
  }
}

std::string TileBaker::record_tile(const TileBinner& binner, const Tile& tile) {
  while (raw_tiles_.size() < images_.size()) raw_tiles_.emplace_back(options_.maps[raw_tiles_.size()].map->channels);
  shade_tile(binner, tile);
  std::string record;
  write_masks(coverage_.covered_mask, record);
  write_masks(coverage_.overlap_mask, record);
  for (std::size_t k = 0; k < raw_tiles_.size(); ++k)
    raw_tiles_[k].write_record(map_states_[k].has_mask ? map_states_[k].filled : coverage_.covered_mask, record);
  return record;
}

void TileBaker::replay_tile(const TileBinner& binner, const Tile& tile, std::string_view record) {
  start_timing();
  while (raw_tiles_.size() < images_.size()) raw_tiles_.emplace_back(options_.maps[raw_tiles_.size()].map->channels);
  std::vector<BinEntry> bin_entries;
  binner.collect_entries(tile.index, bin_entries);
  if (bin_entries.empty() != record.empty()) throw_invalid_record();
  coverage_.covered_mask = bin_entries.empty() ? BlockMasks{} : read_masks(record, make_tile_mask(tile.size));
  begin_images(tile);
  if (bin_entries.empty()) return;
  totals_.covered += count_texels(coverage_.covered_mask);
  totals_.overlapped += count_texels(read_masks(record, make_tile_mask(tile.size)));
  for (std::size_t k = 0; k < images_.size(); ++k) {
    const ShadingResult shaded = raw_tiles_[k].read_record(record, coverage_.covered_mask, batch_.scene_cache.simd);
    map_states_[k].filled = {};
    shaded.filled.add_to_masks(map_states_[k].filled);
    if (!map_states_[k].has_mask && map_states_[k].filled != coverage_.covered_mask) throw_invalid_record();
    count_clipped(k, shaded.values, shaded.filled);
    images_[k].store_values(shaded.values, shaded.filled);
  }
  if (!record.empty()) throw_invalid_record();
  erase_unfilled();
  add_elapsed_time(totals_.shade_ms);
}

void TileBaker::shade_once(Sampling sampling) {
  if (!std::ranges::contains(map_states_, sampling, &MapState::sampling)) return;
  bool by_material = false;
  for (std::size_t k = 0; k < images_.size(); ++k)
    by_material |= map_states_[k].sampling == sampling && options_.maps[k].map->textures;
  FragmentSource source = make_fragment_source(rasterizer_, {});
  if (sampling == Sampling::kSubsamples) source.subsample_rasterizer = &rasterizer_;
  batch_.for_each_batch(source, coverage_.fragments, &coverage_.covered_mask, by_material, [&] {
    for (std::size_t k = 0; k < images_.size(); ++k) {
      if (map_states_[k].sampling != sampling) continue;
      const ShadingResult shaded = run_map_kernel(k);
      store_values(k, shaded.values, shaded.filled);
    }
  });
}

void TileBaker::accumulate_fragments(const FragmentSource& source, std::span<const Fragment> fragments,
                                     const BlockMasks* texels) {
  batch_.for_each_batch(source, fragments, texels, by_material_, [&] {
    for (std::size_t k = 0; k < accumulators_.size(); ++k) {
      if (map_states_[k].sampling != Sampling::kMultisample) continue;
      const ShadingResult shaded = run_map_kernel(k);
      accumulators_[k].accumulate_samples(shaded.values, shaded.filled);
    }
  });
}

void TileBaker::shade_multisampled() {
  if (!std::ranges::contains(map_states_, Sampling::kMultisample, &MapState::sampling)) return;
  for (SampleAccumulator& accumulator : accumulators_) accumulator.clear_sums();
  BlockMasks unsampled = coverage_.covered_mask;
  for (int index = 0; index < options_.samples; ++index) {
    const SampleOffset offset = get_standard_samples(options_.samples)[index];
    FragmentSource source = make_fragment_source(rasterizer_, offset);
    source.location.index = index, source.location.count = options_.samples;
    compute_sample_coverage(rasterizer_, offset, coverage_.covered_mask, sample_coverage_);
    accumulate_fragments(source, sample_coverage_.fragments, &sample_coverage_.covered_mask);
    for_each_layer(sample_coverage_.hidden_fragments,
                   [&](auto layer) { accumulate_fragments(source, layer, nullptr); });
    for (int block = 0; block < kTileBlocks; ++block) unsampled[block] &= ~sample_coverage_.covered_mask[block];
  }

  // A covered texel without a covered sample falls back to its shading point.
  for (Fragment& fragment : coverage_.fragments) fragment.lanes &= unsampled[fragment.block];
  std::erase_if(coverage_.fragments, [](const Fragment& fragment) { return fragment.lanes == 0; });
  accumulate_fragments(make_fragment_source(rasterizer_, {}), coverage_.fragments, &unsampled);

  const BlockList covered(coverage_.covered_mask, batch_.scene_cache.simd);
  for (std::size_t k = 0; k < accumulators_.size(); ++k) {
    if (map_states_[k].sampling == Sampling::kMultisample)
      store_values(k, accumulators_[k].resolve_samples(covered), covered);
  }
}

TileBaker::Totals TileBaker::take_totals(std::span<BakedMap> maps) {
  for (std::size_t k = 0; k < images_.size(); ++k) {
    maps[k].non_finite.add(std::exchange(images_[k].non_finite, {}));
    maps[k].unfilled += std::exchange(map_states_[k].unfilled, 0);
    maps[k].clipped += std::exchange(map_states_[k].clipped, 0);
  }
  return std::exchange(totals_, {});
}

}  // namespace texkiln
