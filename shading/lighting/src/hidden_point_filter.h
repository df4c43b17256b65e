#pragma once

#include "path_integrator.h"
#include "surface_probes.h"

namespace texkiln::rays {

/// Removes the points that would darken or brighten what is visible of a texel: those under a cover such as a rug,
/// inside a solid, or beyond a wall from most of the texel. One instance per thread.
class HiddenPointFilter {
 public:
  enum class Outcome : std::uint8_t { kUnchanged, kChanged, kInterior };
  struct Candidate {
    SampleSite* site;
    Vec2 texel_size;
    bool has_near_hit, has_back_hit;  // Of its rays.
    Outcome outcome = Outcome::kUnchanged;
    LaneMask remaining = kAllLanes;  // The points that may still be visible.
    LaneMask connected = 0;          // Those of them that are connected to `anchor`.
    int anchor = 0;
  };

  HiddenPointFilter(LightTracer& tracer, const VisibleSides& sides) : tracer_(tracer), sides_(sides) {}

  /// Integrates `sites` without their hidden points. `sizes` has the lengths of each one's sides, the shorter first.
  /// Returns the indices of those that are inside a solid, in descending order.
  std::vector<std::size_t> integrate_visible_points(PathIntegrator& integrator, std::span<SampleSite> sites,
                                                    std::span<const Vec2> sizes, std::span<SiteEstimate> estimates);

 private:
  /// Shortens the terminator offsets that would move a ray origin through another surface.
  void clamp_terminator_offsets(std::span<SampleSite> sites);
  /// Sets Candidate::outcome, and replaces hidden points by copies of visible ones.
  void filter_points(std::span<Candidate> candidates);
  void remove_covered_points(std::span<Candidate* const> candidates);
  void move_out_of_cover(std::span<Candidate* const> candidates);
  void find_connected_points(std::span<Candidate* const> candidates);
  /// Returns the candidates whose anchor is inside a solid.
  std::vector<Candidate*> find_interior_anchors(std::span<Candidate* const> candidates);

  LightTracer& tracer_;
  const VisibleSides& sides_;
  RayBuffer rays_;
  ProbeRays probes_;
};

}  // namespace texkiln::rays
