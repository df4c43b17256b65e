#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "texkiln/compute.h"

namespace texkiln {

/// A linear equation: the weighted sum of the unknowns is 0. An unknown may appear in several terms.
struct Equation {
  static constexpr int kTermCount = 8;
  std::array<std::int32_t, kTermCount> unknowns;
  std::array<float, kTermCount> weights;
};

/// Minimizes, per channel, the squared residuals of `equations` plus each value's squared change times its positive
/// `regularization` weight. Each value is bounded by the range of the initial values in its equations. Call it within
/// run_in_task_arena().
void solve_bounded_least_squares(std::span<const Equation> equations, std::span<const float> regularization,
                                 std::span<std::vector<float>> channels, const Compute& compute);

}  // namespace texkiln
