#pragma once

#include <cstdint>
#include <span>

#include "texkiln/scene.h"

namespace texkiln {

/// Appends a copy of each vertex in `sources` to every nonempty vertex array of `mesh`.
void append_vertex_copies(Mesh& mesh, std::span<const std::uint32_t> sources);

}  // namespace texkiln
