#include "view_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "view_math.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {

template <typename ValueAt>
HWY_INLINE const float* generate_channel(ShadingBatch& batch, const ValueAt& value_at) {
  float* const out = batch.allocate_channel();
  for (int i = 0, count = batch.get_blocks().get_value_count(); i < count; i += kLanes) store(value_at(i), out + i);
  return out;
}

const float* mix_channels(ShadingBatch& batch, const float* from, const float* to, const float* t) {
  return generate_channel(batch,
                          [&](int i) HWY_ATTR { return mix(load(from + i), load(to + i), clamp(load(t + i), 0, 1)); });
}

// The second curve is Narkowicz's rational fit to the ACES film curve (2016).
const float* tone_map_channel(ShadingBatch& batch, const float* values, ToneMap curve) {
  return generate_channel(batch, [&](int i) HWY_ATTR {
    const Floats x = clamp(load(values + i), 0, 0x1p30F);
    if (curve == ToneMap::kReinhard) return x / (x + splat(1));
    return clamp_max(x * evaluate_polynomial(x, 2.51F, 0.03F) / evaluate_polynomial(x, 2.43F, 0.59F, 0.14F), splat(1));
  });
}

Channels transform_normals_to_world(ShadingBatch& batch, const Channels& values, int uv_set) {
  const Channels normals = batch.interpolate_normal(), tangents = batch.interpolate_tangent(uv_set);
  const std::array<float*, 3> out = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel()};
  for (int i = 0; i < batch.get_blocks().get_value_count(); i += kLanes) {
    const Floats3 value = load3(values, i), n = load3(normals, i), t = load3(tangents, i);
    const Floats signed_y = hn::IfThenElse(load(tangents[3] + i) < splat(0), hn::Neg(value.y), value.y);
    const Floats3 world = t * value.x + cross(n, t) * signed_y + n * value.z;
    store(world.x, out[0] + i), store(world.y, out[1] + i), store(world.z, out[2] + i);
  }
  return {out[0], out[1], out[2]};
}

const float* shade_facing_ratio(ShadingBatch& batch, const Channels& normal, const Camera& camera) {
  const Channels position = camera.orthographic ? Channels{} : batch.interpolate_position();
  const Vec3 view_base = to_float(camera.orthographic ? camera.forward : camera.eye * -1);
  return generate_channel(batch, [&](int i) HWY_ATTR {
    Floats3 view_direction = {splat(view_base.x), splat(view_base.y), splat(view_base.z)};
    if (!camera.orthographic) view_direction = normalize(view_direction + load3(position, i));
    const Floats cosine = dot(normalize(load3(normal, i)), view_direction);
    return splat(0.1F) + splat(0.9F) * cosine * cosine;
  });
}

}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(mix_channels);
HWY_EXPORT(tone_map_channel);
HWY_EXPORT(transform_normals_to_world);
HWY_EXPORT(shade_facing_ratio);

const float* compute_mix(ShadingBatch& batch, const float* from, const float* to, const float* t) {
  return TEXKILN_KERNEL(mix_channels, batch.scene_cache.simd)(batch, from, to, t);
}

const float* apply_tone_map(ShadingBatch& batch, const float* values, ToneMap curve) {
  return curve == ToneMap::kNone ? values
                                 : TEXKILN_KERNEL(tone_map_channel, batch.scene_cache.simd)(batch, values, curve);
}

Channels tangent_normal_to_world(ShadingBatch& batch, const Channels& normal, int uv_set) {
  return TEXKILN_KERNEL(transform_normals_to_world, batch.scene_cache.simd)(batch, normal, uv_set);
}

const float* compute_facing_ratio(ShadingBatch& batch, const Channels& normal, const Camera& camera) {
  return TEXKILN_KERNEL(shade_facing_ratio, batch.scene_cache.simd)(batch, normal, camera);
}

}  // namespace texkiln
#endif
