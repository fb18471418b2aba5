#include "eager/deferral/pending_product.h"

#include "backends/kernel_registry.h"
#include "eager/backends.h"
#include "eager/deferral/deferral.h"
#include "eager/launch.h"
#include "eager/recording/tape.h"
#include "ir/nn/products.h"

namespace weft {
namespace {

/// Putting off a product takes as long as deferring so many ops.
constexpr int64_t kCostInOps = 16;

Tensor launchOnCpu(ir::OpRef op, TensorSpan inputs) {
  Results results;
  launch(cpuBackend(), *findKernel(op.type(), cpuBackend().name()), op, inputs, results);
  return results[0];
}

/// The job of a node that has been put off.
struct PendingProduct {
  Tensor operator()() const { return launchOnCpu(op, inputs); }

  /// The program's first input is the product, and the operands are its others.
  Tensor withProgram(ir::Map program, const Tensors& operands) const {
    Tensors all = inputs;
    all.resize(ir::kProgramInputs);
    all.insert(all.end(), operands.begin(), operands.end());
    return ir::withProduct(op, Tensor(), [&](auto product) {
      product.epilogue.program = std::make_shared<ir::Map>(std::move(program));
      return launchOnCpu(product, all);
    });
  }

  ir::AnyOp op;
  Tensors inputs;
};

/// Whether the program holds the only ways to an input, and to all that it computes from that. If
/// another thread does too, the product is at worst computed twice.
bool isOnlyReader(const Fusion& fusion, int input) {
  const Program& program = fusion.program();
  std::vector<bool> follows;
  follows.reserve(program.code.size());
  for (const auto& [op, dtype, args] : program.code) {
    const auto isFollower = [&](int arg) { return arg >= 0 && follows[arg]; };
    follows.push_back(op == Op::input ? args[0] == input : std::ranges::any_of(args, isFollower));
  }
  const NodePtr& product = fusion.inputs()[input];
  int64_t uses = 0;
  for (const auto& [node, value, ownUses] : fusion.nodes()) {
    const auto expression = node->expression();
    const bool isInner = follows[value] && node != fusion.outputs()[0];
    if (!expression || (isInner && node.use_count() > ownUses + 1)) return false;
    uses += std::ranges::count(expression->operands, product, &Operand::node);
  }
  return product.use_count() == uses + 1;
}

}  // namespace

bool tryPutOffProduct(const Backend& backend, ir::OpRef op, TensorSpan inputs, Results& results) {
  if (!ir::withProduct(op, false, [](const auto& /*op*/) { return true; }) ||
      !defersAt(inputs[0].size() + inputs[1].size()) || inputs[0].dtype() != DType::float32) {
    return false;
  }
  // A tape would hold on to the product.
  if (&backend != &cpuBackend() || &currentBackend() != &backend || Tape::isRecording())
    return false;
  SmallVector<ir::TensorType, 4> types;
  for (const Tensor& x : inputs) types.push_back({x.dtype(), x.defined() ? x.shape() : Shape{0}});
  const Shape shape = op.type().infer(op.parameters(), types)[0].shape;
  if (shape.elements() <= 1 || !defersAt(shape.elements() / kCostInOps)) return false;
  // Before the product that is waiting is run alone: they may take it in.
  computeInputs(inputs);
  results.push_back(putOff(shape, DType::float32, PendingProduct{ir::AnyOp(op), inputs.toList()}));
  return true;
}

bool isPendingProduct(const Expression& expression) {
  return expression.job.target<PendingProduct>() != nullptr;
}

bool tryComputeAsEpilogue(const Fusion& fusion) {
  const std::vector<NodePtr>& inputs = fusion.inputs();
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const auto expression = inputs[i]->host() == nullptr ? inputs[i]->expression() : nullptr;
    if (!expression || !isPendingProduct(*expression) || fusion.outputs().size() > 1 ||
        !ir::fitsEpilogue(fusion.program()) || !isOnlyReader(fusion, i)) {
      continue;
    }
    Tensors operands;
    operands.reserve(inputs.size());
    for (const NodePtr& input : inputs)
      operands.push_back(TensorAccess::make({input->size()}, input));
    std::swap(operands[0], operands[i]);
    operands.erase(operands.begin());
    const Tensor result = expression->job.target<PendingProduct>()->withProgram(
        {ir::withInputFirst(fusion.program(), i), Shape{fusion.program().size}}, operands);
    fusion.outputs()[0]->store(TensorAccess::node("op", result)->on(cpuBackend()), cpuBackend());
    return true;
  }
  return false;
}

}  // namespace weft
