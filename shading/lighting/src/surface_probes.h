#pragma once

#include "surface_points.h"
#include "visible_sides.h"

namespace texkiln::rays {

/// A bilinear fetch extends 1.42 texels, and the nearest of eight probes may overestimate the distance by 8%.
inline constexpr float kBorderTexels = 1.6F;

/// The rays that every point needs, traced as one stream: one along its terminator offset, and the initial probes,
/// which usually prove that it is not inside a solid.
class ProbeRays {
 public:
  void trace_probes(RayTracer& tracer, const SurfacePointPacket& points, bool with_probes);

  /// Shortens the offsets that would move a ray origin through another surface.
  void clamp_terminator_offsets(SurfacePointPacket& points) const;

  /// Returns the lanes inside a solid: those whose eight tangential probes and normal probe all hit back faces. A
  /// double-sided face may be the wall of a room, so it counts only if it is near. If the normal probe or two others
  /// escape, the enclosure may be a wall with an open top or ends, but also a courtyard or a shed. Such a point counts
  /// only within `border_width`, the footprint of texture fetches from outside. Requires trace_probes().
  LaneMask find_interior_points(RayTracer& tracer, const SurfacePointPacket& points, const Lanes<float>& border_width,
                                const VisibleSides& sides);

 private:
  static constexpr int kInitialProbeCount = 2;
  std::array<RayPacket, 1 + kInitialProbeCount> packets_;
  PerPacket<HitPacket> hits_;
  PerPacket<LaneMask> hit_lanes_{};
};

}  // namespace texkiln::rays
