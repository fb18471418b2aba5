// Control flow, weights, and the corners in which ONNX differs from Weft's own ops. `make
// onnx-test` checks every op.
#include <thread>

#include "formats/onnx/writer.h"
#include "support.h"

namespace weft::test::onnx {
namespace {

Tensor resultOf(const std::string& type, const Tensors& inputs, const Texts& attributes = {}) {
  Texts names;
  NamedTensors named;
  for (const Tensor& x : inputs)
    named.push_back({names.emplace_back(std::to_string(names.size())), x});
  return load(model(graph(names, {"y"}, {node(type, names, {"y"}, attributes)})))
      .execute(named)["y"];
}

TEST(OnnxOps, IntegersWrapAndTruncate) {
  EXPECT_SAME(resultOf("Sub", {tensor({3}, "uint8"), tensor({5}, "uint8")}),
              tensor({254}, "uint8"));
  EXPECT_SAME(resultOf("Mul", {tensor({100}, "int8"), tensor({2}, "int8")}), tensor({-56}, "int8"));
  EXPECT_SAME(resultOf("Cast", {ints({-1, 256})}, {integerAttribute("to", kUint8)}),
              tensor({255, 0}, "uint8"));
  EXPECT_SAME(resultOf("Div", {ints({-7, 7, -6, 1}), ints({2, -2, 2, -3})}), ints({-3, -3, -3, 0}));
  EXPECT_SAME(resultOf("ReduceSum", {tensor(std::vector{INT32_MAX, 1})}),
              tensor(std::vector{INT32_MIN}));
  EXPECT_SAME(resultOf("ReduceMean", {ints({-1, -2})}), ints({-1}));
}

TEST(OnnxOps, EachFloat16ResultIsRounded) {
  const Model there = load(model(
      graph({"x", "b"}, {"y"}, {node("Add", {"x", "b"}, {"a"}), node("Sub", {"a", "b"}, {"y"})})));
  EXPECT_SAME(there.execute({{"x", ones({300}, "float16")}, {"b", scalar(2048, "float16")}})["y"],
              zeros({300}, "float16"));
}

TEST(OnnxOps, ANegativeIndexCountsFromTheEndOfEachShape) {
  const Model last = load(chain({node("Gather", {"x", "i"}, {"y"})}, {longs("i", {2}, {-1, 0})}));
  for (const int length : {3, 5, 400, 4})
    EXPECT_SAME(last.predict(range(0, length)), tensor({length - 1, 0}));
  EXPECT_REFUSED(resultOf("Gather", {ones({3}), ints({-4})}), "(Gather)", "-4");
  EXPECT_REFUSED(resultOf("GatherElements", {ones({2, 2}), reshape(ints({2}), {1, 1})},
                          {integerAttribute("axis", 1)}),
                 "(GatherElements)");
}

TEST(OnnxControlFlow, BranchesReadTheGraphsAroundThem) {
  const auto choosing = [](const std::string& condition, const std::string& yes,
                           const std::string& no) {
    return node("If", {condition}, {"y"},
                {graphAttribute("then_branch", yes), graphAttribute("else_branch", no)});
  };
  const std::string inner =
      choosing("b", graph({}, {"t"}, {node("Mul", {"x", "w"}, {"t"})}), graph({}, {"w"}, {}));
  const Model nested = load(model(graph(
      {"a", "b", "x"}, {"y"}, {choosing("a", graph({}, {"y"}, {inner}), graph({}, {"x"}, {}))},
      {floats("w", {2}, {2, 3})})));
  const auto with = [&](bool a, bool b) {
    return nested.execute({{"a", a}, {"b", b}, {"x", 10}})["y"];
  };
  EXPECT_SAME(with(true, true), tensor({20, 30}));
  EXPECT_SAME(with(true, false), tensor({2, 3}));
  EXPECT_SAME(with(false, true), 10);
  nested.variables().at(0).assign({4, 5});
  EXPECT_SAME(with(true, true), tensor({40, 50}));
}

/// It doubles x while that is below the limit, and also gives each value as a stack and a sequence.
Model doublingLoop() {
  const std::string body =
      graph({"i", "on", "v", "list"}, {"more", "twice", "longer", "v"},
            {node("Add", {"v", "v"}, {"twice"}), node("Less", {"twice", "limit"}, {"more"}),
             node("SequenceInsert", {"list", "twice"}, {"longer"})});
  return load(
      model(graph({"most", "x", "limit"}, {"y", "steps"},
                  {node("SequenceEmpty", {}, {"empty"}), node("Less", {"x", "limit"}, {"start"}),
                   node("Loop", {"most", "start", "x", "empty"}, {"y", "all", "steps"},
                        {graphAttribute("body", body)}),
                   node("ConcatFromSequence", {"all"}, {"joined"},
                        {integerAttribute("axis", 0), integerAttribute("new_axis", 1)})})));
}

TEST(OnnxControlFlow, ALoopEndsAtItsCountOrItsCondition) {
  const Model loop = doublingLoop();
  const auto run = [&](int most, float limit, const Texts& outputs = {}) {
    return loop.execute({{"most", scalar(most, "int64")}, {"x", 1}, {"limit", limit}}, {outputs});
  };
  EXPECT_SAME(run(99, 5)["y"], 8);
  EXPECT_SAME(run(99, 5)["steps"], tensor({1, 2, 4}));
  EXPECT_SAME(run(2, 99, {"joined"})["joined"], tensor({2, 4}));
  EXPECT_SAME(run(99, 0)["y"], 1);
  EXPECT_SAME(run(0, 99)["steps"], zeros({0}));
  const auto doubled = [&](const Tensor& x) {
    return loop.execute({{"most", scalar(3, "int64")}, {"x", x}, {"limit", 99}})["y"];
  };
  EXPECT_SAME(grad(doubled)(scalar(1)), 8);
}

TEST(OnnxControlFlow, AnEndlessLoopCanBeCancelled) {
  const Model endless =
      load(chain({node("Loop", {"", "", "x"}, {"y"},
                       {graphAttribute("body", graph({"i", "on", "v"}, {"on", "v"}, {}))})}));
  std::atomic<bool> cancel = false;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    cancel = true;
  });
  EXPECT_REFUSED(endless.execute({{"x", 1}}, {{}, &cancel}), "cancelled");
}

TEST(OnnxControlFlow, AScanHasAxesAndDirections) {
  const std::string body =
      graph({"total", "item"}, {"next", "next"}, {node("Add", {"total", "item"}, {"next"})});
  const Model sums = load(chain(
      {node("Scan", {"start", "x"}, {"", "y"},
            {graphAttribute("body", body), integerAttribute("num_scan_inputs", 1),
             listAttribute("scan_input_axes", {1}), listAttribute("scan_input_directions", {1}),
             listAttribute("scan_output_axes", {-1})})},
      {floats("start", {2}, {0, 100})}));
  EXPECT_SAME(sums.predict({{1, 2, 3}, {4, 5, 6}}), tensor({{3, 5, 6}, {106, 111, 115}}));
}

TEST(OnnxWeights, AreTheFloatsThatTrainingShouldChange) {
  const auto one = [](const std::string& name, const Longs& shape = {1}) {
    return floats(name, shape, {1});
  };
  const Model net = load(
      chain({node("Constant", {}, {"filter"}, {tensorAttribute("value", floats("", {1}, {3}))}),
             node("Reshape", {"filter", "shape"}, {"shaped"}), node("Conv", {"x", "shaped"}, {"a"}),
             node("BatchNormalization", {"a", "scale", "bias", "mean", "var"}, {"b"}),
             node("Add", {"b", "epsilon"}, {"c"}), node("Clip", {"c", "low"}, {"d"}),
             node("Mul", {"factors", "factors"}, {"scales"}),
             node("Resize", {"d", "", "scales"}, {"e"}), node("Add", {"e", "places"}, {"y"})},
            {longs("shape", {3}, {1, 1, 1}), one("scale"), one("bias"), one("mean"), one("var"),
             one("epsilon", {}), one("low", {}), floats("factors", {3}, {1, 1, 1}),
             floats("places", {2}, {0, 0}), one("unused")}));
  Texts names;
  for (const Variable& variable : net.variables()) names.push_back(variable.name());
  std::ranges::sort(names);
  EXPECT_EQ(names, (Texts{"bias", "filter", "places", "scale"}));

  const auto loss = [&] { return sum(net.predict(reshape({1, 2}, {1, 1, 2}))); };
  const Variable filter = *std::ranges::find(net.variables(), "filter", &Variable::name);
  EXPECT_SAME(variableGrads(loss).grads[filter], tensor({3}), 1e-4);
  EXPECT_SAME(loss(), 11, 1e-4);
  filter.assign({4});
  EXPECT_SAME(loss(), 14, 1e-4);
}

}  // namespace
}  // namespace weft::test::onnx
