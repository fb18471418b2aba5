// Ops that make tensors, of fixed or of random numbers.
#include <atomic>
#include <bit>

#include "formats/onnx/ops/operands.h"
#include "runtime/foresight.h"
#include "runtime/tracer.h"

namespace weft::onnx {
namespace {

Run constantOfShape(OpNode& node) {
  const StoredTensor stored = node.tensor("value");
  node.outputType = stored.type;
  const Tensor value = stored.tensor.defined() ? reshape(stored.tensor, {}) : scalar(0);
  return [value](Tensors& in) { return broadcastTo(value, shapeIn("input", in[0])); };
}

Run rangeOp(OpNode& /*node*/) {
  return keepingDType([](Tensors& in) {
    for (const Tensor& x : in) expectSameDType(in[0], x);
    if (in[2].item<double>() == 0) fail("delta", "it can't be 0");
    const auto at = [&](size_t i) -> long double {
      if (isFloating(in[i].dtype())) return in[i].item<double>();
      return static_cast<long double>(in[i].item<int64_t>());
    };
    // Floats are subtracted in their own precision, as other runtimes do it.
    const long double distance =
        in[0].dtype() == DType::float32 ? static_cast<float>(at(1) - at(0)) : at(1) - at(0);
    const double count = std::ceil(static_cast<double>(distance / at(2)));
    if (std::isnan(count) || count > kMaxElements)
      fail("limit", "there would be {} numbers", count);
    const DType dtype = isFloating(in[0].dtype()) ? DType::float64 : DType::int64;
    const Tensor steps = range(0, std::max(count, 0.0), 1, dtype);
    return reshape(in[0], {}) + steps * reshape(in[2], {});
  });
}

Run eyeLike(OpNode& node) {
  return [dtype = node.dtype("dtype"), k = node.integer("k", 0)](Tensors& in) {
    expectRankOf("input", in[0], 2);
    const Tensor diagonal = iota(in[0].shape()[1]) - expandDims(iota(in[0].shape()[0]), 1);
    return cast(diagonal == k, dtype.value_or(in[0].dtype()));
  };
}

/// A node with a seed draws the same numbers after each loading, and others on each call.
class Seeds {
 public:
  explicit Seeds(OpNode& node, bool isInteger = false) {
    if (!node.has("seed")) return;
    const uint64_t seed =
        isInteger ? node.integer("seed") : std::bit_cast<uint64_t>(node.real("seed", 0));
    next_ = std::make_shared<std::atomic<uint64_t>>(seed);
  }

  std::optional<uint64_t> next() const {
    constexpr uint64_t kOddStep = 0x9e3779b97f4a7c15;
    if (!next_ || runtime::isForeseeing()) return std::nullopt;
    return next_->fetch_add(kOddStep);
  }

 private:
  std::shared_ptr<std::atomic<uint64_t>> next_;
};

Run randomOp(OpNode& node, bool isNormal) {
  const Shape shape = node.inputs.empty() ? Shape(node.requiredIntegers("shape")) : Shape();
  const double first = node.real(isNormal ? "mean" : "low", 0);
  const double second = node.real(isNormal ? "scale" : "high", 1);
  return [=, seeds = Seeds(node), given = node.dtype("dtype")](Tensors& in) {
    const Shape& wanted = in.empty() ? shape : in[0].shape();
    const DType dtype = given.value_or(in.empty() ? DType::float32 : in[0].dtype());
    return isNormal ? randomNormal(wanted, first, second, dtype, seeds.next())
                    : randomUniform(wanted, first, second, dtype, seeds.next());
  };
}

Run normalOp(OpNode& node) { return randomOp(node, true); }
Run uniformOp(OpNode& node) { return randomOp(node, false); }

Run bernoulli(OpNode& node) {
  return [seeds = Seeds(node), dtype = node.dtype("dtype")](Tensors& in) {
    const Tensor draws = randomUniform(in[0].shape(), 0, 1, DType::float32, seeds.next());
    return cast(draws < in[0], dtype.value_or(in[0].dtype()));
  };
}

Run multinomialOp(OpNode& node) {
  return [seeds = Seeds(node), dtype = node.dtype("dtype").value_or(DType::int32),
          count = node.count("sample_size", 1, 1)](Tensors& in) {
    expectRankOf("input", in[0], 2);
    return cast(multinomial(in[0], count, seeds.next()), dtype);
  };
}

Run dropoutOp(OpNode& node) {
  // Before opset 12 nothing in a file could ask for training, except this.
  const bool alwaysTrains = node.opset < 7 && !node.flag("is_test");
  return [alwaysTrains, seeds = Seeds(node, true), attribute = node.real("ratio", 0.5),
          wantsMask = node.hasOutput(1), hasBoolMask = node.opset >= 10](Tensors& in) {
    const Tensor& x = in[0];
    const DType maskType = hasBoolMask ? DType::boolean : x.dtype();
    const bool trains = in[2].defined() ? in[2].item<bool>() : alwaysTrains;
    const double ratio = !trains ? 0 : in[1].defined() ? in[1].item<double>() : attribute;
    if (ratio == 0 && !wantsMask) return Tensors{x};
    if (ratio == 0) {
      return Tensors{x, withLengths([=](Tensors& y) { return ones(y[0].shape(), maskType); }, {x})};
    }
    if (ratio < 0 || ratio >= 1) fail("ratio", "it must be in [0, 1), but is {}", ratio);
    if (runtime::Tracer::current() != nullptr) throw runtime::ValuesNeeded("it is random");
    const Tensor isKept = randomUniform(x.shape(), 0, 1, DType::float32, seeds.next()) >= ratio;
    return Tensors{cast(where(isKept, x / (1 - ratio), 0), x.dtype()), cast(isKept, maskType)};
  };
}

}  // namespace

OpRows createOps() {
  return {
      {"Bernoulli", "s", kForTypes, bernoulli},
      {"ConstantOfShape", "s", kPerShape, constantOfShape},
      {"Dropout", "mSS", kAnyLengths, dropoutOp, 2},
      {"EyeLike", "s", kPerShape, eyeLike},
      {"Multinomial", "s", kForTypes, multinomialOp},
      {"RandomNormal", "", kForTypes, normalOp},
      {"RandomNormalLike", "s", kForTypes, normalOp},
      {"RandomUniform", "", kForTypes, uniformOp},
      {"RandomUniformLike", "s", kForTypes, uniformOp},
      {"Range", "sss", kPerShape, rangeOp},
  };
}

}  // namespace weft::onnx
