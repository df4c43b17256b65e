#pragma once

#include <array>
#include <cstdint>

#include "texkiln/limits.h"
#include "texkiln/linear.h"
#include "texkiln/tile.h"

namespace texkiln {

/// A triangle is narrow if it spans less than 2^kNarrowBits subpixels on both axes. Its setup is then exact in double,
/// and its edge values within a tile fit 32 bits. Wide triangles use 128-bit scalars and 64-bit lanes.
inline constexpr int kNarrowBits = 22;
static_assert(2 * (kNarrowBits + 1) + 1 <= 53, "edge values at a tile's corner must be exact in double");
static_assert(kNarrowBits + kTileBits + 2 <= 30, "edge values, in steps of a texel, must fit int32 lanes");
static_assert(kUvBits + kSizeBits + kSubpixelBits <= 51, "snapped coordinates must be exact in double");

/// Triangle UVs in structure-of-arrays layout, for SIMD loads.
struct alignas(64) TriangleUvBatch {
  static constexpr std::uint32_t kSize = 128;
  std::array<std::array<float, kSize>, 3> u, v;

  void set_triangle(std::uint32_t index, const std::array<Vec2, 3>& corners) {
    u[0][index] = corners[0].x, v[0][index] = corners[0].y;
    u[1][index] = corners[1].x, v[1][index] = corners[1].y;
    u[2][index] = corners[2].x, v[2][index] = corners[2].y;
  }
};

}  // namespace texkiln
