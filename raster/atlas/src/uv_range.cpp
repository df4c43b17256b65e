#include "atlas/uv_range.h"

#include <algorithm>
#include <ranges>

namespace texkiln {

bool are_uvs_in_unit_square(const Scene& scene, std::span<const std::uint32_t> submeshes, int uv_set) {
  const auto is_outside = [&](std::uint32_t vertex) {
    const Vec2 uv = scene.mesh.uvs[uv_set][vertex];
    return std::min(uv.x, uv.y) < -1e-4F || std::max(uv.x, uv.y) > 1 + 1e-4F;
  };
  return std::ranges::none_of(submeshes, [&](std::uint32_t index) {
    const Submesh& part = scene.parts[index];
    const auto triangles = std::span(scene.mesh.triangles).subspan(part.first_triangle, part.triangle_count);
    return part.uv_sets[uv_set] && std::ranges::any_of(triangles | std::views::join, is_outside);
  });
}

}  // namespace texkiln
