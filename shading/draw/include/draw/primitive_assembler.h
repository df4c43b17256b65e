#pragma once

#include <cstdint>
#include <vector>

#include "rasterizer/clip.h"
#include "rasterizer/tile_binner.h"
#include "texkiln/linear.h"

namespace texkiln {

/// Links a screen-space triangle to its source triangle.
struct PrimitiveInfo {
  std::uint32_t triangle : 28;
  std::uint32_t first_corner : 2;  // If unclipped: the source corner that is now the first.
  std::uint32_t clipped : 1;
  std::uint32_t needs_alpha_test : 1;
};
static_assert(kMaxTriangles <= 1U << 28);

struct DrawState {
  struct SubmeshState {
    bool is_rasterized = false, culls_back_faces = false, needs_alpha_test = false;
  };
  Size viewport;
  Matrix clip_from_world;
  std::vector<SubmeshState> submeshes;  // Indexed like Scene::parts.
};

/// Transforms, culls and clips a scene into screen-space triangles, in file order. Each starts at its farthest vertex,
/// so that reversed depth and 1 / w are sums of positive terms, without cancellation.
class PrimitiveAssembler {
 public:
  PrimitiveAssembler();
  ~PrimitiveAssembler();

  /// Replaces the contents and reuses the memory. Call within run_in_task_arena().
  void assemble_primitives(const Scene& scene, DrawState draw_state);

  Layout get_layout() const { return {uvs_, triangles_, {&range_, 1}}; }
  PrimitiveInfo get_primitive(std::uint32_t index) const { return primitives_[index]; }
  const ScreenVertex& get_vertex(std::uint32_t index, int k) const { return vertices_[triangles_[index][k]]; }
  /// Returns the barycentrics, on the source triangle, of vertex `k` of primitive `index`.
  Vec2 get_source_barycentrics(std::uint32_t index, int k) const {
    constexpr std::array<Vec2, 5> kCorners = {{{0, 0}, {1, 0}, {0, 1}, {0, 0}, {1, 0}}};
    const PrimitiveInfo primitive = primitives_[index];
    return primitive.clipped != 0 ? clip_barycentrics_[triangles_[index][k] - outcodes_.size()]
                                  : kCorners[primitive.first_corner + k];
  }

 private:
  struct Chunk;
  void assemble_chunk(const Scene& scene, const ClipVolume& volume, std::uint32_t first, Chunk& chunk) const;
  void merge_chunks(Size size);

  DrawState draw_state_;
  std::vector<std::uint16_t> outcodes_;  // For each of the mesh's vertices.
  std::vector<ScreenVertex> vertices_;   // The mesh's, then the corners of clipped triangles.
  std::vector<Vec2> uvs_;                // The same vertices, as UVs that snap to them.
  std::vector<Vec2> clip_barycentrics_;
  std::vector<Triangle> triangles_;
  std::vector<PrimitiveInfo> primitives_;
  TriangleRange range_;
  std::vector<Chunk> chunks_;
};

}  // namespace texkiln
