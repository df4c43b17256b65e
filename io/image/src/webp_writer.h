#pragma once

#include <string>

#include "texkiln/image.h"

namespace texkiln {

inline constexpr int kMaxWebpSize = 16383;

/// Encodes an 8-bit image losslessly, including the colour of transparent texels. Grey becomes RGB.
std::string encode_webp(const Image& image);

}  // namespace texkiln
