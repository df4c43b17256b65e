// Averages the output of sample.frag. A texel with no sample keeps its value.
uniform sampler2D tk_sums, tk_premultiplied_sums;
uniform usampler2D tk_primitive_ids;  // See shade.frag.

vec4 tk_shade() {
  vec4 sum = texelFetch(tk_sums, ivec2(gl_FragCoord.xy), 0);
  vec4 counted_sum = CHANNELS == 4 ? texelFetch(tk_premultiplied_sums, ivec2(gl_FragCoord.xy), 0) : sum;
  if (counted_sum.a == 0.0) discard;
#ifdef PRIMITIVE_ID_TEST
  if (texelFetch(tk_primitive_ids, ivec2(gl_FragCoord.xy), 0).r == 0u) discard;
#endif
  vec4 mean = sum / counted_sum.a;
  if (KIND == COLOR && CHANNELS == 4 && sum.a > 0.0) mean.rgb = counted_sum.rgb / sum.a;
  return mean;
}
