#pragma once

#include <algorithm>

#include "texkiln/image.h"

namespace texkiln {

inline void flip_rows(Image& image) {
  for (int y = 0; y < image.height() / 2; ++y) {
    std::swap_ranges(image.row(y), image.row(y) + image.stride(), image.row(image.height() - 1 - y));
  }
}

}  // namespace texkiln
