#include "eager/bare_number.h"

#include "eager/node.h"
#include "eager/recording/effects.h"

namespace weft {

Tensor Tensor::fromNumber(ExactNumber number, bool isBool) {
  const DType dtype = isBool ? DType::boolean : DType::float32;
  static constexpr Shape kScalar;  // Copying one is quicker than clearing one.
  return {kScalar, dtype, Node::ofBareNumber(number, dtype)};
}

std::optional<ExactNumber> bareNumberOf(const Tensor& x) {
  if (const auto number = TensorAccess::node("tensor", x)->bareNumber()) return number;
  Effects* const effects = Effects::current();
  return effects != nullptr ? effects->numberBehind(x) : std::nullopt;
}

}  // namespace weft
