// Loading a tfjs graph model from its files. tests/node/graph_models/ops_test.mjs has each op.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/io.h>
#include <weft/model.h>
#include <weft/weights.h>

#include <thread>

#include "formats/tfjs/model_folder.h"
#include "support.h"

namespace weft::test {
namespace {

using Texts = std::vector<std::string>;

std::string nodeJson(std::string_view name, std::string_view op, const Texts& inputs = {},
                     std::string_view attributes = "") {
  return fmt::format(R"({{"name": "{}", "op": "{}", "input": {}, "attr": {{{}}}}})", name, op,
                     inputs, attributes);
}

/// Its parameters are a, b and so on.
std::string functionJson(std::string_view name, int parameters, const Texts& nodes,
                         const Texts& results) {
  Texts inputs;
  Texts outputs;
  Texts returned;
  for (int i = 0; i < parameters; ++i)
    inputs.push_back(fmt::format(R"({{"name": "{:c}"}})", 'a' + i));
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.push_back(fmt::format(R"({{"name": "{}"}})", i));
    returned.push_back(fmt::format(R"("{}": "{}")", i, results[i]));
  }
  return fmt::format(
      R"({{"signature": {{"name": "{}", "inputArg": [{}], "outputArg": [{}]}}, "nodeDef": [{}],
           "ret": {{{}}}}})",
      name, fmt::join(inputs, ","), fmt::join(outputs, ","), fmt::join(nodes, ","),
      fmt::join(returned, ","));
}

std::string calleeJson(std::string_view key, std::string_view name) {
  return fmt::format(R"("{}": {{"func": {{"name": "{}"}}}})", key, name);
}

class TfjsGraphModel : public ModelFolder {
 protected:
  /// Every graph starts with a placeholder x.
  void write(const Texts& nodes, const Texts& functions = {}, std::string_view signature = "") {
    writeFile(model, fmt::format(R"({{"signature": {{{}}}, "modelTopology": {{"node": [{}, {}],
                                      "library": {{"function": [{}]}}}}}})",
                                 signature, nodeJson("x", "Placeholder", {}, placeholder),
                                 fmt::join(nodes, ","), fmt::join(functions, ",")));
    writeWeights(model, weights, options);
  }

  Model load(const Texts& nodes, const Texts& functions = {}, std::string_view signature = "") {
    write(nodes, functions, signature);
    return loadModel(model);
  }

  std::string placeholder;
  NamedTensors weights;
  WeightsOptions options;
};

TEST_F(TfjsGraphModel, HasTheSignaturesNamesInItsOrderAndQuantizedWeights) {
  placeholder = R"("dtype": {"type": "DT_UINT8"}, "shape": {"shape": {"dim": [{"size": "-1"}]}})";
  weights = {{"w", tensor({0, 255})}};
  options.quantization = Quantization::uint8;
  const Model loaded =
      load({nodeJson("w", "Const"), nodeJson("y", "Mul", {"x", "w"}),
            nodeJson("parts", "Unpack", {"y"}, R"("num": {"i": "2"})"), nodeJson("save", "SaveV2")},
           {}, R"("inputs": {"pixels": {"name": "x:0"}},
                  "outputs": {"z": {"name": "parts:1"}, "a": {"name": "y:0"}})");
  ASSERT_EQ(loaded.inputs().size(), 1);
  EXPECT_EQ(loaded.inputs()[0].alias, "pixels");
  EXPECT_EQ(loaded.inputs()[0].dtype, DType::int32);
  EXPECT_EQ(loaded.inputs()[0].shape, Shape{-1});
  const NamedTensors results = loaded.execute({{"pixels", tensor({3, 2}, DType::uint8)}});
  EXPECT_EQ(results[0].name, "parts:1");
  EXPECT_SAME(results[0].tensor, scalar(510));
  EXPECT_SAME(results["y"], tensor({0, 510}));
  EXPECT_REFUSED(loaded.execute({}, {.outputs = {"save"}}), "node 'save' (SaveV2)", "no op");
}

TEST_F(TfjsGraphModel, HasItsWeightsAsVariablesButNotItsStatistics) {
  weights = {{"scale", tensor({2})},
             {"offset", tensor({1})},
             {"mean", tensor({5})},
             {"variance", tensor({4})},
             {"half", scalar(0.5)}};
  Texts nodes{nodeJson("read", "Identity", {"scale"}),
              nodeJson("norm", "FusedBatchNormV3", {"x", "read", "offset", "mean", "variance"},
                       R"("epsilon": {"f": 0})"),
              nodeJson("y", "Mul", {"norm", "half"})};
  for (const NamedTensor& weight : weights) nodes.push_back(nodeJson(weight.name, "Const"));
  const Model loaded = load(nodes);
  std::set<std::string> names;
  for (const Variable& variable : loaded.variables()) names.insert(variable.name());
  EXPECT_EQ(names, (std::set<std::string>{"offset", "scale"}));
  const Tensor x = fill({1, 1, 1, 1}, 11);
  EXPECT_EQ(loaded.predict(x).item<float>(), 3.5);
  for (const Variable& variable : loaded.variables()) variable.assign(tensor({4}));
  EXPECT_EQ(loaded.predict(x).item<float>(), 8);
}

TEST_F(TfjsGraphModel, IsDifferentiatedThroughALoopThatCanBeCancelled) {
  // It multiplies x by w until that reaches 20.
  weights = {{"w", tensor({3})}, {"limit", scalar(20)}};
  const Model loaded =
      load({nodeJson("w", "Const"),
            nodeJson("loop", "While", {"x", "w"},
                     calleeJson("cond", "more") + "," + calleeJson("body", "step"))},
           {functionJson("more", 2,
                         {nodeJson("limit", "Const"), nodeJson("less", "Less", {"a", "limit"})},
                         {"less:z:0"}),
            functionJson("step", 2, {nodeJson("mul", "Mul", {"a", "b"})}, {"mul:z:0", "b"})});
  const auto y = [&](const Tensor& x) { return sum(loaded.predict(x)); };
  EXPECT_SAME(y(tensor({1})), scalar(27));
  EXPECT_SAME(grad(y)(tensor({1})), tensor({27}));
  ASSERT_EQ(loaded.variables().size(), 1);
  EXPECT_SAME(variableGrads([&] { return y(tensor({4})); }).grads[loaded.variables()[0]],
              tensor({24}));

  std::atomic<bool> cancel = false;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    cancel = true;
  });
  EXPECT_REFUSED(loaded.execute({{"x", tensor({0})}}, {.cancel = &cancel}), "cancelled");
}

TEST_F(TfjsGraphModel, PrintsWhatAPrintNodeIsGiven) {
  const Model loaded = load({nodeJson("y", "Print", {"x", "x"}, R"("message": {"s": "eDog"})")});
  testing::internal::CaptureStderr();
  EXPECT_SAME(loaded.predict(tensor({1, 2, 3, 4})), tensor({1, 2, 3, 4}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "x: [1, 2, 3]\n");
}

TEST_F(TfjsGraphModel, ListsAllThatIsUnsupportedAtOnce) {
  EXPECT_REFUSED(load({nodeJson("a", "Foo", {"x"}), nodeJson("b", "Bar", {"a:3"}),
                       nodeJson("c", "MaxPool", {"b"}, R"("padding": {"s": "T0RE"})"),
                       nodeJson("d", "Cast", {"c"}, R"("DstT": {"type": "DT_QINT8"})")}),
                 "node 'a' (Foo)", "node 'b' (Bar)",
                 "node 'c' (MaxPool): attribute 'padding': 'ODD'",
                 "node 'd' (Cast): attribute 'DstT'");
}

TEST_F(TfjsGraphModel, NamesTheNodeThatIsInconsistent) {
  const std::string loop = R"("frame_name": {"s": "YQ=="})";
  const std::vector<std::pair<Texts, std::string>> cases{
      {{nodeJson("y", "Add", {"x", "y"})}, "it needs its own output"},
      {{nodeJson("y", "Neg", {"q"})}, "it reads 'q', which no node gives"},
      {{nodeJson("y", "Neg", {"x:1"})}, "has 1 outputs, and none at 1"},
      {{nodeJson("y", "Neg", {"x:-1"})}, "it reads 'x:-1'"},
      {{nodeJson("y", "Add", {"x"})}, "it takes 2, but has 1"},
      {{nodeJson("y", "Neg", {"x"}), nodeJson("y", "Abs", {"x"})}, "the same name"},
      {{nodeJson("y", "Const")}, "none has its name"},
      {{nodeJson("y", "Pack", {"x"}, R"("axis": {"i": "one"})")}, "attribute 'axis'"},
      {{nodeJson("y", "Unpack", {"x"}, R"("num": {"i": "2000000000"})")}, "over 1048576"},
      {{nodeJson("y", "Exit", {"x"})}, "it is in no loop"},
      {{nodeJson("y", "Enter", {"x"}, loop), nodeJson("z", "Exit", {"y"})}, "no condition"},
      {{nodeJson("z", "Enter", {"x"}, loop), nodeJson("y", "Enter", {"z"}, loop)}, "nest past"},
      {{nodeJson("y", "PartitionedCall", {"x"}, calleeJson("f", "g"))}, "doesn't define it"},
  };
  for (const auto& each : cases)
    EXPECT_REFUSED(load(each.first), "model.json: node 'y'", each.second);
}

TEST_F(TfjsGraphModel, RefusesFunctionsThatRecurseNestOrMultiplyWithoutBound) {
  const auto call = [](std::string_view name, const std::string& input, int callee) {
    return nodeJson(name, "PartitionedCall", {input}, calleeJson("f", std::to_string(callee)));
  };
  EXPECT_REFUSED(load({call("y", "x", 0)}, {functionJson("0", 1, {call("y", "a", 0)}, {"y"})}),
                 "function '0': it calls itself");
  // Each calls the one before it twice. A long name counts as many nodes.
  Texts functions{functionJson("0", 1, {nodeJson(std::string(100000, 'n'), "Neg", {"a"})}, {"a"})};
  for (int i = 1; i <= 70; ++i) {
    functions.push_back(
        functionJson(std::to_string(i), 1, {call("y", "a", i - 1), call("z", "y", i - 1)}, {"z"}));
  }
  EXPECT_REFUSED(load({call("y", "x", 70)}, functions), "past the limit of 64 levels");
  EXPECT_REFUSED(load({call("y", "x", 40)}, functions), "with its functions written out");
}

TEST_F(TfjsGraphModel, SaysWhatElseAFileIs) {
  weights = {{"w", tensor({1})}};
  write({nodeJson("y", "Neg", {"x"})});
  const std::string whole = readFile(model);
  EXPECT_REFUSED(loadModel(std::as_bytes(std::span(whole))), "it is loaded by its path");
  writeFile(model, whole.substr(0, whole.size() / 2));
  EXPECT_REFUSED(loadModel(model), "model.json: it is not valid JSON");
  writeFile(model, R"({"modelTopology": {"model_config": {"class_name": "Sequential"}}})");
  EXPECT_REFUSED(loadModel(model), "it is a tfjs layers model");
}

}  // namespace
}  // namespace weft::test
