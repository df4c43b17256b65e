// Maps UVs to clip space, with v = 0 in the framebuffer's row 0. Requires attributes.vert.
layout(location = 0) in vec2 tk_atlas_uv;

uniform ivec2 tk_first_uv_tile;  // The UV tile that maps to the image.
uniform int tk_tile_columns;         // Nonzero if instances enumerate a rectangle of UV tiles in row-major order.
uniform vec2 tk_sample_shift;   // From a texel's centre to the sample, in UV.
#ifdef HAS_GEOMETRY_SHADER
out vec2 tk_viewport_uv;
#else
vec2 tk_viewport_uv;
#endif
invariant gl_Position;

void main() {
  tk_pass_attributes();
  ivec2 uv_tile = tk_first_uv_tile;
#ifdef INSTANCED
  uv_tile += ivec2(gl_InstanceID % max(tk_tile_columns, 1), gl_InstanceID / max(tk_tile_columns, 1));
#endif
  tk_viewport_uv = tk_atlas_uv - vec2(uv_tile) - tk_sample_shift;
#ifdef INSTANCED
  // The unwrapped instance is drawn later, so it is made degenerate here.
  if (tk_tile_columns != 0 && uv_tile == ivec2(0)) tk_viewport_uv = vec2(0.0);
#endif
  gl_Position = vec4(tk_viewport_uv * 2.0 - 1.0, 0.0, 1.0);
}
