#pragma once

#include <span>
#include <string>

#include "texkiln/compute.h"
#include "texkiln/image.h"

namespace texkiln {

/// Encodes a TIFF. Several `levels` produce a tiled, mipmapped file, which OpenImageIO cannot write to memory.
std::string encode_tiff(std::span<const Image* const> levels, const Compute& compute);

}  // namespace texkiln
