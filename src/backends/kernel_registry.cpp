#include "backends/kernel_registry.h"

#include "base/fail.h"
#include "base/named_table.h"

namespace weft {
namespace {

/// By the id of an op's type. It doesn't change after `registerBuiltins`.
std::vector<std::vector<KernelFactory>>& builtinKernels() {
  static auto* table = new std::vector<std::vector<KernelFactory>>;
  return *table;
}

NamedTable<KernelFunction>& userKernels() {
  static auto* table = new NamedTable<KernelFunction>;
  return *table;
}

std::string keyOf(std::string_view name, std::string_view backend) {
  return std::string(name).append(1, '\0').append(backend);
}

}  // namespace

void addKernel(ir::OpType& type, const KernelFactory& factory) {
  const auto id = static_cast<size_t>(ir::addOpType(type).id);
  if (id >= builtinKernels().size()) builtinKernels().resize(id + 1);
  builtinKernels()[id].push_back(factory);
}

const KernelFactory* findKernel(const ir::OpType& type, std::string_view backend) {
  const auto id = static_cast<size_t>(type.id);
  if (id >= builtinKernels().size()) return nullptr;
  for (const KernelFactory& factory : builtinKernels()[id]) {
    if (factory.backend == backend) return &factory;
  }
  return nullptr;
}

void addKernel(std::string_view name, std::string_view backend, KernelFunction kernel) {
  if (!kernel) fail("registerKernel", "the function for '{}' is empty", name);
  userKernels().set(keyOf(name, backend), std::move(kernel));
  ir::opTypeNamed(name).isOverridden = true;
}

std::shared_ptr<const KernelFunction> findKernel(std::string_view name, std::string_view backend) {
  return userKernels().find(keyOf(name, backend));
}

bool hasKernel(std::string_view name, std::string_view backend) {
  const ir::OpType* type = ir::findOpType(name);
  return type != nullptr && (findKernel(*type, backend) != nullptr || findKernel(name, backend));
}

}  // namespace weft
