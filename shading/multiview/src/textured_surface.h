#pragma once

#include <vector>

#include "atlas/surface_page.h"
#include "bvh/bvh.h"
#include "bvh/facet.h"

namespace texkiln::multiview {

using rays::operator+, rays::operator-, rays::operator*, rays::operator/, rays::operator+=;

inline constexpr std::uint32_t kNoPoint = UINT32_MAX;

/// The surface points to texture, one per covered texel, and the geometry that occludes them.
struct TexturedSurface {
  struct Face {
    rays::Facet facet;
    Vec3 texel_x, texel_y;  // The change in position per texel.
    /// Equal for connected triangles. Tiny pieces all have 0, or a triangle soup would be nothing but boundaries.
    std::uint32_t piece = 0;
  };

  /// Call within run_in_task_arena().
  TexturedSurface(const Scene& source, SurfacePage surface_page);

  std::size_t get_point_count() const { return positions.size(); }
  const Face& get_face(std::size_t point) const { return faces[page.texels[point].triangle]; }
  /// Returns the unit vertex normal, on the side of Facet::normal.
  Vec3 interpolate_normal(std::size_t point) const;
  /// Returns the point of `texel`, which wraps if the page does, or kNoPoint.
  std::uint32_t find_point(std::int64_t x, std::int64_t y) const;

  const Scene& scene;
  const SurfacePage page;
  const Bounds bounds;
  const float diagonal;
  const std::vector<Triangle> welded_triangles;  // Vertices at one position have one index.
  std::vector<Face> faces;                       // Per triangle.
  std::vector<Vec3> positions;                   // Per point, parallel to SurfacePage::texels.
  std::vector<std::uint32_t> point_by_texel;     // Row-major.
  rays::Bvh bvh;
};

}  // namespace texkiln::multiview
