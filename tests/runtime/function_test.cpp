// A planned graph must give what its nodes give when they run one at a time.
#include "graphs.h"
#include "runtime/objects.h"

namespace weft::test {
namespace {

TEST_F(Graphs, ADecoderTracesAgainOnlyWhatUsesTheLengthOfItsCache) {
  const ValueId x = graph.addInput();
  const ValueId past = graph.addInput();
  const ValueId w = graph.addConstant(noise({32, 32}));
  const ValueId key =
      anyLengths("key", {x, w}, [](auto& v) { return matMul(v[0], v[1], false, true); });
  const ValueId keys = anyLengths("keys", {past, key}, [](auto& v) { return concat(v, 0); });
  const ValueId length = node("length", {keys}, [](auto& v) { return Tensor(v[0].shape()[0]); });
  const ValueId ramp =
      node("ramp", {length}, [](auto& v) { return range(0, v[0].template item<int>()); });
  const ValueId y = anyLengths("attend", {x, keys, ramp}, [](auto& v) {
    return matMul(softmax(matMul(v[0], v[1], false, true) / 8 - v[2]), v[1]);
  });
  graph.outputs = {y, keys};

  const runtime::Function step(graph);
  for (const int64_t cached : {0, 1, 2, 3, 300, 0, 17}) {
    const Calls made = expectAsInterpreted(step, {noise({1, 32}), noise({cached, 32})});
    if (cached > 1) {
      EXPECT_EQ(made, (Calls{{"length", 1}, {"ramp", 1}})) << cached;
    }
  }
  EXPECT_EQ(expectAsInterpreted(step, {noise({1, 32}), noise({17, 32})}), Calls());
}

TEST_F(Graphs, ElementwiseOpsFuseThroughReshapesAndIntoReductions) {
  const ValueId x = graph.addInput();
  const ValueId a = node("a", {x}, [](auto& v) {
    return reshape(exp(v[0] * range(0, 40)), {40, 30});
  });
  graph.outputs = {node("b", {a}, [](auto& v) { return mean(v[0] + range(0, 30), 1); })};
  const runtime::Function f(graph);
  expectAsInterpreted(f, {noise({30, 40}) / 40});
  EXPECT_EQ(kernelsOf(f, {noise({30, 40})}), KernelNames{"Multiply+Exp+Add+Mean"});
}

TEST_F(Graphs, APlanThatNoLongerHoldsIsMadeAgain) {
  const ValueId x = graph.addInput();
  const ValueId squeezed = node("squeeze", {x}, [](auto& v) { return squeeze(v[0]); });
  graph.outputs = {anyLengths("sum", {squeezed}, [](auto& v) { return sum(v[0], -1); })};
  const runtime::Function f(graph);
  for (const Shape& shape : {Shape{2, 3}, {3, 3}, {1, 3}, {4, 0}, {4, 1}, {5, 2}}) {
    expectAsInterpreted(f, {noise(shape)});
  }
}

TEST_F(Graphs, NodesThatNeedValuesRunBetweenStages) {
  ValueId x = graph.addInput();
  const ValueId scale = graph.addConstant(noise({1000}));
  for (int i = 0; i < 12; ++i) {
    const std::string number = std::to_string(i);
    x = anyLengths("scale" + number, {x, scale}, [](auto& v) { return v[0] + mean(v[1]); });
    x = node("mask" + number, {x}, [](auto& v) { return booleanMask(v[0], v[0] > min(v[0])); });
  }
  graph.outputs = {x, graph.inputs[0], scale};
  const runtime::Function f(graph);
  for (const int64_t length : {20, 20, 400, 30}) expectAsInterpreted(f, {noise({length})});
}

TEST_F(Graphs, ListsAreTracedThroughOrPassedOn) {
  const ValueId x = graph.addInput();
  const ValueId list = node("split", {x}, [](auto& v) { return runtime::listOf(split(v[0], 2)); });
  const auto last = [](auto& v) {
    return runtime::objectAs<runtime::TensorList>("last", v[0]).items.back();
  };
  graph.outputs = {node("last", {list}, last)};
  const runtime::Function inside(graph);
  expectAsInterpreted(inside, {noise({4})});
  EXPECT_EQ(expectAsInterpreted(inside, {noise({4}) + 1}), Calls());
  expectAsInterpreted(inside, {noise({6})});
  expectAsInterpreted(inside, {noise({8})});

  graph.outputs = {list};
  const Tensors outputs = runtime::Function(graph)({range(0, 4)});
  EXPECT_SAME(last(outputs), tensor({2, 3}));
}

TEST_F(Graphs, VariablesAreDifferentiatedAndAssigned) {
  const Variable w(noise({20, 20}));
  const ValueId x = graph.addInput();
  graph.outputs = {
      node("y", {x, graph.addVariable(w)}, [](auto& v) { return matMul(v[0], v[1] * 2); })};
  const runtime::Function f(graph);
  expectAsInterpreted(f, {ones({3, 20})});
  w.assign(ones({20, 20}));
  EXPECT_SAME(f({ones({3, 20})})[0], fill({3, 20}, 40));
  EXPECT_SAME(variableGrads([&] {
                return sum(f({ones({3, 20})})[0]);
              }).grads[w],
              fill({20, 20}, 6));
}

TEST_F(Graphs, AnErrorNamesItsNodeAndLeavesThePlanWhole) {
  const ValueId x = graph.addInput();
  graph.outputs = {anyLengths("pick", {graph.addConstant(range(0, 3)), x},
                              [](auto& v) { return gather(v[0], v[1]) + range(0, 2); })};
  const runtime::Function f(graph);
  EXPECT_SAME(f({tensor({2, 1}, "int32")})[0], tensor({2, 2}));
  EXPECT_SAME(f({tensor({1}, "int32")})[0], tensor({1, 2}));
  EXPECT_REFUSED(f({tensor({0, 3}, "int32")}), "node 'pick' (Test)", "the index value 3");
  EXPECT_REFUSED(f({tensor({0, 1, 2}, "int32")}), "node 'pick' (Test): add");
  EXPECT_SAME(f({tensor({0}, "int32")})[0], tensor({0, 1}));

  const std::atomic<bool> cancel = true;
  const runtime::RunScope scope(&cancel);
  EXPECT_REFUSED(f({tensor({0}, "int32")}), "cancelled");
}

}  // namespace
}  // namespace weft::test
