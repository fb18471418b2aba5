// The wording of some of these errors is pinned by tfjs's tests.
#include "ops/linalg/einsum_equation.h"

#include <algorithm>
#include <map>

#include "base/broadcast.h"
#include "base/fail.h"

namespace weft::ops {
namespace {

constexpr std::string_view kEllipsis = "...";

/// The label of the last axis of an ellipsis. Those before it count up, and stay unprintable.
constexpr char kLastUnnamed = 1;
static_assert(kLastUnnamed + kMaxRank <= ' ');

bool isUnnamed(char label) { return label < ' '; }

/// A term with labels for `count` axes in the place of its ellipsis, if it has one.
std::string spelledOut(std::string term, int count) {
  const size_t at = term.find(kEllipsis);
  if (at == std::string::npos) return term;
  term.erase(at, kEllipsis.size());
  for (int i = 0; i < count; ++i) term.insert(at, 1, static_cast<char>(kLastUnnamed + i));
  return term;
}

void checkLabels(const std::string& term, std::string_view equation) {
  const auto isLabel = [](char c) { return c > ' ' && c <= '~' && !hasLabel(".,->", c); };
  if (std::ranges::all_of(spelledOut(term, 0), isLabel)) return;
  fail("einsum", "'{}' in the equation '{}' must be labels, with at most one '...'", term,
       equation);
}

std::vector<std::string> splitAtCommas(std::string_view text) {
  std::vector<std::string> terms(1);
  for (const char c : text) {
    if (c == ',') {
      terms.emplace_back();
    } else {
      terms.back() += c;
    }
  }
  return terms;
}

}  // namespace

EinsumEquation::EinsumEquation(std::string text, std::span<const Tensor> tensors) {
  std::erase_if(text, [](char c) { return hasLabel(" \t\r\n", c); });
  const size_t arrow = text.find("->");
  if (arrow == std::string::npos || arrow != text.rfind("->")) {
    fail("einsum", "Expecting exactly one '->' in the equation '{}'", text);
  }
  inputs = splitAtCommas(text.substr(0, arrow));
  result = text.substr(arrow + 2);
  if (inputs.size() != tensors.size()) {
    fail("einsum", "Expected {} input tensors, received {}", inputs.size(), tensors.size());
  }
  if (inputs.size() > 2) fail("einsum", "it doesn't take more than 2 input tensors");

  Shape unnamed;
  std::map<char, int64_t> lengths;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = tensors[i].shape();
    const std::string term = inputs[i];
    checkLabels(term, text);
    inputs[i] = spelledOut(term, shape.rank() - static_cast<int>(spelledOut(term, 0).size()));
    if (inputs[i].size() != shape.size()) {
      fail("einsum", "'{}' must have a label for each axis of shape {}", term, shape);
    }
    Shape own;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const char label = inputs[i][axis];
      if (isUnnamed(label)) {
        own.append(shape[axis]);
      } else if (lengths.try_emplace(label, shape[axis]).first->second != shape[axis]) {
        fail("einsum", "label {} needs dimension {} at axis {} of the input shaped {}", label,
             lengths[label], axis, shape);
      }
    }
    unnamed = broadcastShapes("einsum", unnamed, own);
  }

  checkLabels(result, text);
  if (unnamed.rank() > 0 && !hasLabel(result, '.')) {
    fail("einsum", "'...' stands for shape {}, so the result '{}' must have it", unnamed, result);
  }
  for (const char label : spelledOut(result, 0)) {
    if (lengths.contains(label)) continue;
    fail("einsum", "Output subscripts contain the label {} not present in the input subscripts.",
         label);
  }
  result = spelledOut(result, unnamed.rank());
  for (const std::string& labels : inputs) {
    Shape& shape = shapes.emplace_back();
    for (const char label : labels) {
      shape.append(isUnnamed(label) ? unnamed[kLastUnnamed - 1 - label] : lengths[label]);
    }
  }
}

}  // namespace weft::ops
