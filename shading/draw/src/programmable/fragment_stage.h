#pragma once

#include <span>

#include "programmable/primitive_setup.h"

namespace texkiln {

/// Rasterized blocks of one draw, in the order of their primitives.
struct RasterizedBlocks {
  std::span<const Fragment> fragments;
  const SampleMasks* sample_masks;        // Parallel to `fragments` if the framebuffer is multisampled.
  const BlockBarycentrics* barycentrics;  // Parallel to `fragments`, at the pixel centres.
  std::span<const BinEntry> entries;
  const RasterPrimitives& primitives;
  Texel tile_origin;
};

/// Runs the early tests, interpolation, the fragment shader and the output merger. One instance per thread.
class FragmentStage {
 public:
  FragmentStage(const CommandList& list, TileFramebuffer& framebuffer, Simd simd);

  /// The batch must be empty.
  void begin_draw(const PreparedDraw& draw, const DrawPerturbation& perturbation);
  void add_fragments(const RasterizedBlocks& blocks);
  /// Shades and merges the batch, and empties it.
  void flush_batch();

  FragmentBatch batch;
  PrimitiveSetup setup;
  std::uint32_t setup_slot = 0;  // The one that `setup` is for.

 private:
  Simd simd_;
  std::size_t channel_capacity_ = 0;
  std::vector<ShaderLanes::Input> inputs_;
  std::vector<std::array<float*, 4>> outputs_;
};

/// Appends the blocks that pass the early tests to the batch of `stage`, with their inputs. Flushes it when it is full.
void interpolate_fragments(const RasterizedBlocks& blocks, FragmentStage& stage, Simd simd);

}  // namespace texkiln
