// QR by Householder reflections. Eigen's would differ in its signs, and lacks the CPU's widest
// vectors unless the whole library is built for them.
#include <cmath>
#include <numeric>
#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/linalg/reflect.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"
#include "ir/linalg/factorization.h"

namespace weft::cpu {
namespace {

/// x [m, n] is q [m, k] times r [k, n].
template <class T>
struct QrMatrices {
  int64_t m;
  int64_t n;
  int64_t k;
  const T* x;
  T* q;
  T* r;
};

/// I - weight * v * v', which takes a column to `image` on its first axis.
struct Reflection {
  double weight;
  double image;
};

template <class T>
double sumOfSquares(const T* x, int64_t length, int64_t step) {
  std::array<double, 4> sums{};
  int64_t i = 0;
  for (; i + 4 <= length; i += 4) {
    for (int j = 0; j < 4; ++j) sums[j] += double{x[(i + j) * step]} * x[(i + j) * step];
  }
  for (; i < length; ++i) sums[0] += double{x[i * step]} * x[i * step];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

/// Replaces a column, whose elements lie `step` apart, with its reflection's v.
template <class T>
Reflection makeReflection(T* column, int64_t length, int64_t step) {
  double squares = sumOfSquares(column, length, step);
  double scale = 1;
  if (squares < 1e-280 || squares > 1e280) {  // Some may have left the range of a double.
    scale = 0;
    for (int64_t i = 0; i < length; ++i)
      scale = std::max<double>(scale, std::abs(column[i * step]));
    if (scale == 0) {
      column[0] = 1;
      return {2, 0};
    }
    for (int64_t i = 0; i < length; ++i) column[i * step] /= static_cast<T>(scale);
    squares = sumOfSquares(column, length, step);
  }
  const double first = std::exchange(column[0], 1);
  const double image = first > 0 ? -std::sqrt(squares) : std::sqrt(squares);
  const double factor = 1 / (first - image);
  for (int64_t i = 1; i < length; ++i) column[i * step] = static_cast<T>(column[i * step] * factor);
  return {(image - first) / image, image * scale};
}

/// For a small or very thin matrix, in double. `work` has room for m * (min(m, n) + 2) numbers.
template <class T>
void qrByColumns(const QrMatrices<T>& matrices, double* work) {
  const auto [m, n, k, x, q, r] = matrices;
  const int64_t steps = std::min(m, n);
  double* weights = work + m * (steps + 1);
  for (int64_t j = 0; j < n; ++j) {
    const int64_t done = std::min(j, steps);
    double* column = work + done * m;
    for (int64_t i = 0; i < m; ++i) column[i] = x[i * n + j];
    for (int64_t i = 0; i < done; ++i) {
      reflectColumn(work + i * m + i, weights[i], column + i, m - i);
      r[i * n + j] = static_cast<T>(column[i]);
    }
    if (j >= steps) continue;
    const auto [weight, image] = makeReflection(column + j, m - j, 1);
    weights[j] = weight;
    r[j * n + j] = static_cast<T>(image);
  }
  double* column = work + steps * m;
  for (int64_t j = 0; j < k; ++j) {
    for (int64_t i = 0; i < m; ++i) column[i] = i == j ? 1 : 0;
    for (int64_t i = std::min(j, steps - 1); i >= 0; --i) {
      reflectColumn(work + i * m + i, weights[i], column + i, m - i);
    }
    for (int64_t i = 0; i < m; ++i) q[i * k + j] = static_cast<T>(column[i]);
  }
}

/// The reflections of one panel multiply to I + V S V', where V holds their vectors and S is small
/// and triangular. In that form they reach the other panels as matrix products.
template <class T>
class QrByPanels {
 public:
  explicit QrByPanels(const QrMatrices<T>& matrices)
      : of_(matrices),
        steps_(std::min(of_.m, of_.n)),
        blocks_(ceilDiv(steps_, kWidth)),
        panels_(blocks_ * of_.m * kWidth),
        triangles_(blocks_ * kWidth * kWidth) {}

  void run() {
    for (int64_t block = 0; block < blocks_; ++block) load(block, panelOf(block));
    for (int64_t block = 0; block < blocks_; ++block) {
      factorPanel(block);
      forEachPanel(block + 1, blocks_,
                   [&](int64_t later) { reflect(block, true, panelOf(later)); });
    }
    forEachPanel(blocks_, ceilDiv(of_.n, kWidth), [&](int64_t index) { finishWideR(index); });
    // The last panels of q take the longest, so each task has some from both ends.
    const int64_t count = ceilDiv(of_.k, kWidth);
    forEachPanel(0, count, [&](int64_t i) { formQ(i % 2 == 0 ? i / 2 : count - 1 - i / 2); });
  }

 private:
  static constexpr int64_t kWidth = kPanelColumns;
  using Square = std::array<T, kWidth * kWidth>;

  T* panelOf(int64_t block) const { return panels_.data() + block * of_.m * kWidth; }
  T* triangleOf(int64_t block) const { return triangles_.data() + block * kWidth * kWidth; }
  static int64_t columnsIn(int64_t index, int64_t all) {
    return std::min(kWidth, all - index * kWidth);
  }

  template <class Visit>
  void forEachPanel(int64_t first, int64_t end, const Visit& visit) const {
    parallelFor(end - first, of_.m * kWidth * 4, [&](int64_t from, int64_t to) {
      for (int64_t i = from; i < to; ++i) visit(first + i);
    });
  }

  void load(int64_t index, T* panel) const {
    const int64_t columns = columnsIn(index, of_.n);
    for (int64_t i = 0; i < of_.m; ++i, panel += kWidth) {
      std::fill(std::copy_n(of_.x + i * of_.n + index * kWidth, columns, panel), panel + kWidth, 0);
    }
  }

  /// Copies a panel's first rows into a result that has `all` columns.
  static void store(const T* panel, int64_t rows, int64_t index, T* result, int64_t all) {
    for (int64_t i = 0; i < rows; ++i) {
      std::copy_n(panel + i * kWidth, columnsIn(index, all), result + i * all + index * kWidth);
    }
  }

  /// Writes the panel's columns of r, and leaves V in their place.
  void factorPanel(int64_t block) {
    const int64_t top = block * kWidth;
    store(panelOf(block), top, block, of_.r, of_.n);
    T* panel = panelOf(block) + top * kWidth;
    T* r = of_.r + top * of_.n + top;
    T* triangle = triangleOf(block);
    std::fill_n(triangle, kWidth * kWidth, 0);
    for (int64_t j = 0; j < columnsIn(block, steps_); ++j) {
      const int64_t length = of_.m - top - j;
      T* row = panel + j * kWidth;
      const auto [weight, image] = makeReflection(row + j, length, kWidth);
      alignas(64) std::array<T, kWidth> along{};
      addProduct({1, length, row + j, true, row, along.data()});
      for (T& each : along) each = static_cast<T>(each * -weight);
      // The columns before this one are earlier vectors, whose products with it give S.
      for (int64_t i = 0; i < j; ++i) {
        const T* from = triangle + i * kWidth;
        triangle[i * kWidth + j] = std::inner_product(from + i, from + j, along.begin() + i, T{});
      }
      triangle[j * kWidth + j] = static_cast<T>(-weight);
      std::fill_n(along.begin(), j + 1, 0);
      addProduct({length, 1, row + j, false, along.data(), row});
      r[j * of_.n + j] = static_cast<T>(image);
      for (int64_t i = j + 1; i < columnsIn(block, of_.n); ++i) {
        r[j * of_.n + i] = std::exchange(row[i], 0);
      }
    }
  }

  /// Multiplies a panel by a block's reflections, or by their transpose.
  void reflect(int64_t block, bool isTransposed, T* panel) const {
    const int64_t top = block * kWidth;
    const int64_t count = columnsIn(block, steps_);
    const T* v = panelOf(block) + top * kWidth;
    alignas(64) Square along{};
    alignas(64) Square weighted{};
    addProduct({count, of_.m - top, v, true, panel + top * kWidth, along.data()});
    addProduct({count, count, triangleOf(block), isTransposed, along.data(), weighted.data()});
    addProduct({of_.m - top, count, v, false, weighted.data(), panel + top * kWidth});
  }

  /// For the columns of a wide matrix that lie past the last reflection's panel.
  void finishWideR(int64_t index) const {
    const ScratchArray<T> panel(of_.m * kWidth);
    load(index, panel.data());
    for (int64_t block = 0; block < blocks_; ++block) reflect(block, true, panel.data());
    store(panel.data(), of_.m, index, of_.r, of_.n);
  }

  /// Later blocks leave these columns of the identity as they are.
  void formQ(int64_t index) const {
    const ScratchArray<T> panel(of_.m * kWidth);
    std::fill_n(panel.data(), panel.size(), 0);
    for (int64_t j = 0; j < columnsIn(index, of_.k); ++j)
      panel[(index * kWidth + j) * kWidth + j] = 1;
    for (int64_t block = std::min(index, blocks_ - 1); block >= 0; --block) {
      reflect(block, false, panel.data());
    }
    store(panel.data(), of_.m, index, of_.q, of_.k);
  }

  QrMatrices<T> of_;
  int64_t steps_;
  int64_t blocks_;
  ScratchArray<T> panels_;
  ScratchArray<T> triangles_;
};

template <class T>
void qrOfBatch(int64_t count, const QrMatrices<T>& first) {
  const int64_t m = first.m;
  const int64_t n = first.n;
  const int64_t k = first.k;
  const int64_t steps = std::min(m, n);
  const bool isByColumns = m <= 4 || n <= 16;
  const auto factor = [&](int64_t begin, int64_t end) {
    const ScratchArray<double> work(isByColumns ? m * (steps + 2) : 0);
    std::fill(first.r + begin * k * n, first.r + end * k * n, 0);
    for (int64_t i = begin; i < end; ++i) {
      const QrMatrices<T> one{
          m, n, k, first.x + i * m * n, first.q + i * m * k, first.r + i * k * n};
      isByColumns ? qrByColumns(one, work.data()) : QrByPanels<T>(one).run();
    }
  };
  // The threads share out either the matrices, or each one in turn.
  if (!isByColumns && count < threadCount()) return factor(0, count);
  parallelFor(count, 16 * m * std::max(n, k), factor);
}

void qrOfEach(const ir::FactorizationPlan& plan, Inputs inputs, Outputs outputs) {
  if (outputs[0]->size() == 0) return;
  const Shape& shape = inputs[0].shape;
  withElementType<float, double>(outputs[0]->dtype(), [&]<class T>(T) {
    qrOfBatch<T>(plan.batch.elements(),
                 {shape[-2], shape[-1], plan.results[0].shape[-1], inputs[0].host().data<T>(),
                  outputs[0]->data<T>(), outputs[1]->data<T>()});
  });
}

}  // namespace

void registerQrKernel() { addKernel<ir::Qr, qrOfEach>(kName); }

}  // namespace weft::cpu
