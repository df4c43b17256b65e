// Outputs one sample's contribution to a texel's sums. Requires encode.glsl.
layout(location = 0) out vec4 tk_sum;
#if CHANNELS == 4
layout(location = 1) out vec4 tk_premultiplied_sum;
#endif

// The alpha of the last output is the sample count.
void main() {
  vec4 value = tk_shade();
#if CHANNELS == 4
  tk_sum = value;
  tk_premultiplied_sum = vec4(value.rgb * value.a, 1.0);
#else
  tk_sum = vec4(KIND == DIRECTION ? tk_safe_normalize(value.rgb) : value.rgb, 1.0);
#endif
}
