#pragma once

#include <cstddef>

#include "runtime/shading_batch.h"
#include "texkiln/bake_options.h"
#include "texkiln/baked_map.h"

namespace texkiln {

/// Quantizes `values` into `texels`, a complete tile in block order; only the listed lanes are written. NaN is stored
/// as 0, and infinity as the format's limit.
NonFinite encode_texels(const Channels& values, const BlockList& block_list, MapKind kind, TexelFormat format,
                        const Tile& tile, std::byte* texels, Simd simd);

/// The values that a depth stores without clamping, with a margin for rounding.
struct StorableRange {
  float min, max;
};
StorableRange get_storable_range(Depth depth);

/// Returns whether count_clipped_texels() applies: the depth has a limited range, and clamping is not intended.
bool can_clip(const MapRequest& request);

/// Counts the listed lanes in which a channel is finite and outside the range of the request's depth.
int count_clipped_texels(const Channels& values, const BlockList& block_list, const MapRequest& request, Simd simd);

}  // namespace texkiln
