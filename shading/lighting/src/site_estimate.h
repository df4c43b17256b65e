// The input and the output of PathIntegrator.
#pragma once

#include "raytrace/ray_sampler.h"
#include "shading_point.h"

namespace texkiln::rays {

/// A small region of a surface whose mean light is estimated, such as a texel.
struct SampleSite {
  Lanes<ShadingPoint> points;
  std::uint64_t seed = 0;
  /// Sites with the same `lattice_seed`, and indices from an aligned run of 4^n, interleave into one finer lattice.
  std::uint64_t lattice_seed = 0;
  std::uint32_t lattice_index = 0;
  int scatter_count = 0;  // The rays of each strategy for SiteEstimate::kGathered.
  int source_count = 0;   // The rays of each strategy for SiteEstimate::kDirect.
  bool skips_hard_lights = false;
  bool is_covered = false;  // Whether it is too far under a cover, such as a rug, to be seen at all.
  bool is_camera = false;   // If so, it measures the radiance from the direction of each point's normal.
};

/// Fills all lanes of `points` by repeating those in `lanes`, which must not be 0.
void repeat_points(Lanes<ShadingPoint>& points, LaneMask lanes);

/// A Monte Carlo sum, split into interleaved subsets whose differences measure its variance.
struct NoisySum {
  static constexpr int kSubsetCount = 4;
  std::array<Vec3, kSubsetCount> subsets;

  Vec3 get_value() const { return (subsets[0] + subsets[1]) + (subsets[2] + subsets[3]); }
  /// Returns the variance of the sum of get_value()'s channels. Bessel's correction is omitted, because the whole
  /// lattice is better stratified than its subsets.
  float get_variance() const {
    const float mean = dot(get_value(), {1, 1, 1}) / kSubsetCount;
    float sum = 0;
    for (const Vec3& subset : subsets) sum += square(dot(subset, {1, 1, 1}) - mean);
    return sum;
  }
};

/// Irradiance / pi, in parts that are denoised separately.
struct SiteEstimate {
  enum Part : std::uint8_t {
    kExact,       // From suns and lamps with hard shadows.
    kDirect,      // From the other sources, except a constant sky.
    kGathered,    // From a constant sky, and all bounces.
    kOcclusion,   // x is the fraction of rays that hit within IntegratorOptions::occlusion_distance.
    kUnshadowed,  // The first two without occlusion, for IntegratorOptions::measures_visibility.
    // For LightDetail::kMoments: the luminance times the moment of its direction; see compute_moment().
    kExactMoment,
    kNoisyMoment,
    kPartCount
  };
  std::array<NoisySum, kPartCount> parts;
  /// Of the site's own rays, as evidence that some of its points are hidden.
  float min_hit_distance = kInfinity;
  bool has_back_hit = false;

  Vec3 get_total() const {
    return parts[kExact].get_value() + parts[kDirect].get_value() + parts[kGathered].get_value();
  }
};

}  // namespace texkiln::rays
