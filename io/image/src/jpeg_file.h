#pragma once

#include <memory>
#include <string_view>

#include "band_encoder.h"
#include "decode_error.h"

namespace texkiln {

/// Throws DecodeError.
Image decode_jpeg(std::string_view bytes, const SizeCheck& check_size);

std::unique_ptr<BandEncoder> make_jpeg_encoder(EncodeJob job);

}  // namespace texkiln
