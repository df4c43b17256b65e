// Screen-space triangles, with a bound on how far a conformant driver may move each vertex.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "atlas/occlusion_culling.h"
#include "base/parallel_arrays.h"
#include "base/vec2d.h"
#include "texkiln/judge.h"

namespace texkiln::conformance {

/// The limit on triangles, including wrapped copies.
inline constexpr std::size_t kMaxPrimitiveCount = 1 << 24;

/// The relative error of one float operation.
inline constexpr double kFloatRoundoff = 0x1p-24;

/// Screen-space positions are in texels, from the image's top left corner.
inline Vec2d get_texel_center(Texel texel) { return {texel.x + 0.5, texel.y + 0.5}; }

/// Returns the error bound of the 4 float operations from a coordinate, given as `stored` texels, to the window
/// coordinate `position`. They are exact for a point of the subpixel grid if `side` is a power of two.
double get_viewport_error(double stored, double position, int side, int subpixel_bits);

/// Returns the maximum change of the edge function when `edge` moves by `snap_error` on each axis.
inline double bound_edge_change(Vec2d edge, Vec2d snap_error) {
  return std::abs(edge.y) * snap_error.x + std::abs(edge.x) * snap_error.y;
}

struct ScreenVertex {
  Vec2d exact;
  Vec2d snapped, snap_error;       // Coverage uses a position within `snap_error` of `snapped`.
  double interpolation_error = 0;  // Interpolation uses a position within this of `exact`, per axis.
  double plane_error = 0;          // The part of `interpolation_error` due to evaluating a plane equation in float.
  Vec2 barycentrics;               // Weights of the second and third vertex of the scene triangle.
  double inverse_w = 1;
  double depth = 0, depth_error = 0;  // 0 at the near plane, 1 at the far plane.
};

/// A triangle, a wrapped copy of it, or a triangle produced by clipping it.
struct Primitive {
  std::array<ScreenVertex, 3> vertices;
  std::uint32_t triangle = 0;
  bool may_be_culled = false;
  bool may_discard = false;
  bool is_rasterized = true;  // By some driver. If not, it is in no grid cell.

  /// Returns twice the signed area of the snapped vertices.
  double get_snapped_area() const { return compute_area(&ScreenVertex::snapped); }
  double compute_area(Vec2d ScreenVertex::* position) const {
    return cross(vertices[1].*position - vertices[0].*position, vertices[2].*position - vertices[0].*position);
  }
  Vec2d get_snap_error() const {
    return component_max(vertices[0].snap_error, component_max(vertices[1].snap_error, vertices[2].snap_error));
  }
  double get_interpolation_error() const {
    return std::max(
        {vertices[0].interpolation_error, vertices[1].interpolation_error, vertices[2].interpolation_error});
  }
  Vec2d get_longest_edge() const;
  /// Returns the float error bound of a barycentric coordinate. Requires a nonzero area.
  double get_barycentric_error() const;
  /// Returns whether snapping may make the area 0 or flip the winding.
  bool may_degenerate() const;
  /// Returns the endpoints of the edge opposite `vertex`, ordered with the primitive on the positive side.
  std::pair<const ScreenVertex&, const ScreenVertex&> get_edge(int vertex, double signed_area) const {
    const int first = signed_area < 0 ? 2 : 1;
    return {vertices[(vertex + first) % 3], vertices[(vertex + 3 - first) % 3]};
  }
};

class DrawList {
 public:
  /// Without a depth test, later primitives overwrite earlier ones.
  DrawList(Size image_size, bool has_depth_test, int samples, const DriverModel& model)
      : size(image_size), depth_test(has_depth_test), driver(model), inset_(samples > 1 ? 0.5 : 0) {}

  /// `error` bounds the float error of `exact` before snapping.
  ScreenVertex make_vertex(Vec2d exact, Vec2d error, double depth = 0) const;
  /// Skips a primitive that no driver rasterizes. Throws InputError above kMaxPrimitiveCount.
  void add_primitive(const Primitive& primitive);
  /// Adds `make_primitive(index)` for each index in [0, count), which it calls in parallel.
  void add_primitives(std::size_t count, const std::function<Primitive(std::size_t)>& make_primitive);
  /// Call it after the last primitive is added.
  void build_grid(const Compute& compute);
  void enable_discard();

  const Primitive& operator[](std::uint32_t primitive) const { return primitives_[primitive]; }
  /// Returns a superset of the primitives that may be within 1 texel of the center of `texel`, in reverse draw order.
  std::span<const std::uint32_t> get_nearby_primitives(Texel texel) const;

  const Size size;
  const bool depth_test;
  /// Vertices depend on the snapping only, so the other properties may be changed.
  DriverModel driver;
  /// If set, occluded primitives were culled: beneath this many at a sample, others may be missing.
  std::optional<int> layer_count;

 private:
  bool is_rasterized(const Primitive& primitive) const;
  template <typename Visit>
  void for_each_row(const Primitive& primitive, const Visit& visit) const;
  template <typename Visit>
  bool for_each_cell_range(const Compute& compute, const Visit& visit) const;
  int get_cell_count(int side) const { return ((side - 1) >> cell_bits_) + 1; }
  /// Writes the first differences of the cells' entry counts to `cell_starts_`. Stops if their sum exceeds the limit.
  std::optional<std::size_t> count_entries(const Compute& compute);

  double inset_;  // Multisampling may be emulated by translation, so vertices this near the border may be clipped.
  UninitializedVector<Primitive> primitives_;
  int cell_bits_ = 2;  // The base-2 logarithm of a grid cell's side.
  std::vector<std::uint32_t> cell_starts_, entries_;
};

/// If `layer_count` is set, culls the triangles of a layout with high overdraw that lie beneath that many others.
DrawList build_atlas_draw_list(const Scene& scene, const TextureSet& set, const UvViewport& viewport,
                               const BakeOptions& options, const DriverModel& driver, std::optional<int> layer_count,
                               const Compute& compute);

}  // namespace texkiln::conformance
