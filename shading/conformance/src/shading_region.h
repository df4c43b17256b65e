#pragma once

#include <array>

#include "fragment_candidate.h"

namespace texkiln::conformance {

inline Vec2 to_vec2(Vec2d point) { return {static_cast<float>(point.x), static_cast<float>(point.y)}; }

/// A point of a scene triangle: the barycentrics of its second and third vertex, and their derivatives per texel.
struct BarycentricSample {
  Vec2 barycentrics, ddx, ddy;
};

/// The region in which a driver may shade a fragment candidate.
struct ShadingRegion {
  /// These bound the region. Their derivatives are those of the four 2x2 quads that may contain the texel.
  std::array<BarycentricSample, 4> corners;
  /// Vertex error scales the derivatives by a factor in [1 / (1 + this), 1 / (1 - this)].
  double derivative_error = 0;
  /// Relative error of perspective correction, whose numerator and denominator are rounded separately.
  double division_error = 0;
};

/// Interpolates the barycentrics of the scene triangle over the plane of a primitive.
class BarycentricPlane {
 public:
  /// `affine` omits perspective correction, to model a faulty rasterizer.
  BarycentricPlane(const Primitive& primitive, bool affine);

  Vec2d evaluate_at(Vec2d point) const {
    const Vec2d offset = point - origin_;
    return (sum_ + sum_ddx_ * offset.x + sum_ddy_ * offset.y) * (1 / (weight_ + dot(weight_gradient_, offset)));
  }
  BarycentricSample compute_sample(Vec2d position) const;

 private:
  // The barycentrics are a quotient of two linear functions of the offset from the first vertex.
  Vec2d origin_, sum_, sum_ddx_, sum_ddy_, weight_gradient_;
  double weight_ = 1;
};

ShadingRegion compute_shading_region(const Primitive& primitive, Vec2d position, double radius, bool affine);

}  // namespace texkiln::conformance
