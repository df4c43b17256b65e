// Inputs that have a value at each triangle corner. Requires surface.glsl.
uniform usampler2D tk_corners;  // Row-major; by input, then by triangle, then by corner.
uniform int tk_triangle_count;

uvec4 tk_load_corner(int array_index, int corner) {
  int index = 3 * (array_index * tk_triangle_count + tk_first_triangle + gl_PrimitiveID) + corner;
  int width = textureSize(tk_corners, 0).x;
  return texelFetch(tk_corners, ivec2(index % width, index / width), 0);
}

vec4 tk_interpolate_corners(int array_index) {
  vec4 first = uintBitsToFloat(tk_load_corner(array_index, 0));
  return first + (tk_barycentrics.x * (uintBitsToFloat(tk_load_corner(array_index, 1)) - first) +
                  tk_barycentrics.y * (uintBitsToFloat(tk_load_corner(array_index, 2)) - first));
}
