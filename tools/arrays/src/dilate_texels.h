#pragma once

#include <functional>
#include <span>

#include "texkiln/array_jobs.h"

namespace texkiln::arrays {

/// Dilates a row-major image of `size`, with any number of bytes per texel, from the texels for which
/// `is_filled(index)`. Call within run_in_task_arena().
void dilate_texels(std::span<std::byte> bytes, Size size, const std::function<bool(std::size_t)>& is_filled,
                   const AtlasJob& job);

void check_margin(int margin);

}  // namespace texkiln::arrays
