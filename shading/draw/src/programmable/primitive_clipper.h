#pragma once

#include <vector>

#include "draw/raster_primitive.h"
#include "programmable/prepared_draw.h"
#include "programmable/topology.h"
#include "rasterizer/clip.h"

namespace texkiln {

/// Consecutive primitives of one draw. Generated ones index `vertices`, and the others the vertices of all draws.
struct PrimitiveChunk {
  std::vector<Triangle> triangles;
  std::vector<RasterPrimitive> primitives;
  std::vector<RasterVertex> vertices;
};

/// Clips, culls and projects the primitives of one draw, and expands its points and lines.
class PrimitiveClipper {
 public:
  /// `is_for_error_analysis` keeps culled and empty triangles, and sets RasterVertex::is_on_grid.
  PrimitiveClipper(const PreparedDraw& draw, const CommandList& list, bool is_for_error_analysis);

  /// Returns the outcode of one of the draw's vertices, and sets `projected` unless the vertex needs clipping.
  std::uint16_t project_vertex(std::size_t vertex, RasterVertex& projected) const;

  /// Appends `count` primitives from `first` on, counted over all instances. `outcodes` and `projected` hold the
  /// results of project_vertex() for all the draw's vertices.
  void assemble_primitives(std::size_t first, std::size_t count, const std::uint16_t* outcodes,
                           const RasterVertex* projected, PrimitiveChunk& chunk);

 private:
  ClipVertex load_clip_vertex(std::size_t vertex) const;
  RasterVertex project_clip_vertex(const ClipVertex& vertex, double z) const;
  bool is_culled_by_distance(const RasterPrimitive& primitive) const;
  /// Sets is_back_facing, and returns false if the primitive is culled.
  bool apply_face_culling(std::int64_t twice_area, RasterPrimitive& primitive) const;
  /// Sets `polygon_` to the clipped and projected first `corner_count` vertices of `primitive`.
  void clip_primitive(const RasterPrimitive& primitive, int corner_count);
  void add_polygon(RasterPrimitive primitive, PrimitiveChunk& chunk) const;
  void add_general_triangle(RasterPrimitive primitive, std::uint8_t edge_mask, PrimitiveChunk& chunk);
  void add_line(RasterPrimitive primitive, PrimitiveChunk& chunk);
  void add_point(RasterPrimitive primitive, PrimitiveChunk& chunk);

  const PreparedDraw& draw_;
  const RenderState& state_;
  const CommandList& list_;
  bool is_for_error_analysis_;
  ClipVolume volume_;
  double scale_x_, scale_y_, offset_x_, offset_y_;  // From the viewport's clip space to the framebuffer's.
  std::vector<ClipVertex> clipped_;
  std::vector<RasterVertex> polygon_;
};

}  // namespace texkiln
