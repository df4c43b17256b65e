// Input validation. Each function throws InputError.
#pragma once

#include <cstdint>
#include <span>

#include "texkiln/bake_options.h"

namespace texkiln {

void check_sample_count(int sample_count);
/// Checks that `submeshes` have every attribute that the map reads, and that its values fit `request.depth`.
void check_map(const Scene& scene, const MapRequest& request, std::span<const std::uint32_t> submeshes);

}  // namespace texkiln
