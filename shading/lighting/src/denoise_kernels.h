// The denoiser's SIMD kernels, which sum over the neighbours of a k-d tree leaf's 16 texels.
#pragma once

#include <span>

#include "denoiser_samples.h"

namespace texkiln::rays {

/// One value for each texel of a leaf.
struct alignas(64) LeafRow : Lanes<float> {};

struct LeafGuides {
  Vec3Lanes normals;
  Lanes<float> inverse_area{};  // Of the texel, in world space.
  std::array<Lanes<std::uint8_t>, FilterSupport::kProbeCount> extents{};
  Lanes<std::uint16_t> x{}, y{};
  bool is_unobstructed = true;  // True if every lane's FilterSupport is.

  void set_lane(int lane, const DenoiserGuide& guide, float radius) {
    normals.set_lane(lane, guide.normal), inverse_area[lane] = 1 / square(radius);
    for (int k = 0; k < FilterSupport::kProbeCount; ++k) extents[k][lane] = guide.support.extents[k];
    x[lane] = guide.texel.x, y[lane] = guide.texel.y;
    is_unobstructed &= guide.support.is_unobstructed();
  }
  Texel get_texel(int lane) const { return {x[lane], y[lane]}; }
};

/// A leaf and its candidate neighbours. The arrays have an entry for every leaf.
struct Neighborhood {
  const SphereKdTree::Leaf* leaves;
  const LeafGuides* guides;
  const LeafRow* values;  // `channel_count` rows for each leaf.
  int channel_count;
  std::size_t leaf;
  SphereKdTree::SampleIndices candidates;
  float radius;  // In texels.
  Simd simd;
};

/// Estimates each texel's variance from its deviation from its neighbours. `ray_weight` is the contribution of one
/// unoccluded ray to a texel.
void estimate_variances(const Neighborhood& neighborhood, float ray_weight, LeafRow& variances);

/// Averages standard `deviations` that were each measured from a few samples. With `has_edges`, it takes the lowest
/// mean of four half planes, so that a noisy edge does not make the texels beside it seem noisy.
void smooth_variances(const Neighborhood& neighborhood, const LeafRow* deviations, bool has_edges, LeafRow& variances);

/// Both are multiples of a texel's variance.
struct FilterPass {
  float max_difference_sq;  // Neighbours that differ by more have no weight.
  float min_variance;       // The errors of neighbours are correlated, which limits what a fit can remove.
};

/// The arrays of one pass, laid out as Neighborhood::values or with one row for each leaf.
struct FitRows {
  const LeafRow* variances;
  LeafRow *fitted_values, *fitted_variances, *detail_energies;  // An energy is relative to the variance.
};

/// Fits a plane around each texel of the leaf by weighted least squares, and writes the leaf's rows of `fit`.
void fit_planes(const Neighborhood& neighborhood, const FilterPass& pass, const FitRows& fit);

/// Blends the leaf's `values` and `variances` towards the fit, as far as the details around each texel are noise.
void shrink_details(const Neighborhood& neighborhood, const FitRows& fit, LeafRow* values, LeafRow& variances);

}  // namespace texkiln::rays
