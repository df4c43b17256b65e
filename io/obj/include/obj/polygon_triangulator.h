#pragma once

#include <span>
#include <vector>

#include "base/vec2d.h"
#include "texkiln/scene.h"

namespace texkiln::obj {

/// Triangulates polygons of three or more corners. Reuses its buffers between calls.
class PolygonTriangulator {
 public:
  /// Returns corners.size() - 2 triangles with the polygon's winding, as indices into `corners`. They lie inside the
  /// polygon if it is simple when projected along its mean normal. Throws ParseError beyond kMaxStepsPerCorner.
  const std::vector<Triangle>& triangulate_polygon(std::span<const Vec3> corners);

 private:
  std::vector<Vec2d> points_;
  std::vector<Triangle> triangles_;
};

}  // namespace texkiln::obj
