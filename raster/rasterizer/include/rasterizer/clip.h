#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "texkiln/image.h"
#include "texkiln/linear.h"

namespace texkiln {

struct ClipVertex {
  double x = 0, y = 0, w = 0;
  double far_distance = 0;  // w - z, which unlike z keeps its precision far from the eye.
  double u = 0, v = 0;      // Barycentrics of corners 1 and 2 of the unclipped triangle.
};

/// A vertex in screen space.
struct ScreenVertex {
  std::int32_t x = 0, y = 0;  // In subpixels, from the top left corner.
  float reversed_depth = 0;   // (w - z) / 2w: 1 on the near plane and 0 on the far one.
  float w = 1;
};

/// The view volume, widened at the sides by a guard band so that few triangles need clipping there.
class ClipVolume {
 public:
  /// Outcode bits: the six clip planes, and a vertex that is not finite.
  static constexpr std::uint16_t kClipPlaneMask = 63, kNotFinite = 1 << 10;

  ClipVolume(const Matrix& clip_from_world, Size size);

  ClipVertex transform_to_clip(Vec3 position) const;
  /// Returns a bit for each plane that `vertex` is outside of, including the four viewport planes.
  std::uint16_t compute_outcode(const ClipVertex& vertex) const;
  /// Applies the perspective divide and subpixel snapping. `vertex` must be inside all planes of kClipPlaneMask.
  ScreenVertex project_to_screen(const ClipVertex& vertex) const;

  /// Clips the convex `polygon` in place. Polygons that share an edge get bit-identical vertices on it.
  void clip_polygon(std::vector<ClipVertex>& polygon) const;

 private:
  /// Returns the signed distance to each clip plane, negative outside.
  std::array<double, 6> compute_plane_distances(const ClipVertex& vertex) const;

  Matrix matrix_;                    // With w - z in place of z.
  double half_width_, half_height_;  // In subpixels.
  double guard_x_, guard_y_;         // In normalized device coordinates.
};

}  // namespace texkiln
