#include "atlas/uv_area.h"

#include <algorithm>

#include "atlas/face_area.h"
#include "base/parallel_arrays.h"
#include "base/vec2d.h"
#include "texkiln/atlas.h"

namespace texkiln {

bool has_degenerate_uv_area(const Scene& scene, int uv_set) {
  constexpr double kMinUtilization = 0.005;  // Total UV area if the entire surface had the face's texel density.
  const Layout layout = {scene.mesh.uvs[uv_set], scene.mesh.triangles};
  // Includes unselected submeshes: one object may validly occupy a small fraction of a scene's lightmap.
  const auto sum_faces_if = [&](const auto& predicate) {
    Vec2d total;  // The count and the area.
    for (const Submesh& submesh : scene.parts) {
      if (!submesh.uv_sets[uv_set]) continue;
      total = total + sum_in_parallel(submesh.triangle_count, [&](std::uint32_t k) {
                const double area = compute_face_area(get_triangle_positions(scene.mesh, submesh.first_triangle + k));
                return area > 0 && predicate(submesh.first_triangle + k, area) ? Vec2d{1, area} : Vec2d{};
              });
    }
    return std::pair(total.x, total.y);
  };
  const std::pair total = sum_faces_if([](std::uint32_t, double) { return true; });
  const std::pair degenerate = sum_faces_if([&](std::uint32_t triangle, double area) {
    return std::abs(compute_signed_uv_area(layout.corners(triangle))) * total.second < kMinUtilization * area;
  });
  return 2 * degenerate.first > total.first && 2 * degenerate.second > total.second;
}

Size limit_raster_size(const Scene& scene, const TextureSet& set, Size size) {
  if (set.outside != Outside::kRepeat) return size;
  const Layout layout = set.layout(scene.mesh);
  const auto estimate_overdraw = [&](std::uint32_t triangle) {
    const std::array<Vec2, 3> uvs = layout.corners(triangle);
    const double area = std::abs(compute_signed_uv_area(uvs));
    if (area == 0) return 0.0;
    // The cost of a sliver is proportional to the number of UV tiles that it crosses.
    const auto [left, right] = std::minmax({uvs[0].x, uvs[1].x, uvs[2].x});
    const auto [top, bottom] = std::minmax({uvs[0].y, uvs[1].y, uvs[2].y});
    return std::max(area, (double{right} - left + bottom - top - 2) / 16);
  };
  double overdraw = 0;
  for (const auto& range : set.ranges) {
    overdraw +=
        sum_in_parallel(range.end - range.first, [&](std::size_t k) { return estimate_overdraw(range.first + k); });
  }
  if (overdraw <= 32) return size;
  const int prime = overdraw <= 512 ? 251 : overdraw <= 8192 ? 61 : 13;
  return {std::min(size.width, prime), std::min(size.height, prime)};
}

}  // namespace texkiln
