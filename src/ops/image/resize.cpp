#include <weft/image_ops.h>

#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

Tensor resizeWith(std::string_view op, std::string_view kernel, const Tensor& images,
                  const PerAxis& size, const image::ResizeOptions& options) {
  return ops::onBatch(op, images, 2, [&](const Tensor& batch) {
    return runKernel1(kernel, {batch},
                      {{"size", size},
                       {"alignCorners", options.alignCorners},
                       {"halfPixelCenters", options.halfPixelCenters}});
  });
}

/// Resizing is linear, so it and its backward kernel are each the other's gradient.
void addResizeGradients(const std::string& forward) {
  const std::string backward = forward + "Grad";
  addGradient(forward, [backward](const GradientCall& call) {
    return Tensors{runKernel1(backward, {call.inputs[0], call.dys[0]}, call.attrs)};
  });
  addGradient(backward, [forward](const GradientCall& call) {
    const Shape& resized = call.inputs[1].shape();
    Attrs attrs = call.attrs;
    attrs.add({"size", Shape{resized[1], resized[2]}});
    return Tensors{Tensor(), runKernel1(forward, {call.dys[0]}, attrs)};
  });
}

}  // namespace

Tensor image::resizeBilinear(const Tensor& images, const PerAxis& size,
                             const ResizeOptions& options) {
  return resizeWith("resizeBilinear", "ResizeBilinear", images, size, options);
}

Tensor image::resizeNearestNeighbor(const Tensor& images, const PerAxis& size,
                                    const ResizeOptions& options) {
  return resizeWith("resizeNearestNeighbor", "ResizeNearestNeighbor", images, size, options);
}

Tensor image::cropAndResize(const Tensor& image, const Tensor& boxes, const IndexTensor& boxInd,
                            const PerAxis& cropSize, const CropOptions& options) {
  return runKernel1("CropAndResize", {image, boxes, boxInd},
                    {{"cropSize", cropSize},
                     {"method", options.method},
                     {"extrapolationValue", options.extrapolationValue}});
}

void registerResizeOps() {
  addResizeGradients("ResizeBilinear");
  addResizeGradients("ResizeNearestNeighbor");
}

}  // namespace weft
