// The mapping between directions and the faces of a cube map, as in OpenGL.
#pragma once

#include "bvh/ray_math.h"

namespace texkiln::rays {

inline constexpr int kCubeFaceCount = 6;

/// The directions of a face's centre, of its increasing columns, and of its increasing rows.
struct CubeFace {
  Vec3 forward, right, down;
};
inline constexpr std::array<CubeFace, kCubeFaceCount> kCubeFaces = {{{{1, 0, 0}, {0, 0, -1}, {0, -1, 0}},
                                                                     {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
                                                                     {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},
                                                                     {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
                                                                     {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},
                                                                     {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}}}};

/// Returns the direction of `offset`, in the unit square, within texel (x, y) of a vertical strip of faces.
inline Vec3 get_cube_direction(int size, int x, int y, Vec2 offset = {0.5F, 0.5F}) {
  const CubeFace& face = kCubeFaces[y / size];
  return normalize_or(face.forward + face.right * (2 * (x + offset.x) / size - 1) +
                      face.down * (2 * (y % size + offset.y) / size - 1));
}

}  // namespace texkiln::rays
