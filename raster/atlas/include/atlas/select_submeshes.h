#pragma once

#include <cstdint>
#include <vector>

#include "texkiln/atlas.h"

namespace texkiln {

/// Returns the submesh indices of the objects selected by `options.only` and `options.exclude`. Throws InputError if
/// the selection is empty or a pattern matches no object.
std::vector<std::uint32_t> select_submeshes(const Scene& scene, const AtlasOptions& options);

}  // namespace texkiln
