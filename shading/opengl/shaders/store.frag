// Stores the result of tk_shade(). Requires encode.glsl.
layout(location = 0) out uvec4 tk_encoded;
#ifdef WRITE_STATUS
layout(location = 1) out uvec4 tk_status;  // 1 for covered, plus 2 for NaN and 4 for infinity.
#endif

void main() {
  vec4 value = tk_shade();
  tk_encoded = tk_encode_value(value);
#ifdef PACKED
  tk_encoded.r |= tk_encoded.g << 8 | tk_encoded.b << 16 | tk_encoded.a << 24;
#endif
#ifdef WRITE_STATUS
  tk_status = uvec4(1 + (any(tk_is_nan(value)) ? 2 : 0) + (any(tk_is_infinite(value)) ? 4 : 0));
#endif
}
