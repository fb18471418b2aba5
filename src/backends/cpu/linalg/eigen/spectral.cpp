// Eigenvalues and singular values. Eigen 3.4's own SVDs don't serve: its Jacobi method takes
// seconds for a few hundred rows, and its other one takes as long to compile as all the rest.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "backends/cpu/linalg/eigen/matrix.h"

namespace weft::cpu::dense {
namespace {

/// The rotation that takes (x, y) to (length, 0).
struct Rotation {
  Rotation(double x, double y) : length(std::hypot(x, y)) {
    if (length == 0) return;
    cosine = x / length;
    sine = y / length;
  }

  void turn(double& x, double& y) const {
    const double turned = cosine * x + sine * y;
    y = cosine * y - sine * x;
    x = turned;
  }
  void turnColumns(Matrix& matrix, Index i, Index j) const {
    matrix.applyOnTheRight(i, j, Eigen::JacobiRotation<double>(cosine, -sine));
  }

  double length;
  double cosine = 1;
  double sine = 0;
};

/// A square matrix as u * b * v', where b has only a diagonal and the one above it. The method of
/// Golub and Kahan rotates b until it is diagonal.
struct Bidiagonal {
  Vector diagonal;
  Vector above;
  Matrix u = Matrix::Identity(diagonal.size(), diagonal.size());
  Matrix v = u;

  bool diagonalize() {
    constexpr int kMostSweepsForEach = 60;  // Two or three are usual.
    Index sweepsLeft = kMostSweepsForEach * diagonal.size();
    for (Index last = diagonal.size() - 1; last > 0;) {
      Index first = last;
      while (first > 0 && !splitsAfter(first - 1)) --first;
      if (first == last) {
        --last;
        continue;
      }
      if (sweepsLeft-- == 0) return false;
      Index least = last;
      double scale = std::abs(diagonal[last]);
      for (Index i = first; i < last; ++i) {
        scale = std::max({scale, std::abs(diagonal[i]), std::abs(above[i])});
        if (std::abs(diagonal[i]) < std::abs(diagonal[least])) least = i;
      }
      if (std::abs(diagonal[least]) > kEpsilon * scale) {
        sweep(first, last, scale);
      } else {
        diagonal[least] = 0;
        least < last ? clearRow(least, last) : clearColumn(first, last);
      }
    }
    return true;
  }

 private:
  bool splitsAfter(Index i) {
    constexpr double kTiny = 1e-280;  // The largest element is about 1.
    const double rounding = kEpsilon * (std::abs(diagonal[i]) + std::abs(diagonal[i + 1]));
    if (std::abs(above[i]) <= rounding + kTiny) above[i] = 0;
    return above[i] == 0;
  }

  /// Pushes the element beside a zero on the diagonal along its row, and out of the block.
  void clearRow(Index row, Index last) {
    double stray = std::exchange(above[row], 0);
    for (Index i = row + 1; i <= last; ++i) {
      const Rotation rotation(diagonal[i], std::exchange(stray, 0));
      diagonal[i] = rotation.length;
      rotation.turnColumns(u, i, row);
      if (i < last) rotation.turn(above[i], stray);
    }
  }

  /// The same up the last column.
  void clearColumn(Index first, Index last) {
    double stray = std::exchange(above[last - 1], 0);
    for (Index i = last - 1; i >= first; --i) {
      const Rotation rotation(diagonal[i], std::exchange(stray, 0));
      diagonal[i] = rotation.length;
      rotation.turnColumns(v, i, last);
      if (i > first) rotation.turn(above[i - 1], stray);
    }
  }

  /// Wilkinson's shift for b'b, where b is divided by `scale`.
  double shiftOf(Index first, Index last, double scale) const {
    const auto square = [scale](double x) { return (x / scale) * (x / scale); };
    const double top =
        square(diagonal[last - 1]) + (last - 1 > first ? square(above[last - 2]) : 0);
    const double bottom = square(diagonal[last]) + square(above[last - 1]);
    const double corner = (diagonal[last - 1] / scale) * (above[last - 1] / scale);
    const double half = (top - bottom) / 2;
    return bottom - corner * corner / (half + std::copysign(std::hypot(half, corner), half));
  }

  /// One shifted QR step, which chases a stray element from the block's top to its bottom.
  void sweep(Index first, Index last, double scale) {
    const double lead = diagonal[first] / scale;
    double stray = lead * (above[first] / scale);
    for (Index i = first; i < last; ++i) {
      const double kept = i == first ? lead * lead - shiftOf(first, last, scale) : above[i - 1];
      const Rotation right(kept, std::exchange(stray, 0));
      if (i > first) above[i - 1] = right.length;
      right.turn(diagonal[i], above[i]);
      right.turn(stray, diagonal[i + 1]);
      right.turnColumns(v, i, i + 1);

      const Rotation left(diagonal[i], std::exchange(stray, 0));
      diagonal[i] = left.length;
      left.turn(above[i], diagonal[i + 1]);
      if (i + 1 < last) left.turn(stray, above[i + 1]);
      left.turnColumns(u, i, i + 1);
    }
  }
};

/// Householder reflections, of which the ith leaves the first `i + skipped` rows alone.
struct Reflections {
  Matrix normals;
  Index skipped;
  Vector weights = Vector::Zero(normals.cols());

  /// Makes the ith from its column of `normals`, and gives what that column is taken to.
  double make(Index i) {
    double length = 0;
    normals.col(i).tail(normals.rows() - i - skipped).makeHouseholderInPlace(weights[i], length);
    return length;
  }
  auto normal(Index i) const { return normals.col(i).tail(normals.rows() - i - skipped - 1); }

  void multiply(Matrix& x) const {
    Eigen::HouseholderSequence<Matrix, Vector> product(normals, weights);
    product.setLength(normals.cols() - skipped).setShift(skipped).applyThisOnTheLeft(x);
  }
};

struct Decomposition {
  Matrix u;
  Vector s;
  Matrix v;
};

/// Of a finite matrix with no more columns than rows.
std::optional<Decomposition> decomposeTall(Matrix a, bool isFull) {
  const Index m = a.rows();
  const Index n = a.cols();
  Decomposition result{Matrix::Identity(m, isFull ? m : n), Vector(n), Matrix(n, n)};
  if (n == 0) return result;
  const double largest = a.cwiseAbs().maxCoeff();
  const double scale = largest == 0 ? 1 : std::ldexp(1.0, std::ilogb(largest));
  a /= scale;

  Reflections left{std::move(a), 0};
  Reflections right{Matrix::Zero(n, n), 1};
  Bidiagonal b{Vector(n), Vector(n - 1)};
  Vector workspace(m);
  for (Index i = 0; i < n; ++i) {
    b.diagonal[i] = left.make(i);
    const Index rest = n - i - 1;
    if (rest == 0) break;
    left.normals.bottomRightCorner(m - i, rest)
        .applyHouseholderOnTheLeft(left.normal(i), left.weights[i], workspace.data());
    right.normals.col(i).tail(rest) = left.normals.row(i).tail(rest);
    b.above[i] = right.make(i);
    left.normals.bottomRightCorner(m - i - 1, rest)
        .applyHouseholderOnTheRight(right.normal(i), right.weights[i], workspace.data());
  }
  if (!b.diagonalize()) return {};

  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return -std::abs(b.diagonal[i]); });
  for (Index i = 0; i < n; ++i) {
    const double value = b.diagonal[order[i]];
    result.s[i] = std::abs(value) * scale;
    result.u.col(i).head(n) = b.u.col(order[i]);
    result.v.col(i) = b.v.col(order[i]) * (value < 0 ? -1 : 1);
  }
  left.multiply(result.u);
  if (n > 1) right.multiply(result.v);
  return result;
}

std::optional<Decomposition> decompose(In a, bool isFull) {
  if (a.rows >= a.columns) return decomposeTall(mapped(a), isFull);
  auto flipped = decomposeTall(mapped(a).transpose(), isFull);
  if (flipped) flipped->u.swap(flipped->v);
  return flipped;
}

bool fillWithNaN(std::initializer_list<Out> results) {
  for (const Out result : results) mapped(result).fill(NAN);
  return true;
}

}  // namespace

bool eigh(In a, Out values, Out vectors) {
  const Matrix lower = mapped(a).triangularView<Eigen::Lower>();
  if (!lower.allFinite()) return fillWithNaN({values, vectors});
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(lower);
  if (solver.info() != Eigen::Success) return false;
  mapped(values) = solver.eigenvalues();
  mapped(vectors) = solver.eigenvectors();
  return true;
}

bool svd(In a, Out u, Out s, Out vh) {
  if (!mapped(a).allFinite()) return fillWithNaN({u, s, vh});
  const auto parts = decompose(a, u.columns != vh.rows);
  if (!parts) return false;
  mapped(u) = parts->u;
  mapped(s) = parts->s;
  mapped(vh) = parts->v.transpose();
  return true;
}

bool leastSquares(In a, In b, double rcond, Out x) {
  if (!mapped(a).allFinite()) return fillWithNaN({x});
  const auto parts = decompose(a, false);
  if (!parts) return false;
  const auto& [u, s, v] = *parts;
  Matrix weights = productOf(u.transpose(), mapped(b));
  for (Index i = 0; i < s.size(); ++i) weights.row(i) /= s[i] > rcond * s[0] ? s[i] : HUGE_VAL;
  mapped(x) = productOf(v, weights);
  return true;
}

}  // namespace weft::cpu::dense
