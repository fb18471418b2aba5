// tfjs's strings for the public enumerations.
#include <weft/fused.h>
#include <weft/pool.h>

#include "ir/nn/window.h"

namespace weft {

constexpr Spellings<2> spellingsOf(PoolingType /*any*/) { return {"poolingType", {"avg", "max"}}; }

namespace fused {
constexpr Spellings<7> spellingsOf(Activation /*any*/) {
  return {"activation", {"linear", "relu", "relu6", "elu", "prelu", "leakyrelu", "sigmoid"}};
}
}  // namespace fused

template <class Enum>
Enum Choice<Enum>::named(std::string_view name) {
  if constexpr (std::same_as<Enum, DType>) {
    return dtypeNamed(name);
  } else {
    return enumNamed<Enum>(name);
  }
}

template <class Enum>
std::string_view Choice<Enum>::name() const {
  if constexpr (std::same_as<Enum, DType>) {
    return nameOf(value_);
  } else {
    return spellingOf(value_);
  }
}

template class Choice<DType>;
template class Choice<DataFormat>;
template class Choice<RoundingMode>;
template class Choice<PoolingType>;
template class Choice<fused::Activation>;

}  // namespace weft
