#include "ir/linalg/epilogue.h"

#include "base/dtype.h"
#include "ir/arguments.h"

namespace weft::ir {

EpiloguePlan EpilogueParameters::plan(std::string_view op, Types inputs,
                                      const Shape& result) const {
  const auto has = [&](EpilogueInput place) {
    return place < inputs.size() && !isAbsent(inputs[place].shape);
  };
  const auto hasPerChannel = [&](std::string_view name, EpilogueInput place) {
    if (!has(place)) return false;
    expectDType(op, name, inputs[place].dtype, DType::float32);
    expectShape(op, name, inputs[place].shape, {result[-1]});
    return true;
  };
  EpiloguePlan epilogue{{hasPerChannel("scales", kScales), hasPerChannel("bias", kBias),
                         has(kResidual), hasPerChannel("slopes", kSlopes), low || high}};
  if (low) epilogue.low = static_cast<float>(*low);
  if (high) epilogue.high = static_cast<float>(*high);
  if (epilogue.hasScales && !epilogue.hasBias) fail(op, "scales need a bias");
  if (epilogue.hasResidual && inputs[kResidual] != TensorType{DType::float32, result}) {
    throw EpilogueMisfit(op);
  }
  if (!program) return epilogue;

  SmallVector<TensorType, 4> operands{{DType::float32, result}};
  for (const TensorType& x : inputs.subspan(kProgramInputs)) operands.push_back(x);
  try {
    MapPlan map = program->infer(operands);
    epilogue.program = std::move(map.program);
    if (program->shape || map.result.shape == result) return epilogue;
  } catch (const Error&) {
    // Taken apart, the op whose operands don't broadcast says so under its own name.
    throw EpilogueMisfit(op);
  }
  throw EpilogueMisfit(op);
}

bool fitsEpilogue(const Program& program) {
  return !program.user && program.code[program.outputs[0]].dtype == DType::float32 &&
         std::ranges::none_of(program.code, isWide, &Instruction::dtype);
}

Program withInputFirst(Program program, int input) {
  std::swap(program.inputs[0], program.inputs[input]);
  for (Instruction& step : program.code) {
    int& index = step.args[0];
    if (step.op == Op::input && (index == 0 || index == input)) index = input - index;
  }
  return program;
}

}  // namespace weft::ir
