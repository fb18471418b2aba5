// Ops between one tensor and a list of them. All are composed.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct AlongAxis {
  int64_t axis = 0;
  WEFT_FIELDS(axis)
};

struct Pack : AlongAxis {
  static constexpr Schema kSchema{"Pack", "stack", "...*"};
};

struct Unpack : AlongAxis {
  static constexpr Schema kSchema{"Unpack", "unstack", "value*"};
};

/// A number of equal parts, or else their sizes.
struct Splits {
  std::optional<int64_t> count;
  Ints sizes;

  friend void readAttr(const Attrs& attrs, std::string_view name, Splits& value) {
    value.sizes = attrs.integers(name);
    const Attr& given = *std::ranges::find(attrs, name, &Attr::name);
    if (std::holds_alternative<double>(given.value)) value.count = value.sizes[0];
  }
  friend void writeAttr(Attrs& attrs, std::string_view name, const Splits& value) {
    attrs.add(value.count ? Attr(std::string(name), *value.count)
                          : Attr(std::string(name), value.sizes));
  }
};

struct SplitV {
  static constexpr Schema kSchema{"SplitV", "split", "x*"};
  Splits numOrSizeSplits;
  int64_t axis = 0;
  WEFT_FIELDS(required(numOrSizeSplits), axis)
};

struct AddN {
  static constexpr Schema kSchema{"AddN", "addN", "..."};
};

}  // namespace weft::ir
