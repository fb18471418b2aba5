// How a model takes its inputs and names its outputs, whatever format it is from.
#include "runtime/model/loaded_model.h"
#include "support.h"

namespace weft::test {
namespace {

/// sum = x * weight + offset, and twice = 2 * sum. The offset is 100 unless it is given.
Model affineModel() {
  runtime::ImportedModel imported;
  runtime::Graph& graph = imported.graph;
  const runtime::ValueId x = graph.addInput();
  const runtime::ValueId offset = graph.addInput();
  const runtime::ValueId weight = graph.addVariable(Variable(tensor({1, 2}), {.name = "weight"}));
  const auto affine = [](const Tensors& in) { return Tensors{in[0] * in[1] + in[2]}; };
  const auto doubled = [](const Tensors& in) { return Tensors{in[0] * 2}; };
  const runtime::ValueId sum = graph.addCall({"a", "Affine"}, {affine}, {x, weight, offset}, 1)[0];
  graph.outputs = {graph.addCall({"b", "Double"}, {doubled}, {sum}, 1)[0]};
  imported.inputs = {{"x:0", "pixels", DType::float32, Shape{-1, 2}},
                     {.name = "offset", .isOptional = true}};
  imported.outputs = {{"twice", "scores"}};
  imported.defaults["offset"] = 100;
  imported.tensors = {{"x", x}, {"sum", sum}};
  return Model(std::make_shared<runtime::LoadedModel>("affine", std::move(imported)));
}

using Models = Engine;

TEST_F(Models, AnswerToNamesAndAliases) {
  const Model model = affineModel();
  const Tensor x{{1, 1}};
  EXPECT_SAME(model.predict(x), Tensor({{202, 204}}));
  EXPECT_SAME(model.execute({{"offset", 0}, {"pixels", x}})["twice"], Tensor({{2, 4}}));
  const NamedTensors both = model.execute({{"x", x}}, {{"sum", "scores"}});
  EXPECT_SAME(both["sum"], Tensor({{101, 102}}));
  EXPECT_SAME(both["scores"], Tensor({{202, 204}}));
  EXPECT_SAME(model.execute({{"sum", 4}})["twice"], Tensor(8));

  EXPECT_REFUSED(model.execute({}), "no value", "'x:0' (or 'pixels')");
  EXPECT_REFUSED(model.execute({{"y", x}}), "no input named 'y'", "'offset'");
  EXPECT_REFUSED(model.execute({{"x:0", x}, {"pixels", x}}), "given twice");
  EXPECT_REFUSED(model.execute({{"x", x}}, {{"y"}}), "no tensor named 'y'", "'twice'");
  EXPECT_REFUSED(model.execute({{"x", x}}, {{"sum", "sum"}}), "'sum' is asked for twice");
  EXPECT_REFUSED(model.predict({1, 2}), "input 'x:0'", "[-1,2]", "[2]");
  EXPECT_REFUSED(model.predict(Tensor()), "input 'x:0'", "no value");
  const std::atomic<bool> cancel = true;
  EXPECT_REFUSED(model.execute({{"x", x}}, {.cancel = &cancel}), "cancelled");
}

TEST_F(Models, ConvertAnInputOnlyIfNothingIsLost) {
  using enum DType;
  struct Case {
    Tensor x;
    DType to;
    bool isExact;
  };
  const std::vector<Case> cases{{scalar(16777216, int32), float32, true},
                                {scalar(16777217, int32), float32, false},
                                {scalar(INT32_MAX, int32), float32, false},
                                {scalar(INT32_MIN, int32), float32, true},
                                {scalar(INT64_MAX, int64), float64, false},
                                {scalar(INT32_MIN, int32), float16, false},
                                {scalar(0x1p31), int32, false},
                                {scalar(-3), int64, true},
                                {scalar(2.5), int64, false},
                                {scalar(kNaN), int32, false},
                                {scalar(kNaN, float64), float32, true},
                                {scalar(0.1, float64), float32, false},
                                {scalar(1e300, float64), float32, false},
                                {scalar(255, int32), uint8, true},
                                {scalar(-1, int8), uint16, false},
                                {scalar(257, int16), bfloat16, false},
                                {scalar(1, int64), boolean, true},
                                {scalar(2, int64), boolean, false},
                                {scalar(3, uint8), complex64, true},
                                {complex(1, 1), float32, false}};
  for (const Case& each : cases) {
    SCOPED_TRACE(each.x.toString(true) + std::string(nameOf(each.to)));
    const ValueInfo input{.name = "x", .dtype = each.to};
    if (each.isExact) {
      EXPECT_SAME(runtime::asInput(input, each.x), cast(each.x, each.to));
    } else {
      EXPECT_REFUSED(runtime::asInput(input, each.x), "input 'x'", std::string(nameOf(each.to)));
    }
  }
}

TEST_F(Models, AreDifferentiatedAndCompiled) {
  const Model model = affineModel();
  const Variable weight = model.variables().at(0);
  const Tensor x{{3, 5}};
  const auto total = [&](const Tensor& a) { return sum(model.predict(a)); };
  EXPECT_SAME(grad(total)(x), Tensor({{2, 4}}));
  EXPECT_SAME(variableGrads([&] { return total(x); }).grads[weight], Tensor({6, 10}));

  const auto compiled = compile(total);
  EXPECT_SAME(compiled(x), Tensor(426));
  weight.assign({0, 1});
  EXPECT_SAME(total(x), Tensor(410));
  EXPECT_SAME(compiled(x), Tensor(410));
}

}  // namespace
}  // namespace weft::test
