// Verifies images, and finds the properties of the driver that they were drawn with.
#pragma once

#include <functional>

#include "image_check.h"

namespace texkiln::conformance {

/// A draw, for any model of the driver.
struct DrawFactory {
  std::function<DrawList(const DriverModel&)> make_draw_list;  // With its grid.
  std::function<DrawSetup(const DrawList&)> make_setup;
};

/// Returns complete verdicts. If a single image is wrong for `driver` but right for another model, that model replaces
/// it where DriverModel::infers allows, and is a diagnosis otherwise. Call it within run_in_task_arena().
Ruling verify_draw(const DrawFactory& factory, const DriverModel& driver, std::span<const ImageCheck> checks,
                   const Image* covered, const Compute& compute);

}  // namespace texkiln::conformance
