// The dilation passes. They propagate the coordinates of covered texels rather than values, so that all maps share
// the result. A source is encoded as 1 + x + 65536 * y.
const uint kEmpty = 0u;
uniform usampler2D sources;

uint fetch_source(int x, int y) { return texelFetch(sources, ivec2(x, y), 0).r; }

#if defined(SEED)
uniform sampler2D coverage;
layout(location = 0) out uvec4 ping;
layout(location = 1) out uvec4 pong;

void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy);
  ping = pong = uvec4(texelFetch(coverage, texel, 0).r > 0.0 ? uint(1 + texel.x + (texel.y << 16)) : kEmpty);
}

#elif defined(PROPAGATE)
uniform ivec2 max_texel;  // The image's last column and row.
uniform bool wrap;
out uvec4 propagated;

uint select_valid(uint first, uint second) { return first != kEmpty ? first : second; }

void main() {
  // A neighbour that is clamped at the border duplicates one that was already found empty.
  ivec2 texel = ivec2(gl_FragCoord.xy);
  int left = texel.x > 0 ? texel.x - 1 : wrap ? max_texel.x : 0;
  int right = texel.x < max_texel.x ? texel.x + 1 : wrap ? 0 : max_texel.x;
  int up = texel.y > 0 ? texel.y - 1 : wrap ? max_texel.y : 0;
  int down = texel.y < max_texel.y ? texel.y + 1 : wrap ? 0 : max_texel.y;
  uint adjacent = select_valid(select_valid(fetch_source(left, texel.y), fetch_source(right, texel.y)),
                       select_valid(fetch_source(texel.x, up), fetch_source(texel.x, down)));
  uint diagonal = select_valid(select_valid(fetch_source(left, up), fetch_source(right, up)),
                         select_valid(fetch_source(left, down), fetch_source(right, down)));
  propagated = uvec4(select_valid(fetch_source(texel.x, texel.y), select_valid(adjacent, diagonal)));
}

#else
uniform usampler2D image;
out uvec4 dilated;

void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy);
  uint source = fetch_source(texel.x, texel.y);
  dilated = texelFetch(image, source == kEmpty ? texel : ivec2((source & 0xFFFFu) - 1u, source >> 16), 0);
}
#endif
