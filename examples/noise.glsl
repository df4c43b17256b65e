// Gradient noise for the examples. The hash uses integers only, so every GPU and the CPU agree on it.

float slope_at(ivec3 cell, vec3 offset) {
  uint bits = uint(cell.x * 73856093 ^ cell.y * 19349663 ^ cell.z * 83492791);
  bits = (bits ^ bits >> 13) * 0x5bd1e995u;
  return dot(vec3(uvec3(bits >> 8, bits >> 16, bits >> 24) & 255u) / 127.5 - 1.0, offset);
}

// From about -0.7 to 0.7, with one bump to a unit.
float noise(vec3 p) {
  ivec3 cell = ivec3(floor(p));
  vec3 f = p - floor(p), ease = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
  float sum = 0.0;
  for (int k = 0; k < 8; ++k) {
    ivec3 corner = ivec3(k, k >> 1, k >> 2) & 1;
    vec3 weight = mix(1.0 - ease, ease, vec3(corner));
    sum += weight.x * weight.y * weight.z * slope_at(cell + corner, f - vec3(corner));
  }
  return sum;
}

float fractal(vec3 p, int octaves) {
  float sum = 0.0;
  for (int k = 0; k < octaves; ++k) sum += noise(p * exp2(float(k)) + 17.3 * float(k)) * exp2(-float(k));
  return sum;
}
