#include "ops/row.h"

namespace weft::test {
namespace {

OpRow partRow(const std::string& name, Tensor (*op)(const Tensor&)) {
  const auto calls = [=] {
    return Calls{{{floats({3}), floats({3})},
                  WEFT_CALL(op(complex(x[0], x[1]))),
                  "tf." + name + "(tf.complex(x[0], x[1]))"}};
  };
  return {
      .name = name, .calls = calls, .refusals = {{[=] { op(tensor({"a"})); }, {name, "string"}}}};
}

Calls complexCalls() {
  const Tensors parts{floats({2, 3}), floats({2, 3})};
  return {
      {parts, WEFT_CALL(complex(x[0], x[1])), "tf.complex(x[0], x[1])"},
      {parts, WEFT_CALL(abs(complex(x[0], x[1]))), "tf.abs(tf.complex(x[0], x[1]))"},
  };
}

std::vector<OpRow> complexRows() {
  return {
      {.name = "complex",
       .calls = complexCalls,
       .refusals = {WEFT_REFUSAL(complex({1, 2}, {1, 2, 3}), "complex", "[2]", "[3]")}},
      partRow("real", real),
      partRow("imag", imag),
  };
}

const OpRows kComplexRows(complexRows);

}  // namespace
}  // namespace weft::test
