#include <fmt/format.h>

#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

using ScanOp = Tensor (*)(const Tensor&, int, const ScanOptions&);

/// `range` is that of the long inputs, whose totals must stay finite.
Calls scanCalls(const std::string& name, ScanOp op, Interval range) {
  Calls calls{{{floats({4, 2})}, WEFT_CALL(op(x[0], 0, {})), fmt::format("tf.{}(x[0])", name)}};
  const auto add = [&](const Tensor& input, int axis, ScanOptions options) {
    calls.push_back(
        {{input},
         WEFT_CALL(op(x[0], axis, options)),
         fmt::format("tf.{}(x[0], {}, {}, {})", name, (axis + input.rank()) % input.rank(),
                     options.exclusive, options.reverse),
         input.size() > 0 && input.size() < 100});
  };
  for (const ScanOptions options :
       {ScanOptions{false, false}, {false, true}, {true, false}, {true, true}}) {
    for (const int axis : {0, 1, -1}) add(floats({2, 4, 3}), axis, options);
    add(tensor({{2, 0, 3, -1, 2}, {0.5, 0, 2, 0, 3}, {0, 1, 2, 3, 0}}), 1, options);
    add(floats({3, 1}), 1, options);
    add(integers({40, 3}, 2, 9), 0, options);
    add(bools({2, 5}), 1, options);
  }
  add(floats({2, 0, 3}), 1, {});
  add(floats({0, 3}), 1, {});
  add(floats({3, 1025}), 0, {.reverse = true});
  add(floats({400, 49}, range), 0, {.exclusive = true});
  add(floats({50, 400}, range), 1, {});
  return calls;
}

std::vector<OpRow> scanRows() {
  return {
      {.name = "cumsum",
       .calls = [] { return scanCalls("cumsum", cumsum, {}); },
       .refusals = {WEFT_REFUSAL(cumsum({1, 2}, 1), "cumsum: axis 1", "rank 1"),
                    WEFT_REFUSAL(cumsum(1), "cumsum: axis 0", "rank 0"),
                    WEFT_REFUSAL(cumsum(tensor({"a"})), "cumsum", "'x'", "string")}},
      {.name = "cumprod",
       .calls =
           [] {
             return scanCalls("cumprod", cumprod, {0.9, 1.1});
           },
       .refusals = {WEFT_REFUSAL(cumprod({1, 2}, -2), "cumprod: axis -2", "rank 1"),
                    WEFT_REFUSAL(cumprod(tensor({"a"})), "cumprod", "'x'", "string")}},
  };
}

const OpRows kScanRows(scanRows);

}  // namespace
}  // namespace weft::test
