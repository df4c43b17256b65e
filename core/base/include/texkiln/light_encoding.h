// Encodings of high-dynamic-range light in 8 bits per channel. docs/engines.md says which engine reads which.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "texkiln/image.h"

namespace TEXKILN_API texkiln {

enum class LightEncoding : std::uint8_t {
  kLinear,
  kRgbm,        // light = RGB * A * kRgbmRange.
  kDual,        // RGB = 0.5 * sRGB(light), and A is ambient occlusion.
  kRgbe,        // light = RGB * 2^(A - 136), with both from 0 to 255.
  kUnity,       // light = linear(RGB) * (5 * A)^2.2, where RGB is sRGB.
  kPlayCanvas,  // light = (RGB * A * 8)^2.
  kMonoGame,    // As kDual, without alpha.
};
inline constexpr float kRgbmRange = 8;
/// Indexed by LightEncoding.
inline constexpr std::array<std::string_view, 7> kLightEncodingNames = {"linear", "rgbm",       "dual",    "rgbe",
                                                                        "unity",  "playcanvas", "monogame"};
inline std::string_view name(LightEncoding encoding) { return kLightEncodingNames[static_cast<int>(encoding)]; }

/// Returns the greatest light that `encoding` holds.
float get_max_light(LightEncoding encoding);

/// Returns the stored channels, from 0 to 1. `light` is clamped to the range of `encoding`, and NaN becomes 0.
Vec4 encode_light(Vec3 light, LightEncoding encoding);
Vec3 decode_light(Vec4 stored, LightEncoding encoding);

/// Returns a linear float RGB image.
Image decode_light(const Image& stored, LightEncoding encoding);

}  // namespace TEXKILN_API texkiln
