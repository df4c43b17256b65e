#pragma once

#include <optional>
#include <vector>

#include "runtime/tile_image.h"
#include "texkiln/command_list.h"

namespace texkiln {

/// The attachments of one tile. A plane holds one channel of one sample, by block and then by lane. Colours are linear
/// floats that are already rounded to their target's format.
class TileFramebuffer {
 public:
  /// The padding keeps the planes out of each other's cache sets.
  static constexpr std::size_t kPlaneStride = kTileTexels + kBlockTexels;

  TileFramebuffer(const CommandList& list, Simd simd);

  /// Clears are deferred, so that an attachment that nothing accesses costs no time.
  void clear_attachments(const ClearCommand& clear);
  /// Applies the deferred clears of all colour targets, and of the chosen buffers.
  void prepare_attachments(bool depth, bool stencil);
  void read_attachment(const ReadCommand& read, const Tile& tile, bool averages_encoded, Image& image);

  /// Returns the first of the sample's four planes.
  float* get_color(std::size_t target, int sample) {
    return get_plane(2 * samples_ + 4 * (target * samples_ + sample));
  }
  float* get_depth(int sample) { return get_plane(sample); }
  std::int32_t* get_stencil(int sample) { return reinterpret_cast<std::int32_t*>(get_plane(samples_ + sample)); }

 private:
  float* get_plane(std::size_t index) { return reinterpret_cast<float*>(planes_.data()) + index * kPlaneStride; }
  void clear_target(std::size_t target, Vec4 color);
  const float* resolve_samples(std::size_t target, bool averages_encoded);

  const CommandList& list_;
  int samples_;
  Simd simd_;
  AlignedBuffer planes_;
  ClearCommand deferred_;
  std::vector<float> resolved_;
  std::vector<TileImage> encoders_;  // By target.
  BlockMasks all_pixels_;
  BlockList all_blocks_;
};

}  // namespace texkiln
