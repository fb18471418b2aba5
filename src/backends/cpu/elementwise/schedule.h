#pragma once

#include <weft/backend.h>

#include "backends/cpu/elementwise/stages.h"
#include "base/small_vector.h"

namespace weft::cpu {

/// A program as a chain of stages whose operands have places, but no addresses yet.
/// All the threads of a job share one.
struct Schedule {
  struct Place {
    enum class Kind : uint8_t { none, input, spare, output };

    Kind kind = Kind::none;
    int index = 0;
  };

  struct Link {
    StageCode code;
    std::array<Place, kMaxOperands> places;
  };

  /// With no buffer in `out`, the program's only output is written as words, for a reduction.
  Schedule(const Program& source, std::span<const BufferPtr> in, std::span<HostBuffer* const> out);

  /// The elements below which a task isn't worth handing to another thread, in whole blocks.
  int64_t grain() const;

  /// Whether the output is just an input of words, which is read where it lies.
  bool isOneArray() const;

  const Program& program;
  std::span<const BufferPtr> inputs;
  std::span<HostBuffer* const> outputs;
  const StageTable& table = stageTable();
  bool streams = false;
  /// Whether some elements may be computed twice, which they can't be in place.
  bool mayRepeat = false;
  bool prefetches = false;
  bool hasWideValues = false;  ///< Then there is no chain, since its accumulator holds words.

  SmallVector<Link, 24> chain;
  Loop alone = nullptr;  ///< What to run instead, if the chain is one op and a store of words.
  int spares = 0;        ///< Strips for values that the accumulator can't carry to their use.

 private:
  void link();

  int cost_ = 0;
};

}  // namespace weft::cpu
