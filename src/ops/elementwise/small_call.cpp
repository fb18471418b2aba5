#include "ops/elementwise/small_call.h"

#include "ir/elementwise/signature.h"
#include "ops/elementwise/elementwise.h"

namespace weft {

static_assert(fitsInWord(DType{0}) && fitsInWord(DType{1}) && fitsInWord(DType{2}));

SmallRow::SmallRow(Op op, DType dtype) : program_(opInfo(op).operands.size()) {
  std::vector<Value> operands;
  for (size_t i = 0; i < opInfo(op).operands.size(); ++i) {
    operands.push_back({static_cast<uint8_t>(i), plainDType(op, i, dtype)});
  }
  const std::optional<Value> result = expand(op, operands);
  if (!result || !program_.fits()) return;
  backend_ = &cpuBackend();
  result_ = result->dtype;
}

const SmallRow& SmallRow::prepare(Entry& entry, Op op, DType dtype) {
  std::unique_ptr<const SmallRow> row(new SmallRow(op, dtype));
  const SmallRow* earlier = nullptr;
  return entry.compare_exchange_strong(earlier, row.get()) ? *row.release() : *earlier;
}

void SmallRow::forgetAll() {
  for (auto& entries : table_) {
    for (Entry& entry : entries) delete entry.exchange(nullptr);
  }
}

std::optional<SmallRow::Value> SmallRow::expand(Op op, std::span<const Value> operands) {
  const OpInfo& info = opInfo(op);
  std::vector<DType> dtypes;
  for (const Value& operand : operands) dtypes.push_back(operand.dtype);
  const Signature types = signatureOf(info, dtypes);
  for (size_t i = 0; i < dtypes.size(); ++i) {
    if (dtypes[i] != plainDType(op, i, types.working)) return std::nullopt;
  }
  parts_.push_back(&rowOp(op).type());
  if (info.isPrimitive()) return program_.addStep(op, operands, types.result);

  std::vector<Value> values;
  for (const Term& term : info.formula) {
    if (term.kind == Term::Kind::constant) {
      values.push_back(program_.addConstant(term.constant, types.working));
    } else if (term.kind == Term::Kind::variable) {
      values.push_back(operands[static_cast<size_t>(term.variable)]);
    } else {
      std::vector<Value> args;
      args.reserve(term.args.size());
      for (const int arg : term.args) args.push_back(values[arg]);
      const std::optional<Value> value = expand(term.op, args);
      if (!value) return std::nullopt;
      values.push_back(*value);
    }
  }
  return values.back();
}

}  // namespace weft
