// Factorisations of one matrix of doubles. The files that define them know nothing else of Weft,
// since Eigen is slow to compile.
#pragma once

#include <cstdint>
#include <span>

namespace weft::cpu::dense {

/// In row-major order. A vector is one column.
template <class T>
struct View {
  T* data;
  int64_t rows;
  int64_t columns;
};

using In = View<const double>;
using Out = View<double>;

// Each of these has a result that is not empty.

/// False if a is singular.
bool solve(In a, In b, Out x);
bool invert(In a, Out inverse);

double determinant(In a);

/// As `ir::DetGrad` defines it.
void determinantGradient(In a, std::span<const In> directions, Out gradient);

/// False if a is not positive definite.
bool cholesky(In a, Out l);

// These give NaN for a matrix that isn't finite, and false if their iterations don't converge.

bool eigh(In a, Out values, Out vectors);
bool svd(In a, Out u, Out s, Out vh);
bool leastSquares(In a, In b, double rcond, Out x);

}  // namespace weft::cpu::dense
