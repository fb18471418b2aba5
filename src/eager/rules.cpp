#include "eager/rules.h"

#include "base/fail.h"
#include "base/named_table.h"

namespace weft {
namespace {

// None of these is destroyed: ops may run during exit.

/// The first is empty, and the others are by the id of an op's type.
std::vector<Rules>& builtinRules() {
  static auto* table = new std::vector<Rules>(1);
  return *table;
}

NamedTable<ComposedKernel>& userComposedKernels() {
  static auto* table = new NamedTable<ComposedKernel>;
  return *table;
}

NamedTable<GradientFunction>& userGradients() {
  static auto* table = new NamedTable<GradientFunction>;
  return *table;
}

}  // namespace

const Rules& rulesOf(const ir::OpType& type) {
  const std::vector<Rules>& table = builtinRules();
  return table[type.id + 1 < std::ssize(table) ? type.id + 1 : 0];
}

Rules& rulesToSet(ir::OpType& type) {
  const size_t place = ir::addOpType(type).id + 1;
  if (place >= builtinRules().size()) builtinRules().resize(place + 1);
  return builtinRules()[place];
}

bool hasComplexInput(TensorSpan inputs) {
  return std::ranges::count(inputs, DType::complex64, &Tensor::dtype) > 0;
}

void addComposedKernel(std::string_view name, ComposedKernel kernel) {
  if (!kernel) fail("registerKernel", "the function for '{}' is empty", name);
  userComposedKernels().set(name, std::move(kernel));
  ir::opTypeNamed(name).isOverridden = true;
}

std::shared_ptr<const ComposedKernel> findComposedKernel(std::string_view name) {
  return userComposedKernels().find(name);
}

void addGradient(std::string_view kernel, GradientFunction gradient) {
  if (kernel.empty()) fail("registerGradient", "the kernel's name is empty");
  if (!gradient) fail("registerGradient", "the function for '{}' is empty", kernel);
  userGradients().set(kernel, std::move(gradient));
}

std::shared_ptr<const GradientFunction> findGradient(std::string_view kernel) {
  return userGradients().find(kernel);
}

bool hasGradient(const ir::OpType& type) {
  return rulesOf(type).gradient || findGradient(type.schema.name);
}

}  // namespace weft
