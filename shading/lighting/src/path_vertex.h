// Scattering at a path vertex: a Lambertian lobe, or a glossy one around the mirror direction.
#pragma once

#include "light_bvh.h"
#include "shading_point.h"
#include "sky_portals.h"

namespace texkiln::rays {

/// The GGX distribution, of directions around `axis`. Those below the surface are mirrored, so no energy is lost.
struct GlossyLobe {
  /// Sampling a light through a narrower lobe would make caustics of fireflies.
  static constexpr float kMinLightWidth = 0.3F;
  Vec3 axis;
  float width = 0;

  Vec3 sample_direction(Vec2 u) const {
    const float cosine_sq = (1 - u.x) / (1 - u.x + square(width) * u.x), sine = std::sqrt(1 - cosine_sq);
    const Vec2 azimuth = sample_unit_circle(u.y);
    return local_to_world(axis, {azimuth.x * sine, azimuth.y * sine, std::sqrt(cosine_sq)});
  }
  /// Returns the pdf of sample_direction(), at kMinLightWidth or more.
  float compute_light_pdf(Vec3 direction) const {
    const float cosine = std::max(0.0F, dot(direction, axis)), width_sq = square(std::max(width, kMinLightWidth));
    return width_sq * cosine / (kPi * square(1 + (width_sq - 1) * square(cosine)));
  }
};

inline Vec3 reflect_direction(Vec3 direction, Vec3 normal) { return direction - normal * (2 * dot(direction, normal)); }

/// Where a path's contributions go.
struct PathTarget {
  std::uint16_t site = 0;
  std::uint8_t subset = 0;
  bool is_primary = false;  // Whether the path has not bounced.
  Vec3 incidence;           // Of its first segment; see LightAccumulator::extend_target().
};

struct PathVertex {
  ShadingPoint point;
  Vec3 throughput;
  PathTarget target;
  std::uint32_t guide = 0;  // The index of its LightGuide.
  std::optional<GlossyLobe> glossy_lobe;

  /// Returns the BRDF times the cosine, without the albedo.
  float evaluate_lobe(Vec3 direction) const {
    const float cosine = dot(direction, point.normal);
    if (!(cosine > 0)) return 0;
    if (!glossy_lobe) return cosine / kPi;
    return glossy_lobe->compute_light_pdf(direction) +
           glossy_lobe->compute_light_pdf(reflect_direction(direction, point.normal));
  }
  /// Returns whether scattered rays look for lights in `direction`. If not, only next-event estimation finds them.
  bool gathers_lights(Vec3 direction) const {
    return !glossy_lobe && (point.thickness > 0 || dot(direction, point.geometric_normal) > 0);
  }
};

/// What light sampling knows of a site or a vertex. Multiple importance sampling needs it again at the next hit.
struct LightGuide {
  ReceiverBounds bounds;
  float source_rate = 1, bright_rate = 1;  // Samples of the sources and of the bright cells, per scattered ray.
  SkyPortals::Weights portal_weights{};
};

/// Returns the weight (power heuristic, exponent 2) of a sample drawn with `pdf`, among two other strategies.
inline float compute_mis_weight(float pdf, float second_pdf, float third_pdf = 0) {
  return pdf > 0 ? 1 / (1 + square(second_pdf / pdf) + square(third_pdf / pdf)) : 0;
}

}  // namespace texkiln::rays
