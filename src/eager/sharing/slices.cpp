#include "eager/sharing/slices.h"

#include <weft/create.h>

#include "backends/cpu/kernels/copy.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"
#include "eager/profiler.h"

namespace weft {
namespace {

bool staysOnCpu(const Tensor& x) {
  const Backend& backend = currentBackend();
  return &backend == &cpuBackend() || !backend.holds(x.dtype());
}

}  // namespace

std::optional<Tensor> viewWithoutKernel(std::string_view kernel, const Tensor& x,
                                        const ir::View& view) {
  const NodePtr& node = TensorAccess::node("op", x);
  const Shape& shape = view.result.shape;
  const int64_t size = shape.elements();
  if (view.isContiguous() && size == x.size()) return TensorAccess::make(shape, node);
  if (size == 0 || !staysOnCpu(x)) return std::nullopt;

  compute(node);
  if (!view.isContiguous() && node->host() != nullptr) return std::nullopt;
  const auto source = node->inMainMemory();
  if (view.isContiguous()) {
    NodePtr part = Node::partOf(node, view.offset, size);
    if (part) return TensorAccess::make(shape, std::move(part));
  }
  if (source->isPadded()) return std::nullopt;

  // For a kernel, all of x would first be copied into padded memory.
  const KernelTimer timer(cpuBackend());
  HostBuffer gathered(x.dtype(), size);
  cpu::gatherView(view, source->bytes(), gathered.bytes());
  if (timer.active()) timer.record(kernel, size);
  return tensor(std::move(gathered), shape);
}

bool tryUpdateInPlace(const Tensor& x, const ir::View& region, const Tensor& update) {
  // A bare number keeps its value in a second place.
  if (x.size() == 1 || !staysOnCpu(x)) return false;
  const NodePtr& node = TensorAccess::node("sliceUpdate", x);
  const NodePtr& source = TensorAccess::node("sliceUpdate", update);
  compute(source);  // It may have been made from x, and then lets go of it.
  compute(node);
  HostBuffer* target = Node::toChange(node);
  if (target == nullptr) return false;
  const KernelTimer timer(cpuBackend());
  cpu::scatterView(region, source->inMainMemory()->bytes(), target->bytes());
  if (timer.active()) timer.record("SliceUpdate", update.size());
  return true;
}

}  // namespace weft
