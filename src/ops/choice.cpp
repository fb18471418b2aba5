// tfjs's strings for the public enumerations.
#include <weft/pool.h>

#include "ir/nn/fused.h"

namespace weft {

constexpr Spellings<2> spellingsOf(PoolingType /*any*/) { return {"poolingType", {"avg", "max"}}; }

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
