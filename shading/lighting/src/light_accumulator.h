#pragma once

#include "path_vertex.h"
#include "site_estimate.h"
#include "texkiln/light_probes.h"

namespace texkiln::rays {

/// What is recorded of the directions from which light arrives at a site.
enum class LightDetail : std::uint8_t {
  kNone,
  kMoments,    // See SiteEstimate::kNoisyMoment.
  kHarmonics,  // For six sites at one point that face along the axes. Their sum is the radiance's projection.
};

/// Returns (the tangential part of `direction` + `normal`) / cos. Its mean under the cosine-weighted light is the
/// gradient of the light with respect to the normal, plus the normal times the ratio of fluence to irradiance.
inline Vec3 compute_moment(Vec3 normal, Vec3 direction, bool is_scattered) {
  // Scattered rays take the mean of 1 / cos over the grazing band, which bounds their variance.
  constexpr float kGrazingCosine = 0.125F;
  const float cosine = dot(normal, direction);
  const float divisor = is_scattered && cosine < kGrazingCosine ? kGrazingCosine / 2 : std::max(cosine, 0x1p-10F);
  return (direction + normal * (1 - cosine)) * (1 / divisor);
}

/// Sums the contributions of paths into their sites.
struct LightAccumulator {
  LightDetail detail = LightDetail::kNone;
  std::span<SiteEstimate> estimates;
  std::span<SphericalHarmonics> harmonics;  // By site, for LightDetail::kHarmonics.

  /// Returns the target of a path that leaves `vertex` in `direction`.
  PathTarget extend_target(const PathVertex& vertex, Vec3 direction, bool is_scattered) const {
    PathTarget target = vertex.target;
    if (target.is_primary && detail != LightDetail::kNone) {
      target.incidence =
          detail == LightDetail::kMoments ? compute_moment(vertex.point.normal, direction, is_scattered) : direction;
    }
    return target;
  }

  void add_light(const PathTarget& target, SiteEstimate::Part part, Vec3 light) const {
    auto& parts = estimates[target.site].parts;
    parts[part].subsets[target.subset] += light;
    if (detail == LightDetail::kMoments) {
      parts[part == SiteEstimate::kExact ? SiteEstimate::kExactMoment : SiteEstimate::kNoisyMoment]
          .subsets[target.subset] += target.incidence * compute_luminance(light);
    } else if (detail == LightDetail::kHarmonics) {
      // The cosine lobes of the six sites sum to the L1 norm of the direction.
      const auto [x, y, z] = target.incidence;
      const Vec3 radiance = light * (kPi / (std::abs(x) + std::abs(y) + std::abs(z)));
      const std::array<float, 9> basis = evaluate_sh_basis(target.incidence);
      for (int k = 0; k < 9; ++k) harmonics[target.site][k] += radiance * basis[k];
    }
  }
};

}  // namespace texkiln::rays
