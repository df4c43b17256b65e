#include "sparse_solver.h"

#include <Eigen/OrderingMethods>

namespace texkiln::unwrapping {
namespace {

/// Returns both triangles of the matrix, with duplicate entries summed.
SymmetricMatrix assemble_matrix(std::uint32_t size, const std::vector<SparseSolver::Entry>& entries) {
  SymmetricMatrix matrix = {std::vector<std::uint32_t>(size + 1)};
  std::vector<std::uint32_t> ends(size);
  for (const SparseSolver::Entry& entry : entries) {
    ++ends[entry.column];
    if (entry.row != entry.column) ++ends[entry.row];
  }
  matrix.entries.resize(scan_exclusive(ends));
  for (const SparseSolver::Entry& entry : entries) {
    matrix.entries[ends[entry.column]++] = {entry.row, entry.value};
    if (entry.row != entry.column) matrix.entries[ends[entry.row]++] = {entry.column, entry.value};
  }
  std::vector<std::uint32_t> row_ends(size);  // One past the index of each row's latest entry.
  std::uint32_t count = 0;
  for (std::uint32_t column = 0, index = 0; column < size; ++column) {
    for (; index < ends[column]; ++index) {
      const SymmetricMatrix::Entry entry = matrix.entries[index];
      if (row_ends[entry.row] > matrix.offsets[column]) {
        matrix.entries[row_ends[entry.row] - 1].value += entry.value;
      } else {
        matrix.entries[count++] = entry;
        row_ends[entry.row] = count;
      }
    }
    matrix.offsets[column + 1] = count;
  }
  matrix.entries.resize(count);
  return matrix;
}

/// Returns the columns in approximate minimum degree (AMD) order.
std::vector<std::uint32_t> order_columns(const SymmetricMatrix& matrix) {
  Eigen::SparseMatrix<char> pattern(matrix.size(), matrix.size());
  pattern.resizeNonZeros(std::ssize(matrix.entries));
  std::ranges::copy(matrix.offsets, pattern.outerIndexPtr());
  std::ranges::transform(matrix.entries, pattern.innerIndexPtr(), &SymmetricMatrix::Entry::row);
  std::fill_n(pattern.valuePtr(), matrix.entries.size(), 1);
  Eigen::AMDOrdering<int>::PermutationType permutation;
  Eigen::AMDOrdering<int>()(pattern.selfadjointView<Eigen::Lower>(), permutation);
  return {permutation.indices().begin(), permutation.indices().end()};
}

SymmetricMatrix permute_matrix(const SymmetricMatrix& matrix, const std::vector<std::uint32_t>& order) {
  std::vector<std::uint32_t> ranks(order.size());
  for (std::uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  SymmetricMatrix permuted = {{0}};
  permuted.entries.reserve(matrix.entries.size());
  for (const std::uint32_t column : order) {
    for (const auto& [row, value] : matrix.get_column(column)) permuted.entries.push_back({ranks[row], value});
    permuted.offsets.push_back(permuted.entries.size());
  }
  return permuted;
}

}  // namespace

SparseSolver::SparseSolver(std::uint32_t size, const std::vector<Entry>& entries)
    : SparseSolver(assemble_matrix(size, entries)) {}

SparseSolver::SparseSolver(const SymmetricMatrix& matrix)
    : order_(order_columns(matrix)), factorization_(permute_matrix(matrix, order_)), permuted_(matrix.size()) {}

bool SparseSolver::solve_system(std::span<const Vec2d> right_hand_side, std::span<Vec2d> solution) {
  for (std::size_t k = 0; k < order_.size(); ++k) permuted_[k] = right_hand_side[order_[k]];
  factorization_.solve_in_place(permuted_);
  for (std::size_t k = 0; k < order_.size(); ++k) solution[order_[k]] = permuted_[k];
  return std::ranges::all_of(permuted_, [](Vec2d value) { return std::isfinite(value.x + value.y); });
}

}  // namespace texkiln::unwrapping
