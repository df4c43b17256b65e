// glTF's metallic-roughness model, with the split-sum approximation for baked light (Karis, 2013) and energy
// compensation for multiple scattering (Fdez-Aguera, 2019). shaders/pbr.glsl is its twin for GPUs.
#include "pbr_shading.h"

#include "scene/directional_light.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pbr_shading.cpp"
#include <hwy/foreach_target.h>

#include "base/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texkiln::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats square(Floats x) { return x * x; }
HWY_INLINE Floats saturate(Floats x) { return clamp(x, 0, 1); }
HWY_INLINE Floats3 multiply(const Floats3& a, const Floats3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
HWY_INLINE Floats3 to_grey(Floats x) { return {x, x, x}; }
HWY_INLINE Floats3 mix_colors(const Floats3& a, const Floats3& b, Floats t) { return a + (b - a) * t; }

HWY_INLINE Floats evaluate_fit(const BicubicFit& fit, Floats roughness, Floats x) {
  Floats sum = splat(0);
  for (int i = 12; i >= 0; i -= 4)
    sum = sum * roughness + evaluate_polynomial(x, fit[i + 3], fit[i + 2], fit[i + 1], fit[i]);
  return sum;
}

HWY_INLINE Floats3 evaluate_probe(const SphericalHarmonics& terms, const Floats3& n) {
  const std::array basis = {
      splat(1), n.y, n.z, n.x, n.x * n.y, n.y * n.z, splat(3) * n.z * n.z - splat(1), n.x * n.z, n.x * n.x - n.y * n.y};
  Floats3 sum = splat(Vec3{});
  for (int k = 0; k < 9; ++k) sum = sum + splat(terms[k]) * basis[k];
  return {clamp_min(sum.x, splat(0)), clamp_min(sum.y, splat(0)), clamp_min(sum.z, splat(0))};
}

struct Surface {
  Floats3 view, normal, f0, energy_gain;

  /// Returns the reflected radiance of light from `direction` whose irradiance at normal incidence is pi.
  HWY_INLINE Floats3 reflect_light(const Floats3& diffuse, Floats roughness, const Floats3& direction) const {
    const Floats3 half_way = normalize(direction + view), tangential = cross(normal, half_way);
    const Floats one = splat(1), nl = saturate(dot(normal, direction)), nv = saturate(dot(normal, view));
    const Floats grazing = one - saturate(dot(view, half_way)), fresnel = square(square(grazing)) * grazing;
    const Floats alpha_sq = square(square(roughness)), sine_sq = saturate(dot(tangential, tangential));
    const Floats masking = nl * hn::Sqrt(mix(nv * nv, one, alpha_sq)) + nv * hn::Sqrt(mix(nl * nl, one, alpha_sq));
    const Floats lobe =
        splat(0.5F) * alpha_sq / (square(sine_sq + alpha_sq * (one - sine_sq)) * clamp_min(masking, splat(1e-6F)));
    return (multiply(mix_colors(f0, to_grey(one), fresnel), energy_gain) * lobe +
            diffuse * (one - mix(splat(kDielectricF0), one, fresnel))) *
           nl;
  }
};

PbrResult shade_pbr_lanes(ShadingBatch& batch, const PbrInputs& in, const Camera& camera,
                          std::span<const ShownLight> lights) {
  const Channels positions = batch.interpolate_position(), vertex_normals = batch.interpolate_normal();
  const std::array steps = {batch.interpolate_normal(Derivative::kX), batch.interpolate_normal(Derivative::kY)};
  const std::array<Vec3, 3> axes = get_camera_axes(camera);
  std::array<float*, 7> out{};
  for (float*& channel : out) channel = batch.allocate_channel();
  const Floats zero = splat(0), one = splat(1);
  for (int i = 0; i < batch.get_blocks().get_value_count(); i += kLanes) {
    const Floats3 position = load3(positions, i), base_color = load3(in.base_color, i);
    const Floats3 view =
        camera.orthographic ? splat(to_float(camera.forward * -1)) : normalize(splat(to_float(camera.eye)) - position);
    const Floats3 normal = normalize(load3(in.normal, i)) * load(in.side + i);
    const Floats metallic = load(in.metallic + i), transmission = load(in.transmission + i);
    const Floats inverse_length = reciprocal_length(load3(vertex_normals, i));
    const Floats3 vertex_normal = load3(vertex_normals, i) * (inverse_length * load(in.side + i));
    // Specular antialiasing: the normal's greatest change over a pixel adds to the roughness.
    Floats max_step = zero;
    for (const Channels& channels : steps) {
      const Floats3 step = load3(channels, i), tangential = step - vertex_normal * dot(vertex_normal, step);
      for (const Vec3 axis : axes) max_step = clamp_min(hn::Abs(dot(tangential, splat(axis))), max_step);
    }
    const Floats roughness =
        clamp_max(clamp(load(in.roughness + i), kMinRoughness, 1) + max_step * inverse_length, one);

    const Floats x = square(one - saturate(dot(normal, view)));
    const Floats albedo = clamp_max(evaluate_fit(kAlbedoFit, roughness, x), one);
    const Floats bias = clamp_max(clamp_min(evaluate_fit(kBiasFit, roughness, x), zero), albedo);
    const auto compute_specular = [&](Floats f0) HWY_ATTR {
      return (f0 * (albedo - bias) + bias) / (one - (one - albedo) * mix(f0, one, splat(1.0F / 21)));
    };
    const Floats coat = compute_specular(splat(kDielectricF0));
    const Floats3 specular = mix_colors(
        to_grey(coat), {compute_specular(base_color.x), compute_specular(base_color.y), compute_specular(base_color.z)},
        metallic);
    const Floats3 dielectric = base_color * (one - metallic), diffuse = dielectric * (one - transmission);
    const Floats3 f0 = mix_colors(to_grey(splat(kDielectricF0)), base_color, metallic);
    const Surface surface = {view, normal, f0, to_grey(one) + f0 * (one / albedo - one)};

    const bool is_baked = in.light[0] != nullptr;
    Floats3 light = is_baked ? load3(in.light, i) : evaluate_probe(in.probe, normal) * load(in.occlusion + i);
    Floats3 radiance =
        is_baked ? light
                 : evaluate_probe(in.probe, normal * (splat(2) * dot(normal, view)) - view) * load(in.occlusion + i);
    Floats3 color = to_grey(zero);
    if (in.light_direction[0] != nullptr) {
      Floats3 direction = load3(in.light_direction, i) * splat(2) - to_grey(one);
      const Floats fraction = clamp_max(safe_length(direction), one);
      direction = direction - vertex_normal * (splat(2) * clamp_max(dot(direction, vertex_normal), zero));
      const Floats cosine = clamp_min(dot(direction, vertex_normal), splat(kMinDirectionCosine));
      // The less directional the light, the wider its highlight.
      color = multiply(light, surface.reflect_light(to_grey(zero), mix(one, roughness, hn::Sqrt(fraction)),
                                                    normalize(direction))) *
              (square(fraction) / cosine);
      radiance = radiance * (one - fraction);
      light =
          light * (one - fraction + fraction * clamp_min(one + dot(direction, normal - vertex_normal) / cosine, zero));
    }
    color = color + multiply(diffuse, light) * (one - coat) + multiply(specular, radiance);

    for (const ShownLight& shown : lights) {
      const Floats3 offset =
          splat(Vec3{shown.source.x, shown.source.y, shown.source.z}) - position * splat(shown.source.w);
      const Floats3 direction = normalize(offset);
      const Floats distance_sq = clamp_min(dot(offset, offset), splat(1e-20F));
      const Floats spot = saturate(splat(shown.cone.y) - splat(shown.cone.x) * dot(direction, splat(shown.axis)));
      Floats falloff =
          clamp_min(one - square(distance_sq * square(splat(shown.inverse_range))), zero) * square(spot) / distance_sq;
      if (shown.mask_channel >= 0 && in.shadow_mask[0] != nullptr)
        falloff *= load(in.shadow_mask[shown.mask_channel] + i);
      color = color + multiply(splat(shown.intensity), surface.reflect_light(diffuse, roughness, direction)) * falloff;
    }
    const Floats3 transmittance = dielectric * (transmission * (one - coat));
    const std::array values = {color.x, color.y, color.z, transmittance.x, transmittance.y, transmittance.z, roughness};
    for (int k = 0; k < 7; ++k) store(values[k], out[k] + i);
  }
  return {{out[0], out[1], out[2]}, {out[3], out[4], out[5]}, out[6]};
}

}  // namespace
}  // namespace texkiln::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texkiln {

HWY_EXPORT(shade_pbr_lanes);

PbrResult shade_pbr(ShadingBatch& batch, const PbrInputs& inputs, const Camera& camera,
                    std::span<const ShownLight> lights) {
  return TEXKILN_KERNEL(shade_pbr_lanes, batch.scene_cache.simd)(batch, inputs, camera, lights);
}

}  // namespace texkiln
#endif
