#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/scene_cache.h"
#include "texkiln/bands.h"
#include "texkiln/tile_records.h"
#include "tile_baker.h"
#include "traced_inputs.h"

namespace texkiln {

/// The masks of the texels of a page that have a value.
struct PageMasks {
  TexelMask covered;              // Shared by the maps that fill every covered texel.
  std::vector<TexelMask> filled;  // Per map, for the other maps.
  std::vector<TexelMask> shaded;  // Per map: `filled` before dilation, if a later stage needs it.
};

/// Runs the pipeline up to shading; see postprocess.h for the rest. Call its methods within run_in_task_arena().
struct BakerState {
  BakeOptions options;
  std::size_t requested_map_count = options.maps.size();
  Compute compute;
  std::deque<Map> projected_maps;
  std::unique_ptr<DenoisedInputs> denoised_inputs;
  SceneCache scene_cache;
  TileBinner binner;
  std::vector<PageMasks> masks;  // For each page of a group.
  Image scratch_image;
  std::vector<BakedMap> features;  // Of the last region shaded, for all requested maps in order.
  std::vector<std::unique_ptr<TileBaker>> workers;
  RecordSource record_source;  // If set, tiles are loaded from it instead of shaded.
  const Page* current_page = nullptr;

  BakerState(const Scene& scene, BakeOptions bake_options, Compute compute_options);
  static BakerState& get_from(Baker& baker) { return *baker.state_; }

  /// Returns the maps without the internal ones that follow them: their features, and one that counts projection
  /// misses.
  std::span<const MapRequest> get_requested_maps() const { return std::span(options.maps).first(requested_map_count); }

  void prepare_texture_set(const TextureSet& set, bool is_dry_run = false);
  /// Prepares and bins `page`, and resets the counts and times in `result`.
  void begin_page(const BakePlan& plan, const Page& page, BakedPage& result);
  /// Shades complete tiles into images and masks of the size of `region`, and adds to the counts in `result`.
  void shade_region(Region region, BakedPage& result, PageMasks& page_masks);
  /// Returns worker `index`, creating it on first use. `workers` must already be sized.
  TileBaker& get_worker(std::size_t index);
};

}  // namespace texkiln
