#include "backends/cpu/elementwise/broadcast_reader.h"

#include <algorithm>
#include <bit>

#include "base/dtype.h"
#include "base/shape.h"

namespace weft::cpu {
namespace {

// A tile holds a block from any phase, rounded up to whole runs of at most a block each.
constexpr int64_t kLevelWords = 3 * kBlock + kMaxLanes;
constexpr int64_t kLongestKeptRun = 3 * kBlock;
constexpr int64_t kFewestKeptRepeats = 4;
constexpr int64_t kWidenedWords = kBlock + kMaxLanes;

// From this length on, a block for each row costs less than copying rows into whole blocks.
constexpr int64_t kLongRow = 512;

bool needsWidening(const HostBuffer& input) { return elementSize(input.dtype()) < sizeof(Word); }

}  // namespace

int64_t Reader::scratchWords(const HostBuffer& input, const Broadcast& broadcast) {
  if (input.size() == 1) return kMaxStrip;
  return std::ssize(broadcast) * kLevelWords +
         (needsWidening(input) || !input.isPadded() ? kWidenedWords : 0);
}

Reader::Reader(const HostBuffer& input, const Broadcast& broadcast, Word* scratch)
    : input_(input),
      steps_(broadcast),
      scratch_(scratch),
      isDirect_(input.size() == 1 || scratchWords(input, broadcast) == 0),
      direct_{static_cast<const Word*>(input.bytes())} {
  if (!input.isPadded())
    inPlace_ = static_cast<int64_t>(input.byteSize() / sizeof(Word)) - kMaxLanes;
  if (!steps_.empty()) {
    const auto [run, times] = steps_.back();
    // A run that repeats often is served from its tile, wherever a block starts within its period.
    const int64_t row = run == 1 || (run <= kBlock && run * times > 2 * kBlock) ? run * times : run;
    if (row >= kLongRow) longRow_ = row;
  }
  // A run of a few blocks that is made of short rows is expanded once, and kept for its repeats.
  for (const Repeat& step : steps_) {
    const bool fits = step.run > kBlock && step.run <= kLongestKeptRun;
    if (longRow_ > 0 || !fits || step.times < kFewestKeptRepeats) continue;
    kept_ = &step;
    longRow_ = step.run;
  }
  if (input.size() != 1) return;
  if (needsWidening(input)) expand_.widen(input.dtype(), input.bytes(), 1, scratch);
  std::fill_n(scratch, kMaxStrip, Word{needsWidening(input) ? *scratch : *direct_.data});
  direct_ = Lanes::fixed(scratch);
}

Word* Reader::bufferOf(size_t level) const { return scratch_ + level * kLevelWords; }

const Word* Reader::readDense(size_t level, int64_t start, int64_t count) {
  return readLevel(level, start, count, false).data;
}

Lanes Reader::readLevel(size_t level, int64_t start, int64_t count, bool mayWrap) {
  Word* const buffer = bufferOf(level);
  if (level == steps_.size()) {
    if (!needsWidening(input_)) {
      if (start + count <= inPlace_) return {direct_.data + start};
      std::copy_n(direct_.data + start, count, buffer);
      return {buffer};
    }
    const auto* bytes = static_cast<const std::byte*>(input_.bytes());
    expand_.widen(input_.dtype(), bytes + start * elementSize(input_.dtype()), count, buffer);
    return {buffer};
  }

  const auto [run, times] = steps_[level];
  const int64_t period = run * times;
  const int64_t index = start / period;
  const int64_t within = start - index * period;
  const int64_t phase = run == 1 ? 0 : within % run;
  if (phase + count <= run) {
    if (&steps_[level] != kept_) return readLevel(level + 1, index * run + phase, count, mayWrap);
    if (tiles_[level].run != index) keep(level, index);
    return {buffer + phase};
  }
  if (within + count > period || run > kBlock) {
    assemble(level, start, count);
    return {buffer};
  }

  // A mask can wrap the index at a power of two, and then a strip past one run is all that is read.
  const bool wraps = mayWrap && std::has_single_bit(static_cast<uint64_t>(run));
  const int64_t span = wraps ? std::min(count, run - 1 + kMaxStrip) : count;
  Tile& tile = tiles_[level];
  if (tile.run != index || tile.length < phase + span) {
    const int64_t copies = std::min(times, ceilDiv(span + run - 1, run));
    expand_.repeat(readDense(level + 1, index * run, run), 1, run, copies, buffer);
    tile = {index, copies * run};
  }
  return wraps ? Lanes{buffer + phase, static_cast<size_t>(run - 1)} : Lanes{buffer + phase};
}

void Reader::keep(size_t level, int64_t index) {
  const int64_t run = steps_[level].run;
  for (int64_t at = 0; at < run; at += kBlock) {
    const int64_t count = std::min(kBlock, run - at);
    expand_.copy(readDense(level + 1, index * run + at, count), count, bufferOf(level) + at);
  }
  tiles_[level] = {index, run};
}

/// Writes a range piece by piece: the end of a run, whole runs, whole periods, and so on down.
void Reader::assemble(size_t level, int64_t start, int64_t count) {
  const auto [run, times] = steps_[level];
  const int64_t period = run * times;
  int64_t index = start / period;
  int64_t within = start - index * period;
  tiles_[level] = {};

  for (Word* out = bufferOf(level); count > 0;) {
    const int64_t phase = within == 0 || run == 1 ? 0 : within % run;
    int64_t written = 0;
    if (within == 0 && count >= period) {
      const int64_t runs = count / period;
      expand_.repeat(readDense(level + 1, index * run, runs * run), runs, run, times, out);
      written = runs * period;
      index += runs;
    } else {
      if (phase == 0 && count >= run) {
        const int64_t copies = std::min(count, period - within) / run;
        expand_.repeat(readDense(level + 1, index * run, run), 1, run, copies, out);
        written = copies * run;
      } else {
        written = std::min(run - phase, count);
        expand_.copy(readDense(level + 1, index * run + phase, written), written, out);
      }
      within += written;
      if (within == period) {
        within = 0;
        ++index;
      }
    }
    out += written;
    count -= written;
  }
}

}  // namespace weft::cpu
