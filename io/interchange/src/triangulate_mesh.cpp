#include "triangulate_mesh.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "geometry/mesh_adjacency.h"
#include "obj/conventions.h"
#include "obj/limits.h"
#include "obj/polygon_triangulator.h"
#include "obj/tokenizer.h"
#include "texkiln/error.h"

namespace texkiln::interchange {
namespace {

using Indices = UninitializedVector<std::uint32_t>;

struct FaceCounts {
  std::size_t corners = 0, polygons = 0, triangles = 0;

  FaceCounts operator+(const FaceCounts& other) const {
    return {corners + other.corners, polygons + other.polygons, triangles + other.triangles};
  }
};

FaceCounts count_face(std::uint32_t corner_count) {
  if (corner_count > obj::kMaxPolygonCorners)
    throw InputError("a face has more than {} corners. Triangulate the model.", obj::kMaxPolygonCorners);
  return corner_count < 3 ? FaceCounts{corner_count} : FaceCounts{corner_count, 1, corner_count - 2};
}

/// `position` counts the faces before `block`.
void triangulate_block(const SourceMesh& source, ArrayBlock block, FaceCounts position, Mesh& mesh) {
  obj::PolygonTriangulator triangulator;
  std::vector<Vec3> corners;
  for (std::size_t face = block.begin; face < block.end;
       position = position + count_face(source.corner_counts[face++])) {
    const auto indices = std::span(source.indices).subspan(position.corners, source.corner_counts[face]);
    if (indices.size() < 3) continue;
    for (const std::uint32_t index : indices) check_vertex_index(index, source.positions.size());
    if (!mesh.faces.empty()) std::fill_n(&mesh.faces[position.triangles], indices.size() - 2, position.polygons);
    Triangle* triangle = &mesh.triangles[position.triangles];
    if (indices.size() == 3) {
      *triangle = {indices[0], indices[1], indices[2]};
      continue;
    }
    corners.clear();
    for (const std::uint32_t index : indices) corners.push_back(source.positions[index]);
    try {
      for (const auto& [a, b, c] : triangulator.triangulate_polygon(corners))
        *triangle++ = {indices[a], indices[b], indices[c]};
    } catch (const obj::ParseError& error) {
      throw InputError("face {}: {}", position.polygons + 1, error.what());
    }
  }
}

/// Fills mesh.triangles with indices of `source`, and mesh.faces.
void triangulate_faces(const SourceMesh& source, Mesh& mesh) {
  std::vector<FaceCounts> positions = map_blocks(source.corner_counts.size(), [&](ArrayBlock block) {
    FaceCounts sum;
    for (std::size_t face = block.begin; face < block.end; ++face) sum = sum + count_face(source.corner_counts[face]);
    return sum;
  });
  FaceCounts total;
  for (FaceCounts& position : positions) position = std::exchange(total, total + position);
  if (total.triangles > kMaxTriangles) throw InputError("more than {} triangles. Split the model.", kMaxTriangles);
  mesh.triangles = make_large_vector<Triangle>(total.triangles);
  mesh.faces = make_large_vector<std::uint32_t>(total.triangles == total.polygons ? 0 : total.triangles);
  parallel_for_blocks(source.corner_counts.size(),
                      [&](ArrayBlock block) { triangulate_block(source, block, positions[block.index], mesh); });
}

/// Calls `visit(source_array, mesh_array)` for each vertex attribute that `source` has.
template <typename Visit>
void for_each_attribute(const SourceMesh& source, WeightedMesh& mesh, const Visit& visit) {
  const auto visit_if_present = [&](const auto& values, auto& result) {
    if (!values.empty()) visit(values, result);
  };
  visit_if_present(source.positions, mesh.positions);
  visit_if_present(source.normals, mesh.normals);
  visit_if_present(source.weights, mesh.weights);
  visit_if_present(source.colors, mesh.colors);
  for (int set = 0; set < kMaxUvSets; ++set) visit_if_present(source.uvs[set], mesh.uvs[set]);
}

/// Splits the classes of vertices with equal `firsts` by their `values`.
template <typename Value>
Indices refine_classes(const Indices& firsts, const std::vector<Value>& values) {
  return find_first_occurrences(values.size(), [&](std::size_t vertex) {
    std::array<std::uint32_t, 1 + sizeof(Value) / 4> key = {firsts.empty() ? 0 : firsts[vertex]};
    std::memcpy(&key[1], &values[vertex], sizeof(Value));
    if constexpr (!std::is_same_v<Value, JointWeights>)
      std::replace(key.begin() + 1, key.end(), std::bit_cast<std::uint32_t>(-0.0F), 0U);
    return key;
  });
}

}  // namespace

void check_vertex_index(std::uint32_t index, std::size_t vertex_count) {
  if (index >= vertex_count)
    throw InputError("a face uses vertex {}, but there are {} vertices. Export the model again.", index, vertex_count);
}

WeightedMesh triangulate_mesh(const SourceMesh& source) {
  WeightedMesh mesh;
  triangulate_faces(source, mesh);

  Indices classes;  // The first vertex with the same attributes.
  for_each_attribute(source, mesh,
                     [&](const auto& values, auto& /*result*/) { classes = refine_classes(classes, values); });

  // Vertices are numbered in the order of their first use.
  const auto get_class = [&](std::uint32_t corner) { return classes[get_corner_vertex(mesh.triangles, corner)]; };
  const std::size_t corner_count = 3 * mesh.triangles.size();
  Indices vertices = find_first_uses(corner_count, classes.size(), get_class);
  const Indices first_corners =
      filter_indices(corner_count, [&](std::uint32_t corner) { return vertices[get_class(corner)] == corner; });
  for_each_attribute(source, mesh, [&](const auto& values, auto& result) {
    result = tabulate_large_vector(first_corners.size(), [&](std::size_t vertex) {
      return values[get_corner_vertex(mesh.triangles, first_corners[vertex])];
    });
  });
  parallel_for_indices(first_corners.size(),
                       [&](std::size_t vertex) { vertices[get_class(first_corners[vertex])] = vertex; });
  parallel_for_indices(mesh.triangles.size(), [&](std::size_t triangle) {
    for (std::uint32_t& index : mesh.triangles[triangle]) index = vertices[classes[index]];
  });
  obj::decode_colors(mesh.colors);
  return mesh;
}

}  // namespace texkiln::interchange
