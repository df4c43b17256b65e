// Simplifies with meshoptimizer's quadric edge collapses. Only the borders between submeshes count as seams, since all
// attributes are baked again.
#include <meshoptimizer.h>

#include "export/merged_model.h"
#include "geometry/mesh_adjacency.h"
#include "geometry/vertex_deduplicator.h"
#include "merge/fit_vertices.h"

namespace texkiln::exporter {
namespace {

struct WeldedVertex {
  std::uint32_t position, submesh;
  bool operator==(const WeldedVertex&) const = default;
};

struct ShadedVertex {
  std::uint32_t position;  // The index of a WeldedVertex.
  Vec3 normal;
  bool operator==(const ShadedVertex&) const = default;
};

/// Of the source's corners at one vertex, returns the one whose normal is nearest to `face_normal`, and the mean of the
/// normals that resemble it. So hard edges stay hard, and the facets of a dense mesh become smooth.
std::pair<std::uint32_t, Vec3> choose_normal(const Mesh& source, std::span<const std::uint32_t> corners,
                                             Double3 face_normal) {
  constexpr double kSmoothCosine = 0.85, kMinFaceCosine = 0.2;
  corners = corners.first(std::min<std::size_t>(corners.size(), 256));  // The apex of a cone would cost quadratic time.
  const auto get_normal = [&](std::uint32_t corner) {
    return to_double(source.normals[get_corner_vertex(source.triangles, corner)]);
  };
  const std::uint32_t best =
      std::ranges::max(corners, {}, [&](std::uint32_t corner) { return dot(get_normal(corner), face_normal); });
  Double3 sum;
  for (const std::uint32_t corner : corners) {
    if (dot(get_normal(corner), get_normal(best)) > kSmoothCosine) sum = sum + get_normal(corner);
  }
  const Double3 normal = normalize(sum);
  return {best, to_float(dot(normal, face_normal) > kMinFaceCosine ? normal : face_normal)};
}

}  // namespace

DerivedScene simplify_scene(const Scene& source, std::size_t triangle_count) {
  const Mesh& mesh = source.mesh;
  const std::vector<Triangle> by_position = weld_vertices(mesh, [&](std::uint32_t vertex) {
    return to_comparable_bits(mesh.positions[vertex].x, mesh.positions[vertex].y, mesh.positions[vertex].z);
  });
  VertexDeduplicator<WeldedVertex> welder(mesh.positions.size());
  std::vector<Triangle> welded(by_position.size());
  std::vector<std::uint32_t> indices;
  for (std::uint32_t part = 0; part < source.parts.size(); ++part) {
    welder.begin_submesh();
    for (std::uint32_t face = source.parts[part].first_triangle; face < source.parts[part].end_triangle(); ++face) {
      for (int k = 0; k < 3; ++k) welded[face][k] = welder.find_or_add_vertex({by_position[face][k], part});
      const auto [a, b, c] = by_position[face];
      if (a != b && b != c && c != a && is_finite(mesh.positions[a]) && is_finite(mesh.positions[b]) &&
          is_finite(mesh.positions[c]))
        indices.append_range(welded[face]);
    }
  }
  const auto vertices = welder.get_vertices();
  std::vector<Vec3> positions;
  for (const WeldedVertex& vertex : vertices)
    positions.push_back(is_finite(mesh.positions[vertex.position]) ? mesh.positions[vertex.position] : Vec3{});
  const std::vector<std::uint32_t> source_indices = indices;
  float relative_error = 0;
  indices.resize(meshopt_simplify(indices.data(), indices.data(), indices.size(), &positions[0].x, positions.size(),
                                  sizeof(Vec3), std::min(indices.size(), 3 * triangle_count), /*target_error=*/0.05F, 0,
                                  &relative_error));
  // Beyond these limits a fit takes long, and moves vertices by about a pixel at most.
  constexpr std::size_t kMaxFittedTriangles = 50'000;
  if (relative_error > 1.0F / 1024 && indices.size() <= 3 * kMaxFittedTriangles) {
    // Submeshes share the vertices of their borders, so that no crack opens.
    const auto list_triangles = [&](std::span<const std::uint32_t> list) {
      std::vector<SubmeshTriangle> triangles;
      for (std::size_t k = 0; k < list.size(); k += 3) {
        triangles.push_back(
            {{vertices[list[k]].position, vertices[list[k + 1]].position, vertices[list[k + 2]].position},
             vertices[list[k]].submesh});
      }
      return triangles;
    };
    const float error = relative_error * meshopt_simplifyScale(&positions[0].x, positions.size(), sizeof(Vec3));
    const std::vector<Vec3> fitted =
        fit_vertices(mesh.positions, list_triangles(source_indices), list_triangles(indices), 3 * error);
    for (const std::uint32_t index : indices) positions[index] = fitted[vertices[index].position];
  }

  DerivedScene result = {{.name = source.name, .objects = source.objects, .materials = {{}}, .origin = source.origin}};
  Scene& scene = result.scene;
  VertexCorners corners(welded, positions.size());
  VertexDeduplicator<ShadedVertex> splitter(positions.size());
  for (std::size_t first = 0; first < indices.size(); first += 3) {
    const auto get_position = [&](int k) { return to_double(positions[indices[first + k]]); };
    const Double3 face_normal = normalize(cross(get_position(1) - get_position(0), get_position(2) - get_position(0)));
    if (face_normal == Double3{}) continue;
    const std::uint32_t object = source.parts[vertices[indices[first]].submesh].object;
    if (scene.parts.empty() || scene.parts.back().object != object) {
      scene.parts.push_back({.first_triangle = static_cast<std::uint32_t>(scene.mesh.triangles.size()),
                             .object = object,
                             .has_normals = true});
    }
    ++scene.parts.back().triangle_count;
    Triangle& triangle = scene.mesh.triangles.emplace_back();
    for (int k = 0; k < 3; ++k) {
      const auto [corner, normal] = choose_normal(mesh, corners.get_corners(indices[first + k]), face_normal);
      triangle[k] = splitter.find_or_add_vertex({indices[first + k], normal});
      result.source_corners.push_back(corner);
    }
  }
  for (const auto& [position, normal] : splitter.get_vertices()) {
    scene.mesh.positions.push_back(positions[position]);
    scene.mesh.normals.push_back(normal);
  }
  return result;
}

}  // namespace texkiln::exporter
