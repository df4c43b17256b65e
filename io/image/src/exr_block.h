#pragma once

#include <span>
#include <string>

#include "band_encoder.h"

namespace texkiln {

/// Appends the data of one EXR chunk with ZIP compression to `output`: the first `width` texels at each of `rows`.
void append_exr_block(std::span<const std::byte* const> rows, int width, const EncodeJob& job, std::string& output);

}  // namespace texkiln
