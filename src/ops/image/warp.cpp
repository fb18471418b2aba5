#include <weft/arrange.h>
#include <weft/image_ops.h>

#include "eager/run_kernel.h"
#include "ir/arguments.h"

namespace weft {

Tensor image::flipLeftRight(const Tensor& image) { return runKernel1("FlipLeftRight", {image}); }

Tensor image::rotateWithOffset(const Tensor& image, double radians, const RotateOptions& options) {
  return runKernel1(
      "RotateWithOffset", {image},
      {{"radians", radians}, {"fillValue", options.fillValue}, {"center", options.center}});
}

Tensor image::transform(const Tensor& image, const Tensor& transforms,
                        const TransformOptions& options) {
  Attrs attrs{{"interpolation", options.interpolation},
              {"fillMode", options.fillMode},
              {"fillValue", options.fillValue}};
  if (!options.outputShape.empty()) attrs.add({"outputShape", options.outputShape});
  return runKernel1("Transform", {image, transforms}, attrs);
}

void registerWarpOps() {
  addComposedKernel("FlipLeftRight", [](const Tensors& inputs, const Attrs& /*attrs*/) {
    expectRank("flipLeftRight", "image", expectInputs("flipLeftRight", inputs, 1)[0].shape(), 4);
    return Tensors{reverse(inputs[0], 2)};
  });
}

}  // namespace weft
