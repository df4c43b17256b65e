// Computes one mip level in linear space with an area-weighted box filter.
uniform sampler2D source_level;
uniform bool srgb;
uniform ivec2 size;  // Equal to the source level's size, or half of it.
layout(location = 0) out vec4 quantized;
layout(location = 1) out vec4 unquantized;

vec4 fetch_linear(ivec2 coord) {
  vec4 texel = texelFetch(source_level, coord, 0);
  if (!srgb) return texel;
  vec3 power_segment = pow((texel.rgb + 0.055) / 1.055, vec3(2.4));
  return vec4(mix(power_segment, texel.rgb / 12.92, lessThanEqual(texel.rgb, vec3(0.04045))), texel.a);
}

void main() {
  // In units where a destination texel measures `source_size` and a source texel `size`.
  ivec2 source_size = textureSize(source_level, 0);
  ivec2 start = ivec2(gl_FragCoord.xy) * source_size, end = start + source_size;
  ivec2 first = ivec2(gl_FragCoord.xy) * (size == source_size ? 1 : 2);
  vec4 mean = vec4(0.0);
  for (int y = first.y; y * size.y < end.y; ++y) {
    for (int x = first.x; x * size.x < end.x; ++x) {
      ivec2 coord = ivec2(x, y);
      vec2 weight = vec2(min((coord + 1) * size, end) - max(coord * size, start)) / vec2(source_size);
      mean += fetch_linear(coord) * (weight.x * weight.y);
    }
  }
  quantized = unquantized = mean;
}
