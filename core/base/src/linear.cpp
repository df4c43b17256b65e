#include "texkiln/linear.h"

namespace texkiln {

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product;
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) {
      double sum = 0;
      for (int k = 0; k < 4; ++k) sum += a(row, k) * b(k, column);
      product(row, column) = sum;
    }
  }
  return product;
}

Double3 transform_direction(const Matrix& matrix, Double3 direction) {
  return matrix.axis(0) * direction.x + matrix.axis(1) * direction.y + matrix.axis(2) * direction.z;
}

Double3 transform_point(const Matrix& matrix, Double3 point) {
  return transform_direction(matrix, point) + matrix.axis(3);
}

// Uses the cofactor matrix (inverse transpose times determinant), which exists for singular matrices too.
Double3 transform_normal(const Matrix& matrix, Double3 normal) {
  const Double3 x = matrix.axis(0), y = matrix.axis(1), z = matrix.axis(2);
  const Double3 scaled = cross(y, z) * normal.x + cross(z, x) * normal.y + cross(x, y) * normal.z;
  return is_mirroring(matrix) ? scaled * -1 : scaled;
}

bool is_mirroring(const Matrix& matrix) { return dot(matrix.axis(0), cross(matrix.axis(1), matrix.axis(2))) < 0; }

}  // namespace texkiln
