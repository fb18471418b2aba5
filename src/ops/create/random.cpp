// Each element is a hash of the seed and its index, so the order of filling doesn't matter.
#include <weft/elementwise.h>
#include <weft/random.h>

#include <bit>
#include <numbers>
#include <random>

#include "base/memory/allocator.h"
#include "eager/run_kernel.h"
#include "ir/arguments.h"
#include "ops/create/generate.h"

namespace weft {
namespace {

/// SplitMix64 (Steele, Lea and Flood, 2014), which can jump to any place in its stream.
class Stream {
 public:
  explicit Stream(std::optional<uint64_t> seed) : start_(mix(seed ? *seed : entropy())) {}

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
  Stream branch(int64_t index) const { return Stream(bitsAt(index)); }

  static uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

 private:
  uint64_t bitsAt(int64_t index) const {
    return mix(start_ + (static_cast<uint64_t>(index) + 1) * 0x9E3779B97F4A7C15);
  }

  static uint64_t entropy() {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }

  uint64_t start_;
};

/// As `generate`, but for int32 it rounds.
template <class ValueAt>
Tensor generateRounded(std::string_view op, const Shape& shape, DType dtype,
                       const ValueAt& valueAt) {
  return generate(op, shape, dtype, [&](int64_t i) {
    const double value = valueAt(i);
    return dtype == DType::int32 ? std::round(value) : value;
  });
}

Tensor uniformIntegers(std::string_view op, const Shape& shape, double low, double high,
                       std::optional<uint64_t> seed) {
  const double first = std::ceil(low);
  const double end = std::ceil(high);
  if (first >= end || first < -0x1p31 || end > 0x1p31) {
    fail(op, "[{}, {}) must hold a whole number, and none that int32 can't", low, high);
  }
  const Stream stream(seed);
  return generate(op, shape, DType::int32,
                  [&](int64_t i) { return first + std::floor(stream.at(i) * (end - first)); });
}

void expectNormal(std::string_view op, double mean, double stdDev) {
  if (std::isfinite(mean) && std::isfinite(stdDev) && stdDev >= 0) return;
  fail(op, "mean {} and deviation {} must be finite, and the deviation not negative", mean, stdDev);
}

/// One gamma number of scale 1, by rejection (Marsaglia and Tsang, 2000).
double drawGamma(const Stream& stream, double alpha) {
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

/// The running sums of the weights of one row's outcomes.
void accumulateWeights(std::span<const float> row, bool normalized, double* sums) {
  const double largest = *std::ranges::max_element(row);
  double total = 0;
  for (const float value : row) {
    if (normalized && value < 0) fail("multinomial", "probability {} is negative", value);
    total += normalized ? value : std::exp(value - largest);
    *sums++ = total;
  }
  if (!std::isfinite(total) || total == 0) {
    fail("multinomial", "a row holds NaN or infinity, or gives no outcome a chance");
  }
}

/// tfjs's seed is any one number. Ours is two, since a double can't hold 64 bits.
std::optional<uint64_t> seedIn(const Attrs& attrs) {
  if (!attrs.has("seed")) return std::nullopt;
  uint64_t seed = 0;
  for (const double part : attrs.numbers("seed")) {
    seed = Stream::mix(seed) ^ std::bit_cast<uint64_t>(part);
  }
  return seed;
}

Tensors multinomialKernel(const Tensors& inputs, const Attrs& attrs) {
  const Tensor& given = expectInputs("multinomial", inputs, 1)[0];
  expectReal("multinomial", "logits", given.dtype());
  const int rank = given.rank();
  const int64_t outcomes = rank == 1 || rank == 2 ? given.shape()[rank - 1] : 0;
  if (outcomes < 1 || outcomes > int64_t{1} << 31) {
    fail("multinomial", "the logits must be one or more rows of 1 to 2^31 outcomes, not shape {}",
         given.shape());
  }
  const int64_t samples = attrs.integer("numSamples");
  if (samples < 0) fail("multinomial", "numSamples {} is negative", samples);
  Shape shape = given.shape();
  shape[rank - 1] = samples;

  const Tensor logits = cast(given, DType::float32);
  const auto values = logits.data<float>();
  const bool normalized = attrs.flag("normalized");
  const Scratch scratch(values.size() * sizeof(double));
  auto* sums = scratch.as<double>();
  parallelFor(logits.size() / outcomes, 8 * outcomes, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * outcomes; first < end * outcomes; first += outcomes) {
      accumulateWeights(values.subspan(first, outcomes), normalized, sums + first);
    }
  });
  const Stream stream(seedIn(attrs));
  return {generate("multinomial", shape, DType::int32, [&](int64_t i) {
    const double* first = sums + i / samples * outcomes;
    const double* last = first + outcomes - 1;
    return static_cast<double>(std::upper_bound(first, last, stream.at(i) * *last) - first);
  })};
}

}  // namespace

Tensor randomUniform(const Shape& shape, double low, double high, Choice<DType> dtype,
                     std::optional<uint64_t> seed) {
  if (!std::isfinite(high - low) || low > high) {
    fail("randomUniform", "[{}, {}) is not a finite range", low, high);
  }
  if (dtype == DType::int32) return uniformIntegers("randomUniform", shape, low, high, seed);
  const Stream stream(seed);
  // Rounding to float32 must not reach the open end.
  const double last = std::nextafter(static_cast<float>(high), static_cast<float>(low));
  return generate("randomUniform", shape, dtype,
                  [&](int64_t i) { return std::min(low + stream.at(i) * (high - low), last); });
}

Tensor randomUniformInt(const Shape& shape, int64_t low, int64_t high,
                        std::optional<uint64_t> seed) {
  return uniformIntegers("randomUniformInt", shape, static_cast<double>(low),
                         static_cast<double>(high), seed);
}

Tensor randomNormal(const Shape& shape, double mean, double stdDev, Choice<DType> dtype,
                    std::optional<uint64_t> seed) {
  expectNormal("randomNormal", mean, stdDev);
  const Stream stream(seed);
  return generateRounded("randomNormal", shape, dtype,
                         [&](int64_t i) { return mean + stdDev * stream.normalAt(i); });
}

Tensor randomStandardNormal(const Shape& shape, Choice<DType> dtype, std::optional<uint64_t> seed) {
  const Stream stream(seed);
  return generateRounded("randomStandardNormal", shape, dtype,
                         [&](int64_t i) { return stream.normalAt(i); });
}

Tensor truncatedNormal(const Shape& shape, double mean, double stdDev, Choice<DType> dtype,
                       std::optional<uint64_t> seed) {
  expectNormal("truncatedNormal", mean, stdDev);
  const Stream stream(seed);
  return generateRounded("truncatedNormal", shape, dtype, [&](int64_t i) {
    const Stream own = stream.branch(i);
    for (int64_t attempt = 0;; ++attempt) {
      const double normal = own.normalAt(attempt);
      if (std::abs(normal) <= 2) return mean + stdDev * normal;
    }
  });
}

Tensor randomGamma(const Shape& shape, double alpha, double beta, Choice<DType> dtype,
                   std::optional<uint64_t> seed) {
  if (!std::isfinite(alpha) || !std::isfinite(beta) || alpha <= 0 || beta <= 0) {
    fail("randomGamma", "alpha {} and beta {} must be finite and positive", alpha, beta);
  }
  const Stream stream(seed);
  return generateRounded("randomGamma", shape, dtype,
                         [&](int64_t i) { return beta * drawGamma(stream.branch(i), alpha); });
}

Tensor multinomial(const Tensor& logits, int64_t numSamples, std::optional<uint64_t> seed,
                   bool normalized) {
  Attrs attrs{{"numSamples", numSamples}, {"normalized", normalized}};
  if (seed) {
    attrs.add(
        {"seed", {static_cast<double>(*seed >> 32), static_cast<double>(*seed & 0xFFFFFFFF)}});
  }
  return runKernel1("Multinomial", {logits}, attrs);
}

Tensor rand(const Shape& shape, const std::function<double()>& randFunction, Choice<DType> dtype) {
  if (!isReal(dtype)) fail("rand", "the dtype must be real, but is {}", dtype.name());
  if (!randFunction) fail("rand", "the function is empty");
  HostBuffer buffer(dtype, checkedSize("rand", shape));
  withElementType(dtype, [&]<class T>(const T&) {
    std::generate_n(buffer.data<T>(), buffer.size(), [&] { return fromDouble<T>(randFunction()); });
  });
  return tensor(std::move(buffer), shape);
}

void registerRandomOps() { addComposedKernel("Multinomial", multinomialKernel); }

}  // namespace weft
