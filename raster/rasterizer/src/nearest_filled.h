#pragma once

#include <array>
#include <cstdint>

#include "texkiln/compute.h"
#include "texkiln/dilate.h"

namespace texkiln {

/// The maximum number of dilation passes resolved in one round.
inline constexpr int kWindowRadius = 16;
inline constexpr int kWindowSide = kTileSide + 2 * kWindowRadius;

/// The filled texels of a tile and a border of kWindowRadius texels around it. Bit x of a row is column x.
using WindowMask = std::array<std::array<std::uint64_t, 2>, kWindowSide>;

/// For each texel of a tile, the window column and row of its source texel.
struct alignas(64) SourceCoordinates {
  std::array<std::array<std::uint8_t, kTileSide>, kTileSide> x, y;
};

/// Finds the source texel of each texel in `empty_mask` after `pass_count` <= kWindowRadius dilation passes. Clears the
/// bits of texels that have no source. `sources` is defined only for the bits that remain set.
void find_nearest_filled(const WindowMask& window, int pass_count, TexelMask::TileRows& empty_mask,
                         SourceCoordinates& sources, Simd simd);

}  // namespace texkiln
