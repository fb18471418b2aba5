// Building a graph of calls, and comparing its plan with its nodes run one at a time.
#pragma once

#include "runtime/function.h"
#include "runtime/interpreter.h"
#include "runtime/run_scope.h"
#include "support.h"

namespace weft::test {

using runtime::Graph;
using runtime::Tracing;
using runtime::ValueId;

class Graphs : public Engine {
 protected:
  /// Adds a node of one output, and counts the times that its function runs.
  template <class F>
  ValueId node(const std::string& name, const runtime::ValueIds& inputs, F f,
               Tracing tracing = Tracing::perShape) {
    std::atomic<int>& count = calls[name];
    const auto run = [f, &count](const Tensors& x) { return ++count, Tensors{f(x)}; };
    return graph.addCall({name, "Test"}, {run, tracing}, inputs, 1)[0];
  }

  template <class F>
  ValueId anyLengths(const std::string& name, const runtime::ValueIds& inputs, F f) {
    return node(name, inputs, f, Tracing::anyLengths);
  }

  static Tensor noise(const Shape& shape) { return randomNormal(shape, 0, 1, "float32", 7); }

  /// Small whole numbers, whose sums and products are exact in any order.
  static Tensor wholes(const Shape& shape) { return round(noise(shape)); }

  /// Returns the calls that the plan made, apart from those of the comparison.
  std::map<std::string, int> expectAsInterpreted(const runtime::Function& f,
                                                 const Tensors& inputs) {
    const Tensors expected = runtime::interpret(f.graph(), inputs);
    for (auto& [name, count] : calls) count = 0;
    const Tensors actual = f(inputs);
    EXPECT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); ++i) EXPECT_SAME(actual[i], expected[i]);
    std::map<std::string, int> made;
    for (const auto& [name, count] : calls) {
      if (count > 0) made[name] = count;
    }
    return made;
  }

  static std::vector<std::string> kernelsOf(const runtime::Function& f, const Tensors& inputs) {
    std::vector<std::string> names;
    const runtime::RunScope::Observer observer = [&](const Graph::Node& step, auto... /*details*/) {
      names.push_back(kernelNameOf(step));
    };
    const runtime::RunScope scope(nullptr, &observer);
    f(inputs);
    return names;
  }

  Graph graph;
  std::map<std::string, std::atomic<int>> calls;
};

using Calls = std::map<std::string, int>;
using KernelNames = std::vector<std::string>;

}  // namespace weft::test
