#pragma once

#include <assimp/scene.h>

#include "texkiln/linear.h"

namespace texkiln::interchange {

inline Matrix convert_matrix(const aiMatrix4x4& source) {
  Matrix matrix;
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) matrix(row, column) = source[row][column];
  }
  return matrix;
}

}  // namespace texkiln::interchange
