#include "eager/run_kernel.h"

#include "backends/kernel_registry.h"
#include "base/fail.h"
#include "eager/backends.h"
#include "ir/arguments.h"
#include "ir/elementwise/op_table.h"

namespace weft {

void registerKernel(std::string_view name, ComposedKernel kernel) {
  ensureBuiltins();
  if (opOfKernel(name)) {
    fail("registerKernel", "'{}' is element-wise, so it can only be replaced for one backend",
         name);
  }
  addComposedKernel(name, std::move(kernel));
}

void registerKernel(std::string_view name, std::string_view backend, KernelFunction kernel) {
  ensureBuiltins();
  addKernel(name, backend, std::move(kernel));
}

void registerGradient(std::string_view kernel, GradientFunction gradient) {
  ensureBuiltins();
  addGradient(kernel, std::move(gradient));
}

const ir::OpType& opTypeToRun(std::string_view name) {
  ensureBuiltins();
  if (const ir::OpType* type = ir::findOpType(name)) return *type;
  fail("runKernel", "no kernel is named '{}' on '{}'", name, currentBackend().name());
}

Tensors withEmptyAsAbsent(const ir::Schema& schema, Tensors inputs) {
  while (inputs.size() < schema.count && schema.isOptional(inputs.size(), schema.count)) {
    inputs.emplace_back();
  }
  schema.checkCount(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (schema.isOptional(i, inputs.size()) && isAbsent(inputs[i].shape())) inputs[i] = Tensor();
  }
  return inputs;
}

Tensors runKernel(std::string_view name, const Tensors& inputs, const Attrs& attrs) {
  const ir::OpType& type = opTypeToRun(name);
  const Tensors given = withEmptyAsAbsent(type.schema, inputs);
  Results results = applyAll(ir::AnyOp(type, attrs), given);
  return {std::make_move_iterator(results.begin()), std::make_move_iterator(results.end())};
}

std::vector<std::string> kernelNames() {
  ensureBuiltins();
  std::vector<std::string> names = ir::opNames();
  std::erase_if(names, [](const std::string& name) { return !isKernel(name); });
  return names;
}

bool isKernel(std::string_view name) {
  if (hasKernel(name, cpuBackend().name()) || findComposedKernel(name)) return true;
  const ir::OpType* type = ir::findOpType(name);
  return type != nullptr && (rulesOf(*type).composed || rulesOf(*type).view);
}

}  // namespace weft
