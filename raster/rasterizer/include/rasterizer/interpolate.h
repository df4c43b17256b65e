// Attribute interpolation. Each fragment writes its lanes, so kernels get full vectors even for small triangles.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "rasterizer/tile_rasterizer.h"

namespace texkiln {

struct InterpolationJob {
  const BinEntry* entries;    // Indexed by slot.
  const Triangle* triangles;  // Null if `values` is per corner rather than per vertex.
  const float* values;
  int component_count;  // From 2 to 4.
  Derivative derivative;
  const std::uint8_t* output_block_indices;  // Block b is written to the 16 outputs from 16 * output_block_indices[b].
  std::array<float*, 4> outputs;
};

/// Interpolates the attribute of `job` at `fragments`. `weights` has one element per fragment.
void interpolate_attribute(const InterpolationJob& job, std::span<const Fragment> fragments,
                           const BlockBarycentrics* weights, Simd simd);

}  // namespace texkiln
