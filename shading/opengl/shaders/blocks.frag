// Computes the flags of each block of BLOCK_SIZE^2 texels: 1 if it has a covered texel, plus 2 if an empty one.
uniform sampler2D coverage;
out uvec4 block_flags;

void main() {
  ivec2 first = ivec2(gl_FragCoord.xy) * BLOCK_SIZE, last = textureSize(coverage, 0) - 1;
  float min_coverage = 1.0, max_coverage = 0.0;
  for (int y = 0; y < BLOCK_SIZE; ++y) {
    for (int x = 0; x < BLOCK_SIZE; ++x) {
      float texel_coverage = texelFetch(coverage, min(first + ivec2(x, y), last), 0).r;
      min_coverage = min(min_coverage, texel_coverage);
      max_coverage = max(max_coverage, texel_coverage);
    }
  }
  block_flags = uvec4((max_coverage > 0.0 ? 1 : 0) + (min_coverage == 0.0 ? 2 : 0));
}
