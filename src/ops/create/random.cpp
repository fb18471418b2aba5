#include "ir/create/random.h"

#include <weft/create.h>
#include <weft/random.h>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/apply.h"
#include "eager/recording/effects.h"

namespace weft {
namespace {

Tensor drawn(ir::RandomDraw op, std::optional<uint64_t> seed) {
  if (seed) op.seed = ir::Bits64{*seed};
  return apply(op, {});
}

}  // namespace

Tensor randomUniform(const Shape& shape, ExactNumber low, ExactNumber high, Choice<DType> dtype,
                     std::optional<uint64_t> seed) {
  return drawn({"randomUniform", ir::Distribution::uniform, low, high, {dtype, shape}}, seed);
}

Tensor randomUniformInt(const Shape& shape, int64_t low, int64_t high, std::optional<uint64_t> seed,
                        Choice<DType> dtype) {
  if (!isInteger(dtype))
    fail("randomUniformInt", "the dtype must be one of integers, but is {}", dtype.name());
  return drawn({"randomUniformInt", ir::Distribution::uniform, low, high, {dtype, shape}}, seed);
}

Tensor randomNormal(const Shape& shape, double mean, double stdDev, Choice<DType> dtype,
                    std::optional<uint64_t> seed) {
  return drawn({"randomNormal", ir::Distribution::normal, mean, stdDev, {dtype, shape}}, seed);
}

Tensor randomStandardNormal(const Shape& shape, Choice<DType> dtype, std::optional<uint64_t> seed) {
  return drawn({"randomStandardNormal", ir::Distribution::normal, 0, 1, {dtype, shape}}, seed);
}

Tensor truncatedNormal(const Shape& shape, double mean, double stdDev, Choice<DType> dtype,
                       std::optional<uint64_t> seed) {
  return drawn({"truncatedNormal", ir::Distribution::truncatedNormal, mean, stdDev, {dtype, shape}},
               seed);
}

Tensor randomGamma(const Shape& shape, double alpha, double beta, Choice<DType> dtype,
                   std::optional<uint64_t> seed) {
  return drawn({"randomGamma", ir::Distribution::gamma, alpha, beta, {dtype, shape}}, seed);
}

Tensor multinomial(const Tensor& logits, int64_t numSamples, std::optional<uint64_t> seed,
                   bool normalized) {
  ir::Multinomial op{numSamples, {}, normalized};
  if (seed) op.seed = {static_cast<double>(*seed >> 32), static_cast<double>(*seed & 0xFFFFFFFF)};
  return apply(op, {logits});
}

Tensor rand(const Shape& shape, const std::function<double()>& randFunction, Choice<DType> dtype) {
  if (!isReal(dtype)) fail("rand", "the dtype must be real, but is {}", dtype.name());
  if (!randFunction) fail("rand", "the function is empty");
  refuseIfCompiling("calls rand, whose numbers come from a function of the program's");
  HostBuffer buffer(dtype, checkedSize("rand", shape));
  withElementType(dtype, [&]<class T>(const T&) {
    std::generate_n(buffer.data<T>(), buffer.size(), [&] { return fromDouble<T>(randFunction()); });
  });
  return tensor(std::move(buffer), shape);
}

}  // namespace weft
