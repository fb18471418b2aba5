// A computation as data. `compile` traces one, and every importer gives one.
#pragma once

#include <weft/variable.h>

#include "ir/op.h"

namespace weft::runtime {

class Function;

using ValueId = int32_t;
using ValueIds = SmallVector<ValueId, 4>;

/// An optional input or output that is left out. Its tensor is `Tensor()`.
inline constexpr ValueId kNoValue = -1;

/// When a value becomes known.
enum class Known : uint8_t {
  constant,  ///< It is given, or follows from other constants.
  bound,     ///< Its elements follow from the shapes of a call's inputs.
  fixed,     ///< It is computed on each call, and always has the same shape.
  varying,   ///< It is computed on each call, and only its dtype and rank stay the same.
};

/// What a tracer may assume of a `Call`.
enum class Tracing : uint8_t {
  /// Its results follow from its inputs. It is traced again for each new shape, and runs eagerly if
  /// it reads values that only a run can give.
  perShape,
  /// It also uses no length of an input that isn't constant, beyond checking it: only dtypes and
  /// ranks. One trace then serves every shape, and passes see inside it. `perShape` below lets a
  /// part of it use lengths.
  anyLengths,
  /// It reads a state or draws random numbers, or its trace has no bound. It runs on every call.
  /// Inside `foresee` it has no effect, and claims to know no element that a run might change.
  forTypes,
  /// It changes a state, or its types can't be told. It runs on every call.
  never,
};

/// A function of tensors as an op. An importer makes one of each of a file's nodes.
struct Call {
  static constexpr ir::Schema kSchema{"Call", "call", "...*?"};
  /// It gives at least as many tensors as its node has outputs. Any thread may call it.
  std::function<Tensors(Tensors inputs)> run;
  Tracing tracing = Tracing::perShape;
  std::vector<std::shared_ptr<const Function>> subgraphs = {};  ///< Those that `run` calls.
  /// A text that two calls share only if they compute the same function. It may be empty.
  std::string identity = {};
};

/// The node of a file that an op stands for.
struct Origin {
  std::string name;
  std::string type;
};

struct Graph {
  struct Value {
    Known known = Known::varying;
    /// Only a traced graph has types. Lengths that vary are those of the call that was traced.
    ir::TensorType type = {};
    Tensor constant = {};                   ///< Unless a node computes it.
    std::optional<Variable> variable = {};  ///< A constant that may be assigned between calls.

    bool hasFixedShape() const { return known == Known::constant || known == Known::fixed; }
  };

  struct Node {
    ir::AnyOp op;
    ValueIds inputs;
    ValueIds outputs;
    std::shared_ptr<const Origin> origin;  ///< Null if it is from no file.

    /// Its parameters if it is of this definition, and otherwise null.
    template <class Def>
    const Def* is() const {
      return &op.type() == &ir::typeOf<Def> ? &op.as<Def>() : nullptr;
    }
  };

  ValueId add(Value value);
  ValueId addInput();
  /// An undefined tensor is allowed, and stands for an input that is left out.
  ValueId addConstant(const Tensor& value);
  ValueId addVariable(const Variable& variable);
  /// Returns its outputs. The inputs must all be in the graph already, so there are no cycles.
  ValueIds addCall(Origin origin, const Call& call, ValueIds operands, size_t outputCount);

  std::vector<Value> values;
  std::vector<Node> nodes;  ///< Each stands after those that it reads.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

/// For each node, whether these values need it, when those that `isGiven` marks are at hand.
std::vector<bool> nodesNeeded(const Graph& graph, std::span<const ValueId> wanted,
                              const std::vector<bool>& isGiven);

/// The part of a graph that computes some values from others, and from constants. Any other value
/// that it needs and no node computes is left undefined.
Graph subgraph(const Graph& graph, std::span<const ValueId> inputs,
               std::span<const ValueId> outputs);

/// For each value, the place of the node that computes it, or -1.
std::vector<int> producersOf(const Graph& graph);

/// For each value, the times that nodes read it and that it is an output.
std::vector<int> useCountsOf(const Graph& graph);

/// What a node does, as a profile shows it: "Convolution", or "Mul+Add+Relu".
std::string kernelNameOf(const Graph::Node& node);

/// Whether it draws numbers with no seed, and so gives others at each run.
bool isRandom(ir::OpRef op);

/// A text that is the same for two ops only if they compute the same function.
std::string identityOf(const Graph::Node& node);

}  // namespace weft::runtime
