#include "cpu/interpreter.h"

#include <algorithm>
#include <cstdlib>

#include "base/threads.h"

namespace weft::cpu {
namespace {

constexpr int64_t kSlotWords = kBlock + kMaxLanes;

// Blocks that a uniform value is written out into, for code that can't take one.
constexpr int kSpareSlots = 2;

int64_t knob(const char* name, int64_t d) { const char* s = getenv(name); return s ? atoll(s) : d; }
const int64_t kStreamBytes = knob("STREAM", 12) << 20;
const int64_t kPrefetchBytes = knob("PF", 1) << 20;
const int64_t kMapBlock = knob("BLOCK", 1024);
const int64_t kAhead = knob("AHEAD", 1024);
const int64_t kPfOut = knob("PFOUT", 0);

int64_t scratchWords(const Schedule& schedule) {
  int64_t words = (schedule.slots + kSpareSlots) * kSlotWords;
  for (size_t i = 0; i < schedule.inputs.size(); ++i) {
    words += Reader::scratchWords(*schedule.inputs[i]->host(), schedule.program.inputs[i]);
  }
  return words;
}

}  // namespace

Schedule::Schedule(const Program& source, const Buffers& buffers, std::span<HostBuffer* const> outputs)
    : program(source), inputs(buffers) {
  const auto& code = program.code;
  const auto count = static_cast<int>(code.size());
  std::vector<int> lastUse(count, -1);
  for (int value = 0; value < count; ++value) {
    for (const int arg : code[value].args) {
      if (arg >= 0 && code[value].op != Op::input) lastUse[arg] = value;
    }
  }

  // For each slot, the last instruction that reads what it holds.
  std::vector<int> busyUntil;
  const auto takeSlot = [&](int value) {
    const auto free = std::ranges::find_if(busyUntil, [&](int until) { return until < value; });
    const auto slot = static_cast<int>(free - busyUntil.begin());
    if (free == busyUntil.end()) busyUntil.emplace_back();
    busyUntil[slot] = lastUse[value];
    return slot;
  };

  steps.reserve(code.size() + outputs.size());
  for (int value = 0; value < count; ++value) {
    const auto [op, dtype, args] = code[value];
    const bool isBool = dtype == DType::boolean;
    // A result that only an output wants is written straight there.
    const bool direct = op != Op::input && op != Op::user && !isBool && lastUse[value] < 0 &&
                        !outputs.empty() && std::ranges::count(program.outputs, value) == 1;
    if (op != Op::input) {
      const int last = *std::ranges::find_if(args.rbegin(), args.rend(), [](int a) { return a >= 0; });
      steps.push_back({table.find(op, code[last].dtype, dtype), args, value,
                       direct ? -1 : takeSlot(value), nullptr});
      cost += opInfo(op).cost;
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (program.outputs[i] != value) continue;
      if (!direct) {
        steps.push_back({isBool ? table.narrow : table.find(Op::cast, dtype, dtype), {value, -1, -1}, -1, -1, nullptr});
      }
      steps.back().output = static_cast<Word*>(outputs[i]->bytes());
    }
  }
  slots = static_cast<int>(busyUntil.size());

  size_t bytes = 0;
  for (const BufferPtr& input : inputs) bytes += input->host()->byteSize();
  for (const HostBuffer* output : outputs) bytes += output->byteSize();
  streams = !outputs.empty() && program.size >= kBlock && bytes >= size_t(kStreamBytes);
  prefetches = bytes >= size_t(kPrefetchBytes);
}

int64_t Schedule::grain() const {
  return std::max(kBlock, kElementsPerTask / std::max(cost / 2, 1) / kBlock * kBlock);
}

Interpreter::Interpreter(const Schedule& schedule)
    : schedule_(schedule),
      scratch_(scratchWords(schedule) * sizeof(Word)),
      values_(schedule.program.code.size()) {
  const Program& program = schedule.program;
  Word* free = block(schedule.slots + kSpareSlots);
  readers_.reserve(program.inputs.size());
  inputValues_.reserve(program.inputs.size());
  for (int value = 0; value < std::ssize(program.code); ++value) {
    if (program.code[value].op != Op::input) continue;
    const int index = program.code[value].args[0];
    const HostBuffer& input = *schedule.inputs[index]->host();
    const Reader& reader = readers_.emplace_back(input, program.inputs[index], free);
    free += Reader::scratchWords(input, program.inputs[index]);
    inputValues_.push_back(value);
    if (schedule.prefetches && reader.stream(0) != nullptr) streams_.push_back(reader.stream(0));
  }
  if (kPfOut && schedule.prefetches && !schedule.streams) {
    for (auto& step : schedule.steps) if (step.output && step.run != schedule.table.narrow) streams_.push_back(step.output);
  }
}

Interpreter::~Interpreter() {
  if (schedule_.streams) schedule_.table.fence();
}

Word* Interpreter::block(int slot) const { return scratch_.as<Word>() + slot * kSlotWords; }

const Word* Interpreter::dense(Lanes lanes, int64_t count, int spare) const {
  if (!lanes.isUniform()) return lanes.data;
  Word* copies = block(schedule_.slots + spare);
  expandTable().repeat(lanes.data, 1, 1, count, copies);
  return copies;
}

void Interpreter::run(int64_t start, int64_t count) {
  for (size_t i = 0; i < readers_.size(); ++i) values_[inputValues_[i]] = readers_[i].read(start, count);

  size_t nextStream = start + count + kAhead <= schedule_.program.size ? 0 : streams_.size();
  for (const Schedule::Step& step : schedule_.steps) {
    StepCall call{.count = static_cast<size_t>(count)};
    bool isUniform = true;
    for (int i = 0; i < kMaxOperands && step.args[i] >= 0; ++i) {
      call.in[i] = values_[step.args[i]];
      isUniform &= call.in[i].isUniform();
    }
    if (nextStream < streams_.size()) call.prefetch = streams_[nextStream++] + start + kAhead;

    if (step.output != nullptr) {
      const bool isBool = step.run == schedule_.table.narrow;
      call.out = isBool ? static_cast<void*>(reinterpret_cast<bool*>(step.output) + start) : step.output + start;
      call.stream = schedule_.streams;
      step.run(call);
      continue;
    }
    Word* out = block(step.slot);
    if (step.run == nullptr) {
      schedule_.program.user->loop(dense(call.in[0], count, 0), dense(call.in[1], count, 1), out, count);
      values_[step.value] = {out};
      continue;
    }
    call.out = out;
    if (isUniform) call.count = kUniformWords;
    step.run(call);
    values_[step.value] = isUniform ? Lanes::uniform(out) : Lanes{out};
  }
}

void Interpreter::map(int64_t begin, int64_t end) {
  // With nothing to hold in between, there is no reason to stop after a block.
  const bool unbounded = schedule_.slots == 0 && schedule_.steps.size() == 1 &&
                         std::ranges::all_of(readers_, &Reader::isDirect);
  const int64_t length = unbounded ? end - begin : kMapBlock;
  for (int64_t start = begin; start < end; start += length) run(start, std::min(length, end - start));
}

const Word* Interpreter::produce(int64_t start, int64_t count) {
  run(start, count);
  return dense(values_[schedule_.program.outputs[0]], count, 0);
}

}  // namespace weft::cpu
