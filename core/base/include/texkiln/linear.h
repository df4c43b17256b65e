// Small vectors and matrices. The summation order is fixed, so results are bit-identical on every machine.
#pragma once

#include <array>
#include <cmath>

#include "texkiln/visibility.h"

namespace TEXKILN_API texkiln {

struct Vec2 {
  float x = 0, y = 0;
  bool operator==(const Vec2&) const = default;
};

struct Vec3 {
  float x = 0, y = 0, z = 0;
  bool operator==(const Vec3&) const = default;
};

struct Vec4 {
  float x = 0, y = 0, z = 0, w = 0;
  bool operator==(const Vec4&) const = default;
};

/// For computations that would overflow or suffer catastrophic cancellation in float.
struct Double3 {
  double x = 0, y = 0, z = 0;
  bool operator==(const Double3&) const = default;
};

inline Double3 to_double(Vec3 v) { return {v.x, v.y, v.z}; }
inline Vec3 to_float(Double3 v) { return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)}; }

inline Double3 operator+(Double3 a, Double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Double3 operator-(Double3 a, Double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Double3 operator*(Double3 v, double scale) { return {v.x * scale, v.y * scale, v.z * scale}; }
inline double dot(Double3 a, Double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Double3 cross(Double3 a, Double3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double length(Double3 v) { return std::sqrt(dot(v, v)); }

/// Returns the zero vector if the length of `v` is zero or not finite.
inline Double3 normalize(Double3 v) {
  const double magnitude = length(v);
  return magnitude > 0 && std::isfinite(magnitude) ? Double3{v.x / magnitude, v.y / magnitude, v.z / magnitude}
                                                   : Double3{};
}

inline bool is_finite(Vec2 v) { return std::isfinite(v.x) && std::isfinite(v.y); }
inline bool is_finite(Vec3 v) { return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z); }

/// Column-major, as in glTF and OpenGL. The default is the identity.
struct Matrix {
  std::array<double, 16> values = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

  double& operator()(int row, int column) { return values[column * 4 + row]; }
  double operator()(int row, int column) const { return values[column * 4 + row]; }
  /// Returns the first three rows of `column`.
  Double3 axis(int column) const { return {(*this)(0, column), (*this)(1, column), (*this)(2, column)}; }
  bool operator==(const Matrix&) const = default;
};

Matrix operator*(const Matrix& a, const Matrix& b);

/// These four functions treat `matrix` as affine. Directions and normals are not normalized.
Double3 transform_point(const Matrix& matrix, Double3 point);
Double3 transform_direction(const Matrix& matrix, Double3 direction);
Double3 transform_normal(const Matrix& matrix, Double3 normal);
bool is_mirroring(const Matrix& matrix);

}  // namespace TEXKILN_API texkiln
