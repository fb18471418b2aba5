// What a plan for a whole graph needs of every op: its results' types without values, and a kernel
// that is prepared once and then runs into memory that it is given.
#include <cstring>
#include <deque>
#include <set>

#include "backends/kernel_registry.h"
#include "base/memory/allocator.h"
#include "eager/apply.h"
#include "eager/node.h"
#include "eager/run_kernel.h"
#include "ops/kernel_calls.h"
#include "runtime/tracer.h"
#include "support.h"

namespace {
// For each thread, since the heap has one that allocates whenever it wakes.
thread_local int64_t allocations = 0;
}  // namespace

// The linker sends the library's calls here.
extern "C" {
void* __real_malloc(size_t bytes);
void* __real__Znwm(size_t bytes);
void* __wrap_malloc(size_t bytes) { return ++allocations, __real_malloc(bytes); }
void* __wrap__Znwm(size_t bytes) { return ++allocations, __real__Znwm(bytes); }
}

namespace weft::test {
namespace {

/// It is composed of a step whose result's length depends on values, and of more after it.
const std::set<std::string> kNeedValues{"Unique"};

/// Their results' shapes are known, but they allocate: Eigen does, and values decide how many boxes
/// suppression must keep in hand.
const std::set<std::string> kAllocate{
    "Cholesky", "Det", "DetGrad", "Eigh", "Inv", "Lstsq", "NonMaxSuppressionV4", "Solve", "Svd"};

/// By the op's own rule, or else by tracing its parts. Nothing if that needs a value.
std::optional<ir::ResultTypes> inferResults(ir::OpRef op, ir::Types inputs) try {
  runtime::ConstantFolder folder;
  runtime::Tracer tracer(folder);
  Tensors placeholders;
  for (const auto& type : inputs)
    placeholders.push_back(tracer.addInput(type, runtime::Known::fixed));
  placeholders = withEmptyAsAbsent(op.schema(), std::move(placeholders));
  if (op.type().infer != nullptr && placeholders.size() == inputs.size() &&
      !isRewritten(op, placeholders)) {
    return op.type().infer(op.parameters(), inputs);
  }
  ir::ResultTypes types;
  for (const Tensor& result : applyAll(op, placeholders)) types.push_back(typeOf(result));
  return types;
} catch (const runtime::ValuesNeeded&) {
  return std::nullopt;
}

class Definition : public Engine, public testing::WithParamInterface<std::string> {
 protected:
  static void SetUpTestSuite() { calls = collectCalls(); }
  static void TearDownTestSuite() { calls.clear(); }

  /// Some of the op's calls, as `apply` gets them, with their results.
  template <class Check>
  void forEachCall(const Check& check) const {
    const std::vector<KernelCall>& all = calls.at(name);
    for (size_t i = 0; i < all.size() && !HasFailure(); i += all.size() / 60 + 1) {
      SCOPED_TRACE(describe(name, all[i]));
      std::vector<ir::TensorType> types;
      for (const Tensor& x : all[i].inputs) types.push_back(typeOf(x));
      check(ir::AnyOp(opTypeToRun(name), all[i].attributes()), all[i].inputs, types,
            runKernel(name, all[i].inputs, all[i].attributes()));
    }
  }

  const std::string& name = GetParam();
  static inline KernelCalls calls;
};

TEST_P(Definition, GivesItsResultsTypesWithoutValues) {
  forEachCall([&](ir::OpRef op, const Tensors& /*inputs*/, ir::Types types, const Tensors& actual) {
    const auto inferred = inferResults(op, types);
    if (!inferred && kNeedValues.contains(name)) return;
    ASSERT_TRUE(inferred);
    ASSERT_EQ(inferred->size(), actual.size());
    for (size_t i = 0; i < actual.size(); ++i) {
      const auto& [dtype, shape] = (*inferred)[i];
      EXPECT_EQ(dtype, actual[i].dtype());
      const auto agree = [](int64_t a, int64_t b) { return a == ir::kUnknownLength || a == b; };
      EXPECT_TRUE(std::ranges::equal(shape, actual[i].shape(), agree))
          << shape << actual[i].shape();
    }
  });
}

using CpuKernel = Definition;

TEST_P(CpuKernel, IsPreparedOnceAndRunsWithoutAllocating) {
  setNumThreads(1);
  forEachCall([&](ir::OpRef op, const Tensors& inputs, ir::Types types, const Tensors& expected) {
    const KernelFactory& factory = *findKernel(op.type(), "cpu");
    if (isRewritten(op, withEmptyAsAbsent(op.schema(), inputs))) return;
    if (factory.takes != nullptr && !factory.takes(types)) return;
    eval(inputs);
    Arrays arrays;
    for (const Tensor& x : inputs)
      arrays.emplace_back(x.shape(), TensorAccess::node(name, x)->onHost());
    const Scratch memory(factory.bytes);
    const std::vector<Constant> noConstants(inputs.size());
    const auto destroy = [](const Kernel* kernel) { kernel->~Kernel(); };
    const std::unique_ptr<const Kernel, decltype(destroy)> kernel(
        factory.prepare(memory.as<void>(), op, types, noConstants));
    if (kernel->makesOutputs) {
      const auto isOpen = [](const ir::TensorType& type) {
        return std::ranges::count(type.shape, ir::kUnknownLength) > 0;
      };
      EXPECT_TRUE(std::ranges::any_of(kernel->results, isOpen) || kAllocate.contains(name));
      return;
    }

    const Scratch scratch(kernel->scratchBytes);
    std::deque<HostBuffer> buffers;
    std::vector<HostBuffer*> outputs;
    for (const auto& [dtype, shape] : kernel->results) {
      if (dtype == DType::string) return;  // Each has memory of its own.
      outputs.push_back(&buffers.emplace_back(dtype, shape.elements()));
    }
    for (const int filler : {0xff, 0x01}) {
      for (HostBuffer* output : outputs) std::memset(output->bytes(), filler, output->byteSize());
      if (kernel->scratchBytes > 0) std::memset(scratch.as<void>(), filler, kernel->scratchBytes);
      const int64_t before = allocations;
      kernel->run(arrays, outputs, scratch.as<void>());
      EXPECT_EQ(allocations - before, 0);
      eval(expected);
      for (size_t i = 0; i < outputs.size(); ++i) {
        const auto wanted = TensorAccess::node(name, expected[i])->onHost();
        EXPECT_EQ(std::memcmp(outputs[i]->bytes(), wanted->bytes(), wanted->byteSize()), 0);
      }
    }
  });
}

TEST(Allocations, AreCounted) {
  const int64_t before = allocations;
  eval(range(0, 2000));
  EXPECT_GT(allocations - before, 1);
}

TEST(Allocations, OfASteadyRunDoNotGrowWithItsGraph) {
  const auto allocationsFor = [](int layers) {
    const Tensor weights = ones({80, 80});
    const auto f = compile([&](Tensor x) {
      for (int i = 0; i < layers; ++i) x = softmax(matMul(x - mean(x, 1, true), weights) + max(x));
      return x;
    });
    const Tensor x = range(0, 40 * 80).reshape({40, 80});
    f(x);
    int64_t fewest = INT64_MAX;
    for (int run = 0; run < 3; ++run) {
      const int64_t before = allocations;
      f(x);
      fewest = std::min(fewest, allocations - before);
    }
    return fewest;
  };
  EXPECT_EQ(allocationsFor(10), allocationsFor(1));
}

std::vector<std::string> cpuKernelNames() {
  std::vector<std::string> names = kernelNames();
  std::erase_if(names,
                [](const std::string& name) { return !findKernel(opTypeToRun(name), "cpu"); });
  return names;
}

const auto kParameter = [](const auto& each) { return each.param; };
INSTANTIATE_TEST_SUITE_P(Kernels, Definition, testing::ValuesIn(kernelNames()), kParameter);
INSTANTIATE_TEST_SUITE_P(Kernels, CpuKernel, testing::ValuesIn(cpuKernelNames()), kParameter);

}  // namespace
}  // namespace weft::test
