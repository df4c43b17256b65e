// SIMD vertex snapping, one triangle per lane. Highway includes this once per target.
#if defined(TEXKILN_SNAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_SNAP_INL_H
#undef TEXKILN_SNAP_INL_H
#else
#define TEXKILN_SNAP_INL_H
#endif

#include "base/simd/math-inl.h"
#include "triangle_uv_batch.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

using DoubleTag = hn::CappedTag<double, 8>;
using Doubles = hn::Vec<DoubleTag>;
inline constexpr int kDoubleLanes = hn::MaxLanes(DoubleTag());

HWY_INLINE Doubles splat_double(double value) { return hn::Set(DoubleTag(), value); }

template <typename T>
HWY_INLINE Doubles load_widened(const T* source) {
  return hn::PromoteTo(DoubleTag(), hn::LoadU(hn::Rebind<T, DoubleTag>(), source));
}

/// `value` must be in the range of T.
template <typename T>
HWY_INLINE void store_narrowed(Doubles value, T* destination) {
  const hn::Rebind<T, DoubleTag> narrow_tag;
  hn::StoreU(hn::DemoteTo(narrow_tag, value), narrow_tag, destination);
}

/// The x or y coordinates of the three vertices of snapped triangles.
struct SnappedAxis {
  Doubles coords[3];

  HWY_INLINE Doubles get_min() const { return clamp_max(clamp_max(coords[0], coords[1]), coords[2]); }
  HWY_INLINE Doubles get_max() const { return clamp_min(clamp_min(coords[0], coords[1]), coords[2]); }
  HWY_INLINE hn::Mask<DoubleTag> is_narrow() const { return get_max() - get_min() < splat_double(1 << kNarrowBits); }
};

/// Returns snapped coordinates in subpixels, relative to `origin`.
HWY_INLINE SnappedAxis snap_axis(const std::array<std::array<float, TriangleUvBatch::kSize>, 3>& uv,
                                 std::uint32_t first, int image_side, Doubles origin) {
  // Doubles of this magnitude have no fraction bits, so adding the bias rounds half to even.
  const Doubles rounding_bias = splat_double(0x1.8p52), scale = splat_double(image_side * kSubpixels);
  SnappedAxis axis;
  for (int k = 0; k < 3; ++k)
    axis.coords[k] = load_widened(&uv[k][first]) * scale + rounding_bias - rounding_bias - origin;
  return axis;
}

/// Exact for narrow triangles, and NaN if a coordinate is.
HWY_INLINE Doubles compute_twice_area(const SnappedAxis& x, const SnappedAxis& y) {
  return (x.coords[1] - x.coords[0]) * (y.coords[2] - y.coords[0]) -
         (y.coords[1] - y.coords[0]) * (x.coords[2] - x.coords[0]);
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
