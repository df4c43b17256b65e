#pragma once

#include "texkiln/linear.h"

namespace texkiln {

inline double compute_determinant(const Matrix& matrix) {
  return dot(matrix.axis(0), cross(matrix.axis(1), matrix.axis(2)));
}

/// Inverts transform_point(), by Cramer's rule. Returns zero if `matrix` is singular.
inline Double3 inverse_transform_point(const Matrix& matrix, Double3 point) {
  const Double3 x = matrix.axis(0), y = matrix.axis(1), z = matrix.axis(2), from_origin = point - matrix.axis(3);
  const double determinant = compute_determinant(matrix);
  const Double3 scaled = {dot(from_origin, cross(y, z)), dot(from_origin, cross(z, x)), dot(from_origin, cross(x, y))};
  return determinant == 0 ? Double3{} : scaled * (1 / determinant);
}

}  // namespace texkiln
