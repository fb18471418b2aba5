#include "kernels.h"

namespace weft::addon {
namespace {

/// Beside the element-wise ones.
constexpr std::string_view kStaticShapes =
    " AddN All Any ArgMax ArgMin AvgPool AvgPool3D AvgPool3DGrad AvgPoolGrad BatchMatMul"
    " BatchToSpaceND Cast Concat Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D"
    " Conv3DBackpropFilterV2 Conv3DBackpropInputV2 Cumprod Cumsum DepthToSpace"
    " DepthwiseConv2dNative DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput"
    " EluGrad ExpandDims Fill FusedBatchNorm FusedConv2D FusedDepthwiseConv2D _FusedMatMul Gradient"
    " LRN LRNGrad Max MaxPool MaxPool3D MaxPool3DGrad MaxPoolGrad MaxPoolWithArgmax Mean Min "
    "MirrorPad"
    " OneHot OnesLike Pack PadV2 Prod ResizeBilinear ResizeBilinearGrad ResizeNearestNeighbor"
    " ResizeNearestNeighborGrad Reverse Slice Softmax SpaceToBatchND SplitV StridedSlice Sum Tile"
    " Transpose Unpack ZerosLike ";

}  // namespace

std::vector<Kernel> allKernels() {
  std::vector<Kernel> kernels;
  for (const std::string& name : kernelNames()) {
    const std::optional<Op> op = opOfKernel(name);
    const bool isListed = kStaticShapes.find(' ' + name + ' ') != std::string_view::npos;
    kernels.push_back({name, op ? &opInfo(*op) : nullptr, op || isListed});
  }
  return kernels;
}

}  // namespace weft::addon
