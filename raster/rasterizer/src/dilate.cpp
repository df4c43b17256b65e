// Dilation in rounds of up to kWindowRadius passes. A round visits only the tiles adjacent to those that the previous
// round changed. It reads only previously filled texels and writes only empty ones, so tiles are independent.
#include "texkiln/dilate.h"

#include <algorithm>
#include <cstring>

#include "nearest_filled.h"
#include "rasterizer/snap.h"

namespace texkiln {
namespace {

constexpr int kNone = -1;

/// Maps `coordinate` into [0, size). Returns kNone if it is out of range and `wrap` is false.
int wrap_coordinate(int coordinate, int size, bool wrap) {
  if (coordinate >= 0 && coordinate < size) return coordinate;
  return wrap ? static_cast<int>(coordinate - floor_div(coordinate, size) * size) : kNone;
}

/// The image column and row of each window column and row.
struct WindowCoordinates {
  std::array<int, kWindowSide> x{}, y{};

  WindowCoordinates(const Tile& tile, Size size, bool wrap) {
    for (int k = 0; k < kWindowSide; ++k) {
      x[k] = wrap_coordinate(tile.origin.x - kWindowRadius + k, size.width, wrap);
      y[k] = wrap_coordinate(tile.origin.y - kWindowRadius + k, size.height, wrap);
    }
  }
};

WindowMask read_window(const TexelMask& filled, const WindowCoordinates& coords) {
  WindowMask window{};
  const int tile_columns = filled.grid().across();
  // A run is a sequence of consecutive columns, or rows, within one tile.
  const auto get_run_length = [](const std::array<int, kWindowSide>& coordinates, int first) {
    int end = first + 1;
    while (end < kWindowSide && coordinates[end] == coordinates[end - 1] + 1 && coordinates[end] % kTileSide != 0)
      ++end;
    return end - first;
  };
  for (int x = 0, columns = 0; x < kWindowSide; x += columns) {
    columns = std::min(get_run_length(coords.x, x), 64 - x % 64);
    if (coords.x[x] == kNone) continue;
    const std::uint64_t run_mask = ~0ULL >> (64 - columns);
    for (int y = 0, rows = 0; y < kWindowSide; y += rows) {
      rows = get_run_length(coords.y, y);
      if (coords.y[y] == kNone) continue;
      const int tile = coords.y[y] / kTileSide * tile_columns + coords.x[x] / kTileSide;
      if (filled.count(tile) == 0) continue;
      const std::uint64_t* const words = &filled.rows(tile)[coords.y[y] % kTileSide];
      for (int k = 0; k < rows; ++k)
        window[y + k][x / 64] |= (words[k] >> (coords.x[x] % kTileSide) & run_mask) << (x % 64);
    }
  }
  return window;
}

/// Prefetches the cache lines to be written, since each tile row is a separate cache miss. Always inlined, because GCC
/// removes calls to a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_texels(const Image& image, const Tile& tile,
                                                   const TexelMask::TileRows& texels) {
  const int bytes = image.format().bytes(), texels_per_line = 64 / bytes;
  for (int y = 0; y < tile.size.height; ++y) {
    for (std::uint64_t remaining = texels[y]; remaining != 0;) {
      const int first = std::countr_zero(remaining) & -texels_per_line;
      __builtin_prefetch(image.row(tile.origin.y + y) + (tile.origin.x + first) * bytes, 1);
      remaining &= ~(~0ULL >> (64 - texels_per_line) << first);
    }
  }
}

template <int kBytes>
void copy_texels(Image& image, const WindowCoordinates& coords, const TexelMask::TileRows& texels,
                 const SourceCoordinates& sources) {
  std::array<std::byte*, kWindowSide> rows{};
  for (int y = 0; y < kWindowSide; ++y) rows[y] = image.row(std::max(coords.y[y], 0));
  for (int y = 0; y < kTileSide; ++y) {
    std::byte* const row = rows[kWindowRadius + y] + coords.x[kWindowRadius] * kBytes;
    for_each_bit(texels[y], [&](std::size_t x) {
      std::memcpy(row + x * kBytes, rows[sources.y[y][x]] + std::size_t{1} * coords.x[sources.x[y][x]] * kBytes,
                  kBytes);
    });
  }
}

/// Returns whether any texel was filled; if so, `dilated` is the tile's updated mask.
bool dilate_tile(std::span<Image* const> images, const TexelMask& filled, const Tile& tile, int pass_count, bool wrap,
                 Simd simd, TexelMask::TileRows& dilated) {
  const WindowCoordinates coords(tile, filled.grid().image, wrap);
  const WindowMask window = read_window(filled, coords);
  if (window == WindowMask{}) return false;

  const TexelMask::TileRows& original = filled.rows(tile.index);
  dilated = {};
  for (int y = 0; y < tile.size.height; ++y) dilated[y] = ~original[y] & ~0ULL >> (kTileSide - tile.size.width);
  SourceCoordinates sources;
  find_nearest_filled(window, pass_count, dilated, sources, simd);
  if (dilated == TexelMask::TileRows{}) return false;
  for (Image* image : images) {
    prefetch_texels(*image, tile, dilated);
    dispatch_texel_size(image->format(), [&](auto bytes) { copy_texels<bytes>(*image, coords, dilated, sources); });
  }
  for (int y = 0; y < kTileSide; ++y) dilated[y] |= original[y];
  return true;
}

/// Returns the tiles with empty texels within kWindowRadius texels of `tiles`.
std::vector<int> find_nearby_tiles(const std::vector<int>& tiles, const TexelMask& filled, bool wrap,
                                   std::vector<std::uint8_t>& is_listed) {
  const TileGrid grid = filled.grid();
  // With wrapping, the radius can extend across a narrow last tile into the following one.
  const auto get_neighbor_tiles = [wrap](int first, int count, int size) {
    std::array<int, 5> indices = {first - kWindowRadius, first - 1, first, first + count,
                                  first + count + kWindowRadius - 1};
    for (int& coordinate : indices) coordinate = wrap_coordinate(coordinate, size, wrap) >> kTileBits;
    return indices;
  };
  std::vector<int> nearby_tiles;
  for (const int index : tiles) {
    const Tile tile = grid.tile(index);
    const std::array<int, 5> columns = get_neighbor_tiles(tile.origin.x, tile.size.width, grid.image.width);
    for (const int row : get_neighbor_tiles(tile.origin.y, tile.size.height, grid.image.height)) {
      for (const int column : columns) {
        const int neighbor = row * grid.across() + column;
        if (row == kNone || column == kNone || is_listed[neighbor] != 0) continue;
        is_listed[neighbor] = 1;
        nearby_tiles.push_back(neighbor);
      }
    }
  }
  for (const int index : nearby_tiles) is_listed[index] = 0;
  std::erase_if(nearby_tiles, [&](int index) {
    const Size size = grid.tile(index).size;
    return filled.count(index) == size.width * size.height;
  });
  return nearby_tiles;
}

}  // namespace

void TexelMask::reshape(Size size) {
  grid_ = {size};
  counts_.resize(grid_.count());
  rows_.reserve_bytes(counts_.size() * sizeof(TileRows));
}

void TexelMask::set_tile(int tile, const BlockMasks& texels) {
  counts_[tile] = count_texels(texels);
  if (counts_[tile] % kTileTexels == 0) return;
  auto& rows = reinterpret_cast<TileRows*>(rows_.data())[tile];
  for (int y = 0; y < kTileSide; ++y) {
    std::uint64_t row = 0;
    for (int column = 0; column < kBlocksPerRow; column += 4) {
      // Extracts one row from four blocks, and packs it into 16 bits.
      std::uint64_t packed = 0;
      std::memcpy(&packed, &texels[y / kBlockSide * kBlocksPerRow + column], sizeof packed);
      packed = packed >> (y % kBlockSide * kBlockSide) & 0x000F000F000F000F;
      packed |= packed >> 12;
      row |= ((packed & 0xFF) | (packed >> 24 & 0xFF00)) << (column * kBlockSide);
    }
    rows[y] = row;
  }
}

void TexelMask::set_tile(int tile, const TileRows& rows) {
  counts_[tile] = count_texels(std::bit_cast<BlockMasks>(rows));
  reinterpret_cast<TileRows*>(rows_.data())[tile] = rows;
}

const TexelMask::TileRows& TexelMask::rows(int tile) const {
  static constexpr TileRows kClear{};
  static constexpr TileRows kSet = [] {
    TileRows rows{};
    rows.fill(~0ULL);
    return rows;
  }();
  if (counts_[tile] % kTileTexels == 0) return counts_[tile] == 0 ? kClear : kSet;
  return reinterpret_cast<const TileRows*>(rows_.data())[tile];
}

void dilate(std::span<Image* const> images, TexelMask& filled, int pass_count, bool wrap, const Compute& compute) {
  if (pass_count == 0 || images.empty()) return;
  const TileGrid grid = filled.grid();
  std::vector<int> changed_tiles;
  for (int tile = 0; tile < grid.count(); ++tile) {
    if (filled.count(tile) > 0) changed_tiles.push_back(tile);
  }
  std::vector<std::uint8_t> is_listed(grid.count()), has_changed;
  AlignedBuffer storage;
  for (; pass_count > 0 && !changed_tiles.empty(); pass_count -= kWindowRadius) {
    const std::vector<int> active_tiles = find_nearby_tiles(changed_tiles, filled, wrap, is_listed);
    storage.reserve_bytes(active_tiles.size() * sizeof(TexelMask::TileRows));
    auto* const dilated = reinterpret_cast<TexelMask::TileRows*>(storage.data());
    has_changed.resize(active_tiles.size());
    parallel_for_ranges(active_tiles.size(), 8, [&](std::size_t begin, std::size_t end) {
      compute.throw_if_cancelled();
      for (std::size_t k = begin; k < end; ++k) {
        has_changed[k] = dilate_tile(images, filled, grid.tile(active_tiles[k]), std::min(pass_count, kWindowRadius),
                                     wrap, compute.simd, dilated[k]);
      }
    });
    parallel_for_ranges(active_tiles.size(), 256, [&](std::size_t begin, std::size_t end) {
      for (std::size_t k = begin; k < end; ++k) {
        if (has_changed[k] != 0) filled.set_tile(active_tiles[k], dilated[k]);
      }
    });
    changed_tiles.clear();
    for (std::size_t k = 0; k < active_tiles.size(); ++k) {
      if (has_changed[k] != 0) changed_tiles.push_back(active_tiles[k]);
    }
  }
}

}  // namespace texkiln
