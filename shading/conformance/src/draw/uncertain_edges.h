#pragma once

#include <vector>

#include "draw/raster_primitive.h"
#include "texkiln/command_list.h"

namespace texkiln::conformance {

/// Returns how far a driver may place a vertex from the CPU's, on each axis, in pixels.
float get_snap_error(int subpixel_bits);

/// Returns, row-major in the framebuffer, 1 for each pixel with a sample that a driver may find on the other side of an
/// edge. With `has_known_ties`, that excludes edges between vertices that lie on the driver's grid. Call it within
/// run_in_task_arena().
std::vector<std::uint8_t> find_uncertain_pixels(const CommandList& list, const RasterPrimitives& primitives,
                                                int subpixel_bits, bool has_known_ties, const Compute& compute);

}  // namespace texkiln::conformance
