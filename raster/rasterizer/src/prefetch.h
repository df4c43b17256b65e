#pragma once

#include <span>

#include "rasterizer/tile_binner.h"

namespace texkiln {

/// Prefetches the vertices of a tile with many triangles. This short loop keeps more cache misses in flight than the
/// loop that reads them. Always inlined, because GCC removes calls to a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_vertices(std::span<const BinEntry> entries, const Triangle* triangles,
                                                     const void* values, std::size_t stride) {
  constexpr std::size_t kMinEntries = 128, kMaxEntries = 8192, kStep = 4;  // Adjacent triangles share cache lines.
  if (entries.size() < kMinEntries) return;
  for (std::size_t k = 0; k < std::min(entries.size(), kMaxEntries); k += kStep) {
    const Triangle& vertices = triangles[entries[k].triangle];
    __builtin_prefetch(static_cast<const char*>(values) + vertices[0] * stride);
    __builtin_prefetch(static_cast<const char*>(values) + vertices[2] * stride);
  }
}

}  // namespace texkiln
