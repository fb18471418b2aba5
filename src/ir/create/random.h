// Ops that draw random numbers. One without a seed gives others at each run.
#pragma once

#include "ir/op.h"

namespace weft::ir {

/// As an attribute it is its two halves, since a double can't hold it.
enum class Bits64 : uint64_t {};
void readAttr(const Attrs& attrs, std::string_view name, Bits64& value);
void writeAttr(Attrs& attrs, std::string_view name, const Bits64& value);

enum class Distribution : uint8_t { uniform, normal, truncatedNormal, gamma };

constexpr Spellings<4> spellingsOf(Distribution /*any*/) {
  return {"distribution", {"uniform", "normal", "truncatedNormal", "gamma"}};
}

/// a and b are the bounds, the mean and deviation, or the shape and scale. Errors are about `op`.
struct RandomDraw {
  static constexpr Schema kSchema{"RandomDraw", "RandomDraw", ""};
  std::string op;
  Distribution distribution = Distribution::uniform;
  ExactNumber a = 0;
  ExactNumber b = 1;
  TensorType result;
  std::optional<Bits64> seed;
  WEFT_FIELDS(required(op), distribution, a, b, required(result.shape), result.dtype, seed)

  struct Plan {
    TensorType result;
    const RandomDraw& op;
    int64_t first = 0;  ///< The least of uniform integers.
    int64_t last = 0;   ///< The greatest.
  };
  Plan infer(Types inputs) const;
};

struct Multinomial {
  static constexpr Schema kSchema{"Multinomial", "multinomial", "logits"};
  int64_t numSamples = 0;
  std::optional<std::vector<double>> seed;  ///< tfjs's is any one number, and ours is two halves.
  bool normalized = false;
  WEFT_FIELDS(required(numSamples), seed, normalized)

  struct Plan {
    TensorType result;
    const Multinomial& op;
    int64_t rows;
    int64_t outcomes;
  };
  Plan infer(Types inputs) const;
};

}  // namespace weft::ir
