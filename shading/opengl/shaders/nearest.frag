// Loads the surface attributes at the triangle's closest point to the texel centre. Discards texels that it does not
// overlap, or with INNER does not contain. Requires surface.glsl and subpixels.glsl; its inputs are from outline.geom.
flat in ivec4 tk_vertices_ab;
flat in ivec2 tk_vertex_c;
#define DECLARE(slot, type, name) flat in type tk_##name##_a, tk_##name##_ab, tk_##name##_ac;
ATTRIBUTES(DECLARE)

// The derivatives of each UV set per texel in x and y.
mat2 tk_uv_gradients0 = mat2(0.0), tk_uv_gradients1 = mat2(0.0);
mat2 tk_uv_gradients2 = mat2(0.0), tk_uv_gradients3 = mat2(0.0);

// A user's shader takes finite differences within a quad. PER_QUAD_PIXEL therefore runs one pass per quad offset: all
// four fragments lie on the plane through that texel's closest point, and only that texel is stored.
#ifdef PER_QUAD_PIXEL
uniform ivec2 tk_quad_offset;
ivec2 tk_get_shaded_texel() { return (ivec2(gl_FragCoord.xy) & ~1) + tk_quad_offset; }
#else
ivec2 tk_get_shaded_texel() { return ivec2(gl_FragCoord.xy); }
#endif

struct tk_EdgeTest {
  bool passes;     // The texel overlaps, or with INNER lies within, the edge's inner half-plane.
  float value;    // The edge function at the texel centre.
  vec2 gradient;      // Of the edge function, per texel.
  float t;     // Parameter of the closest point on the edge, in [0, 1].
  float distance_sq;       // To that point; 1e30 if the centre is in the inner half-plane.
};

// `from` and `to` are relative to the texel centre.
tk_EdgeTest tk_test_edge(ivec2 from, ivec2 to, int winding) {
  tk_EdgeTest test;
  ivec2 edge = (to - from) * winding, inward = ivec2(-edge.y, edge.x);
#ifdef INNER
  test.passes = tk_compute_cross(edge, -sign(inward) * tk_half_texel - from) >= 0.0;
#else
  test.passes = tk_compute_cross(edge, sign(inward) * tk_half_texel - from) > 0.0;
#endif
  test.value = tk_compute_cross(edge, -from);
  test.gradient = vec2(inward) * float(tk_texel_size);
  vec2 direction = vec2(to - from);
  float length_sq = dot(direction, direction), t = -dot(vec2(from), direction) / length_sq;
  vec2 endpoint = vec2(t <= 0.0 ? from : to);
  test.t = clamp(t, 0.0, 1.0);
  test.distance_sq = t > 0.0 && t < 1.0 ? test.value / length_sq * test.value : dot(endpoint, endpoint);
  if (test.value >= 0.0) test.distance_sq = 1e30;
  return test;
}

void tk_load_surface() {
  ivec2 centre = tk_get_shaded_texel() * tk_texel_size + tk_half_texel;
  ivec2 a = tk_vertices_ab.xy - centre, b = tk_vertices_ab.zw - centre, c = tk_vertex_c - centre;
  float area = tk_compute_cross(b - a, c - a);
  int winding = area < 0.0 ? -1 : 1;
  tk_EdgeTest ab = tk_test_edge(a, b, winding), bc = tk_test_edge(b, c, winding), ca = tk_test_edge(c, a, winding);
  bool in_aabb = all(lessThan(min(min(a, b), c), ivec2(tk_half_texel))) &&
                all(greaterThan(max(max(a, b), c), ivec2(-tk_half_texel)));
  if (!(in_aabb && ab.passes && bc.passes && ca.passes)) discard;

  vec2 weights = vec2(ca.value, ab.value) / abs(area);
  float min_distance_sq = min(min(ab.distance_sq, bc.distance_sq), ca.distance_sq);
  if (min_distance_sq < 1e30) {
    weights = ab.distance_sq == min_distance_sq   ? vec2(ab.t, 0.0)
              : bc.distance_sq == min_distance_sq ? vec2(1.0 - bc.t, bc.t)
                                : vec2(0.0, 1.0 - ca.t);
  }
  mat2 weight_gradients = transpose(mat2(ca.gradient, ab.gradient)) / abs(area);
#ifdef PER_QUAD_PIXEL
  weights += weight_gradients * vec2(ivec2(gl_FragCoord.xy) - tk_get_shaded_texel());
#endif
#define LOAD(slot, type, name) tk_##name = tk_##name##_a + (weights.x * tk_##name##_ab + weights.y * tk_##name##_ac);
  ATTRIBUTES(LOAD)
#define LOAD_GRADIENTS(set) tk_uv_gradients##set = mat2(tk_uv##set##_ab, tk_uv##set##_ac) * weight_gradients;
  UV_SETS(LOAD_GRADIENTS)
}

// Neighbouring fragments have other closest points, so implicit derivatives would be wrong.
vec4 tk_sample_texture(sampler2D image, int set, mat3x2 transform) {
  mat2 gradients = mat2(transform) * SELECT_UV_SET(tk_uv_gradients, set);
  return textureGrad(image, transform * vec3(SELECT_UV_SET(tk_uv, set), 1.0), gradients[0], gradients[1]);
}
