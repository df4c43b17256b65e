// Averages the output of sample.frag; missed samples take the background. Empty pixels keep their value.
uniform sampler2D tk_sums, tk_premultiplied_sums;
uniform vec4 tk_background;
uniform float tk_sample_count;  // 0 to average only the hits.

vec4 tk_shade() {
  vec4 sum = texelFetch(tk_sums, ivec2(gl_FragCoord.xy), 0);
  vec4 premultiplied = texelFetch(tk_premultiplied_sums, ivec2(gl_FragCoord.xy), 0);
  if (premultiplied.a == 0.0) discard;
  float misses = max(tk_sample_count - premultiplied.a, 0.0);
  sum += misses * tk_background;
  if (KIND != COLOR || CHANNELS != 4 || sum.a <= 0.0) return sum / (premultiplied.a + misses);
  return vec4((premultiplied.rgb + misses * tk_background.a * tk_background.rgb) / sum.a,
              sum.a / (premultiplied.a + misses));
}
