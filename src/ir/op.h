// What an op's definition is, and ops whose definition is known only at run time.
//
// A definition is a struct of parameters, with:
//
//   static constexpr Schema kSchema   Its names and its inputs.
//   WEFT_FIELDS(...)                  The list of its parameters, if it has any.
//   Plan infer(Types inputs) const    If it has kernels. It checks the arguments, and works out
//                                     what every backend needs, without seeing a value.
//
// A plan is a `TensorType`, or has one as its `result`, or has a list of them as its `results`.
// An op with no `infer` is composed of others, and has their checks and their results.
#pragma once

#include <atomic>

#include "ir/fields.h"

namespace weft::ir {

/// The length of a result's axis that depends on the inputs' values.
inline constexpr int64_t kUnknownLength = -1;

/// A tensor without its values.
struct TensorType {
  DType dtype = DType::float32;
  Shape shape;

  bool operator==(const TensorType&) const = default;
};

/// An op's inputs. An optional one that is left out is float32, of shape [0].
using Types = std::span<const TensorType>;
using ResultTypes = SmallVector<TensorType, 2>;

struct Schema {
  /// `inputNames` are tfjs's, with spaces between. `bias?` may be left out. `...tensors` is a list
  /// of any length. `x*` keeps a narrow dtype, where any other input is widened first.
  constexpr Schema(std::string_view kernelName, std::string_view functionName,
                   std::string_view inputNames)
      : name(kernelName), function(functionName), inputs(inputNames) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (i == 0 || inputs[i - 1] == ' ') ++count;
      if (inputs[i] == '?') optional_ |= 1U << (count - 1);
      if (inputs[i] == '*') stored_ |= 1U << (count - 1);
      if (inputs[i] == '.') list_ = count - 1;
    }
  }

  /// Throws unless the op takes so many inputs.
  void checkCount(size_t given) const {
    if (list_ == kNoList ? given != count : given + 1 < count) refuseCount(given);
  }

  // About one of `given` inputs.
  bool isOptional(size_t input, size_t given) const { return has(optional_, input, given); }
  bool keepsNarrow(size_t input, size_t given) const { return has(stored_, input, given); }

  std::string_view name;      ///< Of the kernel, as `runKernel` and `profile` know it.
  std::string_view function;  ///< What an error is about.
  std::string_view inputs;
  size_t count = 0;

 private:
  static constexpr size_t kNoList = SIZE_MAX;

  bool has(uint32_t marks, size_t input, size_t given) const {
    const size_t place = input <= list_ ? input : std::max(input + count, given + list_) - given;
    return (marks >> place & 1) != 0;
  }
  [[noreturn]] void refuseCount(size_t given) const;

  uint32_t optional_ = 0;
  uint32_t stored_ = 0;
  size_t list_ = kNoList;
};

template <class T>
concept Definition = requires { T::kSchema; };

template <class Def>
using PlanOf = decltype(std::declval<const Def&>().infer(Types()));

template <class Plan>
ResultTypes resultsOf(const Plan& plan) {
  if constexpr (std::same_as<Plan, TensorType>) {
    return {plan};
  } else if constexpr (requires { plan.results; }) {
    return plan.results;
  } else {
    return {plan.result};
  }
}

/// A definition with its C++ type erased. There is one for each name, and it is never freed.
struct OpType {
  using Parameters = std::shared_ptr<const void>;

  Schema schema;
  Parameters (*copy)(const void* op);
  Parameters (*read)(const Attrs& attrs);
  Attrs (*write)(const void* op);
  ResultTypes (*infer)(const void* op, Types inputs) = nullptr;

  int id = -1;  ///< Its place among the built-in ops, for tables to be indexed by.
  /// Whether a program has registered a kernel of its own under this name.
  std::atomic<bool> isOverridden = false;
};

template <class Def>
constexpr OpType describeDefinition(const Schema& schema) {
  constexpr bool kHasFields = requires { Def::kFieldNames; };
  constexpr auto kInfer = []() -> decltype(OpType::infer) {
    if constexpr (requires { typename PlanOf<Def>; }) {
      return [](const void* op, Types inputs) {
        return resultsOf(static_cast<const Def*>(op)->infer(inputs));
      };
    }
    return nullptr;
  }();
  return {schema,
          [](const void* op) -> OpType::Parameters {
            return std::make_shared<Def>(*static_cast<const Def*>(op));
          },
          []([[maybe_unused]] const Attrs& attrs) -> OpType::Parameters {
            auto op = std::make_shared<Def>();
            if constexpr (kHasFields) readFields(Def::kFieldNames, op->fields(), attrs);
            if constexpr (std::same_as<Def, Attrs>) *op = attrs;
            return op;
          },
          []([[maybe_unused]] const void* given) {
            Def op = *static_cast<const Def*>(given);
            if constexpr (kHasFields) return writeFields(Def::kFieldNames, op.fields());
            if constexpr (std::same_as<Def, Attrs>) return op;
            return Attrs();
          },
          kInfer};
}

template <Definition Def>
inline constinit OpType typeOf = describeDefinition<Def>(Def::kSchema);

/// An op of any definition. It refers to the parameters, and must not outlive them.
class OpRef {
 public:
  template <Definition Def>
  OpRef(const Def& op) : OpRef(typeOf<Def>, &op) {}
  OpRef(const OpType& type, const void* parameters) : type_(&type), parameters_(parameters) {}

  const OpType& type() const { return *type_; }
  const Schema& schema() const { return type_->schema; }
  const void* parameters() const { return parameters_; }
  Attrs attrs() const { return type_->write(parameters_); }

  /// It must be of this definition.
  template <class Def>
  const Def& as() const {
    return *static_cast<const Def*>(parameters_);
  }

 private:
  const OpType* type_;
  const void* parameters_;
};

/// The same with its own copy of the parameters.
class AnyOp : public OpRef {
 public:
  explicit AnyOp(OpRef op) : AnyOp(op.type(), op.type().copy(op.parameters())) {}
  AnyOp(const OpType& type, const Attrs& attrs) : AnyOp(type, type.read(attrs)) {}

 private:
  AnyOp(const OpType& type, OpType::Parameters owned)
      : OpRef(type, owned.get()), owned_(std::move(owned)) {}

  OpType::Parameters owned_;
};

/// Makes a built-in op known by its name, if it isn't yet. Only `registerBuiltins` may lead here.
OpType& addOpType(OpType& type);

/// Null if no op has this name.
OpType* findOpType(std::string_view name);

/// The op of this name. If there is none, one is made that takes any inputs, and whose parameters
/// are `Attrs`, as a program's own kernel does.
OpType& opTypeNamed(std::string_view name);

std::vector<std::string> opNames();

}  // namespace weft::ir
