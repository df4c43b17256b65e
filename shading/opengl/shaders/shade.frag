// Shades one fragment of an atlas. Requires tk_load_surface() and tk_evaluate().
#ifdef PRIMITIVE_ID_TEST
uniform usampler2D tk_primitive_ids;  // The triangle-id map, as floats.
#endif

vec4 tk_shade() {
  tk_load_surface();
  // Evaluates before any discard, so that derivatives in the quad stay defined.
  vec4 value = tk_evaluate();
#ifdef PER_QUAD_PIXEL
  if (tk_get_shaded_texel() != ivec2(gl_FragCoord.xy)) discard;
#endif
#ifdef PRIMITIVE_ID_TEST
  // Where the covering primitive discards, no other triangle replaces it.
  float covering_id = uintBitsToFloat(texelFetch(tk_primitive_ids, ivec2(gl_FragCoord.xy), 0).r);
  if (covering_id != float(tk_first_triangle + gl_PrimitiveID + 1)) discard;
#endif
  return value;
}
