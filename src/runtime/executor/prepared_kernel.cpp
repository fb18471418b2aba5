#include "runtime/executor/prepared_kernel.h"

#include "backends/cpu/conv/chain.h"
#include "backends/cpu/kernels/map.h"
#include "backends/kernel_registry.h"
#include "ir/arrange/concat_pad.h"
#include "ir/arrange/view.h"
#include "ir/elementwise/map.h"
#include "runtime/opaque.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

const KernelFactory& factoryFor(const Graph::Node& node) {
  if (node.is<ir::Map>() != nullptr) return cpu::mapKernel();
  if (node.is<ir::ConvolutionChain>() != nullptr) return cpu::chainKernel();
  if (node.is<Opaque>() != nullptr) return opaqueKernel();
  return *findKernel(node.op.type(), cpuBackend().name());
}

std::optional<ir::View> viewMadeBy(const Graph::Node& node, ir::Types types) {
  if (const auto* op = node.is<ir::Transpose>()) return op->infer(types);
  if (const auto* op = node.is<ir::Slice>()) return op->infer(types);
  if (const auto* op = node.is<ir::StridedSlice>()) return op->infer(types);
  return std::nullopt;
}

}  // namespace

PreparedKernel::PreparedKernel(const Graph::Node& node, ir::Types types, Constants constants)
    : node_(node), factory_(factoryFor(node)), memory_(factory_.bytes) {
  if (factory_.takes != nullptr && !factory_.takes(types)) throw ValuesNeeded();
  findSharing(types);
  kernel_ = factory_.prepare(memory_.as<void>(), node.op, types, constants);
}

void PreparedKernel::findSharing(ir::Types types) {
  if (const auto* map = node_.is<ir::Map>()) {
    if (!map->folding) sharing_ = Sharing::inPlace;
  } else if (const auto* concat = node_.is<ir::ConcatV2>()) {
    if (concat->infer(types).outer == 1) sharing_ = Sharing::join;
  } else if (const auto view = viewMadeBy(node_, types)) {
    if (view->isContiguous() && view->result.shape.elements() > 0) sharing_ = Sharing::part;
    partOffset_ = view->offset;
  }
}

}  // namespace weft::runtime
