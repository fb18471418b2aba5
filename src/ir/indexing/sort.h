// Kernels that go by the order of real elements along the last axis. NaN is last in that order.
#pragma once

#include <weft/kernel.h>

namespace weft::ir {

/// Input: x, as [rows, length]. Attributes: `k` and `sorted`.
/// Outputs: the values and their int32 indices, both of `shape`.
struct TopK {
  static constexpr std::string_view kName = "TopK";
  TopK(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
  int64_t rows;
  int64_t length;
  int64_t k;
  bool sorted;
};

/// Inputs: the sequence, as [rows, length], and the values, as [rows, count]. Attribute: `side`.
struct SearchSorted {
  static constexpr std::string_view kName = "SearchSorted";
  SearchSorted(const Arrays& inputs, const Attrs& attrs);

  Shape shape;
  int64_t length;
  int64_t count;
  bool right;
};

}  // namespace weft::ir
