// The vector code with which QR reflects a column, or a panel: rows of a few columns, end to end.
#pragma once

#include <cstdint>

namespace weft::cpu {

/// Multiplies a column by I - weight * v * v'.
void reflectColumn(const double* v, double weight, double* column, int64_t length);

inline constexpr int64_t kPanelColumns = 32;

/// `out += a * b`, where a is [rows, depth] and the others are panels.
template <class T>
struct PanelProduct {
  int64_t rows;
  int64_t depth;
  const T* a;
  bool isTransposed;  ///< Whether a is the transpose of some columns of a panel, or such columns.
  const T* b;
  T* out;
};

void addProduct(const PanelProduct<float>& product);
void addProduct(const PanelProduct<double>& product);

}  // namespace weft::cpu
