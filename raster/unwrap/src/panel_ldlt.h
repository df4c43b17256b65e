#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/parallel_arrays.h"
#include "base/vec2d.h"

namespace texkiln::unwrapping {

/// Both triangles of a sparse symmetric matrix, by columns. Rows may be in any order.
struct SymmetricMatrix {
  struct Entry {
    std::uint32_t row;
    double value;
  };
  std::vector<std::uint32_t> offsets;  // Of each column in `entries`, then the entry count.
  std::vector<Entry> entries;

  std::uint32_t size() const { return offsets.size() - 1; }
  std::span<const Entry> get_column(std::uint32_t column) const {
    return {entries.data() + offsets[column], entries.data() + offsets[column + 1]};
  }
};

/// The factorization L D L^T of a matrix that already has a fill-reducing order. It does not pivot, so a singular
/// matrix gives solutions that are not finite.
class PanelLdlt {
 public:
  explicit PanelLdlt(const SymmetricMatrix& matrix);

  /// Replaces two right-hand sides, x and y, with their solutions.
  void solve_in_place(std::span<Vec2d> values) const;

 private:
  /// Consecutive columns of L with the same rows, stored by rows. The first `width` rows are the diagonal block.
  struct Panel {
    std::uint32_t first_column = 0, width = 0, row_count = 0;
    std::size_t row_offset = 0, value_offset = 0;
  };

  void analyze_pattern(const SymmetricMatrix& matrix);
  void factorize_panels(const SymmetricMatrix& matrix);

  std::vector<Panel> panels_;
  std::vector<std::uint32_t> panel_by_column_;
  UninitializedVector<std::uint32_t> rows_;
  UninitializedVector<double> values_;
  std::vector<double> diagonal_;
};

}  // namespace texkiln::unwrapping
