#include "texkiln/light_encoding.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "texkiln/exact_math.h"

namespace texkiln {
namespace {

constexpr int kRgbeBias = 136;

/// Applies the sRGB transfer function, extended above 1. x^(1/2.4) is the cube root of x times its fourth root.
float linear_to_extended_srgb(double x) {
  if (x <= 0.0031308) return static_cast<float>(12.92 * x);
  const double fourth_root = std::sqrt(std::sqrt(x));
  double root = fourth_root * std::sqrt(std::sqrt(fourth_root));
  for (int k = 0; k < 4; ++k) root = (2 * root + x / (root * root)) / 3;
  return static_cast<float>(1.055 * root * std::sqrt(std::sqrt(root)) - 0.055);
}

/// Returns (5 * alpha)^2.2 for each 8-bit alpha. The fifth root is found by Newton's method.
const std::array<float, 256>& get_unity_multipliers() {
  static const auto table = [] {
    std::array<float, 256> multipliers{};
    for (int alpha = 1; alpha < 256; ++alpha) {
      const double x = alpha / 51.0;
      double root = 1;
      for (int k = 0; k < 12; ++k) root = (4 * root + x / (root * root * root * root)) / 5;
      multipliers[alpha] = static_cast<float>(x * x * root);
    }
    return multipliers;
  }();
  return table;
}

template <typename Function>
Vec4 map_color(Vec3 color, float alpha, const Function& function) {
  return {function(color.x), function(color.y), function(color.z), alpha};
}

/// The multiplier is rounded up to 8 bits, so that only the colour has a quantization error.
Vec4 encode_rgbm(Vec3 color) {
  const float alpha = std::max(1.0F, std::ceil(std::max({color.x, color.y, color.z}) / kRgbmRange * 255)) / 255;
  return map_color(color, alpha, [&](float value) { return value / (alpha * kRgbmRange); });
}

Vec3 drop_alpha(Vec4 color) { return {color.x, color.y, color.z}; }

}  // namespace

float get_max_light(LightEncoding encoding) {
  switch (encoding) {
    case LightEncoding::kLinear: return std::numeric_limits<float>::infinity();
    case LightEncoding::kRgbm: return kRgbmRange;
    case LightEncoding::kRgbe: return 0x1p126F;
    case LightEncoding::kUnity: return get_unity_multipliers().back();
    case LightEncoding::kPlayCanvas: return kRgbmRange * kRgbmRange;
    default: return static_cast<float>(exact::srgb_to_linear(2));
  }
}

Vec4 encode_light(Vec3 light, LightEncoding encoding) {
  const float limit = get_max_light(encoding);
  light = drop_alpha(map_color(light, 1, [&](float value) { return value > 0 ? std::min(value, limit) : 0; }));
  const float greatest = std::max({light.x, light.y, light.z});
  switch (encoding) {
    case LightEncoding::kLinear: return {light.x, light.y, light.z, 1};
    case LightEncoding::kRgbm: return encode_rgbm(light);
    case LightEncoding::kPlayCanvas: return encode_rgbm({std::sqrt(light.x), std::sqrt(light.y), std::sqrt(light.z)});
    case LightEncoding::kRgbe: {
      if (greatest < 0x1p-100F) return {};
      const int exponent = std::ilogb(greatest * (256 / 255.5F)) - 7;  // So that no mantissa rounds up to 256.
      return map_color(light, static_cast<float>(exponent + kRgbeBias) / 255,
                       [&](float value) { return std::min(std::ldexp(value, -exponent) / 255, 1.0F); });
    }
    case LightEncoding::kUnity: {
      const auto& multipliers = get_unity_multipliers();
      const auto* const multiplier = std::lower_bound(multipliers.data() + 1, &multipliers.back(), greatest);
      return map_color(light, static_cast<float>(multiplier - multipliers.data()) / 255,
                       [&](float value) { return linear_to_extended_srgb(value / *multiplier); });
    }
    default: return map_color(light, 1, [](float x) { return std::min(0.5F * linear_to_extended_srgb(x), 1.0F); });
  }
}

Vec3 decode_light(Vec4 stored, LightEncoding encoding) {
  const int alpha = stored.w > 0 ? static_cast<int>(std::lround(std::min(stored.w, 1.0F) * 255)) : 0;
  return drop_alpha(map_color(drop_alpha(stored), 1, [&](float value) {
    const float rgbm = value * (stored.w * kRgbmRange);
    switch (encoding) {
      case LightEncoding::kLinear: return value;
      case LightEncoding::kRgbm: return rgbm;
      case LightEncoding::kPlayCanvas: return rgbm * rgbm;
      case LightEncoding::kRgbe: return std::ldexp(value * 255, alpha - kRgbeBias);
      case LightEncoding::kUnity:
        return static_cast<float>(exact::srgb_to_linear(value)) * get_unity_multipliers()[alpha];
      default: return static_cast<float>(exact::srgb_to_linear(2 * value));
    }
  }));
}

Image decode_light(const Image& stored, LightEncoding encoding) {
  Image light(stored.size(), {3, Depth::kFloat});
  for (int y = 0; y < light.height(); ++y) {
    for (int x = 0; x < light.width(); ++x) {
      const auto [r, g, b] = decode_light(stored.texel(x, y), encoding);
      light.row<Vec4>(y)[x] = {r, g, b, 1};
    }
  }
  return light;
}

}  // namespace texkiln
