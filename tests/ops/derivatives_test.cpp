// Every row's gradients, against finite differences of its oracle.
#include <cmath>

#include "ops/fixture.h"

namespace weft::test {
namespace {

/// The places of the floats.
std::vector<size_t> floatsIn(const Refs& refs) {
  std::vector<size_t> places;
  for (size_t i = 0; i < refs.size(); ++i) {
    if (isFloat(refs[i].dtype)) places.push_back(i);
  }
  return places;
}

/// The loss sum(weights * (y + y²)), which has a second derivative even where the op is linear,
/// and its first or second derivative along random directions through the op's float inputs.
class Probe {
 public:
  Probe(Call call, int order, Random& random)
      : call_(std::move(call)), order_(order), inputs_(refsOf(call_.inputs)) {
    const Refs results = call_.oracle.ask(inputs_);
    // If no result is a float, the first one's derivative must be 0.
    if (outputs_ = floatsIn(results); outputs_.empty()) outputs_ = {0};
    for (const size_t i : outputs_)
      weights_.push_back(random.array(results[i].shape, DType::float32, {0.5, 1.5}));
    for (const size_t i : floats_) {
      for (Refs& direction : directions_)
        direction.push_back(random.array(inputs_[i].shape, DType::float32, {-1, 1}));
    }
    const double h = order == 1 ? 1e-6 : 1e-4;
    expected_ = byDifferences(h);
    isSmooth_ = std::abs(expected_ - byDifferences(2 * h)) < 1e-4 * (1 + std::abs(expected_));
  }

  /// False if the call is on a kink, or outside the op's domain.
  bool isSmooth() const { return isSmooth_; }

  void expectTapeToAgree() const {
    Tensors xs;
    for (const size_t i : floats_) xs.push_back(call_.inputs[i]);
    double actual = 0;
    double magnitude = 0;
    for (const Tensor& part : termsOf(order_, xs)) {
      for (const double term : part.toVector<double>()) {
        actual += term;
        magnitude += std::abs(term);
      }
    }
    EXPECT_NEAR(actual, expected_, 2e-4 * (1 + magnitude))
        << "order " << order_ << ", " << describe(inputs_);
  }

 private:
  double byDifferences(double h) const {
    if (order_ == 1) return (lossAt(h, 0) - lossAt(-h, 0)) / (2 * h);
    return (lossAt(h, h) - lossAt(h, -h) - lossAt(-h, h) + lossAt(-h, -h)) / (4 * h * h);
  }

  double lossAt(double first, double second) const {
    Refs moved = inputs_;
    for (size_t k = 0; k < floats_.size(); ++k) {
      std::vector<double>& values = moved[floats_[k]].values;
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] += first * directions_[0][k].values[i] + second * directions_[1][k].values[i];
      }
    }
    const Refs results = call_.oracle.ask(moved);
    double loss = 0;
    for (size_t k = 0; k < outputs_.size(); ++k) {
      const std::vector<double>& y = results[outputs_[k]].values;
      for (size_t i = 0; i < y.size(); ++i) loss += weights_[k].values[i] * (y[i] + y[i] * y[i]);
    }
    return loss;
  }

  Tensors termsOf(int order, const Tensors& xs) const {
    Tensors terms;
    if (order == 0) {
      Tensors all = call_.inputs;
      for (size_t k = 0; k < floats_.size(); ++k) all[floats_[k]] = xs[k];
      const Tensors results = inParts(call_.run(all));
      for (size_t k = 0; k < outputs_.size(); ++k) {
        const Tensor& result = results.at(outputs_[k]);
        const Tensor y = isFloat(result.dtype()) ? result : result.cast(DType::float32);
        terms.push_back(weights_[k].toTensor() * (y + y * y));
      }
      return terms;
    }
    terms = grads([&](const Tensors& at) {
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

  Call call_;
  int order_;
  Refs inputs_;
  std::vector<size_t> floats_ = floatsIn(inputs_);
  std::vector<size_t> outputs_;
  Refs weights_;
  std::array<Refs, 2> directions_;
  double expected_ = 0;
  bool isSmooth_ = false;
};

class Derivatives : public RowTest {
 protected:
  void checkCalls(const Calls& calls, int order) const {
    int checked = 0;
    for (const Call& call : calls) {
      const Probe probe(call, order, dice());
      if (!probe.isSmooth()) continue;
      onEachDeviceWith(call, [&] { probe.expectTapeToAgree(); });
      ++checked;
    }
    EXPECT_GT(2 * checked, std::ssize(calls)) << "too many calls are on a kink, at order " << order;
  }

  void checkSamples(DType dtype, int order) {
    constexpr int kSamples = 12;
    // On a GPU each sample costs several new shaders, and the rules are the same ones.
    const int enough = isOnCpu ? kSamples : 1;
    int checked = 0;
    for (int i = 0; i < kSamples && checked < enough; ++i) {
      setDeferral(i % 2 == 0 ? Deferral::automatic : Deferral::always);
      const Probe probe(sampler.draw(random, dtype, 26 - 2 * i), order, random);
      if (!probe.isSmooth()) continue;
      onEachDevice([&](const Device&) { probe.expectTapeToAgree(); });
      ++checked;
    }
    EXPECT_GE(checked, (enough + 1) / 2);
  }
};

TEST_P(Derivatives, MatchFiniteDifferences) {
  Calls calls = callsOf(row);
  std::erase_if(calls, [](const Call& call) {
    return !call.isSmooth || std::ranges::none_of(call.inputs, isFloat, &Tensor::dtype);
  });
  if (!calls.empty() || !sampler.draw) {
    for (int order = 1; order <= (isOnCpu ? row.derivatives : 1); ++order) checkCalls(calls, order);
  }
  for (const DType dtype : sampler.dtypes) {
    // The narrower floats are for storage, and too coarse for finite differences.
    if (!isFloat(dtype) || formatOf(dtype).bits < 24) continue;
    for (int order = 1; order <= row.derivatives; ++order) checkSamples(dtype, order);
  }
}

WEFT_TEST_ROWS(Derivatives, row.derivatives > 0);

}  // namespace
}  // namespace weft::test
