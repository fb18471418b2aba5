// Running a Program one block at a time, with its intermediate values in the L1 cache.
#pragma once

#include <weft/backend.h>

#include <vector>

#include "base/allocator.h"
#include "cpu/lanes.h"
#include "cpu/reader.h"

namespace weft::cpu {

/// A program with its functions looked up and its values given places. Threads share one.
struct Schedule {
  struct Step {
    StepFunction run;                    ///< Null for the user's function.
    std::array<int, kMaxOperands> args;  ///< Values.
    int value;                           ///< What it computes, or -1 if it only stores.
    int slot;                            ///< The block it writes, or -1 for `output`.
    Word* output;
  };

  /// With no `outputs`, the program's only output is left in a block, for a reduction.
  Schedule(const Program& program, const Buffers& inputs, std::span<HostBuffer* const> outputs);

  /// The elements below which a task isn't worth handing to another thread.
  int64_t grain() const;

  const Program& program;
  const Buffers& inputs;
  const StepTable& table = stepTable();
  std::vector<Step> steps;
  int slots = 0;
  int cost = 0;
  bool streams = false;     ///< Whether the outputs are written around the cache.
  bool prefetches = false;
};

/// One thread's blocks and readers.
class Interpreter {
 public:
  explicit Interpreter(const Schedule& schedule);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  /// Computes and stores the outputs in [begin, end), where `begin` is a multiple of kBlock.
  void map(int64_t begin, int64_t end);

  /// At most kBlock elements of the only output, valid until the next call.
  const Word* produce(int64_t start, int64_t count);

 private:
  void run(int64_t start, int64_t count);
  Word* block(int slot) const;
  const Word* dense(Lanes lanes, int64_t count, int spare) const;

  const Schedule& schedule_;
  Scratch scratch_;
  std::vector<Reader> readers_;
  std::vector<int> inputValues_;
  std::vector<const Word*> streams_;
  std::vector<Lanes> values_;
};

}  // namespace weft::cpu
