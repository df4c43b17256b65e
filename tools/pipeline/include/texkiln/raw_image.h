// Raw GPU readback data: no header, little-endian, with optional row padding.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "texkiln/image.h"

namespace TEXKILN_API texkiln {

struct RawLayout {
  TexelFormat format;
  bool bgra = false;
  bool is_uint32 = false;  // Such values are converted to float.
  bool is_signed = false;  // Applies to those.
};

/// Parses `name`: r, rgb, rgba or bgra, followed by 8, 16, 16f, 32f, 32i or 32ui. Throws InputError.
RawLayout parse_raw_layout(std::string_view name);

/// `row_bytes` is the row stride, or 0 for tightly packed rows. `name` is for error messages. Throws InputError.
Image decode_raw_image(std::string_view bytes, RawLayout layout, Size size, std::size_t row_bytes,
                       const std::string& name);

}  // namespace TEXKILN_API texkiln
