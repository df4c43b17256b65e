// SIMD math that is bit-identical on every target: no FMA or approximate instructions, and no operation whose NaN
// result depends on the instruction set. Highway includes this once per target.
#if defined(TEXKILN_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXKILN_SIMD_MATH_INL_H
#undef TEXKILN_SIMD_MATH_INL_H
#else
#define TEXKILN_SIMD_MATH_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "base/simd/dispatch.h"
#include "texkiln/linear.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The lane count divides that of a 4x4 block.
inline constexpr int kBlockLanes = 16;
using FloatTag = hn::CappedTag<float, kBlockLanes>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
inline constexpr int kLanes = hn::MaxLanes(FloatTag());
inline constexpr int kBlockVectors = kBlockLanes / kLanes;

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Ints splat_int(std::int32_t value) { return hn::Set(IntTag(), value); }
HWY_INLINE Floats load(const float* source) { return hn::LoadU(FloatTag(), source); }
HWY_INLINE Ints load(const std::int32_t* source) { return hn::LoadU(IntTag(), source); }
HWY_INLINE void store(Floats value, float* destination) { hn::StoreU(value, FloatTag(), destination); }
HWY_INLINE void store(Ints value, std::int32_t* destination) { hn::StoreU(value, IntTag(), destination); }
HWY_INLINE Floats to_floats(Ints value) { return hn::ConvertTo(FloatTag(), value); }

/// Truncates towards zero. `value` must be in the int32 range, so x86 can skip Highway's overflow handling.
HWY_INLINE Ints to_ints(Floats value) {
#if HWY_TARGET <= HWY_SSE4
  typedef std::int32_t Lanes __attribute__((vector_size(sizeof value.raw)));  // NOLINT(modernize-use-using)
  return Ints{reinterpret_cast<decltype(Ints::raw)>(__builtin_convertvector(value.raw, Lanes))};
#else
  return hn::ConvertTo(IntTag(), value);
#endif
}

/// Returns a bitmask whose bit k is lane k of `mask`.
template <typename Tag>
HWY_INLINE std::uint64_t mask_to_bits(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bytes[8];
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, hn::StoreMaskBits(tag, mask, bytes));
  return bits;
}

template <typename Tag>
HWY_INLINE hn::Mask<Tag> bits_to_mask(Tag tag, std::uint64_t bits) {
  std::uint8_t bytes[8];
  std::memcpy(bytes, &bits, 8);
  return hn::LoadMaskBits(tag, bytes);
}

/// Packs the active lanes to the front. Below AVX-512, Highway 1.0.3's Compress copies its table on every call.
template <typename V>
HWY_INLINE V compress(V values, hn::Mask<FloatTag> mask) {
  const hn::DFromV<V> tag;
  if constexpr (kLanes == 1 || kLanes > 8) {
    return hn::Compress(values, hn::RebindMask(tag, mask));
  } else {
    static constexpr auto kPermutations = [] {
      std::array<std::array<std::uint8_t, kLanes>, 1 << kLanes> permutations{};
      for (std::size_t bits = 0; bits < permutations.size(); ++bits) {
        for (int lane = 0, count = 0; lane < kLanes; ++lane) {
          if ((bits >> lane & 1) != 0) permutations[bits][count++] = lane;
        }
      }
      return permutations;
    }();
    const auto permutation =
        hn::LoadU(hn::Rebind<std::uint8_t, IntTag>(), kPermutations[mask_to_bits(FloatTag(), mask)].data());
    return hn::TableLookupLanes(values, hn::IndicesFromVec(tag, hn::PromoteTo(IntTag(), permutation)));
  }
}

/// Appends the active lanes of `values` at `end` and advances it. May write a full vector at `end`.
HWY_INLINE void append_lanes(Ints values, hn::Mask<FloatTag> mask, std::int32_t*& end) {
  store(compress(values, mask), end);
  end += hn::CountTrue(FloatTag(), mask);
}

/// Stores the active lanes. May rewrite inactive lanes unchanged: without mask registers, a blend is faster.
HWY_INLINE void store_masked(hn::Mask<FloatTag> mask, Floats value, float* destination) {
#if HWY_TARGET <= HWY_AVX3
  hn::BlendedStore(value, mask, FloatTag(), destination);
#else
  store(hn::IfThenElse(mask, value, load(destination)), destination);
#endif
}

/// Returns max(value, limit), or `limit` if `value` is NaN. That is native on x86 and emulated elsewhere.
template <typename V>
HWY_INLINE V clamp_min(V value, V limit) {
  return HWY_TARGET <= HWY_SSE4 ? hn::Max(value, limit) : hn::IfThenElse(value > limit, value, limit);
}

template <typename V>
HWY_INLINE V clamp_max(V value, V limit) {
  return HWY_TARGET <= HWY_SSE4 ? hn::Min(value, limit) : hn::IfThenElse(value < limit, value, limit);
}

/// Returns `low` if `value` is NaN.
HWY_INLINE Floats clamp(Floats value, float low, float high) {
  return clamp_max(clamp_min(value, splat(low)), splat(high));
}

HWY_INLINE Floats mix(Floats a, Floats b, Floats t) { return a + t * (b - a); }

/// Evaluates by Horner's method. Coefficients are in order of descending degree.
template <typename... Rest>
HWY_INLINE Floats evaluate_polynomial(Floats x, float leading, Rest... rest) {
  Floats sum = splat(leading);
  ((sum = sum * x + splat(rest)), ...);
  return sum;
}

/// Requires normal, positive `x`. Exact at powers of two; elsewhere the mantissa term has an error below 5e-7.
HWY_INLINE Floats log2(Floats x) {
  const Ints bits = hn::BitCast(IntTag(), x);
  const Floats mantissa = hn::BitCast(FloatTag(), (bits & splat_int(0x007FFFFF)) | splat_int(0x3F800000)) - splat(1);
  return to_floats(hn::ShiftRight<23>(bits) - splat_int(127)) +
         mantissa * evaluate_polynomial(mantissa, -0.0123706395F, 0.0637875795F, -0.155599952F, 0.25617969F,
                                        -0.353454679F, 0.48007375F, -0.721310735F, 1.44269478F);
}

/// Requires `x` in [0, 1]; error below 3e-7. Approximates x^(1/2.4) = (x^(1/4))^(5/3) by a polynomial in x^(1/4).
HWY_INLINE Floats linear_to_srgb(Floats x) {
  const Floats curve =
      evaluate_polynomial(hn::Sqrt(hn::Sqrt(x)) - splat(0.625F), 0.0861680508F, -0.0673282892F, 0.0364813693F,
                          -0.045491118F, 0.0654075071F, -0.122001752F, 0.685511172F, 1.28535092F, 0.427006066F);
  return hn::IfThenElse(x > splat(0.0031308F), curve, x * splat(12.92F));
}

struct Floats3 {
  Floats x, y, z;
};

HWY_INLINE Floats3 splat(Vec3 v) { return {splat(v.x), splat(v.y), splat(v.z)}; }

HWY_INLINE Floats3 load3(const std::array<const float*, 4>& channels, std::size_t index) {
  return {load(channels[0] + index), load(channels[1] + index), load(channels[2] + index)};
}

HWY_INLINE Floats3 operator+(const Floats3& a, const Floats3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HWY_INLINE Floats3 operator-(const Floats3& a, const Floats3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
HWY_INLINE Floats3 operator*(const Floats3& v, Floats scale) { return {v.x * scale, v.y * scale, v.z * scale}; }
HWY_INLINE Floats dot(const Floats3& a, const Floats3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HWY_INLINE Floats3 cross(const Floats3& a, const Floats3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// Returns the length clamped to a positive minimum, so that the zero vector normalizes to zero.
HWY_INLINE Floats safe_length(const Floats3& v) { return hn::Sqrt(clamp_min(dot(v, v), splat(0x1p-126F))); }
HWY_INLINE Floats reciprocal_length(const Floats3& v) { return splat(1) / safe_length(v); }

HWY_INLINE Floats3 normalize(const Floats3& v) { return v * reciprocal_length(v); }

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
