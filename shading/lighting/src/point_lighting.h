#pragma once

#include "light_kernel.h"

namespace texkiln::rays {

/// The lights and the radiance cache of a bake that has no texels.
class PointLighting {
 public:
  /// Call it within run_in_task_arena(). Throws InputError.
  PointLighting(const Scene& scene, const BakeOptions& options, const Compute& compute);

  const LightSet& get_lights() const { return LightSet::get_prepared(scene_cache_); }
  IntegratorOptions get_integrator_options() const {
    return make_integrator_options(scene_cache_, LightOutput::kLight, false);
  }
  /// Returns a site without points, whose samples depend only on `key` and the seed.
  SampleSite make_site(std::uint64_t key, int default_ray_count) const;
  /// Returns the factor of LightOptions::exposure.
  float get_gain() const;

 private:
  BakeOptions options_;
  SceneCache scene_cache_;
};

}  // namespace texkiln::rays
