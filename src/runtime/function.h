#pragma once

#include <mutex>

#include "runtime/graph.h"

namespace weft::runtime {

class ConstantFolder;
class Plan;

/// Where a function stands, if it is the rest of another's plan.
struct Stage {
  int number = 0;
  std::shared_ptr<ConstantFolder> folder = {};
};

/// An imported graph, to be called. The first call is planned for its very shapes. Once an input
/// has had two, a plan is made that takes any lengths for it. Many threads may call it at once.
class Function {
 public:
  explicit Function(Graph graph, Stage stage = {});
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();

  /// It takes one tensor for each of the graph's inputs. Under a tape or a tracer, it runs as the
  /// plain ops that it stands for.
  Tensors operator()(Tensors inputs) const;

  const Graph& graph() const { return graph_; }

  /// Its own and those of its subgraphs, each once.
  const Variables& variables() const { return variables_; }

  /// What the latest plan runs, stage by stage. It is empty before the first call.
  std::vector<Graph> plannedGraphs() const;

 private:
  struct Plans;

  /// Those for the variables' present values, or null if a tape watches any of them.
  std::shared_ptr<Plans> currentPlans() const;

  Graph graph_;
  Stage stage_;
  Variables variables_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Plans> plans_;
};

}  // namespace weft::runtime
