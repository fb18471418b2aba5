// A product that is prepared once gives what an eager call does, for each input and on any threads.
#include "backends/kernel_registry.h"
#include "base/memory/allocator.h"
#include "base/memory/memo.h"
#include "eager/apply.h"
#include "eager/backends.h"
#include "eager/node.h"
#include "ir/linalg/matmul.h"
#include "ir/nn/conv.h"
#include "ops/nn/window.h"
#include "support.h"

namespace weft::test {
namespace {

using PreparedProducts = Engine;

/// Returns the bytes that preparing has packed. The last run has an infinity in its first input.
int64_t expectAsEager(ir::OpRef op, const Shape& first, const Shape& second, bool isConstant) {
  SCOPED_TRACE(toString(first) + toString(second));
  const auto noise = [](const Shape& shape, uint64_t seed, bool spoils = false) {
    std::vector<float> values = randomNormal(shape, 0, 1, DType::float32, seed).toVector<float>();
    if (spoils) values[0] = kInf;
    return tensor(values, shape);
  };
  Tensors inputs{noise(first, 1), noise(second, 2)};
  inputs.resize(op.schema().count);
  const auto arrays = [&] {
    Arrays all;
    for (const Tensor& x : withAbsentAsEmpty(inputs)) {
      all.emplace_back(x.shape(), TensorAccess::node("test", x)->on(cpuBackend()));
    }
    return all;
  };
  std::vector<ir::TensorType> types;
  for (const Array& array : arrays()) types.push_back({array.dtype(), array.shape});
  std::vector<Constant> constants(inputs.size());
  if (isConstant) constants[1] = TensorAccess::node("test", inputs[1])->host();

  const KernelFactory& factory = *findKernel(op.type(), "cpu");
  const Scratch memory(factory.bytes);
  const int64_t before = detail::Memo::totalBytes();
  const Kernel* kernel = factory.prepare(memory.as<void>(), op, types, constants);
  const int64_t packed = detail::Memo::totalBytes() - before;
  const Scratch scratch(kernel->scratchBytes);
  for (const int round : {1, 2, 3}) {
    setNumThreads(kHasThreads ? round : 1);
    inputs[0] = noise(first, 2 + round, round == 3);
    if (!isConstant) inputs[1] = noise(second, 5 + round);
    const Shape& shape = kernel->results[0].shape;
    HostBuffer out(DType::float32, shape.elements());
    kernel->run(arrays(), std::array{&out}, scratch.as<void>());
    EXPECT_SAME(tensor(std::move(out), shape), apply(op, inputs));
  }
  kernel->~Kernel();
  return packed;
}

TEST_F(PreparedProducts, PackOnlyConstantWeightsAheadAndRunManyTimes) {
  const ir::Sliding same = ops::slidingOf(1, "same", Spatial(1));
  const ir::Convolution<ir::ConvPart::y> forward{{{same}}};
  const ir::Convolution<ir::ConvPart::x> toInput{{{same, Shape{1, 8, 8, 20}}}};
  const ir::Convolution<ir::ConvPart::filter> toFilter{{{same, std::nullopt, Shape{3, 3, 2, 40}}}};
  for (const bool isConstant : {false, true}) {
    const auto expectPacking = [&](ir::OpRef op, const Shape& first, const Shape& second) {
      EXPECT_EQ(expectAsEager(op, first, second, isConstant) > 0, isConstant);
    };
    expectPacking(ir::MatMul{}, {1, 30}, {30, 70});
    expectPacking(ir::MatMul{true, true}, {7, 5, 9}, {70, 5});
    expectPacking(forward, {1, 8, 8, 20}, {3, 3, 20, 20});
    expectPacking(forward, {1, 7, 7, 6}, {2, 2, 3, 140});
    expectPacking(toInput, {1, 8, 8, 20}, {3, 3, 20, 20});
    expectPacking(toFilter, {1, 8, 8, 2}, {1, 8, 8, 40});
  }
}

}  // namespace
}  // namespace weft::test
