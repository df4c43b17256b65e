#include "geometry/uncut_edges.h"

#include <atomic>

#include "geometry/mesh_adjacency.h"

namespace texkiln {
namespace {

/// One degree, which is about one step of an 8-bit normal map.
constexpr double kMinSmoothCosine = 0.99985;

}  // namespace

UncutEdges find_uncut_edges(const Scene& scene, std::span<const int> images, int uv_set) {
  const Mesh& mesh = scene.mesh;
  const std::vector<Vec2>& uvs = mesh.uvs[uv_set];
  const TriangleSubmeshes submeshes = map_triangles_to_submeshes(scene);
  const std::vector<Triangle> welded = weld_vertices(mesh, [&](std::uint32_t vertex) {
    const auto [x, y, z] = mesh.positions[vertex];
    return to_comparable_bits(x, y, z, uvs[vertex].x, uvs[vertex].y);
  });
  const auto get_image = [&](std::uint32_t corner) { return images[submeshes[corner / 3] - scene.parts.data()]; };
  const auto is_flipped = [&](std::uint32_t corner) {
    const auto [a, b, c] = mesh.triangles[corner / 3];
    return (uvs[b].x - uvs[a].x) * (uvs[c].y - uvs[a].y) < (uvs[b].y - uvs[a].y) * (uvs[c].x - uvs[a].x);
  };
  const auto get_value = [&](const std::vector<Vec3>& values, std::uint32_t corner, std::uint32_t offset = 0) {
    return to_double(values[get_corner_vertex(mesh.triangles, corner, offset)]);
  };
  const auto is_hard = [&](std::uint32_t a, std::uint32_t b) {
    return dot(get_value(mesh.normals, a), get_value(mesh.normals, b)) < kMinSmoothCosine;
  };

  std::atomic<std::size_t> endpoint_count = 0;
  UncutEdges edges = {.smoothed_normals = std::vector<Vec3>(3 * mesh.triangles.size())};
  for_each_one_ring(welded, mesh.positions.size(), submeshes, [&](VertexOneRing& ring) {
    std::vector<std::uint32_t> hard_indices;
    for (const auto& [first, second] : ring.get_adjacent_pairs()) {
      const std::uint32_t a = ring.get_corner(first), b = ring.get_corner(second);
      // The two sides of a mirror line read the same texels, so no filter mixes them.
      if (get_image(a) < 0 || get_image(a) != get_image(b) || is_flipped(a) != is_flipped(b)) continue;
      ring.merge_fans(first, second);
      if (is_hard(a, b)) hard_indices.push_back(first);
    }
    if (hard_indices.empty()) return;
    endpoint_count += hard_indices.size();
    std::vector<Double3> sums(ring.size());
    for (std::uint32_t i = 0; i < ring.size(); ++i) {
      const std::uint32_t corner = ring.get_corner(i);
      const Double3 normal = get_value(mesh.normals, corner), position = get_value(mesh.positions, corner);
      Double3& sum = sums[ring.find_fan(i)];
      sum = sum + normal * compute_projected_angle(get_value(mesh.positions, corner, 1) - position,
                                                   get_value(mesh.positions, corner, 2) - position, normal);
    }
    std::vector<bool> has_hard_edge(ring.size());
    for (const std::uint32_t i : hard_indices) has_hard_edge[ring.find_fan(i)] = true;
    for (std::uint32_t i = 0; i < ring.size(); ++i) {
      if (has_hard_edge[ring.find_fan(i)])
        edges.smoothed_normals[ring.get_corner(i)] = to_float(normalize(sums[ring.find_fan(i)]));
    }
  });
  edges.count = (endpoint_count + 1) / 2;
  return edges;
}

void smooth_uncut_edges(Scene& scene, const UncutEdges& edges) {
  for (Submesh& part : scene.parts) {
    for (std::uint32_t corner = 3 * part.first_triangle; corner < 3 * part.end_triangle(); ++corner) {
      if (edges.smoothed_normals[corner] == Vec3{}) continue;
      scene.mesh.normals[get_corner_vertex(scene.mesh.triangles, corner)] = edges.smoothed_normals[corner];
      part.has_tangents = false;
    }
  }
}

}  // namespace texkiln
