#pragma once

#include <functional>

#include "textured_surface.h"

namespace texkiln::multiview {

/// Calls `visit` for each pair of points that are adjacent on the surface: within an island, or across a UV seam.
/// Texels that are adjacent only in the atlas are not a pair.
void for_each_surface_link(const TexturedSurface& surface,
                           const std::function<void(std::uint32_t, std::uint32_t)>& visit);

}  // namespace texkiln::multiview
