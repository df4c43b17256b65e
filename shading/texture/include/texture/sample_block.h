// The texture sampler for user shaders, which process one block of 16 lanes at a time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "texkiln/compute.h"
#include "texkiln/material.h"
#include "texkiln/sampler_state.h"
#include "texkiln/tile.h"
#include "texture/texture.h"

namespace texkiln {

/// A texture of any target. Each array layer, cube face or 3D slice is one Texture.
struct TextureView {
  std::span<const Texture> layers;
  TextureTarget target = TextureTarget::k2d;
  SamplerState state;
  bool is_integer = false;  // The floats of the layers are bit-cast integers.

  /// Returns the equivalent state of the faster sampler for plain 2D textures, if that supports this view.
  std::optional<Sampler> get_plain_sampler() const;
};

struct SampledTexture {
  const Texture* texture = nullptr;
  Sampler sampler;
  UvTransform transform;
  const TextureView* view = nullptr;  // If set, it replaces the other members, and `texture` is its first layer.
  bool has_plain_sampler = true;      // If so, `sampler` is equivalent to the state of `view`.
};

struct SampleMode {
  enum Kind : std::uint8_t {
    kImplicitLod,  // The LOD is computed from ddx and ddy.
    kBiasedLod,    // As kImplicitLod, with `level` added as a bias.
    kExplicitLod,
    kFetch,     // texelFetch: u, v and level hold ints. Ignores the sampler and the transform; out of bounds is 0.
    kGather,    // `level` holds the channel index, as an int.
    kQueryLod,  // Returns the level that is read, and the unclamped LOD.
  };
  Kind kind : 5 = kImplicitLod;
  bool is_extended : 1 = false;  // The operands from SampleBlock::w on are set, and offset_x and offset_y are unused.
  bool is_shadow : 1 = false;
  bool ignores_swizzle : 1 = false;
  std::uint8_t channel_mask = 15;          // One bit per requested channel.
  std::int8_t offset_x = 0, offset_y = 0;  // In texels of each sampled level.
};

struct alignas(64) SampleBlock {
  using Lanes = std::array<float, kBlockTexels>;
  Lanes u, v, level;
  std::array<Lanes, 2> ddx, ddy;
  Lanes w, layer, reference, ddx_w, ddy_w;
  std::array<Lanes, 3> offset;  // Ints.
  std::array<Lanes, 4> rgba;
};

/// Filters as sample_texture() does. `mode` is a bit-cast SampleMode. Lanes not set in `lanes` get 0.
/// Bits 16 to 31 of `lanes`, if any is set, select lanes of a second block that follows `block` in memory.
using SampleBlockFunction = void (*)(const SampledTexture* source, SampleBlock* block, std::uint32_t mode,
                                     std::uint32_t lanes);
SampleBlockFunction get_block_sampler(Simd simd);

}  // namespace texkiln
