// The errors that a conformant driver may make in a CommandList, as frames of the CPU's pipeline.
#pragma once

#include <vector>

#include "draw/cpu_renderer.h"
#include "perturbations.h"

namespace texkiln::conformance {

/// The extremes of one source of error. See PerturbationGroup.
struct DrawErrorGroup {
  std::vector<DrawPerturbation> members;
  std::optional<float> padding;
};

/// Returns independent sources of error, the cheapest and most usual first. For `is_systematic`, see ErrorModel.
std::vector<DrawErrorGroup> make_draw_error_groups(const CommandList& list, const DriverModel& driver,
                                                   bool is_systematic, Simd simd);

/// Returns frames with random rounding errors in the fragment shaders.
DrawErrorGroup make_arithmetic_error_group(Simd simd);

/// Returns the two frames in which every close depth test goes one way.
DrawErrorGroup make_depth_error_group(const DriverModel& driver);

/// `shift` is in units of the position's error bound.
DrawPerturbation make_shift_perturbation(Vec2 shift, const DriverModel& driver);

DrawPerturbation to_draw_perturbation(const Perturbation& perturbation, const DriverModel& driver, Simd simd);

/// Returns whether any fragment shader of `list` does.
bool reads_textures(const CommandList& list);

}  // namespace texkiln::conformance
