#pragma once

#include <array>
#include <vector>

#include "draw/cpu_renderer.h"
#include "programmable/prepared_draw.h"
#include "programmable/tile_framebuffer.h"

namespace texkiln {

inline constexpr int kMaxSamples = 16;

/// The covered lanes of one block, for each sample.
using SampleMasks = std::array<LaneMask, kMaxSamples>;

/// Fragments of one draw that wait for the fragment shader. An entry is one block, which primitives share until two
/// overlap. So small triangles still fill whole vectors, and entries merge in the order of their primitives.
struct FragmentBatch {
  static constexpr int kCapacity = kTileBlocks;
  static constexpr std::size_t kChannelStride = kCapacity * kBlockTexels + kBlockTexels;

  float* get_channel(int index) const { return reinterpret_cast<float*>(channels.data()) + index * kChannelStride; }
  /// With late tests, two channels for each sample follow the inputs: the depths to test and to store.
  int get_depth_channel(int sample) const { return draw->program.channel_count + 2 * sample; }
  int get_output_channel(int component) const {
    return get_depth_channel(draw->program.has_late_tests ? list->samples : 0) + component;
  }

  const CommandList* list = nullptr;
  const PreparedDraw* draw = nullptr;
  const DrawPerturbation* perturbation = nullptr;
  TileFramebuffer* framebuffer = nullptr;
  bool replaces_overlaps = false;  // A later fragment hides an earlier one entirely, so that one need not be shaded.

  int count = 0;
  std::array<std::uint8_t, kCapacity> blocks{};
  std::array<LaneMask, kCapacity> lanes{}, back_facing_lanes{}, surviving_lanes{};
  std::array<SampleMasks, kCapacity> coverage{};
  std::array<std::int16_t, kTileBlocks> open_entries{};    // For each block, its last entry + 1, or 0.
  std::array<std::int16_t, kCapacity> previous_entries{};  // For each entry, that of its block before it, likewise.
  AlignedBuffer channels;
};

}  // namespace texkiln
