#pragma once

#include <cstdint>

#include "texkiln/image.h"
#include "texkiln/limits.h"

namespace texkiln {

/// Returns the signed area times 2: negative for counter-clockwise winding if y points down.
template <typename Vertex>
std::int64_t compute_twice_area(const Vertex& p, const Vertex& q, const Vertex& r) {
  return std::int64_t{q.x - p.x} * (r.y - p.y) - std::int64_t{q.y - p.y} * (r.x - p.x);
}

/// Float rounding moves `vertex` by at most a quarter of a subpixel, so the rasterizer snaps it to the same position.
template <typename Vertex>
Vec2 screen_to_uv(const Vertex& vertex, Size size) {
  return {static_cast<float>(vertex.x) / static_cast<float>(size.width * kSubpixels),
          static_cast<float>(vertex.y) / static_cast<float>(size.height * kSubpixels)};
}

}  // namespace texkiln
