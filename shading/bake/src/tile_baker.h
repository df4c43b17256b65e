#pragma once

#include <span>
#include <vector>

#include "rasterizer/coverage.h"
#include "raw_tile.h"
#include "runtime/sample_accumulator.h"
#include "runtime/shading_batch.h"
#include "runtime/tile_image.h"
#include "texkiln/bake.h"

namespace texkiln {

bool has_material_map(std::span<const MapRequest> maps);

/// Rasterizes, shades and encodes binned tiles, for all maps at once. Use one instance per thread.
class TileBaker {
 public:
  TileBaker(const SceneCache& scene_cache, const BakeOptions& options);

  void shade_tile(const TileBinner& binner, const Tile& tile);
  /// Shades `tile` and returns the serialized result for replay_tile().
  std::string record_tile(const TileBinner& binner, const Tile& tile);
  /// Loads `tile` from `record` instead of shading it. Throws InputError if the record is invalid.
  void replay_tile(const TileBinner& binner, const Tile& tile, std::string_view record);
  /// Writes the last tile to each map's image, whose top-left texel is at `origin` in the page.
  void write_tile(std::span<BakedMap> maps, Texel origin);
  const BlockMasks& get_covered_masks() const { return coverage_.covered_mask; }
  /// Only for a map with a per-map mask.
  const BlockMasks& get_filled_masks(std::size_t map) const { return map_states_[map].filled; }

  struct Totals {
    std::int64_t covered = 0, overlapped = 0, tile_count = 0;
    double coverage_ms = 0, shade_ms = 0, store_ms = 0;  // Estimated by sampling tiles.
  };
  /// Returns and resets the totals since the last call. Adds the per-map counts to `maps`.
  Totals take_totals(std::span<BakedMap> maps);

 private:
  enum class Sampling : std::uint8_t { kShadingPoint, kSubsamples, kMultisample };

  void start_timing();
  void add_elapsed_time(double& milliseconds) {
    if (timing_weight_ > 0) milliseconds += stopwatch_.measure_lap() * timing_weight_;
  }
  /// Shades the maps that have this `sampling`, with one kernel call per texel.
  void shade_once(Sampling sampling);
  void shade_multisampled();
  void accumulate_fragments(const FragmentSource& source, std::span<const Fragment> fragments,
                            const BlockMasks* texels);
  /// Runs one map's kernel on the current batch, and records the filled lanes.
  ShadingResult run_map_kernel(std::size_t map);
  void begin_images(const Tile& tile);
  void store_values(std::size_t map, const Channels& values, const BlockList& list);
  void count_clipped(std::size_t map, const Channels& values, const BlockList& list);
  void erase_unfilled();

  struct MapState {
    bool has_mask = false;  // Whether the map has a per-map mask.
    BlockMasks filled{};
    std::int64_t unfilled = 0;
    std::int64_t clipped = 0;
    Sampling sampling = Sampling::kShadingPoint;  // In the current tile.
  };

  const BakeOptions& options_;
  bool by_material_;
  TileRasterizer rasterizer_;
  TileCoverage coverage_, sample_coverage_;
  ShadingBatch batch_;
  std::vector<TileImage> images_;
  std::vector<SampleAccumulator> accumulators_;
  std::vector<MapState> map_states_;
  std::vector<RawTile> raw_tiles_;  // Empty until records are used.
  Totals totals_;
  Stopwatch stopwatch_;
  int timing_weight_ = 0;  // The number of tiles that this tile's timing represents; 0 if it is not timed.
};

}  // namespace texkiln
