//: arithmetic
void main() { color = vec4(uv.x + uv.y, uv.x - position.z, uv.x * position.y, -position.x / (uv.y + 1.0)); }
//: rounding
void main() { vec2 p = position.xy * 8.0; color = vec4(floor(p.x), ceil(p.y), trunc(p.x), roundEven(p.y)); }
//: round_fract_mod
void main() { color = vec4(round(position.x * 3.1), fract(position.y * 5.0), mod(position.xy * 4.0, vec2(0.75, -2.0))); }
//: modf_frexp_ldexp
void main() {
  float whole; int exponent;
  float part = modf(position.x * 3.0, whole), fraction = frexp(position.y * 40.0, exponent);
  color = vec4(part + 10.0 * whole, fraction, exponent, ldexp(position.z, cell.x - 16));
}
//: abs_sign
void main() { color = vec4(abs(position.x), sign(floor(position.y)), abs(cell.x - 9), sign(cell.y - 7)); }
//: min_max_clamp
void main() {
  color = vec4(min(position.x, position.y), max(position.z, 0.25), clamp(position.xy, -0.5, uv.y));
}
//: integer_min_max
void main() {
  uint a = uint(cell.x - 8), b = uint(cell.y);
  color = vec4(min(cell.x - 9, cell.y) + max(-cell.x, -5), clamp(cell.y, 3, 20), min(a, b) + (max(a, b) & 255u), clamp(a, 2u, 9u));
}
//: mix_step
void main() {
  color = vec4(mix(position.x, position.y, uv.x), step(0.5, uv.y), smoothstep(0.2, 0.7, uv.x),
               mix(uv, position.xy, bvec2(uv.y > 0.5, true)).x);
}
//: fma
void main() { precise float sum = fma(uv.x, position.y, position.z); color = vec4(sum, fma(position, normal, position)); }
//: radians_degrees
void main() { color = vec4(radians(position.xy * 90.0), degrees(uv)); }
//: sin_cos
void main() { color = vec4(sin(position.xy * 5.0), cos(position.yz * 5.0)); }
//: tan
void main() { color = vec4(tan(position * 0.6), 1.0); }
//: asin_acos 1e-3
void main() { color = vec4(asin(uv * 2.0 - 1.0), acos(uv * 2.0 - 1.0)); }
//: atan
void main() { color = vec4(atan(position.xy * 3.0), atan(position.y, position.x), atan(position.x, -2.0)); }
//: exp_log
void main() { color = vec4(exp(position.x), exp2(position.y * 4.0), log(uv.x * 9.0), log2(uv.y)); }
//: pow
void main() { color = vec4(pow(uv, vec2(2.2, position.x)), pow(position.x, 2.0), pow(uv.x + 1.0, -7.0)); }
//: roots
void main() { color = vec4(sqrt(uv), inversesqrt(uv * 3.0)); }
//: hyperbolic
void main() { color = vec4(sinh(position.x), cosh(position.y), tanh(position.xz * 3.0)); }
//: inverse_hyperbolic
void main() { color = vec4(asinh(position.x * 4.0), acosh(1.0 + uv.x * 9.0), atanh(uv * 1.8 - 0.9)); }
//: constant_functions 1e-3
const vec4 kFolded = vec4(sin(1.0) + cos(2.0) + tan(0.5), asin(0.3) + acos(-1.0) + atan(3.0), atan(-1.0, -2.0) + exp(1.5), pow(2.5, 1.3) + log(7.0) + log2(0.3) + exp2(-0.4));
void main() { color = kFolded * uv.x; }
//: nan_and_infinity
void main() {
  float odd = uintBitsToFloat(0x7F7FFFFFu + uint(cell.x % 3));
  color = vec4(isinf(odd), isnan(odd), any(isnan(uv)), odd > 1.0);
}
//: bit_casts
void main() {
  color = vec4(floatBitsToInt(position.x) >> 20, floatBitsToUint(uv.y) >> 12, intBitsToFloat(0x3F800000 + cell.x * 9999), 0.0);
}
//: conversions
void main() { color = vec4(int(position.x * 7.0), uint(uv.x * 4e9) >> 8, float(bool(cell.x & 2)), float(uint(cell.y) << 27)); }
//: length_distance_dot
void main() { color = vec4(length(position), distance(uv, position.xy), dot(position, normal), length(position.x)); }
//: cross_normalize
void main() { color = vec4(normalize(cross(position, normal)), normalize(position.x)); }
//: reflect_refract
void main() {
  vec3 n = normalize(normal), ray = normalize(position);
  color = vec4(reflect(ray, n) + refract(ray, n, 0.7), refract(ray, n, 1.5).x + faceforward(n, ray, normal).z);
}
//: relations
void main() {
  bvec2 a = lessThan(uv, position.xy), b = greaterThanEqual(cell, ivec2(9)), c = notEqual(cell, cell.yx);
  bvec2 d = lessThanEqual(uvec2(cell - 4), uvec2(9)), e = greaterThan(uv, uv.yx);
  color = vec4(any(a), all(b), not(c).x ^^ d.y, all(equal(d, e)) || a == b || uv != uv.yx);
}
//: matrix_products
void main() {
  mat3 m = mat3(position, normal, position.zxy);
  color = vec4(m * normal + position * m + (m * m)[1], (m * 2.0 - m / 4.0 + mat3(1.0))[2][2]);
}
//: oblong_matrices
void main() {
  mat2x3 a = mat2x3(position, normal);
  mat4x2 b = mat4x2(uv, position.xy, normal.yz, uv.yx);
  mat4x3 c = a * b;
  color = normal * c + transpose(c) * position + outerProduct(vec4(uv, uv), position)[2] + matrixCompMult(b, b)[3].xyxy;
}
//: determinant
void main() {
  mat4 m = mat4(position, 1.0, normal, 2.0, uv, uv.yx, 3.0, position.zxy);
  color = vec4(determinant(mat2(m)), determinant(mat3(m)), determinant(m), 1.0);
}
//: inverse
void main() {
  mat4 m = mat4(position, 1.0, normal, 2.0, uv, uv.yx, 3.0, position.zxy) + mat4(9.0);
  color = inverse(m) * vec4(1, 2, 3, 4) + vec4(inverse(mat3(m)) * position, 0.0) + (inverse(mat2(m)) * uv).xyxy;
}
//: integer_arithmetic
void main() { color = vec4(cell.x * cell.y - 77, -cell.x / 3, (cell.x - 20) * 1000 / (cell.y + 1), cell.x % (cell.y + 1)); }
//: unsigned_division
void main() {
  uint big = 0xFFFFFFFFu - uint(cell.x) * 77777777u, small = uint(cell.y * cell.y * 991 + 1);
  color = vec4((big / small) & 0xFFFFu, big % small, (big / 7u) & 0xFFFFu, big % 1000u);
}
//: bitwise
void main() {
  int a = cell.x * 37 - 500;
  color = vec4((a & cell.y) | (a ^ 99), ~a, (a >> (cell.y & 7)) + (a << 3), uint(a) >> (8 + cell.y / 2));
}
//: bit_fields
void main() {
  int bits = cell.x * 0x2F3A91B7, offset = cell.y & 15, count = cell.x & 15;
  color = vec4(bitfieldExtract(bits, offset, count), bitfieldExtract(uint(bits), offset, count),
               bitfieldInsert(bits, 0x5A5A, offset, count) >> 9, bitfieldReverse(bits) >> 12);
}
//: bit_counts
void main() {
  int bits = (cell.x - 9) << cell.y;
  color = vec4(bitCount(bits), findLSB(bits), findMSB(bits), findMSB(uint(bits)));
}
//: extended_integers
void main() {
  uint a = uint(cell.x) * 0x0F123457u, b = uint(cell.y) * 0x09ABCDEFu, carry, borrow, high, low;
  int signed_high, signed_low;
  uint sum = uaddCarry(a, b, carry) ^ usubBorrow(a, b, borrow);
  umulExtended(a, b, high, low);
  imulExtended(int(a), int(b), signed_high, signed_low);
  color = vec4((sum ^ low ^ uint(signed_low)) & 0xFFFFu, carry + 2u * borrow, high & 0xFFFFu, signed_high >> 14);
}
//: pack_bytes
void main() {
  vec4 v = vec4(position, uv.x) * 0.91;
  uint a = packUnorm4x8(v), b = packSnorm4x8(v);
  color = vec4(a >> 16, a & 0xFFFFu, b >> 16, b & 0xFFFFu);
}
//: pack_shorts
void main() {
  uint a = packUnorm2x16(position.xy), b = packSnorm2x16(position.yz);
  color = vec4(a >> 16, a & 0xFFFFu, b >> 16, b & 0xFFFFu);
}
//: unpack
void main() {
  uint bits = uint(cell.x + 32 * cell.y) * 0x9E3779B1u;
  color = unpackUnorm4x8(bits) + 2.0 * unpackSnorm4x8(bits) + vec4(unpackUnorm2x16(bits), unpackSnorm2x16(bits));
}
//: halves
void main() {
  uint bits = packHalf2x16(position.xy * vec2(64.0, 1.0 / 256.0));
  color = vec4(bits >> 16, bits & 0xFFFFu, unpackHalf2x16(uint(cell.x + 32 * cell.y) * 0x1E3779B1u & 0xBFFFBFFFu) * 1e4);
}
