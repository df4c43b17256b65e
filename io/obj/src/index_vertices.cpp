#include "index_vertices.h"

#include "geometry/first_occurrences.h"

namespace texkiln::obj {
namespace {

using Indices = UninitializedVector<std::uint32_t>;

static_assert(kMaxTriangles <= kMaxVertices / 3, "welding cannot make too many vertices");

/// Returns, for each corner, the first one of its submesh with the same indices.
Indices find_first_corners(const CornerArrays& corners, std::size_t position_count, const Scene& scene) {
  // Most corners equal the first use of their position, which is far cheaper to find than a hash table entry.
  const Indices first_uses = find_first_uses(corners.positions.size(), position_count,
                                             [&](std::size_t corner) { return corners.positions[corner]; });
  Indices firsts(corners.positions.size());
  const Indices others = concatenate_in_parallel(map_blocks(firsts.size(), [&](ArrayBlock block) {
    std::vector<std::uint32_t> block_others;
    const Submesh* submesh = &scene.parts[find_submesh_index(scene, block.begin / 3)];
    for (std::uint32_t corner = block.begin; corner < block.end; ++corner) {
      if (corner == 3 * submesh->end_triangle()) ++submesh;
      const std::uint32_t first = first_uses[corners.positions[corner]];
      firsts[corner] = first;
      if (first < 3 * submesh->first_triangle || corners.get_corner(first) != corners.get_corner(corner))
        block_others.push_back(corner);
    }
    return block_others;
  }));
  const auto keys = tabulate_in_parallel(others.size(), [&](std::size_t index) {
    const Corner corner = corners.get_corner(others[index]);
    return std::array{corner.position, corner.uv, corner.normal, find_submesh_index(scene, others[index] / 3)};
  });
  const Indices first_others = find_first_occurrences(keys.size(), [&](std::size_t index) { return keys[index]; });
  parallel_for_indices(others.size(), [&](std::size_t index) { firsts[others[index]] = others[first_others[index]]; });
  return firsts;
}

}  // namespace

void index_vertices(const VertexData& data, CornerArrays corners, Scene& scene) {
  const Indices firsts = find_first_corners(corners, data.positions.size(), scene);
  std::vector<std::uint32_t> first_vertices = map_blocks(firsts.size(), [&](ArrayBlock block) {
    std::uint32_t count = 0;
    for (std::uint32_t corner = block.begin; corner < block.end; ++corner) count += firsts[corner] == corner ? 1 : 0;
    return count;
  });
  const std::size_t vertex_count = scan_exclusive(first_vertices);

  Mesh& mesh = scene.mesh;
  const bool has_normals = std::ranges::any_of(scene.parts, &Submesh::has_normals);
  const bool has_uvs = std::ranges::any_of(scene.parts, [](const Submesh& submesh) { return submesh.uv_sets.any(); });
  run_concurrently({[&] { mesh.triangles = make_large_vector<Triangle>(firsts.size() / 3); },
                    [&] { mesh.positions = make_large_vector<Vec3>(vertex_count); },
                    [&] { mesh.colors = make_large_vector<Vec4>(data.colors.empty() ? 0 : vertex_count); },
                    [&] { mesh.normals = make_large_vector<Vec3>(has_normals ? vertex_count : 0); },
                    [&] { mesh.uvs[0] = make_large_vector<Vec2>(has_uvs ? vertex_count : 0); }});
  Indices& vertices = corners.positions;  // Each first corner's position is replaced by its vertex.
  parallel_for_blocks(firsts.size(), [&](ArrayBlock block) {
    std::uint32_t vertex = first_vertices[block.index];
    for (std::uint32_t index = block.begin; index < block.end; ++index) {
      if (firsts[index] != index) continue;
      const Corner corner = corners.get_corner(index);
      mesh.positions[vertex] = data.positions[corner.position];
      if (!data.colors.empty()) mesh.colors[vertex] = data.colors[corner.position];
      if (corner.normal != kNoIndex) mesh.normals[vertex] = data.normals[corner.normal];
      if (corner.uv != kNoIndex) mesh.uvs[0][vertex] = data.uvs[corner.uv];
      vertices[index] = vertex++;
    }
  });
  parallel_for_indices(mesh.triangles.size(), [&](std::size_t triangle) {
    for (int k = 0; k < 3; ++k) mesh.triangles[triangle][k] = vertices[firsts[3 * triangle + k]];
  });
}

}  // namespace texkiln::obj
