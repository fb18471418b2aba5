// A run of convolutions, each of which is the only reader of the one before, is cut into the chains
// that the CPU expects to gain most from.
#include "backends/cpu/conv/chain.h"
#include "runtime/passes/passes.h"

namespace weft::runtime {
namespace {

using Link = ir::Convolution<ir::ConvPart::y>;

ir::ConvPlan planOf(const Graph& graph, const Graph::Node& node) {
  SmallVector<ir::TensorType, 8> types;
  for (const ValueId id : node.inputs) {
    types.push_back(id != kNoValue ? graph.values[id].type : ir::TensorType{DType::float32, {0}});
  }
  return node.op.as<Link>().infer(types);
}

/// For each number of leading links, where the last chain starts in the best way to cut them.
std::vector<size_t> bestStarts(std::span<const ir::ConvPlan> links) {
  std::vector<double> gains(links.size() + 1);
  std::vector<size_t> starts(links.size() + 1);
  for (size_t end = 1; end <= links.size(); ++end) {
    starts[end] = end - 1;
    gains[end] = gains[end - 1];
    for (size_t count = 2; count <= std::min(end, ir::ConvolutionChain::kMostLinks); ++count) {
      const double gain =
          gains[end - count] + cpu::gainFromChaining(links.subspan(end - count, count));
      if (gain <= gains[end]) continue;
      gains[end] = gain;
      starts[end] = end - count;
    }
  }
  return starts;
}

/// The last of the nodes becomes the chain, and so nothing reads the others any more.
void join(Graph& graph, std::span<const int> places) {
  ir::ConvolutionChain chain;
  ValueIds inputs;
  for (const int place : places) {
    const Graph::Node& node = graph.nodes[place];
    chain.links.push_back({node.op.as<Link>(), std::ssize(node.inputs)});
    inputs.push_back(inputs.empty() ? node.inputs[0] : kNoValue);
    for (const ValueId id : std::span(node.inputs).subspan(1)) inputs.push_back(id);
  }
  graph.nodes[places.back()].op = ir::AnyOp(chain);
  graph.nodes[places.back()].inputs = inputs;
}

}  // namespace

void chainConvolutions(Graph& graph) {
  const std::vector<int> producers = producersOf(graph);
  const std::vector<int> uses = useCountsOf(graph);
  std::vector<bool> isTaken(graph.nodes.size());
  const auto isLink = [&](int place) {
    return place >= 0 && graph.nodes[place].is<Link>() != nullptr &&
           graph.values[graph.nodes[place].inputs[1]].known == Known::constant;
  };
  for (int last = static_cast<int>(graph.nodes.size()); last-- > 0;) {
    std::vector<int> run;
    for (int place = last; isLink(place) && !isTaken[place];) {
      isTaken[place] = true;
      run.push_back(place);
      const ValueId x = graph.nodes[place].inputs[0];
      place = uses[x] == 1 ? producers[x] : -1;
    }
    if (run.size() < 2) continue;
    std::ranges::reverse(run);
    std::vector<ir::ConvPlan> plans;
    plans.reserve(run.size());
    for (const int place : run) plans.push_back(planOf(graph, graph.nodes[place]));
    const std::vector<size_t> starts = bestStarts(plans);
    for (size_t end = run.size(); end > 0; end = starts[end]) {
      const auto places = std::span(run).subspan(starts[end], end - starts[end]);
      if (places.size() > 1) join(graph, places);
    }
  }
  removeDeadNodes(graph);
}

}  // namespace weft::runtime
