#include "ir/image/warp.h"

#include <weft/arrange.h>
#include <weft/image_ops.h>

#include "eager/apply.h"
#include "ops/floating.h"

namespace weft {

Tensor image::flipLeftRight(const Tensor& image) { return apply(ir::FlipLeftRight{}, {image}); }

Tensor image::rotateWithOffset(const Tensor& image, double radians, const RotateOptions& options) {
  return apply(ir::RotateWithOffset{radians, options.fillValue, options.center},
               {floatArgument("rotateWithOffset", "image", image)});
}

Tensor image::transform(const Tensor& image, const Tensor& transforms,
                        const TransformOptions& options) {
  ir::Transform op{options.interpolation, options.fillMode, options.fillValue};
  if (!options.outputShape.empty()) op.outputShape = options.outputShape;
  return apply(op, {floatArgument("transform", "image", image), transforms});
}

void registerWarpOps() {
  addComposed<ir::FlipLeftRight>([](ir::FlipLeftRight /*op*/, TensorSpan inputs) {
    expectRank("flipLeftRight", "image", inputs[0].shape(), 4);
    return reverse(inputs[0], 2);
  });
}

}  // namespace weft
