// What the ray-traced maps have in common.
#pragma once

#include "lighting/traced_maps.h"
#include "runtime/float_page.h"
#include "runtime/shading_batch.h"

namespace texkiln::rays {

/// Rays per texel if RayOptions::rays is 0.
inline constexpr int kDefaultRayCount = 64;
inline int get_rays_per_texel(const RayOptions& options, int default_count) {
  return options.rays > 0 ? options.rays : default_count;
}

/// Divides `rays_per_texel` among a texel's samples. A trial gets the minimum.
inline int get_rays_per_sample(int rays_per_texel, const SampleLocation& location) {
  constexpr int kMinRayCount = 8;
  return location.trial > 0 ? kMinRayCount
                            : std::max(kMinRayCount, (rays_per_texel + location.count - 1) / location.count);
}

/// Returns a denoised, one-channel Monte Carlo map whose values are in [0, 1].
Map make_monte_carlo_map(std::string name, std::string description, decltype(Map::shade) shade,
                         decltype(Map::prepare) prepare);
/// Prepares the scene for rays of length RayOptions::distance.
void prepare_occlusion(const PrepareContext& context);

/// Counts the texels that the encoding will clip.
void count_clipped(FloatPage& page, LightEncoding encoding);
/// Encodes `page` in place. `encoding` must not be kLinear.
void encode_page(FloatPage& page, LightEncoding encoding);

}  // namespace texkiln::rays
