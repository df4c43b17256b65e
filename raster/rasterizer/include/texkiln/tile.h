// An image is divided into tiles of 64x64 texels, and a tile into blocks of 4x4. Tiles, blocks and the texels (SIMD
// lanes) of a block are indexed in row-major order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "texkiln/image.h"

namespace TEXKILN_API texkiln {

inline constexpr int kTileBits = 6;
inline constexpr int kTileSide = 1 << kTileBits;
inline constexpr int kTileTexels = kTileSide * kTileSide;
inline constexpr int kBlockSide = 4;
inline constexpr int kBlockTexels = kBlockSide * kBlockSide;
inline constexpr int kBlocksPerRow = kTileSide / kBlockSide;
inline constexpr int kTileBlocks = kBlocksPerRow * kBlocksPerRow;

struct Texel {
  int x = 0, y = 0;
  bool operator==(const Texel&) const = default;
};

struct Tile {
  int index = 0;
  Texel origin;
  Size size;  // Clipped at the image's right and bottom edges.

  Texel texel(int block, int lane) const {
    return {origin.x + block % kBlocksPerRow * kBlockSide + lane % kBlockSide,
            origin.y + block / kBlocksPerRow * kBlockSide + lane / kBlockSide};
  }
};

struct TileGrid {
  Size image;

  int across() const { return (image.width + kTileSide - 1) / kTileSide; }
  int down() const { return (image.height + kTileSide - 1) / kTileSide; }
  int count() const { return across() * down(); }
  Tile tile(int index) const {
    const Texel origin = {index % across() * kTileSide, index / across() * kTileSide};
    return {index, origin, {std::min(kTileSide, image.width - origin.x), std::min(kTileSide, image.height - origin.y)}};
  }
};

/// One bit for each lane of a block.
using LaneMask = std::uint16_t;
inline constexpr LaneMask kAllLanes = 0xFFFF;

/// One bit for each texel of a tile.
using BlockMasks = std::array<LaneMask, kTileBlocks>;

/// Returns the mask of all texels of a tile of `tile_size`.
BlockMasks make_tile_mask(Size tile_size);
int count_texels(const BlockMasks& masks);

/// Calls `visit(k)` for each set bit k, in ascending order.
template <typename Visit>
void for_each_bit(std::uint64_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

/// One triangle's texels in one block.
struct Fragment {
  std::uint32_t slot;  // The triangle's index in TileRasterizer::get_entries().
  LaneMask lanes;
  std::uint8_t block;
  bool is_conservative_only;  // The triangle overlaps these texels but does not contain their centres.
};

}  // namespace TEXKILN_API texkiln
