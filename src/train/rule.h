// What sets one optimizer apart from another.
#pragma once

#include <weft/train.h>

namespace weft::train {

/// What one step of one variable starts from.
struct Step {
  const Tensor& value;
  const Tensor& gradient;
  const Tensors& slots;
  const Tensor& rate;        ///< The first of the rule's factors.
  const Tensor& correction;  ///< The second.
};

/// What is the same for every element of a step. It is worked out in double, so that it costs no op
/// and adds no rounding.
using Factors = std::array<double, 2>;

struct Rule {
  std::string_view name;

  /// tfjs's names for the tensors that it keeps for each variable.
  std::vector<std::string_view> slots;

  /// The new value and then the new slots, all deferred.
  std::function<Tensors(const Step& step)> update;

  double initialSlot = 0;

  /// From the learning rate and the steps so far, this one included.
  std::function<Factors(double rate, double count)> factors = [](double rate, double /*count*/) {
    return Factors{rate, 1};
  };
};

}  // namespace weft::train
