#include "runtime/foresight.h"

#include "eager/apply.h"
#include "runtime/objects.h"
#include "runtime/tracer.h"

namespace weft::runtime {
namespace {

/// In all loops together. Each takes about three, for each step of the loop around it.
constexpr int kMostForeseenSteps = 64;

struct Foresight {
  Foresight() { current = this; }
  Foresight(const Foresight&) = delete;
  Foresight& operator=(const Foresight&) = delete;
  ~Foresight() { current = nullptr; }

  static inline thread_local Foresight* current = nullptr;
  int steps = 0;
};

bool isSameTensor(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  return a.shape() == b.shape() && TensorAccess::node("loop", a) == TensorAccess::node("loop", b);
}

/// Makes `state` stand for `next` too. It returns whether that changed it.
bool widen(Tensor& state, const Tensor& next) {
  if (isSameTensor(state, next)) return false;
  const auto* before = dynamic_cast<const TensorList*>(objectIn(state));
  const auto* after = dynamic_cast<const TensorList*>(objectIn(next));
  if (before == nullptr || after == nullptr) {
    if (!state.defined() || !next.defined()) throw ValuesNeeded();
    return !isUnknown(std::exchange(state, anyOf({state, next})));
  }

  if (before->items.size() != after->items.size()) throw ValuesNeeded();
  bool isWidened = false;
  for (size_t i = 0; i < after->items.size(); ++i) {
    Tensor item = before->items[i];
    if (isSameTensor(item, after->items[i])) continue;
    // The later list will stand for both, so it must not claim to know what has changed.
    if (!isUnknown(after->items[i])) throw ValuesNeeded();
    isWidened |= !item.defined() || widen(item, after->items[i]);
  }
  state = next;
  return isWidened;
}

}  // namespace

std::optional<std::vector<ir::TensorType>> foresee(const Work& work, const Tensors& inputs,
                                                   bool (*isHidden)(const Tensor&)) try {
  ConstantFolder folder;
  const Tracer tracer(folder);
  const Foresight foresight;
  Tensors given = inputs;
  for (Tensor& x : given) {
    if (isHidden(x)) x = unknown(typeOf(x));
  }
  std::vector<ir::TensorType> types;
  for (const Tensor& result : work(std::move(given))) types.push_back(typeOf(result));
  return types;
} catch (const Error&) {
  return std::nullopt;
}

// Constants are folded with no tracer.
bool isForeseeing() { return Foresight::current != nullptr && Tracer::current() != nullptr; }

bool isUnknown(const Tensor& x) {
  return isForeseeing() && Tracer::current()->knownOf(x) != Known::constant;
}

Tensor unknown(const ir::TensorType& type) {
  return Tracer::current()->addInput(type, Known::fixed);
}

Tensor anyOf(const Tensors& choices) {
  const auto first = std::ranges::find_if(choices, &Tensor::defined);
  const auto differs = [&](const Tensor& x) {
    return x.defined() &&
           (objectIn(x) != nullptr || x.dtype() != first->dtype() || x.shape() != first->shape());
  };
  if (first == choices.end() || std::ranges::any_of(choices, differs)) throw ValuesNeeded();
  return unknown(typeOf(*first));
}

Tensors anyBranchOf(const std::vector<Tensors>& branches) {
  const size_t count = std::ranges::min_element(branches, {}, &Tensors::size)->size();
  Tensors results;
  for (size_t i = 0; i < count; ++i) {
    Tensors choices;
    for (const Tensors& branch : branches) choices.push_back(branch[i]);
    if (!std::ranges::all_of(choices, &Tensor::defined)) throw ValuesNeeded();
    results.push_back(anyOf(choices));
  }
  return results;
}

Tensors afterAnySteps(Tensors state, const Work& step) {
  for (bool isWidened = true; std::exchange(isWidened, false);) {
    if (++Foresight::current->steps > kMostForeseenSteps) throw ValuesNeeded();
    const Tensors next = step(state);
    for (size_t i = 0; i < state.size(); ++i) isWidened |= widen(state[i], next[i]);
  }
  return state;
}

}  // namespace weft::runtime
