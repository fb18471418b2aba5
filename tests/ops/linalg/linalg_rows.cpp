#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

/// Matrices whose diagonal stands out, so that their factors aren't sensitive to rounding.
Tensor wellConditioned(const Shape& shape) {
  const Tensor diagonal = eye(shape[shape.rank() - 2], shape[shape.rank() - 1]);
  return floats(shape, {-1, 1}) + diagonal * where(bools(shape), 4, -4);
}

Calls bandPartCalls() {
  Calls calls{{{zeros({0, 3})}, WEFT_CALL(linalg::bandPart(x[0], 0, 1)), "x[0]", false}};
  calls.push_back({{floats({2, 3}), floats({2, 3})},
                   WEFT_CALL(linalg::bandPart(complex(x[0], x[1]), 0, 1)),
                   "x.map((part) => tf.linalg.bandPart(part, 0, 1))"});
  for (const Tensor& a :
       {floats({3, 5}), floats({2, 4, 3}), integers({3, 3}, 1, 9), bools({3, 3})}) {
    for (const auto& band : {std::pair{0, 0}, {-1, 0}, {1, -2}, {3, 1}}) {
      calls.push_back({{a},
                       WEFT_CALL(linalg::bandPart(x[0], band.first, band.second)),
                       fmt::format("tf.linalg.bandPart(x[0], {}, {})", band.first, band.second)});
    }
  }
  return calls;
}

Calls gramSchmidtCalls() {
  const auto ofRows = WEFT_CALL(linalg::gramSchmidt(x[0]));
  const std::string tfjs = "tf.linalg.gramSchmidt(x[0])";
  return {
      {{wellConditioned({1, 1})}, ofRows, tfjs},
      {{wellConditioned({3, 3})}, ofRows, tfjs},
      {{wellConditioned({2, 5})}, ofRows, tfjs},
      {unstack(wellConditioned({3, 4})), WEFT_CALL(linalg::gramSchmidt(x)),
       "tf.linalg.gramSchmidt(x)"},
      {{zeros({0, 3})}, ofRows, "x[0]", false},
  };
}

Calls qrCalls() {
  Calls calls;
  const auto add = [&](const Tensor& input, bool isFull, std::string_view tfjs, bool isSmooth) {
    const auto factors = [=](const Tensors& x) -> Outputs {
      const auto [q, r] = linalg::qr(x[0], isFull);
      return {q, r};
    };
    calls.push_back({{input}, factors, std::string(tfjs), isSmooth});
  };
  for (const Shape& shape : {Shape{1, 1}, {2, 3}, {2, 1, 2, 2}, {4, 2}}) {
    add(wellConditioned(shape), false, "tf.linalg.qr(x[0])", true);
  }
  add(wellConditioned({4, 2}), true, "tf.linalg.qr(x[0], true)", true);
  // tfjs takes only square matrices in batches.
  add(wellConditioned({2, 3, 2}), false,
      "[0, 1].map((i) => tf.stack(tf.unstack(x[0]).map((each) => tf.linalg.qr(each)[i])))", true);
  add(wellConditioned({9, 9}), false, "tf.linalg.qr(x[0])", false);
  add(tensor({{0, 2}, {1, 1}}), false, "tf.linalg.qr(x[0])", false);
  add(zeros({2, 0}), true, "[tf.eye(2), x[0]]", false);
  add(zeros({0, 3, 2}), false, "[x[0], tf.zeros([0, 2, 2])]", false);
  return calls;
}

std::vector<OpRow> linalgRows() {
  return {
      {.name = "linalg.bandPart",
       .calls = bandPartCalls,
       .refusals = {WEFT_REFUSAL(linalg::bandPart({1, 2}, 0, 0), "bandPart", "[2]"),
                    WEFT_REFUSAL(linalg::bandPart(ones({2, 3}), 3, 0), "bandPart", "numLower 3")}},
      {.name = "linalg.gramSchmidt",
       .calls = gramSchmidtCalls,
       .refusals = {WEFT_REFUSAL(linalg::gramSchmidt(ones({3, 2})), "gramSchmidt", "3 vectors"),
                    WEFT_REFUSAL(linalg::gramSchmidt(Tensors()), "gramSchmidt", "empty"),
                    WEFT_REFUSAL(linalg::gramSchmidt({ones({2}), ones({3})}), "gramSchmidt",
                                 "[3]")}},
      {.name = "linalg.qr",
       .calls = qrCalls,
       .refusals = {WEFT_REFUSAL(linalg::qr({1, 2}), "qr", "[2]"),
                    WEFT_REFUSAL(linalg::qr(fill({1, 1}, "a")), "qr", "string")}},
  };
}

const OpRows kLinalgRows(linalgRows);

}  // namespace
}  // namespace weft::test
