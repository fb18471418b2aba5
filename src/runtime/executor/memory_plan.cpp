#include "base/dtype.h"
#include "ir/elementwise/map.h"
#include "runtime/executor/steps.h"

namespace weft::runtime {
namespace {

size_t inCacheLines(size_t bytes) { return (bytes + HostBuffer::kPadding + 63) / 64 * 64; }

size_t roomFor(const Storage& storage) {
  return inCacheLines(storage.size * elementSize(storage.dtype));
}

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
    const auto isRead = [&](int output) { return steps.storages[output].lastStep >= 0; };
    if (std::ranges::none_of(step.outputs, isRead)) {
      step.kernel = nullptr;
      continue;
    }
    const auto keepUntilHere = [&](int storage) {
      if (storage >= 0)
        steps.storages[storage].lastStep = std::max(steps.storages[storage].lastStep, i);
    };
    for (const int output : step.outputs) keepUntilHere(output);
    for (const Place& input : step.inputs) keepUntilHere(input.storage);
  }
}

/// An input that the step may write its result over, or null.
Storage* overwritable(Steps& steps, int index) {
  const Step& step = steps.list[index];
  const auto* map = step.node->is<ir::Map>();
  if (map == nullptr || map->folding) return nullptr;
  const Storage& result = steps.storages[step.outputs[0]];
  for (const Place& place : step.inputs) {
    Storage& input = steps.storages[place.storage];
    if (input.kind == Storage::Kind::arena && input.lastStep == index &&
        input.size == result.size && elementSize(input.dtype) == elementSize(result.dtype)) {
      return &input;
    }
  }
  return nullptr;
}

}  // namespace

size_t planMemory(Steps& steps) {
  findLastReaders(steps);
  ArenaSpace arena;
  std::vector<bool> isHeld(steps.storages.size());
  for (int i = 0; i < std::ssize(steps.list); ++i) {
    Step& step = steps.list[i];
    if (step.kernel == nullptr) continue;
    for (const int output : step.outputs) {
      Storage& result = steps.storages[output];
      if (result.kind != Storage::Kind::arena) continue;
      const Storage* reused = overwritable(steps, i);
      if (reused != nullptr) isHeld[reused - steps.storages.data()] = false;
      result.offset = reused != nullptr ? reused->offset : arena.take(roomFor(result));
      isHeld[output] = true;
    }
    if (step.kernel->scratchBytes > 0) {
      const size_t bytes = inCacheLines(step.kernel->scratchBytes);
      step.scratchOffset = arena.take(bytes);
      arena.give(step.scratchOffset, bytes);
    }
    const auto release = [&](int storage) {
      if (storage < 0 || !isHeld[storage] || steps.storages[storage].lastStep != i) return;
      isHeld[storage] = false;
      arena.give(steps.storages[storage].offset, roomFor(steps.storages[storage]));
    };
    for (const Place& input : step.inputs) release(input.storage);
    for (const int output : step.outputs) release(output);
  }
  return arena.size();
}

}  // namespace weft::runtime
