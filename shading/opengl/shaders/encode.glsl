// Encodes a map's value as the stored bits. Requires CHANNELS, KIND and DEPTH, and the macros for their values.
// FINITE asserts that no value is NaN or infinite.
vec3 tk_safe_normalize(vec3 v) { return v * inversesqrt(max(dot(v, v), exp2(-126.0))); }

// These test the bits, since a driver may assume that NaN and infinity do not occur.
ivec4 tk_get_magnitude_bits(vec4 value) { return floatBitsToInt(value) & 0x7FFFFFFF; }
bvec4 tk_is_nan(vec4 value) { return greaterThan(tk_get_magnitude_bits(value), ivec4(0x7F800000)); }
bvec4 tk_is_infinite(vec4 value) { return equal(tk_get_magnitude_bits(value), ivec4(0x7F800000)); }

// Rounds half to even.
uint tk_float_to_half(float value) {
  float magnitude = min(abs(value), 65504.0);
  // The exponent field, minus the 1 that the leading bit of a normalized number carries into it.
  int exponent = max((floatBitsToInt(magnitude) >> 23) - 113, 0);
  int mantissa = int(roundEven(magnitude * intBitsToFloat((151 - exponent) << 23)));
  return uint((exponent << 10) + mantissa + (value < 0.0 ? 0x8000 : 0));
}

uvec4 tk_encode_value(vec4 value) {
#if KIND == DIRECTION
  value.xyz = tk_safe_normalize(value.xyz);
#if DEPTH == UINT8 && defined(FINITE)
  // Fuses the steps below. The bias of 2^-16 encodes tiny components as 0, and shifts others by 1/500 of a step.
  return uvec4(ivec3(value.xyz * 127.5 + (128.0 + 127.5 * exp2(-16.0))), 255);
#endif
  value.xyz = mix(value.xyz, vec3(0.0), lessThan(abs(value.xyz), vec3(exp2(-16.0))));
  value.xyz = value.xyz * 0.5 + 0.5;
#endif
#if CHANNELS == 3
  value.a = 1.0;
#endif
#ifndef FINITE
  value = mix(value, vec4(0.0), tk_is_nan(value));
#endif

#if DEPTH == FLOAT
  float max_float = intBitsToFloat(0x7F7FFFFF);
  return floatBitsToUint(mix(clamp(value, -max_float, max_float), vec4(0.0), equal(value, vec4(0.0))));
#elif DEPTH == HALF
  return uvec4(tk_float_to_half(value.r), tk_float_to_half(value.g), tk_float_to_half(value.b),
               tk_float_to_half(value.a));
#elif KIND == ID
  return uvec4(value);
#else
  value = clamp(value, 0.0, 1.0);
#if KIND == COLOR
  vec3 power_segment = 1.055 * pow(value.rgb, vec3(1.0 / 2.4)) - 0.055;
  value.rgb = mix(min(power_segment, 1.0), 12.92 * value.rgb, lessThanEqual(value.rgb, vec3(0.0031308)));
#endif
  return uvec4(ivec4(value * (DEPTH == UINT8 ? 255.0 : 65535.0) + 0.5));
#endif
}
