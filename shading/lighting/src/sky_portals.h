// Boxes around the openings through which dim receivers see the sky. Rays are aimed at points in their volumes, as in
// Rath et al., "Focal Path Guiding" (2023). A misplaced box wastes rays, but causes no bias.
#pragma once

#include "light_bvh.h"
#include "receivers.h"

namespace texkiln::rays {

class SkyPortals {
 public:
  /// The probability of each box, for one receiver. All are 0 if it faces none.
  using Weights = Lanes<float>;

  SkyPortals() = default;
  /// Call it within run_in_task_arena().
  SkyPortals(const RayTracingScene& scene, const ReceiverDistribution& receivers, const VisibleSides& sides);

  bool is_empty() const { return boxes_.empty(); }
  Weights compute_weights(const ReceiverBounds& receiver) const;
  /// Returns a direction from `origin`, or zero if all `weights` are 0.
  Vec3 sample_direction(const Weights& weights, Vec3 origin, Vec2 u, float u_depth) const;
  /// Returns the pdf of sample_direction() with respect to solid angle.
  float compute_pdf(const Weights& weights, Vec3 origin, Vec3 direction) const;

 private:
  struct Box {
    Aabb<Vec3> bounds;
    float inverse_volume;
    Vec3 outward;  // The mean direction of the rays that escape through it.
  };
  std::vector<Box> boxes_;
};

}  // namespace texkiln::rays
