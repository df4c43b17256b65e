// Fixed-point geometry with 256 subpixels per texel.
const int tk_texel_size = 256, tk_half_texel = 128;

// Returns a.x * b.y - a.y * b.x, with the exact sign while the products are below 2^50. GLSL 3.30 has no 64-bit type,
// so a float estimate tests whether the result fits 32 bits, and wrapping integer arithmetic then computes it.
float tk_compute_cross(ivec2 a, ivec2 b) {
  vec2 products = vec2(a) * vec2(b.yx);
  uvec2 low = uvec2(a) * uvec2(b.yx);
  float estimate = products.x - products.y;
  bool fits = abs(estimate) < exp2(30.0) && abs(products.x) < exp2(50.0);
  return fits ? float(int(low.x - low.y)) : estimate;
}
