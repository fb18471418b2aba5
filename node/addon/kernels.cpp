#include "kernels.h"

#include <algorithm>

namespace weft::addon {
namespace {

/// Beside the element-wise ones, the kernels whose names start with one of these.
constexpr std::string_view kForeseeable[] = {
    "AddN",      "All",       "Any",      "Arg",          "AvgPool", "BatchMatMul",  "BatchToSpace",
    "Cast",      "Concat",    "Conv",     "Cum",          "Depth",   "EluGrad",      "ExpandDims",
    "Fill",      "Fused",     "_Fused",   "LRN",          "Max",     "Mean",         "Min",
    "MirrorPad", "OneHot",    "OnesLike", "Pack",         "Pad",     "Prod",         "Resize",
    "Reverse",   "Slice",     "Softmax",  "SpaceToBatch", "Split",   "StridedSlice", "Sum",
    "Tile",      "Transpose", "Unpack",   "ZerosLike"};

}  // namespace

std::vector<Kernel> allKernels() {
  std::vector<Kernel> kernels;
  for (const std::string& name : kernelNames()) {
    const std::optional<Op> op = opOfKernel(name);
    const auto names = [&](std::string_view family) { return name.starts_with(family); };
    kernels.push_back(
        {name, op ? &opInfo(*op) : nullptr, op || std::ranges::any_of(kForeseeable, names)});
  }
  return kernels;
}

}  // namespace weft::addon
