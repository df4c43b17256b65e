#include "seams.h"

#include "geometry/first_occurrences.h"
#include "geometry/vertex_copies.h"
#include "texkiln/error.h"

namespace texkiln::unwrapping {

namespace {

/// The faces of all charts, in order. A corner has the index 3 * face + k.
struct ChartedFaces {
  UninitializedVector<std::uint32_t> triangles;
  UninitializedVector<Triangle> points;  // Numbered across all charts.

  explicit ChartedFaces(const std::vector<Chart>& charts) {
    std::vector<std::uint32_t> first_faces, first_points;
    for (const Chart& chart : charts) {
      first_faces.push_back(chart.triangles.size());
      first_points.push_back(chart.points.size());
    }
    scan_exclusive(first_points);
    triangles.resize(scan_exclusive(first_faces));
    points.resize(triangles.size());
    parallel_for_each(charts.size(), [&](std::size_t index) {
      const Chart& chart = charts[index];
      std::ranges::copy(chart.triangles, triangles.begin() + first_faces[index]);
      std::ranges::transform(chart.corners, points.begin() + first_faces[index],
                             [first = first_points[index]](const Triangle& corners) {
                               return Triangle{first + corners[0], first + corners[1], first + corners[2]};
                             });
    });
  }

  std::uint32_t get_point(std::uint32_t corner) const { return points[corner / 3][corner % 3]; }
};

/// Returns whether each vertex belongs to a triangle that is not one of `charted_triangles`.
std::vector<std::uint8_t> find_uncharted_vertices(const Mesh& mesh, std::span<const std::uint32_t> charted_triangles) {
  std::vector<std::uint8_t> is_charted(mesh.triangles.size()), is_uncharted(mesh.positions.size());
  parallel_for_indices(charted_triangles.size(), [&](std::size_t face) { is_charted[charted_triangles[face]] = 1; });
  for (const std::uint32_t triangle :
       filter_indices(is_charted.size(), [&](std::size_t k) { return is_charted[k] == 0; })) {
    for (const std::uint32_t vertex : mesh.triangles[triangle]) is_uncharted[vertex] = 1;
  }
  return is_uncharted;
}

}  // namespace

std::vector<std::uint32_t> split_seams(Scene& scene, const std::vector<Chart>& charts) {
  Mesh& mesh = scene.mesh;
  const ChartedFaces faces(charts);
  const auto get_vertex = [&](std::uint32_t corner) -> std::uint32_t& {
    return mesh.triangles[faces.triangles[corner / 3]][corner % 3];
  };
  const std::size_t corner_count = 3 * faces.triangles.size(), vertex_count = mesh.positions.size();
  // A vertex stays with the first point that uses it. Each other point gets a copy.
  const std::vector<std::uint8_t> is_uncharted = find_uncharted_vertices(mesh, faces.triangles);
  const UninitializedVector<std::uint32_t> first_uses = find_first_uses(corner_count, vertex_count, get_vertex);
  const UninitializedVector<std::uint32_t> moved = filter_indices(corner_count, [&](std::uint32_t corner) {
    return is_uncharted[get_vertex(corner)] != 0 ||
           faces.get_point(first_uses[get_vertex(corner)]) != faces.get_point(corner);
  });
  UninitializedVector<std::uint32_t> copies = find_first_occurrences(
      moved.size(), [&](std::size_t k) { return std::array{get_vertex(moved[k]), faces.get_point(moved[k])}; });
  std::vector<std::uint32_t> sources = tabulate_large_vector(vertex_count, [](std::uint32_t vertex) { return vertex; });
  for (std::size_t k = 0; k < moved.size(); ++k) {
    const bool is_first = copies[k] == k;
    copies[k] = is_first ? sources.size() : copies[copies[k]];
    if (is_first) sources.push_back(get_vertex(moved[k]));
  }
  if (sources.size() > kMaxVertices) {
    throw InputError("{}: splitting seams would exceed {} vertices. Select fewer objects with --only.", scene.name,
                     kMaxVertices);
  }

  parallel_for_indices(moved.size(), [&](std::size_t k) { get_vertex(moved[k]) = copies[k]; });
  append_vertex_copies(mesh, std::span(sources).subspan(mesh.positions.size()));
  return sources;
}

}  // namespace texkiln::unwrapping
