#include <weft/runtime.h>

#include "backends/backend_registry.h"
#include "base/memory/allocator.h"
#include "base/memory/memo.h"
#include "base/memory/usage.h"
#include "base/threads/pool.h"
#include "eager/deferral/deferral.h"

namespace weft {

namespace {

[[gnu::noinline]] void computeAndWait(Operands tensors) {
  std::vector<NodePtr> nodes;
  for (const Tensor* tensor : tensors) nodes.push_back(TensorAccess::node("eval", *tensor));
  compute(nodes);
  if (std::ranges::all_of(nodes, &Node::host)) return;
  for (Backend* backend : BackendRegistry::instance().started()) backend->finish();
}

}  // namespace

std::string_view version() { return WEFT_VERSION; }

void detail::eval(std::span<const Tensor* const> tensors) {
  for (const Tensor* tensor : tensors) {
    const bool isReady =
        tensor->defined() && TensorAccess::node("eval", *tensor)->host() != nullptr;
    if (!isReady) return computeAndWait(tensors);
  }
}

void eval(const Tensors& tensors) {
  std::vector<const Tensor*> pointers;
  pointers.reserve(tensors.size());
  for (const Tensor& tensor : tensors) pointers.push_back(&tensor);
  detail::eval(pointers);
}

int numThreads() { return threadCount(); }

void setNumThreads(int count) { setThreadCount(count); }

MemoryInfo memory() {
  const Usage usage = totalUsage();
  MemoryInfo info{usage.nodes, usage.hostBytes, 0, cachedBytes() + detail::Memo::totalBytes()};
  for (const Backend* backend : BackendRegistry::instance().started()) {
    info.numBytesInGPU += backend->bytesInUse();
    info.numBytesCached += backend->bytesCached();
  }
  return info;
}

}  // namespace weft
