#include "runtime/executor/bound_value.h"

#include "eager/deferral/deferral.h"
#include "runtime/constants.h"
#include "runtime/model/weights.h"

namespace weft::runtime {
namespace {

Weight::Elements storedElementsOf(const Tensor& x) {
  const NodePtr& node = TensorAccess::node("op", x);
  compute(node);
  return node->host() != nullptr ? Weight::Elements(node, node->host()) : node->onHost();
}

std::string_view contentsOf(const Weight::Elements& buffer) {
  if (!buffer) return {};
  return {static_cast<const char*>(buffer->bytes()), buffer->byteSize()};
}

}  // namespace

BoundValuePtr BoundValues::of(const ir::TensorType& type, const Tensor& elements) {
  const Weight* weight = weightIn(elements);
  const Weight::Elements buffer =
      elements.defined() && weight == nullptr ? storedElementsOf(elements) : nullptr;
  const auto make = [&] {
    auto value = std::make_shared<BoundValue>();
    value->type = type;
    value->elements = elements;
    value->constant = weight != nullptr ? Constant(*weight) : buffer.get();
    value->buffer = buffer;
    return value;
  };
  if (elements.defined() && (elements.size() > kSmallConstant || type.dtype == DType::string)) {
    return make();
  }

  const std::string_view contents = contentsOf(buffer);
  size_t hash = mixedHash(std::hash<std::string_view>()(contents), static_cast<int>(type.dtype));
  for (const int64_t length : type.shape) hash = mixedHash(hash, length + 1);
  for (auto [known, end] = byHash_.equal_range(hash); known != end; ++known) {
    const BoundValue& value = *known->second;
    if (value.type == type && !value.buffer == !buffer && contentsOf(value.buffer) == contents) {
      return known->second;
    }
  }
  if (byHash_.size() >= sweepAt_) {
    std::erase_if(byHash_, [](const auto& entry) { return entry.second.use_count() == 1; });
    sweepAt_ = byHash_.size() + byHash_.size() / 4 + 64;
  }
  return byHash_.emplace(hash, make())->second;
}

}  // namespace weft::runtime
