#pragma once

#include <weft/backend.h>

#include <vector>

#include "backends/cpu/elementwise/stages.h"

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
  Schedule(const Program& source, const Buffers& in, std::span<HostBuffer* const> out);

  /// The elements below which a task isn't worth handing to another thread, in whole blocks.
  int64_t grain() const;

  const Program& program;
  const Buffers& inputs;
  std::span<HostBuffer* const> outputs;
  const StageTable& table = stageTable();
  bool streams = false;
  bool prefetches = false;
  bool hasWideValues = false;  ///< Then there is no chain, since its accumulator holds words.

  std::vector<Link> chain;
  Loop alone = nullptr;  ///< What to run instead, if the chain is one op and a store of words.
  int spares = 0;        ///< Strips for values that the accumulator can't carry to their use.

 private:
  void link();

  int cost_ = 0;
};

}  // namespace weft::cpu
