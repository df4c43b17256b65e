#include "atlas/offset_copies.h"

#include <algorithm>
#include <ranges>

#include "atlas/uv_range.h"
#include "geometry/mesh_adjacency.h"

namespace texkiln {
namespace {

struct TiledFace {
  std::uint32_t triangle;
  Vec2 tile;  // That holds its centroid.
};

std::vector<TiledFace> list_tiled_faces(const Scene& scene, std::span<const std::uint32_t> submeshes, int uv_set) {
  const std::vector<Vec2>& uvs = scene.mesh.uvs[uv_set];
  std::vector<TiledFace> faces;
  for (const std::uint32_t index : submeshes) {
    const Submesh& part = scene.parts[index];
    for (std::uint32_t face = part.first_triangle; part.uv_sets[uv_set] && face < part.end_triangle(); ++face) {
      const auto [a, b, c] = scene.mesh.triangles[face];
      const Vec2 tile = {std::floor((uvs[a].x + uvs[b].x + uvs[c].x) / 3),
                         std::floor((uvs[a].y + uvs[b].y + uvs[c].y) / 3)};
      if (is_finite(tile)) faces.push_back({face, tile});
    }
  }
  return faces;
}

/// Returns whether faces of different tiles share a vertex.
bool is_tiling(const Mesh& mesh, const std::vector<Vec2>& uvs, std::span<const TiledFace> faces) {
  const std::vector<Triangle> welded = weld_vertices(mesh, [&](std::uint32_t vertex) {
    const auto [x, y, z] = mesh.positions[vertex];
    return to_comparable_bits(x, y, z, uvs[vertex].x, uvs[vertex].y);
  });
  std::vector<const TiledFace*> previous_faces(mesh.positions.size());
  return std::ranges::any_of(faces, [&](const TiledFace& face) {
    return std::ranges::any_of(welded[face.triangle], [&](std::uint32_t vertex) {
      const TiledFace* const previous = std::exchange(previous_faces[vertex], &face);
      return previous != nullptr && previous->tile != face.tile;
    });
  });
}

}  // namespace

std::vector<std::uint32_t> find_offset_copies(const Scene& scene, std::span<const std::uint32_t> submeshes,
                                              int uv_set) {
  if (uv_set < 0 || uv_set >= kMaxUvSets || are_uvs_in_unit_square(scene, submeshes, uv_set)) return {};
  const std::vector<Vec2>& uvs = scene.mesh.uvs[uv_set];
  const std::vector<TiledFace> faces = list_tiled_faces(scene, submeshes, uv_set);
  // Relative to the tile of their face, on a grid that absorbs the rounding of the offset.
  const auto get_corners = [&](const TiledFace& face) {
    return scene.mesh.triangles[face.triangle] | std::views::transform([&](std::uint32_t vertex) {
             return std::pair(std::round((uvs[vertex].x - face.tile.x) * 4096),
                              std::round((uvs[vertex].y - face.tile.y) * 4096));
           });
  };
  std::vector<std::pair<float, float>> inside;
  for (const TiledFace& face : faces) {
    if (face.tile == Vec2{}) inside.append_range(get_corners(face));
  }
  std::ranges::sort(inside);
  std::vector<std::uint32_t> copies;
  std::int64_t outside_count = 0, match_count = 0;  // Of corners.
  for (const TiledFace& face : faces) {
    if (face.tile == Vec2{}) continue;
    const auto count = std::ranges::count_if(get_corners(face),
                                             [&](auto corner) { return std::ranges::binary_search(inside, corner); });
    outside_count += 3;
    match_count += count;
    // A single corner may round to another cell of the grid.
    if (count >= 2) copies.push_back(face.triangle);
  }
  if (50 * match_count < 49 * outside_count || is_tiling(scene.mesh, uvs, faces)) return {};
  return copies;
}

std::optional<TextureSet> omit_offset_copies(const Scene& scene, const TextureSet& set) {
  const std::vector<std::uint32_t> copies = find_offset_copies(scene, set.parts, set.uv_set);
  if (copies.empty()) return std::nullopt;
  TextureSet originals = set;
  originals.ranges.clear();
  originals.overlap.reset();
  for_each_triangle(set, [&](std::uint32_t triangle) {
    if (std::ranges::binary_search(copies, triangle)) return;
    if (originals.ranges.empty() || originals.ranges.back().end != triangle) originals.ranges.push_back({triangle});
    originals.ranges.back().end = triangle + 1;
  });
  return originals;
}

}  // namespace texkiln
