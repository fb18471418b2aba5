// The oracles are textbook methods, which serve for small matrices that are far from singular.
#include <cmath>
#include <numeric>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

using Grid = std::vector<std::vector<double>>;
using Grids = std::vector<Grid>;

Grid gridOf(size_t rows, size_t columns, const std::function<double(size_t, size_t)>& at) {
  Grid grid(rows, std::vector<double>(columns));
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < columns; ++j) grid[i][j] = at(i, j);
  }
  return grid;
}

Grid identityGrid(size_t n) {
  return gridOf(n, n, [](size_t i, size_t j) { return i == j; });
}

Grid flipped(const Grid& a) {
  return gridOf(a[0].size(), a.size(), [&](size_t i, size_t j) { return a[j][i]; });
}

Grid times(const Grid& a, const Grid& b) {
  const Grid columns = flipped(b);
  return gridOf(a.size(), columns.size(), [&](size_t i, size_t j) {
    return std::inner_product(a[i].begin(), a[i].end(), columns[j].begin(), 0.0);
  });
}

Grid minorOf(const Grid& a, size_t row, size_t column) {
  return gridOf(a.size() - 1, a.size() - 1,
                [&](size_t i, size_t j) { return a[i + (i >= row)][j + (j >= column)]; });
}

double byCofactors(const Grid& a) {
  double total = a.empty() ? 1 : 0;
  for (size_t j = 0; j < a.size(); ++j) {
    total += (j % 2 == 0 ? 1 : -1) * a[0][j] * byCofactors(minorOf(a, 0, j));
  }
  return total;
}

Grid byCramersRule(const Grid& a) {
  return gridOf(a.size(), a.size(), [&](size_t i, size_t j) {
    return ((i + j) % 2 == 0 ? 1 : -1) * byCofactors(minorOf(a, j, i)) / byCofactors(a);
  });
}

Grid choleskyByRows(const Grid& a) {
  Grid l = gridOf(a.size(), a.size(), [](size_t, size_t) { return 0; });
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) {
      const double rest = a[i][j] - std::inner_product(l[i].begin(), l[i].end(), l[j].begin(), 0.0);
      l[i][j] = i == j ? std::sqrt(rest) : rest / l[j][j];
    }
  }
  return l;
}

/// The rising eigenvalues as one row, and the eigenvectors as columns, from the lower triangle.
Grids byJacobisMethod(const Grid& lower) {
  const size_t n = lower.size();
  Grid a = gridOf(n, n, [&](size_t i, size_t j) { return lower[std::max(i, j)][std::min(i, j)]; });
  Grid v = identityGrid(n);
  for (size_t step = 0; step < 7 * n * n; ++step) {
    const size_t p = step % n;
    const size_t q = step / n % n;
    if (p >= q || a[p][q] == 0) continue;
    const double angle = std::atan(2 * a[p][q] / (a[q][q] - a[p][p])) / 2;
    Grid turn = identityGrid(n);
    turn[p][p] = turn[q][q] = std::cos(angle);
    turn[p][q] = std::sin(angle);
    turn[q][p] = -turn[p][q];
    a = times(flipped(turn), times(a, turn));
    v = times(v, turn);
  }
  std::vector<size_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return a[i][i]; });
  return {gridOf(1, n, [&](size_t, size_t j) { return a[order[j]][order[j]]; }),
          gridOf(n, n, [&](size_t i, size_t j) { return v[i][order[j]]; })};
}

/// A power of a'a, in which eigenvalues that are 0 stay so.
Grid powerOfGram(const Grid& a, double power) {
  const Grids parts = byJacobisMethod(times(flipped(a), a));
  const Grid scaled = gridOf(a[0].size(), a[0].size(), [&](size_t i, size_t j) {
    return parts[0][0][j] < 1e-9 ? 0 : parts[1][i][j] * std::pow(parts[0][0][j], power);
  });
  return times(scaled, flipped(parts[1]));
}

Grid squared(const Grid& a) {
  return gridOf(a.size(), a[0].size(), [&](size_t i, size_t j) { return a[i][j] * a[i][j]; });
}

/// The falling singular values, the squares of vh, u times vh, and the projection onto u's columns.
Grids bySquaring(const Grid& a) {
  const size_t n = a[0].size();
  const size_t k = std::min(a.size(), n);
  const Grids parts = byJacobisMethod(times(flipped(a), a));
  return {gridOf(1, k, [&](size_t, size_t j) { return std::sqrt(parts[0][0][n - 1 - j]); }),
          squared(gridOf(k, n, [&](size_t i, size_t j) { return parts[1][j][n - 1 - i]; })),
          times(a, powerOfGram(a, -0.5)), times(a, times(powerOfGram(a, -1), flipped(a)))};
}

/// An oracle that gives `f` each place in the broadcast batch.
Oracle ofEachMatrix(const std::function<Grids(const Grids&)>& f) {
  return [=](const Refs& x) {
    Refs batches;
    for (const Ref& each : x)
      batches.push_back({std::span(each.shape.begin(), each.shape.end() - 2)});
    const Shape batch = broadcastOf(batches);
    Refs results;
    tabulate(batch, DType::float32, [&](const Index& place) {
      Grids inputs;
      for (const Ref& each : x) {
        inputs.push_back(gridOf(each.shape[-2], each.shape[-1], [&](int64_t i, int64_t j) {
          Index index = place;
          index.insert(index.end(), {i, j});
          return each.at(index);
        }));
      }
      const Grids grids = f(inputs);
      results.resize(grids.size(),
                     {batch, x[0].dtype == DType::float64 ? x[0].dtype : DType::float32});
      for (size_t i = 0; i < grids.size(); ++i) {
        if (results[i].values.empty()) {
          results[i].shape.append(std::ssize(grids[i]));
          results[i].shape.append(std::ssize(grids[i][0]));
        }
        for (const auto& row : grids[i])
          results[i].values.insert(results[i].values.end(), row.begin(), row.end());
      }
      return 0;
    });
    return results;
  };
}

/// Positive on the diagonal, with eigenvalues and singular values well apart.
Tensor spreadOut(const Shape& shape) {
  const Tensor steps = range(1, static_cast<double>(shape[-1]) + 1);
  return floats(shape, {-0.4, 0.4}) + eye(shape[-2], shape[-1]) * steps * 2;
}

Calls callsOn(const std::vector<Tensors>& inputs, const decltype(Call::run)& run,
              const std::function<Grids(const Grids&)>& oracle) {
  Calls calls;
  for (const Tensors& each : inputs) calls.push_back({each, run, ofEachMatrix(oracle)});
  return calls;
}

std::vector<Tensors> squareInputs() {
  return {{spreadOut({1, 1})}, {spreadOut({4, 4})}, {spreadOut({2, 1, 3, 3})}};
}

Calls solveCalls() {
  return callsOn({{spreadOut({1, 1}), floats({1, 2})},
                  {reverse(spreadOut({4, 4}), 0), floats({4, 2})},
                  {spreadOut({3, 3}), floats({2, 2, 3, 2})},
                  {spreadOut({2, 1, 2, 2}), floats({3, 2, 1})},
                  {ints({{2, 1}, {1, 3}}), ints({{1}, {2}})}},
                 WEFT_CALL(linalg::solve(x[0], x[1])),
                 [](const Grids& x) -> Grids { return {times(byCramersRule(x[0]), x[1])}; });
}

Calls lstsqCalls() {
  Calls calls = callsOn({{spreadOut({5, 2}), floats({5, 2})},
                         {spreadOut({2, 2, 4}), floats({2, 1})},
                         {spreadOut({3, 3}), floats({2, 3, 1})},
                         {tensor({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {1, 1, 1}}), floats({4, 2})}},
                        WEFT_CALL(linalg::lstsq(x[0], x[1])), [](const Grids& x) -> Grids {
                          return {times(powerOfGram(x[0], -1), times(flipped(x[0]), x[1]))};
                        });
  calls.back().isSmooth = false;
  return calls;
}

Calls invCalls() {
  return callsOn(squareInputs(), WEFT_CALL(linalg::inv(x[0])),
                 [](const Grids& x) -> Grids { return {byCramersRule(x[0])}; });
}

Calls detCalls() {
  std::vector<Tensors> inputs = squareInputs();
  inputs.push_back({reverse(spreadOut({3, 3}), 1)});
  // Of ranks 2, 1 and 0, beside one that is not singular.
  inputs.push_back({stack({range(1, 10).reshape({3, 3}), ones({3, 3}), zeros({3, 3}), eye(3)})});
  return callsOn(inputs, WEFT_CALL(linalg::det(x[0]).expandDims(-1).expandDims(-1)),
                 [](const Grids& x) -> Grids { return {Grid{{byCofactors(x[0])}}}; });
}

Calls choleskyCalls() {
  return callsOn(squareInputs(), WEFT_CALL(linalg::cholesky(x[0])),
                 [](const Grids& x) -> Grids { return {choleskyByRows(x[0])}; });
}

// A vector's sign is arbitrary, so these compare what doesn't depend on it.

Calls eighCalls() {
  const auto run = [](const Tensors& x) -> Outputs {
    const auto [values, vectors] = linalg::eigh(x[0]);
    return {expandDims(values, -2), square(vectors)};
  };
  return callsOn(squareInputs(), run, [](const Grids& x) -> Grids {
    const Grids parts = byJacobisMethod(x[0]);
    return {parts[0], squared(parts[1])};
  });
}

Calls svdCalls() {
  const auto oracle = [](const Grids& x) { return bySquaring(x[0]); };
  const auto thin = [](const Tensors& x) -> Outputs {
    const auto [u, s, vh] = linalg::svd(x[0], false);
    return {expandDims(s, -2), square(vh), matMul(u, vh), matMul(u, u, false, true)};
  };
  Calls calls = callsOn(
      {{spreadOut({1, 1})}, {spreadOut({3, 3})}, {spreadOut({2, 4, 2})}, {spreadOut({2, 4})}}, thin,
      oracle);
  const auto full = [](const Tensors& x) -> Outputs {
    const auto [u, s, vh] = linalg::svd(x[0]);
    const Tensor others = slice(u, {0, 2});
    return {expandDims(s, 0), square(vh), matMul(slice(u, 0, {4, 2}), vh),
            eye(4) - matMul(others, others, false, true)};
  };
  calls.push_back({{spreadOut({4, 2})}, full, ofEachMatrix(oracle)});
  return calls;
}

std::vector<OpRow> factorizationRows() {
  return {
      {.name = "linalg.solve",
       .calls = solveCalls,
       .refusals = {WEFT_REFUSAL(linalg::solve(ones({2, 3}), ones({2})), "solve", "square",
                                 "[2,3]"),
                    WEFT_REFUSAL(linalg::solve(eye(2), ones({3})), "solve", "[2,2]", "[3]"),
                    WEFT_REFUSAL(linalg::solve(eye(2), ones({3, 1})), "solve", "[2,2]", "[3,1]"),
                    WEFT_REFUSAL(linalg::solve(eye(2, 2, {2}), ones({3, 2, 1})), "solve",
                                 "broadcast"),
                    WEFT_REFUSAL(linalg::solve(ones({2, 2}), ones({2})), "solve", "is singular")}},
      {.name = "linalg.lstsq",
       .calls = lstsqCalls,
       .refusals = {WEFT_REFUSAL(linalg::lstsq(eye(2), ones({2}), -1), "lstsq", "rcond"),
                    WEFT_REFUSAL(linalg::lstsq(ones({2}), ones({2})), "lstsq", "[2]")}},
      {.name = "linalg.inv",
       .calls = invCalls,
       .refusals = {WEFT_REFUSAL(linalg::inv(range(1, 10).reshape({3, 3})), "inv", "is singular"),
                    WEFT_REFUSAL(linalg::inv(stack({eye(2), zeros({2, 2}), ones({2, 2})})), "inv",
                                 "matrix 1 of the batch is singular")}},
      {.name = "linalg.det",
       .calls = detCalls,
       .refusals = {WEFT_REFUSAL(linalg::det(ones({2, 3})), "det", "square"),
                    WEFT_REFUSAL(linalg::det(fill({1, 1}, "a")), "det", "string")}},
      {.name = "linalg.cholesky",
       .calls = choleskyCalls,
       .refusals = {WEFT_REFUSAL(linalg::cholesky({{1, 2}, {2, 1}}), "cholesky",
                                 "is not positive definite")}},
      {.name = "linalg.eigh",
       .calls = eighCalls,
       .refusals = {WEFT_REFUSAL(linalg::eigh(ones({2, 3})), "eigh", "square")}},
      {.name = "linalg.svd",
       .calls = svdCalls,
       .refusals = {WEFT_REFUSAL(linalg::svd({1, 2}), "svd", "[2]")}},
  };
}

const OpRows kFactorizationRows(factorizationRows);

}  // namespace
}  // namespace weft::test
