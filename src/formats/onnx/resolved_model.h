// A model between the file and the graph: names are numbers, functions are inlined, and each node
// stands after those that it reads.
#pragma once

#include <new>

#include "formats/onnx/op_table.h"
#include "runtime/model/imported_model.h"

namespace weft::onnx {

/// A place in `ResolvedModel::values`, or `runtime::kNoValue`.
using ValueIndex = int32_t;
using ValueIndices = std::vector<ValueIndex>;

struct ResolvedNode;

struct ResolvedGraph {
  std::string_view attribute;  ///< The one that holds it, if it is a subgraph.
  std::vector<ResolvedNode> nodes;
  ValueIndices inputs;
  ValueIndices outputs;
  ValueIndices captures;  ///< What it reads of the graphs around it, constants included.
  std::vector<ValueInfoProto> declaredInputs;
  std::vector<ValueInfoProto> declaredOutputs;
};

struct ResolvedNode {
  runtime::Origin origin;
  const OpRow* row = nullptr;  ///< Null if the op is not supported.
  int64_t opset = 0;
  ValueIndices inputs = {};
  ValueIndices outputs = {};
  std::vector<AttributeProto> attributes = {};
  std::vector<ResolvedGraph> subgraphs = {};
};

struct ResolvedValue {
  std::string name;
  const ElementType* emulated = nullptr;
  Tensor constant = {};
  std::optional<Variable> variable = {};
};

struct ResolvedModel {
  /// Calls `step`. An error gains the subject, and what is unsupported is listed under it.
  template <class Subject, class Step>
  void attempt(const Subject& subject, const Step& step) {
    try {
      step();
    } catch (const Unsupported& cause) {
      unsupported.push_back(subject() + ": " + cause.what());
    } catch (const Error& error) {
      throw Error(subject(), error.what());
    }
  }

  ResolvedGraph graph;
  std::vector<ResolvedValue> values;
  std::map<std::string_view, ValueIndex> names;  ///< Those of the main graph.
  std::map<std::string, int64_t> opCounts;
  std::vector<std::string> unsupported;
};

/// As in "node 'x' (Relu)".
std::string subjectOf(const runtime::Origin& origin);

/// The result has views of the file's bytes.
ResolvedModel resolve(const ModelProto& file, TensorReader& reader, Allowance& allowance);

/// Puts each node after those that it reads, and otherwise keeps their order. A cycle is an error.
void sortNodes(std::vector<ResolvedNode>& nodes);

/// Makes a variable of each float constant that serves as a weight.
void findWeights(ResolvedModel& model);

/// Fills in the graph, and the names of its tensors.
void buildGraph(ResolvedModel& model, TensorReader& reader, runtime::ImportedModel& imported);

}  // namespace weft::onnx
