#pragma once

#include "backends/cpu/elementwise/broadcast_reader.h"
#include "backends/cpu/elementwise/schedule.h"
#include "backends/cpu/elementwise/wide_interpreter.h"
#include "base/memory/thread_scratch.h"

namespace weft::cpu {

/// One thread's copy of a schedule's chain, with the readers and the memory that it needs.
class Interpreter {
 public:
  explicit Interpreter(const Schedule& schedule);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  /// Computes and stores the outputs in [begin, end), where `begin` is a multiple of kBlock.
  void map(int64_t begin, int64_t end);

  /// For a schedule with no output buffers: `values` are its first input's elements from `start`
  /// on, and the results replace them. It reads nothing past them.
  void update(float* values, int64_t start, int64_t count);

  /// Elements of the only output, valid until the next call. Unless the schedule `isOneArray`,
  /// there may be kBlock at most.
  const Word* produce(int64_t start, int64_t count);

 private:
  /// An operand that has to be pointed at each new block.
  struct Binding {
    Lanes* operand;
    int index;
  };

  void run(int64_t start, int64_t count);
  void replace(Word* values, int64_t start, int64_t count);

  const Schedule& schedule_;
  std::unique_ptr<WideInterpreter> wide_;  ///< If it is set, it does all the work.
  ThreadScratch scratch_;
  ScratchArray<Stage> chain_;
  ScratchArray<Reader> readers_;
  ScratchArray<Lanes> blocks_;
  SmallVector<Binding, 16> inputs_;
  SmallVector<Binding, 4> outputs_;
  SmallVector<const Word*, 8> sequential_;  ///< The arrays worth prefetching.
  SmallVector<const Word*, 8> ahead_;
};

}  // namespace weft::cpu
