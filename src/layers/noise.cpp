// The layers that disturb their input while training.
#include <weft/random.h>

#include <cmath>

#include "layers/arguments.h"

namespace weft::layers {
namespace {

Layer dropping(std::string_view kind, double rate, const Shape& noiseShape) {
  expectChance(kind, "rate", rate);
  return stepwise(kind, noiseShape.rank(), [=](const Call& call, const Tensor& x) {
    Shape shape = noiseShape;
    for (int axis = -shape.rank(); axis < 0; ++axis) {
      if (shape[axis] == -1) shape[axis] = x.shape()[axis];
    }
    return call.dropout(x, rate, shape);
  });
}

Tensor normalNoise(const Call& call, const Shape& shape, double mean, double deviation) {
  return call.random(shape, DType::float32, [=](std::optional<uint64_t> seed) {
    return randomNormal(shape, mean, deviation, DType::float32, seed);
  });
}

}  // namespace

Layer dropout(double rate, const Shape& noiseShape) {
  return dropping("dropout", rate, noiseShape);
}
Layer spatialDropout1d(double rate) { return dropping("spatialDropout1d", rate, {-1, 1, -1}); }

Layer spatialDropout2d(double rate, DataFormat dataFormat) {
  const bool isLast = dataFormat == DataFormat::channelsLast;
  return dropping("spatialDropout2d", rate, isLast ? Shape{-1, 1, 1, -1} : Shape{-1, -1, 1, 1});
}

Layer gaussianNoise(double stddev) {
  expectAtLeastZero("gaussianNoise", "stddev", stddev);
  return stepwise("gaussianNoise", 0, [=](const Call& call, const Tensor& x) {
    return call.isTraining() ? x + normalNoise(call, x.shape(), 0, stddev) : x;
  });
}

Layer gaussianDropout(double rate) {
  expectChance("gaussianDropout", "rate", rate);
  const double deviation = std::sqrt(rate / (1 - rate));
  return stepwise("gaussianDropout", 0, [=](const Call& call, const Tensor& x) {
    return call.isTraining() ? x * normalNoise(call, x.shape(), 1, deviation) : x;
  });
}

}  // namespace weft::layers
