#include "formats/tfjs/graph/scope.h"

#include "base/fail.h"
#include "runtime/model/imported_model.h"

namespace weft::tfjs {

Scope::Scope(Scope* around) : parent(around), depth_(around != nullptr ? around->depth_ + 1 : 0) {
  if (depth_ > runtime::kMostNesting) {
    fail("graph", "loops and branches nest past the limit of {} levels", runtime::kMostNesting);
  }
}

Value Scope::see(const Value& value) {
  if (value.scope == this) return value;
  if (parent == nullptr) fail("input", "it comes from inside a loop, and not through an Exit");
  const Value outer = parent->see(value);
  const auto [found, isNew] = seen_.emplace(outer.id, runtime::kNoValue);
  if (isNew) {
    found->second =
        parent->isConstant(outer) ? graph.add(parent->graph.values[outer.id]) : addInput(outer).id;
  }
  return {this, found->second};
}

Value Scope::addInput(const Value& argument) {
  arguments.push_back(parent->see(argument));
  return {this, graph.addInput()};
}

Values Scope::addCall(const NodeDef& node, runtime::Call call, const Values& inputs,
                      const Values& gates, size_t outputCount) {
  Value result{this};
  runtime::ValueIds operands;
  for (const Values* list : {&inputs, &gates}) {
    for (const Value& given : *list) {
      const Value value = see(given);
      operands.push_back(value.id);
      result.mayBeDead |= value.mayBeDead;
      result.hasEffect |= value.hasEffect;
    }
  }
  if (result.mayBeDead || !gates.empty()) {
    call.run = [run = std::move(call.run), count = inputs.size(), outputCount,
                first = node.op == "Merge" ? std::ssize(inputs) : 0](Tensors x) {
      if (!std::all_of(x.begin() + first, x.end(), std::mem_fn(&Tensor::defined))) {
        return Tensors(outputCount);
      }
      x.resize(count);
      return run(std::move(x));
    };
  }
  Values results;
  for (const runtime::ValueId id :
       graph.addCall({node.name, node.op}, call, std::move(operands), outputCount)) {
    result.id = id;
    results.push_back(result);
  }
  return results;
}

}  // namespace weft::tfjs
