#include <weft/normalize.h>

#include "base/spellings.h"
#include "layers/arguments.h"

namespace weft::layers {

std::function<Tensor(const Tensor&)> Activation::named(std::string_view name) {
  using X = const Tensor&;
  static constexpr std::pair<std::string_view, Tensor (*)(X)> kAll[] = {
      {"linear", [](X x) { return x; }},
      {"relu", relu},
      {"relu6", relu6},
      {"leakyRelu", [](X x) { return leakyRelu(x, 0.2); }},
      {"elu", weft::elu},
      {"selu", selu},
      {"gelu", gelu},
      {"sigmoid", sigmoid},
      {"hardSigmoid", [](X x) { return relu6(x + 3) / 6; }},
      {"tanh", tanh},
      {"softmax", [](X x) { return weft::softmax(x); }},
      {"logSoftmax", [](X x) { return logSoftmax(x); }},
      {"softplus", softplus},
      {"softsign", [](X x) { return x / (1 + abs(x)); }},
      {"swish", [](X x) { return x * sigmoid(x); }},
      {"hardSwish", [](X x) { return x * (relu6(x + 3) / 6); }},
      {"mish", [](X x) { return x * tanh(softplus(x)); }},
      {"exponential", exp},
  };
  std::array<std::string_view, std::size(kAll)> names;
  for (size_t i = 0; i < names.size(); ++i) names[i] = kAll[i].first;
  return kAll[placeOfName("activation", names, name)].second;
}

Layer activation(const Activation& function) {
  return stepwise("activation", 0, [=](const Call&, const Tensor& x) { return function(x); });
}

Layer leakyReLU(double alpha) {
  return activation([=](const Tensor& x) { return leakyRelu(x, alpha); });
}

Layer elu(double alpha) {
  return activation([=](const Tensor& x) { return where(x > 0, x, alpha * weft::elu(x)); });
}

Layer softmax(int axis) {
  return stepwise("softmax", 1, [=](const Call& call, const Tensor& x) {
    if (!call.mask().defined()) return weft::softmax(x, axis);
    const Tensor isReal = maskFor(call.mask(), x);
    return where(isReal, weft::softmax(where(isReal, x, -1e9), axis), 0);
  });
}

Layer reLU(const ReLUArgs& args) {
  expectAtLeastZero("reLU", "maxValue", args.maxValue.value_or(0));
  expectAtLeastZero("reLU", "negativeSlope", args.negativeSlope);
  expectAtLeastZero("reLU", "threshold", args.threshold);
  return activation([=](const Tensor& x) {
    Tensor y = args.threshold == 0 ? relu(x) : where(x > args.threshold, x, 0);
    if (args.maxValue) y = clipByValue(y, 0, *args.maxValue);
    return args.negativeSlope == 0 ? y : y - args.negativeSlope * relu(args.threshold - x);
  });
}

Layer prelu(const std::vector<int>& sharedAxes, const WeightOptions& alpha) {
  return stepwise("prelu", 2, [=](const Call& call, const Tensor& x) {
    Shape shape = x.shape();
    for (const int axis : sharedAxes) shape[resolveAxis("prelu", axis, x.rank())] = 1;
    const Shape each(std::span<const int64_t>(shape).subspan(1));
    return weft::prelu(x, call.weight("alpha", each, alpha, initializers::zeros()));
  });
}

}  // namespace weft::layers
