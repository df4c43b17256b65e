#pragma once

#include "draw_list.h"
#include "texkiln/view.h"

namespace texkiln::conformance {

/// The resolution of a 24-bit depth buffer; a float buffer is at least as precise.
inline constexpr double kDepthBufferStep = 0x1p-24;

DrawList build_view_draw_list(const Scene& scene, const ViewOptions& options, const ViewPlan& plan,
                              const DriverModel& driver);

}  // namespace texkiln::conformance
