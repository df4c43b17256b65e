#pragma once

#include <cstdint>
#include <vector>

#include "texkiln/atlas.h"

namespace texkiln {

/// Writes the island index of each triangle of `set` to `islands`, and returns the number of islands with nonzero UV
/// area. Faces are connected if they share all or part of an edge in both position and UV.
std::uint32_t label_islands(const Mesh& mesh, const TextureSet& set, Size size, std::vector<std::uint32_t>& islands);

}  // namespace texkiln
