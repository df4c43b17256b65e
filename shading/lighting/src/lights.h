#pragma once

#include <vector>

#include "area_lights.h"
#include "environment_light.h"
#include "punctual_light.h"
#include "receivers.h"
#include "sky_portals.h"
#include "visible_sides.h"

namespace texkiln::rays {

/// All light sources of a RayTracingScene, and what they imply for its surfaces.
class LightSet {
 public:
  /// Creates the lights and the RayTracingScene on the first call. Throws InputError.
  static const LightSet& get_or_create(const PrepareContext& context) {
    SceneCache::SharedData& shared = context.scene_cache.shared;
    if (!shared.lights) shared.lights = std::make_shared<LightSet>(context);
    shared.choices.white_sky = shared.lights->has_default_sky;
    return *shared.lights;
  }
  static const LightSet& get_prepared(const SceneCache& scene_cache) {
    TEXKILN_ASSERT(scene_cache.shared.lights);
    return *scene_cache.shared.lights;
  }

  explicit LightSet(const PrepareContext& context);

  bool has_local_lights() const { return !lamps.empty() || !emissive.lights.is_empty(); }
  /// Samples a ray that leaves a lamp or an emissive surface, by flux. Requires has_local_lights().
  ParticleRay emit_photon(Vec4 u, float u_source) const;

  RayTracingScene& scene;
  const LightOptions options;
  const ReceiverDistribution receivers;
  const EmissiveSurfaces emissive;
  std::vector<PunctualLight> suns, lamps;  // Lamps are point and spot lights.
  LightBvh lamp_bvh;
  std::vector<std::pair<PunctualLight, int>> masked_lights;  // With their channels, once shadow-mask is prepared.
  EnvironmentLight environment = {Sky{{}}, UpAxis::kY};
  bool has_default_sky = false;
  VisibleSides sides;
  SkyPortals portals;

 private:
  bool is_lit_by_emission() const;

  DiscreteDistribution flux_distribution_;  // The lamps, then all emissive surfaces.
};

/// Returns the faces of small enclosures around `lamps`, such as bulbs and globes, which would block all their light.
std::vector<std::uint32_t> find_fixture_faces(const RayTracingScene& scene, std::span<const PunctualLight> lamps);

}  // namespace texkiln::rays
