#include "backends/cpu/conv/conv.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/conv/reversed_axis.h"
#include "backends/kernel_registry.h"

namespace weft::cpu {
namespace {

using ir::ConvPart;

/// The form that the quicker kinds of code take, if it has one.
std::optional<PlaneConvolution> planeOf(const ir::ConvPlan& conv) {
  const auto& [deep, down, across] = conv.window.axes;
  if (conv.window.rank == 3 || conv.groups > 1 || conv.hasEmptyInput) return std::nullopt;
  if (conv.part != ConvPart::x) return {{conv.window.batch, down, across, channelsRead(conv)}};
  if (down.stride > 1 || across.stride > 1) return std::nullopt;
  return {{conv.window.batch, ReversedAxis(down, down.size - 1).axis,
           ReversedAxis(across, across.size - 1).axis, channelsRead(conv), true}};
}

const float* floatsIn(const Array& input) {
  return static_cast<const float*>(input.host().bytes());
}

}  // namespace

ConvolutionKernel::ConvolutionKernel(const ir::ConvPlan& conv, Constants constants) : conv_(conv) {
  if (conv.result.shape.elements() == 0) return;
  KnownWeights known{conv.hasEmptyInput ? nullptr : constants[1], constants.runsOnce};
  if (conv.result.dtype != DType::float32) {
    scratchBytes_ = contraction_.emplace(contractionOf(conv), known).scratchBytes();
    return;
  }
  isDirect_ = isTiny(conv);
  if (isDirect_) return;
  const bool givesFilter = conv.part == ConvPart::filter;
  plane_ = planeOf(conv);
  if (plane_ && conv.isDepthwise && slidesDepthwise(*plane_)) {
    if (givesFilter) scratchBytes_ = depthwiseGradientScratch(*plane_);
    return;
  }
  if (const auto padded = PaddedFilterGradient::planFor(conv)) {
    scratchBytes_ = padded_.emplace(conv.window, *padded, std::exchange(known, {})).scratchBytes();
  } else if (plane_ && !conv.isDepthwise && !givesFilter &&
             Winograd::suits(*plane_, weightsOf(conv), known)) {
    scratchBytes_ =
        winograd_.emplace(*plane_, weightsOf(conv), std::exchange(known, {})).scratchBytes();
  }
  scratchBytes_ =
      std::max(scratchBytes_, contraction_.emplace(contractionOf(conv), known).scratchBytes());
}

void ConvolutionKernel::run(Inputs inputs, Outputs outputs, void* scratch) const {
  if (outputs[0]->size() == 0) return;
  if (conv_.result.dtype != DType::float32) {
    return contraction_->run(inputs[0].host().bytes(), inputs[1].host().bytes(), {},
                             outputs[0]->bytes(), scratch);
  }
  run(floatsIn(inputs[0]), inputs, BoundEpilogue(conv_.epilogue, inputs),
      static_cast<float*>(outputs[0]->bytes()), scratch);
}

void ConvolutionKernel::run(const float* a, Inputs inputs, const TileEpilogue& epilogue, float* out,
                            void* scratch) const {
  if (conv_.result.shape.elements() == 0) return;
  const float* b = floatsIn(inputs[1]);
  if (!runQuickly(a, b, epilogue, out, scratch)) contraction_->run(a, b, epilogue, out, scratch);
}

bool ConvolutionKernel::runQuickly(const float* a, const float* b, const TileEpilogue& epilogue,
                                   float* out, void* scratch) const {
  if (isDirect_) {
    convolveDirectly(conv_, a, b, epilogue, out);
    return true;
  }
  if (padded_) return padded_->run(a, b, std::span(out, conv_.result.shape.elements()), scratch);
  if (contraction_ && !winograd_) return false;
  PlaneConvolution plane = plane_.value();
  plane.epilogue = epilogue;
  if (winograd_) return winograd_->run(plane, a, b, out, scratch);
  if (conv_.part == ConvPart::filter) {
    depthwiseFilterGradient(plane, a, b, out, scratch);
    return true;
  }
  const int64_t weight = plane.across.output * plane.channels * plane.down.size / 2;
  parallelFor(plane.batch * plane.down.output, weight, [&](int64_t begin, int64_t end) {
    ProgramRunner program(epilogue);
    convolveDepthwise(plane, a, b, out, {begin, end}, program);
  });
  return true;
}

bool ConvolutionKernel::suitsRows(const ir::ConvPlan& conv) {
  if (conv.part != ConvPart::y || conv.window.rank != 2 || conv.result.dtype != DType::float32 ||
      conv.hasEmptyInput || conv.result.shape.elements() == 0 || isTiny(conv)) {
    return false;
  }
  const std::optional<PlaneConvolution> plane = planeOf(conv);
  return !plane || conv.isDepthwise || !Winograd::suits(*plane, weightsOf(conv), {});
}

bool ConvolutionKernel::runsByRows() const {
  return suitsRows(conv_) && (slides() || contraction_->runsByRows());
}

void ConvolutionKernel::runRows(const float* x, Inputs inputs, const TileEpilogue& epilogue,
                                float* y, ir::IndexRange rows, ProgramRunner& program) const {
  const float* filter = floatsIn(inputs[1]);
  if (slides()) {
    PlaneConvolution plane = plane_.value();
    plane.epilogue = epilogue;
    return convolveDepthwise(plane, x, filter, y, rows, program);
  }
  const int64_t width = conv_.window.axes[2].output;
  contraction_->runRows(x, filter, epilogue, y, {rows.begin * width, rows.end * width}, program);
}

void registerConvKernels() {
  addKernel<ir::Convolution<ConvPart::y>, ConvolutionKernel>(kName);
  addKernel<ir::Convolution<ConvPart::x>, ConvolutionKernel>(kName);
  addKernel<ir::Convolution<ConvPart::filter>, ConvolutionKernel>(kName);
}

}  // namespace weft::cpu
