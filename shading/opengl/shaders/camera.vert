// Requires attributes.vert.
uniform mat4 tk_clip_from_world;  // With y pointing down, and depth reversed.
uniform vec2 tk_sample_shift;     // From a pixel's centre to the sample, in clip space.
uniform vec3 tk_eye, tk_forward;
uniform vec3 tk_fog_ramp;  // Start distance, slope and minimum value.
out float tk_fog;
invariant gl_Position;

void main() {
  tk_pass_attributes();
  tk_fog = clamp((dot(tk_in_position - tk_eye, tk_forward) - tk_fog_ramp.x) * tk_fog_ramp.y, tk_fog_ramp.z, 1.0);
  gl_Position = tk_clip_from_world * vec4(tk_in_position, 1.0);
  gl_Position.xy -= tk_sample_shift * gl_Position.w;
}
