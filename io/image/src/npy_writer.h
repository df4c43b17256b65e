#pragma once

#include "band_encoder.h"

namespace texkiln {

/// Writes NumPy's format 1.0: an array of height x width x channels, with the stored values.
std::unique_ptr<BandEncoder> make_npy_encoder(EncodeJob job);

}  // namespace texkiln
