#include <weft/runtime.h>

#include "base/allocator.h"
#include "base/threads.h"
#include "engine/deferral.h"
#include "kernel/backend_registry.h"
#include "kernel/host_buffer.h"

namespace weft {

std::string_view version() { return WEFT_VERSION; }

void eval(const Tensors& tensors) {
  std::vector<NodePtr> deferred;
  bool onDevice = false;
  for (const Tensor& tensor : tensors) {
    const NodePtr& node = TensorAccess::node("eval", tensor);
    if (node->host() == nullptr) deferred.push_back(node);
  }
  if (deferred.size() == 1) {
    compute(deferred[0]);
  } else {
    compute(deferred);
  }
  for (const NodePtr& node : deferred) onDevice |= node->host() == nullptr;
  if (!onDevice) return;
  for (Backend* backend : BackendRegistry::instance().started()) backend->finish();
}

int numThreads() { return threadCount(); }

void setNumThreads(int count) { setThreadCount(count); }

MemoryInfo memory() {
  MemoryInfo info{Node::liveCount(), hostBytesInUse(), 0, cachedBytes()};
  for (const Backend* backend : BackendRegistry::instance().started()) {
    info.numBytesInGPU += backend->bytesInUse();
    info.numBytesCached += backend->bytesCached();
  }
  return info;
}

}  // namespace weft
