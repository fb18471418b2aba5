#pragma once

#include <weft/buffer.h>
#include <weft/program.h>

#include <algorithm>
#include <limits>

#include "backends/cpu/elementwise/expand.h"

namespace weft::cpu {

/// Yields any range of a broadcast input as a block. It points into the input where it can, and
/// otherwise expands one step of the broadcast at a time, so that blocks may span rows of any
/// length. A short run that repeats is expanded once, and then served from any phase. Narrow
/// elements are widened, and a 64-bit input is read as twice as many words.
class Reader {
 public:
  /// The words of scratch memory that a reader of this input needs.
  static int64_t scratchWords(const HostBuffer& input, const Broadcast& broadcast);

  Reader(const HostBuffer& input, const Broadcast& broadcast, Word* scratch);

  /// At most kBlock elements, or as many as `reach` allows. They are valid until the next call.
  /// Unless the lanes `mayWrap`, the elements lie in a row, or else the input is a single one.
  Lanes read(int64_t start, int64_t count, bool mayWrap) {
    return isDirect_ ? Lanes{direct_.at(start), direct_.indexMask}
                     : readLevel(0, start, count, mayWrap);
  }

  /// How many elements from `start` on are best read at once. That stops where a long row does, so
  /// that the row needn't be copied, unless blocks must stay `aligned` and the rows aren't.
  int64_t reach(int64_t start, bool aligned) const {
    if (isDirect_) return std::numeric_limits<int64_t>::max();
    if (longRow_ == 0 || (aligned && longRow_ % kMaxStrip != 0)) return kBlock;
    return std::min(longRow_ - start % longRow_, kBlock);
  }

  /// The most elements that can be read at once, from anywhere.
  int64_t limit() const { return isDirect_ ? std::numeric_limits<int64_t>::max() : kBlock; }

  /// The input, if it is read in order and in place; otherwise null.
  const Word* sequential() const {
    return isDirect_ && !direct_.isFixed() ? direct_.data : nullptr;
  }

 private:
  /// What a step's buffer holds, if it is the repeats of a single run.
  struct Tile {
    int64_t run = -1;
    int64_t length = 0;
  };

  /// From the sequence that the steps from `level` on make.
  Lanes readLevel(size_t level, int64_t start, int64_t count, bool mayWrap);
  const Word* readDense(size_t level, int64_t start, int64_t count);
  void keep(size_t level, int64_t index);
  void assemble(size_t level, int64_t start, int64_t count);
  Word* bufferOf(size_t level) const;

  const HostBuffer& input_;
  const Broadcast& steps_;
  const ExpandTable& expand_ = expandTable();
  Word* scratch_;
  bool isDirect_;
  Lanes direct_;
  /// How far a block may reach and be read where it is. Without padding, the last ones are copied.
  int64_t inPlace_ = std::numeric_limits<int64_t>::max();
  int64_t longRow_ = 0;
  const Repeat* kept_ = nullptr;  // The step whose run is kept whole in its buffer, if any.
  std::array<Tile, kMaxRank / 2> tiles_;
};

}  // namespace weft::cpu
