// GLSL's built-in functions, after the formulas in chapter 8 of the GLSL 4.50 specification.
#include <spirv/unified1/GLSL.std.450.h>

#include <numbers>

#include "ir/elementary.h"
#include "spirv/components.h"
#include "spirv/operations.h"

namespace texkiln::glsl {
namespace {

Value round_toward_zero(Value x) { return copy_sign(floor(abs(x)), x); }
Value find_msb(Value x) { return 31 - emit_arithmetic(Op::kLeadingZeros, Type::kInt, {x}); }
Value min_unsigned(Value a, Value b) { return select(is_less_unsigned(a, b), a, b); }
Value max_unsigned(Value a, Value b) { return select(is_less_unsigned(a, b), b, a); }

Value smoothstep(Value low, Value high, Value x) {
  const Value t = clamp((x - low) / (high - low), 0.0F, 1.0F);
  return t * t * (3.0F - 2.0F * t);
}

/// `x` is the first operand and `z` the last; with two operands, `y` equals `z`.
std::optional<Value> translate_scalar_function(std::uint32_t function, Value x, Value y, Value z) {
  switch (function) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven: return round(x);
    case GLSLstd450Trunc: return round_toward_zero(x);
    case GLSLstd450Floor: return floor(x);
    case GLSLstd450Ceil: return -floor(-x);
    case GLSLstd450Fract: return x - floor(x);
    case GLSLstd450FAbs:
    case GLSLstd450SAbs: return abs(x);
    case GLSLstd450FSign: return select(0.0F < x, 1.0F, select(x < 0.0F, -1.0F, 0.0F));
    case GLSLstd450SSign: return clamp(x, -1, 1);
    case GLSLstd450Radians: return x * static_cast<float>(std::numbers::pi / 180);
    case GLSLstd450Degrees: return x * static_cast<float>(180 / std::numbers::pi);
    case GLSLstd450Sin: return sin(x);
    case GLSLstd450Cos: return cos(x);
    case GLSLstd450Tan: return tan(x);
    case GLSLstd450Asin: return asin(x);
    case GLSLstd450Acos: return acos(x);
    case GLSLstd450Atan: return atan2(x, 1.0F);
    case GLSLstd450Atan2: return atan2(x, y);
    case GLSLstd450Sinh: return sinh(x);
    case GLSLstd450Cosh: return cosh(x);
    case GLSLstd450Tanh: return tanh(x);
    case GLSLstd450Asinh: return asinh(x);
    case GLSLstd450Acosh: return acosh(x);
    case GLSLstd450Atanh: return atanh(x);
    case GLSLstd450Pow: return pow(x, y);
    case GLSLstd450Exp: return exp(x);
    case GLSLstd450Log: return log(x);
    case GLSLstd450Exp2: return exp2(x);
    case GLSLstd450Log2: return log2(x);
    case GLSLstd450Sqrt: return sqrt(x);
    case GLSLstd450InverseSqrt: return 1.0F / sqrt(x);
    case GLSLstd450FMin:
    case GLSLstd450NMin:
    case GLSLstd450SMin: return min(x, y);
    case GLSLstd450FMax:
    case GLSLstd450NMax:
    case GLSLstd450SMax: return max(x, y);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
    case GLSLstd450SClamp: return clamp(x, y, z);
    case GLSLstd450UMin: return min_unsigned(x, y);
    case GLSLstd450UMax: return max_unsigned(x, y);
    case GLSLstd450UClamp: return min_unsigned(max_unsigned(x, y), z);
    case GLSLstd450FMix: return x * (1.0F - z) + y * z;
    case GLSLstd450Step: return select(y < x, 0.0F, 1.0F);
    case GLSLstd450SmoothStep: return smoothstep(x, y, z);
    case GLSLstd450Fma: return x * y + z;
    case GLSLstd450Ldexp: return ldexp(x, y);
    case GLSLstd450FindILsb: return find_msb(x & -x);
    case GLSLstd450FindUMsb: return find_msb(x);
    case GLSLstd450FindSMsb: return find_msb(x ^ shift_right_signed(x, 31));
    default: return std::nullopt;
  }
}

Values subtract_vectors(const Values& a, const Values& b) {
  return map_components([](Value x, Value y) { return x - y; }, a, b);
}

Value length(const Values& v) { return v.size() == 1 ? abs(v[0]) : sqrt(dot(v, v)); }

Values refract(const Values& incident, const Values& normal, Value eta) {
  const Value cosine = dot(normal, incident), k = 1.0F - eta * eta * (1.0F - cosine * cosine);
  const Values refracted = subtract_vectors(scale_vector(incident, eta), scale_vector(normal, eta * cosine + sqrt(k)));
  return map_components([&](Value x) { return select(k < 0.0F, 0.0F, x); }, refracted);
}

std::size_t get_dimension(const Values& matrix) { return matrix.size() == 16 ? 4 : matrix.size() == 9 ? 3 : 2; }

Value determinant(const Values& matrix);

/// Repeated minors are computed once, through value numbering.
Value compute_cofactor(const Values& matrix, std::size_t column, std::size_t row) {
  const std::size_t dimension = get_dimension(matrix);
  Values submatrix;
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    if (k / dimension != column && k % dimension != row) submatrix.push_back(matrix[k]);
  }
  return (column + row) % 2 == 0 ? determinant(submatrix) : -determinant(submatrix);
}

Value determinant(const Values& matrix) {
  if (matrix.size() == 1) return matrix[0];
  if (matrix.size() == 4) return matrix[0] * matrix[3] - matrix[1] * matrix[2];
  Values cofactors(get_dimension(matrix));
  for (std::size_t row = 0; row < cofactors.size(); ++row) cofactors[row] = compute_cofactor(matrix, 0, row);
  return dot(cofactors, matrix);
}

Values inverse(const Values& matrix) {
  const std::size_t dimension = get_dimension(matrix);
  Values adjugate(matrix.size());
  for (std::size_t k = 0; k < matrix.size(); ++k) adjugate[k] = compute_cofactor(matrix, k % dimension, k / dimension);
  return scale_vector(adjugate, 1.0F / determinant(matrix));
}

template <typename Encode>
Values pack_components(const Values& v, const Encode& encode) {
  const int width = 32 / static_cast<int>(v.size());
  Value packed = 0;
  for (int k = 0; k * width < 32; ++k) packed = packed | (encode(v[k]) & ((1 << width) - 1)) << k * width;
  return {packed};
}

Values pack_normalized(const Values& v, float low, float scale) {
  return pack_components(v, [&](Value x) { return to_int_unchecked(round(clamp(x, low, 1.0F) * scale)); });
}

Values unpack_normalized(Value packed, int width, bool is_signed) {
  const auto scale = static_cast<float>((1 << (is_signed ? width - 1 : width)) - 1);
  Values v;
  for (int end = width; end <= 32; end += width) {
    const Value high = packed << (32 - end);
    v.push_back(is_signed ? max(int_to_float(shift_right_signed(high, 32 - width)) / scale, -1.0F)
                          : int_to_float(high >> (32 - width)) / scale);
  }
  return v;
}

/// Rounds to nearest, ties to even.
Value float_to_half(Value x) {
  const Value magnitude = abs(x), bits = bitcast_to_int(magnitude);
  const Value normal = (bits - (112 << 23) + 0xFFF + ((bits >> 13) & 1)) >> 13;
  const Value denormal =
      bitcast_to_int(magnitude + 0.5F) - bitcast_to_int(0.5F);  // The ULP of 0.5 is the smallest denormal half.
  const Value half = select(magnitude < 0x1p-14F, denormal, min(normal, 0x7C00));
  return select(is_nan(x), 0x7E00, half | ((bitcast_to_int(x) >> 16) & 0x8000));
}

Value half_to_float(Value half) {
  const Value magnitude = half & 0x7FFF;
  const Value normal = bitcast_to_float((magnitude << 13) + select(magnitude < 0x7C00, 112 << 23, 224 << 23));
  return copy_sign(select(magnitude < 0x400, int_to_float(magnitude) * 0x1p-24F, normal), bitcast_to_float(half << 16));
}

}  // namespace

std::optional<Values> translate_std_450_function(std::uint32_t function, const std::vector<Values>& operands) {
  const Values &a = operands.front(), &b = operands[operands.size() > 1 ? 1 : 0], &c = operands.back();
  switch (function) {
    case GLSLstd450Length: return Values{length(a)};
    case GLSLstd450Distance: return Values{length(subtract_vectors(a, b))};
    case GLSLstd450Cross:
      return Values{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
    case GLSLstd450Normalize: return scale_vector(a, 1.0F / sqrt(max(dot(a, a), 0x1p-126F)));
    case GLSLstd450FaceForward: return map_components([&](Value x) { return select(dot(c, b) < 0.0F, x, -x); }, a);
    case GLSLstd450Reflect: return subtract_vectors(a, scale_vector(b, 2.0F * dot(b, a)));
    case GLSLstd450Refract: return refract(a, b, c[0]);
    case GLSLstd450Determinant: return Values{determinant(a)};
    case GLSLstd450MatrixInverse: return inverse(a);
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct:
      return map_component_pairs([](Value x) { return Values{x - round_toward_zero(x), round_toward_zero(x)}; }, a);
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return map_component_pairs(frexp, a);
    case GLSLstd450PackSnorm4x8: return pack_normalized(a, -1, 127);
    case GLSLstd450PackUnorm4x8: return pack_normalized(a, 0, 255);
    case GLSLstd450PackSnorm2x16: return pack_normalized(a, -1, 32767);
    case GLSLstd450PackUnorm2x16: return pack_normalized(a, 0, 65535);
    case GLSLstd450PackHalf2x16: return pack_components(a, float_to_half);
    case GLSLstd450UnpackSnorm4x8: return unpack_normalized(a[0], 8, true);
    case GLSLstd450UnpackUnorm4x8: return unpack_normalized(a[0], 8, false);
    case GLSLstd450UnpackSnorm2x16: return unpack_normalized(a[0], 16, true);
    case GLSLstd450UnpackUnorm2x16: return unpack_normalized(a[0], 16, false);
    case GLSLstd450UnpackHalf2x16: return Values{half_to_float(a[0]), half_to_float(a[0] >> 16)};
    default: break;
  }
  Values result(a.size());
  for (std::size_t k = 0; k < a.size(); ++k) {
    const std::optional<Value> value = translate_scalar_function(function, a[k], b[k % b.size()], c[k % c.size()]);
    if (!value) return std::nullopt;
    result[k] = *value;
  }
  return result;
}

}  // namespace texkiln::glsl
