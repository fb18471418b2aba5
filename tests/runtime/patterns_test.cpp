// Each pattern as exporters spell it, against the same nodes run one at a time.
#include <numbers>

#include "graphs.h"

namespace weft::test {
namespace {

class Patterns : public Graphs {
 protected:
  using Formula = std::function<Tensor(const Tensors& x)>;
  using Shapes = std::function<std::vector<Shape>(int64_t length)>;

  /// A part of a formula that uses lengths, and so stays a late call where they vary.
  static Tensor late(const Tensor& x, const std::function<Tensor(const Tensor&)>& f) {
    return runtime::perShape([f](const Tensors& in) { return Tensors{f(in[0])}; }, {x})[0];
  }

  static Tensor headsFirst(const Tensor& x) { return transpose(x, {0, 2, 1, 3}); }

  /// The first length is traced as it is, and the others by a plan in which it varies.
  void expectKernels(const KernelNames& expected, const Shapes& shapes, const Formula& formula) {
    graph = {};
    runtime::ValueIds inputs;
    while (inputs.size() < shapes(1).size()) inputs.push_back(graph.addInput());
    graph.outputs = {anyLengths("formula", inputs, formula)};
    const runtime::Function f(graph);
    for (const int64_t length : {5, 11, 1, 30}) {
      Tensors xs;
      for (const Shape& shape : shapes(length)) {
        xs.push_back(randomNormal(shape, 0, 1, "float32", xs.size()));
      }
      const Tensor actual = f(xs)[0];
      const Tensor wanted = formula(xs);
      ASSERT_EQ(actual.shape(), wanted.shape());
      const Tensor isNear = abs(actual - wanted) < 2e-5 || (isNaN(actual) && isNaN(wanted));
      EXPECT_TRUE(all(isNear).item<bool>()) << "length " << length;
      if (length == 1) continue;
      EXPECT_EQ(namesIn(kernelsOf(f, xs)), namesIn(expected)) << "length " << length;
    }
  }

  /// Element-wise groups and the epilogues of products differ with the plan, so they are left out.
  static KernelNames namesIn(KernelNames names) {
    const KernelNames kept{"Attention", "Gelu",   "GeluTanh", "LayerNorm", "Pow",
                           "RmsNorm",   "Rotary", "Softmax",  "Transpose"};
    std::erase_if(names, [&](const auto& name) { return std::ranges::count(kept, name) == 0; });
    std::ranges::sort(names);  // A compiler may trace the arguments of a call in any order.
    return names;
  }

  const Shapes rows = [](int64_t n) { return std::vector<Shape>{{2, n, 12}}; };
  const Shapes heads = [](int64_t n) {
    return std::vector<Shape>{{2, n, 4, 6}, {2, n, 4, 6}, {2, n, 4, 6}, {2, 1, n, n}};
  };
};

TEST_F(Patterns, GeluIsFoundInEachSpelling) {
  constexpr double kRoot = std::numbers::sqrt2;
  const double slope = std::sqrt(2 / std::numbers::pi);
  const auto check = [&](const KernelNames& names, const auto& f) {
    expectKernels(names, rows, [&](const Tensors& x) { return f(x[0]); });
  };
  check({"Gelu"}, [&](const Tensor& x) { return x * (erf(x / kRoot) + 1) * 0.5; });
  check({"Gelu"}, [&](const Tensor& x) { return 0.5 * x * (1 + erf(x * (1 / kRoot))); });
  check({"GeluTanh"},
        [&](const Tensor& x) { return 0.5 * x * (1 + tanh(slope * (x + 0.044715 * pow(x, 3)))); });
  check({"GeluTanh"}, [&](const Tensor& x) {
    return x * (0.5 * (1 + tanh(slope * (x + x * (x * (0.044715 * x))))));
  });
  check({}, [&](const Tensor& x) { return x * (erf(x / 1.4) + 1) * 0.5; });
  check({}, [&](const Tensor& x) { return x * (erf(abs(x) / kRoot) + 1) * 0.5; });
}

TEST_F(Patterns, NormsAreFoundWithTheirScalesAndOffsets) {
  const Tensor scale = noise({12});
  const Tensor offset = wholes({1, 1, 12});
  const auto check = [&](const KernelNames& names, const auto& f) {
    expectKernels(names, rows, [&](const Tensors& x) { return f(x[0]); });
  };
  const auto average = [](const Tensor& x, int axis = -1) { return mean(x, axis, true); };
  check({"LayerNorm"}, [&](const Tensor& x) {
    const Tensor deviation = x - average(x);
    return deviation / sqrt(average(pow(deviation, 2)) + 0.1) * scale + offset;
  });
  check({"LayerNorm"}, [&](const Tensor& x) {
    const Tensor factor = rsqrt(average(squaredDifference(x, average(x))) + 1e-3) * scale;
    return x * factor + (offset - average(x) * factor);
  });
  check({"LayerNorm"}, [&](const Tensor& x) { return (layerNorm(x) + offset) * scale; });
  check({"RmsNorm"}, [&](const Tensor& x) {
    return scale * (x * (1 / sqrt(average(pow(x, 2)) + 1e-6))) + offset;
  });
  check({}, [&](const Tensor& x) { return x * rsqrt(average(x * x, 1) + 0.1); });
  check({}, [&](const Tensor& x) { return x * rsqrt(sum(x * x, -1, true) + 0.1); });
}

TEST_F(Patterns, RotaryEmbeddingIsFoundOnlyWithTheRightHalves) {
  const Shapes shapes = [](int64_t n) { return std::vector<Shape>{{2, 3, n, 8}, {n, 8}, {n, 8}}; };
  const auto turning = [](int64_t negated, int64_t other) {
    return [=](const Tensors& x) {
      const auto half = [&](int64_t from) {
        return late(x[0], [=](const Tensor& all) {
          return all[{ellipsis, Range{from, from + 4}}];
        });
      };
      return x[0] * x[1] + concat({-half(negated), half(other)}, -1) * x[2];
    };
  };
  expectKernels({"Rotary"}, shapes, turning(4, 0));
  expectKernels({}, shapes, turning(0, 4));
  expectKernels({}, shapes, turning(4, 1));
}

TEST_F(Patterns, AttentionTakesInItsScalesMasksAndTransposes) {
  const auto check = [&](const KernelNames& names, const auto& weigh) {
    expectKernels(names, heads, [&](const Tensors& x) {
      const Tensor scores = matMul(headsFirst(x[0]) * 0.5, transpose(x[1], {0, 2, 3, 1}) * 0.7);
      return headsFirst(matMul(weigh(scores, x[3]), headsFirst(x[2])));
    });
  };
  using Scores = const Tensor&;
  check({"Attention"}, [](Scores s, Scores mask) { return softmax(mask + s / 3); });
  check({"Attention"}, [](Scores s, Scores mask) { return softmax(where(mask > 1, s, -kInf)); });
  check({"Attention"},
        [](Scores s, Scores mask) { return softmax(where(mask < 1, -3e38, s + mask) + mask); });
  check({"Attention"}, [](Scores s, Scores mask) {
    const Tensor weights = softmax(s + where(mask > 1.5, 0, -kInf));
    return where(isNaN(weights), 0, weights);
  });
  const KernelNames apart{"Transpose", "Transpose", "Softmax", "Transpose", "Transpose"};
  check(apart, [](Scores s, Scores mask) { return softmax((s + mask) * 2); });
  check(apart, [](Scores s, Scores mask) { return softmax(s + mask, 2); });
}

TEST_F(Patterns, AttentionReadsHeadsBeforeTheyAreRepeated) {
  const Shapes shapes = [](int64_t n) {
    return std::vector<Shape>{{2, 6, 1, 4}, {2, 2, n, 4}, {2, 2, n, 4}};
  };
  // Only with the new axis after the heads are the copies neighbours.
  for (const int axis : {2, 1}) {
    const auto repeated = [axis](const Tensor& x) {
      const Tensor wider =
          late(late(x, [=](const Tensor& y) { return expandDims(y, axis); }), [=](const Tensor& y) {
            Shape shape = y.shape();
            shape[axis] = 3;
            return broadcastTo(y, shape);
          });
      return late(wider, [](const Tensor& y) { return reshape(y, {2, 6, -1, 4}); });
    };
    expectKernels({"Attention"}, shapes, [&](const Tensors& x) {
      // This is how PyTorch's newer exporter transposes the keys.
      const Tensor flat = late(repeated(x[1]), [](const Tensor& y) {
        return reshape(y, {12, -1, 4});
      });
      const Tensor keys = late(transpose(flat, {0, 2, 1}), [](const Tensor& y) {
        return reshape(y, {2, 6, 4, -1});
      });
      return matMul(softmax(matMul(x[0], keys)), repeated(x[2]));
    });
    const runtime::Function f(graph);
    for (const int64_t length : {3, 7}) {
      const Tensors inputs{noise({2, 6, 1, 4}), noise({2, 2, length, 4}), noise({2, 2, length, 4})};
      EXPECT_EQ(kernelsOf(f, inputs).size() == 1, axis == 2);
    }
  }
}

TEST_F(Patterns, AttentionIsFoundBetweenEinsums) {
  expectKernels({"Attention"}, heads, [](const Tensors& x) {
    const auto product = [](const char* equation, const Tensor& a, const Tensor& b) {
      const auto run = [=](const Tensors& in) { return Tensors{einsum(equation, in[0], in[1])}; };
      return runtime::perShape(run, {a, b})[0];
    };
    const Tensor scores = product("aecd,abcd->acbe", x[1], x[0] * 0.4);
    return product("acbe,aecd->abcd", softmax(scores + x[3]), x[2]);
  });
}

}  // namespace
}  // namespace weft::test
