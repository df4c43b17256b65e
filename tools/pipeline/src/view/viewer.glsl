// Both stages of the viewer. viewer.js defines the stage, PBR and the maps, and inserts pbr.glsl and read_SLOT().
#ifdef VERTEX
uniform vec3 eye;
uniform mat3 axes;
uniform vec4 projection;  // The scales of x and y, and the scale and offset of depth.

void main() {
  pass_attributes();
  vec3 p = (in_position.xyz - eye) * axes;
  gl_Position = vec4(p.xy * projection.xy, p.z * projection.z + projection.w, p.z);
}
#else
uniform vec3 eye, emissive_factor, probe[9];
uniform mat3 axes;
uniform vec4 color_factor, factors;
uniform vec2 normal_scale;
uniform float cutoff, gain;
uniform int map, tone_map;
uniform bool writes_transmittance;
out vec4 result;

vec3 to_srgb(vec3 linear) {
  vec3 x = clamp(linear, 0.0, 1.0);
  return mix(12.92 * x, 1.055 * pow(x, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, x));
}

void main() {
  vec4 base = read_basecolor(vec4(1.0)) * color_factor * color;
  base.a *= read_opacity(vec4(1.0)).x;
  float side = gl_FrontFacing ? 1.0 : -1.0;
  vec3 mapped = (read_normal(vec4(0.5, 0.5, 1.0, 1.0)).xyz * 2.0 - 1.0) * vec3(normal_scale, 1.0);
  vec3 bitangent = cross(normal.xyz, tangent.xyz) * (tangent.w < 0.0 ? -1.0 : 1.0);
  vec3 n = normalize(mat3(tangent.xyz, bitangent, normal.xyz) * mapped) * side;
  vec3 vertex_normal = normalize(normal.xyz) * side;
  float roughness = read_roughness(vec4(1.0)).x * factors.y;
  tk_Surface surface = tk_Surface(position.xyz, normalize(eye - position.xyz), vertex_normal, n, base.rgb,
                                  read_metallic(vec4(1.0)).x * factors.x, tk_widen_roughness(roughness, vertex_normal, axes),
                                  read_transmission(vec4(1.0)).x * factors.w, read_mask(vec4(1.0)));
  float occlusion = mix(1.0, read_occlusion(vec4(1.0)).x, factors.z);
  vec3 irradiance = BAKED ? read_light(light).rgb : PBR ? tk_evaluate_probe(probe, n) * occlusion : vec3(1.0);
  vec3 direction = read_direction(vec4(0.5)).xyz, emission = read_emissive(vec4(1.0)).rgb * emissive_factor;
  if (base.a < cutoff) discard;

  vec3 value = base.rgb * irradiance, transmittance = vec3(0.0);
  if (PBR) {
    vec3 radiance = BAKED ? irradiance : tk_evaluate_probe(probe, reflect(-surface.view, n)) * occlusion;
    value = tk_shade_pbr(surface, irradiance, radiance, direction * 2.0 - 1.0, transmittance);
  }
  value = map == MAP_light ? irradiance : map == MAP_emissive ? emission : value + emission;
  value = to_srgb(tk_apply_tone_map(value * gain, tone_map));
  if (map == MAP_basecolor) value = to_srgb(base.rgb);
  if (map == MAP_normal) value = n * 0.5 + 0.5;
  if (map == MAP_metallic) value = vec3(surface.metallic);
  if (map == MAP_roughness) value = vec3(roughness);
  if (map == MAP_occlusion) value = vec3(occlusion);
  if (map == MAP_direction) value = direction;
  if (map == MAP_mask) value = surface.shadow_mask.rgb * mix(0.5, 1.0, surface.shadow_mask.a);
  float alpha = USES_ALPHA && map == MAP_shaded ? min(base.a, 1.0) : 1.0;
  result = vec4(writes_transmittance ? mix(vec3(1.0), to_srgb(transmittance), alpha) : value * alpha, 1.0);
}
#endif
