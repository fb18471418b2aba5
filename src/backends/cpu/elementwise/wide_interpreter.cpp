#include "backends/cpu/elementwise/wide_interpreter.h"

#include <cstring>

namespace weft::cpu {
namespace {

constexpr int64_t kTileLength = 256;
constexpr int64_t kTileWords = 2 * kTileLength + kMaxLanes;

// The scratch memory starts with the block that a reduction takes.
constexpr int64_t kWideResultWords = 2 * kBlock + kMaxLanes;

int64_t wordsOf(DType dtype) { return isWide(dtype) ? 2 : 1; }

std::vector<Broadcast> broadcastsOfWords(const Schedule& schedule) {
  std::vector<Broadcast> broadcasts = schedule.program.inputs;
  for (size_t i = 0; i < broadcasts.size(); ++i) {
    for (Repeat& step : broadcasts[i]) step.run *= wordsOf(schedule.inputs[i]->dtype());
  }
  return broadcasts;
}

int64_t wideScratchWords(const Schedule& schedule, const std::vector<Broadcast>& broadcasts) {
  int64_t words = kWideResultWords + std::ssize(schedule.program.code) * kTileWords;
  for (size_t i = 0; i < broadcasts.size(); ++i) {
    words += Reader::scratchWords(*schedule.inputs[i]->host(), broadcasts[i]);
  }
  return words;
}

}  // namespace

WideInterpreter::WideInterpreter(const Schedule& schedule)
    : schedule_(schedule),
      broadcasts_(broadcastsOfWords(schedule)),
      scratch_(wideScratchWords(schedule, broadcasts_) * sizeof(Word)) {
  Word* free = scratch_.as<Word>() + kWideResultWords;
  readers_.reserve(broadcasts_.size());
  for (size_t i = 0; i < broadcasts_.size(); ++i) {
    readers_.emplace_back(*schedule.inputs[i]->host(), broadcasts_[i], free);
    free += Reader::scratchWords(*schedule.inputs[i]->host(), broadcasts_[i]);
  }

  const auto& code = schedule.program.code;
  const int64_t length = std::min(kTileLength, schedule.program.size);
  values_.reserve(code.size());
  for (const auto& [op, dtype, args] : code) {
    Value& value = values_.emplace_back(Value{free});
    free += kTileWords;
    if (op != Op::input) {
      const DType operands = code[args[opInfo(op).operands.size() - 1]].dtype;
      if (isWide(operands) || isWide(dtype)) value.loop = findWideLoop(op, operands, dtype);
      value.forms = &schedule.table.find(op, operands, dtype);
    } else if (const HostBuffer& input = *schedule.inputs[args[0]]->host(); input.size() == 1) {
      if (isWide(dtype)) {
        std::fill_n(reinterpret_cast<int64_t*>(value.tile), length,
                    *static_cast<const int64_t*>(input.bytes()));
      } else {
        std::fill_n(value.tile, length, *readers_[args[0]].read(0, 1, false).data);
      }
    }
  }
}

void WideInterpreter::run(int64_t start, int64_t count, Word* last) {
  const Program& program = schedule_.program;
  for (size_t i = 0; i < values_.size(); ++i) {
    const auto& [op, dtype, args] = program.code[i];
    Value& value = values_[i];
    if (op == Op::input) {
      if (schedule_.inputs[args[0]]->size() == 1) continue;
      const int64_t words = wordsOf(dtype);
      value.data = readers_[args[0]].read(start * words, count * words, false).data;
      continue;
    }
    std::array<Lanes, kMaxOperands> in;
    for (int arg = 0; arg < kMaxOperands && args[arg] >= 0; ++arg)
      in[arg] = {values_[args[arg]].data};
    Word* out = last != nullptr && i + 1 == values_.size() ? last : value.tile;
    value.data = out;
    if (value.loop != nullptr) {
      value.loop(in[0].data, in[1].data, in[2].data, out, count);
    } else if (op == Op::user) {
      program.user->loop(in[0].data, in[1].data, out, count);
    } else {
      schedule_.table.runOne(*value.forms, in, DType::int32, out, count);
    }
  }
}

void WideInterpreter::map(int64_t begin, int64_t end) {
  const Program& program = schedule_.program;
  const StageTable& table = schedule_.table;
  for (int64_t start = begin; start < end; start += kTileLength) {
    const int64_t count = std::min(kTileLength, end - start);
    const auto placeIn = [&](size_t output) {
      HostBuffer& buffer = *schedule_.outputs[output];
      auto* bytes = static_cast<std::byte*>(buffer.bytes());
      return reinterpret_cast<Word*>(bytes + start * elementSize(buffer.dtype()));
    };
    const bool isDirect = program.outputs.size() == 1 && isWide(program.code.back().dtype);
    run(start, count, isDirect ? placeIn(0) : nullptr);

    for (size_t output = 0; output < program.outputs.size(); ++output) {
      const Word* data = values_[program.outputs[output]].data;
      const DType dtype = schedule_.outputs[output]->dtype();
      if (elementSize(dtype) < sizeof(Word)) {
        const std::array<Stage, 2> chain{
            {{table.load, {{{data}}}}, {table.storeOf(dtype).thenStop, {{{placeIn(output)}}}}}};
        table.run(chain.data(), count, {}, true);
      } else if (data != placeIn(output)) {
        std::memcpy(placeIn(output), data, count * elementSize(dtype));
      }
    }
  }
}

const Word* WideInterpreter::produce(int64_t start, int64_t count) {
  const int64_t words = wordsOf(schedule_.program.code.back().dtype);
  if (values_.size() == 1 && readers_[0].sequential() != nullptr) {
    return readers_[0].sequential() + start * words;
  }
  for (int64_t done = 0; done < count; done += kTileLength) {
    const int64_t length = std::min(kTileLength, count - done);
    Word* out = scratch_.as<Word>() + done * words;
    run(start + done, length, out);
    if (values_.back().data != out) std::copy_n(values_.back().data, length * words, out);
  }
  return scratch_.as<Word>();
}

}  // namespace weft::cpu
