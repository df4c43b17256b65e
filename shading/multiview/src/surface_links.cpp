#include "surface_links.h"

#include "base/buckets.h"

namespace texkiln::multiview {
namespace {

using LinkVisitor = std::function<void(std::uint32_t, std::uint32_t)>;

void visit_island_links(const TexturedSurface& surface, const LinkVisitor& visit) {
  const auto get_texel_extent = [&](std::uint32_t point) {
    return rays::length(surface.get_face(point).texel_x) + rays::length(surface.get_face(point).texel_y);
  };
  const int width = surface.page.viewport.size.width;
  std::vector<std::vector<std::pair<std::uint32_t, std::uint32_t>>> links(count_blocks(surface.get_point_count()));
  const auto list_links = [&](std::size_t block) {
    const std::size_t end = std::min((block + 1) * kArrayBlockSize, surface.get_point_count());
    for (std::uint32_t point = block * kArrayBlockSize; point < end; ++point) {
      const std::uint32_t x = surface.page.texels[point].index % width, y = surface.page.texels[point].index / width;
      for (const std::uint32_t neighbor : {surface.find_point(x + 1, y), surface.find_point(x, y + 1)}) {
        if (neighbor == kNoPoint || neighbor == point) continue;
        const float distance = rays::length(surface.positions[neighbor] - surface.positions[point]);
        if (distance <= 2 * std::min(get_texel_extent(point), get_texel_extent(neighbor)))
          links[block].emplace_back(point, neighbor);
      }
    }
  };
  run_ordered_pipeline(links.size(), list_links, [&](std::size_t block) {
    for (const auto& [point, neighbor] : std::exchange(links[block], {})) visit(point, neighbor);
  });
}

/// A triangle's edge in texel coordinates, from its lower welded vertex to its higher one.
struct AtlasEdge {
  std::uint64_t welded_ends;
  std::uint32_t corner;  // Breaks ties.
  Vec2d from, to, apex;

  double get_length() const { return std::sqrt(dot(to - from, to - from)); }
};

std::vector<AtlasEdge> list_sorted_edges(const TexturedSurface& surface) {
  const Mesh& mesh = surface.scene.mesh;
  const std::vector<Triangle>& welded = surface.welded_triangles;
  const Size size = surface.page.viewport.size;
  std::vector<AtlasEdge> edges;
  for_each_triangle(surface.page.set, [&](std::uint32_t triangle) {
    const std::array<Vec2, 3> uvs = surface.page.set.layout(mesh).corners(triangle);
    if (!std::ranges::all_of(uvs, [](Vec2 uv) { return is_finite(uv); })) return;
    const auto to_texels = [&](int k) { return Vec2d{1.0 * uvs[k].x * size.width, 1.0 * uvs[k].y * size.height}; };
    for (int k = 0; k < 3; ++k) {
      int from = k, to = (k + 1) % 3;
      if (welded[triangle][from] > welded[triangle][to]) std::swap(from, to);
      edges.push_back({std::uint64_t{welded[triangle][from]} << 32 | welded[triangle][to], 3 * triangle + k,
                       to_texels(from), to_texels(to), to_texels((k + 2) % 3)});
    }
  });
  sort_in_parallel(std::span(edges), [](const AtlasEdge& edge) { return std::pair(edge.welded_ends, edge.corner); });
  return edges;
}

void visit_seam_links(const TexturedSurface& surface, const LinkVisitor& visit) {
  // An edge may lie on the border of a texel that its triangle does not cover.
  constexpr double kInset = 1.0 / 1024;
  const auto find_point = [&](const AtlasEdge& edge, double fraction) {
    const Vec2d on_edge = edge.from + (edge.to - edge.from) * fraction;
    const Vec2d inside = on_edge + (edge.apex - on_edge) * kInset;
    return surface.find_point(static_cast<std::int64_t>(std::floor(inside.x)),
                              static_cast<std::int64_t>(std::floor(inside.y)));
  };
  const std::vector<AtlasEdge> edges = list_sorted_edges(surface);
  for (const auto& [a, b] : edges | std::views::pairwise) {
    if (a.welded_ends != b.welded_ends || (a.from == b.from && a.to == b.to)) continue;
    const int step_count = 1 + static_cast<int>(std::min<double>(std::max(a.get_length(), b.get_length()), kMaxSize));
    for (int step = 0; step < step_count; ++step) {
      const double fraction = (step + 0.5) / step_count;
      const std::uint32_t first = find_point(a, fraction), second = find_point(b, fraction);
      if (first != kNoPoint && second != kNoPoint && first != second) visit(first, second);
    }
  }
}

}  // namespace

void for_each_surface_link(const TexturedSurface& surface, const LinkVisitor& visit) {
  visit_island_links(surface, visit);
  visit_seam_links(surface, visit);
}

}  // namespace texkiln::multiview
