// Texture types and sampler state, as OpenGL and Vulkan define them.
#pragma once

#include <array>
#include <cstdint>

#include "texkiln/material.h"

namespace TEXKILN_API texkiln {

enum class TextureTarget : std::uint8_t { k1d, k2d, k3d, kCube, kRectangle, k1dArray, k2dArray, kCubeArray };

constexpr bool is_cube(TextureTarget target) {
  return target == TextureTarget::kCube || target == TextureTarget::kCubeArray;
}
constexpr bool is_array(TextureTarget target) { return target >= TextureTarget::k1dArray; }
/// Returns the number of texture coordinates, without the array layer.
constexpr int get_coordinate_count(TextureTarget target) {
  if (target == TextureTarget::k3d || is_cube(target)) return 3;
  return target == TextureTarget::k1d || target == TextureTarget::k1dArray ? 1 : 2;
}

/// Bit 0 passes a lesser value, bit 1 an equal one and bit 2 a greater one.
enum class CompareOp : std::uint8_t {
  kNever,
  kLess,
  kEqual,
  kLessOrEqual,
  kGreater,
  kNotEqual,
  kGreaterOrEqual,
  kAlways,
};

enum class AddressMode : std::uint8_t { kRepeat, kClamp, kMirror, kBorder };
enum class Swizzle : std::uint8_t { kRed, kGreen, kBlue, kAlpha, kZero, kOne };

struct SamplerState {
  std::array<AddressMode, 3> address{};
  Filter magnify = Filter::kLinear, minify = Filter::kLinear;
  MipFilter mip = MipFilter::kLinear;
  float lod_bias = 0, min_lod = -1000, max_lod = 1000;
  int max_anisotropy = 1;
  CompareOp compare = CompareOp::kLessOrEqual;  // Of the reference with the texel, in a shadow sampler.
  Vec4 border;
  std::array<Swizzle, 4> swizzle = {Swizzle::kRed, Swizzle::kGreen, Swizzle::kBlue, Swizzle::kAlpha};
  bool operator==(const SamplerState&) const = default;
};

constexpr SamplerState to_sampler_state(const Sampler& sampler) {
  static_assert(static_cast<int>(AddressMode::kMirror) == static_cast<int>(Wrap::kMirror));
  const auto wrap_u = static_cast<AddressMode>(sampler.wrap_u), wrap_v = static_cast<AddressMode>(sampler.wrap_v);
  return {{wrap_u, wrap_v, wrap_v}, sampler.magnify, sampler.minify, sampler.mip};
}

}  // namespace TEXKILN_API texkiln
