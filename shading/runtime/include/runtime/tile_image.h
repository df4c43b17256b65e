#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "runtime/encode.h"

namespace texkiln {

/// A staging buffer for one tile of one map, in the storage format.
class TileImage {
 public:
  /// `background` is stored without sRGB encoding.
  TileImage(MapKind kind, TexelFormat format, Vec4 background, Simd simd);

  /// Starts `tile`. Texels that are not `covered` get the background; the others must be set with store_values().
  void begin_tile(const Tile& tile, const BlockMasks& covered);
  void store_values(const Channels& values, const BlockList& list);
  /// Sets `texels`, which begin_tile() was told are covered, to the background.
  void reset_to_background(const BlockMasks& texels) {
    const int texel_bytes = format_.bytes();
    for (int block = 0; block < kTileBlocks; ++block) {
      for_each_bit(texels[block], [&](int lane) {
        std::memcpy(texels_.data() + (block * kBlockTexels + lane) * texel_bytes, background_.data(), texel_bytes);
      });
    }
  }
  /// `origin` is the position in the page of the top-left texel of `image`.
  void write_to_image(Image& image, Texel origin = {}) const;
  /// A store fence. A thread must call it before another thread reads what it wrote.
  static void flush_streaming_stores();

  /// Returns the texels in block-major order.
  const std::byte* get_texels() const { return texels_.data(); }

  NonFinite non_finite;  // Summed over all tiles.

 private:
  MapKind kind_;
  TexelFormat format_;
  Simd simd_;
  Tile tile_;
  bool is_empty_ = true;
  alignas(64)
      std::array<std::byte, kBlockTexels * sizeof(Vec4)> background_{};  // Repeated, to fill a block or a cache line.
  AlignedBuffer texels_;
};

/// Returns a tile image in the storage format of `request`.
TileImage make_tile_image(const MapRequest& request, Vec4 background, Simd simd);

}  // namespace texkiln
