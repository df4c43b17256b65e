#include "runtime/tile_image.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tile_image.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// Larger images would not stay in cache, so they are written with non-temporal stores.
inline constexpr std::size_t kStreamingBytes = std::size_t{8} << 20;

/// Writes complete cache lines, which the row padding allows. A `source_stride` of 0 repeats one line.
HWY_INLINE void write_lines(const std::byte* source, int source_stride, int bytes, bool stream, std::byte* row) {
  for (int line = 0; line < bytes; line += 64, source += source_stride) {
    for (int lane = 0; lane < 16; lane += kLanes) {
      const Ints words = load(reinterpret_cast<const std::int32_t*>(source) + lane);
      std::int32_t* const target = reinterpret_cast<std::int32_t*>(row + line) + lane;
      stream ? hn::Stream(words, IntTag(), target) : store(words, target);
    }
  }
}

template <int kBytes>
void write_tile_rows(const std::byte* blocks, const Tile& tile, bool stream, Image& image) {
  constexpr int kBlockRowBytes = kBlockSide * kBytes;
  alignas(64) std::byte rows[kBlockSide][kTileSide * kBytes];
  for (int top = 0; top < tile.size.height; top += kBlockSide) {
    for (int column = 0; column < kBlocksPerRow; ++column) {
      HWY_UNROLL(4)
      for (int y = 0; y < kBlockSide; ++y, blocks += kBlockRowBytes)
        std::memcpy(&rows[y][column * kBlockRowBytes], blocks, kBlockRowBytes);
    }
    for (int y = 0; y < std::min(kBlockSide, tile.size.height - top); ++y) {
      write_lines(rows[y], 64, tile.size.width * kBytes, stream,
                  image.row(tile.origin.y + top + y) + tile.origin.x * kBytes);
    }
  }
}

/// `texels` holds the tile's blocks or, if `is_uniform`, one cache line to fill the tile with.
void write_tile_texels(const std::byte* texels, bool is_uniform, const Tile& tile, Image& image) {
  const bool stream = image.stride() * image.height() > kStreamingBytes;
  const int bytes = image.format().bytes();
  if (is_uniform) {
    for (int y = 0; y < tile.size.height; ++y) {
      write_lines(texels, 0, tile.size.width * bytes, stream, image.row(tile.origin.y + y) + tile.origin.x * bytes);
    }
  } else {
    dispatch_texel_size(image.format(), [&](auto size) { write_tile_rows<size>(texels, tile, stream, image); });
  }
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(write_tile_texels);

TileImage::TileImage(MapKind kind, TexelFormat format, Vec4 background, Simd simd)
    : kind_(kind), format_(format), simd_(simd) {
  texels_.reserve_bytes(kTileTexels * format.bytes());
  std::array<std::array<float, kBlockTexels>, 4> values{};
  values[0].fill(background.x), values[1].fill(background.y), values[2].fill(background.z),
      values[3].fill(background.w);
  encode_texels({values[0].data(), values[1].data(), values[2].data(), values[3].data()},
                BlockList(BlockMasks{kAllLanes}, simd), MapKind::kData, format, {}, background_.data(), simd);
  for (std::size_t k = format.bytes(); k < background_.size(); ++k) background_[k] = background_[k - format.bytes()];
}

void TileImage::begin_tile(const Tile& tile, const BlockMasks& covered) {
  tile_ = tile;
  is_empty_ = covered == BlockMasks{};
  if (is_empty_ || covered == make_tile_mask({kTileSide, kTileSide})) return;
  std::byte* const texels = texels_.data();
  dispatch_texel_size(format_, [&](auto bytes) {
    constexpr int kBlockBytes = kBlockTexels * bytes;
    for (int block = 0; block < kTileBlocks; ++block) {
      if (covered[block] != kAllLanes) std::memcpy(texels + block * kBlockBytes, background_.data(), kBlockBytes);
    }
  });
}

void TileImage::store_values(const Channels& values, const BlockList& list) {
  non_finite.add(encode_texels(values, list, kind_, format_, tile_, texels_.data(), simd_));
}

void TileImage::write_to_image(Image& image, Texel origin) const {
  Tile local_tile = tile_;
  local_tile.origin = {tile_.origin.x - origin.x, tile_.origin.y - origin.y};
  TEXKILN_KERNEL(write_tile_texels, simd_)(is_empty_ ? background_.data() : texels_.data(), is_empty_, local_tile,
                                           image);
}

void TileImage::flush_streaming_stores() { hwy::FlushStream(); }

TileImage make_tile_image(const MapRequest& request, Vec4 background, Simd simd) {
  return {request.map->kind, request.format(), request.map->is_averaged() ? background : Vec4{}, simd};
}

}  // namespace texkiln
#endif
