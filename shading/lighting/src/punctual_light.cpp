#include "punctual_light.h"

#include "texkiln/exact_math.h"

namespace texkiln::rays {

PunctualLight::PunctualLight(const SceneLight& light, const LightOptions& options, Vec3 origin)
    : light_(light), radius_(options.light_radius) {
  light_.position = to_float(to_double(light.position) - to_double(origin) + to_double(light.position_residual));
  light_.direction = to_float(normalize(to_double(light.direction)));
  if (light.kind == SceneLight::Kind::kSun) {
    const double half_angle = options.sun_degrees * std::numbers::pi / 360;
    radius_ = static_cast<float>(exact::sin(half_angle) / exact::cos(half_angle));
  } else if (light.kind == SceneLight::Kind::kSpot) {
    const double outer = exact::cos(light.outer_cone);
    cone_scale_ = static_cast<float>(1 / std::max(0.001, exact::cos(light.inner_cone) - outer));
    min_cosine_ = static_cast<float>(outer);
    cone_offset_ = static_cast<float>(-outer * cone_scale_);
  }
}

// Range and cone attenuation follow KHR_lights_punctual.
PunctualLight::Sample PunctualLight::sample_incident(Vec3 point) const {
  if (light_.kind == SceneLight::Kind::kSun) return {-light_.direction, kInfinity, light_.intensity};
  const Vec3 to_light = light_.position - point;
  const float distance = length(to_light);
  if (!(distance > 0)) return {};
  const Vec3 direction = to_light / distance;
  const float range_falloff = light_.range ? std::max(0.0F, 1 - square(square(distance / *light_.range))) : 1;
  const float cone_falloff = std::clamp(cone_offset_ - cone_scale_ * dot(direction, light_.direction), 0.0F, 1.0F);
  return {direction, distance, light_.intensity * (range_falloff * square(cone_falloff) / dot(to_light, to_light))};
}

Vec3 PunctualLight::jitter_direction(const Sample& sample, Vec2 u) const {
  const float radius = std::sqrt(u.x) * (sample.distance < kInfinity ? radius_ / sample.distance : radius_);
  return normalize_or(sample.direction + tangent_to_world(sample.direction, sample_unit_circle(u.y)) * radius);
}

LightBvh::Light PunctualLight::get_bounds() const {
  return {{light_.position, light_.position},
          min_cosine_ >= 0 ? light_.direction : Vec3{},
          compute_luminance(light_.intensity)};
}

Vec3 PunctualLight::sample_emission(Vec2 u) const {
  const float cosine = 1 - u.x * (1 - min_cosine_), sine = std::sqrt(std::max(0.0F, 1 - square(cosine)));
  const Vec2 azimuth = sample_unit_circle(u.y);
  return local_to_world(normalize_or(light_.direction, {0, 0, 1}), {azimuth.x * sine, azimuth.y * sine, cosine});
}

}  // namespace texkiln::rays
