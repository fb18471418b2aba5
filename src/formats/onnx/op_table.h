// The table of ops: a row for each, in the files of ops/ and nn/.
#pragma once

#include "formats/onnx/op_node.h"

namespace weft::onnx {

/// What a node computes. It is made from a function that gives one tensor or several, and is
/// given one for each input of its row, of which those that are left out are undefined.
struct Run {
  template <std::invocable<Tensors&> F>
  Run(F f)
      : function([f = std::move(f)](Tensors inputs) {
          if constexpr (std::same_as<decltype(f(inputs)), Tensors>) {
            return f(inputs);
          } else {
            return Tensors(1, f(inputs));
          }
        }) {}

  std::function<Tensors(Tensors)> function;
};

/// The letters that say what an op does with an input, which tells weights from other constants.
enum class Role : char {
  data = 'x',
  weight = 'w',
  operand = 'a',    ///< Of arithmetic. A constant is a weight unless it is one number.
  moved = 'm',      ///< Its elements are the result's, so it has the result's role and type.
  setting = 's',    ///< No gradient is meant to reach it.
  statistic = 'r',  ///< Training must not change it, even if it is a weight elsewhere.
};

struct OpRow {
  std::string_view name;  ///< With its domain in front, unless that is the default one.
  /// A `Role` for each input, in upper case if it is optional. A '*' at the end stands for any
  /// number of the one before it, even none.
  std::string_view inputs;
  runtime::Tracing tracing;
  /// Reads the attributes. Any that it doesn't ask for is refused.
  Run (*build)(OpNode& node);
  size_t mostOutputs = 1;

  bool isVariadic() const { return inputs.ends_with('*'); }
  size_t fixedInputs() const { return inputs.size() - (isVariadic() ? 2 : 0); }
  bool isOptional(size_t input) const { return letterOf(input) < 'a'; }
  Role roleOf(size_t input) const { return static_cast<Role>(letterOf(input) | ('a' - 'A')); }

 private:
  char letterOf(size_t input) const { return inputs[std::min(input, fixedInputs())]; }
};

using OpRows = std::vector<OpRow>;

inline constexpr auto kAnyLengths = runtime::Tracing::anyLengths;
inline constexpr auto kPerShape = runtime::Tracing::perShape;
inline constexpr auto kForTypes = runtime::Tracing::forTypes;
inline constexpr auto kNeverTraced = runtime::Tracing::never;
inline constexpr size_t kAnyNumber = SIZE_MAX;

/// It throws `Unsupported` if there is no such op, or its meaning in this opset isn't known.
const OpRow& findOp(std::string_view name, std::string_view domain, int64_t opset);

OpRows attentionOps();
OpRows castOps();
OpRows controlFlowOps();
OpRows convOps();
OpRows createOps();
OpRows elementwiseOps();
OpRows featureOps();
OpRows fusedAttentionOps();
OpRows fusedQuantizeOps();
OpRows indexingOps();
OpRows linalgOps();
OpRows normalizeOps();
OpRows poolOps();
OpRows quantizeOps();
OpRows recurrentOps();
OpRows reduceOps();
OpRows resizeOps();
OpRows samplingOps();
OpRows searchOps();
OpRows sequenceOps();
OpRows shapeOps();
OpRows signalOps();

}  // namespace weft::onnx
