#pragma once

#include <span>

#include "textured_surface.h"

namespace texkiln::multiview {

/// Diffuses the colours of the seen points over the surface into the others. A piece with no seen point takes the
/// colour of a seen point near it. At least one point must be seen.
void fill_unseen_points(const TexturedSurface& surface, std::span<const std::uint8_t> is_seen, std::span<Vec3> colors,
                        const Compute& compute);

}  // namespace texkiln::multiview
