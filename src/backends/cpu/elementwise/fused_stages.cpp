#include "backends/cpu/elementwise/fused_stages.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft::cpu {
namespace {

Step stepFor(const Instruction& instruction, const Program& program,
             std::span<const BufferPtr> inputs, const StageTable& table) {
  const auto& code = program.code;
  const auto& [op, dtype, args] = instruction;
  const Step plain{&table.find(op, code[args[opInfo(op).operands.size() - 1]].dtype, dtype), args};
  if (dtype != DType::float32) return plain;

  // Testing a limit for NaN is two thirds of the work of `maximum`.
  const auto limitOf = [&](int value) {
    if (code[value].op != Op::input) return NAN;
    const HostBuffer& input = *inputs[code[value].args[0]]->host();
    return input.size() == 1 ? *input.data<float>() : NAN;
  };
  const auto isLimit = [&](int value) { return !std::isnan(limitOf(value)); };
  const auto [a, b, c] = args;
  const Instruction& first = code[a];
  const int x = first.args[0];
  const int y = first.args[1];
  if (op == Op::maximum && isLimit(b)) {
    if (first.op == Op::add) return {&table.fused.sumAtLeast, {x, y, b}};
    return {&table.fused.atLeast, {a, b, -1}};
  }
  if (op == Op::minimum && isLimit(b) && first.op == Op::maximum && isLimit(y)) {
    if (code[x].op == Op::add && std::bit_cast<Word>(limitOf(y)) == 0) {
      return {&table.fused.ramp, {code[x].args[0], code[x].args[1], b}};
    }
    return {&table.fused.clamp, {x, y, b}};
  }
  if (op == Op::add && first.op == Op::mul) return {&table.fused.productPlus, {x, y, b}};
  if (op == Op::where && first.op == Op::less && c == x && code[b].op == Op::mul &&
      code[b].args[0] == x) {
    return {&table.fused.scaledBelow, {x, y, code[b].args[1]}};
  }
  return plain;
}

}  // namespace

Steps stepsOf(const Program& program, std::span<const BufferPtr> inputs, const StageTable& table) {
  Steps steps(program.code.size(), {});
  for (auto value = static_cast<int>(steps.size()); value-- > 0;) {
    const int uses = steps[value].uses;
    const bool isNeeded = uses > 0 || std::ranges::count(program.outputs, value) > 0;
    if (!isNeeded || program.code[value].op == Op::input) continue;
    steps[value] = stepFor(program.code[value], program, inputs, table);
    steps[value].uses = uses;
    for (const int arg : steps[value].args) {
      if (arg >= 0) ++steps[arg].uses;
    }
  }
  return steps;
}

}  // namespace weft::cpu
