#pragma once

#include <vector>

#include "texkiln/dilate.h"
#include "texkiln/maps.h"

namespace TEXKILN_API texkiln {

struct MipOptions {
  MapKind kind = MapKind::kData;
  int margin = 16;      // In texels of each level, or kFullMargin.
  bool repeat = false;  // Whether margins wrap around the image.
};

struct MipLevel {
  Image image;       // Linear floats; directions are normalized and unfilled texels are 0.
  TexelMask filled;  // Margins included.
};

/// Returns mip levels 1 and up, down to 1x1. Each side is half that of the previous level, rounded down. `image` holds
/// linear floats, with directions as signed vectors of any length. Only the texels in `shaded_mask`, the mask before
/// dilation, are read.
std::vector<MipLevel> make_mips(const Image& image, const TexelMask& shaded_mask, const MipOptions& options,
                                const Compute& compute = {});

}  // namespace TEXKILN_API texkiln
