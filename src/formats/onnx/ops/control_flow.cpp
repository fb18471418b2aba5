#include "formats/onnx/ops/operands.h"
#include "runtime/foresight.h"
#include "runtime/objects.h"
#include "runtime/tracer.h"

namespace weft::onnx {
namespace {

void expectArity(std::string_view name, const Subgraph& graph, size_t inputs, size_t outputs) {
  if (graph.inputCount() == inputs && graph.outputCount() >= outputs) return;
  fail(name, "it must have {} inputs and {} outputs, but has {} and {}", inputs, outputs,
       graph.inputCount(), graph.outputCount());
}

/// Moves out the tensors in [first, first + count), so that a loop's body alone holds them.
Tensors takeFrom(Tensors& list, size_t first, size_t count) {
  Tensors taken;
  for (Tensor& x : std::span(list).subspan(first, count)) taken.push_back(std::exchange(x, {}));
  return taken;
}

/// Gathers the last outputs of a body, from all of its runs.
class Stacks {
 public:
  Stacks(const Subgraph& body, size_t first)
      : empty_(body.declaredOutputs.begin() + static_cast<ptrdiff_t>(first),
               body.declaredOutputs.end()),
        items_(empty_.size()) {}

  void add(const Tensors& results) {
    const auto last = std::span(results).last(items_.size());
    for (size_t i = 0; i < items_.size(); ++i) items_[i].push_back(last[i]);
  }

  size_t count() const { return items_.size(); }
  Tensor stacked(size_t i) const { return items_[i].empty() ? empty_[i] : stack(items_[i]); }

 private:
  Tensors empty_;
  std::vector<Tensors> items_;
};

Run branch(OpNode& node) {
  const Subgraph& yes = node.subgraph("then_branch");
  const Subgraph& no = node.subgraph("else_branch");
  expectArity("then_branch", yes, 0, node.outputs.size());
  expectArity("else_branch", no, 0, node.outputs.size());
  return [yes, no](Tensors& in) {
    if (runtime::isUnknown(in[0])) return runtime::anyBranchOf({yes({}, in), no({}, in)});
    return (in[0].item<bool>() ? yes : no)({}, in);
  };
}

Tensors foreseeLoop(const Subgraph& body, size_t carried, Tensors& in) {
  if (body.outputCount() > 1 + carried) throw runtime::ValuesNeeded("it stacks each step's output");
  return runtime::afterAnySteps(takeFrom(in, 2, carried), [&](Tensors state) {
    const Tensor goesOn =
        runtime::unknown({DType::boolean, in[1].defined() ? in[1].shape() : Shape()});
    state.insert(state.begin(), {runtime::unknown({DType::int64, {}}), goesOn});
    Tensors results = body(std::move(state), in);
    return takeFrom(results, 1, carried);
  });
}

Run loop(OpNode& node) {
  const Subgraph& body = node.subgraph("body");
  const size_t carried = node.inputs.size() - 2;
  expectArity("body", body, 2 + carried, 1 + std::max(carried, node.outputs.size()));
  return [body, carried](Tensors& in) {
    if (runtime::isForeseeing()) return foreseeLoop(body, carried, in);
    const int64_t most = in[0].defined() ? integerIn("M", in[0]) : INT64_MAX;
    Tensor goesOn = in[1].defined() ? in[1] : Tensor(true);
    Tensors state = takeFrom(in, 2, carried);
    Stacks stacks(body, 1 + carried);
    // The specification has a body's condition ignored if the node has none, but its own reference
    // and other runtimes heed it.
    for (int64_t i = 0; i < most && goesOn.item<bool>(); ++i) {
      state.insert(state.begin(), {int64Scalar(i), goesOn});
      Tensors results = body(std::move(state), in);
      goesOn = results[0];
      state = takeFrom(results, 1, carried);
      stacks.add(results);
    }
    for (size_t i = 0; i < stacks.count(); ++i) state.push_back(stacks.stacked(i));
    return state;
  };
}

struct Scan {
  Scan(OpNode& node, size_t inputCount)
      : body(node.subgraph("body")), scanned(node.count("num_scan_inputs", 1)) {
    if (scanned > inputCount) fail("num_scan_inputs", "there are only {} inputs", inputCount);
    carried = inputCount - scanned;
    expectArity("body", body, inputCount, std::max(carried, node.outputs.size()));
    const auto list = [&](std::string_view name, size_t count) {
      Ints given = node.integers(name).value_or(Ints(count, 0));
      if (given.size() != count) fail(name, "it must have {} numbers", count);
      return given;
    };
    inputAxes = list("scan_input_axes", scanned);
    inputDirections = list(node.opset < 9 ? "directions" : "scan_input_directions", scanned);
    outputAxes = list("scan_output_axes", body.outputCount() - carried);
    outputDirections = list("scan_output_directions", body.outputCount() - carried);
  }

  /// `given` starts with the state and the inputs to scan.
  Tensors operator()(Tensors& given, const Tensors& nodeInputs) const {
    Tensors state = takeFrom(given, 0, carried);
    Tensors inputs = takeFrom(given, carried, scanned);
    for (size_t i = 0; i < scanned; ++i) {
      inputs[i] = moveAxis(inputs[i], axisOf(inputs[i], inputAxes[i]), 0);
      if (inputs[i].shape()[0] == inputs[0].shape()[0]) continue;
      fail("inputs", "they have {} and {} steps", inputs[0].shape()[0], inputs[i].shape()[0]);
    }
    Stacks stacks(body, carried);
    for (int64_t step = 0; step < inputs[0].shape()[0]; ++step) {
      for (size_t i = 0; i < scanned; ++i) {
        state.push_back(inputs[i][inputDirections[i] != 0 ? -1 - step : step]);
      }
      Tensors results = body(std::move(state), nodeInputs);
      state = takeFrom(results, 0, carried);
      stacks.add(results);
    }
    for (size_t i = 0; i < stacks.count(); ++i) {
      const Tensor all =
          outputDirections[i] != 0 ? reverse(stacks.stacked(i), 0) : stacks.stacked(i);
      state.push_back(moveAxis(all, 0, axisOf(all, outputAxes[i])));
    }
    return state;
  }

  Subgraph body;
  size_t scanned;
  size_t carried;
  Ints inputAxes;
  Ints inputDirections;
  Ints outputAxes;
  Ints outputDirections;
};

Run scanOp(OpNode& node) {
  const size_t count = node.inputs.size();
  if (node.opset >= 9) return [scan = Scan(node, count)](Tensors& in) { return scan(in, in); };
  // In opset 8 every tensor has a batch axis, and the first input holds the sequences' lengths.
  if (node.hasInput(0)) refuse("sequence_lens is not supported");
  return [scan = Scan(node, count - 1), count](Tensors& in) {
    Stacks stacks(scan.body, 0);
    expectRankAtLeast("inputs", in[1], 1);
    for (int64_t item = 0; item < in[1].shape()[0]; ++item) {
      Tensors given;
      for (size_t i = 1; i < count; ++i) given.push_back(in[i][item]);
      stacks.add(scan(given, in));
    }
    Tensors results;
    for (size_t i = 0; i < stacks.count(); ++i) results.push_back(stacks.stacked(i));
    return results;
  };
}

Run sequenceMap(OpNode& node) {
  const Subgraph& body = node.subgraph("body");
  expectArity("body", body, node.inputs.size(), node.outputs.size());
  return [body](Tensors& in) {
    const auto itemsOf = [](const Tensor& list) -> const Tensors& {
      return runtime::objectAs<runtime::TensorList>("inputs", list).items;
    };
    const size_t length = itemsOf(in[0]).size();
    std::vector<Tensors> lists(body.outputCount());
    for (size_t step = 0; step < length; ++step) {
      Tensors arguments;
      for (const Tensor& x : std::span(in).first(body.inputCount())) {
        const bool isList = runtime::objectIn(x) != nullptr;
        if (isList && itemsOf(x).size() != length) {
          fail("inputs", "the sequences have {} and {} tensors", length, itemsOf(x).size());
        }
        arguments.push_back(isList ? itemsOf(x)[step] : x);
      }
      const Tensors results = body(std::move(arguments), in);
      for (size_t i = 0; i < lists.size(); ++i) lists[i].push_back(results[i]);
    }
    Tensors results;
    for (Tensors& list : lists) results.push_back(runtime::listOf(std::move(list)));
    return results;
  };
}

}  // namespace

OpRows controlFlowOps() {
  return {
      {"If", "s", kAnyLengths, branch, kAnyNumber},
      {"Loop", "SSx*", kForTypes, loop, kAnyNumber},
      {"Scan", "Xx*", kNeverTraced, scanOp, kAnyNumber},
      {"SequenceMap", "xx*", kNeverTraced, sequenceMap, kAnyNumber},
  };
}

}  // namespace weft::onnx
