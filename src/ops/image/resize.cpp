#include "ir/image/resize.h"

#include <weft/image_ops.h>

#include "eager/apply.h"
#include "ops/nn/window.h"

namespace weft {
namespace {

template <bool kIsBilinear>
Tensor resized(const Tensor& images, const PerAxis& size, const image::ResizeOptions& options) {
  const ir::Resize<kIsBilinear> op{{options.alignCorners, options.halfPixelCenters}, size};
  return ops::onBatch(op.kSchema.function, images, 2,
                      [&](const Tensor& batch) { return apply(op, {batch}); });
}

/// Resizing is linear, so it and its backward op are each the other's gradient.
template <class Forward, class Back>
void addResizeGradients() {
  addGradient<Forward>([](const ir::Scaling& op, const Backward& call) {
    return Tensors{apply(Back{op}, {call.inputs[0], call.dys[0]})};
  });
  addGradient<Back>([](const ir::Scaling& op, const Backward& call) {
    const Shape& shape = call.inputs[1].shape();
    return Tensors{Tensor(), apply(Forward{op, {shape[1], shape[2]}}, call.dys)};
  });
}

}  // namespace

Tensor image::resizeBilinear(const Tensor& images, const PerAxis& size,
                             const ResizeOptions& options) {
  return resized<true>(images, size, options);
}

Tensor image::resizeNearestNeighbor(const Tensor& images, const PerAxis& size,
                                    const ResizeOptions& options) {
  return resized<false>(images, size, options);
}

Tensor image::cropAndResize(const Tensor& image, const Tensor& boxes, const IndexTensor& boxInd,
                            const PerAxis& cropSize, const CropOptions& options) {
  return apply(ir::CropAndResize{cropSize, options.method, options.extrapolationValue},
               {image, boxes, boxInd});
}

void registerResizeOps() {
  addResizeGradients<ir::Resize<true>, ir::ResizeGrad<true>>();
  addResizeGradients<ir::Resize<false>, ir::ResizeGrad<false>>();
}

}  // namespace weft
