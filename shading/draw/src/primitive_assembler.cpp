#include "draw/primitive_assembler.h"

#include <algorithm>
#include <utility>

#include "screen_geometry.h"
#include "texkiln/compute.h"

namespace texkiln {
namespace {

constexpr std::uint32_t kChunkTriangles = 4096;

}  // namespace

struct PrimitiveAssembler::Chunk {
  std::vector<Triangle> triangles;  // Clipped ones index this chunk's own vertices.
  std::vector<PrimitiveInfo> primitives;
  std::vector<ScreenVertex> vertices;
  std::vector<Vec2> barycentrics;
  std::size_t first_primitive = 0, first_vertex = 0;  // Among all chunks.

  void add_triangle(const Triangle& corners, const std::vector<ScreenVertex>& source, PrimitiveInfo primitive) {
    const float p = source[corners[0]].reversed_depth, q = source[corners[1]].reversed_depth,
                r = source[corners[2]].reversed_depth;
    const int first = r < std::min(p, q) ? 2 : static_cast<int>(q < p);
    const std::array<std::uint32_t, 5> ring = {corners[0], corners[1], corners[2], corners[0], corners[1]};
    primitive.first_corner = first;
    triangles.push_back({ring[first], ring[first + 1], ring[first + 2]});
    primitives.push_back(primitive);
  }

  void add_fan(const std::vector<ClipVertex>& polygon, const ClipVolume& volume, bool cull, PrimitiveInfo primitive) {
    const std::uint32_t fan_start = vertices.size();
    for (const ClipVertex& vertex : polygon) {
      vertices.push_back(volume.project_to_screen(vertex));
      barycentrics.push_back({static_cast<float>(vertex.u), static_cast<float>(vertex.v)});
    }
    // Snapping can flip the winding of a sliver, so the polygon is culled as a whole.
    std::int64_t area = 0;
    for (std::uint32_t k = fan_start + 2; k < vertices.size(); ++k)
      area += compute_twice_area(vertices[fan_start], vertices[k - 1], vertices[k]);
    if (area == 0 || (cull && area > 0)) return;
    primitive.clipped = 1;
    for (std::uint32_t k = fan_start + 2; k < vertices.size(); ++k)
      add_triangle({fan_start, k - 1, k}, vertices, primitive);
  }
};

PrimitiveAssembler::PrimitiveAssembler() = default;
PrimitiveAssembler::~PrimitiveAssembler() = default;

void PrimitiveAssembler::assemble_chunk(const Scene& scene, const ClipVolume& volume, std::uint32_t first,
                                        Chunk& chunk) const {
  const Mesh& mesh = scene.mesh;
  chunk.triangles.clear(), chunk.primitives.clear(), chunk.vertices.clear(), chunk.barycentrics.clear();
  std::vector<ClipVertex> polygon;
  const std::uint32_t end = std::min<std::uint32_t>(first + kChunkTriangles, mesh.triangles.size());
  std::uint32_t submesh = find_submesh_index(scene, first);
  for (std::uint32_t index = first; index < end; ++index) {
    if (index == scene.parts[submesh].end_triangle()) ++submesh;
    const DrawState::SubmeshState state = draw_state_.submeshes[submesh];
    const Triangle& corners = mesh.triangles[index];
    const std::uint16_t p = outcodes_[corners[0]], q = outcodes_[corners[1]], r = outcodes_[corners[2]],
                        combined = p | q | r;
    if (!state.is_rasterized || (p & q & r) != 0 || (combined & ClipVolume::kNotFinite) != 0) continue;
    const PrimitiveInfo primitive = {index, 0, 0, state.needs_alpha_test};
    if ((combined & ClipVolume::kClipPlaneMask) == 0) {
      if (state.culls_back_faces &&
          compute_twice_area(vertices_[corners[0]], vertices_[corners[1]], vertices_[corners[2]]) >= 0)
        continue;
      chunk.add_triangle(corners, vertices_, primitive);
      continue;
    }
    polygon.clear();
    for (const std::uint32_t vertex : corners) polygon.push_back(volume.transform_to_clip(mesh.positions[vertex]));
    polygon[1].u = polygon[2].v = 1;
    volume.clip_polygon(polygon);
    chunk.add_fan(polygon, volume, state.culls_back_faces, primitive);
  }
}

void PrimitiveAssembler::merge_chunks(Size size) {
  std::size_t primitive_count = 0, vertex_count = outcodes_.size();
  for (Chunk& chunk : chunks_) {
    chunk.first_primitive = std::exchange(primitive_count, primitive_count + chunk.primitives.size());
    chunk.first_vertex = std::exchange(vertex_count, vertex_count + chunk.vertices.size());
  }
  triangles_.resize(primitive_count), primitives_.resize(primitive_count);
  vertices_.resize(vertex_count), uvs_.resize(vertex_count), clip_barycentrics_.resize(vertex_count - outcodes_.size());
  range_.end = primitive_count;
  parallel_for_each(chunks_.size(), [&](std::size_t index) {
    Chunk& chunk = chunks_[index];
    for (std::size_t k = 0; k < chunk.vertices.size(); ++k) {
      vertices_[chunk.first_vertex + k] = chunk.vertices[k];
      uvs_[chunk.first_vertex + k] = screen_to_uv(chunk.vertices[k], size);
      clip_barycentrics_[chunk.first_vertex + k - outcodes_.size()] = chunk.barycentrics[k];
    }
    for (std::size_t k = 0; !chunk.vertices.empty() && k < chunk.primitives.size(); ++k) {
      if (chunk.primitives[k].clipped == 0) continue;
      for (std::uint32_t& vertex : chunk.triangles[k]) vertex += chunk.first_vertex;
    }
    std::ranges::copy(chunk.triangles, triangles_.data() + chunk.first_primitive);
    std::ranges::copy(chunk.primitives, primitives_.data() + chunk.first_primitive);
  });
}

void PrimitiveAssembler::assemble_primitives(const Scene& scene, DrawState draw_state) {
  draw_state_ = std::move(draw_state);
  const ClipVolume volume(draw_state_.clip_from_world, draw_state_.viewport);
  const std::vector<Vec3>& positions = scene.mesh.positions;
  outcodes_.resize(positions.size()), vertices_.resize(positions.size()), uvs_.resize(positions.size());
  parallel_for_ranges(positions.size(), 4096, [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = begin; k < end; ++k) {
      const ClipVertex vertex = volume.transform_to_clip(positions[k]);
      outcodes_[k] = volume.compute_outcode(vertex);
      if ((outcodes_[k] & (ClipVolume::kClipPlaneMask | ClipVolume::kNotFinite)) != 0) continue;
      vertices_[k] = volume.project_to_screen(vertex);
      uvs_[k] = screen_to_uv(vertices_[k], draw_state_.viewport);
    }
  });

  chunks_.resize((scene.mesh.triangles.size() + kChunkTriangles - 1) / kChunkTriangles);
  parallel_for_each(chunks_.size(),
                    [&](std::size_t k) { assemble_chunk(scene, volume, k * kChunkTriangles, chunks_[k]); });
  merge_chunks(draw_state_.viewport);
}

}  // namespace texkiln
