// Plans on the device: what they fuse, and that they don't wait for it. The reference is the same
// ops, run one at a time on the CPU.
#include "backends/webgl/device.h"
#include "backends/webgl/kernels/shared_tiles.h"
#include "runtime/graphs.h"

namespace weft::test {
namespace {

class WebGlPlans : public Graphs {
 protected:
  using Network = std::function<Tensor(const Tensors& x)>;

  struct Run {
    KernelNames onDevice;
    KernelNames onCpu;
    int64_t stalls;
  };

  void TearDown() override {
    webgl::shareTilesAlways(false);
    Graphs::TearDown();
  }

  static Tensor stored(const Tensor& x) { return eval(x), x; }
  static Tensor longs(const Literal& values) { return tensor(values, DType::int64); }

  runtime::Function functionOf(const Network& network, size_t inputs) {
    graph = {};
    runtime::ValueIds ids;
    for (size_t i = 0; i < inputs; ++i) ids.push_back(graph.addInput());
    graph.outputs = {node("network", ids, network)};
    return runtime::Function(graph);
  }

  /// Checks the result, and tells of the second run.
  Run check(const Network& network, const Tensors& inputs) {
    setBackend("cpu");
    const Tensor expected = stored(network(inputs));
    setBackend("webgl");
    const runtime::Function f = functionOf(network, inputs.size());
    f(inputs);
    eval(ones({2}) * 2);  // This launch takes the blame for any read before it.
    const int64_t before = webgl::Device::instance().stalls();
    const ProfileInfo info = profile([&] { return f(inputs)[0]; });
    Run run{.stalls = webgl::Device::instance().stalls() - before};
    for (const KernelInfo& kernel : info.kernels) {
      (kernel.backend == "cpu" ? run.onCpu : run.onDevice).push_back(kernel.name);
    }
    setBackend("cpu");
    // Adding 0 makes the zeros of either sign the same.
    EXPECT_SAME(cast(info.result, DType::float32) + 0, cast(expected, DType::float32) + 0);
    return run;
  }

  void expectAllOnDevice(const Network& network, const Tensors& inputs) {
    const Run run = check(network, inputs);
    EXPECT_EQ(run.stalls, 0);
    EXPECT_EQ(run.onCpu, KernelNames());
  }

  /// Every part of an epilogue, and a program with operands of three kinds of broadcast.
  static Tensor finish(const Tensor& sums, const Tensor& residual, const Tensor& column) {
    const Tensor row = wholes({sums.shape()[-1]});
    const Tensor y = prelu((sums + row) * (abs(row) + 1) + residual, row);
    return where(residual > 0, abs(y) * row, y) - column + 2;
  }

  /// All that follows the sums must be in their kernel.
  void expectOneKernel(const std::function<Tensor(const Tensor&)>& sums, const Shape& shape) {
    SCOPED_TRACE(toString(shape));
    const Tensor x = wholes(shape);
    const Tensor residual = wholes(sums(x).shape());
    const auto network = [&](const Tensors& in) { return finish(sums(in[0]), in[1], in[2]); };
    for (const bool shares : {false, true}) {
      webgl::shareTilesAlways(shares);
      const Run run = check(network, {x, residual, max(residual, -1, true)});
      EXPECT_EQ(run.onDevice.size() + run.onCpu.size(), 1) << testing::PrintToString(run.onDevice);
    }
  }
};

TEST_F(WebGlPlans, ProductsTakeScalesResidualsAndPrograms) {
  // Of whole texels and not, of one column, and with a sum that is split.
  for (const Shape& b : {Shape{20, 72}, Shape{9, 7}, Shape{40, 1}, Shape{1100, 8}}) {
    expectOneKernel([&](const Tensor& x) { return matMul(x, sign(wholes(b))); }, {70, b[0]});
  }
  expectOneKernel([](const Tensor& x) { return matMul(x, wholes({3, 12, 8})); }, {3, 5, 12});
}

TEST_F(WebGlPlans, SoDoConvolutionsOfEveryKind) {
  // Dense, in groups and depthwise, each of whole texels and not.
  for (const Shape& filter : {Shape{3, 3, 8, 8}, Shape{3, 3, 6, 6}, Shape{3, 3, 4, 8},
                              Shape{3, 3, 3, 6}, Shape{3, 3, 1, 8}, Shape{3, 3, 1, 7}}) {
    expectOneKernel([&](const Tensor& x) { return conv2d(x, wholes(filter), 1, "same"); },
                    {2, 5, 9, filter[3]});
  }
  for (const int64_t channels : {5, 8}) {
    for (const int stride : {1, 2}) {
      const auto transposed = [&](const Tensor& x) {
        const Shape shape{1, 3 * stride, 7 * stride, channels};
        return conv2dTranspose(x, wholes({3, 3, channels, 4}), shape, stride, "same");
      };
      expectOneKernel(transposed, {1, 3, 7, 4});
    }
  }
}

TEST_F(WebGlPlans, ProgramsKeepWithinTheTexturesOfOneShader) {
  Tensors inputs;
  for (int i = 0; i < 24; ++i) inputs.push_back(stored(wholes({6, 8}) * i));
  for (const int terms : {6, 12, 24}) {
    const auto network = [terms](const Tensors& x) {
      Tensor y = finish(matMul(x[0], wholes({8, 8})), x[1], x[2]);
      for (int i = 3; i < terms; ++i) y = x[i] - y;
      return y;
    };
    EXPECT_LE(check(network, inputs).onDevice.size(), terms < 24 ? 2 : 3);
  }
}

TEST_F(WebGlPlans, ProgramsEndInReductions) {
  const Tensor x = wholes({4, 8});
  EXPECT_EQ(check([](auto& v) { return sum(abs(v[0]) * 2, 1); }, {x}).onDevice.size(), 1);
  expectAllOnDevice([](auto& v) { return mean(square(v[0]), 0) + sum(v[0] > 0); }, {x});
  expectAllOnDevice([](auto& v) { return sum(v[0] * 2, 0) + 1; }, {zeros({0, 3})});
  setBackend("webgl");
  const auto total = [](auto& v) { return sum(v[0] + ints(1)); };
  EXPECT_REFUSED(functionOf(total, 1)({ints({2e9, 2e9})}), "int32");
}

TEST_F(WebGlPlans, IndicesThatWereComputedStayOnTheDevice) {
  // Over a group's worth of terms go to the first row.
  const Tensor scores = concat({zeros({150, 6}), noise({50, 6})});
  for (const int64_t width : {3, 8}) {
    const Tensors inputs{scores, wholes({6, width}), wholes({200, width})};
    const auto with = [&](auto op) {
      expectAllOnDevice([op](const Tensors& x) { return op(argMax(x[0], 1), x[1], x[2]) * 2; },
                        inputs);
    };
    with([](auto at, auto table, auto) { return gather(table, at); });
    with([](auto at, auto table, auto) { return gatherND(table, stack({at, at % ints(3)}, 1)); });
    with([](auto at, auto table, auto) { return matMul(cast(oneHot(at, 6), "float32"), table); });
    with([](auto at, auto, auto rows) { return unsortedSegmentSum(rows, at - ints(1), 4); });
    with([](auto at, auto table, auto rows) { return scatterND(at, rows, table.shape()); });
    with([](auto at, auto table, auto rows) { return tensorScatterUpdate(table, at, rows); });
    with([](auto at, auto, auto rows) {
      const auto picked = [&](const Tensor& x) { return gather(x, at.reshape({2, -1}), 2, 1); };
      return grad([&](const Tensor& x) { return square(picked(x)); })(rows.reshape({2, 2, 50, -1}));
    });
  }
}

TEST_F(WebGlPlans, ASegmentSumHasTheSameBitsWhereverItsIdsAre) {
  const Tensor ids = stored(cast(noise({700}) > 0.5, DType::int32));
  const Tensor x = noise({700, 4});
  setBackend("webgl");
  EXPECT_SAME(unsortedSegmentSum(x, ids * ints(1), 2), unsortedSegmentSum(x, ids, 2));
}

TEST_F(WebGlPlans, Int64IdsAndMasksDontStallATransformer) {
  const auto network = [](const Tensors& x) {
    const Tensor& ids = x[0];
    const Tensor length = longs(20);
    // ONNX's Gather counts negative indices from the end, and RoBERTa counts places by its mask.
    const Tensor words =
        gather(wholes({20, 8}), where(ids < 0 && ids >= -length, ids + length, ids));
    const Tensor places = cumsum(cast(cast(ids != longs(1), DType::int32), DType::int64), 0);
    const Tensor tokens = words + gather(wholes({9, 8}), places);
    const Tensor scores = matMul(tokens, tokens, false, true) * cast(x[1], DType::float32);
    return abs(gather(matMul(scores, tokens), longs(0)));
  };
  const Run run = check(network, {longs({3, -2, 19, 1, 1}), longs({1, 1, 1, 0, 0})});
  EXPECT_EQ(run.stalls, 0);
  EXPECT_EQ(std::ranges::count(run.onDevice, "GatherV2"), 3);
}

TEST_F(WebGlPlans, ABadIndexIsAnErrorOfItsNodeWhateverFollows) {
  setBackend("webgl");
  const BinaryOp spy = binaryKernel("spy", [](float a, float /*b*/) {
    EXPECT_EQ(a, 5);
    return a;
  });
  const std::vector<Network> sequels{
      [](auto& v) { return v[0] + 1; }, [&](auto& v) { return spy(v[0], 0); },
      [](auto& v) {
        return gather(tensor({1, 2, 3, 4, 5, 6}), cast(v[0], DType::int32));
      }};
  const Tensor table = tensor({50, 5, 70});
  const std::vector<std::pair<Network, std::string>> lookups{
      {[&](auto& v) { return gather(table, v[0] - ints(1)); },
       "the index value 7 is not in [0, 2]"},
      {[&](auto& v) { return gatherND(table, expandDims(v[0] - ints(1), 1)); },
       "gatherND: index [7] is out of range for shape [3]"},
      {[&](auto& v) {
         return tensorScatterUpdate(fill({3}, 5), v[0] - ints(1), {5, 5});
       },
       "tensorScatterUpdate: index [7] is out of range for shape [3]"}};
  for (const auto& [lookup, message] : lookups) {
    for (const Network& sequel : sequels) {
      graph = {};
      graph.outputs = {node("sequel", {node("lookup", {graph.addInput()}, lookup)}, sequel)};
      const runtime::Function f(graph);
      const Tensor good = stored(f({ints({2, 2})})[0]);
      const std::string cause = message;
      EXPECT_REFUSED(f({ints({2, 8})}), "node 'lookup' (Test): ", cause);
      EXPECT_SAME(f({ints({2, 2})})[0], good);
    }
  }
}

TEST_F(WebGlPlans, AnIndexIsCheckedBeforeItIsNarrowedOrMeetsAnEmptyTable) {
  setBackend("webgl");
  const auto lookup = [](auto& v) { return gather(v[0], v[1] + v[1]); };
  EXPECT_REFUSED(functionOf(lookup, 2)({ones({3}), longs({1LL << 31})}), "node 'network'",
                 "the index value 4294967296 is not in [0, 2]");
  EXPECT_REFUSED(functionOf(lookup, 2)({ones({0, 4}), ints({1})}), "the index value 2");
}

TEST_F(WebGlPlans, ABadIndexLeavesTheVariablesOfACompiledStepAlone) {
  setBackend("webgl");
  const Variable total(zeros({1}));
  const auto step = compile([&](const Tensor& at) {
    total.assign(total.value() + gather(tensor({1, 2}), at - ints(1)));
    return at;
  });
  step(ints({2}));
  EXPECT_REFUSED(step(ints({0})), "the index value -1");
  EXPECT_SAME(total.value(), tensor({2}));
}

}  // namespace
}  // namespace weft::test
