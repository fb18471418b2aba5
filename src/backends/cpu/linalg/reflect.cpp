#include "backends/cpu/linalg/reflect.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/linalg/reflect.cpp"
#include <hwy/foreach_target.h>
// Only now may the other Highway headers come.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void reflectByVectors(const double* HWY_RESTRICT v, double weight, double* HWY_RESTRICT column,
                      int64_t length) {
  double along = 0;
  int64_t i = 0;
#if HWY_HAVE_FLOAT64
  constexpr hn::ScalableTag<double> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  for (; i + 2 * kLanes <= length; i += 2 * kLanes) {
    even = hn::MulAdd(hn::LoadU(d, v + i), hn::LoadU(d, column + i), even);
    odd = hn::MulAdd(hn::LoadU(d, v + i + kLanes), hn::LoadU(d, column + i + kLanes), odd);
  }
  if (i > 0) along = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
#endif
  for (; i < length; ++i) along += v[i] * column[i];
  along *= weight;
  for (i = 0; i < length; ++i) column[i] -= along * v[i];
}

/// Sums `Rows` rows by two vectors at a time, over the terms from `begin` to `end`.
template <int Rows, class T>
HWY_INLINE void addTileRows(const PanelProduct<T>& product, int64_t top, int64_t begin,
                            int64_t end) {
  const int64_t rowStep = product.isTransposed ? 1 : kPanelColumns;
  const int64_t termStep = product.isTransposed ? kPanelColumns : 1;
  const T* a = product.a + top * rowStep;
  const T* b = product.b;
  T* out = product.out + top * kPanelColumns;
  if constexpr (sizeof(T) == sizeof(double) && !HWY_HAVE_FLOAT64) {
    for (int row = 0; row < Rows; ++row) {
      for (int64_t term = begin; term < end; ++term) {
        const T factor = a[row * rowStep + term * termStep];
        for (int64_t i = 0; i < kPanelColumns; ++i) {
          out[row * kPanelColumns + i] += factor * b[term * kPanelColumns + i];
        }
      }
    }
  } else {
    constexpr hn::ScalableTag<T> d;
    constexpr int64_t kLanes = hn::MaxLanes(d);
    for (int64_t column = 0; column < kPanelColumns; column += 2 * kLanes) {
      hn::Vec<decltype(d)> sums[Rows][2];
      for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(d);
      for (int64_t term = begin; term < end; ++term) {
        const auto left = hn::LoadU(d, b + term * kPanelColumns + column);
        const auto right = hn::LoadU(d, b + term * kPanelColumns + column + kLanes);
#pragma GCC unroll 4
        for (int row = 0; row < Rows; ++row) {
          const auto factor = hn::Set(d, a[row * rowStep + term * termStep]);
          sums[row][0] = hn::MulAdd(factor, left, sums[row][0]);
          sums[row][1] = hn::MulAdd(factor, right, sums[row][1]);
        }
      }
#pragma GCC unroll 4
      for (int row = 0; row < Rows; ++row) {
        T* to = out + row * kPanelColumns + column;
        hn::StoreU(hn::Add(hn::LoadU(d, to), sums[row][0]), d, to);
        hn::StoreU(hn::Add(hn::LoadU(d, to + kLanes), sums[row][1]), d, to + kLanes);
      }
    }
  }
}

template <class T>
HWY_INLINE void addTiles(const PanelProduct<T> product) {
  // So many rows of both operands stay in the L1 cache. Short sums also gather less error.
  constexpr int64_t kTerms = 256 / sizeof(T);
  for (int64_t begin = 0; begin < product.depth; begin += kTerms) {
    const int64_t end = std::min(begin + kTerms, product.depth);
    int64_t top = 0;
    for (; top + 4 <= product.rows; top += 4) addTileRows<4>(product, top, begin, end);
    for (; top < product.rows; ++top) addTileRows<1>(product, top, begin, end);
  }
}

void addFloatProduct(const PanelProduct<float>& product) { addTiles(product); }
void addDoubleProduct(const PanelProduct<double>& product) { addTiles(product); }

}  // namespace
}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(reflectByVectors);
HWY_EXPORT(addFloatProduct);
HWY_EXPORT(addDoubleProduct);

void reflectColumn(const double* v, double weight, double* column, int64_t length) {
  HWY_DYNAMIC_DISPATCH(reflectByVectors)(v, weight, column, length);
}

void addProduct(const PanelProduct<float>& product) {
  HWY_DYNAMIC_DISPATCH(addFloatProduct)(product);
}

void addProduct(const PanelProduct<double>& product) {
  HWY_DYNAMIC_DISPATCH(addDoubleProduct)(product);
}

}  // namespace weft::cpu
#endif
