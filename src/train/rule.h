// What sets one optimizer apart from another.
#pragma once

#include <weft/train.h>

namespace weft::train {

/// What one step of one variable starts from.
struct Step {
  const Tensor& value;
  const Tensor& gradient;
  const Tensors& slots;
  double rate;
  double count;  ///< The steps so far, this one included.
};

struct Rule {
  std::string_view name;

  /// tfjs's names for the tensors that it keeps for each variable.
  std::vector<std::string_view> slots;

  /// The new value and then the new slots, all deferred. What is the same for every element is
  /// worked out in double, so that it costs no op and adds no rounding.
  std::function<Tensors(const Step& step)> update;

  double initialSlot = 0;
};

}  // namespace weft::train
