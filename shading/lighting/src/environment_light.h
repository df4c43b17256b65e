#pragma once

#include <vector>

#include "bvh/ray_math.h"
#include "texkiln/rays.h"

namespace texkiln::rays {

/// Samples an index with probability proportional to its weight, by inverting the CDF.
class DiscreteDistribution {
 public:
  void add_weight(double weight) { cdf_.push_back(get_total_weight() + weight); }
  double get_total_weight() const { return cdf_.empty() ? 0 : cdf_.back(); }

  /// Requires `u` in [0, 1) and get_total_weight() > 0. Remaps `u` to a uniform value in [0, 1), which can be reused.
  std::size_t sample_index(float& u) const {
    const double target = u * get_total_weight();
    const std::size_t index = std::upper_bound(cdf_.begin(), cdf_.end(), target) - cdf_.begin();
    const double start = index == 0 ? 0 : cdf_[index - 1];
    u = std::min(static_cast<float>((target - start) / (cdf_[index] - start)), 1 - 0x1p-24F);
    return index;
  }

 private:
  std::vector<double> cdf_;
};

/// An infinitely distant light: a constant colour or an equirectangular environment map.
class EnvironmentLight {
 public:
  EnvironmentLight(const Sky& sky, UpAxis up);

  struct Sample {
    Vec3 direction, radiance;
    float pdf = 0;  // Of sample_direction(), with respect to solid angle; 0 for a constant environment.
  };
  Sample evaluate_direction(Vec3 direction) const {
    return is_constant() ? Sample{direction, color_} : evaluate_map(direction);
  }
  /// Importance-samples the environment map by luminance. Requires !is_constant().
  Sample sample_direction(Vec2 u) const;

  bool is_constant() const { return radiances_.empty(); }
  bool is_black() const { return is_constant() && color_ == Vec3{}; }

 private:
  Sample evaluate_map(Vec3 direction) const;
  Sample make_sample(Vec3 direction, int x, int y) const;

  Vec3 color_;
  UpAxis up_;
  Size size_;
  std::vector<Vec3> radiances_;
  std::vector<double> row_cosines_;  // cos(theta) at the row boundaries, from 1 down to -1.
  DiscreteDistribution marginal_;
  std::vector<DiscreteDistribution> conditionals_;
};

}  // namespace texkiln::rays
