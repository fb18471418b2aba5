#include <weft/elementwise.h>
#include <weft/scan.h>

#include "eager/run_kernel.h"
#include "eager/tape.h"
#include "ops/families.h"

namespace weft {
namespace {

Tensor runScan(std::string_view kernel, const Tensor& x, int axis, const ScanOptions& options) {
  return runKernel1(
      kernel, {x},
      {{"axis", axis}, {"exclusive", options.exclusive}, {"reverse", options.reverse}});
}

/// Runs a scan with these attributes, but the other way.
Tensor scanBack(std::string_view kernel, const Tensors& inputs, Attrs attrs) {
  attrs.add({"reverse", !attrs.flag("reverse")});
  return runKernel1(kernel, inputs, attrs);
}

/// An element is a factor of each later product, along with those before it and those between.
/// Nothing is divided by it, so it may be 0.
Tensors cumprodGradient(const GradientCall& call) {
  const Tensor& x = call.inputs[0];
  const Tensor& dy = call.dys[0];
  if (call.attrs.flag("exclusive")) {
    return {call.outputs[0] * scanBack("LinearScan", {x, dy}, call.attrs)};
  }
  Attrs exclusive = call.attrs;
  exclusive.add({"exclusive", true});
  const Tensor before = runKernel1("Cumprod", {x}, exclusive);
  return {before * (dy + scanBack("LinearScan", {x, x * dy}, call.attrs))};
}

}  // namespace

Tensor cumsum(const Tensor& x, int axis, const ScanOptions& options) {
  return runScan("Cumsum", x, axis, options);
}

Tensor cumprod(const Tensor& x, int axis, const ScanOptions& options) {
  return runScan("Cumprod", x, axis, options);
}

void ops::registerScan() {
  addGradient("Cumsum", [](const GradientCall& call) {
    return Tensors{scanBack("Cumsum", call.dys, call.attrs)};
  });
  addGradient("Cumprod", cumprodGradient);
  addGradient("LinearScan", [](const GradientCall& call) {
    const Tensor db = scanBack("LinearScan", {call.inputs[0], call.dys[0]}, call.attrs);
    return Tensors{db * call.outputs[0], db};
  });
}

}  // namespace weft
