// Conservative rasterization: passes the snapped triangle to each fragment, and emits a rectangle that contains the
// centre of every texel that the triangle overlaps. Requires subpixels.glsl.
layout(triangles) in;
layout(triangle_strip, max_vertices = 4) out;

uniform vec2 tk_subpixel_count;  // The image size in subpixels.
uniform bool tk_expand;      // If false, the triangle is emitted unchanged.
uniform usampler2D tk_block_flags;  // From blocks.frag.

in vec2 tk_viewport_uv[];
flat out ivec4 tk_vertices_ab;
flat out ivec2 tk_vertex_c;
#define DECLARE(slot, type, name) INTERPOLATION in type tk_varying_##name[]; flat out type tk_##name##_a, tk_##name##_ab, tk_##name##_ac;
ATTRIBUTES(DECLARE)

ivec2 tk_a, tk_b, tk_c;

void tk_emit_vertex(vec2 point) {
  tk_vertices_ab = ivec4(tk_a, tk_b);
  tk_vertex_c = tk_c;
#define PASS(slot, type, name) tk_##name##_a = tk_varying_##name[0]; tk_##name##_ab = tk_varying_##name[1] - tk_varying_##name[0]; tk_##name##_ac = tk_varying_##name[2] - tk_varying_##name[0];
  ATTRIBUTES(PASS)
  gl_PrimitiveID = gl_PrimitiveIDIn;
  gl_Position = vec4(point / tk_subpixel_count * 2.0 - 1.0, 0.0, 1.0);
  EmitVertex();
}

// Culls triangles in a chart's interior, which are the majority. Large triangles skip the search.
bool tk_may_overlap_empty_texel() {
  ivec2 first = max(min(min(tk_a, tk_b), tk_c), 0) / (BLOCK_SIZE * tk_texel_size);
  ivec2 last =
      min(max(max(max(tk_a, tk_b), tk_c), 0) / (BLOCK_SIZE * tk_texel_size), textureSize(tk_block_flags, 0) - 1);
  bool may_overlap = any(greaterThan(last - first, ivec2(15)));
  for (ivec2 block = first; !may_overlap && block.y <= last.y;
       block = block.x < last.x ? block + ivec2(1, 0) : ivec2(first.x, block.y + 1)) {
    may_overlap = texelFetch(tk_block_flags, ivec2(min(block.x, last.x), block.y), 0).r >= 2u;
  }
  return may_overlap;
}

void main() {
  tk_a = ivec2(roundEven(tk_viewport_uv[0] * tk_subpixel_count));
  tk_b = ivec2(roundEven(tk_viewport_uv[1] * tk_subpixel_count));
  tk_c = ivec2(roundEven(tk_viewport_uv[2] * tk_subpixel_count));
  if (tk_compute_cross(tk_b - tk_a, tk_c - tk_a) == 0.0) return;
#ifndef INNER
  if (!tk_may_overlap_empty_texel()) return;
#endif

  // The bounding rectangle aligned with the longest edge.
  vec2 ab = vec2(tk_b - tk_a), bc = vec2(tk_c - tk_b), ca = vec2(tk_a - tk_c);
  vec2 longest = dot(ab, ab) > dot(bc, bc) ? ab : bc;
  if (dot(ca, ca) > dot(longest, longest)) longest = ca;
  vec2 axis = normalize(longest);
  mat2 frame = mat2(axis, vec2(-axis.y, axis.x));
  vec2 to_b = ab * frame, to_c = -ca * frame;
  // Half a texel's diagonal, plus a margin for rounding here and in the driver.
  float padding = 0.75 * float(tk_texel_size) + length(longest) * exp2(-18.0);
  vec2 low = min(min(to_b, to_c), 0.0) - padding, high = max(max(to_b, to_c), 0.0) + padding;

  tk_emit_vertex(vec2(tk_a) + (tk_expand ? frame * low : vec2(0.0)));
  tk_emit_vertex(tk_expand ? vec2(tk_a) + frame * vec2(high.x, low.y) : vec2(tk_b));
  tk_emit_vertex(tk_expand ? vec2(tk_a) + frame * vec2(low.x, high.y) : vec2(tk_c));
  if (tk_expand) tk_emit_vertex(vec2(tk_a) + frame * high);
}
