// Filters each texel with its world-space neighbours, regardless of their position in the atlas.
//
// Each pass fits a plane to the neighbours, at twice the radius of the last and from a quarter of its texels, after
// Dammertz et al., "Edge-Avoiding A-Trous Wavelet Transform" (2010). The difference from that fit is a wavelet detail,
// which is shrunk by a local Wiener factor (Mihcak et al., 1999): it stays as far as it exceeds its expected noise. So
// the error vanishes with the variance, and a noise-free texel is unchanged.
#pragma once

#include "denoise_kernels.h"

namespace texkiln::rays {

class Denoiser {
 public:
  /// Call it within run_in_task_arena(). `adjust_sample` may be null.
  Denoiser(const FloatPage& page, const AdjustSample& adjust_sample)
      : Denoiser(page, collect_denoiser_samples(page, adjust_sample)) {}

  using LoadSignal = std::function<Vec4(Texel)>;
  using ApplyChange = std::function<void(Texel, Vec3 change)>;
  /// Filters 1 or 3 channels. `load` returns them, with the variance of their sum in w. If `ray_weight` is set, the
  /// variance is estimated from the neighbours instead; it is the contribution of one ray to a texel.
  void filter_signal(int channel_count, const LoadSignal& load, const ApplyChange& apply,
                     std::optional<float> ray_weight = {});

 private:
  using Rows = UninitializedVector<LeafRow>;

  Denoiser(const FloatPage& page, const DenoiserSamples& samples);
  Rows make_zero_rows(int rows_per_leaf = 1) const;
  void for_each_sample(const std::function<void(std::size_t leaf, int lane)>& visit) const;
  void for_each_leaf(const SphereKdTree::Query& query, const std::function<void(const Neighborhood&)>& visit) const;

  const FloatPage& page_;
  const SphereKdTree tree_;
  UninitializedVector<LeafGuides> guides_;
  int channel_count_ = 0;
  Rows values_;  // Indexed by leaf, then channel.
};

}  // namespace texkiln::rays
