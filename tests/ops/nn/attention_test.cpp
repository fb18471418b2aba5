// What the rows' finite differences can't reach: long sequences, special values and memory.
#include "support.h"

namespace weft::test {
namespace {

using Attention = Engine;

Tensor normals(const Shape& shape, uint64_t seed) {
  return randomNormal(shape, 0, 1, "float32", seed);
}

/// Float64 takes the composition of plain ops, whose gradients the tape works out.
void expectGradientsOfTheComposition(const Tensors& inputs, const AttentionOptions& options) {
  const auto gradientsIn = [&](DType dtype) {
    Tensors xs;
    for (const Tensor& x : inputs) xs.push_back(cast(x, dtype));
    const auto f = [&](const Tensors& x) { return attention(x[0], x[1], x[2], options); };
    return grads(f)(xs, cast(normals(f(xs).shape(), 9), dtype));
  };
  const Tensors actual = gradientsIn(DType::float32);
  const Tensors expected = gradientsIn(DType::float64);
  for (size_t i = 0; i < actual.size(); ++i) {
    const Tensor isNear =
        abs(actual[i] - expected[i]) < 3e-5 || (!isFinite(actual[i]) && !isFinite(expected[i]));
    EXPECT_TRUE(all(isNear).item<bool>()) << "input " << i << " of shape " << inputs[i].shape();
  }
}

TEST_F(Attention, HasTheGradientsOfItsCompositionOverManyBlocks) {
  const Tensors qkv{normals({2, 150, 4, 40}, 1), normals({2, 290, 2, 40}, 2),
                    normals({2, 290, 2, 21}, 3)};
  expectGradientsOfTheComposition(qkv, {.causal = true, .lengthFirst = true});
  expectGradientsOfTheComposition(qkv,
                                  {.mask = normals({4, 150, 290}, 4) > 0, .lengthFirst = true});
  expectGradientsOfTheComposition(qkv, {.mask = normals({2, 1, 1, 290}, 4), .lengthFirst = true});
}

TEST_F(Attention, SpreadsNaNThroughGradientsAsItsCompositionDoes) {
  const Tensors qkv{normals({2, 60, 3}, 1), normals({2, 60, 3}, 2), normals({2, 60, 2}, 3)};
  expectGradientsOfTheComposition(qkv, {.mask = normals({2, 60, 1}, 4) > -1.5});
  for (size_t i = 0; i < qkv.size(); ++i) {
    Tensors odd = qkv;
    odd[i] = sliceUpdate(odd[i], fill({1, 1, 1}, kNaN), {1, 30, 1});
    expectGradientsOfTheComposition(odd, {.causal = true});
  }
}

TEST_F(Attention, TakesMemoryInProportionToTheLength) {
  const Tensors qkv{normals({2, 1024, 8}, 1), normals({2, 1024, 8}, 2), normals({2, 1024, 8}, 3)};
  eval(qkv);
  const ProfileInfo run = profile(
      [&] { return grads([](const Tensors& x) { return attention(x[0], x[1], x[2]); })(qkv)[0]; });
  // The scores would take 128 times as much as the queries.
  EXPECT_LT(run.peakBytes, 8 * qkv[0].size() * 4);
}

}  // namespace
}  // namespace weft::test
