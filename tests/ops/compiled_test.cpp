// Every row's calls and their gradients, through `compile`.
#include <set>

#include "ops/agreement.h"
#include "ops/fixture.h"

namespace weft::test {
namespace {

const std::set<std::string> kNotTraced{
    // Their calls make variables, or draw from a function of the test's.
    "rand",          "variable",   "variableGrads",  "train.sgd",    "train.momentum",
    "train.rmsprop", "train.adam", "train.adadelta", "train.adamax", "train.adagrad"};

using Compiled = RowTest;

/// The call's results and then, for its float inputs, the gradients of a weighted sum of the first.
Tensors withGradients(const Call& call, const Tensors& inputs) {
  Tensors results = call.run(inputs);
  if (results.empty() || !isFloat(results[0].dtype())) return results;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!isFloat(inputs[i].dtype())) continue;
    results.push_back(grad([&](const Tensor& x) {
      Tensors changed = inputs;
      changed[i] = x;
      const Tensor y = call.run(changed)[0];
      return y * cos(range(0, y.size())).reshape(y.shape());
    })(inputs[i]));
  }
  return results;
}

TEST_P(Compiled, GivesTheSameValuesAsThePlainCall) {
  Calls calls = callsOf(row);
  for (const DType dtype : sampler.dtypes) calls.push_back(sampler.draw(random, dtype, 700));
  int refusals = 0;
  for (const Call& call : calls) {
    const auto plain = [&](const Tensors& inputs) -> Tensors {
      return row.derivatives > 0 && call.isSmooth ? withGradients(call, inputs) : call.run(inputs);
    };
    const Refs expected = refsOf(plain(call.inputs));
    try {
      EXPECT_TRUE(agree(refsOf(compile(plain)(call.inputs)), expected, withinShare(0),
                        refsOf(call.inputs)));
    } catch (const Error& error) {
      ++refusals;
      EXPECT_TRUE(std::string_view(error.what()).starts_with("compile: ")) << error.what();
      ASSERT_TRUE(kNotTraced.contains(row.name)) << error.what();
    }
  }
  EXPECT_EQ(refusals > 0, kNotTraced.contains(row.name));
}

WEFT_TEST_ROWS(Compiled, isOnCpu);

}  // namespace
}  // namespace weft::test
