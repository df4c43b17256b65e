// Left-looking supernodal factorization: Ng and Peyton, "Block Sparse Cholesky Algorithms on Advanced Uniprocessor
// Computers" (1993). Supernodes are cut into panels that fit in registers. CHOLMOD is not used because the rounding of
// its BLAS depends on the CPU, and Eigen's Cholesky solvers have no supernodes.
#include "panel_ldlt.h"

#include <bit>
#include <ranges>
#include <utility>

namespace texkiln::unwrapping {
namespace {

constexpr std::uint32_t kMaxPanelWidth = 4, kNone = UINT32_MAX;

/// Calls `body` with `width` as a compile-time constant.
template <typename Body>
[[gnu::always_inline]] inline void dispatch_width(std::uint32_t width, const Body& body) {
  static_assert(kMaxPanelWidth == 4);
  switch (width) {
    case 1: return body(std::integral_constant<std::size_t, 1>());
    case 2: return body(std::integral_constant<std::size_t, 2>());
    case 3: return body(std::integral_constant<std::size_t, 3>());
    default: return body(std::integral_constant<std::size_t, 4>());
  }
}

/// Returns the parent of each column in the elimination tree, by Liu's algorithm with path compression.
std::vector<std::uint32_t> build_elimination_tree(const SymmetricMatrix& matrix) {
  std::vector<std::uint32_t> parents(matrix.size(), kNone), ancestors = parents;
  for (std::uint32_t column = 0; column < matrix.size(); ++column) {
    for (const SymmetricMatrix::Entry& entry : matrix.get_column(column)) {
      for (std::uint32_t node = entry.row; node < column; node = std::exchange(ancestors[node], column)) {
        if (ancestors[node] == kNone) parents[node] = column;
      }
    }
  }
  return parents;
}

/// Subtracts `source` D `source`^T from the `target` panel, and returns how many of `rows` are columns of `target`.
/// `rows` and `source` start at the first such row. `target_rows` maps a matrix row to its row in `target`.
template <std::size_t kSourceWidth, std::size_t kTargetWidth>
std::size_t update_panel(std::span<const std::uint32_t> rows, const double* source, const double* diagonal,
                         const std::uint32_t* target_rows, double* __restrict target) {
  double factors[kSourceWidth][kTargetWidth] = {};
  std::size_t column_count = 0;
  for (; column_count < rows.size() && target_rows[rows[column_count]] < kTargetWidth; ++column_count) {
    for (std::size_t k = 0; k < kSourceWidth; ++k)
      factors[k][target_rows[rows[column_count]]] = source[column_count * kSourceWidth + k] * diagonal[k];
  }
  for (const std::uint32_t row : rows) {
    double* const values = target + target_rows[row] * kTargetWidth;
    for (std::size_t column = 0; column < kTargetWidth; ++column) {
      double sum = source[0] * factors[0][column];
      for (std::size_t k = 1; k < kSourceWidth; ++k) sum += source[k] * factors[k][column];
      values[column] -= sum;
    }
    source += kSourceWidth;
  }
  return column_count;
}

/// Factorizes a panel that has received all updates.
template <std::size_t kWidth>
void factorize_panel(double* values, std::size_t row_count, double* diagonal) {
  double factors[kWidth][kWidth] = {}, reciprocals[kWidth] = {};  // `factors` is the diagonal block of L D.
  const auto eliminate_row = [&](double* row, std::size_t column_count) {
    for (std::size_t column = 0; column < column_count; ++column) {
      for (std::size_t k = 0; k < column; ++k) row[column] -= row[k] * factors[column][k];
      row[column] *= reciprocals[column];
    }
  };
  for (std::size_t index = 0; index < kWidth; ++index, values += kWidth) {
    eliminate_row(values, index);
    diagonal[index] = values[index];
    for (std::size_t k = 0; k < index; ++k) {
      factors[index][k] = values[k] * diagonal[k];
      diagonal[index] -= values[k] * factors[index][k];
    }
    reciprocals[index] = 1 / diagonal[index];
  }
  for (std::size_t index = kWidth; index < row_count; ++index, values += kWidth) eliminate_row(values, kWidth);
}

/// A Vec2d in one SIMD register. Lanes are independent, so rounding is that of scalar code.
using Pair [[gnu::vector_size(sizeof(Vec2d))]] = double;

Pair to_pair(const Vec2d& value) { return std::bit_cast<Pair>(value); }

template <std::size_t kWidth>
void substitute_forward(std::span<const std::uint32_t> rows, const double* factors, const double* diagonal,
                        Vec2d* values) {
  Pair solved[kWidth];
  for (std::size_t index = 0; index < kWidth; ++index, factors += kWidth) {
    solved[index] = to_pair(values[rows[0] + index]);
    for (std::size_t k = 0; k < index; ++k) solved[index] -= solved[k] * factors[k];
    values[rows[0] + index] = std::bit_cast<Vec2d>(solved[index] / diagonal[index]);
  }
  for (const std::uint32_t row : rows.subspan(kWidth)) {
    Pair sum = solved[0] * factors[0];
    for (std::size_t k = 1; k < kWidth; ++k) sum += solved[k] * factors[k];
    values[row] = std::bit_cast<Vec2d>(to_pair(values[row]) - sum);
    factors += kWidth;
  }
}

template <std::size_t kWidth>
void substitute_backward(std::span<const std::uint32_t> rows, const double* factors, Vec2d* values) {
  Pair solved[kWidth];
  for (std::size_t k = 0; k < kWidth; ++k) solved[k] = to_pair(values[rows[0] + k]);
  for (std::size_t index = rows.size(); index-- > kWidth;) {
    const Pair value = to_pair(values[rows[index]]);
    for (std::size_t k = 0; k < kWidth; ++k) solved[k] -= value * factors[index * kWidth + k];
  }
  for (std::size_t index = kWidth; index-- > 0;) {
    for (std::size_t k = 0; k < index; ++k) solved[k] -= solved[index] * factors[index * kWidth + k];
    values[rows[0] + index] = std::bit_cast<Vec2d>(solved[index]);
  }
}

}  // namespace

PanelLdlt::PanelLdlt(const SymmetricMatrix& matrix) : panel_by_column_(matrix.size()), diagonal_(matrix.size()) {
  analyze_pattern(matrix);
  factorize_panels(matrix);
}

void PanelLdlt::analyze_pattern(const SymmetricMatrix& matrix) {
  // A column's rows are a subset of its parent's, so they can share a panel at the cost of a few stored zeros.
  const std::vector<std::uint32_t> parents = build_elimination_tree(matrix);
  for (std::uint32_t column = 0; column < matrix.size(); ++column) {
    if (column == 0 || parents[column - 1] != column || panels_.back().width == kMaxPanelWidth)
      panels_.push_back({column});
    ++panels_.back().width;
    panel_by_column_[column] = panels_.size() - 1;
  }
  std::vector<std::uint32_t> panel_parents(panels_.size());
  std::ranges::transform(panels_, panel_parents.begin(), [&](const Panel& panel) {
    const std::uint32_t parent = parents[panel.first_column + panel.width - 1];
    return parent == kNone ? kNone : panel_by_column_[parent];
  });

  // A row of L is nonzero on the tree paths from the nonzero columns of that row of `matrix` to its diagonal.
  const auto for_each_nonzero = [&](const auto& visit) {
    std::vector<std::uint32_t> last_rows(panels_.size(), kNone);
    for (std::uint32_t row = 0; row < matrix.size(); ++row) {
      last_rows[panel_by_column_[row]] = row;
      visit(panels_[panel_by_column_[row]], row);
      for (const SymmetricMatrix::Entry& entry : matrix.get_column(row)) {
        if (entry.row > row) continue;
        for (std::uint32_t panel = panel_by_column_[entry.row]; last_rows[panel] != row; panel = panel_parents[panel]) {
          last_rows[panel] = row;
          visit(panels_[panel], row);
        }
      }
    }
  };
  for_each_nonzero([](Panel& panel, std::uint32_t /*row*/) { ++panel.row_count; });
  std::size_t row_count = 0, value_count = 0;
  for (Panel& panel : panels_) {
    panel.row_offset = row_count;
    panel.value_offset = value_count;
    value_count += std::size_t{panel.row_count} * panel.width;
    row_count += std::exchange(panel.row_count, 0);
  }
  rows_.resize(row_count);
  values_.resize(value_count);
  for_each_nonzero([&](Panel& panel, std::uint32_t row) { rows_[panel.row_offset + panel.row_count++] = row; });
}

void PanelLdlt::factorize_panels(const SymmetricMatrix& matrix) {
  // Each factorized panel is in the linked list of the next panel that it updates, from its row `next_rows`.
  std::vector<std::uint32_t> list_heads(panels_.size(), kNone), list_next(panels_.size()), next_rows(panels_.size());
  const auto advance_source = [&](std::uint32_t source, std::uint32_t row_count) {
    next_rows[source] += row_count;
    if (next_rows[source] == panels_[source].row_count) return;
    const std::uint32_t target = panel_by_column_[rows_[panels_[source].row_offset + next_rows[source]]];
    list_next[source] = std::exchange(list_heads[target], source);
  };
  std::vector<std::uint32_t> target_rows(matrix.size());
  for (std::uint32_t index = 0; index < panels_.size(); ++index) {
    const Panel& panel = panels_[index];
    double* const values = &values_[panel.value_offset];
    for (std::uint32_t k = 0; k < panel.row_count; ++k) target_rows[rows_[panel.row_offset + k]] = k;
    std::fill_n(values, std::size_t{panel.row_count} * panel.width, 0.0);
    for (std::uint32_t k = 0; k < panel.width; ++k) {
      for (const SymmetricMatrix::Entry& entry : matrix.get_column(panel.first_column + k)) {
        if (entry.row >= panel.first_column)
          values[std::size_t{target_rows[entry.row]} * panel.width + k] = entry.value;
      }
    }
    dispatch_width(panel.width, [&](auto target_width) {
      for (std::uint32_t next = list_heads[index]; next != kNone;) {
        const std::uint32_t source_index = std::exchange(next, list_next[next]);
        const Panel& source = panels_[source_index];
        const std::size_t first = next_rows[source_index];
        dispatch_width(source.width, [&](auto source_width) {
          advance_source(source_index, update_panel<source_width, decltype(target_width)::value>(
                                           {&rows_[source.row_offset + first], source.row_count - first},
                                           &values_[source.value_offset + first * source_width],
                                           &diagonal_[source.first_column], target_rows.data(), values));
        });
      }
      factorize_panel<target_width>(values, panel.row_count, &diagonal_[panel.first_column]);
    });
    advance_source(index, panel.width);
  }
}

void PanelLdlt::solve_in_place(std::span<Vec2d> values) const {
  for (const Panel& panel : panels_) {
    dispatch_width(panel.width, [&](auto width) {
      substitute_forward<width>({&rows_[panel.row_offset], panel.row_count}, &values_[panel.value_offset],
                                &diagonal_[panel.first_column], values.data());
    });
  }
  for (const Panel& panel : panels_ | std::views::reverse) {
    dispatch_width(panel.width, [&](auto width) {
      substitute_backward<width>({&rows_[panel.row_offset], panel.row_count}, &values_[panel.value_offset],
                                 values.data());
    });
  }
}

}  // namespace texkiln::unwrapping
