#include "functions.h"

#include <fmt/core.h>
#include <weft/weft.h>

#include <map>

namespace weft::cli {
namespace {

using Args = const Arguments&;

struct Function {
  size_t mostArguments;
  Tensor (*call)(Args);
};

template <Tensor (*kOp)(const Tensor&)>
constexpr Function kUnary{1, [](Args a) { return kOp(a.tensor(0)); }};

template <Tensor (*kOp)(const Tensor&, const Tensor&)>
constexpr Function kBinary{2, [](Args a) { return kOp(a.tensor(0), a.tensor(1)); }};

template <Tensor (*kOp)(const Tensor&, const Axes&, bool)>
constexpr Function kReduction{3, [](Args a) { return kOp(a.tensor(0), a.axes(1), a.flag(2)); }};

template <Tensor (*kOp)(const Tensor&, int)>
constexpr Function kOnAxis{2, [](Args a) { return kOp(a.tensor(0), a.integer(1, 0)); }};

template <Tensor (*kOp)(const Shape&, double, double, DType, std::optional<uint64_t>)>
constexpr Function kRandom{5, [](Args a) {
                             return kOp(a.integers(0), a.number(1, 0), a.number(2, 1),
                                        a.dtype(3, DType::float32), a.seed(4));
                           }};

const std::map<std::string_view, Function>& functions() {
  static const std::map<std::string_view, Function> table{
#define WEFT_UNARY(name, ...) {#name, kUnary<name>},
#define WEFT_BINARY(name, ...) {#name, kBinary<name>},
#define WEFT_OTHER(...)
#include <weft/elementwise.def>
#define WEFT_STRICT(name) {#name "Strict", kBinary<name##Strict>},
#include <weft/strict.def>
      {"leakyRelu", {2, [](Args a) { return leakyRelu(a.tensor(0), a.number(1, 0.2)); }}},
      {"step", {2, [](Args a) { return step(a.tensor(0), a.number(1, 0)); }}},
      {"clipByValue",
       {3, [](Args a) { return clipByValue(a.tensor(0), a.number(1), a.number(2)); }}},
      {"where", {3, [](Args a) { return where(a.tensor(0), a.tensor(1), a.tensor(2)); }}},
      {"cast", {2, [](Args a) { return cast(a.tensor(0), a.dtype(1)); }}},
      {"complex", kBinary<complex>},
      {"real", kUnary<real>},
      {"imag", kUnary<imag>},

      {"sum", kReduction<sum>},
      {"mean", kReduction<mean>},
      {"prod", kReduction<prod>},
      {"min", kReduction<min>},
      {"max", kReduction<max>},
      {"all", kReduction<all>},
      {"any", kReduction<any>},
      {"argMin", kOnAxis<argMin>},
      {"argMax", kOnAxis<argMax>},

      {"reshape", {2, [](Args a) { return reshape(a.tensor(0), a.integers(1)); }}},
      {"expandDims", kOnAxis<expandDims>},
      {"squeeze", {2, [](Args a) { return squeeze(a.tensor(0), a.axes(1)); }}},
      {"broadcastTo", {2, [](Args a) { return broadcastTo(a.tensor(0), a.integers(1)); }}},
      {"transpose", {2, [](Args a) { return transpose(a.tensor(0), a.axes(1)); }}},
      {"slice", {3, [](Args a) { return slice(a.tensor(0), a.integers(1), a.integers(2, true)); }}},
      {"pad", {3, [](Args a) { return pad(a.tensor(0), a.pairs(1), a.number(2, 0)); }}},
      {"concat", {2, [](Args a) { return concat(a.tensors(0), a.integer(1, 0)); }}},
      {"gather",
       {4,
        [](Args a) { return gather(a.tensor(0), a.tensor(1), a.integer(2, 0), a.integer(3, 0)); }}},
      {"oneHot",
       {5,
        [](Args a) {
          return oneHot(a.tensor(0), a.integer(1), a.number(2, 1), a.number(3, 0),
                        a.dtype(4, DType::int32));
        }}},
      {"stack", {2, [](Args a) { return stack(a.tensors(0), a.integer(1, 0)); }}},
      {"tile", {2, [](Args a) { return tile(a.tensor(0), a.integers(1)); }}},
      {"reverse", {2, [](Args a) { return reverse(a.tensor(0), a.axes(1)); }}},

      {"matMul",
       {4, [](Args a) { return matMul(a.tensor(0), a.tensor(1), a.flag(2), a.flag(3)); }}},
      {"dot", kBinary<dot>},
      {"outerProduct", kBinary<outerProduct>},
      {"softmax", {2, [](Args a) { return softmax(a.tensor(0), a.integer(1, -1)); }}},
      {"logSoftmax", {2, [](Args a) { return logSoftmax(a.tensor(0), a.integer(1, -1)); }}},
      {"logSumExp", kReduction<logSumExp>},
      {"euclideanNorm", kReduction<euclideanNorm>},
      {"cumsum",
       {4,
        [](Args a) {
          return cumsum(a.tensor(0), a.integer(1, 0), {a.flag(2), a.flag(3)});
        }}},
      {"cumprod",
       {4,
        [](Args a) {
          return cumprod(a.tensor(0), a.integer(1, 0), {a.flag(2), a.flag(3)});
        }}},
      {"resizeBilinear",
       {4,
        [](Args a) {
          return image::resizeBilinear(a.tensor(0), a.integers(1), {a.flag(2), a.flag(3)});
        }}},

      {"zeros", {2, [](Args a) { return zeros(a.integers(0), a.dtype(1, DType::float32)); }}},
      {"ones", {2, [](Args a) { return ones(a.integers(0), a.dtype(1, DType::float32)); }}},
      {"fill",
       {3, [](Args a) { return fill(a.integers(0), a.number(1), a.dtype(2, DType::float32)); }}},
      {"zerosLike", kUnary<zerosLike>},
      {"onesLike", kUnary<onesLike>},
      {"range",
       {4,
        [](Args a) {
          return range(a.number(0), a.number(1), a.number(2, 1), a.dtype(3, DType::float32));
        }}},
      {"randomUniform", kRandom<randomUniform>},
      {"randomNormal", kRandom<randomNormal>},
  };
  return table;
}

}  // namespace

bool isFunction(std::string_view name) { return functions().contains(name); }

Tensor callFunction(std::string_view name, Value::List arguments) {
  const Function& function = functions().at(name);
  if (arguments.size() > function.mostArguments) {
    throw Error(name, fmt::format("it was given {} arguments, but takes at most {}",
                                  arguments.size(), function.mostArguments));
  }
  return function.call({name, std::move(arguments)});
}

}  // namespace weft::cli
