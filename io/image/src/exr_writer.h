#pragma once

#include <memory>
#include <span>

#include "band_encoder.h"

namespace texkiln {

/// Writes scan lines.
std::unique_ptr<BandEncoder> make_exr_encoder(EncodeJob job);

/// Writes tiles, unless there is only one level.
void encode_exr_mips(std::span<const Image* const> levels, EncodeJob job);

}  // namespace texkiln
