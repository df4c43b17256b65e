// Loads the surface attributes from the driver's interpolation. Requires surface.glsl.
#define DECLARE(slot, type, name) INTERPOLATION in type tk_varying_##name;
ATTRIBUTES(DECLARE)

void tk_load_surface() {
#define LOAD(slot, type, name) tk_##name = tk_varying_##name;
  ATTRIBUTES(LOAD)
}

vec4 tk_sample_texture(sampler2D image, int set, mat3x2 transform) {
  return texture(image, transform * vec3(SELECT_UV_SET(tk_uv, set), 1.0));
}
