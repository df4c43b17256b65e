// The shading models of a view. Requires material.glsl, encode.glsl, pbr.glsl, and baked.glsl for each nonzero X_TILES.
uniform vec3 tk_eye, tk_forward, tk_fog_color;
uniform bool tk_orthographic;
uniform float tk_gain, tk_alpha_cutoff, tk_baked_green_sign;
uniform vec4 tk_diffuse;
uniform vec3 tk_probe[9];
uniform mat3 tk_camera_axes;
in float tk_fog;

const vec4 tk_unbound_texel = vec4(0.0, 0.0, 0.0, 1.0);

#if ALBEDO_TILES == 0
vec4 tk_albedo_read_texel() { return DUAL == 1 ? tk_unbound_texel : tk_get_base_color(); }
#endif

#if LIGHT_TILES == 0
vec4 tk_light_read_texel() { return DUAL == 1 ? tk_unbound_texel : vec4(tk_vertex_light, 1.0); }
#endif

#if DIRECTION_TILES == 0
vec4 tk_direction_read_texel() { return vec4(0.5); }
#endif

#if MASK_TILES == 0
vec4 tk_mask_read_texel() { return vec4(1.0); }
#endif

#if NORMAL_MAP_TILES > 0
vec3 tk_get_shading_normal() {
  return tk_get_tangent_frame(tk_normal_map_set) *
         ((tk_normal_map_read_texel().xyz * 2.0 - 1.0) * vec3(1.0, tk_baked_green_sign, 1.0));
}
#else
vec3 tk_get_shading_normal() {
  return tk_normal_lookup.set < 0 ? tk_normal : tk_get_tangent_frame(tk_normal_lookup.set) * tk_sample_normal_map();
}
#endif

#if PBR
vec3 tk_shade_lit_surface(vec3 base_color, vec3 view) {
  float side = gl_FrontFacing ? 1.0 : -1.0;
  vec3 normal = tk_safe_normalize(tk_get_shading_normal()) * side, transmittance;
  vec3 vertex_normal = tk_safe_normalize(tk_normal) * side;
  tk_Surface surface = tk_Surface(tk_position, view, vertex_normal, normal, base_color, tk_get_metallic(),
                                  tk_widen_roughness(tk_get_roughness(), vertex_normal, tk_camera_axes), 0.0,
                                  tk_mask_read_texel());
  vec3 light = BAKED_LIGHT == 1 ? tk_light_read_texel().rgb : tk_evaluate_probe(tk_probe, normal) * tk_get_occlusion();
  vec3 radiance = BAKED_LIGHT == 1 ? light : tk_evaluate_probe(tk_probe, reflect(-view, normal)) * tk_get_occlusion();
  return tk_shade_pbr(surface, light, radiance, tk_direction_read_texel().xyz * 2.0 - 1.0, transmittance);
}
#endif

vec4 tk_shade_linear() {
  vec3 color = tk_albedo_read_texel().rgb;
  vec3 view = tk_orthographic ? -tk_forward : tk_safe_normalize(tk_eye - tk_position);
#if PBR
  color = tk_shade_lit_surface(color, view);
#else
  if (HEADLIGHT == 1) {
    float cosine = dot(tk_safe_normalize(tk_get_shading_normal()), view);
    color *= mix(0.1, 1.0, cosine * cosine);
  }
  if (BAKED_LIGHT == 1) color *= tk_light_read_texel().rgb;
#endif
  if (EMISSION == 1) color += tk_get_emissive();
  return vec4(tk_apply_tone_map(color * tk_gain, TONE_MAP), 1.0);
}

vec4 tk_shade_dual_texture() {
  vec4 color = tk_albedo_read_texel() * tk_light_read_texel() * vec4(2.0 * tk_diffuse.a * tk_diffuse.rgb, tk_diffuse.a);
  if (VERTEX_COLOR == 1) color *= tk_vertex_color;
  return vec4(mix(color.rgb, tk_fog_color * color.a, tk_fog), color.a);
}

vec4 tk_evaluate();

vec4 tk_shade() {
  tk_load_surface();
  // Evaluates before any discard, so that derivatives in the quad stay defined.
  vec4 value = tk_evaluate();
#if ALPHA_TEST
  if (tk_get_base_color().a < tk_alpha_cutoff) discard;
#endif
  return value;
}
