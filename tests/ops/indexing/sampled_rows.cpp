#include <cmath>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

Call gatherSample(Random& random, DType dtype, int64_t size) {
  const Ref x = random.array(random.shape(size, 1, false), dtype);
  const auto axis = static_cast<int>(random.between(0, x.shape.rank() - 1));
  const int batchDims = random.oneIn(2) ? 0 : static_cast<int>(random.between(0, axis));
  Index own(random.between(0, 2));
  for (int64_t& length : own) length = random.between(0, 4);
  Index indexLengths(x.shape.begin(), x.shape.begin() + batchDims);
  indexLengths.insert(indexLengths.end(), own.begin(), own.end());
  const Ref indices = tabulate(indexLengths, DType::int32,
                               [&](const Index&) { return random.between(0, x.shape[axis] - 1); });

  Index lengths(x.shape.begin(), x.shape.end());
  lengths.insert(lengths.erase(lengths.begin() + axis), own.begin(), own.end());
  const auto source = [=](Index i) {
    const auto first = i.begin() + axis;
    Index where(i.begin(), i.begin() + batchDims);
    where.insert(where.end(), first, first + std::ssize(own));
    i.insert(i.erase(first, first + std::ssize(own)), std::llround(indices.at(where)));
    return i;
  };
  return {{x.toTensor()},
          [=, places = indices.toTensor()](const Tensors& in) {
            return in[0].gather(places, axis, batchDims);
          },
          [=](const Refs& in) {
            return tabulate(lengths, in[0].dtype,
                            [&](const Index& i) { return in[0].at(source(i)); });
          }};
}

Calls gatherCalls() {
  return {
      {{floats({2, 5, 3}), integers({4}, 0, 4)},
       WEFT_CALL(gather(x[0], x[1], 1)),
       "tf.gather(x[0], x[1], 1)"},
      {{tensor({"a", "", "é"}), integers({2, 2}, 0, 2)},
       WEFT_CALL(gather(x[0], x[1])),
       "tf.engine().runKernel('GatherV2', {x: x[0], indices: x[1]}, {axis: 0, "
       "batchDims: 0})"},
  };
}

Call oneHotSample(Random& random, DType dtype, int64_t size) {
  const Ref indices = random.array(random.shape(size / 4 + 1), DType::int32);
  Shape shape = indices.shape;
  const int64_t depth = random.between(1, 9);
  shape.append(depth);
  const double on = dtype == DType::boolean ? 1 : 7;
  return {{indices.toTensor()},
          [=](const Tensors& in) { return in[0].oneHot(depth, on, 0, dtype); },
          [=](const Refs& in) {
            return tabulate(shape, dtype, [&](const Index& i) {
              return std::llround(in[0].at({i.begin(), i.end() - 1})) == i.back() ? on : 0;
            });
          }};
}

Calls oneHotCalls() {
  return {{{integers({2, 3}, -1, 4)}, WEFT_CALL(oneHot(x[0], 4)), "tf.oneHot(x[0], 4)"},
          {{integers({0}, 0, 0)}, WEFT_CALL(oneHot(x[0], 2)), "tf.oneHot(x[0], 2)"},
          {{ints(1)},
           WEFT_CALL(oneHot(x[0], 3, 0.75, -2, DType::float32)),
           "tf.oneHot(x[0], 3, 0.75, -2, 'float32')"},
          {{integers({4}, 0, 2)},
           WEFT_CALL(oneHot(x[0], 3, 1, 0, DType::boolean)),
           "tf.oneHot(x[0], 3, 1, 0, 'bool')"}};
}

std::vector<OpRow> gatherRows() {
  return {
      {.name = "gather",
       .calls = gatherCalls,
       .refusals = {WEFT_REFUSAL(ones({2, 3}).gather(ints({2})),
                                 "GatherV2: the index value 2 is not in [0, 1]"),
                    WEFT_REFUSAL(ones({2, 3}).gather(ints({-1})), "index value -1"),
                    WEFT_REFUSAL(ones({2, 3}).gather(ones({1})),
                                 "argument 'indices' must be int32, but is float32"),
                    WEFT_REFUSAL(ones({2, 3}).gather(ints({0, 0, 0}), 1, 1),
                                 "[2,3] should be equal to indices.shape [3]"),
                    WEFT_REFUSAL(ones({2, 3}).gather(ints({0, 0}), 0, 1), "batchDims 1"),
                    WEFT_REFUSAL(gather({1, 2}, scalar(2, DType::int32)), "GatherV2", "2")},
       .sampler = {gatherSample}},
      {.name = "oneHot",
       .calls = oneHotCalls,
       .derivatives = 0,
       .tolerance = 0,
       .refusals = {WEFT_REFUSAL(oneHot(ones({1}), 3), "oneHot: argument 'indices' must be int32"),
                    WEFT_REFUSAL(oneHot(ints({1}), 0), "oneHot: depth 0"),
                    WEFT_REFUSAL(oneHot(ints({1}), -1), "oneHot: depth -1")},
       .sampler = {oneHotSample}},
  };
}

const OpRows kGatherRows(gatherRows);

}  // namespace
}  // namespace weft::test
