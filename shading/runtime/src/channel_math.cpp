#include "runtime/channel_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "channel_math.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

float* fill_values(float value, int count, float* out) {
  for (int i = 0; i < count; i += kLanes) store(splat(value), out + i);
  return out;
}

float* scale_values(const float* values, float origin, float scale, float offset, int count, float* out) {
  for (int i = 0; i < count; i += kLanes)
    store((load(values + i) - splat(origin)) * splat(scale) + splat(offset), out + i);
  return out;
}

float* multiply_values(const float* a, const float* b, int count, float* out) {
  for (int i = 0; i < count; i += kLanes) store(load(a + i) * load(b + i), out + i);
  return out;
}

float* add_values(const float* a, const float* b, int count, float* out) {
  for (int i = 0; i < count; i += kLanes) store(load(a + i) + load(b + i), out + i);
  return out;
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(fill_values);
HWY_EXPORT(scale_values);
HWY_EXPORT(multiply_values);
HWY_EXPORT(add_values);

const float* make_constant_channel(ShadingBatch& batch, float value) {
  return TEXKILN_KERNEL(fill_values, batch.scene_cache.simd)(value, batch.get_blocks().get_value_count(),
                                                             batch.allocate_channel());
}

const float* scale_and_offset(ShadingBatch& batch, const float* values, float scale, float offset) {
  if (scale == 1 && offset == 0) return values;
  const auto kernel = TEXKILN_KERNEL(scale_values, batch.scene_cache.simd);
  return kernel(values, 0, scale, offset, batch.get_blocks().get_value_count(), batch.allocate_channel());
}

const float* subtract_and_scale(ShadingBatch& batch, const float* values, float origin, float scale) {
  const auto kernel = TEXKILN_KERNEL(scale_values, batch.scene_cache.simd);
  return kernel(values, origin, scale, 0, batch.get_blocks().get_value_count(), batch.allocate_channel());
}

const float* multiply_channels(ShadingBatch& batch, const float* a, const float* b) {
  return TEXKILN_KERNEL(multiply_values, batch.scene_cache.simd)(a, b, batch.get_blocks().get_value_count(),
                                                                 batch.allocate_channel());
}

const float* compute_sum(ShadingBatch& batch, const float* a, const float* b) {
  return TEXKILN_KERNEL(add_values, batch.scene_cache.simd)(a, b, batch.get_blocks().get_value_count(),
                                                            batch.allocate_channel());
}

}  // namespace texkiln
#endif
