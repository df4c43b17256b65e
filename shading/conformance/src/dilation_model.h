#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "texkiln/judge.h"

namespace texkiln::conformance {

/// Verifies dilation by testing each texel against its neighbours in the final image. If all texels pass and none is
/// Duty::kFree, the image equals the dilation of its covered texels.
class DilationModel {
 public:
  DilationModel(Size size, std::span<const Duty> duties, int pass_count, bool wrap);

  /// Both require an uncovered `texel`.
  bool may_be_filled(Texel texel) const { return min_pass_[get_index(texel)] <= pass_count_; }
  bool must_be_filled(Texel texel) const { return max_pass_[get_index(texel)] <= pass_count_; }
  /// Returns whether `texel` equals a neighbour that dilation may have copied it from.
  bool is_valid_copy(const Image& image, Texel texel) const;

 private:
  std::size_t get_index(Texel texel) const { return static_cast<std::size_t>(texel.y) * size_.width + texel.x; }
  template <typename Visit>
  void for_each_neighbour(Texel texel, const Visit& visit) const;
  std::vector<std::uint16_t> compute_fill_passes(std::span<const Duty> duties, Duty min_duty) const;

  Size size_;
  int pass_count_;
  bool wrap_;
  std::vector<std::uint16_t> min_pass_,
      max_pass_;  // The pass that fills each texel, if all or no kFree texels are covered.
};

}  // namespace texkiln::conformance
