#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "texkiln/scene.h"

namespace texkiln {

/// Maps each of `submeshes` that duplicates an earlier submesh of another object to that original. Duplicates have the
/// same material, UVs and vertex colours.
std::map<std::uint32_t, std::uint32_t> find_duplicate_submeshes(const Scene& scene,
                                                                const std::vector<std::uint32_t>& submeshes);

}  // namespace texkiln
