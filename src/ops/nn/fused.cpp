// The bias and the activation go into the kernel's epilogue where it can take them. Otherwise, and
// while gradients are recorded, they follow as element-wise ops, which fuse with each other.
#include "ir/nn/fused.h"

#include <weft/arrange.h>
#include <weft/elementwise.h>
#include <weft/fused.h>

#include "base/broadcast.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "eager/recording/tape.h"
#include "ops/elementwise/elementwise.h"
#include "ops/linalg/matmul.h"
#include "ops/nn/conv.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

using fused::Activation;

/// What a fused op does after its product. Its inputs are the two factors, the bias and the weights
/// for prelu.
class FusedTail {
 public:
  FusedTail(std::string_view name, const ir::FusedActivation& op, TensorSpan inputs,
            bool channelsFirst)
      : name_(name), op_(op), inputs_(inputs), channelsFirst_(channelsFirst) {
    for (const Tensor& input : inputs) {
      if (input.dtype() == DType::string) fail(name, "it takes numbers, but was given string");
    }
    if (op.activation == Activation::prelu && !inputs[3].defined()) {
      fail(name, "prelu needs preluActivationWeights");
    }
  }

  /// Whether an epilogue can do it, for a product of so many channels and at least this rank.
  bool fitsEpilogue(int rank, int64_t channels) const {
    const auto isPerChannel = [&](const Tensor& x) {
      if (!x.defined()) return true;
      if (x.rank() > (channelsFirst_ ? 1 : rank)) return false;
      return x.size() == 1 || (x.size() == channels && x.shape()[-1] == channels);
    };
    const auto isInTheWay = [](const Tensor& x) {
      return Tape::watches(x) || promote(x.dtype(), DType::float32) != DType::float32;
    };
    if (op_.activation == Activation::elu || op_.activation == Activation::sigmoid) return false;
    return inputs_[0].dtype() == DType::float32 && std::ranges::none_of(inputs_, isInTheWay) &&
           isPerChannel(inputs_[2]) &&
           (op_.activation != Activation::prelu || isPerChannel(inputs_[3]));
  }

  ir::EpilogueParameters epilogue() const {
    switch (op_.activation) {
      case Activation::relu: return {0, {}};
      case Activation::relu6: return {0, 6};
      default: return {};
    }
  }

  /// Calls `multiply` on the inputs of a kernel with that epilogue.
  template <class Multiply>
  Tensor inEpilogue(int64_t channels, const Multiply& multiply) const {
    const auto isReady = [&](const Tensor& x) {
      return !x.defined() || (x.dtype() == DType::float32 && x.rank() == 1 && x.size() == channels);
    };
    const auto perChannel = [&](const Tensor& x) {
      return isReady(x) ? x : broadcastTo(reshape(cast(x, DType::float32), {x.size()}), {channels});
    };
    if (isReady(inputs_[2]) && !inputs_[3].defined() && op_.activation != Activation::leakyRelu) {
      return multiply(inputs_);
    }
    return multiply(
        {inputs_[0], inputs_[1], perChannel(inputs_[2]), perChannel(slopes(DType::float32))});
  }

  /// Does it with element-wise ops.
  Tensor after(Tensor y) const {
    const auto aligned = [&](const Tensor& x) {
      Tensor along = channelsFirst_ && x.rank() == 1 ? reshape(x, {x.size(), 1, 1}) : x;
      broadcastShapes(name_, y.shape(), along.shape());
      return along;
    };
    if (inputs_[2].defined()) y += aligned(inputs_[2]);
    switch (op_.activation) {
      case Activation::linear: return y;
      case Activation::relu: return relu(y);
      case Activation::relu6: return relu6(y);
      case Activation::elu: return elu(y);
      case Activation::sigmoid: return sigmoid(y);
      default: return prelu(y, aligned(slopes(y.dtype())));
    }
  }

 private:
  /// For sums of this dtype.
  Tensor slopes(DType dtype) const {
    if (op_.activation == Activation::leakyRelu) {
      return constant(op_.leakyreluAlpha, dtype == DType::float64 ? dtype : DType::float32);
    }
    return op_.activation == Activation::prelu ? inputs_[3] : Tensor();
  }

  std::string_view name_;
  const ir::FusedActivation& op_;
  TensorSpan inputs_;
  bool channelsFirst_;
};

Tensor composedFusedMatMul(const ir::FusedMatMul& op, TensorSpan inputs) {
  const FusedTail tail(ir::FusedMatMul::kSchema.function, op, inputs, false);
  const Shape& b = inputs[1].shape();
  const int64_t columns = b.rank() < 2 ? 0 : b[op.product.transposeB ? -2 : -1];
  if (!tail.fitsEpilogue(std::max(inputs[0].rank(), b.rank()), columns)) {
    return tail.after(apply(op.product, inputs.first(2)));
  }
  const ir::MatMulWithEpilogue product{op.product, tail.epilogue()};
  return tail.inEpilogue(columns, [&](TensorSpan all) { return apply(product, all); });
}

template <class Def>
Tensor composedFusedConv(const Def& op, TensorSpan inputs) {
  const FusedTail tail(Def::kKind.op, op, inputs, op.channelsFirst());
  const Shape& filter = inputs[1].shape();
  const int64_t channels = filter.elements(Def::kKind.depthwise ? 2 : 3, filter.rank());
  ir::Convolution<ir::ConvPart::y> conv{{{op}, Def::kKind}};
  if (!tail.fitsEpilogue(4, channels)) return tail.after(ops::convolve(conv, inputs.first(2)));
  conv.epilogue = tail.epilogue();
  return tail.inEpilogue(channels, [&](TensorSpan all) { return ops::convolve(conv, all); });
}

template <class Def>
Tensor applyFusedConv(const Tensor& x, const Tensor& filter, const Spatial& strides,
                      const Padding& pad, const fused::ConvOptions& options) {
  const Def op{
      ops::slidingOf(strides, pad, options.dilations, options.dimRoundingMode, options.dataFormat),
      {options.activation, options.leakyreluAlpha}};
  return ops::onBatch(Def::kKind.op, x, 2, [&](const Tensor& batch) {
    return apply(op, {batch, filter, options.bias, options.preluActivationWeights});
  });
}

}  // namespace

Tensor fused::matMul(const Tensor& a, const Tensor& b, const MatMulOptions& options) {
  const ops::MatrixFactors matrices("fused.matMul", a, b, {options.transposeA, options.transposeB});
  const ir::FusedMatMul op{{options.activation, options.leakyreluAlpha}, matrices.product};
  return matrices.withoutAxes(
      apply(op, {matrices.factors[0], matrices.factors[1], matrices.withAxes(options.bias),
                 matrices.withAxes(options.preluActivationWeights)}));
}

Tensor fused::conv2d(const Tensor& x, const Tensor& filter, const Spatial& strides,
                     const Padding& pad, const ConvOptions& options) {
  return applyFusedConv<ir::FusedConv<false>>(x, filter, strides, pad, options);
}

Tensor fused::depthwiseConv2d(const Tensor& x, const Tensor& filter, const Spatial& strides,
                              const Padding& pad, const ConvOptions& options) {
  return applyFusedConv<ir::FusedConv<true>>(x, filter, strides, pad, options);
}

void registerFusedOps() {
  addComposed<ir::FusedMatMul>(composedFusedMatMul);
  addComposed<ir::FusedConv<false>>(composedFusedConv<ir::FusedConv<false>>);
  addComposed<ir::FusedConv<true>>(composedFusedConv<ir::FusedConv<true>>);
}

}  // namespace weft
