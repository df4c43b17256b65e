#pragma once

#include <span>
#include <vector>

#include "panel_ldlt.h"

namespace texkiln::unwrapping {

/// Deterministic sparse LDLT solver for one symmetric positive definite matrix and many right-hand sides.
class SparseSolver {
 public:
  /// An entry of the lower triangle, including the diagonal. Duplicate entries are summed.
  struct Entry {
    std::uint32_t row, column;
    double value;
  };

  SparseSolver(std::uint32_t size, const std::vector<Entry>& entries);

  /// Solves for x and y at once. Returns false on numerical failure.
  bool solve_system(std::span<const Vec2d> right_hand_side, std::span<Vec2d> solution);

 private:
  explicit SparseSolver(const SymmetricMatrix& matrix);

  std::vector<std::uint32_t> order_;
  PanelLdlt factorization_;
  std::vector<Vec2d> permuted_;
};

}  // namespace texkiln::unwrapping
