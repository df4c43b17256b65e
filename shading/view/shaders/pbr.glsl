// glTF's metallic-roughness model under baked and punctual light: the twin of src/pbr_shading.cpp, for OpenGL 3.3 and
// WebGL 2. make_pbr_glsl() adds the constants before it, and tk_add_scene_lights() after it.
struct tk_Surface {
  vec3 position, view;  // `view` points to the eye.
  vec3 vertex_normal, normal;  // Of the side that is seen.
  vec3 base_color;
  float metallic, roughness, transmission;
  vec4 shadow_mask;
};

struct tk_Reflectance {
  vec3 diffuse, f0, energy_gain;
};

vec3 tk_add_scene_lights(tk_Surface surface, tk_Reflectance reflectance);

// Specular antialiasing: the normal's greatest change over a pixel, along the camera's `axes`, adds to the roughness.
float tk_widen_roughness(float roughness, vec3 vertex_normal, mat3 axes) {
  vec3 steps = max(abs(dFdx(vertex_normal) * axes), abs(dFdy(vertex_normal) * axes));
  return min(max(roughness, TK_MIN_ROUGHNESS) + max(steps.x, max(steps.y, steps.z)), 1.0);
}

// Returns the reflected radiance of light from `direction` whose irradiance at normal incidence is pi.
vec3 tk_reflect_light(tk_Surface surface, tk_Reflectance reflectance, float roughness, vec3 direction) {
  vec3 half_way = normalize(direction + surface.view);
  float nl = clamp(dot(surface.normal, direction), 0.0, 1.0), nv = clamp(dot(surface.normal, surface.view), 0.0, 1.0);
  float grazing = 1.0 - clamp(dot(surface.view, half_way), 0.0, 1.0);
  float fresnel = grazing * grazing * grazing * grazing * grazing, alpha_sq = roughness * roughness * roughness * roughness;
  vec3 tangential = cross(surface.normal, half_way);
  float sine_sq = min(dot(tangential, tangential), 1.0), spread = sine_sq + alpha_sq * (1.0 - sine_sq);
  float masking = nl * sqrt(mix(nv * nv, 1.0, alpha_sq)) + nv * sqrt(mix(nl * nl, 1.0, alpha_sq));
  float lobe = 0.5 * alpha_sq / (spread * spread * max(masking, 1e-6));
  return nl * (mix(reflectance.f0, vec3(1.0), fresnel) * reflectance.energy_gain * lobe +
               reflectance.diffuse * (1.0 - mix(TK_DIELECTRIC_F0, 1.0, fresnel)));
}

// `source` has the position and 1, or the direction to a sun and 0. `cone` has the scale and offset of a spot's falloff.
vec3 tk_add_light(tk_Surface surface, tk_Reflectance reflectance, vec4 source, vec3 axis, vec2 cone, float inverse_range,
                  vec3 intensity, int mask_channel) {
  vec3 offset = source.xyz - surface.position * source.w;
  float distance_sq = max(dot(offset, offset), 1e-20), reach = distance_sq * inverse_range * inverse_range;
  vec3 direction = offset * inversesqrt(distance_sq);
  float spot = clamp(cone.y - cone.x * dot(direction, axis), 0.0, 1.0);
  float falloff = max(1.0 - reach * reach, 0.0) * spot * spot / distance_sq;
  if (mask_channel >= 0) falloff *= surface.shadow_mask[mask_channel & 3];
  return intensity * falloff * tk_reflect_light(surface, reflectance, surface.roughness, direction);
}

vec3 tk_evaluate_probe(vec3 terms[9], vec3 n) {
  return max(terms[0] + terms[1] * n.y + terms[2] * n.z + terms[3] * n.x + terms[4] * (n.x * n.y) + terms[5] * (n.y * n.z) +
             terms[6] * (3.0 * n.z * n.z - 1.0) + terms[7] * (n.x * n.z) + terms[8] * (n.x * n.x - n.y * n.y), 0.0);
}

// `light` is irradiance / pi, `radiance` comes from the mirror direction, and `direction` is that of light-direction.
// `transmittance` receives the fraction of the background that a transmissive surface passes.
vec3 tk_shade_pbr(tk_Surface surface, vec3 light, vec3 radiance, vec3 direction, out vec3 transmittance) {
  float r = surface.roughness, x = 1.0 - clamp(dot(surface.normal, surface.view), 0.0, 1.0);
  x *= x;
  vec4 r_powers = vec4(1.0, r, r * r, r * r * r), x_powers = vec4(1.0, x, x * x, x * x * x);
  float albedo = min(dot(x_powers, TK_ALBEDO_FIT * r_powers), 1.0);
  float bias = clamp(dot(x_powers, TK_BIAS_FIT * r_powers), 0.0, albedo);
  vec4 f0 = vec4(surface.base_color, TK_DIELECTRIC_F0);
  vec4 specular = (f0 * (albedo - bias) + bias) / (1.0 - (1.0 - albedo) * mix(f0, vec4(1.0), 1.0 / 21.0));
  vec3 dielectric = surface.base_color * (1.0 - surface.metallic), mixed_f0 = mix(f0.aaa, f0.rgb, surface.metallic);
  tk_Reflectance reflectance =
      tk_Reflectance(dielectric * (1.0 - surface.transmission), mixed_f0, 1.0 + mixed_f0 * (1.0 / albedo - 1.0));
  transmittance = dielectric * surface.transmission * (1.0 - specular.a);

  float fraction = min(length(direction), 1.0);
  direction -= surface.vertex_normal * (2.0 * min(dot(direction, surface.vertex_normal), 0.0));
  float cosine = max(dot(direction, surface.vertex_normal), TK_MIN_DIRECTION_COSINE);
  float relief = 1.0 - fraction + fraction * max(1.0 + dot(direction, surface.normal - surface.vertex_normal) / cosine, 0.0);
  vec3 color = reflectance.diffuse * light * (relief * (1.0 - specular.a)) +
               mix(specular.aaa, specular.rgb, surface.metallic) * radiance * (1.0 - fraction);
  if (fraction > 0.0) {
    tk_Reflectance highlight = tk_Reflectance(vec3(0.0), reflectance.f0, reflectance.energy_gain);
    color += light * (fraction * fraction / cosine) *
             tk_reflect_light(surface, highlight, mix(1.0, r, sqrt(fraction)), normalize(direction));
  }
  return color + tk_add_scene_lights(surface, reflectance);
}

// `curve` is a ToneMap.
vec3 tk_apply_tone_map(vec3 color, int curve) {
  vec3 x = clamp(color, 0.0, exp2(30.0));
  return curve == 0 ? color : curve == 1 ? x / (1.0 + x) : min(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 1.0);
}
