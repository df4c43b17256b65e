// Helpers for the map expressions in map_shaders.cpp. Requires material.glsl. BAKED_SET is the UV set being baked.
uniform vec3 tk_position_origin, tk_position_scale;
uniform float tk_green_sign;

vec3 tk_get_baked_normal() {
  vec3 value = tk_sample_normal_map();
  if (tk_normal_lookup.set >= 0 && tk_normal_lookup.set != BAKED_SET) {
    // The inverse scaled by the absolute determinant, which stays finite for a singular frame.
    mat3 baked_frame = tk_get_tangent_frame(BAKED_SET);
    mat3 cofactors = mat3(cross(baked_frame[1], baked_frame[2]), cross(baked_frame[2], baked_frame[0]),
                          cross(baked_frame[0], baked_frame[1]));
    value = tk_get_tangent_frame(tk_normal_lookup.set) * value * cofactors *
            (determinant(baked_frame) < 0.0 ? -1.0 : 1.0);
  }
  return value * vec3(1.0, tk_green_sign, 1.0);
}
