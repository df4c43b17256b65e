#include "textured_surface.h"

#include "geometry/mesh_adjacency.h"

namespace texkiln::multiview {

using rays::gather_corners;

namespace {

std::vector<Triangle> weld_positions(const Mesh& mesh) {
  return weld_vertices(mesh, [&](std::uint32_t vertex) {
    return to_comparable_bits(mesh.positions[vertex].x, mesh.positions[vertex].y, mesh.positions[vertex].z);
  });
}

void label_pieces(TexturedSurface& surface) {
  constexpr double kMinAreaFraction = 1e-3;
  const Mesh& mesh = surface.scene.mesh;
  DisjointSets pieces(mesh.positions.size());
  for (const auto& [a, b, c] : surface.welded_triangles) {
    pieces.merge_sets(a, b);
    pieces.merge_sets(a, c);
  }
  const DisjointSets::Labeling labeling = std::move(pieces).label_sets();
  std::vector<double> areas(labeling.count);
  for (const auto& [face, triangle] : std::views::zip(surface.faces, surface.welded_triangles)) {
    if (face.facet.normal != Vec3{})
      areas[labeling.labels[triangle[0]]] +=
          length(rays::compute_area_normal(gather_corners(mesh.positions, triangle)));
  }
  const double min_area = kMinAreaFraction * std::ranges::fold_left(areas, 0.0, std::plus());
  std::vector<std::uint32_t> piece_by_label;
  piece_by_label.reserve(areas.size());
  std::uint32_t piece_count = 0;
  for (const double area : areas) piece_by_label.push_back(area > min_area ? ++piece_count : 0);
  for (auto [face, triangle] : std::views::zip(surface.faces, surface.welded_triangles))
    face.piece = piece_by_label[labeling.labels[triangle[0]]];
}

}  // namespace

TexturedSurface::TexturedSurface(const Scene& source, SurfacePage surface_page)
    : scene(source),
      page(std::move(surface_page)),
      bounds(compute_bounds(scene.mesh)),
      diagonal(rays::compute_diagonal(bounds)),
      welded_triangles(weld_positions(scene.mesh)),
      faces(scene.mesh.triangles.size()) {
  const Mesh& mesh = scene.mesh;
  parallel_for_indices(faces.size(),
                       [&](std::uint32_t triangle) { faces[triangle].facet = rays::Facet(mesh, triangle, diagonal); });
  bvh = rays::build_bvh(faces.size(), [&](std::uint32_t triangle) {
    return rays::BvhTriangle{gather_corners(mesh.positions, mesh.triangles[triangle]), faces[triangle].facet.normal,
                             triangle, false};
  });

  const Size size = page.viewport.size;
  for_each_triangle(page.set, [&](std::uint32_t triangle) {
    const auto [a, b, c] = page.set.layout(mesh).corners(triangle);
    const rays::Corners corners = gather_corners(mesh.positions, mesh.triangles[triangle]);
    const Vec2d ab = {b.x - a.x, b.y - a.y}, ac = {c.x - a.x, c.y - a.y};
    const Double3 first = to_double(corners[1] - corners[0]), second = to_double(corners[2] - corners[0]);
    const double determinant = cross(ab, ac);
    const Vec3 texel_x = to_float((first * ac.y - second * ab.y) * (1 / (determinant * size.width)));
    const Vec3 texel_y = to_float((second * ab.x - first * ac.x) * (1 / (determinant * size.height)));
    if (is_finite(texel_x) && is_finite(texel_y)) faces[triangle] = {faces[triangle].facet, texel_x, texel_y};
  });

  label_pieces(*this);

  point_by_texel =
      tabulate_large_vector(static_cast<std::size_t>(size.width) * size.height, [](std::size_t) { return kNoPoint; });
  positions = tabulate_large_vector(page.texels.size(), [&](std::uint32_t point) {
    const SurfaceTexel& texel = page.texels[point];
    point_by_texel[texel.index] = point;
    return rays::interpolate_corners(gather_corners(mesh.positions, mesh.triangles[texel.triangle]),
                                     texel.barycentrics);
  });
}

Vec3 TexturedSurface::interpolate_normal(std::size_t point) const {
  const SurfaceTexel& texel = page.texels[point];
  const rays::Corners normals = gather_corners(scene.mesh.normals, scene.mesh.triangles[texel.triangle]);
  return rays::normalize_or(rays::interpolate_corners(normals, texel.barycentrics), get_face(point).facet.normal);
}

std::uint32_t TexturedSurface::find_point(std::int64_t x, std::int64_t y) const {
  const auto [width, height] = page.viewport.size;
  if (x < 0 || x >= width || y < 0 || y >= height) {
    if (!page.viewport.repeat) return kNoPoint;
    x = (x % width + width) % width;
    y = (y % height + height) % height;
  }
  return point_by_texel[y * width + x];
}

}  // namespace texkiln::multiview
