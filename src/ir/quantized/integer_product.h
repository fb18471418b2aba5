// Exact products and convolutions of 8-bit integers, and the quantizing that comes before them.
#pragma once

#include "ir/linalg/matmul.h"
#include "ir/nn/conv.h"

namespace weft::ir {

constexpr bool isByte(DType dtype) { return dtype == DType::int8 || dtype == DType::uint8; }

/// The inputs of a product or a convolution. The first two are int8 or uint8, and each has a zero
/// point of its own dtype. `xZero` is one number. Those after it are one number, or one for each
/// output channel. The offset is int32, and the scale and the bias are float32.
struct IntegerInput {
  enum : uint8_t { x, weights, xZero, weightsZero, offset, scale, bias, count };
};

/// What becomes of a sum of (x - xZero) * (weights - weightsZero), which wraps as an int32 does. It
/// gets the offset, and an int32 result is just that. Any other is then scaled, gets the bias, and
/// is kept between `low` and `high`. An 8-bit one is also rounded, gets `yZero`, and saturates.
struct Rescaling {
  DType dtype = DType::int32;
  std::optional<double> low;
  std::optional<double> high;
  int64_t yZero = 0;

  /// `low` and `high` as float32. For 8 bits they are within what saturating leaves, less `yZero`.
  std::array<float, 2> limits() const;

  void check(std::string_view op) const;
  /// Also checks the inputs.
  void check(std::string_view op, Types inputs, int64_t channels) const;
};

struct IntegerMatMulPlan : MatMulPlan {
  Rescaling rescaling;
  DType weightsDType;
};

struct IntegerMatMul {
  static constexpr Schema kSchema{"IntegerMatMul", "integerMatMul",
                                  "x* weights* xZero*? weightsZero*? offset? scale? bias?"};
  bool transposeB = false;
  Rescaling rescaling;
  WEFT_FIELDS(transposeB, rescaling.dtype, rescaling.low, rescaling.high, rescaling.yZero)

  IntegerMatMulPlan infer(Types inputs) const;
};

struct IntegerConvPlan : ConvPlan {
  Rescaling rescaling;
  DType weightsDType;
};

/// The channels are last, and the weights are [...window, inChannels / groups, outChannels]. The
/// padding holds `xZero`.
struct IntegerConv : Sliding {
  static constexpr Schema kSchema{"IntegerConv", "integerConv", IntegerMatMul::kSchema.inputs};
  Rescaling rescaling;
  WEFT_SLIDING_FIELDS(rescaling.dtype, rescaling.low, rescaling.high, rescaling.yZero)

  IntegerConvPlan infer(Types inputs) const;
};

/// (a - aZero) * aScale + (b - bZero) * bScale, on 8-bit codes, which is then limited and
/// quantized.
struct QuantizedAdd {
  static constexpr Schema kSchema{"QuantizedAdd", "quantizedAdd", "a* b*"};
  double aScale = 1;
  double aZero = 0;
  double bScale = 1;
  double bZero = 0;
  Rescaling rescaling{DType::uint8};
  WEFT_FIELDS(aScale, aZero, bScale, bZero, rescaling.dtype, rescaling.low, rescaling.high,
              rescaling.yZero)

  struct Plan {
    TensorType result;
    const QuantizedAdd& op;
  };
  Plan infer(Types inputs) const;
};

/// Gives uint8 codes whose 255 steps span x and 0, their scale, and their zero point.
struct QuantizeByRange {
  static constexpr Schema kSchema{"QuantizeByRange", "quantizeByRange", "x"};
  struct Plan {
    ResultTypes results;
  };

  Plan infer(Types inputs) const;
};

}  // namespace weft::ir
