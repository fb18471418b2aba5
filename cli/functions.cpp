#include "functions.h"

#include <weft/weft.h>

namespace weft::cli {
namespace {

using Args = Arguments&;

template <Tensor (*kOp)(const Tensor&)>
Tensor unary(Args a) {
  return kOp(a.tensor(0));
}

template <Tensor (*kOp)(const Tensor&, const Tensor&)>
Tensor binary(Args a) {
  return kOp(a.tensor(0), a.tensor(1));
}

template <Tensor (*kOp)(const Tensor&, const Axes&, bool)>
Tensor reduction(Args a) {
  return kOp(a.tensor(0), a.axes(1), a.flag(2));
}

template <Tensor (*kOp)(const Tensor&, int), int kDefault = 0>
Tensor onAxis(Args a) {
  return kOp(a.tensor(0), a.integer(1, kDefault));
}

template <Tensor (*kOp)(const Tensor&, const Axes&)>
Tensor onAxes(Args a) {
  return kOp(a.tensor(0), a.axes(1));
}

template <Tensor (*kOp)(const Tensor&, int, const ScanOptions&)>
Tensor scan(Args a) {
  return kOp(a.tensor(0), a.integer(1, 0), {.exclusive = a.flag(2), .reverse = a.flag(3)});
}

template <auto kOp>
Tensor drawn(Args a) {
  return kOp(a.integers(0), a.number(1, 0), a.number(2, 1), a.dtype(3, DType::float32),
             a.optionalInteger(4));
}

template <Tensor (*kOp)(const Tensor&, const PerAxis&, const image::ResizeOptions&)>
Tensor resized(Args a) {
  return kOp(a.tensor(0), a.integers(1),
             {.alignCorners = a.flag(2), .halfPixelCenters = a.flag(3)});
}

RoundingMode roundingAt(Args a, size_t index) {
  constexpr std::array kModes{RoundingMode::floor, RoundingMode::round, RoundingMode::ceil};
  return kModes[a.choice(index, {"floor", "round", "ceil"})];
}

DataFormat formatAt(Args a, size_t index, std::string_view last, std::string_view first) {
  return a.choice(index, {last, first}) == 0 ? DataFormat::channelsLast : DataFormat::channelsFirst;
}

ConvOptions convOptions(Args a, std::string_view last, std::string_view first) {
  return {.dataFormat = formatAt(a, 4, last, first),
          .dilations = a.integers(5, 1),
          .dimRoundingMode = roundingAt(a, 6)};
}

template <Tensor (*kOp)(const Tensor&, const Tensor&, const Spatial&, const Padding&,
                        const ConvOptions&)>
Tensor convolved(Args a) {
  return kOp(a.tensor(0), a.tensor(1), a.integers(2), a.padding(3), convOptions(a, "NHWC", "NCHW"));
}

template <auto kOp>
Tensor pooled(Args a) {
  return kOp(a.tensor(0), a.integers(1), a.integers(2), a.padding(3), roundingAt(a, 4));
}

Tensor callEinsum(Args a) {
  return a.has(2) ? einsum(a.text(0), a.tensor(1), a.tensor(2)) : einsum(a.text(0), a.tensor(1));
}

Tensor callNorm(Args a) {
  const NormOrder order =
      a.has(1) && !a.isText(1) ? NormOrder(a.number(1)) : NormOrder(a.text(1, "euclidean"));
  return norm(a.tensor(0), order, a.axes(2), a.flag(3));
}

Tensor callRotate(Args a) {
  image::RotateOptions options;
  if (a.has(2)) static_cast<std::vector<double>&>(options.fillValue) = a.numbers(2);
  if (a.has(3)) static_cast<std::vector<double>&>(options.center) = a.numbers(3);
  return image::rotateWithOffset(a.tensor(0), a.number(1), options);
}

Tensor callStridedSlice(Args a) {
  return stridedSlice(a.tensor(0), a.integers(1), a.integers(2), a.integers(3, PerAxis()),
                      {.beginMask = a.integer(4, 0),
                       .endMask = a.integer(5, 0),
                       .ellipsisMask = a.integer(6, 0),
                       .newAxisMask = a.integer(7, 0),
                       .shrinkAxisMask = a.integer(8, 0)});
}

const std::map<std::string_view, Tensor (*)(Args)> kFunctions{
#define WEFT_UNARY(name, ...) {#name, unary<name>},
#define WEFT_BINARY(name, ...) {#name, binary<name>},
#define WEFT_OTHER(...)
#include <weft/elementwise.def>
#define WEFT_STRICT(name) {#name "Strict", binary<name##Strict>},
#include <weft/strict.def>
    {"leakyRelu", [](Args a) { return leakyRelu(a.tensor(0), a.number(1, 0.2)); }},
    {"step", [](Args a) { return step(a.tensor(0), a.number(1, 0)); }},
    {"clipByValue", [](Args a) { return clipByValue(a.tensor(0), a.number(1), a.number(2)); }},
    {"where", [](Args a) { return where(a.tensor(0), a.tensor(1), a.tensor(2)); }},
    {"cast",
     [](Args a) {
       // By way of float32, a large integer would be rounded.
       const DType dtype = a.dtype(1);
       return cast(dtype == DType::int32 ? a.tensor(0, dtype) : a.tensor(0), dtype);
     }},
    {"addN", [](Args a) { return addN(a.tensors(0)); }},
    {"complex", binary<complex>},
    {"real", unary<real>},
    {"imag", unary<imag>},

    {"sum", reduction<sum>},
    {"mean", reduction<mean>},
    {"prod", reduction<prod>},
    {"min", reduction<min>},
    {"max", reduction<max>},
    {"all", reduction<all>},
    {"any", reduction<any>},
    {"logSumExp", reduction<logSumExp>},
    {"euclideanNorm", reduction<euclideanNorm>},
    {"norm", callNorm},
    {"argMin", onAxis<argMin>},
    {"argMax", onAxis<argMax>},
    {"cumsum", scan<cumsum>},
    {"cumprod", scan<cumprod>},
    {"bincount", [](Args a) { return bincount(a.indices(0), a.tensor(1), a.integer(2)); }},

    {"reshape", [](Args a) { return reshape(a.tensor(0), a.integers(1)); }},
    {"flatten", [](Args a) { return a.tensor(0).flatten(); }},
    {"expandDims", onAxis<expandDims>},
    {"squeeze", onAxes<squeeze>},
    {"transpose", onAxes<transpose>},
    {"reverse", onAxes<reverse>},
    {"broadcastTo", [](Args a) { return broadcastTo(a.tensor(0), a.integers(1)); }},
    {"tile", [](Args a) { return tile(a.tensor(0), a.integers(1)); }},
    {"slice", [](Args a) { return slice(a.tensor(0), a.integers(1), a.integers(2, PerAxis())); }},
    {"stridedSlice", callStridedSlice},
    {"pad", [](Args a) { return pad(a.tensor(0), a.pairs(1), a.number(2, 0)); }},
    {"mirrorPad", [](Args a) { return mirrorPad(a.tensor(0), a.pairs(1), a.text(2)); }},
    {"concat", [](Args a) { return concat(a.tensors(0), a.integer(1, 0)); }},
    {"stack", [](Args a) { return stack(a.tensors(0), a.integer(1, 0)); }},

    {"gather",
     [](Args a) { return gather(a.tensor(0), a.indices(1), a.integer(2, 0), a.integer(3, 0)); }},
    {"gatherND", [](Args a) { return gatherND(a.tensor(0), a.indices(1)); }},
    {"scatterND", [](Args a) { return scatterND(a.indices(0), a.tensor(1), a.integers(2)); }},
    {"booleanMask", [](Args a) { return booleanMask(a.tensor(0), a.tensor(1), a.integer(2, 0)); }},
    {"oneHot",
     [](Args a) {
       return oneHot(a.indices(0), a.integer(1), a.number(2, 1), a.number(3, 0),
                     a.dtype(4, DType::int32));
     }},
    {"searchSorted",
     [](Args a) { return searchSorted(a.tensor(0), a.tensor(1), a.text(2, "left")); }},

    {"matMul", [](Args a) { return matMul(a.tensor(0), a.tensor(1), a.flag(2), a.flag(3)); }},
    {"dot", binary<dot>},
    {"outerProduct", binary<outerProduct>},
    {"einsum", callEinsum},
    {"softmax", onAxis<softmax, -1>},
    {"logSoftmax", onAxis<logSoftmax, -1>},
    {"conv1d",
     [](Args a) {
       return conv1d(a.tensor(0), a.tensor(1), a.integer(2), a.padding(3),
                     convOptions(a, "NWC", "NCW"));
     }},
    {"conv2d", convolved<conv2d>},
    {"depthwiseConv2d", convolved<depthwiseConv2d>},
    {"avgPool", pooled<avgPool>},
    {"maxPool", pooled<maxPool>},

    {"fft", unary<fft>},
    {"ifft", unary<ifft>},
    {"rfft", [](Args a) { return rfft(a.tensor(0), a.optionalInteger(1)); }},
    {"irfft", unary<irfft>},

    {"resizeBilinear", resized<image::resizeBilinear>},
    {"resizeNearestNeighbor", resized<image::resizeNearestNeighbor>},
    {"rotateWithOffset", callRotate},
    {"flipLeftRight", unary<image::flipLeftRight>},
    {"grayscaleToRGB", unary<image::grayscaleToRGB>},
    {"rgbToGrayscale", unary<image::rgbToGrayscale>},
    {"threshold",
     [](Args a) {
       return image::threshold(
           a.tensor(0),
           {.method = a.text(1, "binary"), .inverted = a.flag(2), .threshValue = a.number(3, 0.5)});
     }},

    {"zeros", [](Args a) { return zeros(a.integers(0), a.dtype(1, DType::float32)); }},
    {"ones", [](Args a) { return ones(a.integers(0), a.dtype(1, DType::float32)); }},
    {"fill", [](Args a) { return fill(a.integers(0), a.number(1), a.dtype(2, DType::float32)); }},
    {"zerosLike", unary<zerosLike>},
    {"onesLike", unary<onesLike>},
    {"range",
     [](Args a) {
       return range(a.number(0), a.number(1), a.number(2, 1), a.dtype(3, DType::float32));
     }},
    {"linspace", [](Args a) { return linspace(a.number(0), a.number(1), a.integer(2)); }},
    {"eye",
     [](Args a) {
       return eye(a.integer(0), a.optionalInteger(1), a.integers(2, PerAxis()),
                  a.dtype(3, DType::float32));
     }},
    {"diag", unary<diag>},
    {"randomUniform", drawn<randomUniform>},
    {"randomNormal", drawn<randomNormal>},
    {"truncatedNormal", drawn<truncatedNormal>},
};

Value::Fields fieldsOf(const ValuesAndIndices& found) {
  return {{"values", found.values}, {"indices", found.indices}};
}

Value::Fields fieldsOf(const Moments& found) {
  return {{"mean", found.mean}, {"variance", found.variance}};
}

const std::map<std::string_view, Value::Fields (*)(Args)> kFunctionsWithTwoResults{
    {"moments", [](Args a) { return fieldsOf(moments(a.tensor(0), a.axes(1), a.flag(2))); }},
    {"topk",
     [](Args a) { return fieldsOf(topk(a.tensor(0), a.integer(1, 1), !a.has(2) || a.flag(2))); }},
    {"unique", [](Args a) { return fieldsOf(unique(a.tensor(0), a.integer(1, 0))); }},
};

}  // namespace

const std::set<std::string_view>& functionNames() {
  static const auto names = [] {
    std::set<std::string_view> all;
    for (const auto& [name, function] : kFunctions) all.insert(name);
    for (const auto& [name, function] : kFunctionsWithTwoResults) all.insert(name);
    return all;
  }();
  return names;
}

Value callFunction(std::string_view name, Value::List values) {
  Arguments arguments(name, std::move(values));
  Value result = kFunctions.contains(name) ? Value{kFunctions.at(name)(arguments)}
                                           : Value{kFunctionsWithTwoResults.at(name)(arguments)};
  arguments.expectNoMore();
  return result;
}

}  // namespace weft::cli
