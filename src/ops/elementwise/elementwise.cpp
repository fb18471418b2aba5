#include "ops/elementwise/elementwise.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>

#include <algorithm>

#include "base/broadcast.h"
#include "base/dtype.h"
#include "eager/apply.h"
#include "eager/bare_number.h"
#include "eager/recording/tape.h"
#include "ir/arguments.h"
#include "ir/elementwise/complex.h"
#include "ir/elementwise/signature.h"
#include "ops/elementwise/small_call.h"
#include "ops/elementwise/whole_numbers.h"

namespace weft {
namespace {

using Symbols = std::array<const Tensor*, static_cast<size_t>(Symbol::dy) + 1>;

Tensor runOnList(Op op, const Tensors& tensors) {
  std::array<const Tensor*, kMaxOperands> operands{};
  for (size_t i = 0; i < tensors.size(); ++i) operands.at(i) = &tensors[i];
  return elementwise(op, std::span(operands).first(tensors.size()));
}

Tensors copyOf(Operands operands) {
  Tensors tensors;
  tensors.reserve(operands.size());
  for (const Tensor* operand : operands) tensors.push_back(*operand);
  return tensors;
}

/// Runs a formula's terms as ops, so that they fuse and can be differentiated like any others.
Tensor evaluate(const Formula& formula, const Symbols& variables, DType constants) {
  Tensors values;
  values.reserve(formula.size());
  for (const Term& term : formula) {
    if (term.kind == Term::Kind::constant) {
      values.push_back(constant(term.constant, constants));
    } else if (term.kind == Term::Kind::variable) {
      values.push_back(*variables[static_cast<size_t>(term.variable)]);
    } else {
      std::array<const Tensor*, kMaxOperands> args{};
      for (size_t i = 0; i < term.args.size(); ++i) args[i] = &values[term.args[i]];
      values.push_back(elementwise(term.op, std::span(args).first(term.args.size())));
    }
  }
  return std::move(values.back());
}

Tensors gradientsOf(const OpInfo& info, const Backward& call) {
  Symbols variables{nullptr, nullptr, nullptr, call.outputs.data(), call.dys.data()};
  for (size_t i = 0; i < call.inputs.size(); ++i) variables[i] = &call.inputs[i];
  Tensors gradients(call.inputs.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!call.needed[i] || info.gradients[i].empty()) continue;
    gradients[i] = evaluate(info.gradients[i], variables, widened(call.outputs[0].dtype()));
  }
  return gradients;
}

/// For real operands that have the working dtype.
Tensor computeRow(const OpInfo& info, Signature types, const Shape& shape, Operands operands) {
  if (info.isPrimitive()) return applyPrimitive(info.op, types.result, shape, operands);
  Symbols variables{};
  std::ranges::copy(operands, variables.begin());
  const Tape::Pause pause;
  return evaluate(info.formula, variables, types.working);
}

Tensor compareStrings(Op op, const Shape& shape, Operands operands) {
  const Tensor order = apply(ir::StringCompare{},
                             {broadcastTo(*operands[0], shape), broadcastTo(*operands[1], shape)});
  return runOnList(op, {order, constant(0, DType::int32)});
}

bool isCondition(const OpInfo& info, size_t operand) {
  return info.rule == Rule::selecting && operand == 0;
}

/// Whether this is a bare whole number that counts as an int64, since it stands beside one.
bool countsAsInt64(const OpInfo& info, const Tensor& x, Operands operands) {
  if (x.dtype() != DType::float32 || info.op == Op::div || info.op == Op::divNoNan) return false;
  if (std::ranges::count(operands, DType::int64, &Tensor::dtype) == 0) return false;
  const auto number = bareNumberOf(x);
  return number && number->isInt64() && !Tape::watches(x);
}

[[gnu::noinline]] Tensor runInGeneral(Op op, Operands operands) {
  const OpInfo& info = opInfo(op);
  std::array<DType, kMaxOperands> dtypes{};
  for (size_t i = 0; i < operands.size(); ++i) {
    dtypes[i] = TensorAccess::node(info.name, *operands[i])->dtype();
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (isCondition(info, i) || !countsAsInt64(info, *operands[i], operands)) continue;
    Tensors exact = copyOf(operands);
    exact[i] = cast(exact[i], DType::int64);
    return runOnList(info.op, exact);
  }
  const Signature types = signatureOf(info, std::span(dtypes).first(operands.size()));
  Shape shape = operands[0]->shape();
  bool promoted = true;
  bool watched = false;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Shape& own = operands[i]->shape();
    if (i > 0 && !own.empty() && own != shape) shape = broadcastShapes(info.name, shape, own);
    promoted &= operands[i]->dtype() == types.working || isCondition(info, i);
    watched |= Tape::watches(*operands[i]);
  }

  if (!promoted) {
    if (mixesWholeNumbers(info, operands)) return onWholeNumbers(info, operands);
    Tensors casts = copyOf(operands);
    for (size_t i = 0; i < casts.size(); ++i) {
      if (!isCondition(info, i)) casts[i] = cast(casts[i], types.working);
    }
    const Tensor result = runOnList(info.op, casts);
    return types.result == DType::boolean ? cast(result, DType::boolean) : result;
  }
  if (types.working == DType::complex64) return complexElementwise(info.op, operands);
  if (types.working == DType::string) return compareStrings(info.op, shape, operands);

  if (watched || rowOp(info.op).type().isOverridden) return apply(rowOp(info.op), copyOf(operands));
  return computeRow(info, types, shape, operands);
}

/// There is one copy for each count of operands, rather than one in each row's function.
template <class... Args>
[[gnu::flatten, gnu::noinline]] Tensor run(Op op, const Args&... operands) {
  const std::array<const Tensor*, sizeof...(Args)> all{&operands...};
  SmallCall<sizeof...(Args)> call;
  if (call.prepare(op, all)) [[likely]] {
    return call.run();
  }
  return runInGeneral(op, all);
}

void checkBounds(ExactNumber low, ExactNumber high) {
  if (low.isInt64() && high.isInt64() && low.toInt64() > high.toInt64()) {
    fail("clipByValue", "the minimum {} is above the maximum {}", low.toInt64(), high.toInt64());
  }
  if (low.nearest() > high.nearest()) {
    fail("clipByValue", "the minimum {} is above the maximum {}", low.nearest(), high.nearest());
  }
}

void requireSameShape(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape()) fail(op, "shapes {} and {} must be equal", a.shape(), b.shape());
}

/// A number that an op takes beside x, which x must meet without passing through float32.
Tensor parameter(ExactNumber value, const Tensor& x) {
  const bool isNumber = isInteger(x.dtype()) || isFloating(x.dtype());
  return constant(value, isNumber ? widened(x.dtype()) : DType::float32);
}

/// A row's definition. Only at `runKernel` has it parameters, which stand for its last operands.
struct RowType {
  explicit RowType(const OpInfo& info)
      : inputs(inputsOf(info)),
        type(ir::describeDefinition<Attrs>({info.kernel, info.name, inputs})) {}

  static std::string inputsOf(const OpInfo& info) {
    if (info.op == Op::where) return "condition* t* e*";
    if (info.op == Op::prelu) return "x* alpha*";
    std::string names;
    for (const std::string_view name : info.operands) {
      if (!names.empty()) names += ' ';
      names += name.starts_with('.') ? std::string(name.substr(1)) + "*?" : std::string(name) + '*';
    }
    return names;
  }

  std::string inputs;
  ir::OpType type;
};

ir::OpType& typeOfRow(Op op) {
  static const auto types = [] {
    std::array<RowType*, kOpCount> all{};
    for (const OpInfo& info : opTable()) all[static_cast<size_t>(info.op)] = new RowType(info);
    return all;
  }();
  return types[static_cast<size_t>(op)]->type;
}

Signature signatureFor(const OpInfo& info, TensorSpan operands) {
  std::array<DType, kMaxOperands> dtypes{};
  std::ranges::transform(operands, dtypes.begin(), &Tensor::dtype);
  return signatureOf(info, std::span(dtypes).first(operands.size()));
}

/// Whether they are all there, and real, and have the dtype that the row computes in.
bool arePromoted(const OpInfo& info, TensorSpan operands) {
  if (!std::ranges::all_of(operands, &Tensor::defined)) return false;
  const DType working = signatureFor(info, operands).working;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].dtype() != working && !isCondition(info, i)) return false;
  }
  return isReal(working);
}

Tensor promoteAndRun(const OpInfo& info, const Attrs& attrs, Tensors operands) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].defined()) continue;
    const double value = attrs.number(info.operands[i].substr(1));
    operands[i] = info.rule == Rule::likeFirst ? parameter(value, operands[0]) : value;
  }
  if (info.op == Op::clipByValue) {
    checkBounds(attrs.number("clipValueMin", -HUGE_VAL), attrs.number("clipValueMax", HUGE_VAL));
  }
  return runOnList(info.op, operands);
}

Tensor runPromoted(const OpInfo& info, TensorSpan inputs) {
  std::array<const Tensor*, kMaxOperands> operands{};
  Shape shape = inputs[0].shape();
  for (size_t i = 0; i < inputs.size(); ++i) {
    operands[i] = &inputs[i];
    if (i > 0) shape = broadcastShapes(info.name, shape, inputs[i].shape());
  }
  return computeRow(info, signatureFor(info, inputs), shape,
                    std::span(operands).first(inputs.size()));
}

}  // namespace

ir::OpRef rowOp(Op op) {
  static const auto* const none = new Attrs;
  return {typeOfRow(op), none};
}

Tensor elementwise(Op op, Operands operands) {
  switch (operands.size()) {
    case 1: return run(op, *operands[0]);
    case 2: return run(op, *operands[0], *operands[1]);
    default: return run(op, *operands[0], *operands[1], *operands[2]);
  }
}

Tensor constant(ExactNumber value, DType dtype) {
  auto [node, buffer] = Node::withBuffer(dtype, 1);
  void* element = buffer->bytes();
  withElementType(dtype,
                  [&]<class T>(const T&) { *static_cast<T*>(element) = toElement<T>(value); });
  return TensorAccess::make({}, std::move(node));
}

#define WEFT_UNARY(name, ...) \
  Tensor name(const Tensor& x) { return run(Op::name, x); }
#define WEFT_BINARY(name, ...) \
  Tensor name(const Tensor& a, const Tensor& b) { return run(Op::name, a, b); }
#define WEFT_OTHER(...)
#include <weft/elementwise.def>

#define WEFT_STRICT(name)                                 \
  Tensor name##Strict(const Tensor& a, const Tensor& b) { \
    requireSameShape(#name "Strict", a, b);               \
    return name(a, b);                                    \
  }
#include <weft/strict.def>

Tensor leakyRelu(const Tensor& x, double alpha) { return run(Op::leakyRelu, x, Tensor(alpha)); }

Tensor step(const Tensor& x, ExactNumber alpha) { return run(Op::step, x, parameter(alpha, x)); }

Tensor clipByValue(const Tensor& x, ExactNumber low, ExactNumber high) {
  checkBounds(low, high);
  return run(Op::clipByValue, x, parameter(low, x), parameter(high, x));
}

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  return run(Op::where, condition, a, b);
}

void registerElementwiseOps() {
  for (const OpInfo& info : opTable()) {
    Rules& rules = rulesToSet(typeOfRow(info.op));
    rules.isRewritten = [&info](TensorSpan inputs) { return !arePromoted(info, inputs); };
    rules.rewrite = [&info](ir::OpRef op, TensorSpan inputs) {
      return Results{promoteAndRun(info, op.as<Attrs>(), inputs.toList())};
    };
    rules.composed = [&info](ir::OpRef /*op*/, TensorSpan inputs) {
      return Results{runPromoted(info, inputs)};
    };
    rules.gradient = [&info](ir::OpRef /*op*/, const Backward& call) {
      return gradientsOf(info, call);
    };
  }
}

}  // namespace weft
