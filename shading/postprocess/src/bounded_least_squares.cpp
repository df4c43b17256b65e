// Conjugate gradients solve the unconstrained normal equations. The solution is then clamped to its bounds and refined
// by projected Gauss-Seidel sweeps.
#include "bounded_least_squares.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/parallel_arrays.h"

// The summation order must be deterministic, and a client program may link a differently configured Eigen.
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_DONT_VECTORIZE
#define Eigen texkiln_finish_eigen
#include <Eigen/SparseCore>

namespace texkiln {
namespace {

using SparseMatrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Vector = Eigen::VectorXd;

constexpr int kIterationCount = 60, kSweepCount = 20;

SparseMatrix to_matrix(std::span<const Equation> equations, Eigen::Index unknown_count) {
  SparseMatrix matrix(static_cast<Eigen::Index>(equations.size()), unknown_count);
  matrix.reserve(Eigen::VectorXi::Constant(matrix.rows(), Equation::kTermCount));
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    const Equation& equation = equations[row];
    for (int k = 0; k < Equation::kTermCount; ++k) matrix.coeffRef(row, equation.unknowns[k]) += equation.weights[k];
  }
  return matrix;
}

/// The matrix of the normal equations, in blocks of rows that are built and multiplied in parallel.
class NormalMatrix {
 public:
  NormalMatrix(const SparseMatrix& coefficients, const Vector& damping) : diagonal_(damping.size()) {
    const SparseMatrix transposed = coefficients.transpose();
    const auto multiply_block = [&](ArrayBlock rows) {
      const Eigen::Index first = rows.begin, count = rows.end - rows.begin;
      SparseMatrix block = SparseMatrix(transposed.middleRows(first, count)) * coefficients;
      for (Eigen::Index row = first; row < first + count; ++row) {
        block.coeffRef(row - first, row) += damping[row];
        diagonal_[row] = block.coeff(row - first, row);
      }
      return block;
    };
    blocks_ = map_blocks(damping.size(), multiply_block, kBlockRows);
  }

  const Vector& get_diagonal() const { return diagonal_; }
  double multiply_row(Eigen::Index row, const Vector& values) const {
    return blocks_[row / kBlockRows].row(row % kBlockRows).dot(values);
  }

  Vector operator*(const Vector& values) const {
    Vector product(values.size());
    const auto multiply_block = [&](ArrayBlock rows) {
      product.segment(rows.begin, rows.end - rows.begin).noalias() = blocks_[rows.index] * values;
    };
    parallel_for_blocks(values.size(), multiply_block, kBlockRows);
    return product;
  }

 private:
  static constexpr Eigen::Index kBlockRows = 1024;

  Vector diagonal_;
  std::vector<SparseMatrix> blocks_;
};

/// Improves `values` by conjugate gradients with the Jacobi preconditioner.
void iterate_conjugate_gradients(const NormalMatrix& matrix, const Vector& rhs, Vector& values) {
  constexpr double kTolerance = 1e-6;
  const double threshold = std::max(kTolerance * kTolerance * rhs.squaredNorm(), std::numeric_limits<double>::min());
  const Vector preconditioner = matrix.get_diagonal().cwiseInverse();
  Vector residual = rhs - matrix * values, direction = preconditioner.cwiseProduct(residual);
  double product = residual.dot(direction);
  for (int iteration = 0; iteration < kIterationCount && residual.squaredNorm() >= threshold; ++iteration) {
    const Vector image = matrix * direction;
    const double step = product / direction.dot(image);
    values += step * direction;
    residual -= step * image;
    const double previous_product = std::exchange(product, residual.dot(preconditioner.cwiseProduct(residual)));
    direction = preconditioner.cwiseProduct(residual) + (product / previous_product) * direction;
  }
}

struct ValueBounds {
  Vector low, high;
};

ValueBounds compute_value_bounds(std::span<const Equation> equations, const Vector& values) {
  ValueBounds limits = {values, values};
  for (const Equation& equation : equations) {
    double low = values[equation.unknowns[0]], high = low;
    for (const std::int32_t i : equation.unknowns) low = std::min(low, values[i]), high = std::max(high, values[i]);
    for (const std::int32_t i : equation.unknowns) {
      limits.low[i] = std::min(limits.low[i], low);
      limits.high[i] = std::max(limits.high[i], high);
    }
  }
  return limits;
}

}  // namespace

void solve_bounded_least_squares(std::span<const Equation> equations, std::span<const float> regularization,
                                 std::span<std::vector<float>> channels, const Compute& compute) {
  const auto count = static_cast<Eigen::Index>(regularization.size());
  const Vector damping = Eigen::Map<const Eigen::VectorXf>(regularization.data(), count).cast<double>();
  const NormalMatrix normal_matrix(to_matrix(equations, count), damping);
  const Vector& diagonal = normal_matrix.get_diagonal();

  parallel_for_each(channels.size(), [&](std::size_t channel) {
    compute.throw_if_cancelled();
    Eigen::Map<Eigen::VectorXf> output(channels[channel].data(), count);
    const Vector initial = output.cast<double>(), rhs = damping.cwiseProduct(initial);
    const ValueBounds limits = compute_value_bounds(equations, initial);

    Vector values = initial;
    iterate_conjugate_gradients(normal_matrix, rhs, values);
    values = values.cwiseMax(limits.low).cwiseMin(limits.high);
    for (int sweep = 0; sweep < kSweepCount; ++sweep) {
      compute.throw_if_cancelled();
      for (Eigen::Index i = 0; i < count; ++i) {
        const double step = (rhs[i] - normal_matrix.multiply_row(i, values)) / diagonal[i];
        values[i] = std::clamp(values[i] + step, limits.low[i], limits.high[i]);
      }
    }
    output = values.cast<float>();
  });
}

}  // namespace texkiln
