#pragma once

#include <vector>

#include "programmable/fragment_stage.h"

namespace texkiln {

/// Runs all commands of a CommandList on one tile. One instance per thread, reused across tiles.
class TilePipeline {
 public:
  TilePipeline(const CommandList& list, const PreparedDraws& prepared, const Compute& compute);

  /// `binner` must have been filled from `primitives`.
  void render_tile(const TileBinner& binner, const RasterPrimitives& primitives, const Tile& tile,
                   const DrawPerturbation& perturbation, std::vector<Image>& readbacks);

 private:
  /// Sets `fragments_`, and `sample_masks_` if there are several samples, unless they are for that group already.
  void rasterize_group(std::uint32_t first_slot);
  void merge_sample_fragments();
  /// Draws the slots from `end_slot` - 1 down to `first_slot`, which is the order of their primitives.
  void draw_slots(const PreparedDraw& draw, const RasterPrimitives& primitives, std::uint32_t first_slot,
                  std::uint32_t end_slot);

  const CommandList& list_;
  const PreparedDraws& prepared_;
  const Compute& compute_;
  TileRasterizer rasterizer_;
  TileFramebuffer framebuffer_;
  FragmentStage fragment_stage_;

  std::uint32_t rasterized_group_ = 0;
  std::span<const Fragment> fragments_;  // Those that are not drawn yet.
  std::array<std::vector<Fragment>, kMaxSamples> sample_fragments_;
  std::vector<Fragment> merged_fragments_;
  std::vector<SampleMasks> sample_masks_;
};

}  // namespace texkiln
