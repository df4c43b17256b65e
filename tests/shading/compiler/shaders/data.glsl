//: swizzles
void main() { color.wx = uv; color.yz = position.zx; color.xzy += normal.bgr; color.st *= 2.0; }
//: structs
struct Ray { vec3 from, along; };
struct Hit { Ray ray; float at[2]; bool found; };
Hit trace(Ray ray) { return Hit(ray, float[2](ray.from.x, ray.along.y), ray.from.y > 0.0); }
void main() {
  Hit a = trace(Ray(position, normal)), b = trace(Ray(normal, position)), c = a.found ? a : b;
  color = vec4(c.ray.from + c.at[cell.x & 1], c == a);
}
//: dynamic_components
void main() {
  vec4 v = vec4(position, 7);
  mat3 m = mat3(position, normal, 1, 2, 3);
  v[cell.y & 3] = m[cell.x % 3][cell.y % 3];
  m[cell.y % 3] = v.xyz;
  color = v + vec4(m[0], (v * 2.0)[cell.x & 3]);
}
//: small_array
void main() {
  float a[5] = float[5](1.0, uv.x, 3.0, uv.y, 5.0);
  a[cell.x % 5] += 10.0;
  color = vec4(a[cell.y % 5], a[0], a[4], a.length());
}
//: large_array
void main() {
  int a[40];
  for (int k = 0; k < 40; ++k) a[k] = k * cell.y;
  if (cell.y % 3 == 0) a[cell.x] = -1;
  color = vec4(a[cell.x], a[cell.y], a[39], a[7]);
}
//: sorting
void main() {
  float a[20];
  for (int k = 0; k < 20; ++k) a[k] = float((k * 7 + cell.x) * (cell.y + 3) % 23);
  for (int i = 1; i < 20; ++i) {
    for (int j = 0; j < 20 - i; ++j) if (a[j] > a[j + 1]) { float held = a[j]; a[j] = a[j + 1]; a[j + 1] = held; }
  }
  color = vec4(a[0], a[6], a[13], a[19]);
}
//: arrays_of_arrays
struct Cell { vec2 at; bool on; };
void main() {
  Cell grid[5][4];
  for (int y = 0; y < 5; ++y) for (int x = 0; x < 4; ++x) grid[y][x] = Cell(uv * vec2(x, y), x > y);
  grid[cell.y % 5][cell.x % 4].on = true;
  Cell row[4] = grid[cell.x % 5];
  color = vec4(row[cell.y % 4].at, row[1].on, grid[4][cell.y % 4].on);
}
//: constant_table
const int kOrder[20] = int[](7, 3, 19, 0, 12, 5, 16, 9, 1, 14, 18, 2, 11, 6, 17, 4, 10, 15, 8, 13);
const vec2 kCorners[3] = vec2[](vec2(0, 1), vec2(2, 3), vec2(4, 5));
void main() { color = vec4(kOrder[kOrder[cell.x % 20]], kOrder[cell.y % 20], kCorners[cell.x % 3]); }
//: uniform_defaults
struct Light { vec3 along; float power[2]; };
uniform Light light = Light(vec3(1, 2, 3), float[2](4.0, 5.0));
uniform mat2x3 frame = mat2x3(1, 2, 3, 4, 5, 6);
uniform bool on = true;
uniform uvec2 pair = uvec2(7, 8);
uniform float unset;
void main() { color = vec4(frame * uv + light.along, unset); if (on) color.w += light.power[cell.x & 1] + float(pair.y); }
//: uniform_array
uniform vec2 points[6] = vec2[](vec2(0.1, 0.2), vec2(0.9, 0.1), vec2(0.5, 0.55), vec2(0.2, 0.8), vec2(0.7, 0.9), vec2(0.33, 0.41));
uniform int count = 6;
void main() {
  int best = 0;
  for (int k = 1; k < count; ++k) if (distance(uv, points[k]) < distance(uv, points[best]) - 1e-4) best = k;
  color = vec4(points[best], best, 1);
}
//: built_in_inputs
void main() { color = vec4(gl_FragCoord.xy, gl_FragCoord.w, gl_PrimitiveID); }
//: derivatives_of_inputs
void main() { color = 32.0 * vec4(dFdx(position.x), dFdy(position.z), fwidth(normal.y), dFdx(gl_FragCoord.x) + dFdy(2.0)); }
//: derivatives quads
void main() {
  float height = position.x * position.y * position.z;
  color = 32.0 * vec4(dFdxFine(height), dFdyFine(height), fwidthCoarse(uv.x * uv.y), dFdyCoarse(gl_FragCoord.y * uv.y));
}
//: derivatives_after_branches quads
float height(vec2 p) {
  if (p.x > 0.53) return sin(p.y * 3.0) * exp(p.x);
  float sum = 0.0;
  for (int k = 0; float(k) < p.x * 20.0 + p.y * 9.0; ++k) sum += p.y;
  return sum;
}
void main() { float h = height(uv); color = vec4(dFdx(h), dFdy(h), h, 1); }
//: derivatives_in_loop quads
uniform int count = 3;
void main() {
  color = vec4(0);
  vec2 p = uv;
  for (int k = 0; k < count; ++k) { p = p.yx * p.x + 0.5; color += vec4(dFdx(p), dFdy(p)); }
}
//: derivatives_through_array quads
void main() {
  float a[20];
  for (int k = 0; k < 20; ++k) a[k] = uv.y * float(k);
  if (cell.y % 3 == 1) a[cell.x % 20] = 50.0;
  float picked = a[cell.x % 20];
  color = vec4(dFdx(picked), dFdy(picked), picked, 1);
}
//: texture_magnified
void main() { color = texture(image, uv * 0.3 - 0.1); }
//: texture_minified 0.02
void main() { color = texture(image, position.xy * 0.4); }
//: texture_bias 0.02
void main() { color = texture(image, uv * 0.25, 2.5); }
//: texture_lod
void main() { color = textureLod(image, position.xy, float(cell.x / 2) * 0.5 - 1.0); }
//: texture_grad 0.02
void main() { color = textureGrad(image, uv, vec2(0.125, 0.0), vec2(0.0, uv.x * 0.25)); }
//: texture_offsets
void main() {
  color = textureOffset(image, uv * 0.25, ivec2(3, -2)) + textureLodOffset(image, uv, 2.0, ivec2(-8, 7)) +
          textureGradOffset(image, uv, vec2(0), vec2(0), ivec2(1));
}
//: texture_projected
void main() { color = textureProj(image, vec3(uv, 4.0)) + textureProjLod(image, vec4(uv, 9.0, 1.0 + uv.x), 1.0); }
//: texel_fetch
void main() { color = texelFetch(image, cell, 0) + texelFetchOffset(image, cell / 4, 1, ivec2(2, 1)); }
//: texture_size
void main() { color = vec4(textureSize(image, 0), textureSize(image, 3).x, textureQueryLevels(image)); }
//: texture_in_branch_and_loop
vec4 tap(sampler2D source, vec2 at) { return textureLod(source, at, 0.0); }
void main() {
  color = vec4(0);
  if (cell.y % 5 != 0) for (int k = 0; k < cell.x % 6; ++k) color += tap(image, uv + float(k) * 0.07);
}
//: dependent_texture
void main() { color = texture(image, texture(image, uv * 0.125).xy * 0.125); }
//: bump_from_texture quads
void main() { float h = texture(image, uv * 0.25).g; color = vec4(dFdx(h), dFdy(h), h, 1); }
