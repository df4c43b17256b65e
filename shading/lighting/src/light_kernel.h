// The kernel of the maps `light` and `shadow`.
#pragma once

#include "kernels.h"
#include "path_integrator.h"

namespace texkiln::rays {

enum class LightOutput : std::uint8_t { kLight, kLightAndOcclusion, kShadow };

/// Builds the lights and the radiance cache.
void prepare_light(const PrepareContext& context, LightOutput output);
/// Returns the options for `output`, which must be prepared. A trial has no radiance cache.
IntegratorOptions make_integrator_options(const SceneCache& scene_cache, LightOutput output, bool is_trial);

/// Returns irradiance / pi with the exposure applied, and ambient occlusion in alpha if requested; or the shadow map.
/// The rays are traced once per batch and `output`.
Channels shade_light(ShadingBatch& batch, LightOutput output);

/// The features that shade_light() leaves for the denoiser. A variance is that of the sum of the three channels.
enum class LightFeature : std::uint8_t {
  kDirect,    // The part of the result that comes from soft sources, and its variance.
  kGathered,  // The part that comes from a constant sky and from bounces, and its variance.
  kGeometry,  // The offset from the shading point to the mean of the texel's points, and the variance of alpha.
  // That is negative if the texel is too far under a cover to be seen.
  // These two need SharedData::needs_light_direction.
  kMoment,  // See solve_light_direction(), and its variance.
  kNormal,  // Of the side that is lit.
  kCount
};

/// Returns a feature of the last shade_light() with `output` on this thread, which must have had the same texels.
Channels get_light_feature(ShadingBatch& batch, LightOutput output, LightFeature feature);

}  // namespace texkiln::rays
