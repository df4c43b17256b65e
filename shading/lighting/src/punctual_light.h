#pragma once

#include "light_bvh.h"
#include "texkiln/rays.h"

namespace texkiln::rays {

/// A directional, point or spot light.
class PunctualLight {
 public:
  /// The light incident at a point, ignoring occlusion.
  struct Sample {
    Vec3 direction;  // Towards the source.
    float distance = kInfinity;
    Vec3 irradiance;  // At normal incidence.
  };

  PunctualLight(const SceneLight& light, const LightOptions& options, Vec3 origin);

  Sample sample_incident(Vec3 point) const;
  LightMode get_mode() const { return light_.mode; }
  bool has_soft_shadow() const { return radius_ > 0; }
  /// Returns the direction of a shadow ray to the point `u`, in the unit square, of the light's disk.
  Vec3 jitter_direction(const Sample& sample, Vec2 u) const;

  /// These are for point and spot lights.
  Vec3 get_position() const { return light_.position; }
  LightBvh::Light get_bounds() const;
  /// Returns the luminous flux, as if a spot had no falloff.
  float get_flux() const { return 2 * kPi * (1 - min_cosine_) * compute_luminance(light_.intensity); }
  /// Maps `u` in the unit square uniformly to the directions in which it emits.
  Vec3 sample_emission(Vec2 u) const;

 private:
  SceneLight light_;
  float radius_;  // For a directional light, at a distance of 1.
  float cone_scale_ = 0, cone_offset_ = 1, min_cosine_ = -1;
};

}  // namespace texkiln::rays
