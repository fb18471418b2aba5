// The quantized ops as plain loops in double.
#pragma once

#include <cmath>

#include "base/dtype.h"
#include "ir/quantized/integer_product.h"
#include "ir/quantized/small_weights.h"
#include "ops/reference.h"

namespace weft::test {

/// The numbers of an input that may be left out, or be one for all.
struct Numbers {
  Numbers(const Refs& inputs, size_t i, double otherwise)
      : values(i < inputs.size() && !inputs[i].values.empty() ? inputs[i].values
                                                              : std::vector{otherwise}) {}
  double operator[](int64_t i) const { return values[values.size() == 1 ? 0 : i]; }

  std::vector<double> values;
};

inline double limitedByLoops(double y, const ir::Rescaling& how) {
  y = std::min(std::max(y, how.low.value_or(-INFINITY)), how.high.value_or(INFINITY));
  if (!ir::isByte(how.dtype)) return y;
  const auto [least, most] = limitsOf(how.dtype);
  return std::clamp<double>(std::nearbyint(y) + how.yZero, least, most);
}

inline Ref rescaledByLoops(Ref sums, const Refs& x, const ir::Rescaling& how) {
  const Numbers offsets(x, 4, 0);
  const Numbers scales(x, 5, 1);
  const Numbers biases(x, 6, 0);
  for (int64_t i = 0; i < std::ssize(sums.values); ++i) {
    const int64_t channel = i % sums.shape[-1];
    const double sum = sums.values[i] + offsets[channel];
    sums.values[i] = limitedByLoops(sum * scales[channel] + biases[channel], how);
  }
  sums.dtype = how.dtype;
  return sums;
}

/// The weights are one matrix, or one for each matrix of x.
inline Ref integerMatMulByLoops(const ir::IntegerMatMul& op, const Refs& x) {
  const int64_t depth = x[0].shape[-1];
  const int64_t columns = x[1].shape[op.transposeB ? -2 : -1];
  const double xZero = Numbers(x, 2, 0)[0];
  const Numbers zeros(x, 3, 0);
  Ref y{x[0].shape};
  y.shape[-1] = columns;
  for (int64_t i = 0; i < y.shape.elements(); ++i) {
    const int64_t matrix = x[1].shape.rank() > 2 ? i / columns / x[0].shape[-2] : 0;
    const double* row = x[0].values.data() + i / columns * depth;
    const double* weights = x[1].values.data() + matrix * depth * columns;
    const double zero = zeros[i % columns];
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t place = op.transposeB ? i % columns * depth + k : k * columns + i % columns;
      sum += (row[k] - xZero) * (weights[place] - zero);
    }
    y.values.push_back(sum);
  }
  return rescaledByLoops(y, x, op.rescaling);
}

/// It has one stride, dilation and amount of padding for all its spatial axes.
inline Ref integerConvByLoops(const ir::IntegerConv& op, const Refs& x) {
  const Shape& image = x[0].shape;
  const Shape& filter = x[1].shape;
  const int rank = image.rank() - 2;
  const int64_t stride = op.strides[0];
  const int64_t dilation = op.dilations[0];
  const int64_t pad = op.pad.amounts[0];
  const int64_t depth = filter[-2];
  const int64_t channels = filter[-1];
  const int64_t perGroup = channels / (image[-1] / depth);
  const double xZero = Numbers(x, 2, 0)[0];
  const Numbers zeros(x, 3, 0);
  Ref y{image};
  for (int axis = 1; axis <= rank; ++axis) {
    y.shape[axis] = (image[axis] + 2 * pad - (filter[axis - 1] - 1) * dilation - 1) / stride + 1;
  }
  y.shape[-1] = channels;
  y.values.resize(y.shape.elements());
  for (int64_t pixel = 0; pixel < y.shape.elements(0, rank + 1); ++pixel) {
    for (int64_t tap = 0; tap < filter.elements(0, rank); ++tap) {
      int64_t source = pixel / y.shape.elements(1, rank + 1);
      bool isInside = true;
      for (int axis = 1; axis <= rank; ++axis) {
        const int64_t place =
            pixel / y.shape.elements(axis + 1, rank + 1) % y.shape[axis] * stride - pad +
            tap / filter.elements(axis, rank) % filter[axis - 1] * dilation;
        isInside &= place >= 0 && place < image[axis];
        source = source * image[axis] + place;
      }
      for (int64_t out = 0; isInside && out < channels; ++out) {
        const double* terms = &x[0].values[source * image[-1] + out / perGroup * depth];
        const double* weights = &x[1].values[tap * depth * channels + out];
        const double zero = zeros[out];
        double& sum = y.values[pixel * channels + out];
        for (int64_t k = 0; k < depth; ++k)
          sum += (terms[k] - xZero) * (weights[k * channels] - zero);
      }
    }
  }
  return rescaledByLoops(y, x, op.rescaling);
}

/// The inputs are the codes of a matrix, their scales and their zeros.
inline Ref dequantizeByLoops(const ir::BlockCoding& coding, const Refs& x) {
  const int64_t rows = x[0].shape[0];
  const int64_t pitch = x[0].shape[1];
  const int64_t columns = coding.columns.value_or(pitch * (coding.isPacked ? 2 : 1));
  const int64_t high = coding.blockRows > 0 ? coding.blockRows : rows;
  const int64_t wide = coding.blockColumns > 0 ? coding.blockColumns : columns;
  const Numbers scales(x, 1, 1);
  const Numbers zeros(x, 2, 0);
  Ref y{{rows, columns}};
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) {
      double code = x[0].values[row * pitch + (coding.isPacked ? i / 2 : i)];
      if (coding.isPacked) code = static_cast<int>(code) >> (i % 2 * 4) & 15;
      const int64_t block = row / high * ceilDiv(columns, wide) + i / wide;
      y.values.push_back((code - zeros[block]) * scales[block]);
    }
  }
  return y;
}

inline Ref codedMatMulByLoops(const ir::CodedMatMul& op, const Refs& x) {
  const Ref weights = dequantizeByLoops(op.coding, {x.begin() + 1, x.end()});
  return integerMatMulByLoops({op.transposeB, {DType::float32}}, {x[0], weights});
}

}  // namespace weft::test
