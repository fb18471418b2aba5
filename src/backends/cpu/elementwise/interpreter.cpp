#include "backends/cpu/elementwise/interpreter.h"

#include <algorithm>

#include "base/dtype.h"

namespace weft::cpu {
namespace {

using Kind = Schedule::Place::Kind;

// In elements: far enough to cover the time that main memory takes.
constexpr int64_t kPrefetchDistance = 512;

// The scratch memory starts with the block that a reduction takes.
constexpr int64_t kResultWords = kBlock + kMaxLanes;

int64_t scratchWords(const Schedule& schedule) {
  int64_t words = kResultWords + schedule.spares * kMaxStrip;
  for (size_t i = 0; i < schedule.inputs.size(); ++i) {
    words += Reader::scratchWords(*schedule.inputs[i]->host(), schedule.program.inputs[i]);
  }
  return words;
}

}  // namespace

Interpreter::Interpreter(const Schedule& schedule)
    : schedule_(schedule),
      wide_(schedule.hasWideValues ? std::make_unique<WideInterpreter>(schedule) : nullptr),
      scratch_(wide_ ? 0 : scratchWords(schedule) * sizeof(Word)),
      chain_(std::ssize(schedule.chain)),
      readers_(std::ssize(schedule.inputs)),
      blocks_(std::ssize(schedule.inputs)) {
  if (wide_) return;
  Word* const spares = scratch_.as<Word>() + kResultWords;
  Word* free = spares + schedule.spares * kMaxStrip;
  for (size_t i = 0; i < schedule.inputs.size(); ++i) {
    const HostBuffer& input = *schedule.inputs[i]->host();
    const Broadcast& broadcast = schedule.program.inputs[i];
    const Word* inOrder = std::construct_at(&readers_[i], input, broadcast, free)->sequential();
    if (schedule.prefetches && inOrder != nullptr) sequential_.push_back(inOrder);
    free += Reader::scratchWords(input, broadcast);
  }
  for (const HostBuffer* output : schedule.outputs) {
    if (schedule.prefetches && !schedule.streams && elementSize(output->dtype()) == sizeof(Word)) {
      sequential_.push_back(static_cast<const Word*>(output->bytes()));
    }
  }
  ahead_.resize(sequential_.size());

  Stage* next = chain_.data();
  for (const auto& [code, places] : schedule.chain) {
    Stage& stage = *next++ = {code, {}, schedule.program.user.get()};
    for (int i = 0; i < kMaxOperands; ++i) {
      const auto [kind, index] = places[i];
      Lanes& operand = stage.in[i];
      if (kind == Kind::spare) operand = Lanes::fixed(spares + index * kMaxStrip);
      if (kind == Kind::input) inputs_.push_back({&operand, index});
      if (kind == Kind::output) operand = {scratch_.as<Word>()};
      if (kind == Kind::output && !schedule.outputs.empty()) outputs_.push_back({&operand, index});
    }
  }
}

Interpreter::~Interpreter() {
  if (schedule_.streams) schedule_.table.fence();
}

void Interpreter::run(int64_t start, int64_t count) {
  for (size_t i = 0; i < readers_.size(); ++i) blocks_[i] = readers_[i].read(start, count, true);
  for (const auto [operand, index] : inputs_) *operand = blocks_[index];
  for (const auto [operand, index] : outputs_) {
    const HostBuffer& output = *schedule_.outputs[index];
    const auto* bytes = static_cast<const std::byte*>(output.bytes());
    operand->data = reinterpret_cast<const Word*>(bytes + start * elementSize(output.dtype()));
  }
  if (schedule_.alone != nullptr) {
    return schedule_.alone(chain_[0].in, const_cast<Word*>(chain_[1].in[0].data), count,
                           schedule_.streams);
  }
  const int64_t lead = std::min(kPrefetchDistance, schedule_.program.size - start - count);
  for (size_t i = 0; i < ahead_.size(); ++i) ahead_[i] = sequential_[i] + start + lead;
  schedule_.table.run(chain_.data(), count, ahead_, schedule_.mayRepeat);
}

void Interpreter::map(int64_t begin, int64_t end) {
  if (wide_) return wide_->map(begin, end);
  while (begin < end) {
    int64_t count = end - begin;
    for (const Reader& reader : readers_)
      count = std::min(count, reader.reach(begin, schedule_.streams));
    // A block prefetches only if there is room ahead of all of it, so the end gets its own.
    const int64_t room = (schedule_.program.size - kPrefetchDistance - begin) / kBlock * kBlock;
    if (!ahead_.empty() && room > 0) count = std::min(count, room);
    run(begin, count);
    begin += count;
  }
}

void Interpreter::replace(Word* values, int64_t start, int64_t count) {
  blocks_[0] = {values};
  for (size_t i = 1; i < readers_.size(); ++i) blocks_[i] = readers_[i].read(start, count, true);
  for (const auto [operand, index] : inputs_) *operand = blocks_[index];
  chain_.back().in[0] = {values};
  schedule_.table.run(chain_.data(), count, {}, false);
}

void Interpreter::update(float* values, int64_t start, int64_t count) {
  auto* words = reinterpret_cast<Word*>(values);
  while (count >= kMaxLanes) {
    int64_t some = count - count % kMaxLanes;
    for (const Reader& reader : readers_) some = std::min(some, reader.limit());
    replace(words, start, some);
    words += some;
    start += some;
    count -= some;
  }
  if (count == 0) return;
  // What follows may be another thread's to write.
  std::array<Word, kMaxLanes> last{};
  std::copy_n(words, count, last.begin());
  replace(last.data(), start, count);
  std::copy_n(last.begin(), count, words);
}

const Word* Interpreter::produce(int64_t start, int64_t count) {
  if (wide_) return wide_->produce(start, count);
  if (schedule_.program.code.size() == 1) {
    const Lanes input = readers_[0].read(start, count, false);
    if (!input.isFixed()) return input.data;
  }
  run(start, count);
  return scratch_.as<Word>();
}

}  // namespace weft::cpu
