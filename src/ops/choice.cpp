// tfjs's strings for the enumerations.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/fused.h>
#include <weft/pool.h>

#include <algorithm>

#include "base/fail.h"

namespace weft {
namespace {

/// Names in the order of an enumeration. Those after the first `values` go round it again.
template <size_t Count>
struct Spellings {
  std::string_view argument;
  std::array<std::string_view, Count> names;
  size_t values = Count;
};

constexpr Spellings<6> spellingsOf(DataFormat /*any*/) {
  return {"dataFormat", {"NHWC", "NCHW", "NWC", "NCW", "NDHWC", "NCDHW"}, 2};
}

constexpr Spellings<3> spellingsOf(RoundingMode /*any*/) {
  return {"dimRoundingMode", {"floor", "round", "ceil"}};
}

constexpr Spellings<2> spellingsOf(PoolingType /*any*/) { return {"poolingType", {"avg", "max"}}; }

constexpr Spellings<7> spellingsOf(fused::Activation /*any*/) {
  return {"activation", {"linear", "relu", "relu6", "elu", "prelu", "leakyrelu", "sigmoid"}};
}

}  // namespace

template <class Enum>
Enum Choice<Enum>::named(std::string_view name) {
  if constexpr (std::same_as<Enum, DType>) {
    return dtypeNamed(name);
  } else {
    static constexpr auto kAll = spellingsOf(Enum{});
    const auto found = std::ranges::find(kAll.names, name);
    if (found == kAll.names.end()) {
      fail(kAll.argument, "'{}' is not one of {}", name,
           fmt::to_string(fmt::join(kAll.names, ", ")));
    }
    return static_cast<Enum>(static_cast<size_t>(found - kAll.names.begin()) % kAll.values);
  }
}

template <class Enum>
std::string_view Choice<Enum>::name() const {
  if constexpr (std::same_as<Enum, DType>) {
    return nameOf(value_);
  } else {
    return spellingsOf(value_).names.at(static_cast<size_t>(value_));
  }
}

template class Choice<DType>;
template class Choice<DataFormat>;
template class Choice<RoundingMode>;
template class Choice<PoolingType>;
template class Choice<fused::Activation>;

}  // namespace weft
