// Outputs the result of sample.frag, for accumulation by additive blending.
uniform sampler2D tk_sums, tk_premultiplied_sums;
layout(location = 0) out vec4 tk_sum;
layout(location = 1) out vec4 tk_premultiplied_sum;

void main() {
  tk_sum = texelFetch(tk_sums, ivec2(gl_FragCoord.xy), 0);
#if CHANNELS == 4
  tk_premultiplied_sum = texelFetch(tk_premultiplied_sums, ivec2(gl_FragCoord.xy), 0);
#endif
}
