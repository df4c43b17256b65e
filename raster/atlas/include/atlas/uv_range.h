#pragma once

#include <span>

#include "texkiln/scene.h"

namespace texkiln {

/// Returns whether the UVs of `submeshes` lie in the unit square, apart from rounding error. Clamping then suits their
/// image, whereas repeating blends its opposite edges.
bool are_uvs_in_unit_square(const Scene& scene, std::span<const std::uint32_t> submeshes, int uv_set);

}  // namespace texkiln
