#pragma once

#include <cstdint>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

/// Maximum width and height, in texels, of output images and source textures.
inline constexpr int kSizeBits = 15;
inline constexpr int kMaxSize = 1 << kSizeBits;

/// Maximum texel count of a source texture. The sampler addresses its mip chain with 32-bit indices.
inline constexpr std::int64_t kMaxTextureTexels = std::int64_t{1} << 28;

/// Maximum counts per scene, after instances are expanded.
inline constexpr std::uint32_t kMaxTriangles = 1U << 27;
inline constexpr std::uint32_t kMaxVertices = 1U << 29;
inline constexpr std::uint32_t kMaxObjects = 1U << 22;

inline constexpr int kMaxUvSets = 4;

/// Maximum magnitude of a rasterized UV coordinate.
inline constexpr int kUvBits = 28;
inline constexpr float kMaxUv = 1 << kUvBits;

/// Maximum number of (triangle, 64x64 tile) bin entries: in total, and added by UV wrapping.
inline constexpr std::int64_t kMaxBinEntries = 1 << 29;
inline constexpr std::int64_t kMaxWrappedEntries = 1 << 25;

inline constexpr int kSubpixelBits = 8;
inline constexpr int kSubpixels = 1 << kSubpixelBits;

inline constexpr int kMaxThreads = 1024;

}  // namespace TEXKILN_API texkiln
