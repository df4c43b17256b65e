// Samples the nearest tile of a baked texture. Included once per texture, with SLOT_NAME(word) and TILES defined.
uniform sampler2DArray SLOT_NAME(layers);
uniform int SLOT_NAME(set);
uniform mat2 SLOT_NAME(scale);
uniform vec2 SLOT_NAME(offsets)[TILES];

vec4 SLOT_NAME(read_texel)() {
  vec2 scaled_uv = SLOT_NAME(scale) * SELECT_UV_SET(tk_uv, SLOT_NAME(set));
#if TILES == 1
  return texture(SLOT_NAME(layers), vec3(scaled_uv + SLOT_NAME(offsets)[0], 0.0));
#else
  vec3 nearest = vec3(0.0);
  float min_distance = exp2(127.0);
  for (int k = 0; k < TILES; ++k) {
    vec2 tile_uv = scaled_uv + SLOT_NAME(offsets)[k], centre_offset = abs(tile_uv - 0.5);
    float tile_distance = max(centre_offset.x, centre_offset.y);
    if (tile_distance < min_distance) min_distance = tile_distance, nearest = vec3(tile_uv, k);
  }
  // The derivatives exclude the offset, which is discontinuous between tiles.
  return textureGrad(SLOT_NAME(layers), nearest, dFdx(scaled_uv), dFdy(scaled_uv));
#endif
}

#undef SLOT_NAME
#undef TILES
