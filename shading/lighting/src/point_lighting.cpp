#include "point_lighting.h"

#include "scene/scene_editing.h"
#include "texkiln/exact_math.h"

namespace texkiln::rays {

// The size stands for the texels that the radiance cache's budget follows.
PointLighting::PointLighting(const Scene& scene, const BakeOptions& options, const Compute& compute)
    : options_{.size = {192, 192}, .rays = options.rays, .light = options.light}, scene_cache_(scene, compute.simd) {
  check_ray_options(options_);
  for (std::shared_ptr<const Scene>& occluder : options_.rays.occluders) rebase_shared_scene(occluder, scene.origin);
  prepare_light({scene_cache_, {}, kNoUvSet, options_, compute}, LightOutput::kLight);
}

SampleSite PointLighting::make_site(std::uint64_t key, int default_ray_count) const {
  const std::uint64_t seed = mix_bits(mix_bits(options_.rays.seed) + key);
  const int count = std::max(kPacketWidth, get_rays_per_texel(options_.rays, default_ray_count));
  return {.seed = mix_bits(seed), .lattice_seed = seed, .scatter_count = count, .source_count = count};
}

float PointLighting::get_gain() const { return exact::exp2(options_.light.exposure); }

}  // namespace texkiln::rays
