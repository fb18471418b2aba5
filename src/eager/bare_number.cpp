#include "eager/bare_number.h"

#include "base/dtype.h"
#include "eager/effects.h"
#include "eager/node.h"

namespace weft {
namespace {

/// The deleter of a bare number's node, so that no other node needs room for a number.
struct BareNumber {
  void operator()(Node* /*node*/) { owner.reset(); }

  NodePtr owner;
  ExactNumber value;
};

}  // namespace

Tensor Tensor::fromNumber(ExactNumber number, bool isBool) {
  auto [node, buffer] = Node::withBuffer(isBool ? DType::boolean : DType::float32, 1);
  if (isBool) {
    *buffer->data<bool>() = number.nearest() != 0;
  } else {
    *buffer->data<float>() = toElement<float>(number);
  }
  return TensorAccess::make({}, NodePtr(node.get(), BareNumber{node, number}));
}

std::optional<ExactNumber> bareNumberOf(const Tensor& x) {
  const auto* number = std::get_deleter<BareNumber>(TensorAccess::node("tensor", x));
  if (number != nullptr) return number->value;
  Effects* const effects = Effects::current();
  return effects != nullptr ? effects->numberBehind(x) : std::nullopt;
}

}  // namespace weft
