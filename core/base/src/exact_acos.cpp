// exact::acos(), for one value and for arrays. Every SIMD target rounds each operation alike.
#include <numbers>

#include "base/acos_array.h"
#include "base/simd/dispatch.h"
#include "texkiln/exact_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exact_acos.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texkiln::exact::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Each step is a loop over `kCount` vectors, so that their long dependency chains overlap.
template <int kCount, typename Tag>
HWY_INLINE void evaluate_acos(Tag tag, double* values) {
  const auto one = hn::Set(tag, 1.0);
  hn::Vec<Tag> tangents[kCount], sums[kCount];
  for (int i = 0; i < kCount; ++i) {
    const auto unclamped = hn::Abs(hn::LoadU(tag, values + i * hn::Lanes(tag)));
    const auto magnitude = hn::IfThenElse(hn::Lt(one, unclamped), one, unclamped);
    tangents[i] = hn::Sqrt((one - magnitude) / (one + magnitude));
    sums[i] = hn::Zero(tag);
  }
  // Two half-angle reductions bring the tangent below 0.2, where the series of atan converges quickly.
  for (int k = 0; k < 2; ++k) {
    for (auto& x : tangents) x = x / (one + hn::Sqrt(one + x * x));
  }
  HWY_UNROLL(11)
  for (int n = 21; n >= 1; n -= 2) {
    for (int i = 0; i < kCount; ++i) sums[i] = hn::Set(tag, 1.0 / n) - sums[i] * tangents[i] * tangents[i];
  }
  for (int i = 0; i < kCount; ++i) {
    double* const lanes = values + i * hn::Lanes(tag);
    const auto angle = hn::Set(tag, 8.0) * tangents[i] * sums[i];
    const auto is_negative = hn::Lt(hn::LoadU(tag, lanes), hn::Zero(tag));
    hn::StoreU(hn::IfThenElse(is_negative, hn::Set(tag, std::numbers::pi) - angle, angle), tag, lanes);
  }
}

void evaluate_acos_array(double* values, std::size_t count) {
  constexpr int kVectorCount = 6;
  const hn::ScalableTag<double> tag;
  const std::size_t batch_size = kVectorCount * hn::Lanes(tag);
  std::size_t index = 0;
  for (; index + batch_size <= count; index += batch_size) evaluate_acos<kVectorCount>(tag, values + index);
  for (; index < count; ++index) evaluate_acos<1>(hn::CappedTag<double, 1>(), values + index);
}

}  // namespace texkiln::exact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln::exact {

HWY_EXPORT(evaluate_acos_array);

double acos(double x) {
  HWY_STATIC_DISPATCH(evaluate_acos_array)(&x, 1);
  return x;
}

void apply_acos(std::span<double> values, Simd simd) {
  TEXKILN_KERNEL(evaluate_acos_array, simd)(values.data(), values.size());
}

}  // namespace texkiln::exact
#endif
