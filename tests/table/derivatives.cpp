#include "table/derivatives.h"

#include <gtest/gtest.h>

#include <cmath>

namespace weft::test {
namespace {

/// The loss sum(weights * (y + y²)), which has a second derivative even where the op is linear,
/// and two random directions through the op's float inputs.
class Probe {
 public:
  Probe(Case sample, Random& random) : case_(std::move(sample)) {
    weights_ = random.array(case_.reference(case_.inputs).shape, DType::float32, {0.5, 1.5});
    for (size_t i = 0; i < case_.inputs.size(); ++i) {
      if (case_.inputs[i].dtype != DType::float32) continue;
      floats_.push_back(i);
      for (Refs& direction : directions_)
        direction.push_back(random.array(case_.inputs[i].shape, DType::float32, {-1, 1}));
    }
  }

  /// Along the first direction, or for order 2 along each in turn.
  double byDifferences(int order, double h) const {
    if (order == 1) return (lossAt(h, 0) - lossAt(-h, 0)) / (2 * h);
    return (lossAt(h, h) - lossAt(h, -h) - lossAt(-h, h) + lossAt(-h, -h)) / (4 * h * h);
  }

  /// The same derivative, and the sum of the magnitudes of its terms.
  std::pair<double, double> byTape(int order) const {
    Tensors xs;
    for (const size_t i : floats_) xs.push_back(case_.inputs[i].toTensor());
    const Tensors terms = termsOf(order, xs);
    std::pair<double, double> total;
    for (const Tensor& part : terms) {
      for (const double term : part.toVector<double>())
        total = {total.first + term, total.second + std::abs(term)};
    }
    return total;
  }

 private:
  double lossAt(double first, double second) const {
    Refs moved = case_.inputs;
    for (size_t k = 0; k < floats_.size(); ++k) {
      std::vector<double>& values = moved[floats_[k]].values;
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] += first * directions_[0][k].values[i] + second * directions_[1][k].values[i];
      }
    }
    const std::vector<double> y = case_.reference(moved).values;
    double loss = 0;
    for (size_t i = 0; i < y.size(); ++i) loss += weights_.values[i] * (y[i] + y[i] * y[i]);
    return loss;
  }

  Tensors termsOf(int order, const Tensors& xs) const {
    if (order == 0) {
      Tensors all = tensorsOf(case_.inputs);
      for (size_t k = 0; k < floats_.size(); ++k) all[floats_[k]] = xs[k];
      const Tensor y = case_.run(all).cast(DType::float32);
      return {weights_.toTensor() * (y + y * y)};
    }
    Tensors terms = grads([&](const Tensors& at) {
      Tensor total = 0;
      for (const Tensor& part : termsOf(order - 1, at)) total += sum(part);
      return total;
    })(xs);
    for (size_t k = 0; k < terms.size(); ++k) {
      EXPECT_EQ(terms[k].shape(), xs[k].shape());
      terms[k] *= directions_[order - 1][k].toTensor();
    }
    return terms;
  }

  Case case_;
  Ref weights_;
  std::vector<size_t> floats_;
  std::array<Refs, 2> directions_;
};

}  // namespace

bool checkDerivative(const Case& sample, int order, Random& random) {
  const Probe probe(sample, random);
  const double h = order == 1 ? 1e-6 : 1e-4;
  const double expected = probe.byDifferences(order, h);
  const double coarser = probe.byDifferences(order, 2 * h);
  const bool isSmooth = std::abs(expected - coarser) < 1e-4 * (1 + std::abs(expected));
  if (!isSmooth) return false;
  const auto [actual, magnitude] = probe.byTape(order);
  EXPECT_NEAR(actual, expected, 2e-4 * (1 + magnitude))
      << "order " << order << ", " << describe(sample.inputs);
  return true;
}

}  // namespace weft::test
