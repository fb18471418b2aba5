// The bias and the activation go into the kernel's epilogue where it can take them. Otherwise, and
// while gradients are recorded, they follow as element-wise ops, which fuse with each other.
#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/fused.h>

#include "base/broadcast.h"
#include "base/dtype.h"
#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ir/arguments.h"
#include "ops/linalg/matmul.h"
#include "ops/nn/conv.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

using fused::Activation;

/// What a fused kernel does after its product. Its inputs are the two factors, the bias and the
/// weights for prelu. Attributes: `activation` and `leakyreluAlpha`.
class FusedTail {
 public:
  FusedTail(std::string_view op, const Tensors& inputs, const Attrs& attrs)
      : op_(op), inputs_(expectInputs(op, inputs, 4)), attrs_(attrs) {
    for (const Tensor& input : inputs) {
      const DType dtype = TensorAccess::node(op, input)->dtype();
      if (dtype == DType::string) fail(op, "it takes numbers, but was given {}", dtype);
    }
    activation_ = Choice<Activation>(attrs.text("activation", "linear"));
    if (!isAbsent(inputs[2].shape())) bias_ = inputs[2];
    if (activation_ == Activation::leakyRelu) slopes_ = attrs.number("leakyreluAlpha", 0.2);
    if (activation_ == Activation::prelu) {
      if (isAbsent(inputs[3].shape())) fail(op, "prelu needs preluActivationWeights");
      slopes_ = inputs[3];
    }
  }

  /// `multiply` takes two inputs, or four with those of an epilogue. Its result has so many
  /// `channels`, and at least this `rank`.
  Tensor after(const std::function<Tensor(const Tensors&, const Attrs&)>& multiply, int rank,
               int64_t channels, bool channelsFirst) const {
    const auto isPerChannel = [&](const Tensor& x) {
      if (!x.defined()) return true;
      if (x.rank() > (channelsFirst ? 1 : rank)) return false;
      return x.size() == 1 || (x.size() == channels && *(x.shape().end() - 1) == channels);
    };
    const auto perChannel = [&](const Tensor& x) {
      if (!x.defined()) return orAbsent(x);
      return broadcastTo(reshape(cast(x, DType::float32), {x.size()}), {channels});
    };
    const bool hasComplex = std::ranges::count(inputs_, DType::complex64, &Tensor::dtype) > 0;
    if (inputs_[0].dtype() != DType::float32 || hasComplex ||
        std::ranges::any_of(inputs_, Tape::watches) || !isPerChannel(bias_) ||
        !isPerChannel(slopes_)) {
      Tensor y = multiply({inputs_[0], inputs_[1]}, attrs_);
      if (bias_.defined()) y += alignedWith(y, bias_, channelsFirst);
      return slopes_.defined() ? prelu(y, alignedWith(y, slopes_, channelsFirst)) : activated(y);
    }

    Attrs attrs = attrs_;
    if (activation_ == Activation::relu || activation_ == Activation::relu6) attrs.add({"low", 0});
    if (activation_ == Activation::relu6) attrs.add({"high", 6});
    if (activation_ == Activation::elu) attrs.add({"curve", "elu"});
    if (activation_ == Activation::sigmoid) attrs.add({"curve", "sigmoid"});
    return multiply({inputs_[0], inputs_[1], perChannel(bias_), perChannel(slopes_)}, attrs);
  }

 private:
  Tensor alignedWith(const Tensor& y, const Tensor& x, bool channelsFirst) const {
    Tensor aligned = channelsFirst && x.rank() == 1 ? reshape(x, {x.size(), 1, 1}) : x;
    broadcastShapes(op_, y.shape(), aligned.shape());
    return aligned;
  }

  /// Applies the activations that have no slopes.
  Tensor activated(const Tensor& y) const {
    switch (activation_) {
      case Activation::relu: return relu(y);
      case Activation::relu6: return relu6(y);
      case Activation::elu: return elu(y);
      case Activation::sigmoid: return sigmoid(y);
      default: return y;
    }
  }

  std::string_view op_;
  const Tensors& inputs_;
  const Attrs& attrs_;
  Activation activation_;
  Tensor bias_;
  Tensor slopes_;
};

Tensors fusedMatMulKernel(const Tensors& inputs, const Attrs& attrs) {
  const FusedTail tail("fused.matMul", inputs, attrs);
  const Shape& b = inputs[1].shape();
  const int64_t columns = b.rank() < 2 ? 0 : *(b.end() - (attrs.flag("transposeB") ? 2 : 1));
  const auto multiply = [](const Tensors& all, const Attrs& with) {
    return runKernel1(all.size() == 2 ? "BatchMatMul" : "MatMulWithEpilogue", all, with);
  };
  return {tail.after(multiply, std::max(inputs[0].rank(), b.rank()), columns, false)};
}

ComposedKernel fusedConvKernel(std::string_view op, bool isDepthwise) {
  return [=](const Tensors& inputs, const Attrs& attrs) {
    const FusedTail tail(op, inputs, attrs);
    const Shape& filter = inputs[1].shape();
    const int64_t channels = filter.elements(isDepthwise ? 2 : 3, filter.rank());
    const auto multiply = [&](const Tensors& all, const Attrs& with) {
      return ops::convolve({op, 2, ir::ConvPart::y, isDepthwise}, all, with);
    };
    return Tensors{tail.after(multiply, 4, channels, ir::hasChannelsFirst(op, attrs))};
  };
}

template <class Options>
Tensor runFusedKernel(std::string_view name, Tensors inputs, Attrs attrs, const Options& options) {
  for (const Tensor& optional : {options.bias, options.preluActivationWeights}) {
    inputs.push_back(orAbsent(optional));
  }
  attrs.add({"activation", options.activation.name()});
  attrs.add({"leakyreluAlpha", options.leakyreluAlpha});
  return runKernel1(name, inputs, attrs);
}

Tensor runFusedConv(std::string_view op, std::string_view name, const Tensor& x,
                    const Tensor& filter, const Spatial& strides, const Padding& pad,
                    const fused::ConvOptions& options) {
  const Attrs attrs = ops::windowAttrs(strides, pad, options.dilations, options.dimRoundingMode,
                                       options.dataFormat);
  return ops::onBatch(op, x, 2, [&](const Tensor& batch) {
    return runFusedKernel(name, {batch, filter}, attrs, options);
  });
}

}  // namespace

Tensor fused::matMul(const Tensor& a, const Tensor& b, const MatMulOptions& options) {
  return runFusedKernel("_FusedMatMul", ops::promotedFactors("fused.matMul", a, b),
                        {{"transposeA", options.transposeA}, {"transposeB", options.transposeB}},
                        options);
}

Tensor fused::conv2d(const Tensor& x, const Tensor& filter, const Spatial& strides,
                     const Padding& pad, const ConvOptions& options) {
  return runFusedConv("fused.conv2d", "FusedConv2D", x, filter, strides, pad, options);
}

Tensor fused::depthwiseConv2d(const Tensor& x, const Tensor& filter, const Spatial& strides,
                              const Padding& pad, const ConvOptions& options) {
  return runFusedConv("fused.depthwiseConv2d", "FusedDepthwiseConv2D", x, filter, strides, pad,
                      options);
}

void registerFusedOps() {
  addComposedKernel("_FusedMatMul", fusedMatMulKernel);
  addComposedKernel("FusedConv2D", fusedConvKernel("fused.conv2d", false));
  addComposedKernel("FusedDepthwiseConv2D", fusedConvKernel("fused.depthwiseConv2d", true));
}

}  // namespace weft
