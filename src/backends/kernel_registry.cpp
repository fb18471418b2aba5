#include "backends/kernel_registry.h"

#include "backends/named_table.h"
#include "base/fail.h"
#include "ir/elementwise/op_table.h"

namespace weft {
namespace {

NamedTable<KernelFunction>& kernels() {
  static auto* table = new NamedTable<KernelFunction>;
  return *table;
}

std::string keyOf(std::string_view name, std::string_view backend) {
  return std::string(name).append(1, '\0').append(backend);
}

std::array<std::atomic<bool>, kOpCount> overridden;

}  // namespace

void addKernel(std::string_view name, std::string_view backend, KernelFunction kernel) {
  if (!kernel) fail("registerKernel", "the function for '{}' is empty", name);
  kernels().set(keyOf(name, backend), std::move(kernel));
  if (const auto op = opOfKernel(name)) overridden[static_cast<size_t>(*op)] = true;
}

std::shared_ptr<const KernelFunction> findKernel(std::string_view name, std::string_view backend) {
  return kernels().find(keyOf(name, backend));
}

std::vector<std::string> kernelNamesOf(std::string_view backend) {
  const std::string suffix = keyOf("", backend);
  std::vector<std::string> names;
  for (const std::string& key : kernels().names()) {
    if (key.ends_with(suffix)) names.push_back(key.substr(0, key.size() - suffix.size()));
  }
  return names;
}

bool isOverridden(Op op) {
  return overridden[static_cast<size_t>(op)].load(std::memory_order_relaxed);
}

}  // namespace weft
