// Each element is a hash of the seed and its index, so the order of filling doesn't matter.
#include "ir/create/random.h"

#include <bit>
#include <numbers>
#include <random>

#include "backends/cpu/backend.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "base/generate.h"

namespace weft::cpu {
namespace {

/// SplitMix64 (Steele, Lea and Flood, 2014), which can jump to any place in its stream.
class RandomStream {
 public:
  explicit RandomStream(std::optional<uint64_t> seed) : start_(mix(seed ? *seed : entropy())) {}

  uint64_t bitsAt(int64_t index) const {
    return mix(start_ + (static_cast<uint64_t>(index) + 1) * 0x9E3779B97F4A7C15);
  }

  /// In [0, 1).
  double at(int64_t index) const {
    return static_cast<double>(static_cast<int64_t>(bitsAt(index) >> 11)) * 0x1p-53;
  }

  /// A standard normal number, from the two at `2 * index` (Box and Muller, 1958).
  double normalAt(int64_t index) const {
    const double radius = std::sqrt(-2 * std::log(1 - at(2 * index)));
    return radius * std::cos(2 * std::numbers::pi * at(2 * index + 1));
  }

  /// A stream for one element, which may need any number of draws.
  RandomStream branch(int64_t index) const { return RandomStream(bitsAt(index)); }

  static uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

 private:
  static uint64_t entropy() {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }

  uint64_t start_;
};

/// One gamma number of scale 1, by rejection (Marsaglia and Tsang, 2000).
double drawGamma(const RandomStream& stream, double alpha) {
  // The method needs a shape of at least 1, and a smaller one follows from that shape plus 1.
  const bool isSmall = alpha < 1;
  const double factor = isSmall ? std::pow(1 - stream.at(0), 1 / alpha) : 1;
  const double d = (isSmall ? alpha + 1 : alpha) - 1.0 / 3;
  const double c = 1 / (3 * std::sqrt(d));
  for (int64_t attempt = 1;; ++attempt) {
    const double normal = stream.normalAt(2 * attempt);
    const double root = 1 + c * normal;
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double bound = normal * normal / 2 + d * (1 - cube + std::log(cube));
    if (std::log(stream.at(4 * attempt + 2)) < bound) return factor * d * cube;
  }
}

double drawWithinTwoDeviations(const RandomStream& stream) {
  for (int64_t attempt = 0;; ++attempt) {
    if (const double normal = stream.normalAt(attempt); std::abs(normal) <= 2) return normal;
  }
}

void drawIntegers(const RandomStream& stream, int64_t first, int64_t last, HostBuffer& result) {
  const uint64_t reach = static_cast<uint64_t>(last) - first;
  const double count = static_cast<double>(reach) + 1;
  if (result.dtype() != DType::int64) {
    const auto least = static_cast<double>(first);
    return generate(result, [&](int64_t i) { return least + std::floor(stream.at(i) * count); });
  }
  const auto offsetAt = [&](int64_t i) {
    if (reach <= UINT32_MAX) return static_cast<uint64_t>(stream.at(i) * count);
    // A double's 53 bits would favour some of so many numbers, and never reach others.
    const RandomStream own = stream.branch(i);
    for (int64_t attempt = 0;; ++attempt) {
      const uint64_t offset = own.bitsAt(attempt) >> std::countl_zero(reach);
      if (offset <= reach) return offset;
    }
  };
  generate(result, [&](int64_t i) { return static_cast<int64_t>(first + offsetAt(i)); });
}

/// The T that comes before `high`, unless `low` rounds to the same.
template <class T>
double lastBelow(T high, T low) {
  if constexpr (std::floating_point<T>) {
    return std::nextafter(high, low);
  } else {
    if (low < high) high.bits = high == 0 ? 0x8001 : high.bits + (high > 0 ? -1 : 1);
    return high;
  }
}

void drawFloats(const RandomStream& stream, double low, double high, HostBuffer& result) {
  // Rounding must not reach the open end.
  const double last = withElementType<float, double, Float16, BFloat16>(
      result.dtype(),
      [&]<class T>(T) { return lastBelow(static_cast<T>(high), static_cast<T>(low)); });
  generate(result, [&](int64_t i) { return std::min(low + stream.at(i) * (high - low), last); });
}

void randomDraw(const ir::RandomDraw::Plan& plan, Inputs /*inputs*/, HostBuffer& result) {
  const ir::RandomDraw& draw = plan.op;
  const RandomStream stream(draw.seed ? std::optional(static_cast<uint64_t>(*draw.seed))
                                      : std::nullopt);
  const double a = draw.a.nearest();
  const double b = draw.b.nearest();
  const bool isWhole = isInteger(result.dtype());
  const auto write = [&](const auto& valueAt) {
    generate(result, [&](int64_t i) {
      const double value = valueAt(i);
      return isWhole ? std::round(value) : value;
    });
  };
  switch (draw.distribution) {
    case ir::Distribution::uniform:
      if (isWhole) return drawIntegers(stream, plan.first, plan.last, result);
      return drawFloats(stream, a, b, result);
    case ir::Distribution::normal:
      return write([&](int64_t i) { return a + b * stream.normalAt(i); });
    case ir::Distribution::truncatedNormal:
      return write([&](int64_t i) { return a + b * drawWithinTwoDeviations(stream.branch(i)); });
    case ir::Distribution::gamma:
      return write([&](int64_t i) { return b * drawGamma(stream.branch(i), a); });
  }
}

/// The running sums of the weights of one row's outcomes.
template <class T>
void accumulateWeights(std::span<const T> row, bool normalized, double* sums) {
  const double largest = *std::ranges::max_element(row);
  double total = 0;
  for (const double value : row) {
    if (normalized && value < 0)
      fail("multinomial", "probability {} is negative", static_cast<T>(value));
    total += normalized ? value : std::exp(value - largest);
    *sums++ = total;
  }
  if (!std::isfinite(total) || total == 0) {
    fail("multinomial", "a row holds NaN or infinity, or gives no outcome a chance");
  }
}

class MultinomialKernel {
 public:
  MultinomialKernel(const ir::Multinomial::Plan& plan, Constants /*constants*/) : plan_(plan) {
    if (!plan.op.seed) return;
    for (const double part : *plan.op.seed)
      seed_ = RandomStream::mix(seed_) ^ std::bit_cast<uint64_t>(part);
  }

  size_t scratchBytes() const { return plan_.rows * plan_.outcomes * sizeof(double); }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    const int64_t outcomes = plan_.outcomes;
    auto* sums = static_cast<double*>(scratch);
    parallelFor(plan_.rows, 8 * outcomes, [&](int64_t begin, int64_t end) {
      withRealElements(inputs[0].host(), [&](const auto* logits) {
        for (int64_t first = begin * outcomes; first < end * outcomes; first += outcomes) {
          accumulateWeights(std::span(logits + first, outcomes), plan_.op.normalized, sums + first);
        }
      });
    });
    const RandomStream stream(plan_.op.seed ? std::optional(seed_) : std::nullopt);
    generate(*outputs[0], [&](int64_t i) {
      const double* first = sums + i / plan_.op.numSamples * outcomes;
      const double* last = first + outcomes - 1;
      return static_cast<double>(std::upper_bound(first, last, stream.at(i) * *last) - first);
    });
  }

 private:
  const ir::Multinomial::Plan& plan_;
  uint64_t seed_ = 0;
};

}  // namespace

void registerRandomKernels() {
  addKernel<ir::RandomDraw, randomDraw>(kName);
  addKernel<ir::Multinomial, MultinomialKernel>(kName);
}

}  // namespace weft::cpu
