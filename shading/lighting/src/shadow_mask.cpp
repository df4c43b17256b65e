// The map `shadow-mask`: the visibility of one light in each channel.
#include "kernels.h"
#include "texel_sites.h"
#include "texkiln/error.h"

namespace texkiln::rays {
namespace {

/// The rays to a soft light from any texel, and then from those in its penumbra.
constexpr int kPilotRayCount = 64, kPenumbraRayCount = 256;

using MaskedLights = std::vector<std::pair<PunctualLight, int>>;  // With their channels.

MaskedLights list_masked_lights(const PrepareContext& context) {
  std::vector<SceneLight> lights = list_lights(context.scene_cache.scene, context.options);
  if (lights.empty())
    throw InputError("{}: shadow-mask needs a punctual light. Add --sun or --point.", context.scene_cache.scene.name);
  assign_mask_channels(lights);
  MaskedLights masked;
  for (const SceneLight& light : lights) {
    if (light.mask_channel >= 0)
      masked.emplace_back(PunctualLight(light, context.options.light, context.scene_cache.scene.origin),
                          light.mask_channel);
  }
  return masked;
}

/// One instance per thread.
class ShadowMaskKernel {
 public:
  explicit ShadowMaskKernel(const LightSet& lights) : lights_(lights), scheduler_(lights) {}

  Channels shade_batch(ShadingBatch& batch) {
    const std::array out = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel(),
                            batch.allocate_channel()};
    BlockMasks unfilled{};  // By entry.
    scheduler_.for_each_region(batch, [&](TexelSites& region, std::span<const int> elements) {
      // Its rays only find the hidden points.
      PathIntegrator integrator(region.tracer, lights_, {.min_depth = 1, .max_depth = 0});
      region.create_sites(batch, integrator, elements, kPacketWidth);
      std::vector<bool> is_filled(elements.size());
      for (const std::uint32_t index : region.texel_indices) is_filled[index] = true;
      std::vector<std::array<std::optional<float>, 4>> visibilities(elements.size());
      for (const auto& [light, channel] : lights_.masked_lights) {
        for (const auto& [index, visibility] : trace_light(light, region)) {
          // One side of a sheet faces the light.
          visibilities[index][channel] = std::max(visibilities[index][channel].value_or(0), visibility);
        }
      }
      for (std::size_t k = 0; k < elements.size(); ++k) {
        for (int channel = 0; channel < 4; ++channel) out[channel][elements[k]] = visibilities[k][channel].value_or(1);
        if (!is_filled[k]) unfilled[elements[k] / kBlockTexels] |= 1U << elements[k] % kBlockTexels;
      }
    });
    batch.mark_unfilled(unfilled);
    return {out[0], out[1], out[2], out[3]};
  }

 private:
  /// Returns the visibility at each site that `light` reaches, with the site's texel index.
  std::vector<std::pair<std::uint32_t, float>> trace_light(const PunctualLight& light, TexelSites& region) const {
    std::vector<std::size_t> reached;
    for (std::size_t k = 0; k < region.sites.size(); ++k) {
      const auto is_reached = [&](const ShadingPoint& point) {
        return light.sample_incident(point.position).irradiance != Vec3{};
      };
      if (std::ranges::any_of(region.sites[k].points, is_reached)) reached.push_back(k);
    }
    const int requested_count = lights_.scene.options.rays;
    RayBuffer rays;
    std::vector<std::pair<std::uint32_t, float>> result;
    for (const std::size_t k : reached) {
      float visibility = trace_site(region.tracer, rays, light, region.sites[k],
                                    !light.has_soft_shadow() ? kPacketWidth
                                    : requested_count > 0    ? requested_count
                                                             : kPilotRayCount);
      if (light.has_soft_shadow() && requested_count == 0 && visibility > 0 && visibility < 1)
        visibility = trace_site(region.tracer, rays, light, region.sites[k], kPenumbraRayCount);
      result.emplace_back(region.texel_indices[k], visibility);
    }
    return result;
  }

  static float trace_site(LightTracer& tracer, RayBuffer& rays, const PunctualLight& light, const SampleSite& site,
                          int count) {
    const FibonacciLattice lattice = make_interleaved_lattice(count, site.lattice_seed, site.lattice_index);
    rays.clear_rays();
    for (int k = 0; k < count; ++k) {
      const ShadingPoint& point = site.points[(7 * k + site.seed) % kPacketWidth];
      const Vec3 origin = point.get_ray_origin(light.sample_incident(point.position).direction);
      const PunctualLight::Sample sample = light.sample_incident(origin);
      rays.add_ray(origin, light.jitter_direction(sample, lattice[k]), sample.distance);
    }
    tracer.trace_buffer(rays, RayKind::kPunctualShadow);
    double sum = 0;
    for (int k = 0; k < count; ++k) sum += rays.has_hit(k) ? 0 : dot(rays.get_transmittance(k), {1, 1, 1});
    return static_cast<float>(sum / (3 * count));
  }

  const LightSet& lights_;
  RegionScheduler scheduler_;
};

}  // namespace

Map make_shadow_mask_map() {
  const auto shade = [](ShadingBatch& batch, Depth /*depth*/) {
    static constexpr ThreadSlot<ShadowMaskKernel> kSlot;
    return batch.get_thread_state(kSlot, LightSet::get_prepared(batch.scene_cache)).shade_batch(batch);
  };
  Map map = make_monte_carlo_map("shadow-mask", "the visibility of up to four lights, one in each channel", shade,
                                 [](const PrepareContext& context) {
                                   LightSet::get_or_create(context);
                                   context.scene_cache.shared.lights->masked_lights = list_masked_lights(context);
                                 });
  map.channels = 4;
  map.needed |= Map::kLightmapUvs | Map::kIntegratesTexel | Map::kClamped;
  map.denoise = nullptr;
  return map;
}

}  // namespace texkiln::rays
