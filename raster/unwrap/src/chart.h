#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "patch.h"
#include "rotation.h"
#include "texkiln/compute.h"

namespace texkiln::unwrapping {

/// A patch parameterized in the plane without overlap. Its y axis points down, like v.
struct Chart {
  std::vector<std::uint32_t> triangles;              // Mesh triangle indices.
  std::vector<Triangle> corners;                     // Per triangle, indices into `points`.
  std::vector<Vec2d> points;                         // From 0 to `extent`, in world units times the density scale.
  std::vector<std::vector<std::uint32_t>> boundary;  // Loops of indices into `points`.
  Vec2d extent;                                      // Of the minimum bounding rectangle; x is the longer side.
  double area = 0;
  bool is_planar = false;
  std::uint32_t group = 0;
  double scale = 1;  // Its points' units per world unit.
  /// Empty, or per point of a chart with joined pieces or cracks: how far it may move into its piece.
  std::vector<Vec2d> insets;

  double get_fill_ratio() const { return area / (extent.x * extent.y); }
};

/// An object's faces of one material. They share a texel density and a page.
struct FaceGroup {
  std::uint32_t object = 0, material = 0;
  std::vector<std::uint32_t> submeshes;
  double scale = 1;            // Texel density multiplier.
  bool keeps_islands = false;  // See UnwrapOptions::keeps_islands.
};

UninitializedVector<std::uint32_t> list_triangles(const Scene& scene, const FaceGroup& group);

void scale_chart(Chart& chart, double factor);

/// Returns the area of the charts on one page. `page_area` is in chart units, and may be infinite.
inline double get_page_budget(double chart_area, double page_area) { return std::min(chart_area, 0.7 * page_area); }

/// Segments the non-degenerate faces into charts.
std::vector<Chart> make_charts(const Scene& scene, const std::vector<FaceGroup>& groups, double page_area,
                               const Compute& compute);

/// Parameterizes by planar projection or ARAP. Returns nullopt on excess stretch or self-overlap, never for one face.
std::optional<Chart> parameterize_chart(const Patch& patch);

/// Takes the points from UV set 0, which must have no seam inside `patch`. Returns nullopt like parameterize_chart().
std::optional<Chart> make_chart_from_uvs(const Patch& patch, const Mesh& mesh);

/// Rotates and translates the points into their minimum bounding rectangle, and sets `extent`.
void align_chart(Chart& chart);

/// Returns whether `chart`, whose faces must have consistent winding, is free of self-overlap at `points`.
bool has_simple_boundary(const Chart& chart, std::span<const Vec2d> points);

/// Returns the values of Chart::insets.
std::vector<Vec2d> compute_insets(const Chart& chart);

/// The two sides of a crack at a T-junction coincide, so rounding decides whether they intersect. Sets Chart::insets
/// and returns true if the chart has no other self-overlap.
bool try_opening_cracks(Chart& chart);

}  // namespace texkiln::unwrapping
