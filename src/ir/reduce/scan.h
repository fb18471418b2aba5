// Kernels that carry a total along one axis.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

/// A real x as [outer, length, inner]. Attributes: `axis`, `exclusive` and `reverse`.
struct Scan {
  Scan(std::string_view op, const Arrays& inputs, size_t inputCount, const Attrs& attrs);

  Shape shape;
  int64_t outer;
  int64_t length;
  int64_t inner;
  bool exclusive;
  bool reverse;
};

struct Cumsum : Scan {
  static constexpr std::string_view kName = "Cumsum";
  Cumsum(const Arrays& inputs, const Attrs& attrs) : Scan("cumsum", inputs, 1, attrs) {}
};

struct Cumprod : Scan {
  static constexpr std::string_view kName = "Cumprod";
  Cumprod(const Arrays& inputs, const Attrs& attrs) : Scan("cumprod", inputs, 1, attrs) {}
};

/// y[0] = 0 and y[i + 1] = a[i] * y[i] + b[i], for float32 inputs a and b of one shape: it is
/// always exclusive. Cumprod's gradient is made of it, and so is its own.
struct LinearScan : Scan {
  static constexpr std::string_view kName = "LinearScan";
  LinearScan(const Arrays& inputs, const Attrs& attrs);
};

}  // namespace weft::ir
