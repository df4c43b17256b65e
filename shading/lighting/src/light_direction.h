// A directional lightmap models a texel's light as a uniform hemisphere plus one directional source. It stores that
// source's direction, with its fraction of the light as the length. The model is exact for a sun and a constant sky,
// and has the true gradient with respect to the normal for any light.
#pragma once

#include "bvh/ray_math.h"
#include "scene/directional_light.h"

namespace texkiln::rays {

/// `moment` is the mean of compute_moment() under the texel's light.
inline Vec3 solve_light_direction(Vec3 moment, Vec3 normal) {
  const float fluence = dot(moment, normal), excess = 2 - fluence;
  const Vec3 gradient = moment - normal * fluence;
  // With a fraction B from the source, |gradient + B n| = fluence - 2 (1 - B).
  const float root = (2 * excess + std::sqrt(square(excess) + 3 * dot(gradient, gradient))) / 3;
  // A grazing source needs a larger fraction to keep its cosine above kMinDirectionCosine. Any more darkens metals.
  const float slope = length(gradient), minimum = std::min(0.3F * slope, 0.22F * std::sqrt(slope));
  const float fraction = std::min(1.0F, std::max(root, minimum));
  return normalize_or(gradient + normal * fraction) * fraction;
}

/// Returns the light for `mapped_normal`, as a multiple of that for the vertex `normal`.
inline float compute_relief(Vec3 direction, Vec3 normal, Vec3 mapped_normal) {
  const float fraction = length(direction), cosine = std::max(dot(direction, normal), kMinDirectionCosine);
  return 1 - fraction + fraction * std::max(0.0F, 1 + dot(direction, mapped_normal - normal) / cosine);
}

}  // namespace texkiln::rays
