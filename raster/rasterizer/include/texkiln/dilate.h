#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "texkiln/compute.h"
#include "texkiln/image.h"
#include "texkiln/tile.h"

namespace TEXKILN_API texkiln {

/// One bit for each texel of an image.
class TexelMask {
 public:
  /// Bit x of word y corresponds to texel (x, y) of a tile.
  using TileRows = std::array<std::uint64_t, kTileSide>;

  /// Resizes the mask; set_tile() must then be called for every tile. Distinct tiles may be set concurrently.
  void reshape(Size size);
  void set_tile(int tile, const BlockMasks& texels);
  void set_tile(int tile, const TileRows& rows);

  TileGrid grid() const { return grid_; }
  const TileRows& rows(int tile) const;
  int count(int tile) const { return counts_[tile]; }
  bool at(int x, int y) const {
    return (rows(y / kTileSide * grid_.across() + x / kTileSide)[y % kTileSide] >> (x % kTileSide) & 1) != 0;
  }

 private:
  TileGrid grid_;
  std::vector<int> counts_;
  AlignedBuffer rows_;  // Not written for tiles that are entirely clear or entirely set.
};

inline constexpr int kFullMargin = std::numeric_limits<int>::max();

/// Dilates `images` by `pass_count` passes and updates `filled`. In each pass, an empty texel copies its first filled
/// neighbour in the order left, right, up, down, up-left, up-right, down-left, down-right. Call within
/// run_in_task_arena().
void dilate(std::span<Image* const> images, TexelMask& filled, int pass_count, bool wrap, const Compute& compute);

}  // namespace TEXKILN_API texkiln
