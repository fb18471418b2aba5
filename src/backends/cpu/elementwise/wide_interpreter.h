#pragma once

#include <vector>

#include "backends/cpu/elementwise/broadcast_reader.h"
#include "backends/cpu/elementwise/schedule.h"
#include "backends/cpu/elementwise/wide_loops.h"
#include "base/memory/allocator.h"

namespace weft::cpu {

/// One thread's runner of a program that has 64-bit values. It runs each instruction in turn on a
/// tile that stays in the L1 cache. Those on words are the usual stages, and give the usual bits.
class WideInterpreter {
 public:
  explicit WideInterpreter(const Schedule& schedule);

  // These two are as `Interpreter`'s.
  void map(int64_t begin, int64_t end);
  const Word* produce(int64_t start, int64_t count);

 private:
  struct Value {
    Word* tile;
    const Word* data = tile;  ///< Where its elements are for now.
    WideLoop loop = nullptr;
    const OpCode* forms = nullptr;
  };

  /// Computes every value for at most a tile. The last goes to `last`, unless that is null.
  void run(int64_t start, int64_t count, Word* last);

  const Schedule& schedule_;
  std::vector<Broadcast> broadcasts_;  ///< Of each input's words.
  Scratch scratch_;
  std::vector<Reader> readers_;
  std::vector<Value> values_;
};

}  // namespace weft::cpu
