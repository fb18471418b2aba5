// Reductions, and the plainest ops on shapes and dtypes. tests/table checks them in depth.
#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

Tensor basicWords() { return tensor({{"a", "", "é"}, {"dd", "e", "f"}}); }

OpRow basicFold(const std::string& name, Tensor (*op)(const Tensor&, const Axes&, bool),
                DType dtype = DType::float32) {
  const auto calls = [=] {
    const Tensor input = dice().array({2, 3, 2}, dtype).toTensor();
    return Calls{
        {{input}, WEFT_CALL(op(x[0], {}, false)), fmt::format("tf.{}(x[0])", name)},
        {{input}, WEFT_CALL(op(x[0], -2, false)), fmt::format("tf.{}(x[0], -2)", name)},
        {{input},
         WEFT_CALL(op(x[0], {0, 2}, true)),
         fmt::format("tf.{}(x[0], [0, 2], true)", name)},
    };
  };
  return {.name = name,
          .calls = calls,
          .derivatives = dtype == DType::float32 ? 2 : 0,
          .refusals = {{[=] { op(zeros({2}, dtype), 1, false); }, {name, "axis 1"}}}};
}

OpRow basicSearch(const std::string& name, Tensor (*op)(const Tensor&, int)) {
  const auto calls = [=] {
    return Calls{
        {{floats({4, 3})}, WEFT_CALL(op(x[0], 0)), fmt::format("tf.{}(x[0])", name)},
        {{integers({2, 9}, 0, 3)}, WEFT_CALL(op(x[0], -1)), fmt::format("tf.{}(x[0], -1)", name)},
    };
  };
  return {.name = name,
          .calls = calls,
          .derivatives = 0,
          .refusals = {{[=] { op(zeros({0}), 0); }, {name, "empty"}}}};
}

Calls transposeCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(transpose(x[0])), "tf.transpose(x[0])"},
      {{floats({2, 1, 3})}, WEFT_CALL(transpose(x[0], {1, 0, 2})), "tf.transpose(x[0], [1, 0, 2])"},
      {{bools({2, 0, 3})}, WEFT_CALL(transpose(x[0], {2, 0, 1})), "tf.transpose(x[0], [2, 0, 1])"},
  };
}

Calls sliceCalls() {
  return {
      {{floats({3, 4})},
       WEFT_CALL(slice(x[0], {1, 1}, {-1, 2})),
       "tf.slice(x[0], [1, 1], [-1, 2])"},
      {{floats({3, 4})}, WEFT_CALL(runKernel("Slice", x, {{"begin", 2}})), "tf.slice(x[0], 2)"},
      {{basicWords()}, WEFT_CALL(slice(x[0], {0, 1})), "tf.slice(x[0], [0, 1])"},
  };
}

Calls padCalls() {
  return {
      {{floats({2, 3})},
       WEFT_CALL(pad(x[0], {{1, 0}, {2, 1}}, 7)),
       "tf.pad(x[0], [[1, 0], [2, 1]], 7)"},
      {{integers({0}, 0, 9)}, WEFT_CALL(pad(x[0], {{1, 2}})), "tf.pad(x[0], [[1, 2]])"},
  };
}

Calls concatCalls() {
  return {
      {{floats({2, 3}), floats({2, 0}), floats({2, 1})},
       WEFT_CALL(concat(x, -1)),
       "tf.concat(x, -1)"},
      {{basicWords(), basicWords()}, WEFT_CALL(concat(x)), "tf.concat(x)"},
  };
}

Calls reshapeCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(reshape(x[0], {3, -1})), "tf.reshape(x[0], [3, -1])"},
      {{floats({0, 3})},
       WEFT_CALL(runKernel("Reshape", x, {{"shape", {-1, 5}}})),
       "tf.reshape(x[0], [-1, 5])"},
  };
}

Calls expandDimsCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(expandDims(x[0], -1)), "tf.expandDims(x[0], -1)"},
      {{basicWords()},
       WEFT_CALL(runKernel("ExpandDims", x, {{"dim", 1}})),
       "tf.expandDims(x[0], 1)"},
      {{floats({})}, WEFT_CALL(expandDims(x[0])), "tf.expandDims(x[0])"},
  };
}

Calls squeezeCalls() {
  return {
      {{floats({1, 3, 1})}, WEFT_CALL(squeeze(x[0])), "tf.squeeze(x[0])"},
      {{floats({1, 3, 1})}, WEFT_CALL(squeeze(x[0], -1)), "tf.squeeze(x[0], [-1])"},
  };
}

Calls broadcastToCalls() {
  return {
      {{floats({3, 1})},
       WEFT_CALL(broadcastTo(x[0], {2, 3, 2})),
       "tf.broadcastTo(x[0], [2, 3, 2])"},
      {{tensor({{"a"}, {"bb"}})}, WEFT_CALL(broadcastTo(x[0], {2, 3})), "tf.tile(x[0], [1, 3])"},
      {{floats({2}), floats({2})},
       WEFT_CALL(broadcastTo(complex(x[0], x[1]), {3, 2})),
       "x.map((part) => tf.broadcastTo(part, [3, 2]))"},
  };
}

Calls broadcastArgsCalls() {
  const auto of = [](const Literal& s0, const Literal& s1) {
    return Call{{tensor(s0, DType::int32), tensor(s1, DType::int32)},
                WEFT_CALL(broadcastArgs(x[0], x[1])),
                "tf.broadcastArgs(x[0], x[1])"};
  };
  return {of({2, 1, 3}, {5, 1}), of({}, {4}), of({1, 0}, {3, 1}), of({1, -1}, {3, 1, 1})};
}

Calls cloneCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(clone(x[0])), "tf.clone(x[0])"},
      {{floats({2})}, WEFT_CALL(runKernel("Identity", x)), "tf.clone(x[0])"},
      {{basicWords()}, WEFT_CALL(clone(x[0])), "tf.clone(x[0])"},
  };
}

Calls ensureShapeCalls() {
  return {
      {{floats({2, 3})}, WEFT_CALL(ensureShape(x[0], {-1, 3})), "tf.ensureShape(x[0], [null, 3])"}};
}

Calls castCalls() {
  const auto kernel = [](const Tensor& x, DType dtype) {
    return runKernel("Cast", {x}, {{"dtype", dtype}});
  };
  return {
      {{floats({5})}, WEFT_CALL(cast(x[0], DType::complex64)), "tf.cast(x[0], 'complex64')"},
      {{integers({9}, -1, 1)}, WEFT_CALL(cast(x[0], DType::boolean)), "tf.cast(x[0], 'bool')"},
      {{floats({9})}, WEFT_CALL(kernel(x[0], DType::int32)), "tf.cast(x[0], 'int32')", false},
      {{tensor({1, 0}), tensor({0, 1})},
       WEFT_CALL(kernel(complex(x[0], x[1]), DType::boolean)),
       "tf.cast(tf.complex(x[0], x[1]), 'bool')",
       false},
  };
}

OpRow basicPart(const std::string& name, Tensor (*op)(const Tensor&)) {
  const auto calls = [=] {
    return Calls{{{floats({3}), floats({3})},
                  WEFT_CALL(op(complex(x[0], x[1]))),
                  fmt::format("tf.{}(tf.complex(x[0], x[1]))", name)}};
  };
  return {
      .name = name, .calls = calls, .refusals = {{[=] { op(basicWords()); }, {name, "string"}}}};
}

Calls stringEqualCalls() {
  return {
      {{basicWords(), tensor({"a", "e", "é"})}, WEFT_CALL(x[0] == x[1]), "tf.equal(x[0], x[1])"}};
}

std::vector<OpRow> basicRows() {
  return {
      basicFold("sum", sum),
      basicFold("mean", mean),
      basicFold("prod", prod),
      basicFold("min", min),
      basicFold("max", max),
      basicFold("all", all, DType::boolean),
      basicFold("any", any, DType::boolean),
      basicSearch("argMin", argMin),
      basicSearch("argMax", argMax),
      basicPart("real", real),
      basicPart("imag", imag),
      {.name = "transpose",
       .calls = transposeCalls,
       .refusals = {WEFT_REFUSAL(transpose(ones({2, 3}), {0, 0}), "transpose", "twice")}},
      {.name = "slice",
       .calls = sliceCalls,
       .refusals = {WEFT_REFUSAL(slice(ones({2}), -1), "slice", "negative begin")}},
      {.name = "pad",
       .calls = padCalls,
       .refusals = {WEFT_REFUSAL(pad(basicWords(), {{0, 0}, {1, 1}}), "pad", "string")}},
      {.name = "concat",
       .calls = concatCalls,
       .refusals = {WEFT_REFUSAL(concat({ones({1, 2}), ones({2})}), "concat", "[1,2]", "[2]")}},
      {.name = "reshape",
       .calls = reshapeCalls,
       .refusals = {WEFT_REFUSAL(reshape(ones({5}), {2, -1}), "reshape", "[5]", "[2,-1]")}},
      {.name = "expandDims",
       .calls = expandDimsCalls,
       .refusals = {WEFT_REFUSAL(expandDims(ones({5}), 2), "expandDims", "axis 2")}},
      {.name = "squeeze",
       .calls = squeezeCalls,
       .refusals = {WEFT_REFUSAL(squeeze(ones({5}), 0), "squeeze", "[5]")}},
      {.name = "broadcastTo",
       .calls = broadcastToCalls,
       .refusals = {WEFT_REFUSAL(broadcastTo(ones({2}), {3}), "broadcastTo", "[2]", "[3]")}},
      {.name = "broadcastArgs",
       .calls = broadcastArgsCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(broadcastArgs(tensor(Index{2}), tensor(Index{3})), "[2]", "[3]"),
                    WEFT_REFUSAL(broadcastArgs(tensor(Index{-2}), tensor(Index{1})), "negative"),
                    WEFT_REFUSAL(broadcastArgs(ones({1}), {1}), "broadcastArgs", "'s0'", "int32")}},
      {.name = "clone", .calls = cloneCalls, .refusals = {WEFT_REFUSAL(clone(Tensor()), "clone")}},
      {.name = "ensureShape",
       .calls = ensureShapeCalls,
       .refusals = {WEFT_REFUSAL(ensureShape(ones({2, 3}), {-1, 2}), "[2,3]", "[-1,2]"),
                    WEFT_REFUSAL(ensureShape(ones({2, 3}), {2}), "ensureShape", "[2]")}},
      {.name = "cast",
       .calls = castCalls,
       .refusals = {WEFT_REFUSAL(cast(basicWords(), DType::int32), "cast", "string")}},
      {.name = "equal",
       .calls = stringEqualCalls,
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(basicWords() == 1, "equal", "string")}},
  };
}

const OpRows kBasicRows(basicRows);

}  // namespace
}  // namespace weft::test
