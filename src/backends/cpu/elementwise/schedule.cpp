#include "backends/cpu/elementwise/schedule.h"

#include <algorithm>

#include "backends/cpu/elementwise/fused_stages.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

using Place = Schedule::Place;

// A pass over more than this is beyond a process's usual share of the last cache, so its first
// results would be evicted before its last are written.
constexpr size_t kStreamBytes = size_t{20} << 20;

// A pass over less than this runs from the L2 cache, where prefetching only takes time.
constexpr size_t kPrefetchBytes = size_t{1} << 20;

/// The operand of a step that can come from the accumulator when that holds `value`, or -1.
int heldOperand(const Step& step, int value) {
  const auto index = std::ranges::find(step.args, value) - step.args.begin();
  const bool isHeld = value >= 0 && index < kMaxOperands && step.forms->chained[index];
  return isHeld ? static_cast<int>(index) : -1;
}

/// A caller's memory may not.
bool startsCacheLine(const HostBuffer* output) {
  return reinterpret_cast<uintptr_t>(output->bytes()) % 64 == 0;
}

}  // namespace

Schedule::Schedule(const Program& source, std::span<const BufferPtr> in,
                   std::span<HostBuffer* const> out)
    : program(source), inputs(in), outputs(out) {
  size_t bytes = 0;
  for (const BufferPtr& input : inputs) bytes += input->host()->byteSize();
  for (const HostBuffer* output : outputs) bytes += output->byteSize();
  streams =
      !outputs.empty() && bytes >= kStreamBytes && std::ranges::all_of(outputs, startsCacheLine);
  const auto isOverwritten = [&](const BufferPtr& input) {
    return !outputs.empty() && input->host()->bytes() == outputs[0]->bytes();
  };
  mayRepeat = !streams && !program.user && std::ranges::none_of(inputs, isOverwritten);
  for (const Instruction& instruction : program.code) {
    cost_ += opInfo(instruction.op).cost;
    hasWideValues |= isWide(instruction.dtype);
  }
  if (hasWideValues) return;
  link();
  // A lone op's loop is one that the CPU's own prefetcher follows.
  prefetches = bytes >= kPrefetchBytes && alone == nullptr;
}

void Schedule::link() {
  const auto& code = program.code;
  const Steps steps = stepsOf(program, inputs, table);
  SmallVector<Place, 32> places(code.size(), {});
  const auto newSpare = [&] { return Place{Place::Kind::spare, spares++}; };
  int held = -1;
  const auto hold = [&](int value) {
    if (held != value) chain.push_back({table.load, {places[value]}});
    held = value;
  };
  // Before the accumulator is overwritten, a value that is wanted again needs a place in memory.
  const auto setAside = [&](int usesNow) {
    if (held < 0 || places[held].kind != Place::Kind::none || steps[held].uses <= usesNow) return;
    places[held] = newSpare();
    chain.push_back({table.store.thenGoOn, {places[held]}});
  };

  const StoreCode* lastStore = nullptr;
  bool narrows = false;
  for (int value = 0; value < std::ssize(code); ++value) {
    const Op op = code[value].op;
    const DType dtype = code[value].dtype;
    if (op == Op::input) {
      places[value] = {Place::Kind::input, code[value].args[0]};
    } else if (steps[value].forms != nullptr) {
      const OpCode& forms = *steps[value].forms;
      const auto& args = steps[value].args;
      int operand = heldOperand(steps[value], held);
      setAside(operand >= 0 ? 1 : 0);
      if (operand < 0 && !forms.fresh) hold(args[operand = 0]);
      Link next{operand >= 0 ? forms.chained[operand] : forms.fresh, {}};
      for (int i = 0; i < kMaxOperands && args[i] >= 0; ++i) {
        if (i != operand) next.places[i] = places[args[i]];
      }
      if (op == Op::user) next.places[2] = newSpare();
      chain.push_back(next);
      held = value;
      alone = forms.alone;
    }

    for (int output = 0; output < std::ssize(program.outputs); ++output) {
      if (program.outputs[output] != value) continue;
      if (held != value) setAside(0);
      hold(value);
      narrows = elementSize(dtype) < sizeof(Word) && !outputs.empty();
      lastStore = narrows ? &table.storeOf(dtype) : streams ? &table.stream : &table.store;
      chain.push_back({lastStore->thenGoOn, {Place{Place::Kind::output, output}}});
    }
  }
  // The last instruction is an output, since nothing later can use it.
  if (lastStore != nullptr) chain.back().code = lastStore->thenStop;
  if (chain.size() != 2 || narrows) alone = nullptr;
}

bool Schedule::isOneArray() const {
  const HostBuffer& input = *inputs[0]->host();
  return program.code.size() == 1 && input.size() == program.size &&
         elementSize(input.dtype()) == sizeof(Word) && input.isPadded();
}

int64_t Schedule::grain() const {
  return roundUp(kElementsPerTask / std::max(cost_ / 4, 1), kBlock);
}

}  // namespace weft::cpu
