// What is worked out by Gaussian elimination.
#include <algorithm>
#include <vector>

#include "backends/cpu/linalg/eigen/matrix.h"

namespace weft::cpu::dense {
namespace {

/// Whether a pivot is no more than the rounding of the terms that cancelled to give it. That
/// doesn't depend on how the columns are scaled.
bool hasZeroPivot(const Matrix& lu) {
  for (Index i = 0; i < lu.rows(); ++i) {
    double terms = 0;
    for (Index k = 0; k < i; ++k) terms += std::abs(lu(i, k) * lu(k, i));
    if (std::abs(lu(i, i)) <= 4 * kEpsilon * terms && std::isfinite(terms)) return true;
  }
  return false;
}

bool solveBy(In a, const Matrix& b, Out x) {
  const Eigen::PartialPivLU<Matrix> lu(mapped(a));
  if (hasZeroPivot(lu.matrixLU())) return false;
  const Matrix solution = lu.solve(b);
  mapped(x) = solution;
  return true;
}

/// `determinantGradient` at a diagonal matrix. The gradient itself is one more direction. Each term
/// of the determinant takes an element from every direction, in some rows and the same columns,
/// and the diagonal's elements in all other rows.
class GradientAtDiagonal {
 public:
  GradientAtDiagonal(const Vector& diagonal, const std::vector<Matrix>& directions)
      : diagonal_(diagonal),
        directions_(directions),
        productsFrom_(Vector::Ones(diagonal.size() + 1)),
        sum_(Matrix::Zero(diagonal.size(), diagonal.size())) {
    for (Index i = diagonal.size(); i-- > 0;) productsFrom_[i] = productsFrom_[i + 1] * diagonal[i];
    choose(0, 1);
  }

  const Matrix& sum() const { return sum_; }

 private:
  /// `product` is of the diagonal's elements before `first` whose rows are not chosen.
  void choose(Index first, double product) {
    if (rows_.size() > directions_.size()) return addTerms(product * productsFrom_[first]);
    for (Index row = first; row < diagonal_.size(); ++row) {
      rows_.push_back(row);
      choose(row + 1, product);
      rows_.pop_back();
      product *= diagonal_[row];
    }
  }

  /// Both lists go through every order, and end sorted as they began.
  void addTerms(double product) {
    columns_ = rows_;
    do {
      do {
        double term = product;
        for (size_t i = 1; i < rows_.size(); ++i) {
          term *= directions_[i - 1](rows_[i], columns_[i]);
          for (size_t j = 0; j < i; ++j) {
            if ((rows_[j] < rows_[i]) != (columns_[j] < columns_[i])) term = -term;
          }
        }
        sum_(rows_[0], columns_[0]) += term;
      } while (std::next_permutation(columns_.begin(), columns_.end()));
    } while (std::next_permutation(rows_.begin(), rows_.end()));
  }

  const Vector& diagonal_;
  const std::vector<Matrix>& directions_;
  Vector productsFrom_;
  Matrix sum_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
};

}  // namespace

bool solve(In a, In b, Out x) { return solveBy(a, mapped(b), x); }

bool invert(In a, Out inverse) { return solveBy(a, Matrix::Identity(a.rows, a.rows), inverse); }

double determinant(In a) {
  if (a.rows == 0) return 1;
  const Eigen::PartialPivLU<Matrix> lu(mapped(a));
  // With its exponent kept apart, the product can't leave the range on its way.
  auto product = static_cast<double>(lu.permutationP().determinant());
  int exponent = 0;
  for (Index i = 0; i < lu.rows(); ++i) {
    int more = 0;
    product = std::frexp(product * lu.matrixLU()(i, i), &more);
    exponent += std::isfinite(product) ? more : 0;
  }
  return product == 0 ? 0 : std::ldexp(product, exponent);
}

// With full pivoting, even a singular a has `left * a * right` diagonal for two matrices whose
// determinants are 1 or -1.
void determinantGradient(In a, std::span<const In> directions, Out gradient) {
  if (!mapped(a).allFinite()) return mapped(gradient).fill(NAN);
  const Eigen::FullPivLU<Matrix> lu(mapped(a));
  const Vector diagonal = lu.matrixLU().diagonal();
  Matrix factors = lu.matrixLU();
  const Index n = factors.rows();
  for (Index i = 0; i < n && diagonal[i] != 0; ++i) factors.row(i).tail(n - i) /= diagonal[i];
  Matrix left = lu.permutationP();
  factors.triangularView<Eigen::UnitLower>().solveInPlace(left);
  factors.transposeInPlace();
  Matrix right = Matrix(lu.permutationQ()).transpose();
  factors.triangularView<Eigen::UnitLower>().solveInPlace(right);
  right.transposeInPlace();

  std::vector<Matrix> moved;
  moved.reserve(directions.size());
  for (const In direction : directions) {
    moved.push_back(productOf(productOf(left, mapped(direction)), right));
  }
  const Matrix back = productOf(
      productOf(left.transpose(), GradientAtDiagonal(diagonal, moved).sum()), right.transpose());
  mapped(gradient) = back * (lu.permutationP().determinant() * lu.permutationQ().determinant());
}

bool cholesky(In a, Out l) {
  const Eigen::LLT<Matrix> factors(mapped(a));
  if (factors.info() != Eigen::Success) return false;
  mapped(l) = factors.matrixL();
  return true;
}

}  // namespace weft::cpu::dense
