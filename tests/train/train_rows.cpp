// Gradients, variables, and several steps of each optimizer with the state that they leave.
#include <fmt/format.h>

#include "ops/row.h"

namespace weft::test {
namespace {

using MakeOptimizer = std::function<train::Optimizer()>;

/// tfjs's Adadelta leaves the latest gradient out of its divisor, which makes it plain descent.
/// This is Zeiler's rule, on tfjs's state.
constexpr std::string_view kAdadelta = R"(
    if (o.getClassName() === 'Adadelta') {
      o.applyGradients([{name: a.name}, {name: b.name}]);
      o.iterations_ = 0;
      o.applyGradients = (grads) => {
        grads.forEach(({tensor: g}, i) => {
          const [gg, uu] = [o.accumulatedGrads[i].variable, o.accumulatedUpdates[i].variable];
          const blend = (v, x) => v.assign(tf.add(tf.mul(v, o.rho), tf.mul(tf.square(x), 1 - o.rho)));
          blend(gg, g);
          const u = tf.mul(g, tf.sqrt(tf.div(tf.add(uu, o.epsilon), tf.add(gg, o.epsilon))));
          blend(uu, u);
          [a, b][i].assign(tf.sub([a, b][i], tf.mul(u, o.learningRate)));
        });
        o.incrementIterations();
      };
    })";

/// Six steps down a bowl for each of two variables, with a lower learning rate for the last three.
Call descent(const Shape& shape, const MakeOptimizer& make, std::string_view tfjs) {
  const auto run = [make](const Tensors& x) -> Outputs {
    const Variable a = variable(x[0]);
    const Variable b = variable(x[1]);
    train::Optimizer optimizer = make();
    for (int step = 0; step < 6; ++step) {
      if (step == 3) optimizer.setLearningRate(0.03);
      optimizer.minimize([&] { return sum(x[2] * square(a - 5)) + sum(square(b + 4)); });
    }
    Tensors results{a, b};
    for (const NamedTensor& weight : optimizer.getWeights()) results.push_back(weight.tensor);
    return results;
  };
  // tfjs has setLearningRate for only two optimizers, and getWeights for all but Adamax.
  constexpr std::string_view kScript = R"((async () => {{
    const [a, b, o] = [tf.variable(x[0]), tf.variable(x[1]), tf.train.{}];{}
    for (let step = 0; step < 6; ++step) {{
      if (step === 3) o.setLearningRate ? o.setLearningRate(0.03) : o.learningRate = 0.03;
      o.applyGradients([{{name: a.name, tensor: tf.mul(tf.mul(x[2], 2), tf.sub(a, 5))}},
                        {{name: b.name, tensor: tf.mul(2, tf.add(b, 4))}}]);
    }}
    if (!o.accumulatedWeightedInfNorm) return [a, b, (await o.getWeights()).map((w) => w.tensor)];
    const slots = [...o.accumulatedFirstMoment, ...o.accumulatedWeightedInfNorm];
    return [a, b, tf.scalar(o.iterations, 'int32'), slots.map((slot) => slot.variable)];
  }})())";
  return {{floats(shape), floats({3}), floats(shape, {0.1, 1})},
          run,
          fmt::format(kScript, tfjs, kAdadelta)};
}

struct Configured {
  MakeOptimizer make;
  std::string tfjs;
};

#define WEFT_OPTIMIZER(tfjs, ...)           \
  Configured {                              \
    [] { return train::__VA_ARGS__; }, tfjs \
  }

OpRow optimizerRow(const std::string& name, const std::vector<Configured>& forms,
                   std::vector<Refusal> refusals) {
  const auto calls = [forms] {
    Calls list;
    for (const auto& [make, tfjs] : forms) {
      for (const Shape& shape : {Shape{}, Shape{0, 2}, Shape{7, 43}}) {
        list.push_back(descent(shape, make, tfjs));
      }
    }
    return list;
  };
  // Each of the six steps rounds several times.
  return {"train." + name, calls, 0, 3e-6, std::move(refusals)};
}

Tensors gradientsOfProduct(const Tensors& x) {
  const Variable a = variable(x[0]);
  const Variable b = variable(x[1]);
  const auto [value, grads] = variableGrads([&] { return sum(a * a * b); });
  return {value, grads[a], grads[b]};
}

Tensors valuesAroundAssignment(const Tensors& x) {
  const Variable v = variable(x[0]);
  const Tensor before = v;
  v.assign(x[1]);
  return {before, v};
}

Tensors valueAndGradOfSine(const Tensors& x) {
  const auto both = valueAndGrad(weft::sin)(x[0], x[1]);
  return {both.value, both.grad};
}

Tensor sineOfProduct(const Tensor& a, const Tensor& b) { return sin(a * b); }

Tensors valueAndBothGrads(const Tensors& x) {
  const auto [value, both] = valueAndGrads(sineOfProduct)(x[0], x[1]);
  return {value, both[0], both[1]};
}

Tensor withDoubledGradient(const Tensor& x) {
  return customGrad([](const Tensor& same) {
    return CustomGrad{same, [](const Tensor& dy) { return Tensors{2 * dy}; }};
  })(x);
}

/// A row of one call, on two inputs that broadcast.
OpRow gradientRow(std::string name, const std::function<Outputs(const Tensors&)>& run,
                  const char* tfjs, Refusal refusal, int derivatives = 0) {
  const auto calls = [=] {
    return Calls{{{floats({2, 3}, {-1, 1}), floats({3}, {-1, 1})}, run, tfjs}};
  };
  return {std::move(name), calls, derivatives, 1e-6, {std::move(refusal)}};
}

std::vector<OpRow> trainRows() {
  return {
      gradientRow("grad", WEFT_CALL(grad(weft::tanh)(x[0])), "tf.grad(tf.tanh)(x[0])",
                  WEFT_REFUSAL(grad(weft::tanh)(scalar(1, DType::int32)), "grad", "int32"), 2),
      gradientRow("grads", WEFT_CALL(grads(sineOfProduct)(x[0], x[1])[1]),
                  "tf.grads((a, b) => tf.sin(tf.mul(a, b)))(x)[1]",
                  WEFT_REFUSAL(grads(sineOfProduct)(1, true), "grad", "argument 2"), 2),
      gradientRow("valueAndGrads", valueAndBothGrads,
                  "tf.valueAndGrads((a, b) => tf.sin(tf.mul(a, b)))(x).grads"
                  ".reduce((all, g) => [...all, g], [tf.sin(tf.mul(...x))])",
                  WEFT_REFUSAL(valueAndGrads(sineOfProduct)(true, 1), "grad", "argument 1"), 2),
      gradientRow("customGrad", WEFT_CALL(grad(withDoubledGradient)(x[0], x[0])),
                  "tf.grad(tf.customGrad((a) => ({value: tf.clone(a), gradFunc: (dy) => "
                  "tf.mul(dy, 2)})))(x[0], x[0])",
                  WEFT_REFUSAL(customGrad([](const Tensor& x) {
                                 return CustomGrad{x, {}};
                               })(1),
                               "gradFunc is empty")),
      {.name = "variable",
       .calls =
           [] {
             Calls calls;
             for (const Tensors& x : {Tensors{floats({2, 3}), floats({2, 3})},
                                      Tensors{integers({4}, -9, 9), integers({4}, -9, 9)},
                                      Tensors{bools({0}), bools({0})}}) {
               calls.push_back({x, WEFT_CALL(valuesAroundAssignment(x)),
                                "((v) => [tf.clone(v), (v.assign(x[1]), v)])(tf.variable(x[0]))"});
             }
             return calls;
           },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(variable(Tensor()), "variable", "no value"),
                    WEFT_REFUSAL(variable({1, 2}, {.name = "w"}).assign({1, 2, 3}), "assign", "'w'",
                                 "[2]", "[3]"),
                    WEFT_REFUSAL(variable(1).assign(true), "assign", "bool", "float32")}},
      {.name = "variableGrads",
       .calls =
           [] {
             return Calls{{{floats({2, 3}), floats({3}, {1, 2})},
                           WEFT_CALL(gradientsOfProduct(x)),
                           "[tf.sum(tf.mul(tf.square(x[0]), x[1])), tf.mul(tf.mul(x[0], 2), x[1]),"
                           " tf.sum(tf.square(x[0]), 0)]"}};
           },
       .derivatives = 0,
       .refusals = {WEFT_REFUSAL(variableGrads([] {
                                   return variable({1, 2}) * 2;
                                 }),
                                 "variableGrads", "scalar", "[2]"),
                    WEFT_REFUSAL(variableGrads([] { return scalar(1); }), "variableGrads",
                                 "no trainable variable"),
                    WEFT_REFUSAL(variableGrads([] { return Tensor(); }), "variableGrads",
                                 "no value"),
                    WEFT_REFUSAL(variableGrads(nullptr), "variableGrads", "empty")}},
      {.name = "valueAndGrad",
       .calls =
           [] {
             return Calls{{{floats({2, 3}), floats({2, 3})},
                           WEFT_CALL(valueAndGradOfSine(x)),
                           "[tf.sin(x[0]), tf.mul(tf.cos(x[0]), x[1])]"}};
           },
       .refusals = {WEFT_REFUSAL(valueAndGrad(weft::sin)({1, 2}, {1}), "dy", "[1]", "[2]")}},

      optimizerRow("sgd", {WEFT_OPTIMIZER("sgd(0.1)", sgd(0.1))},
                   {WEFT_REFUSAL(train::sgd(NAN), "sgd", "learning rate", "nan")}),
      optimizerRow("momentum",
                   {WEFT_OPTIMIZER("momentum(0.01, 0.9)", momentum(0.01, 0.9)),
                    WEFT_OPTIMIZER("momentum(0.02, 0.5, true)", momentum(0.02, 0.5, true))},
                   {WEFT_REFUSAL(train::momentum(0.1, -1), "momentum", "-1")}),
      optimizerRow(
          "rmsprop",
          {WEFT_OPTIMIZER("rmsprop(0.1)", rmsprop(0.1)),
           WEFT_OPTIMIZER("rmsprop(0.1, 0.8, 0.5, 0.25)",
                          rmsprop(0.1, {.decay = 0.8, .momentum = 0.5, .epsilon = 0.25})),
           // Centered, tfjs subtracts epsilon from the variance, where it should add it.
           WEFT_OPTIMIZER("rmsprop(0.1, 0.9, 0.5, -0.25, true)",
                          rmsprop(0.1, {.momentum = 0.5, .epsilon = 0.25, .centered = true}))},
          {WEFT_REFUSAL(train::rmsprop(0.1, {.decay = 2}), "rmsprop", "decay", "2")}),
      optimizerRow("adam",
                   {WEFT_OPTIMIZER("adam()", adam()),
                    WEFT_OPTIMIZER("adam(0.2, 0.5, 0.75, 0.25)",
                                   adam(0.2, {.beta1 = 0.5, .beta2 = 0.75, .epsilon = 0.25}))},
                   {WEFT_REFUSAL(train::adam(0.1, {.beta1 = 1}), "adam", "beta1", "below 1"),
                    WEFT_REFUSAL(train::adam(0.1, {.epsilon = -1}), "adam", "epsilon", "-1")}),
      optimizerRow("adadelta",
                   {WEFT_OPTIMIZER("adadelta()", adadelta()),
                    WEFT_OPTIMIZER("adadelta(0.1, 0.5, 0.25)",
                                   adadelta(0.1, {.rho = 0.5, .epsilon = 0.25}))},
                   {WEFT_REFUSAL(train::adadelta(0.1, {.rho = NAN}), "adadelta", "rho", "nan")}),
      optimizerRow("adamax",
                   {WEFT_OPTIMIZER("adamax()", adamax()),
                    WEFT_OPTIMIZER(
                        "adamax(0.2, 0.5, 0.99, 0.25, 0.3)",
                        adamax(0.2, {.beta1 = 0.5, .beta2 = 0.99, .epsilon = 0.25, .decay = 0.3}))},
                   {WEFT_REFUSAL(train::adamax(0.1, {.decay = -1}), "adamax", "decay", "-1")}),
      optimizerRow("adagrad",
                   {WEFT_OPTIMIZER("adagrad(0.1)", adagrad(0.1)),
                    WEFT_OPTIMIZER("adagrad(0.5, 20)", adagrad(0.5, 20))},
                   {WEFT_REFUSAL(train::adagrad(0.1, -1), "adagrad", "initialAccumulatorValue")}),
  };
}

#undef WEFT_OPTIMIZER

const OpRows kTrainRows(trainRows);

}  // namespace
}  // namespace weft::test
