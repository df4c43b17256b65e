#pragma once

#include <span>
#include <vector>

#include "view_sampler.h"

namespace texkiln::multiview {

/// Returns an RGB gain per view, with which the views agree on average where they overlap. Among views that overlap,
/// directly or not, the median gain is 1. `observations` has a list of the same points for each view, with a quality of
/// 0 where a point is not seen. Call within run_in_task_arena().
std::vector<Vec3> solve_exposure_gains(std::span<const std::vector<Observation>> observations, const Compute& compute);

}  // namespace texkiln::multiview
