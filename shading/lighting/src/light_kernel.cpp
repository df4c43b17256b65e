#include "light_kernel.h"

#include "ray_allocation.h"
#include "texel_sites.h"
#include "texkiln/exact_math.h"

namespace texkiln::rays {
namespace {

/// The typical ray count of adaptive sampling, which sizes the radiance cache.
constexpr int kTypicalLightRays = 64;
constexpr int kFeatureCount = std::to_underlying(LightFeature::kCount);

/// A noisy part of a texel's value, as a weighted sum of independent estimates.
struct NoisyValue {
  Vec3 value;
  float variance = 0;

  void add_estimate(const NoisySum& sum, float weight) {
    value += sum.get_value() * weight;
    variance += sum.get_variance() * square(weight);
  }
};

struct TexelEstimate {
  std::array<NoisyValue, SiteEstimate::kExactMoment> parts;
  Vec3 offset, normal;
  Vec3 moment;
  float moment_variance = 0;
  int side_count = 0;
  bool is_covered = true;

  Vec3 get_total() const {
    return parts[SiteEstimate::kExact].value + parts[SiteEstimate::kDirect].value +
           parts[SiteEstimate::kGathered].value;
  }

  /// The variance is that of the ratio to the light, times the squared light.
  void add_moment(const SiteEstimate& estimate, float exact_weight, float weight) {
    const auto& sums = estimate.parts;
    const Vec3 exact = sums[SiteEstimate::kExactMoment].get_value(),
               noisy = sums[SiteEstimate::kNoisyMoment].get_value();
    const Vec3 sum = exact * exact_weight + noisy * weight;
    moment += dot(sum, normal) < 0 ? reflect_direction(sum, normal) : sum;  // From the other side of a sheet.
    const float light = compute_luminance(estimate.get_total());
    if (!(light > 0)) return;
    std::array<Vec3, NoisySum::kSubsetCount> residuals;
    Vec3 mean;
    for (int k = 0; k < NoisySum::kSubsetCount; ++k) {
      const Vec3 subset = sums[SiteEstimate::kDirect].subsets[k] + sums[SiteEstimate::kGathered].subsets[k];
      residuals[k] =
          sums[SiteEstimate::kNoisyMoment].subsets[k] - (exact + noisy) * (compute_luminance(subset) / light);
      mean += residuals[k] / NoisySum::kSubsetCount;
    }
    // The denoiser compares L1 norms.
    for (const Vec3 residual : residuals) moment_variance += 3 * dot(residual - mean, residual - mean) * square(weight);
  }
};

/// One instance per thread and LightOutput.
class LightKernel {
 public:
  static LightKernel& get_for_batch(ShadingBatch& batch, LightOutput output) {
    static constexpr std::array<ThreadSlot<LightKernel>, 3> kSlots;
    return batch.get_thread_state(kSlots[std::to_underlying(output)], LightSet::get_prepared(batch.scene_cache),
                                  output);
  }

  LightKernel(const LightSet& lights, LightOutput output) : lights_(lights), output_(output), scheduler_(lights) {}

  void shade_batch(ShadingBatch& batch) {
    if (std::exchange(serial_number_, batch.get_serial_number()) == batch.get_serial_number()) return;
    const bool is_trial = batch.get_location().trial > 0;
    IntegratorOptions options = make_integrator_options(batch.scene_cache, output_, is_trial);
    has_moments_ = output_ == LightOutput::kLight && batch.scene_cache.shared.needs_light_direction;
    if (has_moments_) options.detail = LightDetail::kMoments;
    unfilled_ = {};
    scheduler_.for_each_region(batch, [&](TexelSites& region, std::span<const int> elements) {
      PathIntegrator integrator(region.tracer, lights_, options);
      shade_region(batch, integrator, region, elements);
    });
  }

  /// Returns the map's channels if `plane` is 0, and then each feature's.
  Channels get_channels(ShadingBatch& batch, int plane) const {
    batch.mark_unfilled(unfilled_);
    return {planes_[plane][0].data(), planes_[plane][1].data(), planes_[plane][2].data(), planes_[plane][3].data()};
  }

 private:
  std::vector<SiteNoise> measure_noise(const TexelSites& region, std::span<const int> elements) const {
    std::vector<SiteNoise> noise;
    for (std::size_t k = 0; k < region.estimates.size(); ++k) {
      const auto& parts = region.estimates[k].parts;
      const NoisySum& occlusion = parts[SiteEstimate::kOcclusion];
      noise.push_back({elements[region.texel_indices[k]] / kBlockTexels,
                       is_sky_shadow() ? 1 - occlusion.get_value().x : dot(region.estimates[k].get_total(), {1, 1, 1}),
                       parts[SiteEstimate::kDirect].get_variance(),
                       is_sky_shadow() ? occlusion.get_variance() : parts[SiteEstimate::kGathered].get_variance()});
      // Occlusion in alpha needs rays even where the light does not.
      if (output_ == LightOutput::kLightAndOcclusion)
        noise.back().gathered_variance += occlusion.get_variance() * square(noise.back().value);
    }
    return noise;
  }

  void shade_region(const ShadingBatch& batch, PathIntegrator& integrator, TexelSites& region,
                    std::span<const int> elements) {
    const int requested_count = lights_.scene.options.rays;
    const bool is_adaptive = requested_count == 0 && batch.get_location().trial == 0;
    region.create_sites(batch, integrator, elements,
                        is_adaptive ? kPilotRayCount : get_rays_per_sample(requested_count, batch.get_location()));
    const float first_weight = is_adaptive ? allocate_rays(measure_noise(region, elements), region.sites) : 1;

    std::vector<TexelEstimate> texels(elements.size());
    for (std::size_t k = 0; k < region.texel_indices.size(); ++k) {
      TexelEstimate& texel = texels[region.texel_indices[k]];
      ++texel.side_count;
      texel.is_covered &= region.sites[k].is_covered;
      const Vec3 center = region.points.get_center(elements[region.texel_indices[k]]);
      texel.offset = texel.normal = {};
      for (const ShadingPoint& point : region.sites[k].points) {
        texel.offset += (point.position - center) * (1.0F / kPacketWidth);
        texel.normal += point.normal;
      }
      texel.normal = normalize_or(texel.normal, region.sites[k].points[0].normal);
    }
    // The shadow map traces hard lights again, since it also sums them unshadowed.
    const bool reuses_exact = output_ != LightOutput::kShadow;
    const auto add_round = [&](float weight) {
      for (std::size_t k = 0; k < region.estimates.size(); ++k) {
        TexelEstimate& texel = texels[region.texel_indices[k]];
        if (has_moments_) texel.add_moment(region.estimates[k], 1.0F / texel.side_count, weight / texel.side_count);
        for (int part = 0; part < SiteEstimate::kExactMoment; ++part)
          texel.parts[part].add_estimate(
              region.estimates[k].parts[part],
              (part == SiteEstimate::kExact && reuses_exact ? 1 : weight) / texel.side_count);
      }
    };
    add_round(first_weight);
    if (first_weight < 1) {
      for (std::size_t k = 0; k < region.texel_indices.size(); ++k) {
        region.seed_site(batch, elements[region.texel_indices[k]], 1, region.sites[k]);
        region.sites[k].skips_hard_lights = reuses_exact;
      }
      integrator.integrate_sites(region.sites, region.estimates);
      add_round(1 - first_weight);
    }
    for (std::size_t k = 0; k < elements.size(); ++k) store_texel(elements[k], texels[k], batch.get_location().count);
  }

  /// Returns whether the output is the shadow of a constant sky, which is ambient occlusion.
  bool is_sky_shadow() const {
    return output_ == LightOutput::kShadow && lights_.suns.empty() && !lights_.has_local_lights() &&
           lights_.environment.is_constant();
  }

  /// `sample_count` such values are averaged afterwards, which divides their variance.
  void store_texel(int element, const TexelEstimate& texel, int sample_count) {
    if (texel.side_count == 0) unfilled_[element / kBlockTexels] |= 1U << element % kBlockTexels;
    const auto store_plane = [&](int plane, Vec3 value, float last) {
      const std::array<float, 4> channels = {value.x, value.y, value.z, last};
      for (int k = 0; k < 4; ++k) planes_[plane][k][element] = channels[k];
    };
    const NoisyValue &direct = texel.parts[SiteEstimate::kDirect], &gathered = texel.parts[SiteEstimate::kGathered],
                     &occlusion = texel.parts[SiteEstimate::kOcclusion];
    const float visibility = std::clamp(1 - occlusion.value.x, 0.0F, 1.0F);
    if (output_ != LightOutput::kShadow) {
      const Vec3 total = texel.get_total() * gain_;
      store_plane(0, {std::max(0.0F, total.x), std::max(0.0F, total.y), std::max(0.0F, total.z)}, visibility);
      store_plane(1, direct.value * gain_, direct.variance * square(gain_) / sample_count);
      store_plane(2, gathered.value * gain_, gathered.variance * square(gain_) / sample_count);
    } else if (is_sky_shadow()) {
      store_plane(0, {visibility}, 1);
      store_plane(1, {visibility}, occlusion.variance / sample_count);
      store_plane(2, {}, 0);
    } else {
      const Vec3 unshadowed = texel.parts[SiteEstimate::kUnshadowed].value;
      const auto get_fraction = [&](Vec3 light) {
        return Vec3{light == Vec3{} ? 0 : std::min(1.0F, compute_luminance(light) / compute_luminance(unshadowed))};
      };
      store_plane(0, get_fraction(texel.get_total()), 1);
      store_plane(1, get_fraction(direct.value),
                  direct.variance == 0 ? 0 : direct.variance / square(dot(unshadowed, {1, 1, 1})) / sample_count);
      store_plane(2, {}, 0);
    }
    store_plane(3, texel.offset, texel.is_covered ? -1 : occlusion.variance / sample_count);
    if (!has_moments_) return;
    const float light = compute_luminance(texel.get_total());
    const bool is_lit = light > 0x1p-60F;  // Darkness counts as uniform light.
    store_plane(4, is_lit ? texel.moment / light : texel.normal * 2,
                is_lit ? texel.moment_variance / square(light) / sample_count : 0);
    store_plane(5, texel.normal, 0);
  }

  const LightSet& lights_;
  const LightOutput output_;
  const float gain_ = exact::exp2(lights_.options.exposure);
  RegionScheduler scheduler_;
  std::optional<std::uint64_t> serial_number_;
  bool has_moments_ = false;
  BlockMasks unfilled_{};  // By entry.
  std::array<std::array<std::array<float, kTileTexels>, 4>, 1 + kFeatureCount> planes_{};
};

}  // namespace

void prepare_light(const PrepareContext& context, LightOutput output) {
  const LightSet& lights = LightSet::get_or_create(context);
  if (output == LightOutput::kShadow) return;
  if (output == LightOutput::kLightAndOcclusion) prepare_occlusion(context);
  if (!std::exchange(lights.scene.has_albedo, true)) LightTracer::prepare_materials(lights.scene, true);
  std::shared_ptr<RadianceCache>& cache = context.scene_cache.shared.radiance_cache;
  const bool uses_cache = lights.options.bounces == kAutoBounces && lights.options.part != LightPart::kDirect;
  if (!cache && uses_cache && !context.is_dry_run && !lights.receivers.is_empty())
    cache = std::make_shared<RadianceCache>(lights, get_rays_per_texel(lights.scene.options, kTypicalLightRays));
}

IntegratorOptions make_integrator_options(const SceneCache& scene_cache, LightOutput output, bool is_trial) {
  if (output == LightOutput::kShadow)
    return {.max_depth = 0,
            .measures_visibility = true,
            .occlusion_distance = kInfinity,
            .last_site_mode = LightMode::kLive};
  const LightSet& lights = LightSet::get_prepared(scene_cache);
  const LightOptions& options = lights.options;
  return {.min_depth = options.part == LightPart::kIndirect ? 1 : 0,
          .max_depth = options.part == LightPart::kDirect ? 0
                       : options.bounces == kAutoBounces  ? kMaxBounces
                                                          : options.bounces,
          .occlusion_distance = output == LightOutput::kLightAndOcclusion ? lights.scene.get_occlusion_distance() : 0,
          .cache = is_trial ? nullptr : scene_cache.shared.radiance_cache.get(),
          .last_site_mode = LightMode::kBaked};
}

Channels shade_light(ShadingBatch& batch, LightOutput output) {
  LightKernel& kernel = LightKernel::get_for_batch(batch, output);
  kernel.shade_batch(batch);
  return kernel.get_channels(batch, 0);
}

Channels get_light_feature(ShadingBatch& batch, LightOutput output, LightFeature feature) {
  return LightKernel::get_for_batch(batch, output).get_channels(batch, 1 + std::to_underlying(feature));
}

}  // namespace texkiln::rays
