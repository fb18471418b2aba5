#include "base/dtype.h"
#include "runtime/executor/steps.h"

namespace weft::runtime {
namespace {

using Sharing = PreparedKernel::Sharing;

/// A slice keeps alive no more than this many times its own size.
constexpr int64_t kMostHeldForPart = 4;

size_t bytesIn(const Storage& storage) { return storage.size * elementSize(storage.dtype); }
size_t roomFor(const Storage& storage) { return paddedBytes(bytesIn(storage)); }

/// Hands out the smallest gap that is large enough, and grows only if there is none.
class ArenaSpace {
 public:
  size_t take(size_t bytes) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->bytes >= bytes && (best == gaps_.end() || gap->bytes < best->bytes)) best = gap;
    }
    if (best == gaps_.end()) return grow(bytes);
    const size_t offset = best->offset;
    *best = {offset + bytes, best->bytes - bytes};
    if (best->bytes == 0) gaps_.erase(best);
    return offset;
  }

  void give(size_t offset, size_t bytes) {
    auto gap = std::ranges::lower_bound(gaps_, offset, {}, &Gap::offset);
    if (gap != gaps_.end() && gap->offset == offset + bytes) {
      *gap = {offset, bytes + gap->bytes};
    } else {
      gap = gaps_.insert(gap, {offset, bytes});
    }
    if (gap == gaps_.begin() || gap[-1].end() != offset) return;
    gap[-1].bytes += gap->bytes;
    gaps_.erase(gap);
  }

  size_t size() const { return size_; }

 private:
  struct Gap {
    size_t offset;
    size_t bytes;

    size_t end() const { return offset + bytes; }
  };

  size_t grow(size_t bytes) {
    size_t offset = size_;
    if (!gaps_.empty() && gaps_.back().end() == size_) {
      offset = gaps_.back().offset;
      gaps_.pop_back();
    }
    if (bytes > SIZE_MAX / 2 - offset) throw std::bad_alloc();
    size_ = offset + bytes;
    return offset;
  }

  std::vector<Gap> gaps_;  ///< By offset.
  size_t size_ = 0;
};

/// A step may be unread because all that a call wanted of its result was the shape.
void findLastReaders(Steps& steps) {
  for (const Place& output : steps.outputs) {
    if (output.storage < 0) continue;
    Storage& storage = steps.storages[output.storage];
    storage.lastStep = INT32_MAX;
    if (storage.kind == Storage::Kind::arena) storage.kind = Storage::Kind::own;
  }
  for (int i = static_cast<int>(steps.list.size()); i-- > 0;) {
    Step& step = steps.list[i];
    const std::span outputs = steps.outputsOf(step);
    step.isDropped = std::ranges::all_of(outputs, [](const Storage& y) { return y.lastStep < 0; });
    if (step.isDropped) continue;
    const auto keepUntilHere = [&](Storage& x) { x.lastStep = std::max(x.lastStep, i); };
    std::ranges::for_each(outputs, keepUntilHere);
    for (const Place& input : steps.inputsOf(step)) {
      if (input.storage >= 0) keepUntilHere(steps.storages[input.storage]);
    }
  }
}

/// Leaves a slice where it lies in its input, if it can.
bool placePart(Steps& steps, const Step& step) {
  const int source = steps.inputsOf(step)[0].storage;
  const Storage& input = steps.storages[source];
  Storage& part = steps.storages[step.firstOutput];
  const int whole = input.whole >= 0 ? input.whole : source;
  if (input.kind != Storage::Kind::arena ||
      steps.storages[whole].size > kMostHeldForPart * part.size) {
    return false;
  }
  part.whole = whole;
  part.offset = input.offset + step.prepared->partOffset() * elementSize(part.dtype);
  return true;
}

/// Has a concatenation's inputs written where they belong in its result, if they all can be. Each
/// starts a cache line, as any result does, and they are written in order, as padding allows for.
bool placePieces(Steps& steps, const Step& step, const std::vector<bool>& isJoined) {
  size_t offset = 0;
  int previous = -1;
  for (const Place& input : steps.inputsOf(step)) {
    const Storage& piece = steps.storages[input.storage];
    if (piece.kind != Storage::Kind::arena || piece.whole >= 0 || isJoined[input.storage] ||
        input.storage <= previous || offset % 64 != 0) {
      return false;
    }
    offset += bytesIn(piece);
    previous = input.storage;
  }
  offset = 0;
  for (const Place& input : steps.inputsOf(step)) {
    Storage& piece = steps.storages[input.storage];
    piece.whole = step.firstOutput;
    piece.offset = std::exchange(offset, offset + bytesIn(piece));
  }
  return true;
}

/// Drops the steps that would only copy runs of elements. Each part is left with its offset in a
/// whole that is no part itself, and that lasts as long as all its parts.
void shareMemory(Steps& steps) {
  std::vector<bool> isJoined(steps.storages.size());
  for (Step& step : steps.list) {
    if (step.isDropped || steps.storages[step.firstOutput].kind != Storage::Kind::arena) continue;
    const Sharing sharing = step.prepared->sharing();
    if (sharing == Sharing::part) step.isDropped = placePart(steps, step);
    if (sharing == Sharing::join)
      isJoined[step.firstOutput] = step.isDropped = placePieces(steps, step, isJoined);
  }
  for (Storage& part : steps.storages) {
    if (part.whole < 0) continue;
    // It may be a slice of what has since become a piece.
    if (const Storage& piece = steps.storages[part.whole]; piece.whole >= 0) {
      part.offset += piece.offset;
      part.whole = piece.whole;
    }
    Storage& whole = steps.storages[part.whole];
    whole.lastStep = std::max(whole.lastStep, part.lastStep);
  }
}

/// An input that the step may write its result over, or -1.
int overwritable(const Steps& steps, int index) {
  const Step& step = steps.list[index];
  const Storage& result = steps.storages[step.firstOutput];
  if (step.prepared->sharing() != Sharing::inPlace || result.whole >= 0) return -1;
  const std::span inputs = steps.inputsOf(step);
  for (const Place& place : inputs) {
    const Storage& input = steps.storages[place.storage];
    const auto isPartOfIt = [&](const Place& x) {
      return steps.storages[x.storage].whole == place.storage;
    };
    if (input.kind == Storage::Kind::arena && input.lastStep == index && input.whole < 0 &&
        input.size == result.size && elementSize(input.dtype) == elementSize(result.dtype) &&
        std::ranges::none_of(inputs, isPartOfIt)) {
      return place.storage;
    }
  }
  return -1;
}

}  // namespace

size_t planMemory(Steps& steps) {
  findLastReaders(steps);
  shareMemory(steps);
  std::vector<Storage>& storages = steps.storages;
  const auto wholeOf = [&](int part) {
    return storages[part].whole >= 0 ? storages[part].whole : part;
  };
  ArenaSpace arena;
  std::vector<bool> isHeld(storages.size());
  for (int i = 0; i < std::ssize(steps.list); ++i) {
    Step& step = steps.list[i];
    if (step.isDropped) continue;
    const int endOutput = step.firstOutput + step.outputCount;
    for (int output = step.firstOutput; output < endOutput; ++output) {
      const int whole = wholeOf(output);
      if (storages[whole].kind != Storage::Kind::arena || isHeld[whole]) continue;
      const int reused = overwritable(steps, i);
      if (reused >= 0) isHeld[reused] = false;
      storages[whole].offset =
          reused >= 0 ? storages[reused].offset : arena.take(roomFor(storages[whole]));
      isHeld[whole] = true;
    }
    if (const size_t bytes = step.prepared->kernel().scratchBytes; bytes > 0) {
      step.scratchOffset = arena.take(paddedBytes(bytes));
      arena.give(step.scratchOffset, paddedBytes(bytes));
    }
    const auto release = [&](int whole) {
      if (!isHeld[whole] || storages[whole].lastStep != i) return;
      isHeld[whole] = false;
      arena.give(storages[whole].offset, roomFor(storages[whole]));
    };
    for (const Place& input : steps.inputsOf(step)) {
      if (input.storage >= 0) release(wholeOf(input.storage));
    }
    for (int output = step.firstOutput; output < endOutput; ++output) release(wholeOf(output));
  }
  for (Storage& part : storages) {
    if (part.whole >= 0) part.offset += storages[part.whole].offset;
  }
  return arena.size();
}

}  // namespace weft::runtime
