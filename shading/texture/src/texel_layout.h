#pragma once

#include "texture/texture.h"

namespace texkiln {

constexpr int get_texel_bytes(Texture::Format format) {
  return format == Texture::Format::kUint8 ? 4 : format == Texture::Format::kFloat ? 16 : 8;
}

/// Returns the number of unused texels after each row: one cache line. Otherwise, with a width that is a power of two,
/// all texels of a column would compete for one cache set. Loads of four words may also extend into it.
constexpr int get_row_padding(Texture::Format format) { return 64 / get_texel_bytes(format); }

}  // namespace texkiln
