// The rasterizer's types that appear in the public API.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "texkiln/error.h"
#include "texkiln/scene.h"

namespace TEXKILN_API texkiln {

struct TriangleRange {
  std::uint32_t first = 0, end = 0;
};

/// A non-owning view of triangles in UV space.
struct Layout {
  std::span<const Vec2> uvs;
  std::span<const Triangle> triangles;
  std::span<const TriangleRange> ranges;  // The triangles to rasterize, in ascending order.

  std::array<Vec2, 3> corners(std::uint32_t triangle) const {
    const Triangle& vertices = triangles[triangle];
    return {uvs[vertices[0]], uvs[vertices[1]], uvs[vertices[2]]};
  }
};

/// A unit square of UV space, identified by its top left corner.
struct UvTile {
  int u = 0, v = 0;
  bool operator==(const UvTile&) const = default;
};

struct UvViewport {
  Size size;
  bool repeat = false;  // Whether other UV tiles wrap onto `square`; otherwise they are clipped.
  UvTile square;
};

/// A UV layout exceeds a limit. The message is a sentence predicate whose subject is the triangle.
struct LayoutError : InputError {
  LayoutError(std::uint32_t triangle_index, const std::string& predicate)
      : InputError(predicate), triangle(triangle_index) {}
  std::uint32_t triangle;
};

enum class Coverage : std::uint8_t {
  kConservative,  // The intersection of triangle and texel has positive area.
  kCenter,        // The triangle contains the texel centre.
  kInner,         // The triangle contains the entire texel.
};

/// Selects an attribute's value, or its derivative per texel along x (right) or y (down).
enum class Derivative : std::uint8_t { kNone, kX, kY };

}  // namespace TEXKILN_API texkiln
