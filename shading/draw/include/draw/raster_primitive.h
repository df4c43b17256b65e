// What the programmable pipeline rasterizes: triangles in framebuffer coordinates, which points and lines expand to.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rasterizer/tile_binner.h"

namespace texkiln {

struct RasterVertex {
  std::int32_t x = 0, y = 0;  // In subpixels.
  float depth = 0, inverse_w = 1;
  Vec2 barycentrics;        // On the source primitive, if RasterPrimitive::is_generated. For a point, gl_PointCoord.
  bool is_on_grid = false;  // Snapping did not move it, and it is inside the viewport. Only set for error analysis.
};

struct RasterPrimitive {
  enum Shape : std::uint8_t { kTriangle, kLine, kPoint };

  std::array<std::uint32_t, 3> vertices;  // Among those of its draw, as is the next.
  std::uint32_t provoking_vertex;
  std::uint32_t id;
  Shape shape = kTriangle;
  bool is_back_facing = false;
  bool is_generated = false;  // Its corners are new vertices, from clipping or expansion.
};

struct RasterPrimitives {
  std::vector<RasterVertex> vertices;
  std::vector<Vec2> uvs;  // The same vertices, as UVs that snap to them.
  std::vector<Triangle> triangles;
  std::vector<RasterPrimitive> primitives;  // Parallel to `triangles`.
  std::vector<std::uint32_t> draw_ends;     // For each draw, the index after its last primitive.
};

}  // namespace texkiln
