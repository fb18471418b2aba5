#include "formats/tfjs/graph/control_flow.h"

#include <weft/create.h>

#include "base/fail.h"
#include "runtime/foresight.h"
#include "runtime/function.h"
#include "runtime/interpreter.h"

namespace weft::tfjs {
namespace {

using runtime::Tracing;
using runtime::ValueId;
using FunctionPtr = std::shared_ptr<const runtime::Function>;

bool holds(const Tensor& condition) {
  return condition.size() == 1 ? condition.item<bool>() : condition.size() > 0;
}

FunctionPtr functionGiving(const Scope& scope, const Values& results) {
  std::vector<ValueId> outputs;
  outputs.reserve(results.size());
  for (const Value& result : results) outputs.push_back(result.id);
  return std::make_shared<runtime::Function>(subgraph(scope.graph, scope.graph.inputs, outputs));
}

/// TensorFlow 2 passes weights round a loop unchanged. Here they become its own constants.
void dropUnchanged(Loop& loop) {
  Scope& scope = loop.scope;
  std::erase_if(loop.carried, [](const auto& each) { return each.input.id == each.next.id; });
  std::vector<bool> changes(scope.graph.values.size());
  for (const Loop::Carried& each : loop.carried) changes[each.input.id] = true;
  const std::vector<ValueId> inputs = std::exchange(scope.graph.inputs, {});
  const Values arguments = std::exchange(scope.arguments, {});
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!changes[inputs[i]] && scope.parent->isConstant(arguments[i])) {
      scope.graph.values[inputs[i]] = scope.parent->graph.values[arguments[i].id];
    } else {
      scope.graph.inputs.push_back(inputs[i]);
      scope.arguments.push_back(arguments[i]);
    }
  }
}

}  // namespace

Values addLoop(const NodeDef& node, Loop& loop, const Values& gates) {
  if (!loop.condition) fail("loop", "it has no condition");
  dropUnchanged(loop);
  const Scope& scope = loop.scope;
  std::vector<size_t> placeOf(scope.graph.values.size());
  for (size_t i = 0; i < scope.graph.inputs.size(); ++i) placeOf[scope.graph.inputs[i]] = i;
  std::vector<size_t> places;
  Values nexts;
  for (const auto& [input, next] : loop.carried) {
    places.push_back(placeOf[input.id]);
    nexts.push_back(next);
  }
  const FunctionPtr condition = functionGiving(scope, {*loop.condition});
  const FunctionPtr body = functionGiving(scope, nexts);
  const FunctionPtr results = functionGiving(scope, loop.results);

  const auto step = [=](Tensors values) {
    // The body must be all that holds a list, so that it can change it in place.
    Tensors given = values;
    for (const size_t place : places) values[place] = {};
    Tensors next = (*body)(std::move(given));
    for (size_t i = 0; i < places.size(); ++i) values[places[i]] = std::move(next[i]);
    return values;
  };
  const auto run = [=](Tensors values) {
    if (runtime::isForeseeing()) {
      values = runtime::afterAnySteps(std::move(values), step);
    } else {
      while (holds((*condition)(values)[0])) values = step(std::move(values));
    }
    return interpret(results->graph(), std::move(values));
  };
  return scope.parent->addCall(node, {run, Tracing::forTypes, {condition, body, results}},
                               scope.arguments, gates, loop.results.size());
}

Values addBranches(const NodeDef& node, const Value& selector, std::span<Branch* const> branches,
                   const Values& gates) {
  const size_t count = branches[0]->results.size();
  Values inputs{selector};
  std::vector<FunctionPtr> functions;
  std::vector<std::ptrdiff_t> starts{1};
  for (const Branch* branch : branches) {
    if (branch->results.size() != count) {
      fail("branches", "one gives {} outputs, and another {}", count, branch->results.size());
    }
    functions.push_back(functionGiving(branch->scope, branch->results));
    inputs.insert(inputs.end(), branch->scope.arguments.begin(), branch->scope.arguments.end());
    starts.push_back(std::ssize(inputs));
  }
  const auto run = [functions, starts, isCase = node.op.ends_with("Case")](Tensors x) {
    const auto inputsOf = [&](size_t i) {
      return Tensors(x.begin() + starts[i], x.begin() + starts[i + 1]);
    };
    if (runtime::isUnknown(x[0])) {
      std::vector<Tensors> all(functions.size());
      for (size_t i = 0; i < all.size(); ++i) all[i] = (*functions[i])(inputsOf(i));
      return runtime::anyBranchOf(all);
    }
    const auto asked = isCase ? static_cast<size_t>(x[0].item<int64_t>()) : holds(x[0]) ? 0 : 1;
    const size_t chosen = std::min(asked, functions.size() - 1);
    Tensors given = inputsOf(chosen);
    x.clear();
    return (*functions[chosen])(std::move(given));
  };
  return branches[0]->scope.parent->addCall(node, {run, Tracing::anyLengths, functions}, inputs,
                                            gates, count);
}

runtime::Call switchCall() {
  const auto run = [](Tensors x) {
    Tensors sides(2);
    sides[holds(x[1]) ? 1 : 0] = std::move(x[0]);
    return sides;
  };
  return {run, Tracing::anyLengths};
}

runtime::Call mergeCall() {
  const auto run = [](Tensors x) {
    const auto live = std::ranges::find_if(x, &Tensor::defined);
    if (live == x.end()) return Tensors(2);
    return Tensors{std::move(*live), scalar(live - x.begin(), DType::int32)};
  };
  return {run, Tracing::anyLengths};
}

}  // namespace weft::tfjs
