#pragma once

#include <functional>

#include "texkiln/compute.h"
#include "texkiln/image.h"

namespace texkiln {

struct PngRows {
  const std::function<const std::byte*(int y)>& get_row;
  int width, top, end;
  TexelFormat format;
};

/// Writes each of `rows` to `output` as PNG compresses it: the filter type, then the filtered samples.
void filter_png_rows(const PngRows& rows, char* output, Simd simd);

}  // namespace texkiln
