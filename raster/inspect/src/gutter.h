#pragma once

#include <optional>
#include <vector>

#include "rasterizer/tile_binner.h"
#include "texkiln/inspect.h"

namespace texkiln {

/// Returns the narrowest gap between conservatively covered texels of different islands, including across the image
/// border if the viewport repeats. Call within run_in_task_arena().
std::optional<Gutter> find_narrowest_gutter(const TileBinner& binner, const std::vector<std::uint32_t>& islands,
                                            const Compute& compute);

}  // namespace texkiln
