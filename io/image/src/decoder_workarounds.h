// Workarounds for files that OpenImageIO decodes incorrectly. All functions throw DecodeError.
#pragma once

#include <string_view>

#include "decode_error.h"

namespace texkiln {

/// Rejects a TIFF without a BitsPerSample tag. The default is 1, but OpenImageIO assumes 8 and decodes noise.
void check_tiff(std::string_view bytes);

/// Decodes with libwebp, because OpenImageIO premultiplies WebP alpha regardless of its configuration.
Image decode_webp(std::string_view bytes, const SizeCheck& check_size);

}  // namespace texkiln
