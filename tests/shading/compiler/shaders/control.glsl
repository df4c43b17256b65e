//: if_else
void main() {
  if (uv.x < 0.3) color = vec4(1, 0, 0, 1);
  else if (uv.y < uv.x) color = vec4(position, 2);
  else color = uv.xyxy;
}
//: costly_branches
void main() {
  color = vec4(0.5);
  if (cell.x > 13) {
    color.xy = sin(position.xy) * cos(position.yz);
    if (cell.y % 7 == 0) color.zw = exp(uv) + log(uv);
  } else {
    color.yz = atan(position.xy);
  }
}
//: short_circuits
int calls = 0;
bool counted(bool value) { ++calls; return value; }
void main() {
  bool result = counted(uv.x > 0.4) && counted(uv.y > 0.6) || counted(cell.x == cell.y);
  float chosen = uv.y > 0.3 ? float(counted(true)) : 5.0;
  color = vec4(result, calls, chosen, 1);
}
//: short_loop
void main() { color = vec4(0); for (int k = 0; k < 4; ++k) color[k] = uv.x * float(k) + uv.y; }
//: long_loop
void main() { color = vec4(position, 0); for (int k = 0; k < 100; ++k) color = color.yzwx * 0.9 + float(k & 3); }
//: uniform_loop
uniform int count = 11;
void main() { color = vec4(0); for (int k = 0; k < count; ++k) color += vec4(uv, k, 1); }
//: divergent_loop
void main() {
  int n = cell.x + 32 * cell.y % 96 + 1, steps = 0;
  while (n != 1) { n = (n & 1) == 0 ? n / 2 : 3 * n + 1; ++steps; }
  color = vec4(steps);
}
//: do_while
void main() { int k = 0; float x = uv.x; do { x *= 2.0; ++k; } while (x < uv.y * 8.0); color = vec4(x, k, 0, 1); }
//: break_continue
void main() {
  int k, sum = 0;
  for (k = 0; k < 50; ++k) {
    if ((k ^ cell.x) % 3 == 0) continue;
    if (k > cell.y) break;
    sum += k;
  }
  color = vec4(k, sum, 0, 1);
}
//: break_in_short_loop
void main() {
  int k; float x = uv.x;
  for (k = 0; k < 5; ++k) { x += uv.y; if (x > 1.5) break; if (x < 0.5) continue; x *= 1.25; }
  color = vec4(k, x, 0, 1);
}
//: nested_loops
void main() {
  ivec3 sums = ivec3(0);
  for (int i = 0; i < cell.x % 5; ++i) {
    for (int j = i; j < cell.y % 7; ++j) { if (i + j == 5) break; sums += ivec3(1, i, j); }
    if (sums.z > 20) break;
  }
  color = vec4(sums, 1);
}
//: switch
void main() {
  color = vec4(0);
  switch (cell.x % 7) {
    case 0: color.x = 1.0; break;
    case 1:
    case 2: color.y = uv.y;
    case 3: color.z = 3.0; if (cell.y > 9) break;
    default: color.w += 4.0;
    case 5: color.w += 0.5;
  }
}
//: switch_in_loop
void main() {
  int sum = 0;
  for (int k = 0; k < cell.y; ++k) {
    switch ((k + cell.x) & 3) { case 0: continue; case 1: sum += k; break; case 2: if (k > 20) { color = vec4(-sum); return; } }
    sum += 100;
  }
  color = vec4(sum);
}
//: early_returns
float first_above(float limit) {
  if (limit < 0.1) return -1.0;
  for (float x = 0.0; x < 3.0; x += 0.0625) if (x * x > limit) return x;
  return 9.0;
}
void main() { color = vec4(first_above(uv.x * 12.0)); if (uv.y > 0.5) return; color.y = first_above(uv.y); }
//: out_parameters
void split(vec3 v, out float low, inout vec2 rest) { low = v.x; if (v.y < 0.0) return; rest += v.yz; v = vec3(0); }
void main() { color = vec4(1); vec3 p = position; split(p, color.w, color.yx); color.z = p.z; }
//: globals_in_loops
uint state = uint(cell.x * 32 + cell.y);
float random() { state = state * 747796405u + 2891336453u; return float(state >> 20) / 4096.0; }
float twice() { return random() + random(); }
void main() { float sum = 0.0; int k = 0; while (twice() < 1.5 && k < 40) { sum += random(); ++k; } color = vec4(sum, k, random(), 1); }
//: discard
void main() { if (length(uv - 0.5) > 0.4) discard; color = vec4(uv, 1, 1); }
//: discard_in_call_in_loop
void test(int k) { if (k * cell.x == 24) discard; }
void main() { color = vec4(1); for (int k = 0; k < cell.y; ++k) { test(k); color.x += 1.0; } }
//: mandelbrot
void main() {
  ivec2 z = ivec2(0), c = cell * 24 - ivec2(512, 384);
  int k = 0;
  for (; k < 64 && z.x * z.x + z.y * z.y < 4 << 16; ++k) z = (ivec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) >> 8) + c;
  color = vec4(k, z, 1);
}
//: macros
#define SQUARE(x) ((x) * (x))
#if __VERSION__ >= 330 && !defined(MISSING)
#define SIGN - -
#endif
void main() { color = vec4(SQUARE(uv), SIGN position.x, 1 - -1); }
