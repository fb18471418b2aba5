// What `compile` keeps of a function for one set of shapes and dtypes.
#pragma once

#include <weft/compile.h>

#include "runtime/executable.h"

namespace weft::runtime {

/// Many threads may run it at once.
class Trace {
 public:
  using Cleanups = std::vector<std::function<void(bool succeeded)>>;

  /// Runs `f` on placeholders. Whether or not it throws, the caller must then run the `cleanups`.
  Trace(const std::function<detail::Outcome(Tensors)>& f, const Tensors& arguments,
        ConstantFolder& folder, Cleanups& cleanups);

  /// Whether it holds now, for arguments of the types that it was traced on.
  bool holdsFor(const Tensors& arguments) const;

  /// If this throws, nothing has been assigned. After `ValuesNeeded`, which says that some shape is
  /// not as it was traced, the arguments are as they were.
  detail::Outcome run(Tensors& arguments) const;

 private:
  class Recording;

  /// An input of the graph. They follow the arguments.
  struct Source {
    std::function<Tensor()> read;
    bool isSteady;  ///< Whether it is a variable that the function doesn't assign.
  };

  /// Steady sources are taken as constants, so that weights are folded and packed, until they
  /// change.
  struct Planned {
    Planned(Graph graph, std::vector<NodePtr> values, ConstantFolder& folder)
        : constants(std::move(values)), executable(std::move(graph), folder) {}

    std::vector<NodePtr> constants;  ///< For each source; null if it is an input.
    Executable executable;
  };

  std::shared_ptr<const Planned> plannedFor(std::span<const Tensor> sources) const;

  ConstantFolder& folder_;
  /// Its outputs are the function's, then the values of `assigned_`, and then one of each opaque
  /// op: the function may have used only its shape, which must still be checked.
  Graph graph_;
  size_t resultCount_ = 0;
  std::shared_ptr<const void> frame_;
  std::vector<Source> sources_;
  Variables assigned_;
  std::vector<std::function<void()>> actions_;
  std::vector<std::function<bool(const Tensors& arguments)>> guards_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Planned> planned_;
};

}  // namespace weft::runtime
