// The filters that drivers use for anisotropy. No specification fixes one, so the conformance checker tries a family.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "texture/sample_block.h"

namespace texkiln {

/// Averages isotropic reads along a line.
struct AnisotropicFilter {
  int max_ratio = 1;             // 1 disables the filter.
  float lod_offset = 0;          // From the level that matches the minor axis of the footprint.
  float length = 1;              // Of the line, relative to the major axis.
  bool follows_ellipse = false;  // The axes are those of the footprint's ellipse, and not the two derivatives.
  bool is_gaussian = false;  // Replaces the line by Heckbert's elliptical weighted average in one level, as Mesa does.
  /// If set, the taps are as many as the ratio of the axes plus this, rounded down. Otherwise they are a texel apart.
  std::optional<float> tap_rounding;
};

/// Returns filters whose results span those of the usual implementations.
std::vector<AnisotropicFilter> list_anisotropic_filters(int max_ratio);

struct TextureFootprint {
  Vec2 uv, ddx, ddy;
  /// For an extended read: completes a lane whose u and v are those of a tap.
  std::function<void(SampleBlock& block, int lane)> complete_tap;
};

/// Reads `source` at one point. `mode` gives the texel offset.
std::array<float, 4> sample_anisotropically(const SampledTexture& source, SampleMode mode,
                                            const TextureFootprint& footprint, const AnisotropicFilter& filter,
                                            SampleBlockFunction sample_block);

}  // namespace texkiln
