// Scaled dot-product attention, and the rotary embedding of its queries and keys.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// The elements between neighbours along each axis but the last. It is 0 along one that broadcasts.
struct HeadStrides {
  int64_t batch = 0;
  int64_t head = 0;
  int64_t row = 0;
};

struct AttentionPlan {
  enum class Mask : uint8_t { none, boolean, additive };

  int64_t group() const { return heads / keyHeads; }

  ResultTypes results;
  int64_t batch;
  int64_t heads;
  int64_t keyHeads;
  int64_t queries;
  int64_t keys;
  int64_t size;  ///< Of a query or a key.
  int64_t valueSize;
  double scale;
  bool isCausal;
  bool zeroesNaN;
  HeadStrides query;
  HeadStrides key;
  HeadStrides value;
  HeadStrides result;
  Mask maskKind = Mask::none;
  HeadStrides mask = {};
  int64_t maskStep = 0;  ///< From one key to the next.
};

/// Its tensors are [batch, heads, length, size], all with or all without the batch, and have one
/// float dtype. A batch or a head that is alone broadcasts.
struct Attention {
  static constexpr Schema kSchema{"Attention", "attention", "query key value mask?"};
  std::optional<double> scale;
  bool causal = false;
  // Whether each has its length before its heads.
  bool swapsQuery = false;
  bool swapsKey = false;
  bool swapsValue = false;
  bool swapsResult = false;
  /// Whether weights that are NaN, as those of a query that sees no key, count as 0.
  bool zeroesNaN = false;
  WEFT_FIELDS(scale, causal, swapsQuery, swapsKey, swapsValue, swapsResult, zeroesNaN)

  AttentionPlan infer(Types inputs) const;
};

/// The gradients for a query, a key and a value of which none broadcasts.
struct AttentionGrad : Attention {
  static constexpr Schema kSchema{"AttentionGrad", "attention", "query key value mask? y dy"};
  AttentionPlan infer(Types inputs) const;
};

struct RotaryPlan {
  TensorType result;
  int64_t pairs;
  bool isInterleaved;
  bool isPerElement;
  /// Along the result's axes.
  Shape xStrides;
  Shape angleStrides;
};

/// Turns pairs among the first elements of the last axis. The other axes broadcast.
struct Rotary {
  static constexpr Schema kSchema{"Rotary", "rotary", "x cosines sines"};
  bool interleaved = false;  ///< Whether a pair is two neighbours, or one from each half.
  bool perElement = false;   ///< Whether each element has its own angle, or each pair.
  WEFT_FIELDS(interleaved, perElement)

  RotaryPlan infer(Types inputs) const;
};

}  // namespace weft::ir
