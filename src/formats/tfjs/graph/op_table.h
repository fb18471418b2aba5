// TensorFlow's ops as functions of tensors, a row for each. Where tfjs gives a result it is tfjs's,
// unless tfjs ignores an attribute or an input that would change it: then it is TensorFlow's.
#pragma once

#include <weft/window.h>

#include "formats/tfjs/graph/graph_def.h"
#include "runtime/graph.h"

namespace weft::tfjs {

using runtime::Tracing;

/// A node's inputs, without its control inputs.
using Inputs = const Tensors&;

/// What a node does, once its attributes have been read.
using OneResult = std::function<Tensor(Inputs)>;
using ManyResults = std::function<Tensors(Tensors)>;

/// How a row gives that.
class Translation {
 public:
  Translation(Tensor (*unary)(const Tensor&));
  Translation(Tensor (*binary)(const Tensor&, const Tensor&));
  /// These take any function, or a lambda without captures, of the node's inputs or of the node.
  template <std::convertible_to<Tensor (*)(Inputs)> F>
  Translation(F run) : run_(OneResult(+run)) {}
  template <std::convertible_to<Tensors (*)(Inputs)> F>
  Translation(F run) : run_(ManyResults(+run)) {}
  template <std::convertible_to<Tensors (*)(Tensors)> F>
  Translation(F run) : run_(ManyResults(+run)) {}
  template <std::convertible_to<OneResult (*)(const NodeDef&)> F>
  Translation(F read) : readOne_(read) {}
  template <std::convertible_to<ManyResults (*)(const NodeDef&)> F>
  Translation(F read) : readMany_(read) {}

  ManyResults of(const NodeDef& node) const;

 private:
  std::variant<OneResult, ManyResults> run_;
  OneResult (*readOne_)(const NodeDef&) = nullptr;
  ManyResults (*readMany_)(const NodeDef&) = nullptr;
};

/// How many inputs an op takes.
struct Arity {
  static constexpr size_t kAny = SIZE_MAX;

  Arity(int count) : Arity(count, count) {}
  Arity(size_t from, size_t to) : least(from), most(to) {}

  size_t least;
  size_t most;
};

struct OpRow {
  std::string_view names;  ///< With spaces between those that do the same.
  Arity inputs;
  Translation translation;
  Tracing tracing = Tracing::perShape;
  /// The names that functions know its outputs by. "y*num" is a list that is as long as the
  /// attribute `num` says, and "y*" one as long as the inputs.
  std::string_view outputs = "output";
  /// Whether a node that has it as a control input needs it to have run.
  bool hasEffect = false;
};

using OpRows = std::vector<OpRow>;

OpRows mathOps();
OpRows arrayOps();
OpRows networkOps();
OpRows dataOps();
OpRows listOps();
OpRows tableOps();

/// Every row under each of its names.
const std::map<std::string_view, const OpRow*>& opTable();

std::vector<std::string_view> wordsIn(std::string_view text);

// The values of inputs that hold an op's parameters.
inline std::vector<int64_t> integersIn(const Tensor& x) { return x.toVector<int64_t>(); }
inline int64_t integerIn(const Tensor& x) { return x.item<int64_t>(); }
inline int axisIn(const Tensor& x) { return x.item<int>(); }
inline double numberIn(const Tensor& x) { return x.item<double>(); }
Padding::Pairs pairsIn(std::span<const int64_t> numbers);

Tensor vectorOf(std::span<const int64_t> numbers, DType dtype);

/// The inputs from `first` on, without the last `fewer`.
inline Tensors inputsFrom(Inputs x, int first, int fewer = 0) {
  return {x.begin() + first, x.end() - fewer};
}

}  // namespace weft::tfjs
