// Streaming bakes: memory use follows the image width, the margin and the thread count, but not the height.
#pragma once

#include <functional>

#include "texkiln/bake.h"

namespace TEXKILN_API texkiln {

/// A rectangle of texels whose top-left corner is `origin`.
struct Region {
  Texel origin;
  Size size;
};

inline constexpr int kMaxBandMargin = 256;

/// Returns false if a stage needs the entire image: --over, denoising, stitching, mips, or margin > kMaxBandMargin.
bool can_bake_in_bands(const BakeOptions& options);
/// Throws InputError unless can_bake_in_bands(options).
void check_bands(const BakeOptions& options);

/// Receives the next finished rows of one map, valid only during the call. May be called concurrently for different
/// maps.
using RowSink = std::function<void(std::size_t map, const Image& band, int first_row, int row_count)>;

/// Passes the texels of Baker::bake() to `sink`, top to bottom. `statistics` receives all results except the images.
void bake_in_bands(Baker& baker, const BakePlan& plan, const Page& page, const RowSink& sink, BakedPage& statistics);

}  // namespace TEXKILN_API texkiln
