// Interpretation of OpenEXR channel names and chromaticities.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "texkiln/linear.h"

namespace texkiln {

struct ChannelSelection {
  std::vector<int> color;  // Indices of 1 (grey), 2 or 3 channels.
  int alpha = -1;
};

/// Selects the unnamed layer if it has colour channels, else the only layer that does. Throws UnsupportedImageError.
ChannelSelection select_exr_channels(std::span<const std::string> names);

/// Returns the matrix to Rec. 709 from linear RGB with the CIE xy `chromaticities` of red, green, blue and white, with
/// Bradford adaptation to D65. Exactly the identity for Rec. 709. Throws DecodeError for degenerate primaries.
Matrix compute_rec709_conversion(const std::array<float, 8>& chromaticities);

}  // namespace texkiln
