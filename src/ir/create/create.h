// Ops that make a tensor from their parameters, or from another's type or elements.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct NumberOrText : std::variant<double, std::string> {};

inline void readAttr(const Attrs& attrs, std::string_view name, NumberOrText& value) {
  value = attrs.isText(name) ? NumberOrText{attrs.text(name)} : NumberOrText{attrs.number(name)};
}
inline void writeAttr(Attrs& attrs, std::string_view name, const NumberOrText& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return writeAttr(attrs, name, *text);
  writeAttr(attrs, name, std::get<double>(value));
}

struct Fill {
  static constexpr Schema kSchema{"Fill", "fill", ""};
  Shape shape;
  NumberOrText value;
  std::optional<DType> dtype;
  WEFT_FIELDS(required(shape), required(value), dtype)
};

struct Range {
  static constexpr Schema kSchema{"Range", "range", ""};
  double start = 0;
  double stop = 0;
  double step = 1;
  DType dtype = DType::float32;
  WEFT_FIELDS(required(start), required(stop), step, dtype)
};

struct LinSpace {
  static constexpr Schema kSchema{"LinSpace", "linspace", ""};
  double start = 0;
  double stop = 0;
  int64_t num = 0;
  DType dtype = DType::float32;
  WEFT_FIELDS(required(start), required(stop), required(num), dtype)
};

struct Diag {
  static constexpr Schema kSchema{"Diag", "diag", "x*"};
};

struct ZerosLike {
  static constexpr Schema kSchema{"ZerosLike", "zerosLike", "x*"};
};

struct OnesLike {
  static constexpr Schema kSchema{"OnesLike", "onesLike", "x*"};
};

}  // namespace weft::ir
