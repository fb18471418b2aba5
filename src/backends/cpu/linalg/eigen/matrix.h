// Eigen, for the files of this folder alone.
#pragma once

// A program's own Eigen may be built for other instructions, and then aligns its memory otherwise.
// Under another name, the linker can't take one of its functions for one of ours.
#define Eigen weft_eigen
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_MPL2_ONLY

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include "backends/cpu/linalg/dense.h"

namespace weft::cpu::dense {

using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

inline Eigen::Map<const RowMajorMatrix> mapped(In x) {
  return {x.data, static_cast<Index>(x.rows), static_cast<Index>(x.columns)};
}

inline Eigen::Map<RowMajorMatrix> mapped(Out x) {
  return {x.data, static_cast<Index>(x.rows), static_cast<Index>(x.columns)};
}

/// A product of any two expressions, for which Eigen would otherwise compile a routine each.
inline Matrix productOf(const Matrix& a, const Matrix& b) { return a * b; }

}  // namespace weft::cpu::dense
