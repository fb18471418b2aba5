#include "train/numbering.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"

namespace weft::train {
namespace {

/// -1 if the name is not a number.
int64_t numberIn(const std::string& name) {
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number >= 0 && std::to_string(number) == name ? number : -1;
}

}  // namespace

Numbering Numbering::with(std::string_view op, const VariableGrads& grads) const {
  Numbering result = *this;
  std::vector<uint64_t> ids;
  for (const VariableGrad& each : grads) {
    const uint64_t id = each.variable.id();
    if (!each.variable.name().empty()) {
      std::erase(result.unclaimed_, numberIn(each.variable.name()));
    } else if (!numbers_.contains(id) && std::ranges::find(ids, id) == ids.end()) {
      ids.push_back(id);
    }
  }
  const std::vector<int64_t>& restored = result.unclaimed_;
  if (ids.empty() || restored.empty()) {
    for (const uint64_t id : ids) result.numbers_[id] = result.next_++;
    return result;
  }
  if (ids.size() != restored.size()) {
    fail(op,
         "the state from setWeights is for {} variables without a name, but this step has {}, so "
         "there is no telling which is which: name the variables, or step them all at once",
         restored.size(), ids.size());
  }
  if (std::ranges::is_sorted(restored) && !std::ranges::is_sorted(ids)) {
    fail(op,
         "the state from setWeights is for variables without a name, so this step must list them "
         "in the order in which they were made");
  }
  std::ranges::sort(ids);
  for (size_t i = 0; i < ids.size(); ++i) result.numbers_[ids[i]] = restored[i];
  result.unclaimed_.clear();
  return result;
}

std::string Numbering::nameOf(const Variable& variable) const {
  return variable.name().empty() ? std::to_string(numbers_.at(variable.id())) : variable.name();
}

std::vector<int64_t> Numbering::byAge() const {
  std::vector<int64_t> numbers;
  numbers.reserve(numbers_.size());
  for (const auto& [id, number] : numbers_) numbers.push_back(number);
  return numbers;
}

void Numbering::sortByAge(std::vector<std::string>& names) const {
  std::vector<int64_t> numbers = byAge();
  std::erase_if(numbers, [&](int64_t number) {
    return std::ranges::find(names, std::to_string(number)) == names.end();
  });
  auto next = numbers.begin();
  for (std::string& name : names) {
    if (std::ranges::find(numbers, numberIn(name)) != numbers.end()) name = std::to_string(*next++);
  }
}

void Numbering::restore(const std::vector<std::string>& names) {
  std::vector<int64_t> restored;
  for (const std::string& name : names) {
    if (const int64_t number = numberIn(name); number >= 0) restored.push_back(number);
  }
  next_ = restored.empty() ? 0 : std::ranges::max(restored) + 1;
  unclaimed_.clear();
  // An optimizer that goes back to an earlier state of its own knows the variables already.
  if (restored == byAge()) return;
  numbers_.clear();
  unclaimed_ = std::move(restored);
}

}  // namespace weft::train
