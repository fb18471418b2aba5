// What the executor saves: binding nodes that are alike, and copies of runs of elements.
#include <random>

#include "graphs.h"

namespace weft::test {
namespace {

using Executors = Graphs;

TEST_F(Executors, BindNodesThatAreAlikeOnce) {
  int traces = 0;
  const auto lastRows = [&](int64_t count) {
    const auto run = [&traces, count](const Tensors& x) {
      return ++traces, Tensors{x[0][Range{x[0].shape()[0] - count}]};
    };
    return runtime::Call{.run = run, .identity = "last " + std::to_string(count)};
  };
  for (const int64_t count : {2, 2, 2, 1}) {
    const std::string name = "rows" + std::to_string(graph.outputs.size());
    graph.outputs.push_back(
        graph.addCall({name, "Test"}, lastRows(count), {graph.addInput()}, 1)[0]);
  }
  const runtime::Function f(graph);
  const auto tracesFor = [&](const Shape& lengths) {
    Tensors inputs;
    for (const int64_t length : lengths) inputs.push_back(noise({length, 3}) + inputs.size());
    traces = 0;
    f(inputs);
    const int made = traces;
    expectAsInterpreted(f, inputs);
    return made;
  };
  tracesFor({2, 2, 2, 2});
  tracesFor({3, 3, 3, 3});
  EXPECT_EQ(tracesFor({4, 4, 4, 4}), 2);
  EXPECT_EQ(tracesFor({5, 6, 5, 4}), 2);
  EXPECT_EQ(tracesFor({5, 6, 5, 4}), 0);
}

TEST_F(Executors, NameTheRightOneOfTwoNodesThatShareAKernel) {
  const ValueId table = graph.addConstant(range(0, 3));
  for (const std::string name : {"first", "second"}) {
    graph.outputs.push_back(
        node(name, {table, graph.addInput()}, [](auto& v) { return gather(v[0], v[1]); }));
  }
  const runtime::Function f(graph);
  EXPECT_REFUSED(f({tensor({0}, "int32"), tensor({5}, "int32")}), "node 'second'");
}

TEST_F(Executors, CopyNeitherSlicesNorPiecesThatLieInOneRun) {
  graph.outputs = {node("y", {graph.addInput()}, [](auto& v) {
    const Tensors halves = split(cumsum(v[0]), 2);
    return cumsum(concat({softmax(halves[1]), softmax(halves[0])}));
  })};
  const runtime::Function f(graph);
  expectAsInterpreted(f, {noise({4, 16})});
  EXPECT_EQ(kernelsOf(f, {noise({4, 16})}),
            (KernelNames{"Cumsum", "Softmax", "Softmax", "Cumsum"}));
}

TEST_F(Executors, KeepSharedMemoryRightInRandomGraphs) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::array<uint32_t, 48> choices{};
    std::ranges::generate(choices, std::ref(random));
    const auto f = [&](const Tensor& x) {
      Tensors values{x + 1, x * 2};
      for (size_t i = 0; i < choices.size(); i += 3) {
        const Tensor a =
            values.end()[-1 - static_cast<int>(choices[i] % std::min<size_t>(values.size(), 4))];
        const Tensor b = values[choices[i + 1] % values.size()];
        const int64_t rows = a.shape()[0];
        const int64_t first = choices[i + 1] % rows;
        switch (choices[i + 2] % 5) {
          case 0: values.push_back(a[Range{first}]); break;
          case 1: values.push_back(rows < 16 ? concat({b, a}) : -a); break;
          case 2: values.push_back(a - (b.shape() == a.shape() ? b : b[0])); break;
          case 3: values.push_back(a + a[first]); break;
          default: values.push_back(reverse(a, 1));
        }
      }
      return Tensors{-values.back(), -values.end()[-2], -values[choices[0] % values.size()]};
    };
    const Tensor x = wholes({3, trial % 4 == 0 ? 5 : 16});
    const Tensors actual = compile(f)(x);
    const Tensors expected = f(x);
    for (size_t i = 0; i < actual.size(); ++i) EXPECT_SAME(actual[i], expected[i]);
  }
}

}  // namespace
}  // namespace weft::test
