#include "base/memory/weight.h"

namespace weft {

Weight::Weight(Elements elements)
    : Buffer(elements->dtype(), elements->size()), held_(std::move(elements)), latest_(held_) {}

Weight::~Weight() { delete memo_.load(std::memory_order_acquire); }

Weight::Elements Weight::restored() const {
  if (Elements elements = latest_.lock()) return elements;
  auto elements = std::make_shared<HostBuffer>(dtype(), size());
  source_(elements->bytes());
  latest_ = elements;
  return elements;
}

Weight::Elements Weight::elements() const {
  const std::lock_guard lock(mutex_);
  return restored();
}

Weight::Elements Weight::keep() const {
  const std::lock_guard lock(mutex_);
  held_ = restored();
  source_ = nullptr;
  return held_;
}

Weight::Elements Weight::ifInMemory() const {
  const std::lock_guard lock(mutex_);
  return latest_.lock();
}

void Weight::leaveTo(Source source) const {
  const std::lock_guard lock(mutex_);
  source_ = std::move(source);
  held_ = nullptr;
}

HostBuffer Weight::download() const {
  const auto both = std::make_shared<std::pair<Elements, std::shared_ptr<const Weight>>>(
      keep(), shared_from_this());
  return {dtype(), size(), both->first->bytes(), both, HostBuffer::kPadding};
}

}  // namespace weft
