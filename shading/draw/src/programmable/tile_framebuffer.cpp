#include "programmable/tile_framebuffer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "programmable/output_merger.h"

namespace texkiln {
namespace {

/// Calls `write(row, x, index)` for each pixel, with its index in a plane.
template <typename T, typename Write>
void for_each_pixel(const Tile& tile, Image& image, const Write& write) {
  for (int y = 0; y < tile.size.height; ++y) {
    T* const row = image.row<T>(tile.origin.y + y);
    const int first = y / kBlockSide * kBlocksPerRow * kBlockTexels + y % kBlockSide * kBlockSide;
    for (int x = 0; x < tile.size.width; ++x)
      write(row, tile.origin.x + x, first + x / kBlockSide * kBlockTexels + x % kBlockSide);
  }
}

/// Unlike TileImage, keeps every bit pattern.
void copy_planes(const float* planes, const Tile& tile, Image& image) {
  const int channel_count = image.format().channels;
  for_each_pixel<float>(tile, image, [&](float* row, int x, int index) {
    for (int k = 0; k < channel_count; ++k)
      row[x * channel_count + k] = planes[k * TileFramebuffer::kPlaneStride + index];
  });
}

}  // namespace

TileFramebuffer::TileFramebuffer(const CommandList& list, Simd simd)
    : list_(list),
      samples_(list.samples),
      simd_(simd),
      all_pixels_(make_tile_mask({kTileSide, kTileSide})),
      all_blocks_(all_pixels_, simd) {
  planes_.reserve_bytes((2 + 4 * list.targets.size()) * samples_ * kPlaneStride * sizeof(float));
  for (const TargetFormat& format : list.targets)
    encoders_.emplace_back(format.srgb ? MapKind::kColor : MapKind::kData, format.texel, Vec4{}, simd);
}

void TileFramebuffer::clear_attachments(const ClearCommand& clear) {
  if (clear.color) deferred_.color = clear.color;
  if (clear.depth) deferred_.depth = clear.depth;
  if (clear.stencil) deferred_.stencil = clear.stencil;
}

void TileFramebuffer::clear_target(std::size_t target, Vec4 color) {
  const TargetFormat& format = list_.targets[target];
  if (format.texel.channels == 1) color.w = 1;  // As blending reads it.
  for (int k = 0; const float value : {color.x, color.y, color.z, color.w}) {
    const float stored = format.is_integer() ? std::bit_cast<float>(encode_scalar(value, format.scalar))
                                             : round_to_format(value, format, k, simd_);
    for (int sample = 0; sample < samples_; ++sample)
      std::fill_n(get_color(target, sample) + k * kPlaneStride, kTileTexels, stored);
    ++k;
  }
}

void TileFramebuffer::prepare_attachments(bool depth, bool stencil) {
  if (const std::optional<Vec4> color = std::exchange(deferred_.color, {})) {
    for (std::size_t target = 0; target < list_.targets.size(); ++target) clear_target(target, *color);
  }
  if (const std::optional<float> value = depth ? std::exchange(deferred_.depth, {}) : std::nullopt)
    std::fill_n(get_depth(0), samples_ * kPlaneStride, std::clamp(*value, 0.0F, 1.0F));
  if (const std::optional<std::uint8_t> value = stencil ? std::exchange(deferred_.stencil, {}) : std::nullopt)
    std::fill_n(get_stencil(0), samples_ * kPlaneStride, *value);
}

const float* TileFramebuffer::resolve_samples(std::size_t target, bool averages_encoded) {
  if (samples_ == 1 || list_.targets[target].is_integer()) return get_color(target, 0);
  resolved_.assign(4 * kPlaneStride, 0);
  const float weight = 1.0F / static_cast<float>(samples_);
  for (int sample = 0; sample < samples_; ++sample) {
    for (std::size_t first = 0; first < resolved_.size(); first += kPlaneStride) {
      const float* const plane = get_color(target, sample) + first;
      for (std::size_t k = 0; k < kTileTexels; ++k) resolved_[first + k] += plane[k] * weight;
    }
  }
  if (!averages_encoded || !list_.targets[target].srgb) return resolved_.data();
  const std::span<const float> table = get_srgb_table();
  for (std::size_t k = 0; k < 3 * kPlaneStride; ++k) {
    std::ptrdiff_t sum = 0;
    for (int sample = 0; sample < samples_ && k % kPlaneStride < kTileTexels; ++sample)
      sum += std::ranges::lower_bound(table.first(255), get_color(target, sample)[k]) - table.begin();
    resolved_[k] = table[(sum + samples_ / 2) / samples_];
  }
  return resolved_.data();
}

void TileFramebuffer::read_attachment(const ReadCommand& read, const Tile& tile, bool averages_encoded, Image& image) {
  using enum ReadCommand::Attachment;
  prepare_attachments(read.attachment == kDepth, read.attachment == kStencil);
  if (read.attachment == kDepth) return copy_planes(get_depth(0), tile, image);
  if (read.attachment == kStencil) {
    return for_each_pixel<std::uint8_t>(tile, image,
                                        [&](std::uint8_t* row, int x, int index) { row[x] = get_stencil(0)[index]; });
  }
  const float* const planes = resolve_samples(read.target, averages_encoded);
  if (image.format().depth == Depth::kFloat) return copy_planes(planes, tile, image);
  TileImage& encoder = encoders_[read.target];
  encoder.begin_tile(tile, all_pixels_);
  encoder.store_values({planes, planes + kPlaneStride, planes + 2 * kPlaneStride, planes + 3 * kPlaneStride},
                       all_blocks_);
  encoder.write_to_image(image);
}

}  // namespace texkiln
