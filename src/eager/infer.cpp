#include "eager/infer.h"

#include "eager/backends.h"
#include "eager/deferral.h"
#include "eager/run_kernel.h"

namespace weft {
namespace {

struct ValuesNeeded : std::exception {};

class Placeholder final : public Buffer {
 public:
  Placeholder(DType dtype, int64_t size) : Buffer(dtype, size) {}
  HostBuffer download() const override { throw ValuesNeeded(); }
};

Array placeholderOf(const ir::TensorType& type) {
  if (std::ranges::count(type.shape, ir::kUnknownLength) > 0) throw ValuesNeeded();
  return {type.shape, std::make_shared<Placeholder>(type.dtype, type.shape.elements())};
}

class InferringBackend final : public Backend {
 public:
  InferringBackend() : Backend({.eagerSize = 0, .knowsAllDTypes = true}) {}

  bool runs(const Program& /*program*/) const override { return true; }

  Buffers map(const Program& program, const Buffers& /*inputs*/) override {
    Buffers outputs;
    for (const int value : program.outputs) {
      outputs.push_back(std::make_shared<Placeholder>(program.code[value].dtype, program.size));
    }
    return outputs;
  }

  BufferPtr reduce(const Program& program, const Buffers& /*inputs*/,
                   const Reduction& reduction) override {
    const DType dtype = program.code[program.outputs[0]].dtype;
    return std::make_shared<Placeholder>(reduction.givesIndices() ? DType::int32 : dtype,
                                         reduction.resultSize());
  }
};

Backend& inferringBackend() {
  static auto* const backend = new InferringBackend;
  return *backend;
}

class InferringKernel final : public Kernel {
 public:
  InferringKernel(ir::OpRef op, ir::Types inputs) {
    results = op.type().infer(op.parameters(), inputs);
    makesOutputs = true;
  }

  Arrays make(Inputs /*inputs*/) const override {
    Arrays outputs;
    for (const ir::TensorType& type : results) outputs.push_back(placeholderOf(type));
    return outputs;
  }
};

}  // namespace

std::optional<ir::ResultTypes> inferResults(ir::OpRef op, ir::Types inputs) {
  Backend& backend = inferringBackend();
  const BackendScope scope(backend);
  Tensors placeholders;
  for (const ir::TensorType& type : inputs) {
    placeholders.push_back(
        TensorAccess::make(type.shape, storedNode(placeholderOf(type).buffer, backend)));
  }
  placeholders = withEmptyAsAbsent(op.schema(), std::move(placeholders));
  ensureBuiltins();
  if (op.type().infer != nullptr && placeholders.size() == inputs.size() &&
      !isRewritten(op, placeholders)) {
    return op.type().infer(op.parameters(), inputs);
  }
  try {
    ir::ResultTypes types;
    for (const Tensor& result : applyAll(op, placeholders)) types.push_back(typeOf(result));
    return types;
  } catch (const ValuesNeeded&) {
    return std::nullopt;
  }
}

const KernelFactory* inferringKernel(const Backend& backend, const ir::OpType& type) {
  static constexpr KernelFactory kFactory{
      "", sizeof(InferringKernel),
      [](void* memory, ir::OpRef op, ir::Types inputs, Constants /*constants*/) -> Kernel* {
        return new (memory) InferringKernel(op, inputs);
      },
      nullptr};
  return &backend == &inferringBackend() && type.infer != nullptr ? &kFactory : nullptr;
}

}  // namespace weft
