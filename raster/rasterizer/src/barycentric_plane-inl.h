// Barycentric weights from a tile's edge functions. Highway includes this once per target.
#if defined(TEXKILN_BARYCENTRIC_PLANE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_BARYCENTRIC_PLANE_INL_H
#undef TEXKILN_BARYCENTRIC_PLANE_INL_H
#else
#define TEXKILN_BARYCENTRIC_PLANE_INL_H
#endif

#include "base/simd/math-inl.h"
#include "tile_state.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

/// The compiler reduces this to a shift or less, but not a multiplication.
HWY_INLINE Ints multiply_by_constant(Ints value, int factor) {
  Ints product = splat_int(0);
  for (int k = 0; k < factor; ++k) product += value;
  return product;
}

/// The plane equation of one corner's barycentric weight over a tile.
struct BarycentricPlane {
  Ints a, b, quotient;
  Floats residual, scale;

  /// `x` and `y` are the texels of a block's first vector. The others follow by additions.
  HWY_INLINE void evaluate_block(Ints x, Ints y, Floats* weights) const {
    const Ints first = a * x + b * y + quotient;
    HWY_UNROLL(4)
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
      const Ints step = multiply_by_constant(a, lane % kBlockSide) + multiply_by_constant(b, lane / kBlockSide);
      *weights++ = (to_floats(first + step) + residual) * scale;
    }
  }
};

template <bool kCentered>
HWY_INLINE BarycentricPlane load_plane(const TriangleGroup& group, std::uint32_t i, int corner, SampleOffset sample) {
  const std::int32_t a = group.a[corner][i], b = group.b[corner][i];
  std::int32_t quotient = group.quotient[corner][i];
  float residual = group.residual[corner][i];
  if constexpr (!kCentered) {
    const std::int32_t offset = a * sample.x + b * sample.y;
    quotient += offset >> kSubpixelBits;
    residual += static_cast<float>(offset & (kSubpixels - 1)) / kSubpixels;
  }
  return {splat_int(a), splat_int(b), splat_int(quotient), splat(residual), splat(group.scale[corner][i])};
}

/// The x or y of each lane, for each column or row of blocks.
template <bool kRows>
alignas(64) inline constexpr auto kLaneTexels = [] {
  std::array<std::array<std::int32_t, kBlockTexels>, kBlocksPerRow> texels{};
  for (int k = 0; k < kBlocksPerRow; ++k) {
    for (int lane = 0; lane < kBlockTexels; ++lane) {
      texels[k][lane] = k * kBlockSide + (kRows ? lane / kBlockSide : lane % kBlockSide);
    }
  }
  return texels;
}();

/// The weights of a triangle's second and third corner, in one block.
struct Barycentrics {
  Floats second[kBlockVectors], third[kBlockVectors];
};

struct BarycentricPlanes {
  BarycentricPlane second, third;

  HWY_INLINE Barycentrics evaluate_block(std::size_t block) const {
    const Ints x = load(kLaneTexels<false>[block % kBlocksPerRow].data()),
               y = load(kLaneTexels<true>[block / kBlocksPerRow].data());
    Barycentrics weights;
    second.evaluate_block(x, y, weights.second);
    third.evaluate_block(x, y, weights.third);
    return weights;
  }
};

template <bool kCentered>
HWY_INLINE BarycentricPlanes load_planes(const TriangleGroup* groups, std::uint32_t slot, SampleOffset sample) {
  const TriangleGroup& group = groups[slot / TileRasterizer::kGroupSize];
  const std::uint32_t i = slot % TileRasterizer::kGroupSize;
  return {load_plane<kCentered>(group, i, 1, sample), load_plane<kCentered>(group, i, 2, sample)};
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
