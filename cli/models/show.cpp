#include <fmt/format.h>
#include <weft/model_report.h>
#include <weft/runtime.h>

#include <iostream>

#include "models/commands.h"

namespace weft::cli {
namespace {

void showValues(std::string_view heading, std::span<const ValueInfo> values) {
  std::cout << heading << ":\n";
  for (const auto& [name, alias, dtype, shape, isOptional] : values) {
    std::cout << "  " << detail::escaped(name);
    if (!alias.empty() && alias != name) std::cout << " (or " << detail::escaped(alias) << ')';
    std::cout << fmt::format(": {} {}{}\n", dtype ? nameOf(*dtype) : "any dtype",
                             shape ? toString(*shape) : "of any shape",
                             isOptional ? ", optional" : "");
  }
}

}  // namespace

void showModel(const ModelOptions& options) {
  const detail::ModelSummary summary = detail::summarizeModel(options.model);
  std::cout << fmt::format("format: {}\nweights: {} numbers in {} bytes\n",
                           detail::escaped(summary.format), summary.weights, summary.weightBytes);
  showValues("inputs", summary.inputs);
  showValues("outputs", summary.outputs);
  std::cout << "ops:\n";
  for (const auto& [op, count] : summary.opCounts) {
    std::cout << fmt::format("  {}: {}\n", detail::escaped(op), count);
  }
  if (!summary.unsupported.empty()) std::cout << "Weft can't run:\n";
  for (const std::string& line : summary.unsupported)
    std::cout << "  " << detail::escaped(line) << '\n';

  if (!options.graph) return;
  setBackend(options.backend);
  const Model model = loadModel(options.model);
  writeFile(*options.graph, detail::drawPlan(model, completeFeed(model, options.feed)));
}

void listOps() {
  for (const auto& [format, ops] : detail::opsOfEachFormat()) {
    std::cout << format << ":\n";
    for (const std::string& op : ops) std::cout << "  " << op << '\n';
  }
}

}  // namespace weft::cli
